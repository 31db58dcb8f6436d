# Takes models through one more stage, for optim() and fit.models().

# `data` is from make_training_data(). `choose_stage` maps a model's completed stages to a list of
# the next one, which is empty if the model is finished.
run_next_stage <- function(data, config, models, choose_stage) {
  models <- as_flat_model_list(models)
  genes <- unique(get_slot_vector(models, "gene"))
  is_trained <- get_statuses(models) == "trained"
  trained <- models[is_trained]
  absent <- setdiff(get_slot_vector(trained, "env"), c(data$recipe$envs, "none"))
  if (length(absent)) {
    abort("factor", "The models use {format_values(absent)}, which the recipe lacks.")
  }
  prepare_group <- function(indices) {
    completed_stages <- make_stages(trained[[indices[1]]]@log, data$recipe)
    initial_values <- extract_initial_values(trained[indices])
    list(
      models = trained[indices],
      data = prepare_training_data(subset_genes(data, unique(initial_values$gene)), initial_values),
      config = set_stages(config, choose_stage(completed_stages), completed_stages)
    )
  }
  groups <- if (length(trained)) group_models(trained, c("log", "input.mean", "input.sd"))
  groups <- add_group_tests(lapply(groups, prepare_group))
  refitted <- lapply(groups, function(group) {
    if (length(group$config$pending_stages) == 0) return(group$models)
    unlist(unclass(run_stages(group$data, group$config)))
  })
  next_stages <- choose_stage(list())
  constant <- lapply(models[!is_trained], function(model) {
    stages <- c(make_stages(model@log, data$recipe), next_stages)
    model@log <- build_constant_log(env_to_status(model@env), stages)
    model
  })
  models <- nest_by_gene(unlist(c(refitted, constant), use.names = FALSE), genes)
  training <- if (length(groups) == 1) summarise_pooled_state(groups[[1]]$data)
  warn_failed_models(new_model_list(models, training))
}

# Groups differ in the scales of their inputs, so each is pooled and tested alone. The decision is
# over all of them.
add_group_tests <- function(groups) {
  if (length(groups) == 0 || !has_pending_test(groups[[1]]$data, groups[[1]]$config)) return(groups)
  groups <- lapply(groups, function(group) {
    group$data["pooled_state"] <- list(estimate_pooled_state(group$data, group$config))
    c(group, list(records = run_weather_test(group$data, group$config)))
  })
  records <- lapply(groups, `[[`, "records")
  tests <- decide_responses(do.call(cbind, records), groups[[1]]$data$recipe)
  gene_indices <- split_by_sizes(seq_along(tests$fdr), vapply(records, ncol, 0L))
  Map(groups, gene_indices, f = function(group, indices) {
    group$data$tests <- subset_tests(tests, indices)
    group
  })
}
