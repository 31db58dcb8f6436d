#' @rdname rank.genes
#' @param type `"volcano"` draws each effect against its p-value. `"intervals"` is a forest plot of
#'   effect, period and threshold.
#' @param n The number of genes to name: by default 5 in each panel of a volcano plot, or 25.
#' @export
plot.FIT_ranking <- function(x, type = "volcano", n = NULL, ...) {
  check_choice(type, "type", c("volcano", "intervals"))
  if (is.null(n)) n <- if (type == "volcano") 5 else 25
  check_number(n, "n", min = 0, whole = TRUE)
  measures <- c("effect", if (type == "intervals") c("period", "threshold"))
  check_plot_columns(x, c("gene", "env", "p.value", sapply(measures, make_interval_names)))
  table <- check_plot_data(as.data.frame(x)[!is.na(x$effect), ], "no response passes the FDR")
  title <- cli::pluralize("{nrow(table)} response{?s} to the weather")
  if (type == "volcano") return(plot_volcano(table, n) + ggplot2::labs(title = title))
  shown <- check_plot_data(utils::head(table, n), "`n` is 0")
  plot_intervals(shown, measures) +
    ggplot2::labs(title = if (nrow(table) > n) sprintf("The first %d of %s", n, title) else title)
}

plot_volcano <- function(table, label_count) {
  table$evidence <- to_evidence(table$p.value)
  table <- table[order(-table$evidence), ]
  counts <- sort(table(table$env), decreasing = TRUE)
  table$panel <- factor(table$env, names(counts), sprintf("%s (%d)", names(counts), counts))
  is_dense <- max(counts) > 100
  labelled <- table[data.table::rowid(table$env) <= label_count, ]
  # A few very wide intervals would compress the effects.
  x_limit <- 1.4 * max(abs(table$effect))
  ggplot2::ggplot(table, ggplot2::aes(.data$effect, .data$evidence)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["grey"]]) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$effect.lower, xmax = .data$effect.upper),
      colour = plot_colours[["orange"]], alpha = if (is_dense) 0.25 else 0.7
    ) +
    make_volcano_labels(labelled, x_limit) +
    ggplot2::geom_point(colour = plot_colours[["blue"]], size = if (is_dense) 0.6 else 1.4) +
    ggplot2::facet_wrap("panel") +
    ggplot2::scale_y_log10("-log10(p), on a log scale", expand = c(0.05, 0, 0.1, 0)) +
    ggplot2::coord_cartesian(xlim = c(-x_limit, x_limit)) +
    ggplot2::labs(x = "Effect with its interval: log2 fold change from low to high values") +
    theme_fit()
}

# Each label starts at the panel's edge on its point's side, away from the dense centre, and moves
# only vertically. Labels are repelled when the plot is drawn, so they suit the device's size.
make_volcano_labels <- function(labelled, x_limit) {
  is_right <- labelled$effect > 0
  ggrepel::geom_text_repel(
    ggplot2::aes(label = .data$gene), labelled, size = 2.5, direction = "y",
    nudge_x = ifelse(is_right, 1, -1) * 1.1 * x_limit - labelled$effect, box.padding = 0.1,
    max.overlaps = Inf, min.segment.length = 0, segment.colour = "grey45", segment.size = 0.2,
    bg.color = "white", seed = 1
  )
}
