#' Calibrate models to a new site, season or protocol from a few samples
#'
#' Much of a model's error in another field is a constant shift of the gene's level.
#' `calibrate.models()` estimates it without the training data. Six samples help, the more so if
#' they are from several days.
#'
#' A shift is the gene's mean residual, shrunk by empirical Bayes over all genes of the call, so
#' calibrate a transcriptome at once. It enters every prediction and [prediction.intervals()], but
#' not `coef()`. Use the result for that one site, season and protocol. A new calibration replaces
#' an earlier one.
#'
#' @inheritParams predict
#' @param expression,attribute,weather,weight A [study][make.study] of the new samples, or its
#'   tables. A gene without values keeps its model.
#' @param ... Not used.
#' @returns The [models][FIT_models], each with a [`calibration`][FIT_model], and without a study.
#' @concept transfer learning
#' @concept batch effect
#' @examples
#' field <- example.data()
#' models <- train(field$expression, field$attribute, field$weather)
#' later <- example.data("prediction")
#' shifted <- later$expression[1:6, ] + 1
#' calibrated <- calibrate.models(models, shifted, later$attribute[1:6, ], later$weather)
#' calibrated[[1]][[1]]$calibration
#' @export
calibrate.models <- function(models, expression, attribute, weather, ..., weight = NULL,
                             threads = NULL) {
  check_dots_empty(...)
  bind_study_arguments()
  flat_models <- lapply(as_flat_model_list(models), `attr<-`, "calibration", numeric())
  study <- as_study(expression, attribute, NULL, weight)
  genes <- get_slot_vector(flat_models, "gene")
  columns <- match(genes, colnames(study$expression))
  if (all(is.na(columns))) {
    abort("gene", "The expression has none of the models' genes, such as {format_values(genes)}.")
  }
  check_prediction_memory(length(genes), nrow(study$expression), bytes_per_value = 72)
  residuals <- study$expression[, columns, drop = FALSE] -
    prediction.matrix(flat_models, study$attribute, weather, threads)
  weight <- if (!is.null(study$weight)) study$weight[, columns, drop = FALSE]
  residuals[which(weight == 0)] <- NA
  means <- average_residuals(flat_models, residuals, weight, study$attribute$data)
  indices <- which(is.finite(means$mean) & means$variance > 0)
  if (length(indices) == 0) {
    abort("input", "No gene has a value and a prediction to calibrate on. Models without a
                    {.field sigma} need two samples that differ.")
  }
  if (length(indices) < length(genes)) {
    inform("gene", "{length(genes) - length(indices)} gene{?s} cannot be calibrated on these
                    samples, and stay{?s/} as trained ({format_values(genes[-indices])}).")
  }
  shifts <- estimate_shifts(
    means$mean[indices], means$variance[indices], means$scale[indices],
    estimate_common_shift(residuals[, indices, drop = FALSE])
  )
  calibrated <- as_flat_model_list(models)
  calibrated[indices] <- Map(
    `attr<-`, flat_models[indices], "calibration", split_columns(shifts, calibration_names)
  )
  apply_layout(calibrated, detect_layout(models, calibrated))
}

# For each model, the precision-weighted `mean` of its `residuals`, its `variance` about the true
# shift, and the `scale`: the variance of one sample. The `samples` of a day share noise.
average_residuals <- function(models, residuals, weight, samples) {
  dates <- as.double(get_sample_dates(samples))
  days <- paste(
    data.table::fcoalesce(dates, samples$time %/% minutes_per_day), get_sample_sites(samples)
  )
  noise <- split_noise_variance(models, weight, nrow(residuals))
  scale <- get_sigma_matrix(models)["typical", ]^2
  is_unknown <- is.na(scale)
  if (any(is_unknown)) {
    # A few samples estimate a variance poorly, so each gene's is averaged with the typical one.
    variances <- apply(residuals[, is_unknown, drop = FALSE], 2, stats::var, na.rm = TRUE)
    scale[is_unknown] <- (variances + stats::median(variances, na.rm = TRUE)) / 2
    noise$error[, is_unknown] <- rep(scale[is_unknown], each = nrow(residuals))
  }
  # One day cannot tell a new season's shift from its drift, so half of its variance is drift.
  compute_novelty <- function(range) mean(compute_season_novelty(dates, range))
  novelties <- unlist(map_distinct(get_slot_list(models, "sampled.dates"), compute_novelty))
  noise$day <- noise$day + novelties * get_drift_matrix(models)["season", ]^2 / 2
  precisions <- replace(1 / noise$error, is.na(residuals) | is.na(noise$error), 0)
  precisions <- sweep(precisions, 2, estimate_noise_ratios(residuals, precisions), "/")
  day_precisions <- rowsum(precisions, days)
  day_means <- rowsum(precisions * residuals, days, na.rm = TRUE) / day_precisions
  day_weights <- 1 / (1 / day_precisions + rep(noise$day, each = nrow(day_precisions)))
  totals <- colSums(day_weights)
  list(mean = colSums(day_weights * day_means, na.rm = TRUE) / totals, variance = 1 / totals,
       scale = scale)
}

# The weight of a model's `sigma` beside the new samples' own spread, in degrees of freedom. It is
# about what limma finds for the prior of a gene's variance.
sigma_prior_df <- 4

# For each gene, the moderated ratio of its new samples' variance to that which `precisions` imply.
estimate_noise_ratios <- function(residuals, precisions) {
  means <- colSums(precisions * residuals, na.rm = TRUE) / colSums(precisions)
  squares <- colSums(precisions * sweep(residuals, 2, means)^2, na.rm = TRUE)
  (sigma_prior_df + squares) / (sigma_prior_df + pmax(colSums(precisions > 0) - 1, 0))
}

# The shift that all genes share, as from another normalisation. It is shrunk by James and Stein's
# factor for its variance over both genes and samples, and is 0 unless there are several of each.
estimate_common_shift <- function(residuals) {
  compute_mean_variance <- function(x) stats::var(x, na.rm = TRUE) / sum(!is.na(x))
  gene_means <- colMeans(residuals, na.rm = TRUE)
  variance <- compute_mean_variance(gene_means) +
    compute_mean_variance(rowMeans(residuals, na.rm = TRUE))
  shift <- stats::median(gene_means)
  shift * max(1 - variance / shift^2, 0, na.rm = TRUE)
}

# The variances of the components of the prior of a shift, relative to that of one sample. They
# reach from a negligible shift to one that is never shrunk.
shift_variance_grid <- 4^(-4:6)

# Steps of the EM algorithm for the components' probabilities, within which the shifts settle.
shift_iteration_count <- 100

# A matrix of `calibration_names` x genes. A shift less `centre` has a prior that is a mixture of
# normal distributions, with the variances `scales` times `shift_variance_grid` (Stephens 2017).
estimate_shifts <- function(means, variances, scales, centre) {
  prior_variances <- outer(scales, shift_variance_grid)
  totals <- prior_variances + variances
  log_likelihoods <- stats::dnorm(means - centre, 0, sqrt(totals), log = TRUE)
  likelihoods <- matrix(exp(log_likelihoods - apply(log_likelihoods, 1, max)), length(means))
  probabilities <- rep(1, length(shift_variance_grid))
  for (iteration in seq_len(shift_iteration_count)) {
    counts <- probabilities * c(crossprod(likelihoods, 1 / (likelihoods %*% probabilities)))
    # The prior has the weight of one gene, spread evenly.
    probabilities <- (counts + 1 / length(counts)) / (length(means) + 1)
  }
  posterior <- likelihoods * rep(probabilities, each = length(means))
  posterior <- posterior / rowSums(posterior)
  factors <- prior_variances / totals
  shifts <- factors * (means - centre)
  shift <- rowSums(posterior * shifts)
  variance <- rowSums(posterior * (factors * variances + (shifts - shift)^2))
  mean_square <- mean(((centre + shift)^2 + variance) / scales)
  rbind(centre + shift, sqrt(variance), sqrt(mean_square * scales))
}
