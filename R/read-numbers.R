# Decimal marks, thousands separators and units in text tables.

decimal_comma_pattern <- "^[-+\u2212]?(\\d*|\\d{1,3}([.\\h']\\d{3})+),\\d+(e[-+]?\\d+)?$"
decimal_point_pattern <- "^[-+\u2212]?\\d*\\.\\d+(e[-+]?\\d+)?$"
# A number such as 1,234 or 1.234, whose mark may be of either kind.
ambiguous_number_pattern <- "^[-+]?[1-9]\\d{0,2}[.,]\\d{3}$"

# The `mark`, "." or ",", and whether it `is_certain`, so that the other mark separates thousands.
choose_decimal_mark <- function(layout, dec, path) {
  if (!is.null(dec)) return(list(mark = dec, is_certain = TRUE))
  numbers <- layout$body[, layout$column_types == "number", drop = FALSE]
  cells <- unique(c(numbers))
  is_ambiguous <- matches_pattern(ambiguous_number_pattern, cells)
  if (any(matches_pattern(decimal_comma_pattern, cells) & !is_ambiguous)) {
    return(list(mark = ",", is_certain = any(matches_pattern("\\.\\d{3}[.,]", cells))))
  }
  has_point <- matches_pattern(decimal_point_pattern, cells)
  if (all(is_ambiguous[has_point])) apply(numbers, 2, check_decimal_points, path)
  is_certain <- any(matches_pattern(",\\d{3}[.,]", cells))
  # Semicolons come with decimal commas.
  list(mark = if (layout$sep == ";" && !any(has_point, is_certain)) "," else ".",
       is_certain = is_certain)
}

# A program that pads 1.52 to 1.520 would not write 830 in the same column.
check_decimal_points <- function(cells, path) {
  padded <- cells[matches_pattern("^\\d+\\.\\d\\d0$", cells)]
  whole <- cells[matches_pattern("^[1-9]\\d\\d$", cells)]
  if (length(padded) && length(whole)) {
    abort_ambiguous_number(padded[1], paste("has", whole[1], "in the same column"), path)
  }
}

abort_ambiguous_number <- function(text, reason, path) {
  abort("file", c(
    "{format_values(text)} is ambiguous, since {format_values(path)} {reason}.",
    "Pass {.code dec = \",\"} if its point separates thousands, or else {.code dec = \".\"}."
  ))
}

# Rewrites the numbers in `text` with a decimal point and no thousands separator.
normalise_numbers <- function(text, dec, path) {
  is_ambiguous <- matches_pattern(ambiguous_number_pattern, text)
  if (dec$mark == ".") {
    is_grouped <- matches_pattern("^[-+]?\\d{1,3}(,\\d{3})+(\\.\\d+)?$", text) &
      (dec$is_certain | !is_ambiguous)
    return(replace(text, is_grouped, gsub(",", "", text[is_grouped], fixed = TRUE)))
  }
  has_comma <- matches_pattern(decimal_comma_pattern, text)
  if (!dec$is_certain && any(is_ambiguous & !has_comma)) {
    abort_ambiguous_number(text[is_ambiguous & !has_comma][1], "seems to have decimal commas", path)
  }
  is_number <- has_comma | matches_pattern("^[-+]?[1-9]\\d{0,2}(\\.\\d{3})+$", text)
  replace(text, is_number, chartr(",", ".", gsub(".", "", text[is_number], fixed = TRUE)))
}

# Some loggers write the unit after every value. It is removed if the whole column has the same one.
drop_common_unit <- function(text) {
  pattern <- "^(?<number>[-+]?\\d[\\d.,]*)\\h?(?<unit>[\u00b0%]\\S*|\\w+/\\S+|mm|hPa|mph|in|lux)$"
  parts <- capture_groups(pattern, text)
  has_digit <- matches_pattern("\\d", text)
  units <- unique(parts[has_digit, "unit"])
  if (length(units) != 1 || anyNA(units)) return(text)
  replace(text, has_digit, parts[has_digit, "number"])
}
