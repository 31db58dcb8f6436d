# Estimates the intervals of trained models' parameters in the engine.

# A two-factor model with its second response moved to index 1, to estimate and draw that one. It
# lacks the genotypes' deviations from the first response.
swap_responses <- function(model) {
  second <- get_second_models(list(model))[[1]]
  terms <- get_coef_terms(names(model@coefs))
  indices <- which(terms %in% weather_terms)
  swapped <- model
  for (name in c("env", "response.type", "params", "p.value", "env.probability")) {
    methods::slot(swapped, name) <- methods::slot(second, name)
  }
  swapped@coefs[indices] <- second@coefs[indices]
  names(swapped@coefs)[indices] <- names(second@coefs)[indices]
  swapped@coefs <- swapped@coefs[!terms %in% "genotypeEnv"]
  swapped@limits[, "response"] <- model@second.limits
  swapped@second.env <- model@env
  swapped@second.response.type <- model@response.type
  swapped@second.params <- model@params
  swapped@second.coefs <- unname(model@coefs[indices])
  swapped@second.limits <- model@limits[, "response"]
  swapped
}

# The engine's table of the second response of each of `models`, with NA for none.
pack_second_responses <- function(models, envs) {
  second <- list_second_models(models)
  indices <- match(seq_along(models), which(has_second_response(models)))
  list(
    factor = match(as.character(get_slot_vector(second, "env")), envs)[indices],
    sign = as.double(get_slot_vector(second, "response.type"))[indices],
    params = as_param_matrix(get_slot_vector(second, "params"))[, indices]
  )
}

# The result of get_training_data(), with the pooled `noise` of the training. That comes from
# `training`, the attribute of the list that held `models`. If it has none for samples in this
# order, as for models from a file, all genes of the data are pooled again.
get_posterior_data <- function(models, training, expression, attribute = NULL, weather = NULL,
                               weight = NULL, has_response = TRUE, threads = NULL) {
  data <- get_training_data(models, expression, attribute, weather, weight, has_response)
  is_included <- rep(TRUE, nrow(data$expression))
  samples <- identify_samples(
    c(data, list(is_included = is_included, sample_keys = compute_sample_keys(data, TRUE)))
  )
  stored <- training[["pooled_noise"]]
  if (identical(stored$samples, samples)) return(c(data, stored["noise"]))
  pooled_state <- if (length(models[[1]]$recipe)) {
    all_genes <- make_training_data(expression, attribute, weather, data$recipe, weight)
    all_genes <- resample_samples(all_genes, all_genes$study_rows %in% data$study_rows)
    all_genes$max_period <- data$max_period
    config <- make_training_config(formals(train)$min.expressed.rate, threads, verbose = FALSE)
    config <- set_stages(config, make_recipe_stages(data$recipe))
    estimate_pooled_state(prepare_training_data(all_genes), config)
  }
  c(data, list(noise = extract_pooled_noise(pooled_state)))
}

# The engine's intervals, as a list of columns with a row or an element for each of `models`. `data`
# is from get_posterior_data(), and `has_response` says which models' responses to estimate. If
# `is_by_genotype`, they may differ between genotypes even where the model's do not.
run_interval_estimation <- function(models, has_response, data, level, iterations, threads,
                                    label = NULL, kept_draw_count = 0,
                                    estimates_coefficients = FALSE, is_by_genotype = FALSE) {
  responses <- extract_initial_values(models)
  prepared <- prepare_training_data(data, responses)
  for (name in c("expression", "weight")) {
    prepared[name] <- list(
      prepared[[name]][, match(responses$gene, colnames(data$expression)), drop = FALSE]
    )
  }
  check_training_memory(prepared, resolve_thread_count(threads))
  envs <- data$recipe$envs
  scales <- rbind(prepared$input.mean, prepared$input.sd)[, envs, drop = FALSE]
  warn_unit_mismatch(list(envs = envs, envs_scale = scales), data$aligned$series)
  coef_names <- make_coef_names(NULL, prepared$type.levels)
  coefs <- flatten_coefs(models)
  is_core <- drop_factor_suffix(coefs$name) %in% coef_names
  has_genotype_responses <- is_by_genotype | get_term_matrix(models)[, "genotypeEnv"]
  result <- wait_for_job(label = label, start_interval_estimation(c(
    pack_training_data(prepared),
    list(
      models = list(
        factor = match(replace(responses$env, !has_response, NA), envs),
        sign = responses$sign, params = responses$params,
        has_genotype_responses = as.double(has_genotype_responses),
        coefs = t(spread_coefs(lapply(coefs, `[`, is_core), length(models), coef_names))
      ),
      other_responses = pack_second_responses(models, envs), noise = data$noise,
      config = list(
        level = level, critical_deviance = stats::qchisq(level, 2),
        iteration_count = iterations, kept_draw_count = kept_draw_count,
        estimates_coefficients = estimates_coefficients,
        min_gate_open_minutes = data$recipe$gate.open.min
      ),
      threads = resolve_thread_count(threads)
    )
  )))
  matrices <- c(response_measures, "period_range")
  result[matrices] <- lapply(result[matrices], matrix, nrow = length(models), byrow = TRUE)
  anchor_intervals(result, models)
}

# Makes each model's own side, threshold and period the estimates, and extends the `intervals` of
# the last two to include them. A row that is NA stays so.
anchor_intervals <- function(intervals, models) {
  responses <- tabulate_responses(models, get_coef_matrix(models))
  for (measure in c("threshold", "period")) {
    bounds <- intervals[[measure]]
    estimates <- replace(unname(responses[[measure]]), is.na(bounds[, 1]), NA)
    ends <- c(pmin(bounds[, 2], estimates), pmax(bounds[, 3], estimates))
    intervals[[measure]][] <- c(estimates, ends)
  }
  signs <- get_slot_vector(models, "response.type")
  replace(intervals, "sign", list(replace(signs, is.na(intervals$sign), NA)))
}

# The engine's names of the measures that have an interval, named by their columns in a ranking.
response_measures <- c(
  effect = "effect", variance.explained = "variance_explained", threshold = "threshold",
  period = "period"
)

# The readings of `env` in the `minutes` before any sample, each once.
get_recent_readings <- function(aligned, env, minutes) {
  series <- aligned$series[[env]]
  ends <- pmin(aligned$row[aligned$row > 0], length(series))
  starts <- pmax(ends - ceiling(minutes / aligned$data.step), 0) + 1
  window_counts <- cumsum(tabulate(starts, length(series)) - tabulate(ends + 1, length(series)))
  series[window_counts > 0 & !is.na(series)]
}

check_iterations <- function(iterations) {
  check_number(iterations, "iterations", min = 100, max = 1e6, whole = TRUE)
}
