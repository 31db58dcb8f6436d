# Times are minutes since 1970-01-01 00:00: in UTC when their zone is known, and naive (as the local
# clock read) when it is not. A zone is a name, a fixed offset from UTC in minutes, or NA (unknown).

minutes_per_day <- 1440

as_date_time <- function(minutes, tz = "UTC") .POSIXct(minutes * 60, tz)

format_minutes <- function(minutes) format(as_date_time(minutes), "%Y-%m-%d %H:%M")

is_known_zone <- function(zone) isFALSE(is.na(zone))

is_utc <- function(zone) isTRUE(zone %in% c(0, "UTC", "GMT", "Etc/UTC"))

check_zone <- function(tz) {
  if (is.null(tz)) return(NA)
  if (check_string(tz, "tz") %in% setdiff(OlsonNames(), c("UTC", "GMT"))) {
    if (!startsWith(tz, "GMT")) return(tz)
  }
  offset <- parse_offset(tz)
  if (is.na(offset)) {
    expected <- "a zone such as \"Asia/Tokyo\" or an offset such as \"UTC+09:00\""
    abort_invalid_argument(tz, "tz", expected)
  }
  offset
}

# Hours east of UTC. Abbreviations with several meanings, such as CST and IST, are left out.
zone_abbreviations <- c(
  Z = 0, UTC = 0, GMT = 0, WET = 0, WEST = 1, CET = 1, CEST = 2, EET = 2, EEST = 3, JST = 9,
  KST = 9, AEST = 10, AEDT = 11, NZST = 12, NZDT = 13, EDT = -4, EST = -5, CDT = -5, MDT = -6,
  MST = -7, PDT = -7
)

# Minutes east of UTC for "Z", "JST", "+09:00", "GMT-6" and the like; otherwise NA.
parse_offset <- function(text) {
  map_unique(text, function(text) {
    parts <- capture_groups(
      "^(?:UTC|GMT)? ?(?<sign>[+-])(?<hour>[01]?\\d)(?::?(?<min>[0-5]\\d))?(?: [A-Z]{3,4})?$", text
    )
    minutes <- 60 * as.numeric(parts[, "hour"]) + parse_numbers(paste0("0", parts[, "min"]))
    offset <- unname(ifelse(parts[, "sign"] == "-", -1, 1) * minutes)
    data.table::fcoalesce(offset, unname(60 * zone_abbreviations[text]))
  })
}

format_offset <- function(offset) {
  sprintf("%s%02d:%02d", if (offset < 0) "-" else "+", abs(offset) %/% 60, abs(offset) %% 60)
}

format_zone <- function(zone) {
  if (is.numeric(zone)) return(paste0("UTC", format_offset(zone)))
  if (nzchar(zone)) zone else "this computer's zone"
}

# POSIXct has no naive times, so this rarely used alias of UTC marks them. Unlike a class, a `tzone`
# attribute survives arithmetic and rbind().
naive_tzone <- "Etc/Universal"

# The `tzone` attribute for a zone. An offset is a POSIX TZ string, whose sign is reversed.
zone_to_tzone <- function(zone) {
  if (is.na(zone)) return(naive_tzone)
  if (is.character(zone)) return(zone)
  if (zone == 0) return("UTC")
  sprintf("<%s>%s", sub(":", "", format_offset(zone)), format_offset(-zone))
}

get_posixct_zone <- function(x) {
  tzone <- c(attr(x, "tzone"), "")[1]
  if (tzone == naive_tzone) return(NA)
  if (grepl("^<[+-]\\d{4}>[+-][0-9:]+$", tzone)) parse_offset(substr(tzone, 2, 6)) else tzone
}

# Days since 1970 of each date, NA where there is no such date.
calendar_to_days <- function(year, month, day) {
  key <- year * 10000 + month * 100 + day
  if (!is_within(day, 1, 31) || !is_within(month, 1, 12)) {
    key[!day %in% 1:31 | !month %in% 1:12] <- NA
  }
  compact_date_to_days(key)
}

# Days since 1970 of numbers such as 20240613.
compact_date_to_days <- function(x) {
  map_unique(x, function(x) {
    replace(as.numeric(as.Date(sprintf("%08.0f", as.double(x)), "%Y%m%d")), which(x %% 1 != 0), NA)
  })
}

minutes_to_calendar <- function(minutes) {
  date <- as.POSIXlt(as_date_time(minutes))
  list(
    year = date$year + 1900L, month = date$mon + 1L, day = date$mday,
    hour = date$hour, min = date$min
  )
}

# The minutes between two times of day, on the circle of 24 hours.
compute_circular_distance <- function(a, b) {
  pmin((a - b) %% minutes_per_day, (b - a) %% minutes_per_day)
}

# The distinct days of `time`, as their `midnight`, and the `index` of each time among them.
index_days <- function(time) {
  day <- as.integer(floor(time / minutes_per_day))
  days <- unique(day)
  list(midnight = days * minutes_per_day, index = match(day, days))
}

# The zone's offset from UTC at each time, by the system's time zone database.
get_utc_offset <- function(time, zone) {
  if (!is.character(zone)) return(if (is.na(zone)) 0 else zone)
  look_up_offset <- function(time) {
    local <- as.POSIXlt(as_date_time(time, zone))
    as.numeric(as.Date(local)) * minutes_per_day + local$hour * 60 + local$min - floor(time)
  }
  # A look-up is slow, so there is one for each day, except on days with a transition.
  days <- index_days(time)
  offset <- look_up_offset(days$midnight)
  has_transition <- offset != look_up_offset(days$midnight + minutes_per_day)
  rows <- which(has_transition[days$index])
  replace(offset[days$index], rows, look_up_offset(time[rows]))
}

# The offset without daylight saving time, which plants do not observe.
get_standard_offset <- function(time, zone) {
  if (!is.character(zone)) return(get_utc_offset(time, zone))
  year <- minutes_to_calendar(time)$year
  get_offset_in_month <- function(month) {
    get_utc_offset(calendar_to_days(year, month, 15) * minutes_per_day, zone)
  }
  pmin(get_offset_in_month(1), get_offset_in_month(7))
}

to_local <- function(time, zone) time + get_utc_offset(time, zone)

# The UTC time of each `naive_time` in `zone`. The hour that repeats in autumn is resolved by row
# order if `is_series`, and is an error otherwise.
to_utc <- function(naive_time, zone, is_series = FALSE) {
  if (is.na(zone)) return(naive_time)
  if (!is.character(zone)) return(naive_time - zone)
  days <- index_days(naive_time)
  offset_before <- get_utc_offset(days$midnight - minutes_per_day, zone)
  offset_after <- get_utc_offset(days$midnight + 2 * minutes_per_day, zone)
  time <- naive_time - offset_before[days$index]

  rows <- which((offset_before != offset_after)[days$index])
  time_after <- naive_time[rows] - offset_after[days$index[rows]]
  is_valid_before <- abs(to_local(time[rows], zone) - naive_time[rows]) < 1
  is_valid_after <- abs(to_local(time_after, zone) - naive_time[rows]) < 1
  nonexistent <- rows[!is_valid_before & !is_valid_after]
  ambiguous <- rows[is_valid_before & is_valid_after]
  if (length(nonexistent)) abort_dst_time(naive_time, nonexistent[1], "never occurs", zone)
  if (length(ambiguous) && !is_series) {
    abort_dst_time(naive_time, ambiguous[1], "occurs twice", zone)
  }
  is_after <- !is_valid_before | rows %in% ambiguous[is_after_transition(naive_time, ambiguous)]
  replace(time, rows[is_after], time_after[is_after])
}

abort_dst_time <- function(naive_time, row, problem, zone) {
  abort("time", c(
    "{format_minutes(naive_time[row])} (row {row}) {problem} in {format_zone(zone)}, because
     daylight saving time starts or ends then.",
    "If these times ignore daylight saving, give their offset, as in {.code tz = \"UTC+01:00\"}.",
    "Otherwise write the offset after each time."
  ))
}

# Whether each of the `rows` in a repeated hour comes after the end of daylight saving time.
is_after_transition <- function(naive_time, rows) {
  run_index <- cumsum(c(TRUE, diff(rows) > 1))[seq_along(rows)]
  direction <- if (isTRUE(naive_time[1] > naive_time[length(naive_time)])) -1 else 1
  count_reversals <- function(x) cumsum(c(0, diff(x) <= 0))
  reversal_count <- stats::ave(direction * naive_time[rows], run_index, FUN = count_reversals)
  (reversal_count > 0) == (direction > 0)
}
