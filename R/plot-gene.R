#' Plot a gene's time course, response curve, diurnal gate or circadian rhythm
#'
#' `plot(models, gene)` draws one gene, with its data if the models keep their study.
#'
#' @param x A [FIT_model], or a list of one.
#' @param expression,attribute,weather,weight A [study][make.study] or its tables. `"response"` and
#'   `"diagnostics"` need those of the training. Without data, the plot is `"curves"`.
#' @param samples The rows of `attribute` to show. By default all, or an evenly spaced subset of
#'   sampling rounds that total over 28 days.
#' @param night The hours at which the shaded night begins and ends.
#' @param ... Not used.
#' @param type
#' * `"time"`: observed and predicted expression, the weather with the threshold, and each term's
#'   contribution. Sampling rounds stand side by side. Single times and series of over 28 days get a
#'   calendar axis, with the weather's daily mean and range. An [ensemble][FIT_ensemble] also shows
#'   its difference from its leading model.
#' * `"curves"`: the response, gate, clock and any curve in age. The response is the change after a
#'   whole period at one value, centred on the gate. A term that changes with age is drawn at the
#'   youngest, mean and oldest age.
#' * `"response"`: the curve at the mean age, with a pointwise 95% band of its shape from the
#'   posterior of [rank.genes()]. Each point is a sample's residual added to the curve, at its gated
#'   mean of the factor, and is faint if its gate was mostly closed. A second panel has the partial
#'   residuals. A gene without a response gets the posterior mean curve of its best factor.
#' * `"diagnostics"`: the residuals against fitted values, normal quantiles and time, and their
#'   autocorrelation.
#' @param env For `"response"`, one of [two responses][FIT_two_factor_model], by factor or index.
#' @returns A ggplot.
#' @concept dose-response curve
#' @concept partial residuals
#' @examples
#' training <- example.data()
#' models <- train(make.study(training$expression, training$attribute, training$weather, genes = 1))
#' plot(models, 1, type = "curves")
#' plot(models, 1, samples = 1:60)
#' plot(models, 1, type = "response")
#' plot(models, 1, type = "diagnostics")
#' @export
plot.FIT_model <- function(x, expression = NULL, attribute = NULL, weather = NULL, samples = NULL,
                           night = c(18, 6), ..., type = "time", env = NULL, weight = NULL) {
  bind_study_arguments()
  check_choice(type, "type", gene_plot_types)
  if (x@env == "failed") abort("plot", "Gene {format_values(x@gene)} {describe_genes(list(x))}")
  check_plot_tables(expression, attribute, weather)
  if (type == "diagnostics") {
    return(plot_gene_diagnostics(x, get_training_data(x, expression, attribute, weather, weight)))
  }
  plot <- if (type == "response") {
    plot_response_evidence(x, env, expression, attribute, weather, weight, samples)
  } else if (is.null(attribute) || type == "curves") {
    plot_curves(get_top_member(x), split_responses(x))
  } else {
    if (is_study(expression)) expression <- get_study_expression(expression, x@gene)
    plot_time_course(x, expression, convert.attribute(attribute), weather, samples, night)
  }
  sentence <- paste0("It ", describe_genes(list(x)))
  plot + ggplot2::labs(title = wrap_text(x@gene, 60), subtitle = wrap_text(sentence, 80))
}

check_plot_tables <- function(expression, attribute, weather) {
  if (is.null(attribute) && !(is.null(expression) && is.null(weather))) {
    abort("argument", "A plot with data takes a study, or {.arg expression}, {.arg attribute} and
                       {.arg weather}, in that order. {.arg expression} may be NULL.")
  }
}

gene_plot_types <- c("time", "response", "curves", "diagnostics")

# `responding` is from split_responses().
plot_curves <- function(model, responding) {
  curves <- list("Clock\n(change in expression)" = compute_clock_curves(model))
  x_scales <- list(scale_x_hours(NULL))
  if (get_term_matrix(list(model))[, "ageShape"]) {
    curves[["Age\n(change in expression)"]] <- compute_age_curve(model)
    x_scales <- c(x_scales, scale_x_panel())
  }
  thresholds <- numeric()
  labels <- as.character(get_slot_vector(responding, "env"))
  if (anyDuplicated(labels)) labels <- paste0(labels, c(" (first)", " (second)"))
  for (index in rev(seq_along(responding))) {
    part <- responding[[index]]
    titles <- c(
      sprintf("Response to %s\n(change in expression)", labels[index]),
      paste0("Gate", if (length(labels) > 1) paste(" of", labels[index]), "\n(proportion open)")
    )
    thresholds[titles[1]] <- tabulate_models(list(part))$threshold
    factor_grid <- make_factor_grid(part, thresholds[[titles[1]]])
    weather <- list(compute_response_curves(part, factor_grid), compute_gate_curve(part))
    is_drawn <- c(TRUE, has_gate(part))
    curves <- c(stats::setNames(weather, titles)[is_drawn], curves)
    x_scales <- c(list(scale_x_panel(), scale_x_hours(NULL))[is_drawn], x_scales)
  }
  threshold_lines <- if (length(thresholds)) {
    data.frame(panel = factor(names(thresholds), names(curves)), x = unname(thresholds))
  }
  data <- do.call(rbind, Map(data.frame, curves, panel = as_factor_in_order(names(curves))))
  data$age <- factor(signif(data$age, 3))
  varies_with_age <- !is.na(data$age)
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["grey"]]) +
    list(
      if (!is.null(threshold_lines)) {
        ggplot2::geom_vline(
          ggplot2::aes(xintercept = .data$x), threshold_lines, linetype = "dotted"
        )
      },
      if (!all(varies_with_age)) {
        ggplot2::geom_line(data = data[!varies_with_age, ], linewidth = 0.9)
      },
      if (any(varies_with_age)) make_age_layers(data[varies_with_age, ])
    ) +
    set_x_scales(facet_panels(length(curves)), x_scales) +
    ggplot2::labs(x = NULL, y = NULL) +
    theme_fit()
}

make_age_layers <- function(data) {
  by_age <- ggplot2::aes(colour = .data$age, linetype = .data$age)
  list(
    ggplot2::geom_line(by_age, data, linewidth = 0.9),
    ggplot2::scale_colour_manual(
      "Age", values = c(plot_colours[["orange"]], "black", plot_colours[["blue"]])
    ),
    ggplot2::scale_linetype_manual("Age", values = c("22", "solid", "62"))
  )
}
