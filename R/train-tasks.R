# Trains tasks, such as the folds of a cross-validation. Each goes through the same rounds:
#   pool  estimates what all of its genes share
#   test  tests the weather in chunks of genes, after which decide_responses() sees all p-values
#   fit   fits chunks of genes under that decision
# train-rounds.R runs a round in this process or on workers, and saves it in the checkpoint.

# A task is training `data` from make_training_data(), with how often each sample counts. NULL is
# once each. All tasks of a call have the same genes.
make_training_task <- function(data, frequency_weights = NULL) {
  list(data = data, frequency_weights = frequency_weights)
}

# For each task, `reduce(models, task_index)` of its models of `genes`, which are indices. The
# `training` attribute of `models` is from summarise_pooled_state().
train_tasks <- function(tasks, config, reduce = function(models, task_index) models,
                        genes = seq_len(ncol(tasks[[1]]$data$expression))) {
  results <- map_task_batches(tasks, config, "train", function(batch) {
    fit_batch(add_tests(add_pooled_states(batch)), genes, reduce)
  })
  unpack_task_results(results)
}

# For each task, a data frame of each `gene`, its `env`, `p.value` and `fdr`. Only the genes without
# a p-value are fitted, since their model says why they have none.
test_tasks <- function(tasks, config) {
  results <- map_task_batches(tasks, config, "test", function(batch) {
    batch <- add_tests(add_pooled_states(batch))
    tables <- lapply(seq_along(tasks), function(index) {
      if (index %in% batch$indices) tabulate_tests(batch$shared[[index]]$tests, tasks[[index]]$data)
    })
    untested <- unique(unlist(lapply(tables, function(table) which(is.na(table$p.value)))))
    if (length(untested) == 0) return(lapply(tables[batch$indices], list))
    fit_batch(batch, untested, function(models, index) {
      tables[[index]]$env[untested] <- get_selected_factors(as_flat_model_list(models))
      tables[[index]]
    })
  })
  unpack_task_results(results)
}

# `tests` is from decide_responses().
tabulate_tests <- function(tests, data) {
  envs <- data$recipe$envs[tests$records[test_record_rows[["factor"]], ]]
  data.frame(
    gene = colnames(data$expression), env = ifelse(tests$is_responsive, envs, "none"),
    p.value = tests$records[test_record_rows[["p.value"]], ], fdr = tests$fdr
  )
}

# For each task of `batch`, a list of `reduce(models, task_index)` and of the models' `failures`.
fit_batch <- function(batch, genes, reduce) {
  Map(run_round(batch, "fit", run_stages, genes), batch$indices, f = function(results, index) {
    models <- collect_models(results, genes, get_task_data(batch, index))
    list(reduce(models, index), failures = get_failure_reasons(as_flat_model_list(models)))
  })
}

# The values of the tasks, from fit_batch(), with one warning for all their failed genes.
unpack_task_results <- function(results) {
  warn_failed_genes(unlist(lapply(results, `[[`, "failures")), length(results))
  lapply(results, `[[`, 1)
}

add_pooled_states <- function(batch) {
  # A worker would only need a copy of all genes, unless several tasks can run at once.
  pooling_batch <- batch
  if (length(batch$indices) == 1) pooling_batch$config["workers"] <- list(NULL)
  results <- run_round(pooling_batch, "pool", estimate_shared_state, is_chunked = FALSE)
  if (any(lengths(results) == 0)) abort("worker", "A worker died at every attempt to pool genes.")
  batch$shared[batch$indices] <- lapply(results, function(result) result[[1]]$value)
  batch
}

# The elements of `data` that depend on every gene, and so precede the split into chunks.
estimate_shared_state <- function(data, config) {
  shared <- if (data$recipe$init == "cluster") {
    list(initial_values = compute_cluster_initial_values(data, config))
  }
  c(shared, list(pooled_state = estimate_pooled_state(data, config)))
}

add_tests <- function(batch) {
  genes <- seq_len(batch$gene_count)
  is_tested <- vapply(batch$tasks[batch$indices], function(task) has_test(task$data$recipe), NA)
  tested_batch <- replace(batch, "indices", list(batch$indices[is_tested]))
  results <- run_round(tested_batch, "test", run_weather_test)
  for (position in seq_along(results)) {
    index <- tested_batch$indices[position]
    records <- combine_chunk_matrices(results[[position]], genes, length(test_record_rows))
    batch$shared[[index]]$tests <- decide_responses(records, batch$tasks[[index]]$data$recipe)
    batch$lost_genes[[index]] <- setdiff(genes, get_result_genes(results[[position]]))
  }
  # A later call that tests the lost genes has other FDRs, so it must not resume from these fits.
  if (length(unlist(batch$lost_genes))) batch["checkpoint"] <- list(NULL)
  batch
}

# One task's models of `genes`, from the `results` of its chunks. A gene without one has failed.
collect_models <- function(results, genes, data) {
  gene_names <- colnames(data$expression)[genes]
  models <- do.call(c, lapply(results, function(result) unclass(result$value)))
  lost_genes <- setdiff(gene_names, names(models))
  if (length(lost_genes)) {
    stages <- make_recipe_stages(data$recipe)
    failed <- build_failed_models("worker_died", subset_genes(data, lost_genes), stages)
    models <- c(models, unclass(failed))
  }
  new_model_list(models[gene_names], summarise_pooled_state(data))
}
