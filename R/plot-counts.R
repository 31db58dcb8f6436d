# The mean-variance trend of convert.counts().

#' @rdname convert.counts
#' @export
plot.FIT_counts <- function(x, ...) {
  ggplot2::ggplot(x$trend, ggplot2::aes(.data$log.count)) +
    ggplot2::geom_point(ggplot2::aes(y = .data$sqrt.sd), size = 0.7, alpha = 0.3) +
    ggplot2::geom_line(ggplot2::aes(y = .data$fit), colour = plot_colours[["red"]], linewidth = 1) +
    ggplot2::labs(
      title = "Mean-variance trend", subtitle = "A point for each gene, and the LOWESS curve",
      x = "Mean log2 count", y = "Square root of the residual standard deviation"
    ) +
    theme_fit()
}
