# The parts of extrapolated() that the engine's limits do not cover.

# Sampling every 6 hours covers the whole day.
max_hours_from_training <- 3

# The hour of the day, from 0 to 23, that is nearest to each minute of the day.
round_to_hour <- function(minutes) floor(minutes / 60 + 0.5) %% 24

# Widens the age range of the members of `packed`, for samples that have no age. Their clamping
# bounds stay as they are.
drop_age_ranges <- function(packed) {
  limits <- as_limit_array(packed$limits)
  limits[c("min", "max"), "age", ] <- c(-Inf, Inf)
  replace(packed, "limits", list(c(limits)))
}

# Sets the `flags` of each of `models` where `minutes` of the day are far from all of its training.
# That holds without a clock term too: samples at one time of day cannot show a rhythm.
flag_unsampled_times <- function(flags, models, minutes) {
  for (indices in group_models(models, "sampled.hours")) {
    is_far <- compute_unsampled_hours(minutes, models[[indices[1]]]$sampled.hours) > 0
    if (any(is_far)) flags[indices] <- lapply(flags[indices], pmax, is_far)
  }
  flags
}

# The hours from each of `minutes` of the day to the nearest of `sampled_hours`, or 0 if it is near.
compute_unsampled_hours <- function(minutes, sampled_hours) {
  if (length(sampled_hours) == 0) return(numeric(length(minutes)))
  nearest <- apply(outer(60 * 0:23, 60 * sampled_hours, compute_circular_distance), 1, min) / 60
  replace(nearest, nearest <= max_hours_from_training, 0)[round_to_hour(minutes) + 1]
}
