# The steps that sample tables and weather share: the roles of the columns, and then the times.

# The `data` as a data frame, its `roles`, and the `time` and `zone` of time-axis.R.
parse_table <- function(data, description, columns, options, is_series, select_rows = identity) {
  is_tibble <- inherits(data, "tbl_df")
  data <- select_rows(as_table(restore_spreadsheet_times(data), description))
  if (!is.null(options$format)) check_string(options$format, "format")
  roles <- find_roles(data, columns, options, is_series)
  options$is_hour_explicit <- identical(intersect(c("time", "hour"), names(columns)), "hour")
  times <- parse_table_times(data, roles, options, is_series)
  inform_utc_reading(data, roles, options$tz, is_tibble)
  c(list(data = data, roles = roles), times)
}

# readxl returns a tibble, and labels the clock times of its cells as UTC. This makes them naive
# again, and dates of those at midnight.
restore_spreadsheet_times <- function(data) {
  if (!inherits(data, "tbl_df") || inherits(data, "spec_tbl_df")) return(data)
  is_utc_column <- vapply(data, function(x) inherits(x, "POSIXct") && is_utc(attr(x, "tzone")), NA)
  has_zone <- !is.na(unlist(lapply(names(data), parse_column_time_zone)))
  for (index in which(is_utc_column & !has_zone)) {
    type <- infer_posixct_type(data[[index]])
    attr(data[[index]], "tzone") <- naive_tzone
    if (type == "date") data[[index]] <- as.Date(data[[index]])
  }
  data
}

# Date-times in UTC may be true instants or mislabelled clock times, so `tz` says how it read them.
inform_utc_reading <- function(data, roles, tz, is_tibble) {
  x <- if (!any(c("time", "elapsed") %in% names(roles))) get_role_columns(data, roles)$date
  zone <- check_zone(tz)
  is_from_file <- !is.null(attr(data, "has_header"))
  if (any(is_from_file, !inherits(x, "POSIXct"), !is_known_zone(zone), is_utc(zone))) return()
  x <- sample_column(x)[1]
  if (is_utc(get_posixct_zone(x))) {
    inform("zone", "The date-times are in UTC, so {format_minutes(as.numeric(x) / 60)} is
                    {describe_time(as.numeric(x) / 60, zone)} in {format_zone(zone)}. If they are
                    local clock times, convert the column with {.fn format} first.")
  } else if (is_tibble && is.na(get_posixct_zone(x))) {
    inform("zone", "The tibble's date-times are read as a spreadsheet's clock times:
                    {format_minutes(as.numeric(x) / 60)} in {format_zone(zone)}. If they are true
                    UTC, convert the table with {.fn as.data.frame} first.")
  }
}

# The options for parsing a table do not apply to an object that is already converted.
check_no_parse_options <- function(options) {
  supplied_names <- names(Filter(Negate(is.null), options))
  if (length(supplied_names)) {
    abort("argument", "{.arg {supplied_names[1]}} applies to the original table, not to converted
                       data.")
  }
}

# Letter case can distinguish a mutant from its wild type, so such labels are not merged.
warn_similar_labels <- function(labels, role) {
  keys <- sub("[.]$", "", tolower(labels))
  similar <- labels[keys %in% keys[duplicated(keys)]]
  if (length(similar)) {
    warn(role, "The {role}s {format_values(similar)} look alike, but count as different ones.
                Correct them, or make {.field {role}} a factor if that is meant.")
  }
}
