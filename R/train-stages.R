# Runs the stages of training in the engine.

# Runs the pending stages of `config` on `data` from prepare_training_data(), and returns a list by
# gene of lists by factor. A gene without initial values searches the grid.
run_stages <- function(data, config) {
  if (is.null(data$pooled_state)) data <- add_pooled_state(data, config)
  if (is.null(data$tests) && has_pending_test(data, config)) {
    records <- run_weather_test(data, config)
    level <- get_method_options(data$recipe, data$recipe$fit)$level
    is_responsive <- records[1, ] <= level | stats::p.adjust(records[1, ], "BH") <= 0.05
    data$tests <- list(records = records, is_responsive = as.integer(is_responsive %in% TRUE))
  }
  job <- start_training(pack_training_arguments(data, config))
  result <- wait_for_job(job, if (config$verbose) "Training")
  build_models(result, data, get_all_stages(config))
}

has_pending_test <- function(data, config) {
  length(filter_stages(config$pending_stages, "fit")) > 0 &&
    (uses_mixed_model(data$recipe) || data$recipe$fit == "fit.ensemble")
}

# The engine's record of each gene's test, as a column. Row 1 is the p-value and row 2 the index of
# the most probable factor, or NA. The other rows are for the fit.
run_weather_test <- function(data, config) {
  job <- start_weather_test(pack_training_arguments(data, config))
  matrix(wait_for_job(job, if (config$verbose) "Testing")$records, ncol = ncol(data$expression))
}

# Adds what ensembles learn from all genes of `data`, if the pending stages fit any. It is the same
# whether the recipe's stages run at once or one by one.
add_pooled_state <- function(data, config) {
  if (!has_pending_test(data, config)) return(data)
  config <- set_stages(config, make_recipe_stages(data$recipe))
  job <- start_pooling(pack_training_arguments(data, config))
  c(data, list(pooled_state = wait_for_job(job, if (config$verbose) "Pooling genes")))
}

pack_training_arguments <- function(data, config) {
  # Without a later stage, a gene has a model for each factor.
  is_init_only <- length(get_all_stages(config)) == 1
  check_training_memory(data, config$threads, if (is_init_only) length(data$recipe$envs) else 1)
  initial_values <- data$initial_values
  if (length(initial_values$gene) && is_first_cluster_stage(config)) {
    initial_values <- add_mirrored_initial_values(initial_values)
  }
  recipe <- data$recipe
  c(pack_training_data(data), list(
    initial_values = list(
      gene = match(initial_values$gene, colnames(data$expression)),
      factor = match(initial_values$env, recipe$envs),
      sign = initial_values$sign, params = initial_values$params
    ),
    config = c(
      pack_config(config, recipe), list(grids = data$arrays$axes, pooled_state = data$pooled_state)
    ),
    tests = data$tests, threads = config$threads
  ))
}

# The engine's samples, weather and genes, of `data` from prepare_training_data().
pack_training_data <- function(data) {
  scales <- rbind(data$input.mean, data$input.sd)
  list(
    samples = data$arrays$samples, weather = data$arrays$weather,
    age_standardiser = scales[, "age"], factor_standardisers = scales[, data$recipe$envs],
    expression = select_included_rows(data$expression, data),
    weights = select_included_rows(data$weight, data)
  )
}

select_included_rows <- function(values, data) {
  if (all(data$is_included)) values else values[data$is_included, , drop = FALSE]
}

# Whether the pending stages include the first optimisation after `init = "cluster"`.
is_first_cluster_stage <- function(config) {
  optim_stages <- filter_stages(config$pending_stages, "optim")
  identical(get_all_stages(config)[[1]]$method, "cluster") &&
    length(filter_stages(config$completed_stages, "optim")) == 0 &&
    length(optim_stages) > 0 && get_maxit(optim_stages[[1]]) > 0
}

# Takes `models` through one more stage, on `data` from make_training_data(). `choose_stage` maps a
# model's completed stages to a list of the next one, which is empty if the model is finished.
run_next_stage <- function(data, config, models, choose_stage) {
  models <- as_flat_model_list(models)
  genes <- unique(get_slot_vector(models, "gene"))
  is_trained <- get_statuses(models) == "trained"
  trained <- models[is_trained]
  absent <- setdiff(get_slot_vector(trained, "env"), c(data$recipe$envs, "none"))
  if (length(absent)) {
    abort("factor", "The models use {format_values(absent)}, which the recipe lacks.")
  }
  refit_group <- function(indices) {
    completed_stages <- make_stages(trained[[indices[1]]]@log, data$recipe)
    pending_stages <- choose_stage(completed_stages)
    if (length(pending_stages) == 0) return(trained[indices])
    initial_values <- extract_initial_values(trained[indices])
    group_data <- subset_genes(data, unique(initial_values$gene))
    group_data <- prepare_training_data(group_data, initial_values)
    unlist(unclass(run_stages(group_data, set_stages(config, pending_stages, completed_stages))))
  }
  groups <- if (length(trained)) group_models(trained, c("log", "input.mean", "input.sd"))
  refitted <- lapply(groups, refit_group)
  next_stages <- choose_stage(list())
  constant <- lapply(models[!is_trained], function(model) {
    stages <- c(make_stages(model@log, data$recipe), next_stages)
    model@log <- build_constant_log(env_to_status(model@env), stages)
    model
  })
  warn_failed_models(nest_by_gene(unlist(c(refitted, constant), use.names = FALSE), genes))
}
