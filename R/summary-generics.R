#' Models in R's usual functions
#'
#' `coef()`, `as.data.frame()`, `stats::predict()` and the tidiers of the broom package take one
#' model or a list of them.
#'
#' @param object,x One model or a [list][FIT_models].
#' @param expression,attribute,weather A [study][make.study] or its tables. `expression` may be
#'   `NULL`.
#' @inheritParams train
#' @param ... Not used, except `threads` in `stats::predict()`.
#' @returns
#' * `coef()`: one model's `coefs`, or a matrix with a row for each model, `NA` if it failed.
#' * `as.data.frame()`: the [model.table()].
#' * `stats::predict()`: the same as [predict()].
#' * `tidy()`: a data frame with a row for each coefficient: its `gene`, `term` and `estimate`.
#' * `glance()`: a row for each model: `gene`, `env`, the number of coefficients that are not 0
#'   (`df`), `deviance`, and the response's `p.value`.
#' * `augment()`: a row for each model and sample: `gene`, the attributes and `.fitted`, and with
#'   `expression` also `.observed` and `.resid`.
#'
#' Each factor's share in an [ensemble][FIT_ensemble], `share.<env>`, is a row of `tidy()` and a
#' column of `glance()`.
#' @examples
#' training <- example.data()
#' models <- train(training$expression[, 1:2], training$attribute, training$weather)
#' coef(models)
#' glance(models)
#' head(augment(models, training$expression, training$attribute, training$weather))
#' @name FIT_methods
NULL

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' @rdname FIT_methods
#' @importFrom stats coef
#' @export
coef.FIT_model <- function(object, ...) {
  replace(c(object@coefs, object$second.coefs), object@env == "failed", NA)
}

#' @rdname FIT_methods
#' @export
coef.FIT_models <- function(object, ...) {
  models <- as_flat_model_list(object)
  coefs <- stack_coefs(models)
  values <- spread_coefs(coefs, length(models), unique(drop_factor_suffix(unique(coefs$name))))
  rownames(values) <- get_slot_vector(models, "gene")
  values[get_slot_vector(models, "env") == "failed", ] <- NA
  values
}

# flatten_coefs(), with those of second responses, and NA for those of failed models.
stack_coefs <- function(models) {
  coefs <- Map(c, flatten_coefs(models), flatten_coefs(models, "second.coefs"))
  is_failed <- get_slot_vector(models, "env") == "failed"
  coefs$value[is_failed[coefs$model_index]] <- NA
  coefs
}

#' @rdname FIT_methods
#' @export
as.data.frame.FIT_models <- function(x, ...) model.table(x)

#' @rdname FIT_methods
#' @export
as.data.frame.FIT_model <- as.data.frame.FIT_models

#' @rdname FIT_methods
#' @export
tidy.FIT_models <- function(x, ...) {
  models <- as_flat_model_list(x)
  coefs <- stack_coefs(models)
  proportions <- get_variance_proportions(models)
  model <- c(coefs$model_index, row(proportions))
  rows <- order(model)
  data.frame(
    gene = get_slot_vector(models, "gene")[model[rows]],
    term = c(coefs$name, make_proportion_names(colnames(proportions))[col(proportions)])[rows],
    estimate = c(coefs$value, proportions)[rows]
  )
}

#' @rdname FIT_methods
#' @export
tidy.FIT_model <- tidy.FIT_models

#' @rdname FIT_methods
#' @export
glance.FIT_models <- function(x, ...) {
  models <- as_flat_model_list(x)
  coefs <- stack_coefs(models)
  table <- data.frame(
    gene = get_slot_vector(models, "gene"),
    env = get_selected_factors(models),
    df = tabulate(coefs$model_index[which(coefs$value != 0)], length(models)),
    deviance = get_slot_vector(models, "dev"), p.value = get_slot_vector(models, "p.value")
  )
  add_proportion_columns(table, models)
}

#' @rdname FIT_methods
#' @export
glance.FIT_model <- glance.FIT_models

#' @rdname FIT_methods
#' @export
augment.FIT_models <- function(x, expression = NULL, attribute, weather, ..., threads = NULL) {
  bind_study_arguments(models = x)
  attribute <- convert.attribute(attribute)
  pairs <- if (is.null(expression)) {
    list(predicted = prediction.matrix(x, attribute, weather, threads))
  } else {
    pair_observed_predicted(x, expression, attribute, weather, threads)
  }
  sample_count <- nrow(pairs$predicted)
  columns <- c(
    list(gene = rep(colnames(pairs$predicted), each = sample_count)),
    lapply(attribute$data, rep, times = ncol(pairs$predicted)),
    list(.fitted = c(pairs$predicted)),
    if (!is.null(expression)) {
      list(.observed = c(pairs$observed), .resid = c(pairs$observed - pairs$predicted))
    }
  )
  list2DF(stats::setNames(columns, make.unique(names(columns))))
}

#' @rdname FIT_methods
#' @export
augment.FIT_model <- augment.FIT_models
