# Diagnostics of one gene's residuals, and of a whole study. `data` is from get_training_data().

plot_gene_diagnostics <- function(model, data) {
  fitted <- prediction.matrix(list(model), data$attribute, data$weather, threads = 1)
  residuals <- c(compute_weighted_residuals(data, fitted))
  rows <- which(!is.na(residuals))
  if (!isTRUE(stats::sd(residuals[rows]) > 0)) {
    abort("plot", "There is nothing to plot: the residuals of {format_values(model@gene)} do not
                   vary.")
  }
  residuals <- residuals[rows] / stats::sd(residuals[rows])
  samples <- data$attribute$data[rows, , drop = FALSE]
  panels <- as_factor_in_order(c(
    "Residuals against fitted values", "Residuals against normal quantiles",
    "Residuals against time (days)", "Autocorrelation at lags up to"
  ))
  points <- data.frame(
    x = c(
      fitted[rows], stats::qqnorm(residuals, plot.it = FALSE)$x,
      (samples$time - min(samples$time)) / minutes_per_day
    ),
    y = residuals, panel = rep(panels[1:3], each = length(rows))
  )
  trend <- data.frame(stats::lowess(fitted[rows], residuals), panel = panels[1])
  lags <- compute_correlogram(residuals, samples$time, get_sample_sites(samples))
  lags <- data.frame(lags, x = seq_len(nrow(lags)), y = lags$correlation, panel = panels[4])
  x_scales <- c(replicate(3, scale_x_panel()), scale_x_levels(lags$label))
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_rect(
      ggplot2::aes(
        xmin = .data$x - 0.5, xmax = .data$x + 0.5, ymin = -.data$bound, ymax = .data$bound
      ),
      lags, fill = plot_colours[["pale"]]
    ) +
    ggplot2::geom_abline(
      ggplot2::aes(intercept = 0, slope = .data$slope),
      data.frame(slope = c(0, 1, 0, 0), panel = panels), linetype = "dashed"
    ) +
    make_diagnostic_points(points, length(rows)) +
    ggplot2::geom_line(data = trend, colour = plot_colours[["red"]]) +
    ggplot2::geom_col(data = lags, fill = plot_colours[["blue"]], width = 0.4) +
    set_x_scales(facet_panels(4), x_scales) +
    ggplot2::labs(x = NULL, y = NULL, title = wrap_text(model@gene, 60), caption = paste0(
      "Residuals are ", if (!is.null(data$weight)) "weighted and ",
      "scaled to unit variance.\nGrey: 95% of the correlations of independent residuals."
    )) +
    theme_fit()
}

make_diagnostic_points <- function(points, point_count) {
  is_dense <- point_count > max_sparse_sample_count
  ggplot2::geom_point(
    data = points, colour = plot_colours[["blue"]], alpha = if (is_dense) 0.35 else 0.7,
    size = if (is_dense) 0.7 else 1.3, na.rm = TRUE
  )
}

# A panel's axis for set_x_scales(), with `labels` at 1, 2 and so on.
scale_x_levels <- function(labels) {
  breaks <- thin_indices(length(labels), 8)
  ggplot2::scale_x_continuous(breaks = breaks, labels = labels[breaks])
}

# In minutes: the upper end of each class of lags.
correlogram_lags <- c(
  "0" = 0, "3 h" = 180, "6 h" = 360, "12 h" = 720, "1 d" = 1440, "3 d" = 4320, "14 d" = 20160,
  "60 d" = 86400
)

# A row for each class of lags that has pairs of samples at one site: its `label`, the `correlation`
# of their `residuals`, and the 95% `bound` on that for independent ones.
compute_correlogram <- function(residuals, minutes, sites) {
  residuals <- (residuals - mean(residuals)) / stats::sd(residuals)
  site_gap <- diff(range(minutes)) + max(correlogram_lags) + 1
  minutes <- minutes + site_gap * match(sites, unique(sites))
  residuals <- residuals[order(minutes)]
  minutes <- sort(minutes)
  cumulative <- cumsum(residuals)
  # Each sample pairs with those after it, up to the last one within the lag.
  totals <- vapply(correlogram_lags, FUN.VALUE = numeric(2), function(lag) {
    last <- findInterval(minutes + lag, minutes)
    c(sum(residuals * (cumulative[last] - cumulative)), sum(as.double(last - seq_along(last))))
  })
  pair_counts <- diff(c(0, totals[2, ]))
  data.frame(
    label = names(correlogram_lags), correlation = diff(c(0, totals[1, ])) / pair_counts,
    bound = stats::qnorm(0.975) / sqrt(pair_counts), row.names = NULL
  )[pair_counts > 0, ]
}

# Further latent factors would leave each panel too small.
max_plotted_factor_count <- 3

plot_study_diagnostics <- function(models, data, study = get_model_study(models)) {
  flat_models <- as_flat_model_list(models)
  p_values <- stats::na.omit(get_slot_vector(flat_models, "p.value"))
  zero_shares <- study$zero.share$gene[get_slot_vector(flat_models, "gene")]
  factors <- select_latent_factors(models, data)
  panels <- c(
    if (length(p_values)) {
      list("Genes by p-value of a response" = make_histogram_panel(p_values, is_uniform = TRUE))
    },
    if (length(zero_shares)) {
      list("Genes by share of zero counts" = make_histogram_panel(zero_shares, is_uniform = FALSE))
    },
    make_sample_panels(factors, study, data)
  )
  if (length(panels) == 0) {
    abort("plot", "There is nothing to plot: the study has no p-values, counts or latent factors.")
  }
  titles <- as_factor_in_order(names(panels))
  stack_parts <- function(name) {
    parts <- Map(function(panel, title) {
      if (!is.null(panel[[name]])) data.frame(panel[[name]], panel = title)
    }, panels, titles)
    do.call(rbind, unname(parts))
  }
  layers <- list(
    bars = function(bars) {
      ggplot2::geom_col(data = bars, width = 1 / histogram_bin_count, fill = plot_colours[["blue"]])
    },
    levels = function(levels) {
      ggplot2::geom_hline(ggplot2::aes(yintercept = .data$y), levels, linetype = "dashed")
    },
    points = function(points) make_diagnostic_points(points, nrow(data$expression)),
    boxes = function(boxes) {
      ggplot2::geom_boxplot(
        ggplot2::aes(group = .data$x), boxes, colour = plot_colours[["blue"]], linewidth = 0.35,
        outlier.size = 0.5, orientation = "x"
      )
    }
  )
  parts <- Filter(Negate(is.null), sapply(names(layers), stack_parts, simplify = FALSE))
  facet <- ggplot2::facet_wrap("panel", ncol = 2, scales = "free")
  ggplot2::ggplot(data.frame(panel = titles), ggplot2::aes(.data$x, .data$y)) +
    lapply(names(parts), function(name) layers[[name]](parts[[name]])) +
    set_x_scales(facet, unname(lapply(panels, `[[`, "scale"))) +
    ggplot2::labs(
      x = NULL, y = NULL, title = "Diagnostics of the study",
      subtitle = describe_diagnostics(p_values, zero_shares, ncol(factors))
    ) +
    theme_fit()
}

# `values` are from 0 to 1. With `is_uniform`, a line marks the counts of uniform ones.
make_histogram_panel <- function(values, is_uniform) {
  bins <- pmax(ceiling(values * histogram_bin_count), 1)
  list(
    bars = data.frame(
      x = (seq_len(histogram_bin_count) - 0.5) / histogram_bin_count,
      y = tabulate(bins, histogram_bin_count)
    ),
    levels = if (is_uniform) data.frame(y = length(values) / histogram_bin_count),
    scale = scale_x_panel()
  )
}

# For the zero counts and each latent factor, a panel against library size and one by batch.
make_sample_panels <- function(factors, study, data) {
  library_sizes <- study$library.size[data$study_rows]
  zero_shares <- study$zero.share$sample[data$study_rows]
  factors <- factors[, seq_len(min(ncol(factors), max_plotted_factor_count)), drop = FALSE]
  measures <- c(
    if (length(zero_shares)) list("Share of zero counts" = zero_shares),
    stats::setNames(split_columns(factors), sprintf("Latent factor %d", seq_len(ncol(factors))))
  )
  batch <- find_batch(data)
  make_panels <- function(values, title) {
    panels <- list(
      if (length(library_sizes)) {
        list(points = data.frame(x = log10(library_sizes), y = values), scale = scale_x_panel())
      },
      list(
        boxes = data.frame(x = as.integer(batch[[1]]), y = values)[!is.na(values), ],
        scale = scale_x_levels(shorten_text(levels(batch[[1]]), 8))
      )
    )
    names(panels) <- paste(title, c("against log10 library size", paste("by", names(batch))))
    Filter(Negate(is.null), panels)
  }
  unlist(unname(Map(make_panels, measures, names(measures))), recursive = FALSE)
}

# The factor that groups the samples, in a named list: a column named like a batch, or else the
# recipe's first categorical covariate, the site or the round of sampling.
find_batch <- function(data) {
  samples <- data$attribute$data
  covariates <- read_covariates(samples, data$recipe$covariates)
  candidates <- c(
    samples[matches_pattern("batch", names(samples))], Filter(is.factor, covariates),
    list(site = get_sample_sites(samples))
  )
  batches <- Filter(function(x) nlevels(x) > 1, lapply(candidates, factor, exclude = NULL))
  if (length(batches)) return(batches[1])
  times <- sort(unique(samples$time))
  rounds <- cumsum(c(1, diff(times) > max_round_gap))[match(samples$time, times)]
  list("round of sampling" = factor(rounds))
}

describe_diagnostics <- function(p_values, zero_shares, factor_count) {
  paste(collapse = "; ", c(
    if (length(p_values)) {
      sprintf("p <= 0.05 in %.1f%% of %d genes", 100 * mean(p_values <= 0.05), length(p_values))
    },
    if (length(zero_shares)) sprintf("%.1f%% of the counts are 0", 100 * mean(zero_shares)),
    paste0(
      if (factor_count > max_plotted_factor_count) paste(max_plotted_factor_count, "of "),
      cli::pluralize("{factor_count} latent factor{?s}")
    )
  ))
}

shorten_text <- function(text, width) {
  ifelse(nchar(text) > width, paste0(substring(text, 1, width - 3), "..."), text)
}
