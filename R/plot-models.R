#' Plot the factors, thresholds and circadian phases of all genes
#'
#' Shows how the models of many genes are distributed. With `gene`, or a list of one model, it draws
#' [that gene][plot.FIT_model].
#'
#' @param x A list of models: see [FIT_models].
#' @param ... For one gene, the arguments of [plot.FIT_model()]. For `"diagnostics"`, the data.
#' @param gene A gene's name or index. It may be the second argument, unnamed.
#' @param type What to show:
#' * `"factors"`, the default: how many genes respond to each factor;
#' * `"periods"` and `"thresholds"`: those of the responses, by factor;
#' * `"phases"`: the clock phases, round the day. It is the default with an `annotation`;
#' * `"shares"`: each factor's proportion of the variance in [ensembles][FIT_ensemble];
#' * `"diagnostics"`: p-values, zero counts, and the [latent.factors()] against library size and
#'   covariates.
#' @param annotation,terms The phases of these terms of an [annotation][annotation.tests] are drawn
#'   over those of the other genes. By default the six with the lowest phase p-values.
#' @returns A ggplot.
#' @concept rose diagram
#' @examples
#' training <- example.data()
#' models <- train(make.study(training$expression, training$attribute, training$weather))
#' plot(models)
#' plot(models, annotation = list(chosen = names(models)[1:4]), terms = "chosen")
#' @export
plot.FIT_models <- function(x, ..., gene = NULL, type = NULL, annotation = NULL, terms = NULL) {
  if (is.null(gene) && starts_with_gene(...)) {
    plot_selected <- function(.gene, ...) plot_selected_gene(x, .gene, ..., type = type)
    return(plot_selected(...))
  }
  models <- as_flat_model_list(x)
  if (is.null(type) && !is.null(annotation)) type <- "phases"
  is_single <- length(models) == 1 && !any(type %in% model_list_plot_types)
  if (!is.null(gene) || is_single) {
    return(plot_selected_gene(x, if (is.null(gene)) 1 else gene, ..., type = type))
  }
  plot_model_list(x, ..., type = c(type, "factors")[1], annotation = annotation, terms = terms)
}

model_list_plot_types <- c("factors", "periods", "thresholds", "phases", "shares")

# Whether the first argument is an unnamed gene, and not the data of a single model.
starts_with_gene <- function(...) {
  ...length() > 0 && !nzchar(c(...names(), "")[1]) && is_gene_selector(..1)
}

is_gene_selector <- function(x) {
  length(x) == 1 && is.null(dim(x)) && (is.character(x) || is.factor(x) || is.numeric(x))
}

# Plots the model of `.gene`, a name or an index, with the data in `...` or else the models' study.
plot_selected_gene <- function(.models, .gene, ..., type) {
  models <- as_flat_model_list(.models)
  genes <- get_slot_vector(models, "gene")
  if (!is_gene_selector(.gene)) abort_invalid_argument(.gene, "gene", "one gene's name or index")
  gene <- if (is.numeric(.gene)) unique(genes)[.gene][1] else as.character(.gene)
  if (!gene %in% genes) {
    if (gene %in% model_list_plot_types) {
      abort("argument", "Name the argument: {.code type = {format_values(gene)}}.")
    }
    abort("gene", "The models have no gene {format_values(.gene)}.")
  }
  check_unique_genes(genes[genes == gene], "list of models")
  model <- models[[match(gene, genes)]]
  # Only for this call: it spares the posterior from pooling all genes again.
  attr(model, "training") <- get_training_attribute(.models)["pooled_noise"]
  type <- c(type, "time")[1]
  study <- get_model_study(.models)
  argument_names <- c(...names(), character(...length()))[seq_len(...length())]
  if (is.null(study) || any(argument_names %in% c("", "expression", "attribute", "weather"))) {
    return(plot(model, ..., type = type))
  }
  plot(model, study, ..., type = type)
}

plot_model_list <- function(x, ..., type, annotation, terms) {
  if (check_string(type, "type") == "diagnostics") return(plot_list_diagnostics(x, ...))
  if (type %in% gene_plot_types) {
    abort("argument", "The type {format_values(type)} needs a gene: {.code plot(models, gene)}.")
  }
  check_choice(type, "type", c(model_list_plot_types, "diagnostics"))
  if (...length()) {
    abort("argument", "Many models take a named {.arg type}, {.arg annotation} and {.arg terms}.
                       To plot a gene with data, choose it, as in {.code plot(models, gene, ...)}.")
  }
  models <- as_flat_model_list(x)
  if (type == "shares") return(plot_variance_proportions(get_variance_proportions(models)))
  table <- model.table(models)
  plot <- switch(type,
    factors = plot_factors(table),
    periods = plot_responses(table, "period", "fixed") + scale_x_period(),
    thresholds = plot_responses(table, "threshold", "free") +
      ggplot2::labs(x = "Threshold, in the factor's units"),
    phases = plot_phases(table, annotation, terms)
  )
  has_ensembles <- any(startsWith(names(table), make_proportion_names("")))
  plot + ggplot2::labs(subtitle = if (has_ensembles) "In the ensembles' leading models")
}

plot_list_diagnostics <- function(models, expression = NULL, attribute = NULL, weather = NULL, ...,
                                  weight = NULL) {
  check_dots_empty(...)
  data <- get_training_data(models, expression, attribute, weather, weight)
  study <- if (is_study(expression)) expression else get_model_study(models)
  plot_study_diagnostics(models, data, study)
}

plot_variance_proportions <- function(proportions) {
  proportions <- proportions[which(rowSums(proportions) > 0), , drop = FALSE]
  check_plot_data(proportions, "there is no ensemble that uses the weather")
  data <- data.frame(
    env = rep(as_factor_in_order(colnames(proportions)), each = nrow(proportions)),
    proportion = c(proportions)
  )
  ggplot2::ggplot(data, ggplot2::aes(.data$proportion)) +
    ggplot2::geom_histogram(breaks = histogram_breaks, fill = plot_colours[["blue"]]) +
    ggplot2::facet_wrap("env") +
    ggplot2::scale_x_continuous(
      "Proportion of a gene's weather-driven variance", breaks = 0:2 / 2,
      labels = format_percent
    ) +
    ggplot2::scale_y_continuous("Genes", breaks = compute_integer_breaks) +
    ggplot2::ggtitle(sprintf("The %d ensembles that use the weather", nrow(proportions))) +
    theme_fit()
}

scale_fill_side <- function() {
  ggplot2::scale_fill_manual(
    "Responds to values",
    values = c(above = plot_colours[["orange"]], below = plot_colours[["blue"]]),
    breaks = threshold_sides, labels = paste(threshold_sides, "the threshold"),
    na.value = plot_colours[["grey"]]
  )
}

plot_factors <- function(table) {
  counts <- sort(table(table$env))
  envs <- names(counts)[order(!names(counts) %in% non_factor_envs)]
  table$env <- factor(table$env, envs)
  totals <- data.frame(env = names(counts), count = c(counts))
  ggplot2::ggplot(table, ggplot2::aes(y = .data$env)) +
    ggplot2::geom_bar(ggplot2::aes(fill = .data$side), width = 0.7) +
    ggplot2::geom_text(
      ggplot2::aes(.data$count, label = paste0(" ", .data$count)), totals, hjust = 0, size = 3.3
    ) +
    scale_fill_side() +
    ggplot2::scale_x_continuous(
      "Genes", breaks = compute_integer_breaks, expand = c(0, 0, 0.1, 0)
    ) +
    ggplot2::labs(title = "The weather factor of each gene", y = NULL) +
    theme_fit()
}

plot_responses <- function(table, measure, scales) {
  table <- check_plot_data(table[!is.na(table$side), ], "no gene responds to the weather")
  ggplot2::ggplot(table, ggplot2::aes(.data[[measure]], fill = .data$side)) +
    ggplot2::geom_histogram(bins = 25) +
    ggplot2::facet_wrap("env", scales = scales) +
    scale_fill_side() +
    ggplot2::scale_y_continuous("Genes", breaks = compute_integer_breaks) +
    ggplot2::labs(title = sprintf("The %ss of the responses", measure)) +
    theme_fit()
}

plot_phases <- function(table, annotation, terms) {
  check_plot_data(table[!is.na(table$clock.phase), ], "no gene has a clock")
  count_by_hour <- function(genes) tabulate(floor(table$clock.phase[genes]) + 1, 24)
  to_proportions <- function(counts) {
    data.frame(hour = 0:23 + 0.5, proportion = counts / max(sum(counts), 1))
  }
  total_counts <- count_by_hour(TRUE)
  if (is.null(annotation)) {
    title <- sprintf("Clock phases of %d genes", sum(total_counts))
    bars <- ggplot2::geom_col(
      width = 1, fill = plot_colours[["blue"]], colour = "white", linewidth = 0.2
    )
    return(plot_rose_diagram(to_proportions(total_counts), bars) + ggplot2::labs(title = title))
  }
  pairs <- parse_annotation(annotation, table$gene)
  if (is.null(terms)) terms <- find_top_terms(table, pairs)
  absent <- setdiff(terms, levels(pairs$term))
  if (length(absent)) abort("argument", "The annotation has no term {format_values(absent)}.")
  tabulate_term <- function(term, genes) {
    term_counts <- count_by_hour(genes)
    panel <- sprintf("%s\n(%d with a clock)", wrap_text(term, 30), sum(term_counts))
    group <- rep(c("Others", "With the term"), each = 24)
    other_counts <- total_counts - term_counts
    data.frame(panel, group, rbind(to_proportions(other_counts), to_proportions(term_counts)))
  }
  term_genes <- split(pairs$gene, pairs$term)[as.character(terms)]
  data <- do.call(rbind, Map(tabulate_term, terms, term_genes))
  data$panel <- as_factor_in_order(data$panel)
  # The term's bars are narrower, so that the others' show behind them.
  bars <- function(group, width) {
    ggplot2::geom_col(ggplot2::aes(fill = .data$group), data[data$group == group, ], width = width)
  }
  plot_rose_diagram(data, list(bars("Others", 1), bars("With the term", 0.6))) +
    ggplot2::facet_wrap("panel") +
    ggplot2::scale_fill_manual("Genes", values = c("grey75", plot_colours[["red"]])) +
    ggplot2::labs(title = "Clock phases by annotation")
}

find_top_terms <- function(table, pairs) {
  tests <- test_terms(table$clock.phase, pairs, run_watson_wheeler_tests, min.size = 11)
  if (is.null(tests)) abort("plot", "No term is large enough to test. Choose {.arg terms} to draw.")
  utils::head(tests$term[order(-tests$statistic)], 6)
}

# A wedge's area, not its radius, is proportional to its gene count.
plot_rose_diagram <- function(data, bars) {
  radial_breaks <- setdiff(pretty(c(0, data$proportion), 3), 0)
  ggplot2::ggplot(data, ggplot2::aes(.data$hour, .data$proportion)) +
    bars +
    scale_x_hours(NULL, last = 18) +
    ggplot2::scale_y_sqrt("Genes in each hour", breaks = radial_breaks, labels = format_percent) +
    ggplot2::coord_polar(clip = "off") +
    theme_fit()
}
