#' Fit each gene's expression to weather, circadian clock, age and genotype
#'
#' Learns what all genes share, tests each for a response to the weather, decides which respond, and
#' fits their models: see `vignette("model")`. Every table, plot and prediction follows that one
#' decision, so train all genes in one call.
#'
#' Samples with too little weather before them are left out, with a warning. A gene that cannot be
#' fitted gets a model with its `failure`.
#'
#' The models do not depend on threads, workers or R's random numbers. Processors with other vector
#' instructions round differently, and can choose another of two almost equally good responses.
#'
#' @param expression A [study][make.study], or models that keep one, with their recipe. Or [log
#'   expression][convert.expression], samples x genes.
#' @param attribute The [sample table][convert.attribute].
#' @param weather The [weather][convert.weather].
#' @param recipe From [make.recipe()]. By default, its defaults with every factor that has no gap
#'   before more than a tenth of the samples.
#' @param weight Precision weights. By default those that come with `expression`.
#' @param min.expressed.rate A gene is unexpressed, and modelled by its median, if a smaller
#'   proportion of its samples differs from that.
#' @param threads The number of threads. By default [all cores][FIT-package].
#' @param verbose Whether to show progress.
#' @param BPPARAM,checkpoint BiocParallel workers, each with one thread by default, and a directory
#'   from which the same call resumes: see `vignette("long-runs")`.
#' @param genes The genes to fit, as for one job of an array. All are still tested. To train on some
#'   genes alone, use the `genes` of [make.study()].
#' @returns A [list][FIT_models] by gene, each a list of one [FIT_model] that is named by its
#'   factor.
#' @concept RNA-Seq
#' @concept microarray
#' @concept field transcriptome
#' @concept time series
#' @examples
#' field <- example.data()
#' study <- make.study(field$expression, field$attribute, field$weather)
#' models <- train(study)
#' models
#' models[[1]]
#' @export
train <- function(expression, attribute, weather, recipe = NULL, weight = NULL,
                  min.expressed.rate = 0.01, threads = NULL, verbose = TRUE,
                  BPPARAM = NULL, checkpoint = NULL, genes = NULL) { # nolint: object_name_linter.
  source_models <- bind_study_arguments()
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  recipe <- resolve_recipe(recipe, source_models)
  data <- report_training_data(make_training_data(expression, attribute, weather, recipe, weight))
  indices <- seq_len(ncol(data$expression))
  if (!is.null(genes)) {
    indices <- match(resolve_genes(genes, colnames(data$expression)), colnames(data$expression))
  }
  models <- train_tasks(list(make_training_task(data)), config, genes = indices)[[1]]
  keep_study(models, expression, data)
}

# If `source`, the caller's `expression`, is a study, `models` keep it, with the weights of `data`,
# and their latent factors. Otherwise they keep only the pooled noise, if it has sample weights.
# Without those there were few genes, and pooling them again is quick.
keep_study <- function(models, source, data) {
  training <- get_training_attribute(models)
  if (!is_study(source)) {
    is_kept <- length(training$pooled_noise$noise$sample_weights) > 0
    return(new_model_list(models, if (is_kept) training["pooled_noise"]))
  }
  study <- select_study_genes(replace(source, "weight", data["weight"]), names(models))
  new_model_list(models, c(list(study = study), training))
}

#' Train stage by stage: grid search, Nelder-Mead optimisation and term selection
#'
#' `init()`, then `optim()` once for each of the recipe's `optim` stages, then `fit.models()` give
#' the same models as [train()]. `fit.models()` decides which genes respond, over those of `models`.
#' A [study][make.study] stands for the first four arguments, as in `init(study, recipe)`.
#'
#' Straight after an `"lm"` or `"lasso"` stage, `fit.lasso` refines the response for the terms that
#' it selects. Otherwise it leaves the response as it is.
#'
#' @param expression,weight,attribute,weather,recipe,min.expressed.rate As for [train()].
#' @inheritParams train
#' @param models The result of the stage before.
#' @param ... The arguments of `fit.models()`, with two more after `models`: `maxit`, in place of
#'   the recipe's, and `nfolds`, which has no effect. A call with a function to minimise goes to
#'   [stats::optim()].
#' @returns A list by gene of lists by factor. `init()` has a model for every factor, and the later
#'   stages keep the best. Before `fit.models()`, the coefficients are those of least squares.
#' @examples
#' field <- example.data()
#' expression <- field$expression[, 1:2]
#' recipe <- make.recipe("temperature")
#' models <- init(expression, NULL, field$attribute, field$weather, recipe)
#' models <- optim(expression, NULL, field$attribute, field$weather, recipe, models)
#' fit.models(expression, NULL, field$attribute, field$weather, recipe, models)
#' @export
init <- function(expression, weight, attribute, weather, recipe, min.expressed.rate = 0.01,
                 threads = NULL, verbose = TRUE) {
  bind_study_arguments(stage_tables)
  config <- make_training_config(min.expressed.rate, threads, verbose)
  data <- report_training_data(make_training_data(expression, attribute, weather, recipe, weight))
  config <- set_stages(config, make_stages(data$recipe$init, data$recipe))
  prepared <- prepare_training_data(data)
  shared <- estimate_shared_state(prepared, config)
  models <- run_stages(replace(prepared, names(shared), shared), config)
  keep_study(warn_failed_models(models), expression, data)
}

stage_tables <- c("expression", "weight", "attribute", "weather")

#' @rdname init
#' @export
optim <- function(...) {
  # Named parameters would partially match the arguments for `fn`, such as `w`.
  argument_names <- c(...names(), character(...length()))[seq_len(...length())]
  has_function <- any(argument_names %in% c("f", "fn"))
  for (index in utils::head(which(argument_names %in% c("", NA)), 2)) {
    has_function <- has_function || is.function(...elt(index))
  }
  if (has_function) stats::optim(...) else optimise_models(...)
}

optimise_models <- function(expression, weight, attribute, weather, recipe, models, maxit = NULL,
                            nfolds = NULL, ..., threads = NULL, verbose = TRUE) {
  check_dots_empty(...)
  bind_study_arguments(stage_tables)
  config <- make_training_config(min.expressed.rate = 0, threads, verbose)
  data <- report_training_data(make_training_data(expression, attribute, weather, recipe, weight))
  models <- run_next_stage(data, config, models, function(completed_stages) {
    method <- data$recipe$optim[length(filter_stages(completed_stages, "optim")) + 1]
    if (is.na(method)) {
      warn("stage", "The models have been through every optim stage, and are returned unchanged.")
      return(list())
    }
    stages <- make_stages(method, data$recipe)
    if (!is.null(maxit)) stages[[1]]$options$maxit <- check_maxit(maxit)
    stages
  })
  keep_study(models, expression, data)
}

#' @rdname init
#' @export
fit.models <- function(expression, weight, attribute, weather, recipe, models, threads = NULL,
                       verbose = TRUE) {
  bind_study_arguments(stage_tables)
  config <- make_training_config(min.expressed.rate = 0, threads, verbose)
  data <- report_training_data(make_training_data(expression, attribute, weather, recipe, weight))
  fit_stages <- make_stages(data$recipe$fit, data$recipe)
  models <- run_next_stage(data, config, models, function(completed_stages) fit_stages)
  keep_study(models, expression, data)
}
