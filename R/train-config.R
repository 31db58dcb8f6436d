# The configuration of one training call. It says what to do with the training data:
#   completed_stages    the stages that the models have been through, from make_stages()
#   pending_stages      the stages to run now
#   min.expressed.rate  as in train()
#   threads, verbose, workers, checkpoint
#                       how to run them. None of these changes a model
make_training_config <- function(min.expressed.rate, threads, verbose, workers = NULL,
                                 checkpoint = NULL) {
  if (!is.null(workers)) check_workers(workers)
  if (!is.null(workers) && is.null(threads)) threads <- 1
  list(
    completed_stages = list(), pending_stages = list(),
    min.expressed.rate = check_number(min.expressed.rate, "min.expressed.rate", min = 0, max = 1),
    threads = resolve_thread_count(threads), verbose = check_flag(verbose, "verbose"),
    workers = workers,
    checkpoint = if (!is.null(checkpoint)) check_string(checkpoint, "checkpoint")
  )
}

set_stages <- function(config, pending_stages, completed_stages = list()) {
  replace(config, c("pending_stages", "completed_stages"), list(pending_stages, completed_stages))
}

get_all_stages <- function(config) c(config$completed_stages, config$pending_stages)

# The engine's settings for the pending stages. It always fits: by least squares, unless a fit stage
# is pending. It keeps a model for every factor, unless it gets an optim stage, so a fit stage alone
# gets the method "none".
pack_config <- function(config, recipe) {
  optim_stages <- filter_stages(config$pending_stages, "optim")
  fit_stages <- filter_stages(config$pending_stages, "fit")
  if (length(fit_stages) && length(optim_stages) == 0) optim_stages <- make_stages("none", recipe)
  fit_stage <- c(fit_stages, make_stages("fit.lm", recipe))[[1]]
  derive_options <- training_methods[[fit_stage$method]]$derive_options
  c(fit_stage$options, derive_options(fit_stage$options), list(
    fit_method = fit_stage$method, stages = pack_optim_stages(optim_stages),
    starts_from_grid = get_all_stages(config)[[1]]$method == "gridsearch",
    max_refinement_evaluations = get_previous_maxit(config),
    max_latent_factor_count = get_max_latent_factor_count(recipe),
    min_prior_modes = min_prior_modes,
    allows_second_response = recipe$max.factors > 1,
    min_gate_open_minutes = recipe$gate.open.min, min_expressed_rate = config$min.expressed.rate
  ))
}

# The least mode of the prior of a variance, relative to the error's: for noise in time, and for any
# other random effect. scripts/variance-floors.R measures the placebo rates that choose them.
min_prior_modes <- c(time = 1e-3, other = 1e-2)

get_max_latent_factor_count <- function(recipe) {
  if (isTRUE(recipe$latent.factors)) Inf else as.double(recipe$latent.factors)
}

pack_optim_stages <- function(stages) {
  lapply(stages, function(stage) list(method = stage$method, max_evaluations = get_maxit(stage)))
}

get_maxit <- function(stage) if (stage$method == "none") 0 else stage$options$maxit

# The `maxit` of the stage before the last, or 0 if that is not an optim stage. A fit refines
# only a response that was optimised just before it.
get_previous_maxit <- function(config) {
  previous <- utils::tail(get_all_stages(config), 2)[[1]]
  if (previous$stage == "optim") previous$options$maxit else 0
}
