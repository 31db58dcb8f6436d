#' Plot the checks or the estimated attributes of samples
#'
#' For [check.samples()], draws estimated against recorded time and age, the probability of the
#' recorded genotype, and noise against library size, with the suspects marked. For
#' [estimate.attributes()], draws each sample's time of day and age, with intervals.
#'
#' @param x From [check.samples()] or [estimate.attributes()].
#' @param ... Not used.
#' @returns A ggplot.
#' @export
plot.FIT_sample_check <- function(x, ...) {
  data <- tabulate_check_panels(x)
  data <- check_plot_data(data[!is.na(data$y), ], "no sample has values")
  suspects <- data[data$is_suspect, ]
  named <- suspects[stats::ave(suspects$y, suspects$panel, FUN = seq_along) <= 10, ]
  diagonals <- unique(data[data$reason %in% c("time", "age"), "panel", drop = FALSE])
  diagonals$slope <- rep(1, nrow(diagonals))
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_abline(
      ggplot2::aes(intercept = 0, slope = .data$slope), diagonals, linetype = "dashed"
    ) +
    ggplot2::geom_point(colour = plot_colours[["blue"]], alpha = 0.35, size = 1) +
    ggplot2::geom_point(data = suspects, colour = plot_colours[["red"]], shape = 17, size = 2.2) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$sample), named, size = 2.8, hjust = "inward", vjust = -0.8,
      check_overlap = TRUE
    ) +
    ggplot2::facet_wrap("panel", scales = "free", ncol = 2) +
    ggplot2::scale_y_continuous(NULL, expand = ggplot2::expansion(c(0.05, 0.12))) +
    ggplot2::labs(
      x = NULL, title = "Sample check",
      subtitle = cli::pluralize("{sum(x$is.suspect)} of {nrow(x)} sample{?s} suspect (triangles)")
    ) +
    theme_fit()
}

# A row for each sample and reason.
tabulate_check_panels <- function(checks) {
  has_depth <- !anyNA(checks$library.size)
  row <- seq_len(nrow(checks))
  make_panel <- function(reason, panel, x, y) {
    is_suspect <- grepl(reason, checks$reason, fixed = TRUE)
    data.frame(sample = checks$sample, reason, panel, x, y, is_suspect)
  }
  time <- checks$time.of.day + wrap_hours(checks$time.of.day.estimate - checks$time.of.day)
  data <- rbind(
    make_panel("time", "Time of day (h): estimated against recorded", checks$time.of.day, time),
    make_panel("age", "Age: estimated against recorded", checks$age, checks$age.estimate),
    make_panel(
      "genotype", "Probability of the recorded genotype, by row", row, checks$type.probability
    ),
    make_panel(
      "quality", if (has_depth) "Noise against log10 library size" else "Noise, by row",
      if (has_depth) log10(pmax(checks$library.size, 1)) else row, checks$noise
    )
  )
  replace(data, "panel", list(as_factor_in_order(data$panel)))
}

#' @rdname plot.FIT_sample_check
#' @export
plot.FIT_attribute_estimates <- function(x, ...) {
  data <- as.data.frame(x)[!is.na(x$time.of.day), ]
  check_plot_data(data, "no sample has an estimated time of day")
  has_age <- !anyNA(data$age)
  if (!has_age) data[c("age", "age.lower", "age.upper")] <- seq_len(nrow(data))
  grey <- plot_colours[["grey"]]
  ggplot2::ggplot(data, ggplot2::aes(.data$time.of.day, .data$age)) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$time.of.day.lower, xmax = .data$time.of.day.upper),
      colour = grey, alpha = 0.5
    ) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$age.lower, ymax = .data$age.upper), colour = grey, alpha = 0.5
    ) +
    ggplot2::geom_point(colour = plot_colours[["blue"]]) +
    ggplot2::scale_x_continuous("Estimated time of day", seq(0, 24, 6), labels = format_hours) +
    ggplot2::coord_cartesian(xlim = c(0, 24)) +
    ggplot2::labs(
      y = if (has_age) "Estimated age" else "Sample", title = "Attributes estimated from expression"
    ) +
    theme_fit()
}
