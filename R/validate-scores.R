#' Prediction error, R-squared and correlation
#'
#' Compares predicted with observed expression, wherever both are known. `score.plot()` compares the
#' scores of several sets of models.
#'
#' @inheritParams predict
#' @param expression The observed [log expression][convert.expression], or a [study][make.study].
#' @param by `"gene"` or `"sample"`.
#' @returns `prediction.scores()`: for each `gene` or `sample`, the number of values `n`, the mean
#'   squared and absolute errors `mse` and `mae`, `r.squared` about the observed mean (possibly
#'   negative), and Pearson's `correlation`. The last two are `NA` for constant values.
#'
#'   `prediction.errors()`: a list of each model's sum of squared errors, named as `unlist(models)`.
#'
#'   `score.plot()`: a ggplot.
#' @concept accuracy
#' @concept goodness of fit
#' @order 1
#' @examples
#' training <- example.data()
#' models <- train(training$expression, training$attribute, training$weather)
#' testing <- example.data("prediction")
#' scores <- prediction.scores(models, testing$expression, testing$attribute, testing$weather)
#' scores
#' score.plot(default = scores)
#' @export
prediction.scores <- function(models, expression, attribute, weather, by = "gene", threads = NULL) {
  bind_study_arguments(models = models)
  check_choice(by, "by", c("gene", "sample"))
  pairs <- pair_observed_predicted(models, expression, attribute, weather, threads)
  if (by == "sample") pairs <- lapply(pairs, t)
  labels <- stats::setNames(list(colnames(pairs$predicted)), by)
  data.frame(labels, score_columns(pairs$observed, pairs$predicted))
}

# The scores of each column of two matrices.
score_columns <- function(observed, predicted) {
  errors <- observed - predicted
  n <- rep(nrow(errors), ncol(errors))
  if (anyNA(errors)) {
    is_missing <- is.na(errors)
    observed[is_missing] <- predicted[is_missing] <- NA
    n <- n - as.integer(colSums(is_missing))
  }
  average_columns <- function(x) replace(unname(colMeans(x, na.rm = TRUE)), n == 0, NA)
  compute_variance <- function(centred) {
    squares <- average_columns(centred * centred)
    replace(squares, squares == 0, NA)
  }
  observed <- centre_columns(observed)
  predicted <- centre_columns(predicted)
  mse <- average_columns(errors * errors)
  observed_variance <- compute_variance(observed)
  correlation <- average_columns(observed * predicted) / sqrt(observed_variance) /
    sqrt(compute_variance(predicted))
  data.frame(
    n, mse, mae = average_columns(abs(errors)), r.squared = 1 - mse / observed_variance,
    correlation = pmin(pmax(correlation, -1), 1)
  )
}
