#' Prediction error, R-squared and correlation
#'
#' Compares predicted with observed expression, for each gene across the samples, or for each sample
#' across the genes. Only pairs with both a value and a prediction count.
#'
#' @inheritParams prediction.errors
#' @param by `"gene"` or `"sample"`.
#' @returns A data frame with a row for each model or sample:
#'
#' | Column | Meaning |
#' |---|---|
#' | `gene` or `sample` | Its name. |
#' | `n` | The number of pairs. |
#' | `mse`, `mae` | The mean squared and the mean absolute error. |
#' | `r.squared` | 1 - squared errors / squares about the observed mean. Can be negative. |
#' | `correlation` | Pearson's. |
#'
#' `r.squared` is `NA` where the observations are constant, and `correlation` where either side is.
#' @family prediction
#' @concept accuracy
#' @concept goodness of fit
#' @examples
#' training <- example.data()
#' models <- train(training$expression, training$attribute, training$weather)
#' testing <- example.data("prediction")
#' prediction.scores(models, testing$expression, testing$attribute, testing$weather)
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
