# Estimates the peak memory of the engine's jobs, in bytes, and refuses those that exceed the limit.

# `data` is from prepare_training_data(). Each gene gets `models_per_gene` models.
check_training_memory <- function(data, thread_count, models_per_gene = 1) {
  samples <- data$arrays$samples
  sample_count <- length(samples$age)
  gene_count <- ncol(data$expression)
  factor_count <- length(data$recipe$envs)
  time_point_count <- length(unique(samples$weather_index))
  is_ensemble <- data$recipe$fit == "fit.ensemble"
  feature_count <- if (is_ensemble) count_ensemble_features(samples, factor_count) else 0

  # The columns of the mixed model: its shapes, and the indicators and covariates.
  column_count <- 250 + count_sample_columns(samples)
  design_bytes <- 8 * (sample_count + column_count) * column_count * (4 + 2 * thread_count)
  ensemble_bytes <- 8 * feature_count * (6 * sample_count + 4 * min(sample_count, feature_count))
  # The copies of the test's candidates in pooling, and each thread's block of the grid.
  search_bytes <- time_point_count * (50000 * factor_count + 10000 * thread_count)
  # An upper bound on a batch of the fit, and on the genes that are pooled.
  batch_bytes <- 120 * sample_count * min(gene_count, max(2.5e6 / sample_count, 256))
  result_bytes <- gene_count * models_per_gene * (bytes_per_model + 24 * feature_count)
  copy_count <- if (all(data$is_included)) 0 else 1 + !is.null(data$weight)
  check_table_memory(
    "Training", gene_count, sample_count, 8 * copy_count,
    batch_bytes + result_bytes + design_bytes + ensemble_bytes + search_bytes +
      estimate_weather_bytes(data$arrays$weather$series),
    "Use fewer genes, samples or weather factors at a time.", thread_count
  )
}

# `samples` is from pack_samples().
count_sample_columns <- function(samples) {
  sum(vapply(samples[c("genotype_indicators", "site_indicators", "covariates")], ncol, 0L))
}

count_ensemble_features <- function(samples, factor_count, windows_per_factor = 7L) {
  window_count <- windows_per_factor * factor_count
  count_ridge_features(1L + ncol(samples$genotype_indicators) + window_count, window_count) +
    length(make_coef_names(terms = shape_terms))
}

# The engine's copy of `series`, and the buffers of its windows.
estimate_weather_bytes <- function(series) 24 * sum(as.double(lengths(series)))

# A caller that derives further matrices from the predictions raises `bytes_per_value`.
check_prediction_memory <- function(model_count, sample_count, thread_count = 0,
                                    bytes_per_value = 20, genotype_count = 0) {
  check_table_memory(
    "Predicting", model_count, sample_count, bytes_per_value,
    2000 * model_count + (2000 + 16 * genotype_count) * sample_count,
    "Use fewer genes or samples at a time.", thread_count
  )
}

# `values` is samples x genes, and `templates` is from build_templates(). Each template has its
# principal components with their squares, and its probabilities in each thread's chunk of samples.
check_attribute_memory <- function(values, templates, thread_count) {
  component_count <- min(ncol(values), 30 + length(templates$grid$types))
  bytes_per_template <- 16 * ncol(values) + 32 * component_count + 256 * thread_count
  check_table_memory(
    "Matching", ncol(values), nrow(values), 32, bytes_per_template * nrow(templates$values),
    "Use fewer samples at a time, or a lower `max.genes`.", thread_count
  )
}

# The correlations take 4 bytes each, and their quantile copies half of them. `values` is samples x
# genes.
check_clustering_memory <- function(values, max_gene_count, thread_count) {
  check_table_memory(
    "Clustering", ncol(values), nrow(values), 36, 6 * min(ncol(values), max_gene_count)^2,
    "Use fewer genes, or a lower `max.genes` in `cluster.genes()`.", thread_count
  )
}
