# Dates and times that are stored as numbers.

# Converts text that is all digits, such as "0930", to numbers. Other columns are unchanged.
as_numeric_if_digits <- function(x) {
  if (!is.character(x) && !is.factor(x)) return(x)
  text <- as_clean_character(sample_column(x))
  if (!all(is.na(text) | matches_pattern("^\\d+(\\.\\d+)?$", text))) return(x)
  numbers <- map_unique(as.character(x), parse_numbers)
  if (all(is.na(as_clean_character(x[is.na(numbers)])))) numbers else x
}

is_plain_number <- function(x) is.numeric(x) && !inherits(x, c("hms", "ITime"))

# The range of each encoding of a date as a number, which covers the years 1900 to 2099, or 1980 to
# 2099 for Unix time. Where two overlap, the first that gives valid dates applies.
numeric_date_ranges <- list(
  YYYYMMDD = c(19e6, 21e6), YYYYMMDDhh = c(19e8, 21e8), YYYYMMDDhhmm = c(19e10, 21e10),
  YYYYMMDDhhmmss = c(19e12, 21e12), unix_seconds = c(3.15e8, 4.1e9),
  unix_milliseconds = c(3.15e11, 4.1e12)
)

# The name of the encoding in which the numbers `x` are dates, or NA.
infer_numeric_date_encoding <- function(x) {
  x <- as.double(sample_column(x))
  if (length(x) == 0) return(NA)
  fits <- function(encoding) {
    limits <- numeric_date_ranges[[encoding]]
    is_valid <- x >= limits[1] & x <= limits[2]
    is_valid[is_valid] <- !is.na(decode_numeric_dates(x[is_valid], encoding)$naive_time)
    # An invalid row among valid ones is reported later.
    mean(is_valid) > 0.9
  }
  c(Find(fits, names(numeric_date_ranges)), NA)[1]
}

# The parsed times, as in time-dates.R, for an `encoding` of `numeric_date_ranges` or "excel".
decode_numeric_dates <- function(x, encoding) {
  x <- as.double(x)
  if (is.na(encoding)) return(list(naive_time = x * NA, offset = NA))
  if (encoding == "unix_seconds") return(list(naive_time = x / 60, offset = 0))
  if (encoding == "unix_milliseconds") return(list(naive_time = x / 6e4, offset = 0))
  if (encoding == "excel") {
    return(list(naive_time = round((x - excel_epoch_days) * 86400) / 60, offset = NA))
  }
  scale <- 10^(nchar(encoding) - 8)
  date <- suppressWarnings(as.integer(x / scale))
  decode <- function(digits) decode_hhmmss(digits * (1e6 / scale))
  minute_of_day <- map_unique(as.integer(x - date * scale), decode)
  list(naive_time = compact_date_to_days(date) * minutes_per_day + minute_of_day, offset = NA)
}

# DSSAT's dates are YYYYDDD, or YYDDD for the years 1936 to 2035.
decode_dssat_dates <- function(x) {
  century <- ifelse(x >= 1e5, 0, ifelse(x < 36000, 2000, 1900))
  parse_by_format(sprintf("%.0f", x + 1000 * century), "%Y%j")
}

# The serial number of 1970-01-01 in a spreadsheet's 1900 date system.
excel_epoch_days <- 25569

# Serial numbers from 1970 to 2099.
are_excel_dates <- function(x) is_plain_number(x) && is_within(x, excel_epoch_days, 73050)

decode_hhmmss <- function(x) {
  min <- x %/% 100 %% 100
  sec <- x %% 100
  ifelse(x >= 0 & x <= 240000 & min < 60 & sec < 60, x %/% 1e4 * 60 + min + sec / 60, NA_real_)
}

# The encoding in which the numbers `x` are times of day, or NA:
#   day     a fraction of the day, as in a spreadsheet
#   hour    9 or 9.5
#   hh.mm   9.30, if the fractions are not all quarters
#   hhmm    930
#   minute  570
#   hhmmss  93000
infer_time_of_day_encoding <- function(x) {
  x <- vctrs::vec_unique(x)
  x <- x[!is.na(x)]
  if (length(x) == 0 || !is_within(x, 0, 240000)) return(NA)
  hundredths <- round(x %% 1 * 100, 6)
  fits <- c(
    day = max(x) <= 1 & any(hundredths != 0),
    hh.mm = max(x) <= 24 & all(hundredths %in% 0:59) & !all(hundredths %in% c(0, 25, 50)),
    hour = max(x) <= 24,
    hhmm = max(x) <= 2400 & all(x %% 100 %in% 0:59) & mean(x[x > 0] >= 100) > 0.5,
    minute = max(x) <= minutes_per_day,
    hhmmss = !anyNA(decode_hhmmss(x)) & mean(x[x > 0] >= 1e4) > 0.5
  )
  names(which(fits))[1]
}

# Whether the numbers `x` rule out other readings than `encoding`. Unless they are known to
# `count_from_midnight`, small ones may count from a treatment or from dawn.
is_evident_encoding <- function(x, encoding, count_from_midnight) {
  if (is.na(encoding)) return(FALSE)
  if (!count_from_midnight) {
    is_day_fraction <- encoding == "day" && any(x != round(x, 2), na.rm = TRUE)
    return(is_day_fraction || startsWith(encoding, "hhmm"))
  }
  # 9.3 is 09:30 only if that spaces the times evenly, and 09:18 does not.
  is_even <- function(x) length(unique(round(diff(sort(unique(x))), 6))) <= 1
  encoding != "hh.mm" || (is_even(decode_times_of_day(x, encoding)) && !is_even(x))
}

# Minutes since midnight.
decode_times_of_day <- function(x, encoding) {
  switch(encoding,
    day = round(x * 86400) / 60,
    hour = x * 60,
    hh.mm = decode_hhmmss(round(x * 100) * 100),
    hhmm = map_unique(x, function(x) decode_hhmmss(x * 100)),
    minute = as.double(x),
    hhmmss = map_unique(x, decode_hhmmss)
  )
}
