#' Fit each gene's expression to weather, circadian clock, age and genotype
#'
#' `train()` runs the three stages of a recipe: it searches a grid for each gene's response to the
#' weather, refines it, and selects the model's terms. `vignette("model")` has the details.
#'
#' Training learns what all genes share, tests each for a response to the weather, and then decides
#' once which genes respond: see `opts` in [make.recipe()]. Every table, sentence, plot and
#' prediction follows that decision. So train all genes in one call, and look some up afterwards.
#'
#' The models do not depend on the number of threads, and R's random numbers are not used. Samples
#' with too little weather before them are left out, with a warning.
#' A gene that cannot be fitted gets a model with its `failure`, and the rest go on.
#'
#' Processors with other vector instructions (AVX2, AVX-512, NEON or none) round differently. Where
#' two responses fit a gene almost equally well, they can choose different ones.
#'
#' @param expression A [study][make.study], which stands for `attribute` and `weather` too. Or log
#'   expression, samples x genes: see [convert.expression()]. Models that keep a study stand for
#'   it, with their genes and their recipe.
#' @param attribute The samples' times, ages and genotypes: see [convert.attribute()].
#' @param weather The weather before the samples: see [convert.weather()].
#' @param recipe From [make.recipe()]. By default, its defaults with each of the weather's factors
#'   that has no gap before more than a tenth of the samples.
#' @param weight Precision weights for the expression: see [convert.weight()]. `NULL` for none.
#' @param min.expressed.rate A gene is unexpressed, and modelled by its median, when a smaller
#'   proportion of its samples differs from that median.
#' @param threads The number of threads. By default `getOption("FIT.threads")`, or all cores,
#'   up to any limit in the environment variables `SLURM_CPUS_PER_TASK`, `NSLOTS`, `NCPUS`,
#'   `LSB_DJOB_NUMPROC` and `OMP_THREAD_LIMIT`.
#'   With `BPPARAM` it is the number for each worker, and 1 by default.
#' @param verbose Whether a long run shows a progress bar.
#' @param BPPARAM Workers to spread the genes over, such as `BiocParallel::SnowParam(8)` or a
#'   `BiocParallel::BatchtoolsParam()` for a cluster. On processors of one kind, the results are
#'   those of one process.
#' @param checkpoint A directory in which each finished chunk of genes is saved, and which any
#'   workers can write to. The same call resumes from it. `vignette("long-runs")` has the details.
#' @param genes The genes to fit, by name or index, as for one job of an array. All genes are still
#'   pooled and tested, so each model is that of the whole run. To train on some genes alone, use
#'   the `genes` of [make.study()].
#' @returns A list by gene, each a list of one [FIT_model] that is named by its factor. See
#'   [FIT_models].
#' @family training
#' @concept RNA-Seq
#' @concept microarray
#' @concept field transcriptome
#' @concept time series
#' @concept circadian rhythm
#' @concept diurnal rhythm
#' @concept environmental response
#' @concept nonlinear regression
#' @concept parallel computing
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
# and their latent factors. Otherwise they keep neither.
keep_study <- function(models, source, data) {
  if (!is_study(source)) return(new_model_list(models))
  study <- select_study_genes(replace(source, "weight", data["weight"]), names(models))
  new_model_list(models, c(list(study = study), get_training_attribute(models)))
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
#' @inheritParams train
#' @param models The result of the stage before: see [FIT_models].
#' @param ... The arguments of `fit.models()`, in the same order, with two more after `models`:
#'   * `maxit`, the maximum number of evaluations for each factor, in place of the recipe's;
#'   * `nfolds`, which has no effect: the lasso's error is that of leaving out one sample.
#'
#'   A call with a function to minimise goes to [stats::optim()] unchanged.
#' @returns A list by gene of lists by factor. `init()` has a model for every factor, and the later
#'   stages keep the best. Before `fit.models()`, the coefficients are those of least squares.
#' @family training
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
