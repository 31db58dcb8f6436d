# One gene's response curve with its data and its uncertainty.

# The iterations of the sampler, and the evenly spaced draws among them that give a band.
band_iteration_count <- 10000
band_draw_count <- 400

# The model that predicts, with its response `env` (a factor or an index) as the first.
select_response <- function(model, env) {
  if (is_ensemble(model)) model <- get_top_member(model)
  if (is.null(env)) return(model)
  envs <- c(model@env, model$second.env)
  index <- if (is.numeric(env)) {
    check_number(env, "env", min = 1, max = length(envs), whole = TRUE)
  } else {
    match(check_choice(env, "env", unique(envs)), envs)
  }
  if (index == 1) model else swap_responses(model)
}

plot_response_evidence <- function(model, env, expression, attribute, weather, weight, samples) {
  training <- get_training_attribute(model)
  model <- select_response(model, env)
  if (model@env %in% non_factor_envs) {
    abort("plot", "Gene {format_values(model@gene)} has no weather factor to plot.")
  }
  data <- get_posterior_data(list(model), training, expression, attribute, weather, weight)
  draws <- run_interval_estimation(
    list(model), has_response = TRUE, data, level = 0.95, band_iteration_count, threads = 1,
    kept_draw_count = band_draw_count
  )$draws[[1]]
  if (length(draws$sign) == 0) {
    abort("plot", "The samples cannot estimate a response of {format_values(model@gene)}.")
  }
  draws$params <- as_param_matrix(draws$params)
  draws$coefficient <- matrix(draws$coefficients, ncol = length(draws$sign))[1, ]
  whole_model <- model
  model <- get_top_member(model)
  exposure <- compute_exposure(model, data$aligned)
  limits <- range(get_recent_readings(data$aligned, model@env, model@params[[1]]))
  curve <- compute_response_band(
    model, draws, seq(limits[1], limits[2], length.out = 201), exposure$x
  )

  has_term <- get_selected_factors(list(model)) == model@env
  parts <- list(whole_model, keep_terms(model, c(weather_terms, "genotypeEnv")))
  fitted <- prediction.matrix(parts, data$attribute, data$weather, threads = 1)
  residuals <- data$expression[, 1] - fitted[, 1]
  titles <- c(
    sprintf(
      "Response to %s\n(its mean over the last %s)", model@env, describe_minutes(model@params[[1]])
    ),
    "Partial residuals\n(against the fitted weather term)", "Gate\n(proportion open)"
  )
  is_drawn <- c(TRUE, has_term, has_term && has_gate(model))
  panels <- factor(titles, titles[is_drawn])
  term_range <- range(fitted[, 2], na.rm = TRUE)
  curves <- rbind(
    data.frame(curve, panel = panels[1]),
    data.frame(x = term_range, y = term_range, lower = NA, upper = NA, panel = panels[2]),
    data.frame(compute_gate_band(model, draws), panel = panels[3])
  )
  on_curve <- if (has_term) stats::approx(curve$x, curve$y, exposure$x, rule = 2)$y else 0
  points <- data.frame(genotype = factor(data$attribute$data$type), rbind(
    data.frame(exposure, y = on_curve + residuals, panel = panels[1]),
    data.frame(x = fitted[, 2], opacity = 1, y = fitted[, 2] + residuals, panel = panels[2])
  ), row.names = NULL)
  all_samples <- convert.attribute(attribute)$data
  shown_names <- rownames(all_samples)[select_plot_rows(all_samples, samples)]
  points <- points[rownames(data$attribute$data) %in% shown_names & !is.na(points$panel), ]
  curves <- curves[!is.na(curves$panel), ]
  # A band that is unbounded where few samples lie would flatten the data.
  shown_range <- grDevices::extendrange(c(on_curve + residuals, curve$y), f = 0.25)
  is_response <- curves$panel == panels[1]
  curves[is_response, c("lower", "upper")] <- lapply(
    curves[is_response, c("lower", "upper")],
    function(bounds) pmin(pmax(bounds, shown_range[1]), shown_range[2])
  )
  x_scales <- list(scale_x_panel(), scale_x_panel(), scale_x_hours(NULL))[is_drawn]
  ggplot2::ggplot(curves, ggplot2::aes(.data$x, .data$y)) +
    make_sample_layers(points, "Samples", length(shown_names) > max_sparse_sample_count) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper), curves[!is.na(curves$lower), ],
      fill = plot_colours[["orange"]], alpha = 0.45
    ) +
    ggplot2::geom_line(colour = plot_colours[["red"]], linewidth = 0.8) +
    set_x_scales(facet_panels(sum(is_drawn)), x_scales) +
    ggplot2::labs(
      x = NULL, y = "Change in expression",
      caption = "Bands are 95% intervals, cut off far beyond the samples' values"
    ) +
    theme_fit()
}

# For each sample, the mean `x` of the factor over the period, weighted by the gate, and an
# `opacity` that grows with the gate's mean.
compute_exposure <- function(model, aligned) {
  gate <- evaluate_gates(model@params) + 1e-9
  totals <- weights <- 0
  for (lag in model@time.step * seq_len(max(round(model@params[[1]] / model@time.step), 1))) {
    weight <- gate[(aligned$clock - lag) %% minutes_per_day + 1]
    readings <- aligned$series[[model@env]][aligned$row - lag / aligned$data.step + 1]
    totals <- totals + weight * readings
    weights <- weights + weight
  }
  data.frame(x = totals / weights, opacity = 0.1 + 0.9 * weights / max(weights))
}

# The curve `y` at the readings `x`, with its band. The intercept absorbs a curve's level, so each
# draw is given the model's mean over the samples' `exposures`.
compute_response_band <- function(model, draws, x, exposures) {
  evaluate_curve <- function(packed) {
    evaluate_dose_response(packed, model@input.mean[["age"]], x, model@time.step)
  }
  unit_model <- keep_terms(model, character())
  unit_model@coefs[[make_term_coef_names("env", model@env)]] <- 1
  template <- pack_curve_models(list(unit_model))
  curves <- vapply(seq_along(draws$sign), FUN.VALUE = x, function(index) {
    response <- list(sign = draws$sign[index], params = draws$params[, index])
    draws$coefficient[index] * evaluate_curve(utils::modifyList(template, list(models = response)))
  })
  fitted <- evaluate_curve(pack_curve_models(list(model)))
  rows <- findInterval(exposures[!is.na(exposures)], x, all.inside = TRUE)
  curves <- sweep(curves, 2, colMeans(curves[rows, , drop = FALSE]) - mean(fitted[rows]))
  has_term <- get_selected_factors(list(model)) == model@env
  data.frame(x, y = if (has_term) fitted else rowMeans(curves), compute_band(curves))
}

compute_gate_band <- function(model, draws) {
  minutes <- seq(0, minutes_per_day, 10)
  gates <- matrix(evaluate_gates(c(model@params, draws$params)), minutes_per_day)
  gates <- gates[minutes %% minutes_per_day + 1, ]
  data.frame(x = minutes / 60, y = gates[, 1], compute_band(gates[, -1, drop = FALSE]))
}

# The 95% interval of each row of `curves`.
compute_band <- function(curves) {
  bounds <- apply(curves, 1, stats::quantile, c(0.025, 0.975), names = FALSE)
  data.frame(lower = bounds[1, ], upper = bounds[2, ])
}
