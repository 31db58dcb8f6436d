#' @rdname prediction.scores
#' @param ... Tables of scores, named by their labels, or one list of them.
#' @param score The column to plot. `"r.squared"` below -1 is drawn at -1.
#' @param type `"distributions"` draws each table's scores, and `"pairs"` each against the first's.
#' @export
score.plot <- function(..., score = "r.squared", type = "distributions") {
  check_choice(score, "score", names(score_titles))
  check_choice(type, "type", c("distributions", "pairs"))
  sets <- list(...)
  if (length(sets) == 1 && is.list(sets[[1]]) && !is.data.frame(sets[[1]])) sets <- sets[[1]]
  data <- stack_scores(sets, score)
  scale <- if (score %in% c("mse", "mae")) "log10" else "identity"
  if (type == "pairs") plot_pairs(data, score, scale) else plot_distributions(data, score, scale)
}

score_titles <- c(
  r.squared = "R squared", correlation = "Correlation", mse = "Mean squared error",
  mae = "Mean absolute error"
)

# The `set`, `name` and `value` of each score that can be drawn.
stack_scores <- function(sets, score) {
  labels <- sprintf("Set %d", seq_along(sets))
  named_indices <- which(nzchar(names(sets)))
  labels <- make.unique(replace(labels, named_indices, names(sets)[named_indices]))
  extract_scores <- function(table, set) {
    by <- intersect(c("gene", "sample"), names(table))
    if (!is.data.frame(table) || length(by) != 1 || !is.numeric(table[[score]])) {
      abort_invalid_argument(table, set, "a table from prediction.scores()")
    }
    value <- pmax(table[[score]], -1)
    is_drawn <- is.finite(value) & (value > 0 | !score %in% c("mse", "mae"))
    list(set = rep(set, sum(is_drawn)), name = table[[by]][is_drawn], value = value[is_drawn])
  }
  data <- data.table::setDF(data.table::rbindlist(Map(extract_scores, sets, labels)))
  check_plot_data(data, "there are no scores")
  data$set <- factor(data$set, labels)
  data
}

plot_distributions <- function(data, score, scale) {
  # A density needs more than a few values.
  shape <- if (min(table(data$set)) >= 50) {
    ggplot2::geom_violin(fill = plot_colours[["orange"]], colour = NA, alpha = 0.6)
  } else {
    ggplot2::geom_point(colour = plot_colours[["red"]], position = ggplot2::position_nudge(x = 0.2))
  }
  ggplot2::ggplot(data, ggplot2::aes(.data$set, .data$value)) +
    shape +
    ggplot2::geom_boxplot(width = 0.12, outlier.shape = NA) +
    ggplot2::scale_y_continuous(score_titles[[score]], trans = scale) +
    ggplot2::labs(x = NULL) +
    theme_fit()
}

plot_pairs <- function(data, score, scale) {
  reference <- levels(data$set)[1]
  first <- data[data$set == reference, ]
  data$first <- first$value[match(data$name, first$name)]
  data <- data[data$set != reference & !is.na(data$first), ]
  check_plot_data(data, "pairs need two sets with the same genes or samples")
  improvement <- (data$value - data$first) * if (scale == "log10") -1 else 1
  count_by_set <- function(is_counted) stats::ave(as.integer(is_counted), data$set, FUN = sum)
  data$panel <- as_factor_in_order(
    sprintf(
      "%s\nbetter for %d, worse for %d", data$set, count_by_set(improvement > 0),
      count_by_set(improvement < 0)
    )
  )
  limits <- range(data$value, data$first)
  is_dense <- nrow(first) > 500
  title <- score_titles[[score]]
  ggplot2::ggplot(data, ggplot2::aes(.data$first, .data$value)) +
    ggplot2::geom_abline(colour = plot_colours[["grey"]]) +
    ggplot2::geom_point(
      colour = plot_colours[["blue"]], shape = 16, size = if (is_dense) 0.6 else 2,
      alpha = if (is_dense) 0.3 else 0.8
    ) +
    ggplot2::facet_wrap("panel") +
    ggplot2::scale_x_continuous(paste(title, "of", reference), trans = scale) +
    ggplot2::scale_y_continuous(title, trans = scale) +
    ggplot2::coord_equal(xlim = limits, ylim = limits) +
    theme_fit()
}
