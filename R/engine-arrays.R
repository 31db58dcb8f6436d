# Packs samples and weather into the plain arrays that the Rust engine takes.

# `aligned` is from align_samples().
pack_weather <- function(aligned, time.step) {
  if (length(aligned$series) == 0) return(list(series = list(), data_step = 1, time_step = 1))
  if (time.step %% aligned$data.step != 0) {
    abort("step", c(
      "The time step of {time.step} min is no multiple of the weather's {aligned$data.step} min.",
      "Put the weather on a finer grid with {.code convert.weather(..., data.step = {time.step})}."
    ))
  }
  series <- lapply(aligned$series, as.double)
  list(series = series, data_step = aligned$data.step, time_step = time.step)
}

pack_time_points <- function(aligned, rows = TRUE) {
  list(weather_index = aligned$row[rows], minute_of_day = aligned$clock[rows])
}

# `samples` is the attribute's data. `labels` has the names of the sites that have an offset, and
# the `covariate` labels with their `covariate_scales`. For prediction it has the `sampled.dates`.
pack_samples <- function(aligned, samples, genotype_indicators, labels, rows = TRUE) {
  dates <- as.double(get_sample_dates(samples)) + get_minute_of_day(samples) / minutes_per_day
  sites <- as.character(get_sample_sites(samples))[rows]
  encoding <- list(labels = labels[["covariate"]], scales = labels$covariate_scales)
  c(pack_time_points(aligned, rows), list(
    day_index = aligned$day[rows], age = as.double(samples$age[rows]), date = dates[rows],
    season_discount = compute_season_discounts(floor(dates[rows]), labels$sampled.dates),
    genotype_indicators = genotype_indicators[rows, , drop = FALSE],
    site_indicators = outer(sites, as.character(labels$site), "==") + 0,
    covariates = encode_covariates(samples, encoding)[rows, , drop = FALSE]
  ))
}

# The days beyond training over which a date comes to count as a new season, as a time constant.
season_phase_in_days <- 30

# From 0 for `dates` within `sampled_dates`, or if either is unknown, to 1 for a new season.
compute_season_novelty <- function(dates, sampled_dates) {
  1 - exp(-compute_distances(dates, as.double(sampled_dates)) / season_phase_in_days)
}

# One year cannot tell a curve that recurs from that year's own drift, so half of it is carried to a
# new season.
compute_season_discounts <- function(dates, sampled_dates) {
  is_one_year <- isTRUE(diff(as.double(sampled_dates)) < 365)
  is_one_year * compute_season_novelty(dates, sampled_dates) / 2
}

count_genotype_indicators <- function(levels) max(length(levels) - 1, 1)

# Dummy coding: a column for each level but the first. Without levels, `type` is one column.
encode_genotypes <- function(type, levels) {
  if (length(levels) == 0) return(matrix(as.double(type)))
  level_indices <- match(as.character(type), levels)
  indicators <- rbind(0, diag(count_genotype_indicators(levels)))
  indicators[level_indices, , drop = FALSE]
}
