# The error of a change between scenarios that is due to the estimate of a response.

# Times x genes in a chunk, and the bytes of temporary values for each.
scenario_chunk_cells <- 1e6
bytes_per_scenario_cell <- 400

# Models x scenarios x draws: the change in each seasonal mean from the first of `seasons`, under
# the posterior of the model's responses. It is NA for a model without one, or without a study.
draw_posterior_changes <- function(models, training, seasons, threads) {
  designs <- lapply(seasons, function(x) list(attribute = x$samples, weather = x$weather))
  compute_changes <- function(terms, index) {
    t(vapply(terms, function(x) colMeans(x - terms[[1]], na.rm = TRUE), numeric(term_draw_count)))
  }
  drawn <- map_drawn_terms(models, training, designs, compute_changes, threads)
  changes <- array(NA_real_, c(length(models), length(seasons), term_draw_count))
  for (index in which(lengths(drawn) > 0)) changes[index, , ] <- drawn[[index]]
  changes
}

# The variance of each row of `draws`, such that a normal quantile at `level` gives Student's
# prediction interval for one more draw. They are resampled from about as many effective points,
# which halves their effective number.
compute_drawn_variance <- function(draws, level) {
  count <- ncol(draws) / 2
  ratio <- stats::qt((1 + level) / 2, count - 1) / stats::qnorm((1 + level) / 2)
  rowMeans((draws - rowMeans(draws))^2) * ratio^2 * (count + 1) / (count - 1)
}

encode_model_genotype <- function(model, type) {
  encoding <- list(levels = model@type.levels, has_genotype = TRUE)
  c(encode_genotypes(check_genotypes(type, encoding), encoding$levels))
}

# Without the training data there is no posterior. A change's standard error, times the z-score of
# the response, is then the root of the sum of squares of these multiples of the change's mean and
# of its root mean square over time. scripts/coverage.R measures the coverage that they give.
change_error_multiples <- c(mean = 1.2, rms = 0.35)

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
