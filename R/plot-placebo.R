#' @rdname run.placebo.test
#' @param x The result.
#' @param type `"histogram"` draws the real p-values beside the placebos'. `"qq"` draws each
#'   weather's against uniform quantiles, down to 1e-20.
#' @param ... Not used.
#' @export
plot.FIT_placebo_test <- function(x, type = "histogram", ...) {
  check_choice(type, "type", c("histogram", "qq"))
  data <- check_plot_data(x$genes[!is.na(x$genes$p.value), ], "no gene has a p-value")
  data$kind <- factor(data$weather == "real", c(TRUE, FALSE), c("Real weather", "Placebo weather"))
  subtitle <- sprintf(
    "p <= 0.05 in %.1f%% of %d genes; in %.1f%% under %s",
    100 * x$rates$p.05[1], x$rates$n[1], 100 * mean(x$rates$p.05[-1]),
    cli::pluralize("{length(x$placebos)} placebo{?s}")
  )
  plot <- if (type == "qq") plot_p_value_quantiles(data) else plot_p_value_histograms(data)
  plot +
    ggplot2::scale_colour_manual(
      NULL, values = unname(plot_colours[c("orange", "blue")]), aesthetics = c("colour", "fill")
    ) +
    ggplot2::labs(title = "P-values of a response to the weather", subtitle = subtitle) +
    theme_fit()
}

plot_p_value_histograms <- function(data) {
  data$weight <- 1 / tabulate(data$kind)[data$kind]
  ggplot2::ggplot(data, ggplot2::aes(.data$p.value, weight = .data$weight, fill = .data$kind)) +
    ggplot2::geom_histogram(breaks = histogram_breaks, show.legend = FALSE) +
    ggplot2::geom_hline(yintercept = 1 / histogram_bin_count, linetype = "dashed") +
    ggplot2::facet_wrap("kind") +
    ggplot2::scale_y_continuous("Genes", labels = format_percent) +
    ggplot2::labs(x = "p-value")
}

plot_p_value_quantiles <- function(data) {
  data <- data[order(data$weather, data$p.value), ]
  gene_counts <- tabulate(data$weather)
  data$expected <- -log10((sequence(gene_counts) - 0.5) / rep(gene_counts, gene_counts))
  data$observed <- -log10(pmax(data$p.value, 1e-20))
  ggplot2::ggplot(data, ggplot2::aes(.data$expected, .data$observed, colour = .data$kind)) +
    ggplot2::geom_abline(linetype = "dashed") +
    ggplot2::geom_point(size = 0.9) +
    ggplot2::expand_limits(x = 0, y = 0) +
    ggplot2::labs(x = "Expected -log10(p)", y = "Observed -log10(p)")
}
