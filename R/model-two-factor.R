#' A gene's model with two responses to the weather
#'
#' With `make.recipe(max.factors = 2)`, a gene gets this class of [FIT_model] if two responses, to
#' two factors or to one, each pass the `level` given the other. They add up. The usual fields
#' describe the one with the lower p-value.
#'
#' Responses of opposite sign can mask each other, so such a gene responds even if it fails the test
#' for one response. Its `p.value` is then the higher conditional one.
#'
#' @slot second.env The second response's factor.
#' @slot second.response.type,second.params As `response.type` and `params` of a [FIT_model].
#' @slot second.coefs Its coefficient, and that of its interaction with age.
#' @slot second.limits As the `response` column of `limits`.
#' @slot conditional.p.values By factor, the p-value of each response given the other.
#' @examples
#' field <- example.data()
#' recipe <- make.recipe(c("temperature", "radiation"), max.factors = 2)
#' summary(train(field$expression[, 1:3], field$attribute, field$weather, recipe))
#' @name FIT_two_factor_model
#' @aliases FIT_two_factor_model-class
#' @exportClass FIT_two_factor_model
methods::setClass("FIT_two_factor_model", contains = "FIT_model", slots = c(
  second.env = "character", second.response.type = "numeric", second.params = "numeric",
  second.coefs = "numeric", second.limits = "numeric", conditional.p.values = "numeric"
))

has_second_response <- function(models) get_class_names(models) == "FIT_two_factor_model"

# For each of the two-factor `models`, a validated FIT_model that has only its second response.
get_second_models <- function(models) {
  make_coefs <- function(model) {
    coef_names <- make_coef_names(model@second.env, model@type.levels)
    is_weather <- get_coef_terms(coef_names) %in% weather_terms
    coefs <- as_named_numbers(model@second.coefs, "second.coefs", coef_names[is_weather])
    stats::setNames(replace(numeric(length(coef_names)), is_weather, coefs), coef_names)
  }
  make_limits <- function(model) {
    limits <- as_named_numbers(model@second.limits, "second.limits", rownames(unbounded_limits))
    cbind(age = model@limits[, "age"], response = limits, expression = unbounded_limits[, 1])
  }
  common_names <- c("gene", "time.step", "alignment", "input.mean", "input.sd", "type.levels")
  own_names <- c("env", "response.type", "params")
  columns_to_models(c(
    get_slot_lists(models, common_names),
    stats::setNames(get_slot_lists(models, paste0("second.", own_names)), own_names),
    list(
      class = rep(list("FIT_model"), length(models)), coefs = lapply(models, make_coefs),
      limits = lapply(models, make_limits),
      p.value = lapply(models, function(model) unname(model@conditional.p.values[2]))
    )
  ))
}

# The second response of each of `models` that has one, as a model.
list_second_models <- function(models) {
  models <- models[has_second_response(models)]
  if (length(models)) get_second_models(models) else list()
}
