# Evaluates the weather terms of posterior draws at new samples.

# The posterior draws that give one variance. Its square root then has a relative error of 9%.
term_draw_count <- 64

# For each of `models`, `summarise(terms, index)`, or NULL if it has no posterior. `terms` has a
# matrix of samples x draws for each of `designs`: the sum of the weather terms of the model at
# `index`. A design is a list of an `attribute` and a `weather`. `training` is the attribute of the
# models' list, and there is no posterior without its study.
map_drawn_terms <- function(models, training, designs, summarise, threads) {
  threads <- resolve_thread_count(threads)
  results <- vector("list", length(models))
  if (is.null(training[["study"]])) return(results)
  has_response <- !get_selected_factors(models) %in% non_factor_envs
  for (indices in group_models(models, training_call_slots)) {
    indices <- indices[has_response[indices]]
    if (length(indices) == 0) next
    paired <- indices[has_second_response(models[indices])]
    responses <- c(models[indices], lapply(models[paired], swap_responses))
    data <- get_posterior_data(responses, training, training[["study"]], threads = threads)
    # The effect in one genotype is uncertain even where a difference was not significant.
    draws <- run_interval_estimation(
      responses, TRUE, data, 0.95, formals(rank.genes)$iterations, threads,
      kept_draw_count = term_draw_count, is_by_genotype = TRUE
    )$draws
    samples <- lapply(designs, align_term_samples, responses, data)
    summarise_model <- function(rows, index) {
      if (!all(lengths(lapply(draws[rows], `[[`, "sign")))) return(NULL)
      sum_terms <- function(samples) {
        Reduce(`+`, Map(compute_drawn_terms, responses[rows], draws[rows], list(samples), threads))
      }
      summarise(lapply(samples, sum_terms), index)
    }
    rows <- split(seq_along(responses), factor(c(indices, paired), indices))
    results[indices] <- Map(summarise_model, rows, indices)
  }
  results
}

# The samples of `design` for compute_drawn_terms(), on the scales of `models` and their training
# `data`. A genotype that training lacked is the average one.
align_term_samples <- function(design, models, data) {
  model <- models[[1]]
  envs <- unique(get_slot_vector(models, "env"))
  weather <- as_weather(design$weather, envs)
  samples <- design$attribute$data
  levels <- model@type.levels
  types <- samples$type
  if (length(levels) == 0) types <- suppressWarnings(as.numeric(as.character(types)))
  means <- colMeans(encode_genotypes(data$attribute$data$type, levels))
  genotypes <- sweep(encode_genotypes(types, levels), 2, means)
  row_shift <- c(model$alignment, NA, NA)[[2]]
  list(
    aligned = align_samples(design$attribute, weather, envs, model@time.step, row_shift),
    ages = (samples$age - model@input.mean[["age"]]) / model@input.sd[["age"]],
    genotypes = replace(genotypes, is.na(genotypes), 0)
  )
}

# Samples x draws: the weather terms of the `draws` of the response of `model`.
compute_drawn_terms <- function(model, draws, samples, threads) {
  draw_count <- length(draws$sign)
  coefficients <- matrix(draws$coefficients, ncol = draw_count)
  has_age <- any(model@coefs[get_coef_terms(names(model@coefs)) %in% "ageEnv"] != 0)
  modifiers <- cbind(1, if (has_age) samples$ages, samples$genotypes)
  responses <- list(
    env = rep(model@env, draw_count), sign = draws$sign, params = as_param_matrix(draws$params),
    standardisers = rep(c(model@input.mean[[model@env]], model@input.sd[[model@env]]), draw_count)
  )
  aligned <- samples$aligned
  aligned$series <- aligned$series[model@env]
  values <- unlist(evaluate_responses(responses, aligned, model@time.step, threads))
  values * modifiers[, seq_len(nrow(coefficients)), drop = FALSE] %*% coefficients
}
