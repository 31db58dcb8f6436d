#' A gene's ensemble: model averaging, stacking and a Gaussian process
#'
#' `make.recipe(fit = "fit.ensemble")` gives the most accurate predictor, for up to 8 factors. It
#' averages several responses and a smooth surface, which uses weak effects of the weather whether
#' or not they are significant: see `vignette("model")`.
#'
#' An ensemble goes wherever a [FIT_model] does. Its predictions, `dev`, `sigma` and limits on
#' expression are its own. Other fields, tables, intervals and curves describe its leading model:
#' that of `fit.lasso`, with one response for all genotypes.
#'
#' The surface needs three days of weather before a sample. It reads nine days, or more in a
#' seasonal study, if most training samples had them. A shorter window stands in for a missing one.
#'
#' @slot shares Each factor's proportion of the variance that the weather explains, or 0 for all.
#' @slot members A column for each model, the leading one first: its weight (`share`),
#'   `response.type`, `params`, `coefs` and `limits`. The surface has the remaining weight.
#' @slot surface The surface's coefficients, if its weight is not 0.
#' @slot shapes The weighted sum of the shapes of all members and the surface, named as in `coefs`.
#' @slot inputs A column for each input of the surface: age, genotypes, and each factor's mean over
#'   a `period` in minutes. The other rows scale and clamp it.
#' @concept ridge regression
#' @concept empirical Bayes
#' @examples
#' field <- example.data()
#' recipe <- make.recipe(c("temperature", "radiation"), fit = "fit.ensemble")
#' train(field$expression[, 1:3], field$attribute, field$weather, recipe)[[1]]
#' @name FIT_ensemble
#' @aliases FIT_ensemble-class
#' @exportClass FIT_ensemble
methods::setClass("FIT_ensemble", contains = "FIT_model", slots = c(
  shares = "numeric", members = "matrix", surface = "numeric", inputs = "matrix",
  shapes = "numeric"
))

# The number of ridge features (`surface`) grows with the square of the number of factors.
max_ensemble_factors <- 8

# In minutes. Where a longer window of the surface lacks weather, the engine uses a shorter one.
max_required_window_period <- 4320

is_ensemble <- function(model) inherits(model, "FIT_ensemble")

# Each of `models` as a plain FIT_model: for an ensemble, its leading member.
get_top_members <- function(models) {
  assemble_models(get_slot_lists(models, methods::slotNames("FIT_model")))
}

get_top_member <- function(model) get_top_members(list(model))[[1]]

# The row names of `members`, by field. Their shapes are in the slot `shapes`.
get_member_row_names <- function(levels) {
  list(
    share = "share", sign = "response.type", params = param_base_names,
    coefs = make_coef_names(NULL, levels),
    limits = c(outer(rownames(unbounded_limits), colnames(unbounded_limits), paste, sep = "."))
  )
}

input_row_names <- c("mean", "sd", rownames(unbounded_limits), "period")

# The names of the columns of `inputs` that precede the moving averages of the weather.
make_covariate_input_names <- function(levels) {
  c("age", rep("genotype", max(length(levels) - 1, 1)))
}

# Validates ensembles with the same `inputs` and `type.levels`, because the engine does not.
check_ensembles <- function(ensembles) {
  first <- ensembles[[1]]
  levels <- first@type.levels
  envs <- intersect(names(first@input.mean)[-1], names(first@input.sd))
  abort_corrupt_ensemble(ensembles, find_inputs_problem(first@inputs, envs, levels))

  feature_count <- count_ridge_features(ncol(first@inputs), sum(first@inputs["period", ] > 0))
  members <- get_slot_list(ensembles, "members")
  row_names <- unlist(get_member_row_names(levels), use.names = FALSE)
  shape_names <- unique(flatten_coefs(ensembles, "shapes")$name)
  labels <- get_coef_labels(shape_names)
  shape_names <- setdiff(make_coef_names(NULL, levels, shape_terms, labels), row_names)
  for (index in seq_along(ensembles)) {
    problems <- c(
      find_members_problem(members[[index]], row_names, envs),
      find_surface_problem(attr(ensembles[[index]], "surface"), feature_count),
      find_shapes_problem(attr(ensembles[[index]], "shapes"), shape_names)
    )
    abort_corrupt_ensemble(ensembles[index], problems)
  }
}

abort_corrupt_ensemble <- function(ensembles, problems) {
  if (length(problems) == 0) return()
  abort("model", "The ensemble of {format_values(get_slot_vector(ensembles, 'gene'))} is corrupt:
                  {problems[1]}.")
}

# Each find_*_problem() describes the first condition that fails, or returns NULL.

find_matrix_problem <- function(x, name, row_names, column_names) {
  if (!is.double(x) || length(colnames(x)) == 0) {
    sprintf("`%s` must be a numeric matrix with column names, not %s", name, describe_value(x))
  } else if (!identical(rownames(x), row_names)) {
    sprintf(
      "`%s` must have the rows %s, not %s", name, format_values(row_names),
      format_values(rownames(x))
    )
  } else if (!all(colnames(x) %in% column_names)) {
    unknown <- setdiff(colnames(x), column_names)
    sprintf("`%s` has the unknown column %s", name, format_values(unknown))
  } else {
    find_cell_problem(x, name, is.na(x), "a number")
  }
}

find_cell_problem <- function(x, name, is_invalid, expected) {
  if (!any(is_invalid)) return(NULL)
  index <- which(is_invalid)[1]
  sprintf(
    "`%s[\"%s\", %d]` must be %s, not %s", name, rownames(x)[row(x)[index]], col(x)[index],
    expected, x[index]
  )
}

find_members_problem <- function(members, row_names, envs) {
  problem <- find_matrix_problem(members, "members", row_names, envs)
  if (!is.null(problem)) return(problem)
  is_limit <- seq_along(row_names) > length(row_names) - length(unbounded_limits)
  is_ungated <- row_names == "gate.threshold" & members == -Inf
  find_cell_problem(members, "members", is.infinite(members) & !is_limit & !is_ungated, "finite")
}

find_surface_problem <- function(surface, feature_count) {
  if (!is.double(surface) || !length(surface) %in% c(0, feature_count)) {
    sprintf("`surface` must be 0 or %s numbers, not %s", feature_count, describe_value(surface))
  } else {
    find_non_finite_problem(surface, "surface")
  }
}

find_shapes_problem <- function(shapes, shape_names) {
  if (length(shapes) == 0) return(NULL)
  if (!is.double(shapes) || is.null(names(shapes))) {
    sprintf("`shapes` must be named numbers, not %s", describe_value(shapes))
  } else if (!all(names(shapes) %in% shape_names)) {
    sprintf("`shapes` has the unknown name %s", format_values(setdiff(names(shapes), shape_names)))
  } else {
    find_non_finite_problem(shapes, "shapes")
  }
}

find_non_finite_problem <- function(values, name) {
  index <- which(!is.finite(values))[1]
  if (!is.na(index)) sprintf("`%s[%d]` must be finite, not %s", name, index, values[index])
}

find_inputs_problem <- function(inputs, envs, levels) {
  covariate_names <- make_covariate_input_names(levels)
  problem <- find_matrix_problem(inputs, "inputs", input_row_names, c(covariate_names, envs))
  if (!is.null(problem)) return(problem)
  is_window <- col(inputs) > length(covariate_names)
  if (!any(is_window) || !all(colnames(inputs)[is_window[1, ]] %in% envs)) {
    return(sprintf(
      "`inputs` must have the columns %s and then weather factors, not %s",
      format_values(covariate_names), format_values(colnames(inputs))
    ))
  }
  find_problem <- function(...) find_cell_problem(inputs, "inputs", ...)
  is_period <- input_row_names == "period"
  c(
    find_problem(is.infinite(inputs), "finite"),
    find_problem(input_row_names == "sd" & inputs <= 0, "positive"),
    find_problem(is_period & is_window & inputs <= 0, "positive for a weather factor"),
    find_problem(is_period & !is_window & inputs > 0, "0 for age and genotype")
  )[1]
}
