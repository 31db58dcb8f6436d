# Forest plots: a row for each gene, and a column of intervals for each parameter.

interval_titles <- c(
  effect = "Effect (log2)", period = "Period", threshold = "Threshold", gate.phase = "Gate's phase",
  clock.phase = "Clock's peak"
)

# `table` has a `gene`, an `env`, and each of `measures` with its `.lower` and `.upper` end. A
# measure may have a `.status` too.
plot_intervals <- function(table, measures) {
  table$row <- seq_len(nrow(table))
  data <- do.call(rbind, lapply(measures, stack_intervals, table))
  reason <- paste("these genes have no", paste(measures, collapse = " or "))
  data <- check_plot_data(data[!is.na(data$median), ], reason)
  data$panel <- as_factor_in_order(data$panel)
  data$env <- factor(data$env, union(setdiff(table$env, "none"), "none"))
  data$row <- factor(data$row, rev(table$row))
  # An interval across midnight is drawn as two segments.
  crosses_midnight <- data$lower > data$upper
  segments <- rbind(data, data[crosses_midnight, ])
  segments$upper[which(crosses_midnight)] <- 24
  segments$lower[-seq_along(crosses_midnight)] <- 0
  labels <- data[!is.na(data$label), ]
  facet <- ggplot2::facet_grid(env ~ panel, scales = "free", space = "free_y")
  ggplot2::ggplot(data, ggplot2::aes(y = .data$row)) +
    list(if ("effect" %in% measures) {
      zeros <- data.frame(x = 0, panel = data$panel[data$measure == "effect"][1])
      ggplot2::geom_vline(ggplot2::aes(xintercept = .data$x), zeros, linewidth = 0.3)
    }) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper, colour = .data$status), segments,
      linewidth = 1.5
    ) +
    ggplot2::geom_point(ggplot2::aes(.data$median), size = 1.2) +
    list(if (nrow(labels)) {
      ggplot2::geom_text(ggplot2::aes(1.05, label = .data$label), labels, hjust = 0, size = 2.3)
    }) +
    ggplot2::scale_colour_manual(
      NULL, breaks = c("edge", "undetermined"),
      labels = c("At the edge of the data", "Undetermined"),
      values = c(determined = plot_colours[["orange"]], edge = "#56B4E9", undetermined = "grey75")
    ) +
    ggplot2::scale_y_discrete(NULL, labels = function(row) table$gene[as.integer(row)]) +
    set_x_scales(facet, lapply(data$measure[!duplicated(data$panel)], scale_x_measure)) +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::labs(x = NULL) +
    theme_fit() +
    ggplot2::theme(
      strip.text.y = ggplot2::element_text(angle = 0, hjust = 0),
      panel.background = ggplot2::element_rect(fill = NA, colour = plot_colours[["grey"]])
    )
}

# Periods are on the log scale. Thresholds of several factors have different units, so each factor's
# are scaled to 0 to 1, and get a `label` with their numbers.
stack_intervals <- function(measure, table) {
  bounds <- stats::setNames(table[make_interval_names(measure)], c("median", "lower", "upper"))
  panel <- interval_titles[[measure]]
  label <- NA_character_
  status <- table[[paste0(measure, ".status")]]
  if (is.null(status)) status <- "determined"
  if (measure == "period") bounds <- log10(bounds)
  if (measure == "threshold" && length(unique(table$env[!is.na(bounds$median)])) > 1) {
    label <- do.call(sprintf, c("%s (%s to %s)", unname(lapply(bounds, describe_threshold))))
    limits <- lapply(split(unlist(bounds), table$env), compute_range)[table$env]
    bounds <- (bounds - vapply(limits, `[`, 0, 1)) / pmax(vapply(limits, diff, 0), 1e-9)
    measure <- "scaled.threshold"
  }
  data.frame(table[c("row", "env")], measure, panel, bounds, label, status)
}

scale_x_measure <- function(measure) {
  switch(measure,
    period = ggplot2::scale_x_continuous(
      breaks = log10(unname(period_breaks)), labels = names(period_breaks),
      limits = function(limits) range(limits, log10(c(60, minutes_per_day)))
    ),
    scaled.threshold = ggplot2::scale_x_continuous(breaks = NULL, limits = c(0, 2.7)),
    gate.phase = , clock.phase = ggplot2::scale_x_continuous(
      breaks = c(6, 12, 18), labels = format_hours, limits = c(0, 24)
    ),
    scale_x_panel()
  )
}
