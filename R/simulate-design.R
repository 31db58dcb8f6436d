# Simulated weather and the weekly design. `local_time` is minutes since 1970 at the site.

simulated_data_step <- 10
days_before_sampling <- 42

get_season_start <- function(year) calendar_to_days(year, 5, 1) * minutes_per_day

# From 1 May to the end of 18 September.
simulate_season_weather <- function(year) {
  time <- seq(simulated_data_step, 141 * minutes_per_day, simulated_data_step)
  simulate_weather_table(time, get_season_start(year) + time)
}

# Weather on the time axis of a user's design, which serves all of its sites.
simulate_design_weather <- function(attribute, year) {
  attribute <- convert.attribute(attribute)
  samples <- attribute$data
  first <- which.min(samples$time)
  midnight <- samples$time[first] - get_minute_of_day(samples)[first]
  span <- max(samples$time) - midnight + (days_before_sampling + 1) * minutes_per_day
  if (span > 50 * 365 * minutes_per_day) {
    abort("size", "The samples span more than the 50 years for which FIT simulates weather.")
  }
  elapsed <- seq(0, span, simulated_data_step)
  time <- midnight - days_before_sampling * minutes_per_day + elapsed
  day <- calendar_to_minutes(replace(samples[first, ], c("hour", "min"), 0))
  start <- if (is.na(day)) get_season_start(year) else day - days_before_sampling * minutes_per_day
  weather <- simulate_weather_table(time, start + elapsed)
  if (!is_known_zone(attribute$zone)) return(weather)
  data.frame(time = as_zoned_time(time, attribute$zone), weather[weather.entries])
}

simulate_weather_table <- function(time, local_time) {
  data.frame(time = time, minutes_to_calendar(local_time), simulate_factors(local_time))
}

# Annual and daily cosines plus AR(2) anomalies: fronts over days, and cloud cover over hours.
simulate_factors <- function(local_time) {
  draw_noise <- function(hours) simulate_ar2(length(local_time), 60 * hours / simulated_data_step)
  day <- local_time / minutes_per_day
  annual_cosine <- function(peak) cos(2 * pi * (day - peak) / 365.2425)
  daily_cosine <- function(peak) cos(2 * pi * (day - peak / 24))
  front <- draw_noise(48)
  overcast <- 0.8 * front + 0.6 * draw_noise(6)
  clear <- stats::plogis(0.4 - 1.6 * overcast)
  sun_elevation_sine <- compute_solar_elevation_sine(annual_cosine(172), daily_cosine(12))
  diurnal_heating <- (1.2 + 3.6 * clear) * daily_cosine(14) + 0.9 * draw_noise(3)
  rain <- pmax(overcast + 0.5 * draw_noise(1) - 1.5, 0)
  sunshine <- pmin((0.15 + 0.85 * clear) * exp(0.2 * draw_noise(0.5)), 1.05)
  data.frame(
    wind = round(
      exp(0.8 + 0.25 * daily_cosine(15) + 0.35 * draw_noise(12) + 0.2 * draw_noise(0.5)), 1
    ),
    temperature = round(
      14.5 + 11.5 * annual_cosine(218) + 2 * draw_noise(72) - 0.6 * front + diurnal_heating, 1
    ),
    humidity = round(
      100 * stats::plogis(1.4 + 0.4 * overcast - 0.2 * diurnal_heating + 0.35 * draw_noise(12))
    ),
    atmosphere = round(1010 - 3 * annual_cosine(200) - 2.5 * front + 3.5 * draw_noise(60), 1),
    precipitation = round(2 * rain^1.5) / 2,
    radiation = round(62 * sunshine * pmax(sun_elevation_sine, 0), 1)
  )
}

# The sine of the sun's elevation at 36 degrees north, from the cosines of the season and the hour.
compute_solar_elevation_sine <- function(season, hour) {
  latitude <- 36 * pi / 180
  declination <- 23.44 * pi / 180 * season
  sin(latitude) * sin(declination) + cos(latitude) * cos(declination) * hour
}

# An AR(2) process with a double root, unit variance and a correlation time of `correlation_steps`.
simulate_ar2 <- function(n, correlation_steps) {
  ar_coefficient <- exp(-2 / correlation_steps)
  burn_in <- ceiling(5 * correlation_steps)
  apply_ar1_filter <- function(x) stats::filter(x, ar_coefficient, "recursive")
  values <- apply_ar1_filter(apply_ar1_filter(stats::rnorm(burn_in + n)))[-seq_len(burn_in)]
  values * sqrt((1 - ar_coefficient^2)^3 / (1 + ar_coefficient^2))
}

make_weekly_design <- function(weather, interval) {
  if (!check_number(interval, "interval") %in% c(2, 4, 6, 8, 12, 24)) {
    abort_invalid_argument(interval, "interval", "2, 4, 6, 8, 12 or 24")
  }
  minute_of_day <- rep(seq(0, 24 - interval, interval) * 60, each = interval / 2)
  times <- split(weather$data$time, get_sample_sites(weather$data))
  designs <- lapply(times, make_weekly_samples, weather, minute_of_day)
  design <- do.call(rbind, unname(designs))
  if (!is.null(weather$data[["site"]])) design$site <- rep(names(times), vapply(designs, nrow, 0L))
  design
}

# The samples of one site, whose weather has the times `time`.
make_weekly_samples <- function(time, weather, minute_of_day) {
  is_dated <- !is.na(weather$startDate)
  offset <- get_local_time_offset(weather, max(time))
  covered <- range(time) + offset
  days <- (covered[2] - max(minute_of_day)) %/% minutes_per_day - 7 * (14:0)
  days <- days[days * minutes_per_day >= covered[1] + max(default_periods)]
  if (length(days) < 2) {
    abort("coverage", "The weather is too short for weekly samples, which need 12 days of it.
                       Give your own design as {.arg attribute}.")
  }
  local_time <- rep(days * minutes_per_day, each = length(minute_of_day)) + minute_of_day
  samples <- data.frame(
    time = local_time - offset, minutes_to_calendar(local_time),
    age = as.integer(local_time %/% minutes_per_day - days[1] + 11), type = 0L
  )
  if (!is_dated) samples[c("year", "month", "day")] <- NULL
  if (!is_known_zone(weather$zone)) return(samples)
  data.frame(time = as_zoned_time(samples$time, weather$zone), samples[c("age", "type")])
}

as_zoned_time <- function(time, zone) as_date_time(time, if (is.character(zone)) zone else "UTC")
