# The position of each sample in the weather, as plain vectors for the engine:
#   series     a vector for each of `envs`: the sites end to end, with NA for `time.step` minutes
#              between them, so that no window steps from one into another
#   data.step  the minutes between rows
#   row        each sample's row in `series`, from 0; -1 if it is outside the weather
#   clock      its minute of the day
#   day        its calendar day at its site, numbered from 1 in order of site and time
#   alignment  the slot of FIT_model. `row_shift` is its `row.shift`, or NA for FIT 0.0.6's rule
align_samples <- function(attribute, weather, envs, time.step = weather$data.step, row_shift = NA) {
  check_has_factors(envs, weather$entries)
  samples <- convert_to_weather_time(attribute, weather)
  sites <- index_weather_sites(weather$data)
  site <- match_sites(attribute$data[["site"]], sites$name)
  step <- weather$data.step

  axis <- compute_axis_origin(weather$data$time[sites$start + 1], step, weather$zone, row_shift)
  row <- (samples$time - axis$origin[site]) %/% step
  gap <- ceiling(time.step / step)
  is_in_range <- row >= 0 & row <= sites$rows[site] + gap
  first_rows <- sites$start + gap * (seq_along(sites$start) - 1)
  list(
    series = lapply(weather$data[envs], separate_sites, sites, gap),
    data.step = step,
    row = as.integer(ifelse(is_in_range, row + first_rows[site], -1)),
    clock = as.integer(samples$clock),
    day = index_sampling_days(samples$time - samples$clock, get_sample_sites(attribute$data)),
    alignment = c(
      utc.offset = compute_clock_offset(attribute, samples$clock, samples$time, weather$zone),
      row.shift = axis$row_shift
    )
  )
}

# The minutes by which the time of day `clock` is ahead of UTC. It is NA if it varies, or if neither
# the samples nor the weather have a zone. `weather_time` is on the weather's axis.
compute_clock_offset <- function(attribute, clock, weather_time = NULL, weather_zone = NULL) {
  time <- if (is_known_zone(attribute$zone)) {
    attribute$data$time
  } else if (is_known_zone(weather_zone)) {
    weather_time
  }
  # From -10 hours up to 14, as zones are. Those further west have the same time of day as one here.
  offset <- unique((floor(clock) - floor(as.double(time) + 1e-6) + 600) %% minutes_per_day - 600)
  if (length(offset) == 1) offset else NA_real_
}

# The `origin` of each site's row 0: a multiple of the step, which for dates is counted in local
# time. A reading at exactly such a multiple starts its row, or with a `row_shift` of 1 ends it. FIT
# 0.0.6 shifts only the series whose `first` time is `step`, so trimming that row moves all others.
compute_axis_origin <- function(first, step, zone, row_shift) {
  remainder <- (first + if (is.null(zone)) 0 else get_standard_offset(first, zone)) %% step
  shifts <- if (is.na(row_shift)) is.null(zone) & first == step else rep(row_shift, length(first))
  applied <- unique(as.double(shifts[remainder == 0]))
  list(
    origin = first - remainder - step * shifts * (remainder == 0),
    row_shift = if (length(applied) > 1) NA_real_ else sum(applied)
  )
}

index_weather_sites <- function(data) {
  runs <- if (is.null(data[["site"]])) list(lengths = nrow(data)) else rle(data[["site"]])
  list(name = runs$values, rows = runs$lengths, start = cumsum(runs$lengths) - runs$lengths)
}

separate_sites <- function(values, sites, gap) {
  if (length(sites$rows) == 1) return(values)
  indices <- seq_along(values) + gap * rep(seq_along(sites$rows) - 1, sites$rows)
  replace(rep(NA_real_, max(indices)), indices, values)
}

# Weather without sites serves every sample.
match_sites <- function(sample_sites, available_sites) {
  if (is.null(available_sites) || (is.null(sample_sites) && length(available_sites) == 1)) {
    return(1L)
  }
  if (is.null(sample_sites)) {
    abort("site", "The weather has sites {format_values(available_sites)}, so the samples need a
                   {.field site}.")
  }
  indices <- match(normalise_unicode(sample_sites), normalise_unicode(available_sites))
  if (anyNA(indices)) {
    abort("site", "The weather has no site {format_values(unique(sample_sites[is.na(indices)]))}.
                   It has {format_values(available_sites, 20)}.")
  }
  indices
}

index_sampling_days <- function(midnight, site) {
  day <- round((midnight - stats::ave(midnight, site, FUN = min)) / minutes_per_day)
  data.table::frankv(list(site, day), ties.method = "dense")
}

# The `clock` alone, for which only the weather's zone matters. `weather` may be a table or NULL.
align_minute_of_day <- function(attribute, weather) {
  if (is.null(weather)) return(as.integer(get_minute_of_day(attribute$data)))
  zone <- if (is.data.frame(weather)) {
    parse_table(weather, "weather", NULL, list(), is_series = TRUE)$zone
  } else {
    convert.weather(weather)$zone
  }
  as.integer(convert_to_weather_time(attribute, list(zone = zone, startDate = 0))$clock)
}

# The samples' `time` on the weather's axis, and their `clock`.
convert_to_weather_time <- function(attribute, weather) {
  samples <- list(time = attribute$data$time, clock = get_minute_of_day(attribute$data))
  if (is.null(attribute$zone) && is.null(weather$zone)) return(samples)
  if (is.null(attribute$zone)) samples$time <- calendar_to_minutes(attribute$data)
  if (anyNA(samples$time)) abort_mixed_time_types("samples'", "weather's")
  if (is.na(weather$startDate)) abort_mixed_time_types("weather's", "samples'")
  samples <- convert_time_zone(samples$time, samples$clock, attribute$zone, weather$zone)
  list(
    time = samples$time - as.numeric(weather$startDate) / 60,
    clock = samples$clock %% minutes_per_day
  )
}

convert_time_zone <- function(time, clock, from, to) {
  if (is_known_zone(from) && is_known_zone(to)) {
    clock <- clock + compute_local_offset(time, clock, from, to)
  } else if (is_known_zone(to)) {
    inform_assumed_time_zone("samples'", "weather's", to)
    time <- to_utc(time, to)
    clock <- clock - get_utc_offset(time, to) + get_standard_offset(time, to)
  } else if (is_known_zone(from)) {
    inform_assumed_time_zone("weather's", "samples'", from)
    time <- to_local(time, from)
  }
  list(time = time, clock = clock)
}

# UTC does not say where a sample was taken, and an offset does not say whether it includes daylight
# saving. The weather's zone does. Hours that the user gave apart from the time stay as they are.
compute_local_offset <- function(time, clock, from, to) {
  if (is_utc(to) || !(is_utc(from) || is.numeric(from))) return(0)
  offset <- get_utc_offset(time, from)
  difference <- get_standard_offset(time, to) - offset
  is_derived <- compute_circular_distance(clock, time + offset) < 1
  difference * ((is_utc(from) | difference == -60) & is_derived)
}

inform_assumed_time_zone <- function(table_without_zone, table_with_zone, zone) {
  inform("zone", "The {table_without_zone} times have no zone, so they are read in the
                  {table_with_zone}: {format_zone(zone)}. Give {.arg tz} if that is wrong.")
}

abort_mixed_time_types <- function(numeric_table, dated_table) {
  abort("time", c(
    "The {numeric_table} {.field time} counts minutes, but the {dated_table} holds dates.",
    "Give both as date-times, or add matching year, month, day and hour columns to the minutes."
  ))
}

# The alignment for models that read no weather. `weather` supplies only its time zone, if any. A
# row is one minute, and the sites are end to end.
make_empty_alignment <- function(attribute, weather) {
  samples <- attribute$data
  sites <- get_sample_sites(samples)
  clock <- align_minute_of_day(attribute, weather)
  minutes <- floor(samples$time - min(samples$time))
  site_offsets <- (max(minutes) + 1) * (data.table::frankv(sites, ties.method = "dense") - 1)
  list(
    series = list(), row = as.integer((minutes + site_offsets) %% .Machine$integer.max),
    clock = clock, day = index_sampling_days(samples$time - clock, sites)
  )
}

# The `alignment` slot of the models that are trained on `aligned`.
get_alignment <- function(aligned, attribute) {
  if (!is.null(aligned$alignment)) return(aligned$alignment)
  c(utc.offset = compute_clock_offset(attribute, aligned$clock), row.shift = 0)
}
