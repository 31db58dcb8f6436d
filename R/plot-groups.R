#' @rdname compare.groups
#' @param x The result, or some of its rows.
#' @param gene The gene to plot. By default the one with the lowest p-value.
#' @param ... Not used.
#' @export
plot.FIT_group_comparison <- function(x, gene = NULL, expression = NULL, attribute = NULL, ...) {
  bind_study_arguments(c("expression", "attribute"))
  if (is.null(attr(x, "by"))) abort("plot", "{.arg x} needs all columns of {.fn compare.groups}.")
  if (is.null(gene)) gene <- x$gene[order(x$p.value)[1]]
  rows <- x[x$gene == check_string(gene, "gene"), ]
  rows <- rows[match(comparison_terms, rows$term), ]
  if (anyNA(rows$term)) {
    abort("gene", "{.arg x} does not have all four terms of the gene {format_values(gene)}.")
  }
  curves <- compute_group_curves(rows, attr(x, "ages"))
  curves <- check_plot_data(curves[!is.na(curves$y), ], "the gene has no estimates")
  if (is_study(expression)) expression <- get_study_expression(expression, gene)
  points <- if (!is.null(expression)) {
    average_by_group(expression, convert.attribute(attribute), gene, attr(x, "by"))
  }
  p_values <- stats::setNames(paste("p =", signif(rows$p.value, 2)), comparison_terms)
  titles <- c(
    age = "Age (days)", clock = "Time of day (hours)",
    weather = sprintf("Response to %s (sd)", rows$env[comparison_terms == "weather"])
  )
  titles[] <- paste(titles, p_values[names(titles)], sep = "\n")
  mapping <- ggplot2::aes(.data$x, .data$y, colour = .data$group, linetype = .data$group)
  facet <- ggplot2::facet_grid(~term, scales = "free_x", labeller = ggplot2::as_labeller(titles))
  x_scales <- list(age = scale_x_panel(), clock = scale_x_hours(NULL), weather = scale_x_panel())
  ggplot2::ggplot(curves, mapping) +
    ggplot2::geom_line(linewidth = 0.9) +
    (if (!is.null(points)) ggplot2::geom_point(data = points[points$term %in% curves$term, ])) +
    set_x_scales(facet, unname(x_scales[sort(unique(curves$term))])) +
    ggplot2::scale_colour_viridis_d(end = 0.8) +
    ggplot2::labs(
      title = wrap_text(gene, 60), x = NULL, y = "Expression", colour = attr(x, "by"),
      linetype = attr(x, "by"),
      subtitle = sprintf("Difference in mean: %s; in weather response: %s", p_values[["mean"]],
                         p_values[["weather"]])
    ) +
    theme_fit()
}

# `rows` are one gene's, in the order of `comparison_terms`.
compute_group_curves <- function(rows, ages) {
  groups <- sub("^estimate[.]", "", grep("^estimate[.]", names(rows), value = TRUE))
  hours <- seq(0, 24, 0.25)
  responses <- c(-1, 2)
  compute_curves <- function(group) {
    estimates <- stats::setNames(rows[[paste0("estimate.", group)]], comparison_terms)
    phase <- rows[[paste0("phase.", group)]][comparison_terms == "clock"]
    changes <- list(
      age = estimates[["age"]] * (ages - ages[["mean"]]),
      clock = estimates[["clock"]] * cospi((hours - phase) / 12),
      weather = estimates[["weather"]] * responses
    )
    data.frame(
      group = factor(group, groups), term = rep(names(changes), lengths(changes)),
      x = unname(c(ages, hours, responses)), y = estimates[["mean"]] + unname(unlist(changes))
    )
  }
  do.call(rbind, lapply(groups, compute_curves))
}

# Each group's mean expression in twelve ranges of age, and in each hour.
average_by_group <- function(expression, attribute, gene, by) {
  samples <- attribute$data
  y <- c(select_genes(match_samples(expression, attribute)$expression, gene, "expression"))
  group <- as_sorted_factor(get_complete_column(samples, by))
  hours <- get_minute_of_day(samples) / 60
  values <- data.frame(
    group, y, term = rep(c("age", "clock"), each = length(y)), x = c(samples$age, hours),
    bin = c(cut(samples$age, 12, labels = FALSE), floor(hours))
  )
  stats::aggregate(cbind(x, y) ~ group + term + bin, values, mean)
}
