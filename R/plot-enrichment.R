#' @rdname annotation.tests
#' @param x The result, or some of its rows.
#' @param n,fdr `plot()` shows the `n` lowest p-values, filled where `p.adjusted` is at most `fdr`.
#' @export
plot.FIT_annotation_tests <- function(x, n = 20, fdr = 0.05, ...) {
  check_number(n, "n", min = 1, whole = TRUE)
  check_number(fdr, "fdr", min = 0, max = 1)
  check_plot_columns(x, c("term", "name", "measure", "env", "n", "p.value", "p.adjusted"))
  data <- check_plot_data(utils::head(as.data.frame(x)[order(x$p.value), ], n), "there is no test")
  data$panel <- as_factor_in_order(describe_measures(data$measure, data$env))
  data$row <- factor(seq_len(nrow(data)), rev(seq_len(nrow(data))))
  data$evidence <- to_evidence(data$p.value)
  significance <- sprintf(c("At most %g", "Above %g"), fdr)
  data$significance <- factor(data$p.adjusted <= fdr, c(TRUE, FALSE), significance)
  labels <- format_term_labels(shorten_text(data$term, 50), shorten_text(data$name, 38))
  ggplot2::ggplot(data, ggplot2::aes(.data$evidence, .data$row)) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = 0, xmax = .data$evidence), colour = plot_colours[["grey"]]
    ) +
    ggplot2::geom_point(
      ggplot2::aes(size = .data$n, fill = .data$significance), shape = 21,
      colour = plot_colours[["blue"]]
    ) +
    ggplot2::facet_grid(
      panel ~ ., scales = "free_y", space = "free_y", labeller = ggplot2::label_wrap_gen(22)
    ) +
    ggplot2::scale_x_continuous("-log10(p)", expand = c(0, 0, 0.08, 0)) +
    ggplot2::scale_y_discrete(NULL, labels = stats::setNames(labels, data$row)) +
    ggplot2::scale_size("Genes", range = c(1.5, 4.5), breaks = compute_integer_breaks) +
    ggplot2::scale_fill_manual(
      "Adjusted p", values = c(plot_colours[["blue"]], "white"), drop = FALSE,
      guide = ggplot2::guide_legend(order = 1, override.aes = list(size = 3))
    ) +
    ggplot2::labs(title = "Gene set enrichment", subtitle = cli::pluralize(
      "{sum(x$p.adjusted <= fdr)} of {nrow(x)} test{?s} with an adjusted p of at most {fdr}"
    )) +
    theme_fit() +
    ggplot2::theme(
      strip.text.y = ggplot2::element_text(angle = 0, hjust = 0), legend.box = "vertical",
      panel.spacing = ggplot2::unit(0.6, "lines"), panel.grid.major.y = ggplot2::element_blank(),
      legend.margin = ggplot2::margin(), legend.spacing = ggplot2::unit(0, "lines")
    )
}

# The measures of annotation.tests() in words.
describe_measures <- function(measures, envs) {
  descriptions <- c(
    rises = "Rises with", falls = "Falls with", responds = "Responds to",
    env = "Size of the response to", ageEnv = "Change with age of the response to",
    clock.phase = "Clock phase", age = "Size of the age trend", clock = "Size of the rhythm",
    genotype = "Size of the genotype effect", ageClock = "Change of the rhythm with age"
  )
  paste0(descriptions[measures], ifelse(is.na(envs), "", paste0(" ", envs)))
}
