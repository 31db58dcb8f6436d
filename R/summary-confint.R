#' Confidence intervals, fitted values and residuals of models
#'
#' `confint()` gives the intervals of [rank.genes()] for the response, and those of the coefficients
#' from the same mixed model. They include `coef()`, but need not be centred on it. They take the
#' model's terms as given, and for the intercept and the weather also its response. So report the
#' `effect`, and not the response's coefficient, whose scale depends on its threshold and steepness.
#'
#' @param object One model or a [list][FIT_models]. Of [two responses][FIT_two_factor_model],
#'   `confint()` describes the first given the second.
#' @param expression,attribute,weather,weight A [study][make.study] or its tables, unless the models
#'   keep it. `confint()` needs those of the training, and `fitted()` no `expression`.
#' @param parm The names or the indices of the parameters of each model. By default all.
#' @param ... Not used.
#' @inheritParams rank.genes
#' @returns
#' * `confint()`: a matrix with the lower and the upper end in its columns. The rows are the
#'   coefficients other than those of shapes, and then the response's `effect`,
#'   `variance.explained`, `threshold` and `period`. They are `NA` for a term that the model lacks.
#'   For a list, the rows of all models are named `<gene>:<parameter>`.
#' * `fitted()` and `residuals()`: for one model, a vector that is named by sample. For a list, a
#'   matrix of samples x genes.
#' @concept standard error
#' @examples
#' field <- example.data()
#' models <- train(make.study(field$expression, field$attribute, field$weather, genes = 1:2))
#' confint(models[1])
#' head(residuals(models))
#' @importFrom stats confint
#' @export
confint.FIT_models <- function(object, parm, level = 0.95, expression, attribute, weather, ...,
                               weight = NULL, iterations = 3000, threads = NULL, verbose = TRUE) {
  check_dots_empty(...)
  bind_study_arguments(models = object)
  check_data_given(missing(weather))
  check_level(level)
  check_iterations(iterations)
  label <- if (check_flag(verbose, "verbose")) "Estimating intervals"
  training <- get_training_attribute(object)
  models <- unname(as_flat_model_list(object))
  genes <- get_slot_vector(models, "gene")
  check_unique_genes(genes, "list of models")
  bounds <- vector("list", length(models))
  for (rows in group_models(models, training_call_slots)) {
    has_response <- !get_selected_factors(models[rows]) %in% non_factor_envs
    data <- get_posterior_data(
      models[rows], training, expression, attribute, weather, weight, has_response, threads
    )
    intervals <- run_interval_estimation(
      models[rows], has_response, data, level, iterations, threads, label,
      kept_draw_count = term_draw_count, estimates_coefficients = TRUE
    )
    bounds[rows] <- Map(compute_model_bounds, models[rows], seq_along(rows), list(intervals), level)
  }
  if (!missing(parm)) bounds <- select_parameters(bounds, parm)
  matrix <- do.call(rbind, bounds)
  if (is.list(object)) {
    rownames(matrix) <- sprintf("%s:%s", rep(genes, vapply(bounds, nrow, 0L)), rownames(matrix))
  }
  colnames(matrix) <- paste(format(50 * (1 + c(-level, level)), digits = 3, trim = TRUE), "%")
  matrix
}

#' @rdname confint.FIT_models
#' @export
confint.FIT_model <- confint.FIT_models

# Parameters x (lower, upper), for the model at `index` in the result of run_interval_estimation().
compute_model_bounds <- function(model, index, intervals, level) {
  coef_names <- names(model@coefs)[!get_coef_terms(names(model@coefs)) %in% shape_terms]
  estimates <- matrix(NA_real_, 2, length(coef_names), dimnames = list(NULL, coef_names))
  values <- intervals$coefficients[[index]]
  if (length(values) && !model@env %in% status_envs) estimates[] <- values
  quantile <- stats::qt((1 + level) / 2, data.table::fcoalesce(model@sigma[["df"]], Inf))
  coef_bounds <- estimates[1, ] + outer(estimates[2, ], c(-quantile, quantile))
  # The model's estimate weights the samples differently. As for a threshold, its interval has it.
  own <- model@coefs[coef_names]
  coef_bounds[] <- c(pmin(coef_bounds[, 1], own), pmax(coef_bounds[, 2], own))
  get_bounds <- function(measure) intervals[[measure]][index, -1]
  rbind(coef_bounds, t(vapply(response_measures, get_bounds, numeric(2))))
}

# The rows `parm` of each matrix of `bounds`. A name may omit the factor, as in "coef.env".
select_parameters <- function(bounds, parm) {
  names <- unique(unlist(lapply(bounds, rownames)))
  is_valid <- if (is.numeric(parm)) {
    parm %in% seq_len(min(vapply(bounds, nrow, 0L)))
  } else {
    parm %in% c(names, drop_factor_suffix(names))
  }
  if (!all(is_valid)) {
    abort("argument", "{.arg parm} has {format_values(parm[!is_valid])}, but the parameters are
                       {format_values(names, 20)}.")
  }
  lapply(bounds, function(matrix) {
    rows <- if (is.numeric(parm)) parm else data.table::fcoalesce(
      match(parm, rownames(matrix)), match(parm, drop_factor_suffix(rownames(matrix)))
    )
    matrix[rows[!is.na(rows)], , drop = FALSE]
  })
}

#' @rdname confint.FIT_models
#' @importFrom stats fitted
#' @export
fitted.FIT_models <- function(object, expression = NULL, attribute, weather, ..., threads = NULL) {
  check_dots_empty(...)
  bind_study_arguments(models = object)
  check_data_given(missing(weather))
  simplify_for_model(prediction.matrix(object, attribute, weather, threads), object)
}

#' @rdname confint.FIT_models
#' @export
fitted.FIT_model <- fitted.FIT_models

#' @rdname confint.FIT_models
#' @importFrom stats residuals
#' @export
residuals.FIT_models <- function(object, expression, attribute, weather, ..., threads = NULL) {
  check_dots_empty(...)
  bind_study_arguments(models = object)
  check_data_given(missing(weather))
  pairs <- pair_observed_predicted(object, expression, attribute, weather, threads)
  simplify_for_model(-(pairs$predicted - unname(pairs$observed)), object)
}

#' @rdname confint.FIT_models
#' @export
residuals.FIT_model <- residuals.FIT_models

# Samples x genes, or a named vector if `object` is one model.
simplify_for_model <- function(values, object) {
  if (is.list(object)) values else stats::setNames(c(values), rownames(values))
}
