# Infers from its values whether a column holds dates or times.

# The type of a column: "date", "datetime", "time_of_day", "number" or "none".
infer_time_type <- function(x) {
  if (inherits(x, "POSIXt")) return(infer_posixct_type(as.POSIXct(x)))
  if (inherits(x, c("hms", "ITime"))) return("time_of_day")
  if (inherits(x, "difftime")) return("number")
  if (any(!is.atomic(x), !is.null(dim(x)))) return("none")
  values <- as_numeric_if_digits(sample_column(x))
  if (is.numeric(values)) infer_number_time_type(values) else infer_text_time_type(values)
}

infer_number_time_type <- function(x) {
  encoding <- infer_numeric_date_encoding(x)
  if (is.na(encoding)) "number" else if (encoding == "YYYYMMDD") "date" else "datetime"
}

# Minutes since midnight, or NA for a true date. Spreadsheets store a time of day from the start of
# their calendar, 1899-12-31 or 1904-01-01, so 24:00 falls on its second day.
decode_spreadsheet_times <- function(x) {
  x <- as.POSIXlt(x)
  dates <- c("1899-12-30", "1899-12-31", "1904-01-01", "1900-01-01", "1904-01-02")
  day <- c(0, 0, 0, 1, 1)[match(as.Date(x), as.Date(dates))]
  day * minutes_per_day + 60 * x$hour + x$min + x$sec / 60
}

# Spreadsheets store a date as midnight.
infer_posixct_type <- function(x) {
  values <- sample_column(x)
  if (length(values) == 0) return("none")
  if (!anyNA(decode_spreadsheet_times(values))) return("time_of_day")
  is_midnight <- function(x) all(format(x, "%R") == "00:00", na.rm = TRUE)
  if (is_midnight(values) && is_midnight(unique(x))) "date" else "datetime"
}

infer_text_time_type <- function(x) {
  text <- stats::na.omit(as_clean_character(x))
  has_time <- has_time_of_day(text)
  if (!isTRUE(mean(has_date(text)) >= 0.5)) {
    is_time <- has_time & !is.na(parse_times_of_day(text)$naive_time)
    return(if (isTRUE(mean(is_time) >= 0.5)) "time_of_day" else "none")
  }
  times <- parse_times_of_day(split_date_times(text[has_time])$time_of_day)
  if (all(times$naive_time %in% 0)) "date" else "datetime"
}

# Whether `x` holds times of day that are more than a number of hours: "9:30" or 930.
is_time_of_day_column <- function(x) {
  x <- as_numeric_if_digits(x)
  if (is_plain_number(x)) return(infer_time_of_day_encoding(x) %in% "hhmm")
  infer_time_type(x) == "time_of_day"
}
