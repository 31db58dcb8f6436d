#' The latent factors of the noise that genes share
#'
#' Much of a library's noise is common to many genes, as from its quality or its batch. Training
#' estimates that noise as latent factors, and the test of weather adjusts for them. Predictions do
#' not use them. Plot them against the sample table to see what they stand for, or switch them off
#' with `make.recipe(latent.factors = FALSE)`.
#'
#' @param models Models that were trained from a [study][make.study].
#' @returns A matrix with a row for each sample of the study and a column for each factor. It has no
#'   column if training found none, as with few genes. A sample that was left out has `NA`.
#' @family results
#' @concept surrogate variables
#' @concept unwanted variation
#' @concept batch effect
#' @examples
#' field <- example.data()
#' models <- train(make.study(field$expression, field$attribute, field$weather))
#' dim(latent.factors(models))
#' @export
latent.factors <- function(models) {
  training <- get_training_attribute(models)
  factors <- training$latent_factors
  if (is.null(factors)) {
    abort("argument", "Only a list of models from one call of {.code train(study)} keeps its latent
                       factors.")
  }
  factor_names <- sprintf("factor%d", seq_len(ncol(factors)))
  `dimnames<-`(factors, list(get_sample_names(training$study$attribute), factor_names))
}
