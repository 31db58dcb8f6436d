#' Prediction intervals
#'
#' Where a new sample's measured expression will lie, by Student's t. The variance is the sum of:
#'
#' * the model's `sigma`: its residual variance, inflated for the fitted parameters and the effects
#'   of days, or for an ensemble estimated on held-out days;
#' * for a new season, its `drift.sd`, which phases in over the weeks beyond its `sampled.dates`;
#' * for a new site or batch, the spread of those in training;
#' * for new weather, the error of the response under the posterior of [rank.genes()], if the models
#'   keep their study;
#' * for a new age, and otherwise for new weather, a term that grows with the distance;
#' * for a new time of day, the variance of a typical daily rhythm in log2 units.
#'
#' The size for a new season rests on another study, and a new site can differ by more than those in
#' training. [calibrate.models()] measures the difference, and its standard error replaces the parts
#' that it explains. Models of FIT 1.0.0 have only the first part.
#'
#' @inheritParams predict
#' @param level The probability of each interval.
#' @param weight The new samples' precision weights, on the scale of training. By default those of a
#'   typical training sample.
#' @returns A list of three matrices of samples x genes: `fit`, `lower` and `upper`. The bounds are
#'   `NA` for a model that has no `sigma`, as from FIT 0.0.6, until [fit.models()] refits it.
#' @concept uncertainty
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
  training <- get_training_attribute(models)
  models <- as_flat_model_list(models)
  attribute <- convert.attribute(attribute)
  check_prediction_memory(length(models), nrow(attribute$data), bytes_per_value = 96)
  fit <- prediction.matrix(models, attribute, weather, threads)
  repeat_rows <- function(values) rep(values, each = nrow(fit))
  if (!is.null(weight)) weight <- unname(match_samples(fit, attribute, weight)$weight)
  noise <- split_noise_variance(models, weight, nrow(fit))
  variance <- noise$error + repeat_rows(noise$day + get_calibration_matrix(models)["se", ]^2)
  has_drift <- lengths(get_slot_list(models, "drift.sd")) > 0
  if (any(has_drift)) {
    variance[, has_drift] <- variance[, has_drift] +
      compute_extrapolation_variance(models[has_drift], training, attribute, weather, threads)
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

# The variance of a real gene's daily rhythm, in log2 units: the mean over a rice transcriptome.
typical_rhythm_variance <- 0.6

# A trend over the range of ages goes unnoticed up to about this many standard errors.
unnoticed_trend_score <- 2

# Samples x models: the variance that is added beyond the dates, ages, hours and responses of
# training. `training` is the attribute of the models' list.
compute_extrapolation_variance <- function(models, training, attribute, weather, threads) {
  if (missing(weather)) weather <- NULL
  samples <- attribute$data
  design <- list(attribute = attribute, weather = weather)
  posterior_variances <- compute_posterior_variances(models, training, design, threads)
  has_posterior <- lengths(posterior_variances) > 0
  # The engine's variance is then that of the age alone.
  drop_response_limits <- function(model) {
    model@limits[, "response"] <- unbounded_limits[, "response"]
    model
  }
  parts <- split_model_parts(models)
  is_dropped <- has_posterior[parts$indices]
  parts$models[is_dropped] <- lapply(parts$models[is_dropped], drop_response_limits)
  variance <- sum_part_predictions(parts, design, "variance", threads)
  variance[, has_posterior] <- variance[, has_posterior] + unlist(posterior_variances)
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

# The plain `models` that hold the responses of each of `models`, and the `indices` of the latter.
split_model_parts <- function(models) {
  list(
    models = c(get_top_members(models), list_second_models(models)),
    indices = c(seq_along(models), which(has_second_response(models)))
  )
}

# Samples of `design` x models: the sum over the `parts` of each, from split_model_parts().
sum_part_predictions <- function(parts, design, type, threads) {
  # The predictions have given the same warnings and messages.
  values <- suppressMessages(suppressWarnings(
    predict_matrix(parts$models, design$attribute, design$weather, type, threads),
    classes = "FIT_warning"
  ))
  unname(t(rowsum(t(values), parts$indices)))
}

# For each model, the posterior mean square of the error of its weather terms at each sample of
# `design`, or NULL without a posterior. The model's level absorbs the error's mean in training, and
# its `sigma` has the mean square there.
compute_posterior_variances <- function(models, training, design, threads) {
  variances <- vector("list", length(models))
  indices <- which(!get_selected_factors(models) %in% non_factor_envs)
  if (is.null(training[["study"]]) || length(indices) == 0) return(variances)
  designs <- list(training = training[["study"]], new = design)
  parts <- split_model_parts(models[indices])
  parts$models <- lapply(parts$models, keep_terms, c(weather_terms, "genotypeEnv"))
  own_terms <- lapply(designs, sum_part_predictions, parts = parts, "expression", threads)
  compute_variances <- function(terms, index) {
    errors <- Map(function(drawn, own) drawn - own[, index], terms, own_terms)
    means <- colMeans(errors$training, na.rm = TRUE)
    # The mean square of a normal error, from its mean size. A rare draw whose stimulus the samples
    # hardly saw can have an error that would dominate the plain mean square.
    estimate_square <- function(x) pi / 2 * rowMeans(abs(x - rep(means, each = nrow(x))), TRUE)^2
    squares <- lapply(errors, estimate_square)
    pmax(squares$new - mean(squares$training, na.rm = TRUE), 0)
  }
  replace(
    variances, indices,
    map_drawn_terms(models[indices], training, designs, compute_variances, threads)
  )
}
