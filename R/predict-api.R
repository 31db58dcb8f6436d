#' Predict gene expression from weather
#'
#' `predict()` and `prediction.matrix()` give each model's expression for each sample.
#' `extrapolated()` tells which of those lie beyond what the model was trained on.
#'
#' A model's `limits` clamp the age, the response to the weather and the prediction near their
#' ranges in training. A sample is `NA`, with one warning, where a model needs missing weather.
#'
#' One year cannot tell a seasonal curve that recurs from that year's own drift. So a model that was
#' trained on under a year carries half of its `season` shapes to dates that are months from its
#' `sampled.dates`.
#'
#' A warning gives both ranges of a factor that seems to be in other units than in training: its
#' mean, spread and peak are all about twice or half of those in training, or further off, or it is
#' shifted as from Celsius to Fahrenheit. Rain, and low values in under a week of weather, must be
#' off by a factor of 8. Smaller changes cannot be told from a change of season.
#'
#' `predict()` passes anything but FIT models on to [stats::predict()].
#'
#' @param models One model or a list: see [FIT_models].
#' @param attribute The samples' times, ages and genotypes (see [convert.attribute()]), or a
#'   [study][make.study], which stands for `weather` too. By default the study that `models` keep.
#' @inheritParams train
#' @param ... For [stats::predict()].
#' @returns `predict()`: a list of numeric vectors, with the order and names of `unlist(models)`.
#'
#'   `prediction.matrix()`: a matrix of samples x genes.
#'
#'   `extrapolated()`: the same shape, `TRUE` where the prediction, the age or a response that the
#'   model uses is outside its range in training. It is also `TRUE` where the time of day, to the
#'   nearest hour, is over 3 hours from all of the model's `sampled.hours`, and where the model has
#'   offsets for sites or batches but none for the sample's, until [calibrate.models()].
#' @family prediction
#' @concept forecast
#' @concept extrapolation
#' @concept fitted values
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

#' Residual sum of squares of predictions
#'
#' @inheritParams train
#' @inheritParams predict
#' @returns A list of one sum for each model, over the samples that have both a value and a
#'   prediction. It has the order and names of `unlist(models)`.
#' @family prediction
#' @examples
#' field <- example.data()
#' models <- train(field$expression[, 1:2], field$attribute, field$weather)
#' later <- example.data("prediction")
#' prediction.errors(models, later$expression, later$attribute, later$weather)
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
