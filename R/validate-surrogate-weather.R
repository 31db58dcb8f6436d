# Surrogate weather for run.placebo.test(): a `FIT_weather` with the real one's seasonal and daily
# cycles, and with its anomalies moved to other days.

surrogate_settings <- list(
  # The target length of a block. The seasonal cycle is close to linear over it.
  block_days = 50,
  # A longer gap in the record ends a block. It exceeds the longest `data.step`.
  max_gap_days = 14,
  # A block with fewer recorded days has no anomalies to separate from its trend.
  min_day_count = 4,
  # In a shorter block, the shortest shift is under five days: the life of a weather system.
  min_independent_days = 20,
  # A time of day with a larger proportion of values at their minimum is zero-inflated.
  max_floor_proportion = 0.2
)

# A list of `run_count` surrogates.
make_surrogate_weathers <- function(weather, run_count, seed) {
  blocks <- split_weather_blocks(weather)
  day_counts <- vapply(blocks, function(block) diff(range(block$day)) + 1, 0)
  advice <- "Give a longer record, or another year's weather as {.arg placebo}."
  if (length(blocks) == 0) {
    abort("placebo", c(
      "Surrogate weather needs {surrogate_settings$min_day_count} days that have every factor.",
      advice
    ))
  }
  if (min(day_counts) < surrogate_settings$min_independent_days) {
    warn("placebo", c(
      "A stretch of the weather has only {min(day_counts)} days, so its surrogates still correlate
       with it, and true responses can count as false positives.",
      advice
    ))
  }
  lapply(seq_len(run_count), make_surrogate_weather, weather, blocks, seed)
}

# Circular-shift surrogate number `run`: within each block of days, the anomalies move by a whole
# number of days. All factors move together, and so do sites that cover the same days.
make_surrogate_weather <- function(run, weather, blocks, seed) {
  values <- as.matrix(weather$data[weather$entries])
  surrogate <- array(NA_real_, dim(values))
  for (block in blocks) {
    shift_fraction <- choose_shift_fraction(block$index, run, seed)
    surrogate[block$rows, ] <-
      apply(values[block$rows, , drop = FALSE], 2, shift_anomalies, block, shift_fraction)
  }
  weather$data[weather$entries] <- as.data.frame(surrogate)
  weather
}

# A list of blocks. Each has its `index` within its site, its `rows` in the weather, and each row's
# `day` and `slot` (time of day). Days that lack a factor throughout are in no block.
split_weather_blocks <- function(weather) {
  split_site <- function(rows) {
    elapsed <- weather$data$time[rows] - weather$data$time[rows[1]]
    day <- elapsed %/% minutes_per_day
    slot <- elapsed %% minutes_per_day %/% weather$data.step
    # With rows over a day apart, the time of day has no cycle to keep.
    if (weather$data.step > minutes_per_day) slot[] <- 0
    recorded_days <- unique(day[stats::complete.cases(weather$data[rows, weather$entries])])
    block_index <- index_blocks(recorded_days)[match(day, recorded_days)]
    lapply(unname(split(seq_along(rows), block_index)), function(i) {
      list(index = block_index[i[1]], rows = rows[i], day = day[i], slot = slot[i])
    })
  }
  site_rows <- split(seq_len(nrow(weather$data)), get_sample_sites(weather$data))
  blocks <- unlist(lapply(unname(site_rows), split_site), recursive = FALSE)
  Filter(function(block) length(unique(block$day)) >= surrogate_settings$min_day_count, blocks)
}

# The block of each of the increasing `days`: each stretch between long gaps is cut evenly.
index_blocks <- function(days) {
  stretch <- cumsum(diff(c(-Inf, days)) > surrogate_settings$max_gap_days)
  cut_evenly <- function(days) {
    elapsed <- days - days[1]
    span <- max(elapsed) + 1
    (elapsed * max(round(span / surrogate_settings$block_days), 1)) %/% span
  }
  data.table::rleid(stretch, stats::ave(days, stretch, FUN = cut_evenly))
}

# From 1/4 to 3/4 of a block. A Weyl sequence spreads the runs' shifts evenly over that range, where
# random draws would often repeat one.
choose_shift_fraction <- function(block_index, run, seed) {
  0.25 + (run * (sqrt(5) - 1) / 2 + block_index * sqrt(2) + seed * sqrt(3)) %% 1 / 2
}

# One factor's `values` in a block: each time of day keeps its linear trend and its range, and takes
# its anomalies from another day. Missing values stay missing.
shift_anomalies <- function(values, block, shift_fraction) {
  days <- unique(block$day)
  cells <- cbind(match(block$day, days), block$slot + 1)
  by_day <- replace(array(NA_real_, apply(cells, 2, max)), cells, values)
  donors <- (seq_along(days) + round(shift_fraction * length(days)) - 1) %% length(days) + 1
  shift_slot <- function(x) {
    known <- which(!is.na(x))
    if (length(known) < 2) return(x)
    trend <- fit_seasonal_trend(x, days)
    # A donor day without this reading passes to the next day that has it.
    known_donors <- known[findInterval(donors - 1, known) %% length(known) + 1]
    shifted <- trend + (x - trend)[known_donors]
    replace(x, known, pmin(pmax(shifted[known], min(x[known])), max(x[known])))
  }
  apply(by_day, 2, shift_slot)[cells]
}

# The least-squares line through `x`. A zero-inflated series, such as rain or the radiation at dawn,
# gets none: removing it would turn zeros into small positive values.
fit_seasonal_trend <- function(x, days) {
  known <- !is.na(x)
  floor_count <- sum(x[known] == min(x[known]))
  if (floor_count > max(1, surrogate_settings$max_floor_proportion * sum(known))) return(0)
  centred_days <- days - mean(days[known])
  centred_days * sum(centred_days[known] * x[known]) / sum(centred_days[known]^2)
}
