#' Choose the weather factors, covariates and methods of training
#'
#' Only `envs` is needed. `vignette("model")` describes the methods.
#'
#' @param envs The weather factors to try. `character()` gives models without weather.
#' @param init Where the search starts: `"gridsearch"`, `"cluster"` (see [cluster.genes()]) or
#'   `"manual"`.
#'   After `"gridsearch"`, a fit with a test starts from a thinned grid and the test's best
#'   candidates, unless `optim` is `"none"`.
#' @param optim The stages of the Nelder-Mead search: `"lm"` lowers the deviance, `"lasso"` then the
#'   lasso's leave-one-out error, and `"none"` moves nothing.
#' @param fit How the terms and coefficients are found:
#' * `"fit.lasso"` selects few terms, and is the one to interpret;
#' * `"fit.ensemble"` predicts best: see [FIT_ensemble];
#' * `"fit.lrt"` is the model of Nagano et al. (2012), chosen by likelihood-ratio tests;
#' * `"fit.lm"` keeps the paper's nine terms, with no shapes and no test.
#' @param init.data A [grid][make.grid]. For `"manual"`, a list of:
#' * `params`: a model's `params` for each gene, by name, or one for all;
#' * `response.type`: 1 (the default) or -1, or one for each factor or each gene, by name;
#' * `input.mean` and `input.sd`: the scales of those `params`, by default the training data's.
#' @param time.step The minutes between the readings that models take, a multiple of the weather's
#'   step. By default the smallest from 10 up.
#' @param gate.open.min The minimum number of minutes a day for which a diurnal gate is open.
#' @param opts Settings by method. The defaults are `list(lm = list(maxit = 1500), lasso =
#'   list(maxit = 1000), fit.lasso = list(level = 0.003, fdr = 0.05))`.
#' * A gene responds if its p-value is at most `level`, or its false discovery rate at most `fdr`.
#'   `fit.ensemble` and `fit.lrt` have both too, and the latter tests every term at `level`.
#' * `maxit` limits the evaluations for each factor. `nfolds` has no effect.
#' * `fit.lasso = list(selection = "paper")` selects as Iwayama et al. (2017) do, with no test: many
#'   genes then get a false response.
#' @param covariates Columns of the sample table to adjust for, such as a batch or RNA quality.
#' @param max.factors 2 allows a [second response][FIT_two_factor_model], with `"fit.lrt"` or the
#'   default `"fit.lasso"`.
#' @param latent.factors Whether the test adjusts for [latent.factors()], or their maximum number.
#' @section Covariates:
#' Each level of a categorical covariate gets an offset, and a numeric one a slope, in the test and
#' in the fit. They need a fit with a test. Whole numbers that occur three times or more on average
#' are levels: for a slope, `scale()` them. `"day"` is the sampling date. There may be up to 500
#' levels, and three for every four samples.
#'
#' A covariate that follows the weather or the sampling day costs power, but not validity. A
#' prediction without a covariate, or at a new level, uses its average.
#' @returns A list of these arguments, of class `FIT_recipe`.
#' @concept batch effect
#' @concept confounding
#' @concept significance level
#' @examples
#' make.recipe(c("temperature", "radiation"))
#' make.recipe("temperature", gate.open.min = 360, opts = list(fit.lasso = list(level = 0.001)))
#' @export
make.recipe <- function(envs, init = "gridsearch", optim = "lm", fit = "fit.lasso",
                        init.data = NULL, time.step = NULL, gate.open.min = 0, opts = NULL,
                        covariates = NULL, max.factors = 1, latent.factors = TRUE) {
  if (length(optim) == 0) optim <- "none"
  recipe <- list(
    envs = check_envs(envs),
    init = check_choice(init, "init", init_methods),
    optim = vapply(optim, check_choice, "", "optim", optim_methods, USE.NAMES = FALSE),
    fit = check_choice(fit, "fit", fit_methods),
    init.data = init.data,
    time.step = if (!is.null(time.step)) as.integer(check_time_step(time.step)),
    gate.open.min = check_number(gate.open.min, "gate.open.min", min = 0),
    opts = check_opts(opts),
    covariates = check_covariate_names(covariates),
    max.factors = check_number(max.factors, "max.factors", min = 1, max = 2, whole = TRUE) + 0,
    latent.factors = check_latent_factors(latent.factors)
  )
  check_mixed_model_arguments(recipe)
  for (method in c(init, fit)) check_factor_count(length(envs), method)
  if (init == "manual") {
    check_manual_init(init.data)
  } else if (!is.null(init.data)) {
    check_grid(init.data, envs)
  }
  structure(recipe, class = "FIT_recipe")
}

check_latent_factors <- function(x) {
  if (is.logical(x)) return(check_flag(x, "latent.factors"))
  check_number(x, "latent.factors", min = 0, whole = TRUE) + 0
}

check_mixed_model_arguments <- function(recipe) {
  if (length(recipe$covariates) && !has_test(recipe)) {
    abort("argument", "{.arg covariates} cannot be used with \"fit.lm\" or the paper's selection.")
  }
  if (recipe$max.factors > 1 && !uses_mixed_model(recipe)) {
    abort("argument", "{.code max.factors = 2} needs a {.arg fit} of \"fit.lrt\", or \"fit.lasso\"
                       without the paper's selection.")
  }
  last_stage <- make_stages(utils::tail(recipe$optim, 1), recipe)[[1]]
  if (recipe$max.factors > 1 && (length(recipe$envs) == 0 || last_stage$options$maxit == 0)) {
    abort("argument", "{.code max.factors = 2} needs a factor in {.arg envs}, and a last
                       {.arg optim} stage that moves the parameters.")
  }
}

check_factor_count <- function(factor_count, method) {
  limits <- training_methods[[method]]
  if (factor_count > limits$max_factors) {
    abort("size", "The recipe has {factor_count} factors, and {method} takes up to
                   {limits$max_factors}.")
  }
  if (factor_count < limits$min_factors) {
    abort("argument", "The method {format_values(method)} needs a weather factor in {.arg envs}.")
  }
}

# Validates a recipe again, because its elements may have been edited since make.recipe().
check_recipe <- function(recipe) {
  if (!inherits(recipe, "FIT_recipe")) {
    abort_invalid_argument(recipe, "recipe", "from make.recipe()")
  }
  do.call(make.recipe, unclass(recipe)[intersect(names(recipe), names(formals(make.recipe)))])
}

reserved_envs <- c("age", non_factor_envs)

check_envs <- function(envs) {
  if (!is.character(envs) || anyDuplicated(c(envs, reserved_envs, NA, ""))) {
    expected <- paste("distinct factors other than", format_values(reserved_envs))
    abort_invalid_argument(envs, "envs", expected)
  }
  unname(envs)
}

check_opts <- function(opts) {
  is_named_list <- function(x) length(x) == 0 || (is.list(x) && !is.null(names(x)))
  if (!is_named_list(opts) || !all(vapply(opts, is_named_list, NA))) {
    abort_invalid_argument(opts, "opts", "a list by method, such as list(lm = list(maxit = 900))")
  }
  for (method in names(opts)) check_method_options(opts[[method]], method)
  as.list(opts)
}

check_method_options <- function(options, method) {
  check_choice(method, "names(opts)", c(optim_methods, fit_methods))
  known <- c(names(training_methods[[method]]$options), "nfolds")
  for (name in names(options)) check_choice(name, paste0("names(opts$", method, ")"), known)
  if (!is.null(options$maxit)) check_maxit(options$maxit)
  if (!is.null(options$selection)) check_choice(options$selection, "selection", c("test", "paper"))
  if (!is.null(options$level)) check_number(options$level, "level", min = 0, max = 1)
  if (!is.null(options$fdr)) check_number(options$fdr, "fdr", min = 0, max = 1)
}

check_maxit <- function(maxit) check_number(maxit, "maxit", min = 0, max = 1e9, whole = TRUE)

#' @export
print.FIT_recipe <- function(x, ...) {
  writeLines(c(
    paste("FIT recipe for", if (length(x$envs)) format_values(x$envs, 10) else "no weather"),
    paste("  stages:   ", toString(c(x$init, x$optim, x$fit))),
    paste("  time step:", if (is.null(x$time.step)) "automatic" else paste(x$time.step, "min")),
    if (x$gate.open.min > 0) paste("  gates:     open for at least", x$gate.open.min, "min"),
    if (length(x$covariates)) paste("  adjusts for:", format_values(x$covariates, 10)),
    if (isTRUE(x$max.factors > 1)) "  responses: up to 2",
    if (is.numeric(x$latent.factors) || isFALSE(x$latent.factors)) {
      paste("  latent factors: up to", as.double(x$latent.factors))
    }
  ))
  invisible(x)
}
