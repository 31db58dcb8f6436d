#' Prepare a sample sheet: sampling time, age and genotype
#'
#' Checks a table with a row for each sample. [load.attribute()] reads one from a file.
#'
#' @section Columns:
#' Roles are found by name, in any letter case, unless `columns` gives them. Other columns are kept.
#'
#' * The time of sampling. A column named for another event, such as `SequencingDate`, is used only
#'   through `columns`.
#' * `age` in days, or a `planting` date (also `planted`, `sowing`, `sown`, `transplanting`).
#'   Without either, as for wild perennials, models have no age terms. In a study of under a year,
#'   no other column may then hold numbers or dates.
#' * `type` (also `genotype`, `cultivar`, `variety`, `ecotype`, `N8`), optional: up to 200 levels,
#'   of which the first is the reference. Values of 0 and 1, and fractions, stay numbers.
#' * `site`, optional: which series of the weather the sample grew under.
#' * `sample`, optional: its name in the [expression][convert.expression].
#'
#' @section Times:
#' Samples and weather give their times in one of three ways.
#'
#' * Date-times: `POSIXct`; text such as `2024-06-01 14:30`, `2024-06-01T14:30+09:00` or `Jun 1,
#'   2024 2:30 PM`; `202406011430`; or Unix time. An ISO 8601 interval counts as its start. DSSAT's
#'   two-digit years run from 1936 to 2035.
#' * A date and a time of day. The date is one column, or `year` with `month` and `day` or with
#'   `yday` (`doy`). The time is one column (`14:30`, `1430`, or `26:00` for 02:00 on the next day),
#'   or `hour` and optionally `min`. Samples with a date alone count as taken at its start, and
#'   their models have no clock.
#' * Any other numeric `time`: minutes from an origin that both tables share. Samples then need
#'   `hour` and `min`. If only one table counts minutes, its calendar columns align it with the
#'   other. With `tz`, they replace the minutes.
#'
#' A zone comes from `tz`, the values, or a column name such as `Time, GMT-06:00`. If only one table
#' has a zone, the other is read in it. UTC date-times in a tibble, as from readxl, have no zone:
#' 09:30 is 09:30 in the field. Those of a plain data frame, or from readr, are true UTC.
#'
#' The model's time of day is standard time in the samples' zone, or in the weather's if the samples
#' are in UTC. If both are in UTC but the field is not, give `tz`. To predict in another zone than
#' that of training, give the samples' `tz`.
#'
#' @param data A data frame, or an object that is already converted.
#' @param sample The rows to keep. All by default.
#' @param columns Column names by role, as in `c(time = "Logged")`. The roles are `time`, `date`,
#'   `year`, `month`, `day`, `yday`, `hour`, `min`, `site`, `sample`, `age`, `planting` and `type`.
#' @param tz A time zone such as `"Europe/Berlin"`, or `"UTC+01:00"` without daylight saving.
#' @param date.order `"dmy"`, `"mdy"` or `"ymd"`, for ambiguous dates.
#' @param format A [strptime()] format for the whole of each time, or `"excel"` for serial numbers.
#' @param missing The codes of a missing value, such as `-999`. A value that looks like a code is an
#'   error unless this includes it or `NA`.
#' @returns A list of class `FIT_attribute`:
#' * `data`: the table, with `time` and `times.pickup` in minutes, `year`, `month`, `day`, `hour`,
#'   `min`, `age`, `type` and `times.of.day` (minutes since midnight).
#' * `entries`: `"age"` and `"type"`.
#' * `startDate`: the date-time at which `time` is 0, if known.
#' * `zone`: the time zone; `NA` if unknown, and `NULL` for a numeric `time`.
#' @concept metadata
#' @concept cultivar
#' @concept time zone
#' @examples
#' samples <- data.frame(
#'   time = c("2024-06-20 09:00", "2024-07-04 15:30"),
#'   planted = "2024-05-10",
#'   genotype = c("Koshihikari", "Takanari")
#' )
#' convert.attribute(samples, tz = "Asia/Tokyo")$data
#' @export
convert.attribute <- function(data, sample = NULL, columns = NULL, tz = NULL, date.order = NULL,
                              format = NULL, missing = NULL) {
  options <- list(tz = tz, date.order = date.order, format = format)
  if (inherits(data, "FIT_attribute")) {
    check_no_parse_options(c(options, list(columns = columns, missing = missing)))
    data$data <- select_samples(data$data, sample)
    return(data)
  }
  select_rows <- function(data) select_samples(data, sample)
  table <- parse_table(data, "sample table", columns, options, is_series = FALSE, select_rows)
  data <- table$data
  role_columns <- get_role_columns(data, table$roles)
  check_no_missing(table$time, "sample's time")
  absent <- c(
    if (!check_has_time_of_day(table, role_columns, options, names(columns))) "time of day",
    if (lacks_age(table, role_columns)) "age"
  )
  inform_absent_attributes(absent)
  if ("age" %in% absent) role_columns$age <- numeric(nrow(data))
  parsed <- c(list(time = table$time), parse_sample_calendar(role_columns, table, names(columns)))
  naive_time <- if (is.null(table$zone)) {
    calendar_to_minutes(parsed)
  } else {
    to_local(table$time, table$zone)
  }
  parsed$age <- parse_sample_ages(role_columns, naive_time, options, missing, names(data))
  parsed$type <- parse_genotypes(role_columns$type, missing)
  if (!is.null(role_columns$site)) {
    parsed$site <- check_no_missing(as_labels(role_columns$site), "sample's site")
    if (!is.factor(role_columns$site)) warn_similar_labels(unique(parsed$site), "site")
  }
  parsed$sample <- role_columns$sample
  inform_roles("Sample table", data, table$roles, setdiff(seq_along(data), table$roles))
  # Scripts written for FIT 0.0.6 know the time of day and the time by these names.
  parsed[c("times.of.day", "times.pickup")] <- list(get_minute_of_day(parsed), parsed$time)
  data[names(parsed)] <- parsed
  attr(data, "zone") <- table$zone
  attr(data, "has_header") <- NULL
  attr(data, "absent") <- absent
  if (!is.null(tz)) attr(data, "is_zone_explicit") <- TRUE
  warn_inconsistent_hours(data)

  start <- if (is.null(table$zone)) naive_time[1] - table$time[1] else 0
  structure(
    list(
      data = data, entries = c("age", "type"), startDate = as_date_time(start), zone = table$zone
    ),
    class = "FIT_attribute"
  )
}

select_samples <- function(data, sample) {
  if (is.null(sample)) return(data)
  rows <- stats::setNames(seq_len(nrow(data)), rownames(data))
  if (is.character(sample) && !is.null(data[["sample"]])) names(rows) <- data[["sample"]]
  is_index <- if (is.logical(sample)) length(sample) == length(rows) else is.vector(sample)
  rows <- if (is_index) tryCatch(rows[sample], error = function(error) NULL)
  if (length(rows) == 0 || anyNA(rows)) {
    abort_invalid_argument(sample, "sample", sprintf("some of the table's %d rows", nrow(data)))
  }
  data[rows, , drop = FALSE]
}

# Plants have no age if no other column could hold it, or if they are sampled for a year or more.
lacks_age <- function(table, columns) {
  if (any(c("age", "planting") %in% names(columns))) return(FALSE)
  unused <- table$data[setdiff(seq_along(table$data), table$roles)]
  may_hold_age <- function(column) {
    text <- stats::na.omit(as_clean_character(column))
    infer_time_type(column) == "date" ||
      (length(text) > 0 && all(matches_pattern("^[\\d.,]+ ?(d|da[stp]|days?|w|weeks?)?$", text)))
  }
  diff(range(table$time)) >= 365 * minutes_per_day || !any(vapply(unused, may_hold_age, NA))
}

inform_absent_attributes <- function(absent) {
  if ("time of day" %in% absent) {
    inform("column", "The samples have a date but no time of day. Their models have no clock, and
                      read only the weather before that date.")
  }
  if ("age" %in% absent) {
    inform("column", "The samples have no {.field age} or {.field planting} date, so their models
                      have no age terms.")
  }
}

# FALSE for dates alone. It is an error if another column may hold the time of day, unless the user
# has named the date's among the `explicit_roles`.
check_has_time_of_day <- function(table, columns, options, explicit_roles) {
  if (any(c("hour", "time") %in% names(columns))) return(TRUE)
  problem <- "The samples need a time of day: a date-time, or {.field hour} and {.field min}."
  if (!is.null(columns$elapsed)) {
    hint <- "Their {.field time} holds numbers, which count as minutes."
    abort("column", c(problem, if (are_excel_dates(columns$elapsed)) excel_date_hint else hint))
  }
  date <- columns$date
  if (!is.null(date)) {
    is_at_midnight <- any(inherits(date, "POSIXt"), has_time_of_day(sample_column(date)))
    if (any(is_at_midnight, is_datetime_column(date, options))) return(TRUE)
  }
  is_candidate <- vapply(table$data, may_hold_sampling_time, NA, table$time, options)
  candidates <- names(table$data)[setdiff(which(is_candidate), table$roles)]
  date_role <- intersect(c("date", "day", "yday"), names(columns))[1]
  if (any(c("time", date_role) %in% explicit_roles, length(candidates) == 0)) return(FALSE)
  abort("column", c(
    problem,
    "If {format_values(candidates[1])} has it, pass
     {.code columns = c(time = {format_values(candidates[1])})}. For dates alone, pass
     {.code columns = c({date_role} = {format_role_column(table, date_role)})}."
  ))
}

format_role_column <- function(table, role) format_values(names(table$data)[table$roles[[role]]])

# A date-time on other days than the samples' `dates` is not that of sampling.
may_hold_sampling_time <- function(x, dates, options) {
  if (is.numeric(x) || infer_time_type(x) != "datetime") return(is_time_of_day_column(x))
  time <- tryCatch(parse_date_column(x, "", options)$naive_time, FIT_error = function(error) NA)
  !any(abs(time - dates) > 2 * minutes_per_day, na.rm = TRUE)
}

# Year, month, day, hour and minute: the table's own, unless they only repeat a date-time.
parse_sample_calendar <- function(columns, table, explicit_roles) {
  calendar <- list(year = NA_real_, month = NA_real_, day = NA_real_, hour = NA_real_, min = 0)
  if (!is.null(table$zone)) {
    calendar <- minutes_to_calendar(table$time + get_standard_offset(table$time, table$zone))
    if (is.null(columns$hour) || !is.null(columns$time)) return(calendar)
  }
  if (is.null(columns$min) && is_time_of_day_column(columns$hour)) {
    minute <- parse_time_of_day_columns(list(time = columns$hour), "hour", FALSE)$naive_time
    columns[c("hour", "min")] <- list(minute %/% 60, minute %% 60)
  }
  minute_of_day <- check_no_missing(parse_minute_of_day(columns), "sample's hour or minute")
  if (!is.null(table$zone)) {
    distance <- compute_circular_distance(minute_of_day, to_local(table$time, table$zone))
    if (all(distance < 60) || !is_clock_hour(table, explicit_roles)) return(calendar)
  }
  roles <- intersect(names(calendar), names(columns))
  replace(calendar, roles, Map(as_numbers, columns[roles], roles))
}

# Whether an `hour` that contradicts the date-times is the time of day. Without calendar columns
# beside it, it may count from a treatment.
is_clock_hour <- function(table, explicit_roles) {
  if ("hour" %in% explicit_roles || has_calendar_date(table$roles)) return(TRUE)
  if (any(c("date", "time") %in% explicit_roles)) return(FALSE)
  abort("time", c(
    "Columns {format_role_column(table, 'date')} and {format_role_column(table, 'hour')} give
     different times of day.",
    "To use the first, pass {.code columns = c(time = {format_role_column(table, 'date')})}. To set
     the clock by the second, pass {.code columns = c(time = {format_role_column(table, 'date')},
     hour = {format_role_column(table, 'hour')})}."
  ))
}

parse_sample_ages <- function(columns, naive_time, options, missing, column_names) {
  age <- columns$age
  if (is.null(age)) {
    planting <- columns$planting
    if (is.null(planting)) {
      abort("column", c(
        "The samples need an {.field age} in days or a {.field planting} date, and none of
         {format_values(column_names, 20)} is named so.",
        "Name the column, as in {.code columns = c(age = \"Days\")}, or add an {.field age} of 0
         if the plants have none."
      ))
    }
    # `format` describes the sampling times.
    if (!identical(options$format, "excel")) options$format <- NULL
    planting[as.character(planting) %in% missing] <- NA
    planting_time <- parse_date_column(planting, "planting", options)$naive_time
    age <- naive_time %/% minutes_per_day - planting_time %/% minutes_per_day
    row <- which(age < 0)[1]
    if (!is.na(row)) abort("value", "The sample in row {row} was taken before its planting date.")
  }
  if (inherits(age, "difftime")) age <- as.double(age, units = "days")
  check_no_missing(as_measurements(age, "age", missing), "sample's age")
}

parse_genotypes <- function(type, missing) {
  if (is.null(type)) return(0)
  if (is.numeric(type) || is.logical(type)) {
    type <- as_measurements(type, "type", missing)
    # Codes such as 1, 2 and 3 have no order. A fraction is a dosage.
    if (!is_within(type, 0, 1) && are_whole_numbers(type)) type <- factor(type)
  } else if (!is.factor(type)) {
    type <- as_labels(type, missing)
    type <- factor(type, sort(unique(type), method = "radix"))
    warn_similar_labels(levels(type), "type")
  }
  check_no_missing(type, "sample's type")
}

# An offset that is common to a site's samples is only the origin of its time axis.
warn_inconsistent_hours <- function(samples) {
  offset <- floor(samples$time - get_minute_of_day(samples)) %% minutes_per_day
  modal_offset <- stats::ave(offset, get_sample_sites(samples), FUN = compute_mode)
  distance <- compute_circular_distance(offset, modal_offset)
  rows <- which(distance >= 60)
  if (length(rows)) {
    warn("clock", c(
      "{.field hour} and {.field time} disagree in {length(rows)} of {nrow(samples)} samples:
       by {round(distance[rows[1]] / 60, 1)} h in row {rows[1]}, compared with the rest.",
      "{.field time} finds the weather and {.field hour} sets the clock, so check both."
    ))
  }
}

#' @export
print.FIT_attribute <- function(x, ...) {
  samples <- x$data
  writeLines(c(
    cli::pluralize("FIT attributes: {nrow(samples)} sample{?s}"),
    describe_axis(samples, x$zone),
    paste("  age: ", paste(signif(range(samples$age), 4), collapse = " to ")),
    paste("  type:", format_values(sort(unique(samples$type))))
  ))
  invisible(x)
}
