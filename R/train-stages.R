# Runs the stages of training in the engine.

# Runs the pending stages of `config` on `data` from prepare_training_data(), and returns a list by
# gene of lists by factor. A gene without initial values searches the grid. A fit with a test needs
# the `pooled_state` and the `tests` in `data`.
run_stages <- function(data, config) {
  job <- start_training(pack_training_arguments(data, config))
  result <- wait_for_job(job, if (config$verbose) "Training")
  build_models(result, data, get_all_stages(config))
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
