#' @rdname test.terms
#' @param type `"estimates"` draws the best genes' intervals, `"phases"` the amplitude and phase of
#'   each supported clock, and `"p.values"` their histograms.
#' @export
plot.FIT_terms <- function(x, type = "estimates", n = 12, ...) {
  check_choice(type, "type", c("estimates", "phases", "p.values"))
  check_number(n, "n", min = 1, whole = TRUE)
  columns <- c("gene", "term", make_interval_names("phase"), "estimate", "lower", "upper")
  check_plot_columns(x, c(columns, "p.value", "status", "note"))
  table <- check_plot_data(as.data.frame(x)[!is.na(x$p.value), ], "no term is testable")
  untestable <- setdiff(x$term, table$term)
  table$panel <- label_term_panels(table)
  plot <- switch(type,
    estimates = plot_term_estimates(table, n),
    phases = plot_term_phases(table),
    p.values = plot_term_p_values(table)
  )
  caption <- if (length(untestable)) paste("Not testable:", toString(untestable))
  plot + ggplot2::labs(caption = caption) + theme_fit()
}

label_term_panels <- function(table) {
  terms <- as_factor_in_order(table$term)
  counts <- tapply(table$status == term_statuses[["supported"]], terms, sum)
  factor(terms, labels = sprintf("%s: %d of %d supported", levels(terms), counts, tabulate(terms)))
}

plot_term_estimates <- function(table, gene_count) {
  table <- check_plot_data(table[!is.na(table$estimate), ], "no term has an estimate")
  table <- table[order(table$panel, table$p.value), ]
  is_truncated <- max(tabulate(table$panel)) > gene_count
  table <- table[data.table::rowid(table$panel) <= gene_count, ]
  add_unit <- function(rows) {
    paste0(rows$panel[1], "\n", wrap_text(describe_term_unit(rows$note), 32))
  }
  table$panel <- droplevels(table$panel)
  levels(table$panel) <- vapply(split(table, table$panel), add_unit, "")
  table$row <- factor(seq_len(nrow(table)), rev(seq_len(nrow(table))))
  colours <- stats::setNames(plot_colours[c("blue", "grey")], term_statuses[1:2])
  ggplot2::ggplot(table, ggplot2::aes(
    .data$estimate, .data$row, xmin = .data$lower, xmax = .data$upper, colour = .data$status
  )) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["grey"]]) +
    ggplot2::geom_pointrange(size = 0.25) +
    facet_panels(nlevels(table$panel)) +
    ggplot2::scale_x_continuous(breaks = function(limits) pretty(limits, 3)) +
    ggplot2::scale_y_discrete(NULL, labels = stats::setNames(table$gene, table$row)) +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    ggplot2::labs(
      x = "Effect on log2 expression, with its interval",
      title = if (is_truncated) "The genes of the lowest p-values" else "The terms of each gene"
    )
}

plot_term_phases <- function(table) {
  table <- table[table$status == term_statuses[["supported"]] & !is.na(table$phase), ]
  check_plot_data(table, "no gene has a supported clock with a phase")
  # An interval that passes midnight continues at the other edge.
  intervals <- table[rep(which(!is.na(table$phase.lower)), each = 3), ]
  bounds <- c("phase.lower", "phase.upper")
  intervals[bounds] <- lapply(intervals[bounds], function(x) pmin(pmax(x + c(-24, 0, 24), 0), 24))
  ggplot2::ggplot(table, ggplot2::aes(y = .data$estimate)) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$phase.lower, xmax = .data$phase.upper), intervals,
      colour = plot_colours[["orange"]], alpha = if (nrow(table) > 100) 0.25 else 0.7
    ) +
    ggplot2::geom_point(ggplot2::aes(x = .data$phase), colour = plot_colours[["blue"]], size = 1) +
    scale_x_hours("Time of the peak, with its interval") +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(y = "Amplitude (log2)", title = cli::pluralize("{nrow(table)} rhythmic gene{?s}"))
}

plot_term_p_values <- function(table) {
  ggplot2::ggplot(table, ggplot2::aes(.data$p.value)) +
    ggplot2::geom_histogram(breaks = histogram_breaks, fill = plot_colours[["blue"]]) +
    facet_panels(nlevels(table$panel)) +
    ggplot2::scale_y_continuous("Genes", breaks = compute_integer_breaks) +
    ggplot2::labs(x = "P-value", title = "The p-values of each term")
}
