# Decimal marks, thousands separators and units in text tables.

decimal_comma_pattern <- "^[-+\u2212]?(\\d*|\\d{1,3}([.\\h']\\d{3})+),\\d+(e[-+]?\\d+)?$"
decimal_point_pattern <- "^[-+\u2212]?\\d*\\.\\d+(e[-+]?\\d+)?$"
# A number such as 1,234 or 1.234, whose mark may be of either kind.
ambiguous_number_pattern <- "^[-+]?[1-9]\\d{0,2}[.,]\\d{3}$"

# The `mark`, "." or ",", and whether it `is_certain`, so that the other mark separates thousands.
choose_decimal_mark <- function(layout, dec, path) {
  if (!is.null(dec)) return(list(mark = check_choice(dec, "dec", c(".", ",")), is_certain = TRUE))
  cells <- unique(c(layout$body[, layout$column_types == "number"]))
  is_ambiguous <- matches_pattern(ambiguous_number_pattern, cells)
  if (any(matches_pattern(decimal_comma_pattern, cells) & !is_ambiguous)) {
    return(list(mark = ",", is_certain = any(matches_pattern("\\.\\d{3},", cells))))
  }
  has_point <- matches_pattern(decimal_point_pattern, cells)
  if (any(has_point) && all(is_ambiguous[has_point]) && has_thousands_points(cells)) {
    warn("number", c(
      "In {format_values(path)}, only numbers such as {format_values(cells[has_point][1])} exceed
       999, so their point is read as a thousands separator.",
      "Pass {.code dec = \".\"} if it is a decimal point, or {.code dec = \",\"} to confirm."
    ))
    return(list(mark = ",", is_certain = TRUE))
  }
  # Semicolons come with decimal commas.
  list(mark = if (layout$sep == ";" && !any(has_point)) "," else ".", is_certain = FALSE)
}

# Whole numbers that reach the hundreds and never the thousands, with no fractions among them.
has_thousands_points <- function(cells) {
  is_hundreds <- matches_pattern("^[1-9]\\d\\d$", cells)
  has_trailing_zero <- matches_pattern("\\.\\d\\d0$", cells)
  any(is_hundreds) && !any(matches_pattern("^\\d{4,}$", cells)) &&
    (any(has_trailing_zero) || sum(is_hundreds) >= 10)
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
    abort("file", c(
      "{format_values(path)} seems to have decimal commas, so
       {format_values(text[is_ambiguous & !has_comma][1])} is ambiguous.",
      "Pass {.code dec = \",\"} if its point separates thousands, or else {.code dec = \".\"}."
    ))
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
