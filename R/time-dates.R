# Parsers of dates and times in text. A parsed time is a list of `naive_time` (minutes) and `offset`
# (minutes east of UTC, NA where the text has none).

month_pattern <- paste(tolower(month.abb), collapse = "|")
date_pattern <- paste0(
  "^(?:[a-z]{3,9},? )?(?:\\d{1,4}[^\\d:a-z]{1,3}\\d{1,2}[^\\d:a-z]{1,3}\\d{1,4}|",
  "(?:19|20)\\d{6}(?![\\d.])|(?:\\d{1,4}\\w{0,2}\\W*)?(?:", month_pattern, ")[a-z]*\\W*\\d+\\b)"
)
date_orders <- c("ymd", "dmy", "mdy")

# AM and PM in Japanese, Chinese and Korean, where they may precede the time, and in Czech.
am_pattern <- "\u5348\u524d|\u4e0a\u5348|\uc624\uc804|(?i:dop\\.)"
pm_pattern <- "\u5348\u5f8c|\u4e0b\u5348|\uc624\ud6c4|(?i:odp\\.)"

# Where a time of day starts: "14:05", "14h05", "2 PM", or digits after a year-first date.
time_of_day_start_pattern <- paste0(
  "(?:(?:", am_pattern, "|", pm_pattern, ") ?)?(?<!\\d)\\d\\d?(?:[:hH]\\d|\u6642| ?[AaPp][Mm])|",
  "(?<=^\\d{8}[T:_ ]|^\\d{4}\\D\\d\\d\\D\\d\\d[T ])\\d\\d|^\\d{4}(?= UTC$)"
)
time_of_day_pattern <- paste0(
  "^(?:(?<prefix>[AP])M ?)?(?<hour>\\d\\d?)",
  "(?:(?::|(?=\\d\\d))(?<min>\\d\\d?)(?:(?::|(?=\\d\\d))(?<sec>\\d\\d?(?:[.,]\\d+)?))?)? *",
  "(?:(?<suffix>[AP])\\.? ?(?:M\\.?)?(?![A-Z]))? *(?<zone>[A-Z+-].*)?$"
)

has_date <- function(text) matches_pattern(date_pattern, text)

has_time_of_day <- function(text) grepl(time_of_day_start_pattern, text, perl = TRUE)

# Parses dates that may have a time of day. A date without one is at `default_time_of_day`.
parse_date_times <- function(text, column_name, date.order = NULL, default_time_of_day = "0:00") {
  # A column of dates alone has few distinct values, and one of date-times has few repeats.
  distinct <- if (anyDuplicated(utils::head(text, 100))) index_unique(text)
  parts <- split_date_times(if (is.null(distinct)) text else distinct$values)
  to_minutes <- function(x) parse_dates(x, column_name, date.order) * minutes_per_day
  times <- parse_times_of_day(parts$time_of_day, default_time_of_day)
  times$naive_time <- times$naive_time + map_unique(parts$date, to_minutes)
  if (is.null(distinct)) times else subset_times(times, distinct$index)
}

# A single NA stands for the offsets of times that have none.
subset_times <- function(times, index) {
  offset <- if (all(is.na(times$offset))) NA else times$offset[index]
  list(naive_time = times$naive_time[index], offset = offset)
}

# In characters.
max_time_length <- 1000L

# The `date` and the `time_of_day` of each string. The latter is "" where there is none.
split_date_times <- function(text) {
  find_start <- function(text) {
    start <- c(regexpr(time_of_day_start_pattern, text, perl = TRUE))
    replace(start, start < 0, max_time_length)
  }
  # That pattern is 50 times slower than finding a colon or a fixed position, so it only handles
  # the rows where the rule that fits the sampled rows does not apply.
  sampled <- sample_column(text)
  sampled_start <- find_start(sampled)
  if (all((regexpr(":", sampled, fixed = TRUE) - sampled_start) %in% 1:2)) {
    start <- as.vector(regexpr(":", text, fixed = TRUE)) - 2L
    rows <- if (min(start, 0L, na.rm = TRUE) < 0) which(start < 0)
  } else {
    start <- rep(sampled_start[1], length(text))
    is_fixed_width <- length(unique(paste(sampled_start, nchar(sampled)))) == 1
    rows <- which(!is_fixed_width | nchar(text) != nchar(sampled[1]))
  }
  if (length(rows)) start[rows] <- find_start(text[rows])
  list(date = substr(text, 1L, start - 1L), time_of_day = substr(text, start, max_time_length - 1L))
}

# As `parse_date_times()`, with the minutes since midnight as `naive_time`.
parse_times_of_day <- function(text, default = NA, max_hour = 24) {
  distinct <- index_unique(text)
  clean <- normalise_meridiem(toupper(normalise_unicode(normalise_whitespace(distinct$values))))
  clean <- gsub("(?<=\\d)[H\u6642\u5206](?=\\d)", ":", clean, perl = TRUE)
  clean <- gsub("^[T_,\u65e5-](?=\\d\\d?:)|[\u6642\u5206\u79d2]", "", clean, perl = TRUE)
  # An ISO 8601 interval is dated by its start.
  clean <- sub("/\\d{4}-\\d\\d-\\d\\dT.*", "", clean, perl = TRUE)
  parts <- capture_groups(time_of_day_pattern, replace(clean, clean %in% "", default))
  get_number <- function(group) parse_numbers(paste0("0", chartr(",", ".", parts[, group])))
  hour <- get_number("hour")
  min <- get_number("min")
  sec <- get_number("sec")
  meridiem <- paste0(parts[, "prefix"], parts[, "suffix"])
  offset <- parse_offset(parts[, "zone"])
  is_valid <- hour <= ifelse(meridiem == "", max_hour, 12) & min <= 60 & sec <= 60 &
    (parts[, "zone"] == "" | !is.na(offset))
  hour <- ifelse(meridiem == "", hour, hour %% 12 + 12 * (meridiem == "P"))
  naive_time <- unname(ifelse(is_valid, hour * 60 + min + sec / 60, NA_real_))
  subset_times(list(naive_time = naive_time, offset = offset), distinct$index)
}

normalise_meridiem <- function(text) {
  text <- gsub(pm_pattern, "PM", gsub(am_pattern, "AM", text, perl = TRUE), perl = TRUE)
  sub("(?i)(?<=[\\d ])([ap])\\.? ?(m\\.?)?$", "\\U\\1M", text, perl = TRUE)
}

# Days since 1970, in the one order of day, month and year that parses the most dates.
parse_dates <- function(text, column_name, date.order) {
  dates <- normalise_dates(text)
  # A date that starts with a four-digit year or names its month is unambiguous.
  unambiguous <- parse_by_formats(dates, c(
    "%Y-%m-%d", "%Y-%b-%d", "%d-%b-%y", "%d-%b-%Y", "%b-%d-%y", "%b-%d-%Y"
  ))
  parse_in_order <- function(order, dates) {
    template <- paste0("%", strsplit(order, "")[[1]], collapse = "-")
    formats <- c(template, sub("m", "b", template), sub("y", "Y", template))
    parse_by_formats(dates, formats)
  }
  if (!is.null(date.order)) {
    days <- parse_in_order(check_choice(date.order, "date.order", date_orders), dates)
    return(data.table::fcoalesce(days, unambiguous))
  }
  if (!anyNA(unambiguous)) return(unambiguous)
  find_best <- function(candidates) {
    parsed_counts <- vapply(candidates, function(days) sum(!is.na(days)), 0)
    which(parsed_counts == max(parsed_counts))
  }
  # A sample of the dates rules out most orders.
  sampled <- sample_column(dates[is.na(unambiguous)])
  orders <- date_orders[find_best(lapply(date_orders, parse_in_order, sampled))]
  candidates <- lapply(orders, function(order) {
    data.table::fcoalesce(unambiguous, parse_in_order(order, dates))
  })
  best <- find_best(candidates)
  if (length(unique(candidates[best])) > 1) {
    differs <- !mapply(identical, candidates[[best[1]]], candidates[[best[length(best)]]])
    abort_ambiguous_dates(trim_whitespace(text[which.max(differs)]), column_name, orders[best])
  }
  candidates[[best[1]]]
}

abort_ambiguous_dates <- function(example, column_name, orders) {
  abort("date_order", c(
    "The dates in column {format_values(column_name)}, such as {format_values(example)}, can be read
     in more than one order.",
    "Set {.arg date.order} to one of {format_values(orders)}."
  ))
}

# Rewrites dates as three hyphenated fields, such as "13-jun-2024", without weekdays or ordinals.
normalise_dates <- function(text) {
  replacements <- c(
    "\\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\\(.\\)|(?<=\\d)(st|nd|rd|th|t$)|\\bat\\b", "",
    sprintf("(%s)[a-z]*", month_pattern), "-\\1-",
    "[-/.,_: \u5e74\u6708\u65e5\ub144\uc6d4\uc77c]+", "-",
    "^-|-$", "",
    "^(\\d{4})(\\d\\d)(\\d\\d)$", "\\1-\\2-\\3"
  )
  text <- tolower(normalise_unicode(normalise_whitespace(text)))
  for (i in seq(1, length(replacements), 2)) {
    text <- gsub(replacements[i], replacements[i + 1], text, perl = TRUE)
  }
  text
}

# Days since 1970 by the first of `formats` that fits each date, with English month names.
parse_by_formats <- function(dates, formats) {
  locale <- Sys.getlocale("LC_TIME")
  on.exit(Sys.setlocale("LC_TIME", locale))
  Sys.setlocale("LC_TIME", "C")
  days <- rep(NA_real_, length(dates))
  field_patterns <- c(Y = "\\d{4}", y = "\\d\\d", m = "\\d\\d?", d = "\\d\\d?", b = "[a-z]+")
  for (format in formats) {
    fields <- strsplit(gsub("%", "", format), "-")[[1]]
    pattern <- paste0("^", paste(field_patterns[fields], collapse = "-"), "$")
    rows <- which(is.na(days) & grepl(pattern, dates, perl = TRUE))
    days[rows] <- parse_exactly(dates[rows], format) / minutes_per_day
  }
  days
}

# Minutes since 1970 by strptime(). A terminator stops it from ignoring trailing text, and a year of
# fewer than four digits for "%Y" is invalid.
parse_exactly <- function(text, format) {
  time <- strptime(sprintf("%s|", text), paste0(format, "|"), "UTC")
  replace(as.numeric(as.POSIXct(time)) / 60, which(time$year + 1900 < 1000), NA)
}

# Parses `text` by the user's strptime() `format`, which converts "%z" and "%s" to UTC.
parse_by_format <- function(text, format) {
  naive_time <- map_unique(text, function(text) {
    text <- normalise_whitespace(text)
    time <- parse_exactly(text, format)
    rows <- which(is.na(time))
    replace(time, rows, parse_exactly(normalise_meridiem(text[rows]), format))
  })
  list(naive_time = naive_time, offset = if (grepl("%[zs]", format)) 0 else NA)
}

has_time_of_day_code <- function(format) any(grepl("%[HIRTXcklrs]", format))
