#' Predict gene expression from weather
#'
#' `predict()` and `prediction.matrix()` give each model's expression for each sample.
#' `extrapolated()` tells which predictions lie beyond the training data.
#'
#' A sample is `NA`, with a warning, where a model needs missing weather. A model's `limits` clamp
#' its predictions, and under a year of training carries only half of a seasonal curve to other
#' dates: see `vignette("model")`.
#'
#' A warning names a factor that seems to be in other units than in training: about twice or half
#' its size, or in Fahrenheit. Rain, and low values in under a week of weather, must be off by a
#' factor of 8. Smaller changes cannot be told from a change of season, and a dark winter can draw a
#' false warning.
#'
#' @param models One model or a [list][FIT_models].
#' @param attribute The [sample table][convert.attribute], or a [study][make.study]. By default the
#'   study that `models` keep.
#' @inheritParams train
#' @param ... For [stats::predict()], which gets anything but FIT models.
#' @returns `predict()`: a list of numeric vectors, with the order and names of `unlist(models)`.
#'
#'   `prediction.matrix()`: a matrix of samples x genes.
#'
#'   `extrapolated()`: the same shape. It is `TRUE` where the prediction, the age or a response is
#'   outside its range in training, at over 3 hours from all `sampled.hours`, and at a site or batch
#'   for which the model lacks an offset, until [calibrate.models()].
#' @concept forecast
#' @concept extrapolation
#' @examples
#' field <- example.data()
#' models <- train(field$expression, field$attribute, field$weather)
#' later <- example.data("prediction")
#' prediction.matrix(models, later$attribute, later$weather)[1:3, 1:3]
#' colMeans(extrapolated(models, later$attribute, later$weather))
#' @export
predict <- function(models, attribute, weather, ..., threads = NULL) {
  if (missing(models)) return(stats::predict(...))
  if (is_non_fit_object(models)) return(forward_to_stats_predict(models, attribute, weather, ...))
  check_dots_empty(...)
  bind_study_arguments(design_tables, models)
  models <- as_flat_model_list(models)
  values <- evaluate_with_qtl(models, attribute, weather, "expression", threads)
  stats::setNames(values, names(models))
}

design_tables <- c("attribute", "weather")

is_non_fit_object <- function(x) {
  is.object(x) && !is_legacy_model(x) && !inherits(x, c("FIT_models", model_classes))
}

# The leading dots prevent a clash with the argument names of any method.
forward_to_stats_predict <- function(.object, .second, .third, ...) {
  if (missing(.second)) return(stats::predict(.object, ...))
  if (missing(.third)) return(stats::predict(.object, .second, ...))
  stats::predict(.object, .second, .third, ...)
}

#' @rdname predict
#' @export
prediction.matrix <- function(models, attribute, weather, threads = NULL) {
  bind_study_arguments(design_tables, models)
  predict_matrix(models, attribute, weather, "expression", threads)
}

#' @rdname predict
#' @export
extrapolated <- function(models, attribute, weather, threads = NULL) {
  bind_study_arguments(design_tables, models)
  predict_matrix(models, attribute, weather, "extrapolation", threads) == 1
}

#' @rdname prediction.scores
#' @export
prediction.errors <- function(models, expression, attribute, weather, threads = NULL) {
  bind_study_arguments(models = models)
  models <- as_flat_model_list(models)
  pairs <- pair_observed_predicted(models, expression, attribute, weather, threads)
  squared_errors <- (pairs$observed - pairs$predicted)^2
  sums <- colSums(squared_errors, na.rm = TRUE)
  sums[colSums(!is.na(squared_errors)) == 0] <- NA
  stats::setNames(as.list(sums), names(models))
}

# The `observed` and `predicted` expression, each a matrix of samples x models.
pair_observed_predicted <- function(models, expression, attribute, weather, threads) {
  attribute <- convert.attribute(attribute)
  observed <- as_study(expression, attribute, NULL)$expression
  models <- as_flat_model_list(models)
  check_prediction_memory(length(models), nrow(observed), bytes_per_value = 48)
  predicted <- prediction.matrix(models, attribute, weather, threads)
  list(observed = select_genes(observed, colnames(predicted), "expression"), predicted = predicted)
}

predict_matrix <- function(models, attribute, weather, type, threads) {
  models <- as_flat_model_list(models)
  attribute <- convert.attribute(attribute)
  values <- unlist(evaluate_with_qtl(models, attribute, weather, type, threads))
  sample_names <- get_sample_names(attribute)
  dim(values) <- c(length(sample_names), length(models))
  dimnames(values) <- list(sample_names, get_slot_vector(models, "gene"))
  values
}

get_sample_names <- function(attribute) {
  names <- attribute$data[["sample"]]
  if (is.null(names)) rownames(attribute$data) else names
}

# R CMD check would take a method in NAMESPACE for one of FIT's own predict().
.onLoad <- function(libname, pkgname) {
  method <- function(object, ...) predict(object, ...)
  for (class in c("FIT_model", "FIT_models")) {
    registerS3method("predict", class, method, asNamespace("stats"))
  }
}
