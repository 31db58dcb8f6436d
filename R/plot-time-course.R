# One gene's expression, weather and terms over time.

plot_time_course <- function(model, expression, attribute, weather, samples, night) {
  check_night(night)
  observed <- if (!is.null(expression)) {
    select_genes(match_samples(expression, attribute)$expression, model@gene, "expression")
  }
  rows <- select_plot_rows(attribute$data, samples)
  legible <- if (is.null(samples)) select_legible_samples(attribute, weather)
  if (!is.null(legible)) rows <- legible$rows
  shown <- convert.attribute(attribute, rows)
  values <- compute_term_contributions(model, shown, weather)
  axis <- lay_out_time_axis(shift_to_weather_zone(shown, weather))
  responding <- split_responses(model)
  weather_titles <- sprintf("Weather:\n%s", vapply(responding, methods::slot, "", "env"))
  titles <- make.unique(c(colnames(values), weather_titles))
  panels <- factor(titles, unique(c(titles[1], titles[-seq_len(ncol(values))], titles)))
  term_panels <- panels[seq_len(ncol(values))]
  data <- data.frame(axis$samples, y = c(values), panel = rep(term_panels, each = length(rows)))
  points <- if (!is.null(observed)) data.frame(axis$samples, y = observed[rows], panel = panels[1])
  ranges <- compute_min_axis_ranges(values, observed[rows], term_panels)
  facet <- ggplot2::facet_grid(panel ~ ., scales = "free_y", space = "free_y", switch = "y")
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$y)) +
    make_time_axis_layers(axis, night) +
    make_time_course_layers(data, points, any(get_term_matrix(list(model))[, genotype_terms])) +
    Map(
      make_weather_layers, responding, panels[-seq_along(term_panels)],
      MoreArgs = list(axis, shown, weather)
    ) +
    ggplot2::geom_blank(data = ranges) +
    set_panel_heights(facet, 1 + seq_along(responding), proportion = 0.55) +
    ggplot2::scale_y_continuous(NULL, breaks = compute_sparse_breaks) +
    ggplot2::guides(y = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::labs(
      caption = if (!is.null(legible$caption)) paste(legible$caption, "Set `samples` for others.")
    ) +
    theme_time_panels()
}

# Samples x panels: the prediction, each term, and what an ensemble adds to its top member.
compute_term_contributions <- function(model, attribute, weather) {
  leading <- get_top_member(model)
  terms <- term_names[get_term_matrix(list(model))]
  panels <- vapply(terms, function(term) c(design_terms[[term]]$shape_of, term)[1], "")
  terms <- split(terms, as_factor_in_order(panels))
  titles <- override_by_name(stats::setNames(nm = names(terms)), c(
    age = "Age", genotype = "Genotype", clock = "Clock", ageClock = "Age x\nclock",
    env = "Response", ageEnv = "Age x\nresponse", season = "Season",
    seasonClock = "Season x\nclock", site = "Site", covariate = "Covariates"
  ))
  parts <- c(
    model, lapply(unname(terms), keep_terms, model = leading), list_second_models(list(model))
  )
  values <- prediction.matrix(parts, attribute, weather, threads = 1)
  colnames(values) <- c("Expression", titles, sprintf("Response to\n%s", model$second.env))
  if (!is_ensemble(model)) return(values)
  remainder <- values[, 1] - model@coefs[["intercept"]] - rowSums(values[, -1, drop = FALSE])
  cbind(values, "Rest of the\nensemble" = remainder)
}

# The panels have one scale, so that terms are comparable.
# Each spans at least a quarter of the largest.
compute_min_axis_ranges <- function(values, observed, panels) {
  ranges <- apply(rbind(values, c(NA, numeric(length(panels) - 1))), 2, range, na.rm = TRUE)
  ranges[, 1] <- range(ranges[, 1], observed, na.rm = TRUE)
  min_range <- max(ranges[2, ] - ranges[1, ]) / 4
  midpoints <- rep(colMeans(ranges), each = 2)
  y <- c(ranges, midpoints + c(-min_range, min_range) / 2)
  data.frame(x = 0, y, panel = rep(panels, each = 2))
}

# The fewest pretty breaks that put two within `limits`.
compute_sparse_breaks <- function(limits) {
  find_breaks <- function(n) Filter(function(x) x >= limits[1] && x <= limits[2], pretty(limits, n))
  Find(function(breaks) length(breaks) > 1, lapply(1:5, find_breaks))
}

make_weather_layers <- function(model, panel, axis, attribute, weather) {
  readings <- place_readings(axis, align_model_weather(model, attribute, weather))
  threshold <- tabulate_models(list(model))$threshold
  c(
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$y), data.frame(y = threshold, panel), linetype = "dotted"
    ),
    make_reading_layers(readings, panel)
  )
}

make_time_course_layers <- function(predicted, observed, by_genotype) {
  is_dense <- sum(predicted$panel == predicted$panel[1]) > max_sparse_sample_count
  # More than four line types are indistinguishable.
  is_dashed <- by_genotype && nlevels(predicted$genotype) %in% 2:4
  if (!by_genotype) predicted$genotype <- predicted$genotype[1]
  # Plants of several ages may be sampled at once, and the line takes their mean.
  predicted$run <- paste(predicted$run, predicted$genotype)
  joined <- stats::aggregate(y ~ x + run + genotype + panel, predicted, mean)
  joined <- joined[stats::ave(joined$x, joined$run, joined$panel, FUN = length) > 1, ]
  # Among many samples, a prediction that a line passes through gets no point.
  if (is_dense) predicted <- predicted[!predicted$run %in% joined$run, ]
  lines <- ggplot2::aes(
    group = .data$run, linetype = if (is_dashed) .data$genotype else if (nrow(joined)) " "
  )
  red <- plot_colours[["red"]]
  list(
    if (!is.null(observed)) make_sample_layers(observed, "Observed", is_dense),
    ggplot2::geom_line(lines, joined, colour = red, linewidth = if (is_dense) 0.4 else 0.5),
    ggplot2::scale_linetype("Predicted"),
    ggplot2::geom_point(data = predicted, colour = red, size = 0.9, na.rm = TRUE)
  )
}
