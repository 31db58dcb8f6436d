# The test of weather, and the one decision on which genes respond.

# The rows of a gene's record that R reads. The others are for the fit.
test_record_rows <- c(p.value = 1, factor = 2)

has_pending_test <- function(data, config) {
  length(filter_stages(config$pending_stages, "fit")) > 0 && has_test(data$recipe)
}

# What the engine learns from all genes of `data`, if the pending stages need it. It is the same
# whether the recipe's stages run at once or one by one.
estimate_pooled_state <- function(data, config) {
  if (!has_pending_test(data, config)) return(NULL)
  config <- set_stages(config, make_recipe_stages(data$recipe))
  job <- start_pooling(pack_training_arguments(data, config))
  wait_for_job(job, if (config$verbose) "Pooling genes")
}

# The engine's record of each gene's test, as a column: see `test_record_rows`. An untested gene has
# NA. The factor is the index of the most probable one.
run_weather_test <- function(data, config) {
  job <- start_weather_test(pack_training_arguments(data, config))
  matrix(wait_for_job(job, if (config$verbose) "Testing")$records, ncol = ncol(data$expression))
}

# The `records` of all genes of a call, with each one's `fdr` and whether it `is_responsive`.
decide_responses <- function(records, recipe) {
  options <- get_method_options(recipe, recipe$fit)
  p_values <- records[test_record_rows[["p.value"]], ]
  fdr <- adjust_by_fdr(p_values)
  is_responsive <- (p_values <= options$level | fdr <= options$fdr) %in% TRUE
  list(records = records, is_responsive = as.integer(is_responsive), fdr = fdr)
}

# Samples x latent factors, with NA for the samples that are not included.
get_latent_factors <- function(data) {
  values <- as.double(data$pooled_state[["test"]][["latent_factors"]])
  factors <- matrix(NA_real_, length(data$is_included), length(values) / sum(data$is_included))
  factors[data$is_included, ] <- values
  factors
}
