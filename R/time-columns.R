# Finds the columns that hold a table's times. The result is a named vector of column indices, with
# some of these roles:
#   elapsed                 minutes from the user's own origin
#   date                    dates, with or without their times of day
#   time                    times of day
#   year, month, day, yday  calendar dates
#   hour, min, sec          numeric times of day
# A column that the user names is `explicit`. Otherwise a name decides before the content does, and
# several equal candidates are an error. `is_series` is TRUE for weather and FALSE for samples.

# Normalised column names for each role, in order of precedence.
time_column_aliases <- list(
  time = c(
    "time", "datetime", "timestamp", "collectiontime", "samplingtime", "sampletime", "timeofday",
    "hhmm", "hrmn"
  ),
  date = c("date", "collectiondate", "samplingdate", "sampledate", "yyyymmdd"),
  year = c("year", "yr", "yyyy", "yy", "year4", "\u5e74"),
  month = c("month", "mo", "mon", "mm", "m", "\u6708"),
  day = c("day", "dy", "dd", "d", "\u65e5"),
  yday = c("yday", "doy", "dayofyear", "daynum", "jday", "julianday", "julian", "jul"),
  hour = c("hour", "hr", "hh", "hora", "heure", "stunde", "\u6642"),
  min = c("minute", "min", "mi", "mn", "mm", "\u5206"),
  sec = c("second", "sec", "ss")
)

# `reserved` holds the indices of the columns that have other roles.
find_time_columns <- function(data, explicit, reserved, options, is_series) {
  free <- setdiff(seq_along(data), c(explicit, reserved))
  roles <- find_calendar_columns(data, explicit[!names(explicit) %in% c("date", "time")], free)
  free <- setdiff(free, roles)
  if (is_series && has_day_of_year(data, roles, c(free, explicit))) {
    names(roles)[names(roles) == "day"] <- "yday"
  }
  if ("yday" %in% names(explicit)) roles <- roles[names(roles) != "day"]
  candidates <- lapply(c(time = "time", date = "date"), function(role) {
    if (role %in% names(explicit)) explicit[[role]] else match_time_aliases(data, role, free)
  })
  if (has_minute_axis(data, candidates, roles, names(explicit), options)) {
    return(c(elapsed = candidates$time[1], roles, date = utils::head(candidates$date, 1)))
  }
  date <- choose_date_column(data, candidates, roles, explicit, options)
  if (length(date) == 0 && !has_calendar_date(roles)) {
    date <- guess_date_column(data, setdiff(free, unlist(candidates)), roles, options, is_series)
  }
  roles <- c(date = date, roles)
  add_time_of_day_column(data, roles, candidates$time, explicit, free, options, is_series)
}

# The indices among `free` whose names are aliases of `role`. A qualifier, as in "Time (UTC)" or
# "Date Time, GMT-06:00", may be a unit, so it is ignored only above text and in "Hour (PST)".
match_time_aliases <- function(data, role, free) {
  aliases <- time_column_aliases[[role]]
  column_names <- declare_utf8(names(data)[free])
  rank <- match(normalise_column_name(column_names), aliases)
  unqualified <- sub("\\s*[(\\[,].*|[ _](UTC|GMT)$", "", column_names, perl = TRUE)
  may_be_qualified <- is.na(rank) & (role == "hour" | !vapply(data[free], is.numeric, NA))
  rank[may_be_qualified] <- match(normalise_column_name(unqualified[may_be_qualified]), aliases)
  free[order(rank, column_names != role, na.last = NA)]
}

has_calendar_date <- function(roles) {
  all(c("year", "month", "day") %in% names(roles)) || all(c("year", "yday") %in% names(roles))
}

# Crop models' weather has a `year` and a `day`, and no other date. If no day exceeds 31, no other
# column may look like the month.
has_day_of_year <- function(data, roles, free) {
  may_be_month <- function(x) is.numeric(x) && is_within(x, 1, 12) && are_whole_numbers(x)
  identical(intersect(c("year", "month", "day", "yday"), names(roles)), c("year", "day")) &&
    length(find_columns_of_type(data, free, c("date", "datetime"), TRUE)) == 0 &&
    !(fits_role(data[[roles[["day"]]]], "day") &&
        any(vapply(data[setdiff(free, roles)], may_be_month, NA)))
}

# Adds the calendar roles to `roles`. An abbreviation may also name a weather factor (HR is relative
# humidity, Min a temperature, DD a wind direction), so it needs the right values and context.
find_calendar_columns <- function(data, roles, free) {
  keys <- normalise_column_name(names(data))
  for (role in setdiff(names(calendar_role_ranges), names(roles))) {
    is_match <- function(index) {
      x <- data[[index]]
      is_full_name <- keys[index] == if (role == "min") "minute" else role
      !infer_time_type(x) %in% c("date", "datetime") &&
        (is_full_name || (has_calendar_context(role, index, keys, roles) && fits_role(x, role)))
    }
    index <- Find(is_match, match_time_aliases(data, role, setdiff(free, roles)))
    if (!is.null(index)) roles[role] <- index
  }
  roles
}

calendar_role_ranges <- list(
  year = c(0, 9999), month = c(1, 12), day = c(1, 31), yday = c(1, 367), hour = c(0, 24),
  min = c(0, 60), sec = c(0, 60)
)

has_calendar_context <- function(role, index, keys, roles) {
  parent <- c(month = "year", day = "month", min = "hour", sec = "min")[role]
  if (is.na(parent)) return(TRUE)
  if (!parent %in% names(roles)) return(FALSE)
  role != "min" || all(!"max" %in% keys, keys[index] != "mm" | keys[roles[["hour"]]] == "hh")
}

fits_role <- function(x, role) {
  if (role == "hour" && is_time_of_day_column(x)) return(TRUE)
  x <- as_numeric_if_digits(x)
  if (!is_plain_number(x)) return(FALSE)
  limits <- calendar_role_ranges[[role]]
  is_within(x, limits[1], limits[2]) && (role != "min" || are_whole_numbers(x))
}

# A numeric `time` counts minutes, unless `tz` or `format` is given or it reads as something else.
has_minute_axis <- function(data, candidates, roles, explicit_roles, options) {
  is_date_explicit <- identical(intersect(c("date", "time"), explicit_roles), "date")
  expects_dates <- any(!is.null(c(options$tz, options$format)), is_date_explicit)
  if (length(candidates$time) == 0 || expects_dates) return(FALSE)
  x <- as_numeric_if_digits(data[[candidates$time[1]]])
  if (!is_plain_number(x)) return(infer_time_type(x) == "number")
  # Minutes since 1970, as in converted data, have eight digits and may spell a date by chance.
  if (any(!is.null(attr(data, "zone")), "times.pickup" %in% names(data))) return(TRUE)
  infer_time_type(x) == "number" && !is_time_of_day_beside_date(x, data, candidates$date, roles)
}

is_time_of_day_beside_date <- function(x, data, date_candidates, roles) {
  if ("hour" %in% names(roles) || !is_within(x, 0, 240000)) return(FALSE)
  date_indices <- c(
    date_candidates, if (has_calendar_date(roles)) roles[names(roles) %in% c("day", "yday")],
    find_columns_of_type(data, seq_along(data), "date", skip_numbers = TRUE)
  )
  encoding <- infer_time_of_day_encoding(x)
  if (any(length(date_indices) == 0, is.na(encoding))) return(FALSE)
  # Within one day, the minutes since midnight are an axis like any other.
  encoding != "minute" || length(unique(data[[date_indices[1]]])) > 1
}

find_columns_of_type <- function(data, indices, types, skip_numbers = FALSE) {
  if (skip_numbers) indices <- indices[!vapply(data[indices], is.numeric, NA)]
  indices[vapply(data[indices], infer_time_type, "") %in% types]
}

# The date column among those that are explicit or have an alias; empty if there is none.
choose_date_column <- function(data, candidates, roles, explicit, options) {
  date_types <- c("date", "datetime")
  get_explicit <- function(role) unname(explicit[names(explicit) == role])
  index <- c(get_explicit("date"), find_columns_of_type(data, get_explicit("time"), date_types))
  is_calendar_explicit <- any(c("month", "day", "yday") %in% names(explicit))
  if (any(length(index) > 0, is_calendar_explicit & has_calendar_date(roles))) {
    return(utils::head(index, 1))
  }
  # A date-time is preferred, unless the user has named the time of day.
  if (!any(c("time", "hour") %in% names(explicit))) date_types <- rev(date_types)
  indices <- unlist(candidates, use.names = FALSE)
  matches <- Find(length, lapply(date_types, find_columns_of_type, data = data, indices = indices))
  if (length(matches)) return(require_one_column(data, matches, "time"))
  if (all(has_calendar_date(roles), is.null(options$format))) return(integer())
  # The parser reports what is wrong with these, or reads them by `format`.
  time_types <- c("none", if (!is.null(options$format)) "number")
  utils::head(c(candidates$date, find_columns_of_type(data, candidates$time, time_types)), 1)
}

# Columns with the same values count as one.
require_one_column <- function(data, indices, role) {
  indices <- indices[!duplicated(as.list(data)[indices])]
  if (length(indices) > 1) abort_ambiguous_role(role, names(data)[indices])
  indices
}

# The one column among `free` that holds dates. Numbers are tried last, since an identifier may
# spell a date.
guess_date_column <- function(data, free, roles, options, is_series) {
  for (skip_numbers in c(TRUE, if (is_series) FALSE)) {
    matches <- find_columns_of_type(data, free, c("date", "datetime"), skip_numbers)
    # A series ignores a constant date, such as that of installation, beside one that varies.
    varies <- vapply(data[matches], function(x) length(unique(sample_column(x))) > 1, NA)
    if (all(is_series, any(varies, !skip_numbers))) matches <- matches[varies]
    if (length(matches)) {
      is_date <- all(vapply(data[matches], infer_time_type, "") == "date")
      role <- if (is_date) "date" else "time"
      index <- require_one_column(data, matches, role)
      if (is_series || !names_other_event(names(data)[index])) return(index)
      abort("column", c(
        "No column is evidently the time of sampling.",
        "Add one or, if {format_values(names(data)[index])} is that time, pass
         {.code columns = c({role} = {format_values(names(data)[index])})}."
      ))
    }
  }
  abort_no_dates(data, roles, options)
}

# Whether each name is that of another event than sampling, as "SequencingDate" or "Extracted" is.
names_other_event <- function(column_names) {
  keys <- normalise_column_name(sub("[(\\[,].*", "", declare_utf8(column_names), perl = TRUE))
  neutral_words <- paste0(
    "(sampl|collect|harvest|observ|measur)(ement|ation|ing|ion|ed|e)?|date|time|stamp|clock|local|",
    "utc|gmt|day|and|of|\\W|\\d"
  )
  other_events <- paste0(
    "sequenc|extract|librar|releas|creat|submi|publi|updat|modif|receiv|process|frozen|sow|plant|",
    "germin|flower|heading|birth|sunrise|sunset|dawn|dusk"
  )
  matches_pattern(other_events, keys) |
    (matches_pattern("date|time", keys) & nzchar(gsub(neutral_words, "", keys, perl = TRUE)))
}

abort_no_dates <- function(data, roles, options) {
  abort("column", c(
    "None of the columns {format_values(names(data), 20)} holds dates in a known format.",
    if ("yday" %in% names(roles)) {
      "A day of the year needs a {.field year} column."
    } else if (all(c("year", "day") %in% names(roles))) {
      "Name the month with {.code columns = c(month = )} or, for a day of the year, pass
       {.code columns = c(yday = {format_values(names(data)[roles[['day']]])})}."
    } else if (!is.null(options$tz)) {
      "{.arg tz} needs dates, and does not apply to a {.field time} in minutes."
    },
    "Name the column, as in {.code columns = c(time = \"Logged\")}, with its {.arg format} if
     unusual, or name its parts: {.code columns = c(year = \"Y\", yday = \"D\", hour = \"H\")}.",
    if (!is.null(attr(data, "has_header"))) "If these are not the columns' names, set {.arg skip}."
  ))
}

# Adds the `time` role to `roles` if the dates lack a time of day and a column has one.
add_time_of_day_column <- function(data, roles, candidates, explicit, free, options, is_series) {
  date <- unname(roles[names(roles) == "date"])
  candidates <- setdiff(candidates, date)
  if (all(length(candidates) > 0, "time" %in% names(explicit))) return(c(roles, time = candidates))
  if (length(date) && !is_date_only(data[[date]], options, length(candidates))) return(roles)
  if ("hour" %in% names(roles)) {
    is_time <- all(!"min" %in% names(roles), is_time_of_day_column(data[[roles[["hour"]]]]))
    if (is_time) names(roles)[names(roles) == "hour"] <- "time"
    return(roles)
  }
  time <- candidates[vapply(data[candidates], may_be_time_of_day, NA) | !is.null(options$format)]
  if (length(time) == 0) time <- guess_time_of_day_columns(data, roles, free, is_series)
  time <- require_one_column(data, time, "time")
  if (length(find_columns_of_type(data, time, "datetime"))) {
    return(c(date = time, roles[names(roles) != "date"]))
  }
  c(roles, time = time)
}

# With a `format`, a date of unknown type lacks its time of day if another column has it.
is_date_only <- function(x, options, time_column_count) {
  type <- infer_time_type(x)
  type == "date" || (type != "datetime" && !is.null(options$format) &&
                       (time_column_count > 0 || !has_time_of_day_code(options$format)))
}

may_be_time_of_day <- function(x) {
  x <- as_numeric_if_digits(x)
  if (is_plain_number(x)) !is.na(infer_time_of_day_encoding(x)) else infer_time_type(x) != "date"
}

# A daily series has no time of day, although it may have the time of an extreme or of sunrise.
guess_time_of_day_columns <- function(data, roles, free, is_series) {
  free <- setdiff(free, roles)
  if (!is_series) {
    indices <- find_columns_of_type(data, free, "time_of_day", TRUE)
    return(indices[!names_other_event(names(data)[indices])])
  }
  date_roles <- intersect(c("date", "year", "month", "day", "yday"), names(roles))
  if (!anyDuplicated(utils::head(data[roles[date_roles]], 100))) return(integer())
  is_event <- matches_pattern("max|min(?!ute)|high|low|peak|gust|sun", names(data)[free])
  find_columns_of_type(data, free[!is_event], c("time_of_day", "datetime"), TRUE)
}
