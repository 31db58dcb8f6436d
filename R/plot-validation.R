#' @rdname cross.validate
#' @param x The result.
#' @param type `"pairs"`, the default for several recipes, or `"distributions"`, as in
#'   [score.plot()]. `"groups"` shows the error in each held-out group.
#' @param score By default `"r.squared"`, or `"mse"` for groups.
#' @param ... Not used.
#' @export
plot.FIT_validation <- function(x, type = NULL, score = NULL, ...) {
  if (is.null(type)) type <- if (length(unique(x$scores$recipe)) > 1) "pairs" else "distributions"
  check_choice(type, "type", c("distributions", "pairs", "groups"))
  plot <- if (type == "groups") {
    plot_groups(x$group.scores, check_choice(c(score, "mse")[1], "score", c("mse", "mae")))
  } else {
    sets <- split(x$scores, as_factor_in_order(x$scores$recipe))
    score.plot(sets, score = c(score, "r.squared")[1], type = type)
  }
  plot + ggplot2::labs(title = paste("Held out by", x$by))
}

plot_groups <- function(scores, score) {
  scores$recipe <- as_factor_in_order(scores$recipe)
  groups <- levels(scores$group)
  ggplot2::ggplot(scores, ggplot2::aes(.data$group, .data[[score]])) +
    ggplot2::geom_col(fill = plot_colours[["blue"]], width = 0.7, na.rm = TRUE) +
    ggplot2::facet_wrap("recipe", ncol = 1) +
    ggplot2::scale_x_discrete(NULL, breaks = groups[thin_indices(length(groups), 25)]) +
    ggplot2::labs(y = score_titles[[score]]) +
    theme_fit() +
    ggplot2::theme(axis.text.x = ggplot2::element_text(angle = 45, hjust = 1))
}

#' @rdname resample.models
#' @param x The result.
#' @param type `"intervals"` draws those of every parameter, and `"period"`, `"threshold"`,
#'   `"gate.phase"` or `"clock.phase"` of one. `"factors"` and `"terms"` draw the selection
#'   frequencies.
#' @param genes The genes to draw. By default the 30 that most often respond.
#' @param ... Not used.
#' @export
plot.FIT_resamples <- function(x, type = "intervals", genes = NULL, ...) {
  check_choice(type, "type", c("intervals", "factors", "terms", resampled_parameters))
  known <- x$intervals$gene
  if (length(genes) == 0) genes <- known[sort(utils::head(order(x$factors[known, "none"]), 30))]
  genes <- unique(as.character(genes))
  absent <- setdiff(genes, known)
  if (length(absent)) abort("gene", "The resamples have no gene {format_values(absent)}.")
  plot <- if (!type %in% c("factors", "terms")) {
    measures <- if (type == "intervals") resampled_parameters else type
    plot_intervals(x$intervals[match(genes, known), ], measures) +
      ggplot2::labs(
        title = sprintf("Median and %g%% of the runs", 100 * x$settings$level),
        caption = "A weak response is absent from most runs. rank.genes() gives its intervals."
      )
  } else {
    plot_frequencies(x[[type]][genes, , drop = FALSE]) +
      ggplot2::labs(title = "Selection frequency")
  }
  gene_count <- length(unique(plot$data[[if (is.null(plot$data$row)) "gene" else "row"]]))
  counts <- sprintf("%d runs; %d of %d genes", ncol(x$draws), gene_count, length(known))
  plot + ggplot2::labs(y = NULL, subtitle = counts)
}

plot_frequencies <- function(frequencies) {
  data <- data.frame(
    gene = factor(rownames(frequencies), rev(rownames(frequencies))),
    choice = rep(as_factor_in_order(colnames(frequencies)), each = nrow(frequencies)),
    frequency = c(frequencies)
  )
  data$label <- ifelse(is.na(data$frequency), "failed", sprintf("%.0f%%", 100 * data$frequency))
  ggplot2::ggplot(data, ggplot2::aes(.data$choice, .data$gene)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$frequency), colour = "white") +
    ggplot2::geom_text(ggplot2::aes(label = .data$label), size = 3) +
    ggplot2::scale_fill_gradient(
      low = "grey97", high = plot_colours[["orange"]], limits = 0:1, na.value = "white",
      guide = "none"
    ) +
    ggplot2::scale_x_discrete(NULL, position = "top") +
    theme_fit() +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}
