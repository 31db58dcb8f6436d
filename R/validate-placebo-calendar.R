# Puts a placebo weather that the user supplies on the time axis of the real weather.

# `weather` with the values that `placebo` has on the same calendar day and time of day in another
# year, or NA where it has none. A `placebo` without dates is already on the real time axis.
align_placebo_weather <- function(placebo, weather, attribute) {
  placebo <- convert.weather(as_weather(placebo, weather$entries), weather$entries)
  is_dated <- !is.na(placebo$startDate)
  placebo_time <- if (is_dated) get_local_minutes(placebo) else placebo$data$time
  real_time <- if (is_dated) infer_local_minutes(weather, attribute) else weather$data$time
  placebo_rows <- split(seq_along(placebo_time), get_sample_sites(placebo$data))
  real_site <- get_sample_sites(weather$data)
  for (site in unique(real_site)) {
    rows <- which(real_site == site)
    source_rows <- placebo_rows[[match_placebo_site(site, names(placebo_rows))]]
    source_time <- placebo_time[source_rows]
    is_complete <- stats::complete.cases(placebo$data[source_rows, placebo$entries])
    if (sum(is_complete) < 2) {
      abort("placebo", "{.arg placebo} needs two rows with all of
                        {format_values(weather$entries)}.")
    }
    time <- real_time[rows]
    if (is_dated) time <- move_to_other_year(time, source_time[is_complete])
    for (env in weather$entries) {
      weather$data[[env]][rows] <-
        stats::approx(source_time, placebo$data[[env]][source_rows], time, na.rm = FALSE)$y
    }
  }
  weather
}

# A placebo with one site serves all sites.
match_placebo_site <- function(site, placebo_sites) {
  index <- if (length(placebo_sites) == 1) 1 else match(site, placebo_sites)
  if (is.na(index)) {
    abort("site", "{.arg placebo} must have one site, or those of {.arg weather}. It has
                   {format_values(placebo_sites, 20)}, but not {format_values(site)}.")
  }
  index
}

# Each row's minutes since 1970 in local standard time, or NA for weather without dates.
get_local_minutes <- function(weather) {
  time <- weather$data$time + as.numeric(weather$startDate) / 60
  if (is_known_zone(weather$zone)) time + get_standard_offset(time, weather$zone) else time
}

# Weather without dates takes them from the samples of its site.
infer_local_minutes <- function(weather, attribute) {
  if (!is.na(weather$startDate)) return(get_local_minutes(weather))
  samples <- attribute$data
  offsets <- calendar_to_minutes(samples) - samples$time
  if (all(is.na(offsets))) {
    abort("placebo", "{.arg placebo} is aligned by calendar day, but neither {.arg weather} nor
                      {.arg attribute} has dates. Add year, month and day to one of them.")
  }
  site_offsets <- vapply(split(offsets, get_sample_sites(samples)), function(x) {
    c(compute_mode(x), NA)[1]
  }, 0)
  row_offsets <- site_offsets[match(get_sample_sites(weather$data), names(site_offsets))]
  weather$data$time + data.table::fcoalesce(unname(row_offsets), compute_mode(offsets))
}

# Moves each calendar year of `time` to the other year in which `source_time` covers most of its
# days, and on a tie to the nearest. The same year never serves: nearby stations share its weather.
move_to_other_year <- function(time, source_time) {
  source_days <- unique(source_time %/% minutes_per_day)
  source_years <- unique(minutes_to_calendar(source_days * minutes_per_day)$year)
  days <- unique(time %/% minutes_per_day)
  dates <- minutes_to_calendar(days * minutes_per_day)
  moved_days <- rep(NA_real_, length(days))
  for (year in unique(dates$year)) {
    i <- which(dates$year == year)
    other_years <- setdiff(source_years[order(abs(source_years - year))], year)
    if (length(other_years) == 0) next
    # Counting from the first of the month maps 29 February to 1 March in a common year.
    move_days <- function(other) calendar_to_days(other, dates$month[i], 1) + dates$day[i] - 1
    covered_counts <- vapply(other_years, function(other) sum(move_days(other) %in% source_days), 0)
    moved_days[i] <- move_days(other_years[which.max(covered_counts)])
  }
  moved_days[match(time %/% minutes_per_day, days)] * minutes_per_day + time %% minutes_per_day
}
