# Detects weather that is in other units than in training.

# Percentiles, so that a sensor's spike does not set a factor's range.
factor_range_probabilities <- c(0.01, 0.99)

# The ratios to training that count as other units, by the evidence that there is. At a temperate
# site, June's radiation is up to 1.8 times December's in its 99th percentile, and 2.6 times in its
# mean. Rain, or a few overcast days, can differ by much more.
min_unit_ratios <- c(with_range = 1.85, without_range = 3, erratic = 8)

compute_factor_range <- function(values) {
  stats::quantile(values, factor_range_probabilities, na.rm = TRUE, names = FALSE)
}

# The slots `input.lower` and `input.upper` for the weather `series`.
compute_range_slots <- function(series) {
  ranges <- lapply(series, compute_factor_range)
  get_bounds <- function(index) c(numeric(), unlist(lapply(ranges, `[`, index)))
  list(input.lower = get_bounds(1), input.upper = get_bounds(2))
}

# The lower and the upper bound in training of each of `envs`, from the first model that responds to
# it. They are NA for a model that was stored without them.
get_factor_ranges <- function(models, envs) {
  models <- models[match(envs, get_slot_vector(models, "env"), nomatch = 1)]
  get_range <- function(model, env) {
    c(c(model$input.lower, NA_real_)[env], c(model$input.upper, NA_real_)[env])
  }
  Map(get_range, models, envs)
}

# `ranges` are from get_factor_ranges(). Without `data.step`, `series` counts as short.
warn_unit_mismatch <- function(packed, series, ranges = NULL, data.step = 0) {
  for (index in seq_along(packed$envs)) {
    env <- packed$envs[index]
    values <- series[[env]][!is.na(series[[env]])]
    current <- as_factor_summary(mean(values), stats::sd(values), compute_factor_range(values))
    training <- as_factor_summary(packed$envs_scale[, index], ranges[[index]])
    day_count <- length(values) * data.step / minutes_per_day
    if (is_shifted(current, training) || is_rescaled(current, training, day_count)) {
      warn("units", "{.field {env}} is {format_factor_summary(current)} here, but was
                     {format_factor_summary(training)} in training. Is it in other units?")
    }
  }
}

as_factor_summary <- function(...) stats::setNames(c(...)[1:4], c("mean", "sd", "lower", "upper"))

format_factor_summary <- function(summary) {
  text <- as.character(signif(summary, 3))
  if (anyNA(summary)) return(sprintf("%s on average (SD %s)", text[1], text[2]))
  sprintf("mostly %s to %s", text[3], text[4])
}

# As from Celsius to Fahrenheit or Kelvin. Winter can be 6 standard deviations from a summer month
# too, but then both means lie within 30 degrees.
is_shifted <- function(current, training) {
  shift <- abs(current[["mean"]] - training[["mean"]])
  isTRUE(shift > 6 * training[["sd"]] && (shift > 30 || shift > 15 * training[["sd"]]))
}

# A change of unit multiplies the mean, the standard deviation and the upper bound alike.
is_rescaled <- function(current, training, day_count) {
  ratios <- stats::na.omit((current / training)[c("mean", "sd", "upper")])
  if (length(ratios) < 2 || !all(ratios > 0 & max(ratios) < 1.5 * min(ratios))) return(FALSE)
  is_lower <- ratios[[1]] < 1
  if (is_lower) ratios <- 1 / ratios
  is_erratic <- training[["sd"]] > 2.2 * training[["mean"]] || (is_lower && day_count < 7)
  if (is_erratic) return(min(ratios) > min_unit_ratios[["erratic"]])
  # With negative values, as of a winter in Celsius, the ratio of the upper bounds means little.
  has_range <- isTRUE(is_non_negative(current) && is_non_negative(training))
  if (!has_range) return(min(ratios) > min_unit_ratios[["without_range"]])
  ratios[["upper"]] > min_unit_ratios[["with_range"]]
}

# A radiometer reads slightly below 0 at night.
is_non_negative <- function(summary) summary[["lower"]] > -0.02 * summary[["upper"]]
