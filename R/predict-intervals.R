#' Prediction intervals
#'
#' Where a new sample's measured expression will lie: its prediction, plus or minus a standard
#' deviation times a quantile of Student's t. The variance is the sum of these parts.
#'
#' * **Noise and estimates:** the model's `sigma`. It is the residual variance, inflated for every
#'   fitted parameter and for the effects of days. An ensemble with a surface estimates it from
#'   held-out days.
#' * **A new season:** the model's `drift.sd`, which phases in over the weeks beyond its
#'   `sampled.dates`. It is 0 for a gene whose days do not differ beyond chance.
#' * **A new site or batch:** the spread of the model's offsets for the sites, or the levels of a
#'   covariate, in training. With few levels it is poorly known, and the interval is wider for that.
#' * **An age or a response beyond training:** it grows with the distance, as fast as the prediction
#'   varies within the range, or as a trend in age that training could have missed.
#' * **A time of day far from training:** that of a typical gene's daily rhythm, in log2 units.
#'
#' One season cannot show how much years differ, so the size for a new season rests on a ratio from
#' another study. Another site or laboratory can differ by more than those in training.
#' [calibrate.models()] measures the difference from a few new samples, and its standard error then
#' replaces the parts that it explains. Models of FIT 1.0.0 have only the first part.
#'
#' @inheritParams predict
#' @param level The probability of each interval: the proportion of new values that it contains.
#' @param weight The new samples' precision weights, on the scale of those in training: see
#'   [convert.weight()]. By default each sample is as precise as a typical one in training.
#' @returns A list of three matrices of samples x genes: `fit`, `lower` and `upper`. The bounds are
#'   `NA` for a model that has no `sigma`, as from FIT 0.0.6, until [fit.models()] refits it.
#' @family prediction
#' @concept uncertainty
#' @concept confidence interval
#' @examples
#' field <- example.data()
#' models <- train(field$expression, field$attribute, field$weather)
#' later <- example.data("prediction")
#' intervals <- prediction.intervals(models, later$attribute, later$weather)
#' mean(later$expression >= intervals$lower & later$expression <= intervals$upper)
#' @export
prediction.intervals <- function(models, attribute, weather, level = 0.9, weight = NULL,
                                 threads = NULL) {
  bind_study_arguments(design_tables, models)
  check_number(level, "level", min = 0, max = 1)
  models <- as_flat_model_list(models)
  attribute <- convert.attribute(attribute)
  check_prediction_memory(length(models), nrow(attribute$data), bytes_per_value = 72)
  fit <- prediction.matrix(models, attribute, weather, threads)
  repeat_rows <- function(values) rep(values, each = nrow(fit))
  if (!is.null(weight)) weight <- unname(match_samples(fit, attribute, weight)$weight)
  noise <- split_noise_variance(models, weight, nrow(fit))
  variance <- noise$error + repeat_rows(noise$day + get_calibration_matrix(models)["se", ]^2)
  has_drift <- lengths(get_slot_list(models, "drift.sd")) > 0
  if (any(has_drift)) {
    variance[, has_drift] <- variance[, has_drift] +
      compute_extrapolation_variance(models[has_drift], attribute, weather, threads)
  }
  variance <- variance + compute_qtl_variance(models, attribute, weather, threads)
  df <- get_sigma_matrix(models)["df", ]
  half_width <- repeat_rows(stats::qt((1 + level) / 2, df)) * sqrt(variance)
  # Cochran's quantile for a sum of variances: the mean of their own quantiles, weighted by them.
  for (variable in list_new_levels(models, attribute$data)) {
    added <- variable$is_new * repeat_rows(variable$variance)
    quantiles <- repeat_rows(stats::qt((1 + level) / 2, variable$df))
    widened <- (half_width * sqrt(variance) + quantiles * added) / sqrt(variance + added)
    half_width[added > 0] <- widened[added > 0]
    variance <- variance + added
  }
  list(fit = fit, lower = fit - half_width, upper = fit + half_width)
}

# The parts of each model's `sigma`: the variance that the samples of a `day` share, and the `error`
# variance of each of `sample_count` samples, as samples x models. `weight` is NULL or that shape.
split_noise_variance <- function(models, weight, sample_count) {
  sigma <- get_sigma_matrix(models)
  day <- get_drift_matrix(models)["day", ]^2
  error_proportion <- pmax(1 - day / sigma["typical", ]^2, 0, na.rm = TRUE)
  sd <- sigma[if (is.null(weight)) "typical" else "unit.weight", ]
  error <- matrix(error_proportion * sd^2, sample_count, length(models), byrow = TRUE)
  list(day = day, error = if (is.null(weight)) error else error / weight)
}

get_sigma_matrix <- function(models) {
  `rownames<-`(get_slot_matrix(models, "sigma"), names(missing_sigma))
}

get_drift_matrix <- function(models) get_optional_slot_matrix(models, "drift.sd", drift_names)

get_calibration_matrix <- function(models) {
  get_optional_slot_matrix(models, "calibration", calibration_names)
}

# A column of the slot `name` for each model, which is 0 if that slot is empty.
get_optional_slot_matrix <- function(models, name, row_names) {
  values <- get_slot_list(models, name)
  values[lengths(values) == 0] <- list(numeric(length(row_names)))
  matrix(unlist(values), ncol = length(models), dimnames = list(row_names, NULL))
}

# The variance of a real gene's daily rhythm, in log2 units: the mean over a rice transcriptome.
typical_rhythm_variance <- 0.6

# A trend over the range of ages goes unnoticed up to about this many standard errors.
unnoticed_trend_score <- 2

# Samples x models: the variance that is added beyond the dates, ages, hours and responses of
# training.
compute_extrapolation_variance <- function(models, attribute, weather, threads) {
  if (missing(weather)) weather <- NULL
  samples <- attribute$data
  predict_variance <- function(models) {
    # The predictions have given the same warnings and messages.
    suppressMessages(suppressWarnings(
      predict_matrix(models, attribute, weather, "variance", threads), classes = "FIT_warning"
    ))
  }
  variance <- predict_variance(get_top_members(models))
  has_second <- has_second_response(models)
  if (any(has_second)) {
    second_variance <- predict_variance(get_second_models(models[has_second]))
    variance[, has_second] <- variance[, has_second] + second_variance
  }
  sigma <- get_sigma_matrix(models)
  # A uniform age has a variance of 1/12 of its squared range.
  trend_variances <- 12 * (unnoticed_trend_score * sigma["typical", ])^2 / sigma["df", ]
  # A calibration has measured the part of a new season that is a shift of the level.
  season_variances <- pmax(
    get_drift_matrix(models)["season", ]^2 - get_calibration_matrix(models)["typical.shift", ]^2, 0
  )
  ages <- as_limit_array(get_slot_vector(models, "limits"))[c("min", "max"), "age", ]
  ages <- matrix(ages, nrow = 2)
  dates <- as.double(get_sample_dates(samples))
  minutes <- align_minute_of_day(attribute, weather)
  columns <- c(get_slot_lists(models, c("sampled.dates", "sampled.hours")), split(ages, row(ages)))
  for (indices in group_rows(columns)) {
    model <- models[[indices[1]]]
    age_range <- ages[, indices[1]]
    age_distances <- compute_distances(samples$age, age_range) / max(diff(age_range), 1)
    seasons <- compute_season_novelty(dates, model@sampled.dates)
    hours <- compute_unsampled_hours(minutes, model@sampled.hours)
    variance[, indices] <- variance[, indices] + outer(age_distances^2, trend_variances[indices]) +
      outer(seasons, season_variances[indices]) +
      2 * typical_rhythm_variance * (1 - cospi(hours / 12))
  }
  variance
}
