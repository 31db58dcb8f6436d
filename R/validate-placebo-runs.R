# Tests the genes under several weathers, for run.placebo.test(). Each gene's null model is fitted
# once for a batch of weathers, and only a gene that may respond to one is trained under it.

# The engine holds the weather and the test's candidates of a whole batch.
max_weathers_per_batch <- 6

# For each of `tasks`, which differ only in their weather, a matrix of encode_tests().
run_weather_tests <- function(tasks, config) {
  batches <- split(tasks, (seq_along(tasks) - 1) %/% max_weathers_per_batch)
  make_batch_task <- function(batch) {
    first <- batch[[1]]
    arguments <- list(envs = first$data$recipe$envs, weather_count = length(batch))
    task <- make_training_task(first$data, first$frequency_weights, fill_tests, arguments)
    c(task, list(variants = batch[-1], run_fn = test_weather_batch))
  }
  values <- do.call(rbind, train_tasks(lapply(batches, make_batch_task), config))
  lapply(seq_along(tasks), function(index) values[2 * index - 1:0, , drop = FALSE])
}

# The rows of encode_tests() for `data`, and below them those for each of its variants.
test_weather_batch <- function(data, config) {
  gene_fields <- c("expression", "weight")
  datasets <- c(list(data), lapply(data$variants, replace, gene_fields, data[gene_fields]))
  p_values <- vector("list", length(datasets))
  # A weather with gaps of its own leaves out other samples.
  hash_samples <- function(data) cli::hash_obj_md5(list(data$is_included, data$arrays$samples))
  for (indices in split(seq_along(datasets), vapply(datasets, hash_samples, ""))) {
    p_values[indices] <- screen_weathers(datasets[indices], config)
  }
  values <- Map(complete_tests, datasets, p_values, list(config))
  structure(do.call(rbind, values), failures = unlist(lapply(values, attr, "failures")))
}

# For each of `datasets`, each gene's p-value if it has no response, and otherwise NA.
screen_weathers <- function(datasets, config) {
  lapply(datasets, function(data) rep(NA_real_, ncol(data$expression)))
}

# Trains the genes whose `p_values` are NA.
complete_tests <- function(data, p_values, config) {
  envs <- data$recipe$envs
  values <- rbind(factor = match("none", c(envs, non_factor_envs)), p.value = p_values)
  if (!anyNA(p_values)) return(values)
  models <- run_stages(subset_genes(data, colnames(data$expression)[is.na(p_values)]), config)
  models <- unlist(unclass(models), use.names = FALSE)
  values[, is.na(p_values)] <- encode_tests(models, envs)
  structure(values, failures = get_failure_reasons(models))
}

# Encodes the selected factor and the p-value of each model as a numeric column.
encode_tests <- function(models, envs) {
  env <- get_selected_factors(models)
  rbind(factor = match(env, c(envs, non_factor_envs)), p.value = get_slot_vector(models, "p.value"))
}

# The value of a batch for the failed `models` of a chunk whose worker died.
fill_tests <- function(models, arguments) {
  encode_tests(models, arguments$envs)[rep(1:2, arguments$weather_count), , drop = FALSE]
}

decode_tests <- function(values, weather_name, genes, envs) {
  data.frame(
    weather = weather_name, gene = genes, env = c(envs, non_factor_envs)[values["factor", ]],
    p.value = values["p.value", ], fdr = stats::p.adjust(values["p.value", ], "BH"),
    row.names = NULL
  )
}
