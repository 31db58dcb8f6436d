#' The latent factors of the noise that genes share
#'
#' Noise that many genes share, as from a library's quality or batch, enters the test of weather as
#' latent factors. Predictions do not use them. `make.recipe(latent.factors = FALSE)` switches them
#' off.
#'
#' @param models Models that were trained from a [study][make.study].
#' @returns A matrix of samples x factors, with no column if there are few genes, and `NA` for a
#'   sample that was left out.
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
