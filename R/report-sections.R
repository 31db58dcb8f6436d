# The sections of the report, from the `results` of run_report_analyses().

describe_discoveries <- function(table) {
  counts <- sort(c(table(table$env[!table$env %in% non_factor_envs])), decreasing = TRUE)
  tested_count <- sum(!table$env %in% status_envs)
  sprintf(
    "%s of %s expressed genes respond to the weather%s.", format_count(sum(counts)),
    format_count(tested_count),
    if (length(counts)) paste0(": ", toString(paste(format_count(counts), "to", names(counts))))
    else ""
  )
}

render_design <- function(results) {
  tags <- htmltools::tags
  description <- utils::capture.output(print(select_model_study(results$models)))
  list(
    render_analysis(results$design, render_design_summary),
    tags$details(tags$summary("The data"), tags$pre(paste(description, collapse = "\n")))
  )
}

# The lines of format(), of which the indented ones become a list.
render_design_summary <- function(design) {
  tags <- htmltools::tags
  lines <- format(design)
  blocks <- unname(split(lines, data.table::rleid(startsWith(lines, " "))))
  lapply(blocks, function(lines) {
    if (startsWith(lines[1], " ")) tags$ul(lapply(lines, tags$li)) else lapply(lines, tags$p)
  })
}

render_genes <- function(results, genes) {
  tags <- htmltools::tags
  programmes <- sort(unique(genes[["programme"]]))
  filters <- c("All genes", "Genes that respond", sprintf("Programme %d", programmes))
  list(
    tags$p(paste(
      "Select a gene for its summary and time course. The effect is the log2 fold change over the",
      "weather that the samples saw: it is positive if expression rises with the factor. FDR is",
      "the false discovery rate."
    )),
    tags$div(
      class = "controls",
      tags$input(
        id = "gene-search", type = "search", placeholder = "Name, symbol or description",
        `aria-label` = "Search the genes"
      ),
      tags$select(
        id = "gene-filter", `aria-label` = "Genes to show",
        unname(Map(tags$option, value = c("all", "responding", programmes), filters))
      ),
      tags$button(id = "download", type = "button", "Download for Excel")
    ),
    tags$noscript(tags$p(class = "note", "The table needs a browser with JavaScript.")),
    tags$table(id = "gene-table"),
    render_analysis(results$ranking, function(ranking) {
      render_figure(
        plot(ranking), "Each response's effect, with its 95% interval, against its evidence.",
        height = if (length(unique(ranking$env)) > 3) 5.5 else 3.5
      )
    })
  )
}

render_gene_dialog <- function() {
  tags <- htmltools::tags
  tags$dialog(
    id = "gene-dialog", `aria-labelledby` = "gene-name",
    tags$form(method = "dialog", tags$h3(id = "gene-name"), tags$button("Close")),
    tags$p(id = "gene-description"), tags$p(id = "gene-sentence"), tags$p(id = "gene-statistics"),
    tags$figure(tags$div(id = "gene-figure", class = "scroll"), tags$figcaption(id = "gene-legend"))
  )
}

render_programmes <- function(programmes, night) {
  tags <- htmltools::tags
  table <- programmes$programmes
  terms <- describe_programme_terms(programmes)
  render_item <- function(index) {
    tags$li(
      table$sentence[index], terms[index],
      tags$button(type = "button", class = "link", `data-programme` = index, "Show its genes")
    )
  }
  height <- 3 + 0.6 * nrow(table)
  list(
    tags$p("The responding genes, grouped by their fitted response and daily rhythm."),
    tags$ol(lapply(table$programme, render_item)),
    render_figure(
      plot(programmes, night = night),
      "Each row is a gene, or the mean of several in a large programme.", height
    ),
    render_figure(
      plot(programmes, "profiles", night = night), "The mean profile of each programme.", height
    )
  )
}

render_enrichment <- function(tests) {
  tags <- htmltools::tags
  list(
    tags$p(paste(
      "Each term's genes are compared with all others, allowing for the correlation between them.",
      "The table has the tests with a p-value of at most 0.05. Only those with a low FDR are",
      "evidence of enrichment."
    )),
    render_figure(
      plot(tests), "The tests with the lowest p-values.", height = 2.5 + min(nrow(tests), 20) / 4
    ),
    tags$div(class = "controls", tags$input(
      id = "term-search", type = "search", placeholder = "Term or test",
      `aria-label` = "Search the terms"
    )),
    tags$table(id = "term-table")
  )
}

render_checks <- function(results) {
  render_subsection <- function(heading, content) {
    if (!is.null(content)) list(htmltools::tags$h3(heading), content)
  }
  diagnostics <- try_analysis(plot_study_diagnostics(results$models, results$data))
  list(
    render_subsection("Sample check", render_analysis(results$sample_check, render_sample_check)),
    render_subsection("Placebo check", render_analysis(results$placebo, render_placebo)),
    render_subsection("Diagnostics", render_analysis(diagnostics, function(plot) {
      render_figure(plot, height = 1 + 2 * ceiling(nrow(plot$data) / 2), paste(
        "Without responses, the p-values would follow the dashed line. A latent factor is noise",
        "that many genes share, and may follow the library size or the batch."
      ))
    }))
  )
}

render_sample_check <- function(checks) {
  suspects <- as.data.frame(checks)[checks$is.suspect, c("sample", "reason", "suggestion")]
  list(
    htmltools::tags$p(
      "Each sample's recorded time of day, age and genotype are compared with those that its",
      "expression shows, and its noise with that of samples of the same depth.",
      cli::pluralize("Suspect: {nrow(suspects)} of {nrow(checks)} sample{?s}."),
      if (nrow(suspects)) "The check does not remove them from the analysis."
    ),
    if (nrow(suspects)) {
      htmltools::tags$details(
        htmltools::tags$summary("The suspect samples"),
        render_table(stats::setNames(suspects, c("Sample", "Reason", "Suggestion")))
      )
    },
    render_figure(plot(checks), "Triangles are the samples that are suspect for that reason.", 5.5)
  )
}

render_placebo <- function(placebo) {
  rates <- placebo$rates
  format_rates <- function(proportions) sprintf("%.1f%%", 100 * proportions)
  table <- data.frame(
    rates$weather, format_rates(rates$p.05), format_rates(rates$p.01),
    format_count(rates$discoveries)
  )
  names(table) <- c(
    "Weather", "p \u2264 0.05", "p \u2264 0.01", sprintf("Genes at %g%% FDR", 100 * placebo$fdr)
  )
  list(
    htmltools::tags$p(
      "The test was repeated under placebo weather, which the plants never experienced. There, 5%",
      "and 1% of the genes should fall below those p-values, and almost none should pass the FDR.",
      if (!is.na(placebo$empirical.fdr)) {
        sprintf("They put the FDR of the real discoveries at %s.",
                format_rates(placebo$empirical.fdr))
      }
    ),
    render_table(table),
    render_figure(plot(placebo), "The dashed line is the uniform distribution.", 3.5)
  )
}
