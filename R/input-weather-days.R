# The calendar days of converted weather, for functions that place samples in it.

# The minutes to add to the weather's times to get local ones. Those count from 1970 if the weather
# has dates. `time` selects the year of the zone's rules.
get_local_time_offset <- function(weather, time = max(weather$data$time)) {
  if (is_known_zone(weather$zone)) return(get_standard_offset(time, weather$zone))
  if (is.na(weather$startDate)) 0 else as.numeric(weather$startDate) / 60
}

# `weather` on an axis of local minutes, without a zone. If it has a zone and `utc_offset` is not
# NA, that offset defines the local time.
as_local_weather <- function(weather, utc_offset = NA) {
  uses_offset <- is_known_zone(weather$zone) && !is.na(utc_offset)
  offset <- if (uses_offset) utc_offset else get_local_time_offset(weather)
  weather$data$time <- weather$data$time + offset
  weather["zone"] <- list(NULL)
  if (!is.na(weather$startDate)) weather$startDate <- as_date_time(0)
  weather
}

# The `day` and any `site` of each whole day of local weather whose rows have no missing value, from
# `lookback` minutes before it.
list_complete_days <- function(weather, lookback) {
  list_site_days <- function(data) {
    first <- ceiling((min(data$time) + lookback) / minutes_per_day)
    last <- (max(data$time) + weather$data.step) %/% minutes_per_day - 1
    day <- first - 1 + seq_len(max(last - first + 1, 0))
    gap_times <- data$time[!stats::complete.cases(data[weather$entries])]
    count_gaps_before <- function(time) findInterval(time, gap_times, left.open = TRUE)
    midnight <- day * minutes_per_day
    is_complete <- count_gaps_before(midnight + minutes_per_day) ==
      count_gaps_before(midnight - lookback - weather$data.step)
    days <- data.frame(day = day[is_complete])
    if (!is.null(data[["site"]])) days$site <- rep(data$site[1], nrow(days))
    days
  }
  sites <- split(weather$data, get_sample_sites(weather$data))
  days <- do.call(rbind, lapply(unname(sites), list_site_days))
  if (nrow(days) == 0) {
    abort("coverage", "The weather has no whole day without a gap, after the {ceiling(lookback)} min
                       of gap-free weather that a response needs.")
  }
  days
}
