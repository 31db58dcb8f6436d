# Conversion of a table's columns to numbers, and checks for missing values.

# NA where `text` is not a number. Accepts a minus sign, full-width digits, and spaces or
# apostrophes between thousands.
parse_numbers <- function(text) {
  numbers <- suppressWarnings(as.numeric(text))
  unparsed <- which(is.na(numbers) & !is.na(text))
  if (length(unparsed) == 0) return(numbers)
  ascii <- gsub("[\u2212\uff0d]", "-", declare_utf8(text[unparsed]), perl = TRUE)
  ascii <- chartr(intToUtf8(c(0x2019, 0xff0e, 0xff10:0xff19)), "'.0123456789", ascii)
  is_grouped <- matches_pattern("^[-+]?\\d{1,3}([\\h']\\d{3})+(\\.\\d+)?$", ascii)
  ascii[is_grouped] <- gsub("[\\h']", "", ascii[is_grouped], perl = TRUE)
  replace(numbers, unparsed, suppressWarnings(as.numeric(ascii)))
}

# Converts a column to doubles, with NA for the codes in `missing`.
as_numbers <- function(x, column_name, missing = NULL) {
  if (!is.numeric(x) && !is.logical(x)) {
    text <- map_unique(x, function(x) as_clean_character(x, missing))
    x <- map_unique(text, parse_numbers)
    row <- which(is.na(x) & !is.na(text))[1]
    if (!is.na(row)) abort_invalid_number(text[row], column_name, row)
  }
  replace_sentinels(as.double(x), missing)
}

# `missing` is suggested only for text without digits, since it would discard a value.
abort_invalid_number <- function(text, column_name, row) {
  abort("value", c(
    "Column {format_values(column_name)} has {format_values(text)} in row {row}, which is not a
     number.",
    if (matches_pattern("^[-+]?\\d[\\d.\\h]*,[\\d.,]+$", text)) {
      "Load the file with {.code dec = \",\"} if that is a decimal comma, or with
       {.code dec = \".\"} if it separates thousands."
    } else if (matches_pattern("\\p{Nd}(?!/0!)", text)) {
      "Write the number alone, without a unit or a flag."
    } else {
      "Correct it or, if it marks a missing value, pass {.code missing = {format_values(text)}}."
    }
  ))
}

replace_sentinels <- function(x, missing) {
  for (sentinel in stats::na.omit(parse_numbers(missing))) x[which(x == sentinel)] <- NA
  x
}

# The numbers that loggers and weather services write for a missing value.
na_sentinels <- c(
  outer(c(-1, 1), c(999, 999.9, 999.99, 9999, 9999.9, 99999, 999999)),
  -99, -99.9, -99.99, -6999, -7999
)

# One of `na_sentinels` is not a measurement if it is over twice as far from 0 as any other value.
# `format_location(index)` describes the location of `x[index]`.
check_no_sentinels <- function(x, format_location, limits = compute_range(x)) {
  for (sentinel in limits[limits %in% na_sentinels]) {
    if (all(x[which(x / sentinel > 0.5)] %in% na_sentinels)) {
      abort("missing_code", c(
        "{format_location(match(sentinel, x))} is {format(sentinel)}, which looks like a code for a
         missing value.",
        "Pass {.code missing = {format(sentinel)}} if it is one, or {.code missing = NA} if it is
         not."
      ))
    }
  }
}

# Converts a column to finite numbers or NA, with no sentinel that `missing` does not declare.
as_measurements <- function(x, column_name, missing) {
  x <- as_numbers(x, column_name, missing)
  format_location <- function(row) sprintf("Row %d of column %s", row, format_values(column_name))
  limits <- compute_range(x)
  if (any(limits == c(-Inf, Inf))) {
    abort("value", "{format_location(which(is.infinite(x))[1])} is infinite.")
  }
  if (!anyNA(missing)) check_no_sentinels(x, format_location, limits)
  x
}

check_no_missing <- function(x, description, rows = seq_along(x)) {
  if (!anyNA(x)) return(x)
  missing_rows <- rows[is.na(x)]
  abort("value", paste0(
    "The {description} is missing in row {missing_rows[1]}",
    if (length(missing_rows) > 1) " and {length(missing_rows) - 1} more", "."
  ))
}

are_whole_numbers <- function(x) is.integer(x) || all(x == floor(x), na.rm = TRUE)

# How far each of `values` is outside `range`. It is 0 if either is unknown.
compute_distances <- function(values, range) {
  pmax(range[1] - values, values - range[2], 0, na.rm = TRUE)
}

# The greatest common divisor of positive whole numbers.
compute_common_divisor <- function(x) Find(function(divisor) all(x %% divisor == 0), min(x):1)
