# The time of each row of a table, from the `roles` of time-columns.R. The result is a list:
#   time  minutes; see time-zones.R for dated ones
#   zone  their zone, or NULL for minutes from the user's own origin
# `options` holds the arguments `tz`, `date.order` and `format`, and `is_hour_explicit`:
# whether the user named `hour` but not `time`, so that the hour replaces the date's own.

parse_table_times <- function(data, roles, options, is_series) {
  zone <- check_zone(options$tz)
  columns <- get_role_columns(data, roles)
  column_names <- stats::setNames(names(data)[roles], names(roles))
  if (!is.null(columns$elapsed)) {
    # The `data` of a converted object keeps its zone, so that its rows can be converted again.
    return(list(time = as_minutes(columns$elapsed), zone = attr(data, "zone")))
  }
  if (has_instants(columns, column_names) && !options$is_hour_explicit) {
    return(convert_posixct(as.POSIXct(columns$date), columns, zone))
  }
  times <- parse_naive_times(columns, column_names, options, is_series)
  times$naive_time <- apply_meridiem_column(times$naive_time, data)
  if (is.na(zone)) zone <- parse_column_time_zone(column_names)
  localise_times(times, zone, is_series)
}

# Applies a column of AM and PM to `naive_time`, if a PM hour under 12 proves a 12-hour clock.
apply_meridiem_column <- function(naive_time, data) {
  is_meridiem <- function(x) all(matches_pattern("^[AP]M$", x[spread_indices(length(x), 100)]))
  meridiem <- Filter(is_meridiem, Filter(is.character, as.list(data)))
  if (length(meridiem) == 0) return(naive_time)
  hour <- naive_time %% minutes_per_day %/% 60
  is_pm <- matches_pattern("^P", meridiem[[1]])
  if (!is_within(hour, 1, 12)) return(naive_time)
  row <- which(!is_pm & hour == 12)[1]
  if (!is.na(row) && !any(is_pm & hour < 12, na.rm = TRUE)) {
    abort("time", "Row {row} has hour 12, and AM in column {format_values(names(meridiem)[1])}.
                   Write its time on a 24-hour clock, and remove that column.")
  }
  naive_time + 720 * (is_pm - (hour == 12))
}

get_role_columns <- function(data, roles) stats::setNames(as.list(data)[roles], names(roles))

as_minutes <- function(x) {
  if (inherits(x, "difftime")) x <- as.double(x, units = "mins")
  time <- as.double(as_numeric_if_digits(x))
  if (!is.finite(sum(time))) time[is.infinite(time)] <- NA
  time
}

# Whether the dates are date-times with a zone, to which no other column adds a time of day.
has_instants <- function(columns, column_names) {
  x <- columns$date
  if (!inherits(x, "POSIXt") || is.na(get_posixct_zone(x)) || !is.null(columns$time)) return(FALSE)
  is.null(columns$hour) || infer_time_type(x) == "datetime" ||
    normalise_column_name(column_names[["date"]]) %in% time_column_aliases$time
}

# Date-times are exact, so a zone only selects the local time. Calendar columns beside them show it
# better than their own zone, which is often just the computer's.
convert_posixct <- function(x, columns, zone) {
  time <- as.numeric(x) / 60
  if (is.na(zone)) {
    zone <- get_posixct_zone(x)
    offset <- infer_calendar_offset(columns, time)
    is_local <- is.na(offset) || all(offset == get_utc_offset(compute_range(time), zone))
    if (!is_local && abs(offset) <= 14 * 60) zone <- offset
  }
  list(time = time, zone = zone)
}

# The calendar columns' time minus `time`, if that is constant in rows spread over the table, or NA.
infer_calendar_offset <- function(columns, time) {
  parts <- intersect(c("year", "month", "day", "hour", "min"), names(columns))
  if (length(setdiff(parts, "min")) < 4 || !all(vapply(columns[parts], is.numeric, NA))) return(NA)
  rows <- spread_indices(length(time), 100)
  offset <- calendar_to_minutes(lapply(columns[parts], `[`, rows)) - floor(time[rows])
  offset <- unique(offset[!is.na(offset)])
  if (length(offset) == 1) offset else NA
}

# The parsed times, as in time-dates.R.
parse_naive_times <- function(columns, column_names, options, is_series) {
  has_time_column <- !is.null(columns$time) || !is.null(columns$hour)
  if (is.null(columns$date)) {
    days <- parse_calendar_days(columns, column_names["day"])
    times <- list(naive_time = days * minutes_per_day, offset = NA)
  } else if (!is.null(columns$time) && has_time_of_day_code(options$format)) {
    text <- paste(format_time_column(columns$date), format_time_column(columns$time, "%04.0f"))
    times <- parse_by_format(text, options$format)
    return(check_parsed_times(times, text, column_names[["date"]], columns$date))
  } else {
    # A sample whose time of day was not recorded must not pass for one at midnight.
    is_datetime <- is_datetime_column(columns$date, options)
    default <- if (is_datetime && !is_series) NA else "0:00"
    times <- parse_date_column(columns$date, column_names[["date"]], options, default)
    if (is_datetime) has_time_column <- !is.null(columns$time) || options$is_hour_explicit
  }
  if (!has_time_column) return(times)
  time_of_day <- parse_time_of_day_columns(columns, column_names["time"], is_series, options$format)
  check_first_day(time_of_day$naive_time, column_names["time"])
  midnight <- floor(times$naive_time / minutes_per_day) * minutes_per_day
  list(naive_time = midnight + time_of_day$naive_time, offset = time_of_day$offset)
}

# Some programs date every time of day 1900-01-01, which in a spreadsheet is the day after 24:00.
check_first_day <- function(minutes, column_name) {
  limits <- compute_range(minutes)
  if (limits[1] > minutes_per_day && is.finite(limits[1])) {
    abort("time", "Every time in column {format_values(column_name)} is after 24:00, or is dated
                   1900-01-01. Write the times from 00:00 to 24:00, each beside its own date.")
  }
}

is_datetime_column <- function(x, options) {
  if (identical(options$format, "excel") && is.numeric(x)) return(!are_whole_numbers(x))
  infer_time_type(x) == "datetime" || has_time_of_day_code(options$format)
}

format_time_column <- function(x, number_format = "%.0f") {
  if (is.character(x)) return(x)
  map_unique(x, function(x) {
    is_whole <- is_plain_number(x) && are_whole_numbers(x)
    replace(if (is_whole) sprintf(number_format, as.double(x)) else as.character(x), is.na(x), NA)
  })
}

# The sprintf() format that restores the leading zeros of a number in the strptime() `format`.
make_padded_format <- function(format) {
  width <- if (grepl("^(%[YymdjHMS])+$", format)) nchar(format(as_date_time(0), format)) else 1
  sprintf("%%0%d.0f", width)
}

# The parsed times of a column of dates or date-times, of any class.
parse_date_column <- function(x, column_name, options, default_time_of_day = "0:00") {
  if (inherits(x, "Date")) return(list(naive_time = as.numeric(x) * minutes_per_day, offset = NA))
  if (inherits(x, "POSIXt")) {
    x <- as.POSIXct(x)
    return(list(naive_time = to_local(as.numeric(x) / 60, get_posixct_zone(x)), offset = NA))
  }
  format <- options$format
  numbers <- as_numeric_if_digits(x)
  times <- if (column_name == "@DATE" && is.numeric(numbers) && all(format == "%y%j")) {
    decode_dssat_dates(numbers)
  } else if (any(format != "excel")) {
    parse_by_format(format_time_column(x, make_padded_format(format)), format)
  } else if (is.numeric(numbers)) {
    decode_numeric_dates(numbers, c(format, infer_numeric_date_encoding(numbers))[1])
  } else {
    parse_date_times(format_time_column(x), column_name, options$date.order, default_time_of_day)
  }
  check_parsed_times(times, x, column_name, x)
}

# Raises an error for the first of `values` that is not parsed, unless its `source` is blank.
check_parsed_times <- function(times, values, column_name, source) {
  if (!anyNA(times$naive_time)) return(times)
  unparsed <- which(is.na(times$naive_time))
  row <- unparsed[!is.na(as_clean_character(source[unparsed]))][1]
  if (is.na(row)) return(times)
  text <- trim_whitespace(format_time_column(values[row]))
  abort("time", c(
    "Column {format_values(column_name)} has {format_values(text)} in row {row}, which is not a
     valid time.",
    if (are_excel_dates(as_numeric_if_digits(values))) excel_date_hint,
    if (matches_pattern("^(\\d\\d){1,2}[0-3]\\d\\d$", text)) {
      "If these are a year and a day of the year, pass
       {.code format = \"{if (nchar(text) == 5) '%y%j' else '%Y%j'}\"}."
    } else if (has_date(text) && !has_time_of_day(text) && any(has_time_of_day(values))) {
      "Add its time of day, which is 00:00 for midnight. {.fn write.csv} omits midnight, unless
       {.fn format} has made the times text."
    } else {
      "Correct it, or describe it with {.arg date.order} or {.arg format}."
    }
  ))
}

excel_date_hint <- "If these are a spreadsheet's serial numbers, pass {.code format = \"excel\"}."

# The parsed times of day, from the `time` column or else from `hour`, `min` and `sec`.
parse_time_of_day_columns <- function(columns, column_name, is_series, format = NULL) {
  if (is.null(columns$time)) return(list(naive_time = parse_minute_of_day(columns), offset = NA))
  x <- as_numeric_if_digits(columns$time)
  if (inherits(x, "POSIXt")) {
    minutes <- decode_spreadsheet_times(x)
    if (!all(is.na(minutes))) return(list(naive_time = minutes, offset = NA))
    x <- format(x, "%T")
  }
  if (inherits(x, c("hms", "ITime"))) return(list(naive_time = as.numeric(x) / 60, offset = NA))
  if (is.numeric(x)) {
    encoding <- infer_time_of_day_encoding(x)
    if (!is_evident_encoding(x, encoding, is_series || identical(format, "excel"))) {
      abort("time", c(
        "Column {format_values(column_name)} has numbers from {compute_range(x)[1]} to
         {compute_range(x)[2]}, which are not evidently times of day.",
        "Write them as in 09:30 or, if they are hours since midnight, pass
         {.code columns = c(hour = {format_values(column_name)})}."
      ))
    }
    return(list(naive_time = decode_times_of_day(x, encoding), offset = NA))
  }
  text <- format_time_column(x)
  if (any(has_date(sample_column(text)))) text <- split_date_times(text)$time_of_day
  # A round of sampling may run past midnight, to 26:00.
  check_parsed_times(parse_times_of_day(text, max_hour = 47), x, column_name, x)
}

# A zone in a column's name, as in "Date Time, GMT-06:00".
parse_column_time_zone <- function(column_names) {
  pattern <- "(?<![A-Za-z])(UTC|GMT|utc)( ?[+-][0-9:]+)?(?![A-Za-z])"
  zones <- regmatches(column_names, regexpr(pattern, column_names, perl = TRUE))
  if (length(zones)) parse_offset(toupper(unname(zones[1]))) else NA
}

localise_times <- function(times, zone, is_series) {
  has_offset <- !is.na(times$offset)
  if (!any(has_offset)) return(list(time = to_utc(times$naive_time, zone, is_series), zone = zone))
  time <- times$naive_time - times$offset
  if (is.na(zone)) {
    if (!all(has_offset)) check_offsets(times, has_offset)
    # Where offsets differ by daylight saving, the smallest is standard time.
    zone <- min(times$offset, na.rm = TRUE)
  }
  if (all(has_offset)) return(list(time = time, zone = zone))
  unmarked <- to_utc(replace(times$naive_time, has_offset, NA), zone, is_series)
  list(time = replace(unmarked, has_offset, time[has_offset]), zone = zone)
}

check_offsets <- function(times, has_offset) {
  row <- which(!has_offset & !is.na(times$naive_time))[1]
  if (!is.na(row)) {
    abort("value", c(
      "The time in row {which(has_offset)[1]} has an offset from UTC, but that in row {row} has
       none.",
      "Give {.arg tz} for the times without one."
    ))
  }
}

calendar_to_minutes <- function(columns) {
  date <- Map(as_numbers, columns[c("year", "month", "day")], c("year", "month", "day"))
  do.call(calendar_to_days, date) * minutes_per_day + parse_minute_of_day(columns)
}

# Days since 1970 from the year with the month and day, or with the day of the year.
parse_calendar_days <- function(columns, day_column_name) {
  parts <- if (is.null(columns$month) || is.null(columns$day)) "yday" else c("month", "day")
  if (is.character(columns$month) || is.factor(columns$month)) {
    month <- match(tolower(substr(columns$month, 1, 3)), tolower(month.abb))
    columns$month <- ifelse(is.na(month), as.character(columns$month), month)
  }
  date <- Map(as_numbers, columns[c("year", parts)], c("year", parts))
  # Two-digit years run from 1969 to 2068, as in POSIX.
  if (is_within(date$year, 0, 99)) date$year <- date$year + ifelse(date$year < 69, 2000, 1900)
  days <- if (is.null(date$yday)) {
    do.call(calendar_to_days, date)
  } else {
    yday <- replace(date$yday, which(date$yday < 1 | date$yday >= 368), NA)
    round((calendar_to_days(date$year, 1, 1) + yday - 1) * 86400) / 86400
  }
  row <- if (anyNA(days)) which(is.na(days) & !is.na(date[[length(date)]]))[1] else NA
  if (!is.na(row)) {
    abort("time", c(
      "In row {row}, {toString(paste(names(date), vapply(date, `[`, 0, row)))} is not a date.",
      if (isTRUE(date$day[row] > 31)) {
        "For a day of the year, pass {.code columns = c(yday = {format_values(day_column_name)})}."
      }
    ))
  }
  days
}

# Minutes since midnight from `hour`, `min` and `sec`. Hour 24 and minute 60 occur in real files.
parse_minute_of_day <- function(columns) {
  parse_part <- function(role, limit) {
    if (is.null(columns[[role]])) return(0)
    x <- as_numbers(columns[[role]], role)
    row <- if (is_within(x, 0, limit)) NA else which(x < 0 | x > limit)[1]
    if (!is.na(row)) abort("time", "The {role} in row {row} is {x[row]}, not from 0 to {limit}.")
    x
  }
  60 * parse_part("hour", 24) + parse_part("min", 60) + parse_part("sec", 60) / 60
}

describe_time <- function(time, zone) {
  if (is.null(zone)) return(paste("minute", format(time, scientific = FALSE, trim = TRUE)))
  format_minutes(to_local(time, zone))
}

describe_axis <- function(data, zone) {
  span <- paste(describe_time(range(data$time), zone), collapse = " to ")
  c(
    paste0("  time: ", span, if (is_known_zone(zone)) paste0(", ", format_zone(zone))),
    if (!is.null(data[["site"]])) paste("  site:", format_values(unique(data[["site"]])))
  )
}
