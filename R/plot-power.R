#' @rdname estimate.power
#' @param x The result. `plot()` draws its power against the cost, with a dashed line at 80%.
#' @export
plot.FIT_power <- function(x, ...) {
  data <- check_plot_data(as.data.frame(x), "there is no design")
  data$effect <- as_factor_in_order(paste("Effect", signif(data$effect, 3), "(log2 SD)"))
  data$design <- as_factor_in_order(data$design)
  design_count <- nlevels(data$design)
  # Designs of equal cost are drawn side by side.
  has_ties <- anyDuplicated(data[c("effect", "cost")]) > 0
  position <- if (has_ties) ggplot2::position_dodge(0.04 * max(data$cost)) else "identity"
  colours <- c(unname(plot_colours[c("blue", "orange", "red")]), "black")
  ggplot2::ggplot(data, ggplot2::aes(
    .data$cost, .data$power, ymin = .data$power.lower, ymax = .data$power.upper,
    colour = .data$design, shape = .data$design
  )) +
    ggplot2::geom_hline(yintercept = 0.8, linetype = "dashed", colour = plot_colours[["grey"]]) +
    ggplot2::geom_pointrange(position = position) +
    ggplot2::facet_wrap("effect") +
    ggplot2::scale_colour_manual(NULL, values = rep_len(colours, design_count)) +
    ggplot2::scale_shape_manual(NULL, values = rep_len(c(16, 17, 15, 18, 4), design_count)) +
    ggplot2::scale_y_continuous("Power", limits = c(0, 1), labels = format_percent) +
    ggplot2::expand_limits(x = 0) +
    ggplot2::labs(
      x = if (all(data$cost == data$samples)) "Samples" else "Cost",
      title = "Power to find a response to the weather"
    ) +
    theme_fit() +
    ggplot2::theme(legend.position = "right")
}
