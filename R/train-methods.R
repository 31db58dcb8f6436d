# The methods of each stage of training. A model's `log` lists the methods that made it.

# stage           "init", "optim" or "fit"
# options         the defaults of `opts[[method]]` in make.recipe()
# max_factors     the maximum number of weather factors in a recipe
# min_factors     the minimum number
# derive_options  a function of the method's `options` that returns further ones for the engine
new_method <- function(stage, options = list(), min_factors = 0, max_factors = Inf,
                       derive_options = function(options) NULL) {
  list(
    stage = stage, options = options, min_factors = min_factors, max_factors = max_factors,
    derive_options = derive_options
  )
}

# The significance level at which a weather term enters a model. It balances the two errors: see
# docs/accuracy.md for the rates of false and of missed responses.
default_level <- 0.003

# The options of a fit with a test of weather. A gene responds if either limit holds.
test_options <- list(level = default_level, fdr = 0.05)

training_methods <- list(
  gridsearch = new_method("init"),
  cluster = new_method("init", min_factors = 1),
  manual = new_method("init", min_factors = 1),
  none = new_method("optim", list(maxit = 0)),
  lm = new_method("optim", list(maxit = 1500)),
  lasso = new_method("optim", list(maxit = 1000)),
  fit.lasso = new_method(
    "fit", c(test_options, selection = "test"),
    derive_options = function(options) list(uses_paper_selection = options$selection == "paper")
  ),
  fit.ensemble = new_method(
    "fit", test_options, min_factors = 1, max_factors = max_ensemble_factors
  ),
  # Critical values by degrees of freedom, from 0. The genotype term has the most.
  fit.lrt = new_method(
    "fit", test_options,
    derive_options = function(options) {
      df <- seq_len(max_genotype_count)
      list(critical_values = c(0, stats::qchisq(options$level, df, lower.tail = FALSE)))
    }
  ),
  fit.lm = new_method("fit")
)

get_method_names <- function(stages) {
  names(Filter(function(method) method$stage %in% stages, training_methods))
}

init_methods <- get_method_names("init")
optim_methods <- get_method_names("optim")
fit_methods <- get_method_names("fit")

get_method_options <- function(recipe, method) {
  utils::modifyList(training_methods[[method]]$options, as.list(recipe$opts[[method]]))
}

# Whether the recipe's fit estimates its coefficients in the mixed model.
uses_mixed_model <- function(recipe) {
  recipe$fit == "fit.lrt" || identical(get_method_options(recipe, recipe$fit)$selection, "test")
}

# Whether the recipe's fit tests the weather.
has_test <- function(recipe) uses_mixed_model(recipe) || recipe$fit == "fit.ensemble"

# A list with the `stage`, `method` and `options` of each of `methods`, under `recipe`. A stored
# `log` may have entries that are not methods, whose stage is "other".
make_stages <- function(methods, recipe) {
  lapply(methods, function(method) {
    if (!method %in% names(training_methods)) return(list(stage = "other", method = method))
    stage <- training_methods[[method]]$stage
    list(stage = stage, method = method, options = get_method_options(recipe, method))
  })
}

make_recipe_stages <- function(recipe) make_stages(c(recipe$init, recipe$optim, recipe$fit), recipe)

filter_stages <- function(stages, stage) Filter(function(entry) entry$stage == stage, stages)

stages_to_log <- function(stages) vapply(stages, `[[`, "", "method")
