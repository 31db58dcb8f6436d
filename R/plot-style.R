# The colours, theme and scales of all plots.

# Importing this pronoun would load ggplot2 along with FIT.
utils::globalVariables(".data")

# From Okabe and Ito's palette. Blue and orange differ in lightness too, for print.
plot_colours <- c(
  blue = "#0072B2", orange = "#E69F00", red = "#D55E00", grey = "grey65", pale = "grey91"
)

theme_fit <- function() {
  ggplot2::theme_minimal() +
    ggplot2::theme(
      legend.position = "bottom", panel.grid.minor = ggplot2::element_blank(),
      plot.title.position = "plot", panel.spacing = ggplot2::unit(1, "lines"),
      plot.margin = ggplot2::margin(6, 14, 6, 6), strip.clip = "off",
      plot.background = ggplot2::element_rect(fill = "white", colour = NA)
    )
}

as_factor_in_order <- function(x) factor(x, unique(x))

wrap_text <- function(text, width) paste(strwrap(text, width), collapse = "\n")

scale_x_hours <- function(name, last = 24) {
  hours <- seq(0, last, 6)
  ggplot2::scale_x_continuous(name, breaks = hours, labels = format_hours, limits = c(0, 24))
}

# A panel's own linear axis, for set_x_scales().
scale_x_panel <- function() ggplot2::scale_x_continuous(breaks = function(limits) pretty(limits, 4))

# Up to three panels in a row, and four in a square.
facet_panels <- function(panel_count) {
  ggplot2::facet_wrap("panel", nrow = if (panel_count > 3) 2 else 1, scales = "free")
}

# Gives each column or panel of `facet` its one of `x_scales`, which have no transformation.
set_x_scales <- function(facet, x_scales) {
  ggplot2::ggproto(NULL, facet, init_scales = function(layout, x_scale = NULL, ...) {
    scales <- facet$init_scales(layout, x_scale, ...)
    if (!is.null(x_scale)) scales$x <- lapply(x_scales, function(scale) scale$clone())
    scales
  })
}

# Makes the rows of `facet` at `indices` a `proportion` of the first row's height, whatever their
# range.
set_panel_heights <- function(facet, indices, proportion) {
  ggplot2::ggproto(NULL, facet, draw_panels = function(...) {
    table <- facet$draw_panels(...)
    rows <- sort(unique(table$layout$t[startsWith(table$layout$name, "panel")]))
    for (row in rows[indices]) table$heights[row] <- proportion * table$heights[rows[1]]
    table
  })
}

format_hours <- function(hours) paste0(hours, ":00")

# At most `max_label_count` evenly spaced indices among `label_count` labels.
thin_indices <- function(label_count, max_label_count) {
  seq(1, label_count, ceiling(label_count / max_label_count))
}

# In minutes.
period_breaks <- c(
  "1 min" = 1, "10 min" = 10, "1 h" = 60, "6 h" = 360, "1 d" = 1440, "3 d" = 4320, "14 d" = 20160,
  "60 d" = 86400
)

scale_x_period <- function() {
  list(
    ggplot2::scale_x_log10("Period", breaks = unname(period_breaks), labels = names(period_breaks)),
    ggplot2::expand_limits(x = c(60, minutes_per_day))
  )
}

compute_integer_breaks <- function(limits) unique(floor(pretty(limits)))

# The bins of a histogram from 0 to 1.
histogram_bin_count <- 20
histogram_breaks <- 0:histogram_bin_count / histogram_bin_count

# -log10(p), which stays finite for a p-value that underflowed to 0.
to_evidence <- function(p_values) -log10(pmax(p_values, .Machine$double.xmin))

check_plot_columns <- function(x, columns) {
  absent <- setdiff(columns, names(x))
  if (length(absent)) abort("column", "{.arg x} has no column {format_values(absent)}.")
}

check_plot_data <- function(data, reason) {
  if (nrow(data) == 0) abort("plot", "There is nothing to plot: {reason}.")
  data
}
