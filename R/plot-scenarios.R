#' Plot seasons under several weathers
#'
#' Draws the predictions of [compare.scenarios()], or the changes between them.
#'
#' @param x From [compare.scenarios()].
#' @param type
#' * `"curves"`: each scenario's daily mean, with a band for an hourly result's daily range.
#' * `"heatmap"`: an hourly result by day and hour, about the gene's mean in the baseline.
#' * `"differences"`: the same for each scenario's difference from the baseline.
#' * `"changes"`: the change in each gene's seasonal mean, with its two intervals.
#' @param genes The names of up to 60 genes. By default those with the largest changes.
#' @param ... Not used.
#' @returns A ggplot.
#' @export
plot.FIT_scenarios <- function(x, type = "curves", genes = NULL, ...) {
  check_choice(type, "type", names(default_scenario_gene_counts))
  scenarios <- dimnames(x$predictions)[[3]]
  if (type %in% c("differences", "changes") && length(scenarios) == 1) {
    abort("plot", "A plot of {type} needs two or more scenarios.")
  }
  if (is.null(genes)) {
    genes <- union(x$changes$gene[order(-abs(x$changes$change))], colnames(x$predictions))
    genes <- utils::head(genes, default_scenario_gene_counts[[type]])
  }
  genes <- check_scenario_genes(x, genes)
  if (length(genes) > max_scenario_plot_genes) {
    abort_invalid_argument(genes, "genes", paste("at most", max_scenario_plot_genes, "names"))
  }
  data <- as.data.frame(x, what = if (type == "changes") type else "predictions", genes = genes)
  data$gene <- factor(data$gene, genes)
  data$scenario <- factor(data$scenario, scenarios)
  plot <- switch(type,
    curves = plot_season_curves(data),
    changes = plot_seasonal_changes(data, x$level),
    plot_season_heatmap(data, type == "differences")
  )
  plot + theme_fit()
}

default_scenario_gene_counts <- c(curves = 4, heatmap = 3, differences = 3, changes = 20)

max_scenario_plot_genes <- 60

# The baseline is dark grey, and a scenario has the same colour in every plot.
scale_colour_scenarios <- function(scenarios) {
  colours <- if (length(scenarios) <= 4) {
    c(plot_colours[c("red", "blue")], "#009E73")
  } else {
    grDevices::hcl.colors(length(scenarios) - 1, "Dark 3")
  }
  colours <- stats::setNames(c("grey25", colours)[seq_along(scenarios)], scenarios)
  ggplot2::scale_colour_manual(NULL, values = colours, aesthetics = c("colour", "fill"))
}

plot_season_curves <- function(data) {
  check_plot_data(data[!is.na(data$expression), ], "these genes have no predictions")
  hour_count <- max(length(unique(data$hour)), 1)
  values <- matrix(data$expression, hour_count)
  days <- data.frame(
    data[seq(1, nrow(data), hour_count), c("gene", "scenario", "day")], mean = colMeans(values),
    lower = apply(values, 2, min), upper = apply(values, 2, max)
  )
  ggplot2::ggplot(days, ggplot2::aes(.data$day, .data$mean)) +
    list(if (hour_count > 1) {
      ggplot2::geom_ribbon(
        ggplot2::aes(ymin = .data$lower, ymax = .data$upper, fill = .data$scenario), alpha = 0.12,
        na.rm = TRUE
      )
    }) +
    ggplot2::geom_line(
      ggplot2::aes(colour = .data$scenario, linewidth = .data$scenario), na.rm = TRUE
    ) +
    # A wider baseline stays visible under a scenario that equals it.
    ggplot2::scale_discrete_manual(
      "linewidth", name = NULL, values = c(1.1, rep(0.5, nlevels(data$scenario) - 1))
    ) +
    ggplot2::facet_wrap("gene", scales = "free_y") +
    scale_colour_scenarios(levels(data$scenario)) +
    ggplot2::labs(
      x = "Days after planting", y = "Predicted expression",
      caption = if (hour_count > 1) "Lines are daily means, and bands each day's range"
    )
}

# The rows of `data` are in the order of the array of predictions, so the baseline's come first.
plot_season_heatmap <- function(data, shows_differences) {
  if (is.null(data$hour)) abort("plot", "A heat map needs {.code resolution = \"hour\"}.")
  is_baseline <- as.integer(data$scenario) == 1
  reference <- data$expression[is_baseline]
  if (!shows_differences) {
    reference <- tapply(reference, data$gene[is_baseline], mean, na.rm = TRUE)[data$gene]
  }
  data$deviation <- data$expression - c(reference)
  data <- data[!is.na(data$deviation) & !(shows_differences & is_baseline), ]
  title <- if (shows_differences) "Difference from %s" else "Deviation from the gene's mean in %s"
  check_plot_data(data, "these genes have no predictions")
  ggplot2::ggplot(data, ggplot2::aes(.data$day, .data$hour, fill = .data$deviation)) +
    ggplot2::geom_tile(width = 1, height = 1) +
    ggplot2::facet_grid(gene ~ scenario) +
    ggplot2::scale_fill_gradient2(
      sprintf(title, levels(data$scenario)[1]), low = plot_colours[["blue"]], mid = "grey97",
      high = plot_colours[["red"]], guide = ggplot2::guide_colourbar(barwidth = 9)
    ) +
    ggplot2::scale_x_continuous("Days after planting", expand = c(0, 0)) +
    ggplot2::scale_y_continuous(
      "Time of day", breaks = seq(0, 18, 6), labels = format_hours, expand = c(0, 0)
    )
}

plot_seasonal_changes <- function(data, level) {
  data <- check_plot_data(data[!is.na(data$change), ], "these genes have no predictions")
  dodge <- ggplot2::position_dodge(0.6)
  ggplot2::ggplot(data, ggplot2::aes(.data$change, .data$gene, colour = .data$scenario)) +
    ggplot2::geom_vline(xintercept = 0, linewidth = 0.3) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$change.lower, xmax = .data$change.upper), position = dodge,
      orientation = "y", na.rm = TRUE
    ) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$expected.lower, xmax = .data$expected.upper), position = dodge,
      orientation = "y", linewidth = 1.3, na.rm = TRUE
    ) +
    ggplot2::geom_point(position = dodge, size = 2) +
    ggplot2::scale_y_discrete(NULL, limits = rev) +
    scale_colour_scenarios(levels(data$scenario)) +
    ggplot2::labs(
      x = paste("Change in the seasonal mean from", levels(data$scenario)[1]),
      caption = paste(
        format_percent(level),
        "intervals: thick for the expected change, thin with a season's noise"
      )
    )
}
