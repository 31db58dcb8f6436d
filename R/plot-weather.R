# Weather over time, with its gaps.

#' @rdname FIT_weather
#' @export
plot.FIT_weather <- function(x, ...) {
  factors <- utils::head(x$entries, max_plotted_factors)
  series <- split_by_site(x$data)
  lines <- stack_weather_panels(series, factors, x, thin_weather_series)
  gaps <- stack_weather_panels(series, factors, x, function(time, values) {
    gaps <- find_gaps(values)
    data.frame(time = time[gaps$first] - x$data.step, end = time[gaps$last] + x$data.step)
  })
  has_sites <- !is.null(x$data[["site"]])
  subtitle <- c(
    if (nrow(gaps)) "Shading marks missing values" else "No values are missing",
    if (length(x$entries) > length(factors)) {
      sprintf("The first %d of %d factors", length(factors), length(x$entries))
    }
  )
  ggplot2::ggplot(lines, ggplot2::aes(.data$time, .data$value)) +
    # The outline keeps a short gap in a long series visible.
    ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$time, xmax = .data$end), gaps, inherit.aes = FALSE,
      ymin = -Inf, ymax = Inf, fill = plot_colours[["orange"]], alpha = 0.4,
      colour = plot_colours[["orange"]], linewidth = 0.2
    ) +
    ggplot2::geom_line(colour = plot_colours[["blue"]], linewidth = 0.3, na.rm = TRUE) +
    ggplot2::facet_grid(
      rows = ggplot2::vars(.data$factor), cols = if (has_sites) ggplot2::vars(.data$site),
      scales = "free", switch = "y", labeller = ggplot2::label_wrap_gen(16)
    ) +
    ggplot2::labs(
      title = sprintf("Weather, every %d min", x$data.step), y = NULL,
      subtitle = paste(subtitle, collapse = ". "), x = label_weather_axis(x$zone)
    ) +
    theme_fit() +
    ggplot2::theme(
      strip.placement = "outside", strip.text.y.left = ggplot2::element_text(angle = 0)
    )
}

max_plotted_factors <- 8

# A line has at most this many bins, which is more than a figure has pixels.
max_weather_bins <- 2000

label_weather_axis <- function(zone) {
  if (is.null(zone)) return("Days from time 0")
  if (is.na(zone)) "Time" else sprintf("Time (%s)", format_zone(zone))
}

# Stacks `make_rows(time, values)` for each factor and site, with times in the units of the axis.
stack_weather_panels <- function(series, factors, weather, make_rows) {
  panels <- expand.grid(factor = seq_along(factors), site = seq_along(series))
  rows <- data.table::setDF(data.table::rbindlist(idcol = "panel", .mapply(function(factor, site) {
    make_rows(series[[site]]$time, series[[site]][[factors[factor]]])
  }, panels, NULL)))
  rows$factor <- factor(factors, factors)[panels$factor[rows$panel]]
  rows$site <- names(series)[panels$site[rows$panel]]
  for (name in intersect(c("time", "end"), names(rows))) {
    rows[[name]] <- if (is.null(weather$zone)) {
      rows[[name]] / minutes_per_day
    } else {
      as_date_time(to_local(rows[[name]], weather$zone))
    }
  }
  rows
}

# Keeps each bin's lowest and highest value, and both ends of each gap, so the line looks the same.
thin_weather_series <- function(time, values) {
  rows <- seq_along(values)
  if (length(rows) > 2 * max_weather_bins) {
    bin <- ceiling(rows / length(rows) * max_weather_bins)
    ranked <- order(bin, values, na.last = NA)
    is_extreme <- !duplicated(bin[ranked]) | !duplicated(bin[ranked], fromLast = TRUE)
    gaps <- find_gaps(values)
    edges <- intersect(c(gaps$first - 1, gaps$first, gaps$last + 1), rows)
    rows <- sort(unique(c(ranked[is_extreme], edges)))
  }
  data.frame(time = time[rows], value = values[rows])
}
