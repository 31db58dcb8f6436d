#' @rdname find.programmes
#' @param x The result.
#' @param type `"heatmap"` has a row for each gene, from the most typical, or beyond 200 genes for
#'   the mean of several. `"profiles"` draws each programme's mean.
#' @param envs The weather factors to draw. By default the two with the most genes.
#' @inheritParams plot.FIT_model
#' @export
plot.FIT_programmes <- function(x, type = "heatmap", envs = NULL, night = c(18, 6), ...) {
  check_choice(type, "type", c("heatmap", "profiles"))
  check_night(night)
  if (is.null(envs)) envs <- utils::head(x$envs, 2)
  envs <- unique(vapply(envs, check_choice, "", "envs", x$weather$entries, USE.NAMES = FALSE))
  legible <- select_legible_samples(convert.attribute(x$times), x$weather)
  attribute <- convert.attribute(x$times, legible$rows)
  for (name in c("profiles", "means")) x[[name]] <- x[[name]][legible$rows, , drop = FALSE]
  axis <- lay_out_time_axis(shift_to_weather_zone(attribute, x$weather))
  aligned <- align_samples(attribute, x$weather, envs, choose_time_step(x$weather))
  gene_counts <- ifelse(x$programmes$n == 1, "1 gene", paste(x$programmes$n, "genes"))
  panels <- as_factor_in_order(c(
    sprintf("Weather:\n%s", envs), sprintf("Programme %d\n%s", x$programmes$programme, gene_counts)
  ))
  programme_panels <- utils::tail(panels, nrow(x$programmes))
  make_layers <- if (type == "heatmap") make_heat_map_layers else make_profile_layers
  make_factor_layers <- function(env, panel) {
    make_reading_layers(place_readings(axis, aligned, env), panel)
  }
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    make_time_axis_layers(axis, night) +
    unlist(Map(make_factor_layers, envs, panels[seq_along(envs)]), use.names = FALSE) +
    make_layers(x, axis, programme_panels) +
    ggplot2::geom_vline(xintercept = axis$segments$x[-1], colour = "grey45", linewidth = 0.25) +
    set_y_breaks(
      ggplot2::facet_grid(panel ~ ., scales = "free_y", switch = "y"),
      has_breaks = type == "profiles" | !panels %in% programme_panels
    ) +
    ggplot2::labs(
      y = NULL, title = "Programmes of the genes that respond to the weather",
      subtitle = "Fitted response and daily rhythm, in standard deviations of each gene",
      caption = legible$caption
    ) +
    theme_time_panels()
}

# Gives sparse breaks to the rows of `facet` with `has_breaks`, and none to the others.
set_y_breaks <- function(facet, has_breaks) {
  ggplot2::ggproto(NULL, facet, init_scales = function(...) {
    scales <- facet$init_scales(...)
    for (index in seq_along(scales$y)) {
      scales$y[[index]]$breaks <- if (has_breaks[index]) compute_sparse_breaks else numeric()
    }
    scales
  })
}

# A 7-inch plot cannot resolve more.
max_heat_map_rows <- 200
max_heat_map_columns <- 500

make_heat_map_layers <- function(programmes, axis, panels) {
  row_counts <- pmin(programmes$programmes$n, ceiling(max_heat_map_rows / length(panels)))
  programme <- programmes$genes$programme
  sizes <- programmes$programmes$n
  rows <- (cumsum(row_counts) - row_counts)[programme] +
    ceiling(data.table::rowid(programme) * row_counts[programme] / sizes[programme])
  columns <- lay_out_columns(axis, max_heat_map_columns)
  values <- average_rows(
    t(average_rows(programmes$profiles, columns$index)), rows
  )
  cells <- data.frame(
    columns$edges[col(values), ], y = -sequence(row_counts)[row(values)], value = c(values),
    panel = rep(panels, row_counts)[row(values)]
  )
  list(
    ggplot2::geom_rect(
      ggplot2::aes(
        xmin = .data$left, xmax = .data$right, ymin = .data$y, ymax = .data$y + 1,
        fill = pmin(pmax(.data$value, -2.5), 2.5)
      ),
      cells, inherit.aes = FALSE
    ),
    ggplot2::scale_fill_gradient2(
      "Expression (z-score)", low = plot_colours[["blue"]], high = plot_colours[["red"]],
      limits = c(-2.5, 2.5), guide = ggplot2::guide_colourbar(barheight = 0.6, title.vjust = 1)
    )
  )
}

# Pools the samples of `axis` into about `max_count` columns at most: each sample's `index`, and the
# `edges` of each column, which lie midway between neighbours, or at the ends of its segment. On a
# calendar axis, a long gap between samples stays empty.
lay_out_columns <- function(axis, max_count) {
  index <- pool_axis_samples(axis, max_count)
  x <- c(average_rows(axis$samples$x, index))
  segment <- axis$samples$segment[match(seq_along(x), index)]
  midpoints <- (x[-1] + x[-length(x)]) / 2
  starts <- axis$segments$x[segment]
  ends <- starts + get_segment_days(axis$segments)[segment]
  reach <- Inf
  if (axis$is_calendar) reach <- max(stats::median(diff(x)), max(ends) / 100, na.rm = TRUE)
  list(index = index, edges = data.frame(
    left = pmax(ifelse(duplicated(segment), c(NA, midpoints), starts), x - reach),
    right = pmin(ifelse(duplicated(segment, fromLast = TRUE), c(midpoints, NA), ends), x + reach)
  ))
}

make_profile_layers <- function(programmes, axis, panels) {
  means <- programmes$means
  data <- data.frame(axis$samples[row(means), ], y = c(means), panel = panels[col(means)])
  is_joined <- stats::ave(data$x, data$run, data$panel, FUN = length) > 1
  list(
    ggplot2::geom_line(
      ggplot2::aes(group = .data$run), data[is_joined, ], colour = plot_colours[["red"]]
    ),
    ggplot2::geom_point(data = data[!is_joined, ], colour = plot_colours[["red"]], size = 0.9)
  )
}
