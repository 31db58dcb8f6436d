# The error of a change between scenarios that is due to the estimate of a response.

# Times x genes in a chunk, and the bytes of temporary values for each.
scenario_chunk_cells <- 1e6
bytes_per_scenario_cell <- 400

# The posterior draws that give one variance. Its square root then has a relative error of 9%.
scenario_draw_count <- 64

# Models x scenarios x draws: the change in each seasonal mean from the first of `seasons`, under
# the posterior of the model's responses. It is NA for a model without one, or without a `study`.
draw_posterior_changes <- function(models, study, seasons, type, threads) {
  changes <- array(NA_real_, c(length(models), length(seasons), scenario_draw_count))
  first <- which(!get_selected_factors(models) %in% non_factor_envs)
  second <- which(has_second_response(models))
  indices <- c(first, second)
  if (is.null(study) || length(indices) == 0) return(changes)
  changes[indices, , ] <- 0
  responses <- c(models[first], lapply(models[second], swap_responses))
  cell_count <- scenario_draw_count * nrow(convert.attribute(seasons[[1]]$samples)$data)
  chunk_size <- max(scenario_chunk_cells %/% cell_count, 1)
  for (rows in group_models(responses, training_call_slots)) {
    data <- get_training_data(responses[rows], study)
    draws <- run_interval_estimation(
      responses[rows], TRUE, data, 0.95, formals(rank.genes)$iterations, threads,
      kept_draw_count = scenario_draw_count
    )$draws
    has_draws <- lengths(lapply(draws, `[[`, "sign")) > 0
    changes[indices[rows[!has_draws]], , ] <- NA
    for (chunk in split(which(has_draws), (seq_len(sum(has_draws)) - 1) %/% chunk_size)) {
      drawn <- Map(build_drawn_models, responses[rows[chunk]], draws[chunk], list(data), list(type))
      values <- predict_mean_changes(unlist(drawn), seasons, threads)
      dim(values) <- c(scenario_draw_count, length(chunk), length(seasons))
      for (position in seq_along(chunk)) {
        index <- indices[rows[chunk[position]]]
        changes[index, , ] <- changes[index, , ] + t(values[, position, ])
      }
    }
  }
  changes
}

# A model for each of the `draws` of `model`, with only the weather terms of the genotype `type`.
build_drawn_models <- function(model, draws, data, type) {
  coefficients <- matrix(draws$coefficients, ncol = length(draws$sign))
  terms <- get_term_matrix(list(model))[1, ]
  weights <- matrix(0, 2, 1 + terms[["ageEnv"]])
  diag(weights) <- 1
  if (terms[["genotypeEnv"]]) {
    means <- colMeans(encode_genotypes(data$attribute$data$type, model@type.levels))
    weights <- cbind(weights, rbind(encode_model_genotype(model, type) - means, 0))
  }
  coef_names <- make_coef_names(model@env, model@type.levels)
  coefs <- matrix(0, length(coef_names), length(draws$sign))
  coefs[get_coef_terms(coef_names) %in% weather_terms, ] <- weights %*% coefficients
  slots <- lapply(get_model_slots(model, "FIT_model"), list)
  # The limits of the response hold only on the model's own scale.
  slots$limits[[1]][, c("response", "expression")] <- unbounded_limits[, 1]
  slots[c("response.type", "params", "coefs")] <- list(
    draws$sign, split_columns(as_param_matrix(draws$params), names(model@params)),
    split_columns(coefs, coef_names)
  )
  assemble_models(replace(slots, "calibration", list(list(numeric()))))
}

encode_model_genotype <- function(model, type) {
  encoding <- list(levels = model@type.levels, has_genotype = TRUE)
  c(encode_genotypes(check_genotypes(type, encoding), encoding$levels))
}

# For each season in turn, each model's mean difference from the first season, over the times that
# both predict.
predict_mean_changes <- function(models, seasons, threads) {
  predict_times <- function(season) {
    # The models' own predictions give the same warnings and messages.
    suppressMessages(suppressWarnings(
      prediction.matrix(models, season$samples, season$weather, threads), classes = "FIT_warning"
    ))
  }
  baseline <- predict_times(seasons[[1]])
  compute_change <- function(season) colMeans(predict_times(season) - baseline, na.rm = TRUE)
  c(numeric(length(models)), vapply(seasons[-1], compute_change, numeric(length(models))))
}

# Without the training data there is no posterior. A change's standard error, times the z-score of
# the response, is then the root of the sum of squares of these multiples of the change's mean and
# of its root mean square over time. scripts/coverage.R measures the coverage that they give.
change_error_multiples <- c(mean = 1.4, rms = 0.4)

# The variance of each column's mean that is due to the estimate of a response with that p-value.
approximate_change_variance <- function(differences, p_values) {
  # A response without any evidence is as uncertain as it is large.
  z_scores <- pmax(stats::qnorm(p_values / 2, lower.tail = FALSE), 1)
  squares <- (change_error_multiples[["mean"]] * colMeans(differences, na.rm = TRUE))^2 +
    change_error_multiples[["rms"]]^2 * colMeans(differences^2, na.rm = TRUE)
  ifelse(squares > 0, squares / z_scores^2, 0)
}

# For each model, the sum of the squared sizes of its genotypes' responses over that of `type`, or 1
# if they are equal. The p-value rests on that sum, and each genotype's error is about the same.
compute_genotype_error_ratios <- function(models, type) {
  ratios <- rep(1, length(models))
  indices <- which(get_term_matrix(models)[, "genotypeEnv"])
  ratios[indices] <- vapply(models[indices], FUN.VALUE = 0, function(model) {
    coefs <- split(unname(model@coefs), get_coef_terms(names(model@coefs)))
    sizes <- coefs$env + coefs$genotypeEnv
    own_size <- sizes[1] + sum(encode_model_genotype(model, type) * (sizes[-1] - sizes[1]))
    sum(sizes^2 + coefs$ageEnv^2) / max(own_size^2 + coefs$ageEnv^2, .Machine$double.eps)
  })
  ratios
}
