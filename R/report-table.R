# The report's table of genes, and the workbook that holds it.

define_report_column <- function(name, header, unit, meaning) {
  data.frame(name, header, unit, meaning)
}

define_interval_columns <- function(name, header, unit, meaning) {
  define_report_column(
    make_interval_names(name), paste0(header, c("", ", lower", ", upper")), unit,
    c(meaning, sprintf("The %s end of its 95%% credible interval.", c("lower", "upper")))
  )
}

# The columns of the workbook's genes: the `name` in R, the `header`, its `unit` and its `meaning`.
define_gene_columns <- function() {
  column <- define_report_column
  rbind(
    column("gene", "Gene", "", "The gene's name in the expression table."),
    column("symbol", "Symbol", "", "From the annotation."),
    column("description", "Description", "", "From the annotation."),
    column("env", "Weather factor", "", paste(
      "The factor that the gene responds to. \"none\": no evidence of a response.",
      "\"unexpressed\" or \"failed\": not tested."
    )),
    column("p.value", "p-value", "", "For the hypothesis that the gene responds to no factor."),
    column("fdr", "FDR", "", "The false discovery rate over all genes, by Benjamini-Hochberg."),
    define_interval_columns("effect", "Effect", "log2 fold change", paste(
      "The change in expression over the weather that the samples saw.",
      "It is positive if expression rises with the factor."
    )),
    column("side", "Side", "", "Whether the gene responds above or below the threshold."),
    define_interval_columns(
      "threshold", "Threshold", "units of the factor",
      "The value of the factor at which the response begins, in the weather table's units."
    ),
    column("threshold.status", "Threshold status", "", "Cite a threshold only if \"determined\"."),
    define_interval_columns(
      "period", "Period", "minutes", "How much weather before a sample the gene integrates."
    ),
    column("period.status", "Period status", "", "Cite a period only if \"determined\"."),
    column("env.alternatives", "Alternative factors", "", "Other factors that fit about as well."),
    column("second.env", "Second factor", "", "The factor of the gene's second response."),
    column("clock.phase", "Clock peak", "hour of the day", "When the daily rhythm peaks."),
    column("clock.amplitude", "Clock amplitude", "log2", "Half of the daily rhythm's range."),
    column("programme", "Programme", "", "The group of genes with a similar response and rhythm."),
    column("sentence", "Summary", "", "The gene's model in words.")
  )
}

define_enrichment_columns <- function() {
  column <- define_report_column
  rbind(
    column("term", "Term", "", "The gene set."),
    column("name", "Name", "", "The term's name."),
    column("test", "Test", "", "What is compared between the term's genes and the others."),
    column("n", "Size", "genes", "The term's genes in the test."),
    column("correlation", "Correlation", "", "The correlation of their noise that is allowed for."),
    column("p.value", "p-value", "", "For the hypothesis that the term's genes are like others."),
    column("p.adjusted", "FDR", "", "The false discovery rate among the terms of the same test.")
  )
}

# A row for each model, with those of define_gene_columns() that `results` have.
tabulate_report_genes <- function(results) {
  table <- results$table
  table[names(results$labels)] <- results$labels
  table$sentence <- unname(unclass(summary(results$models)))
  if (is_result(results$ranking)) {
    ranking <- as.data.frame(results$ranking)
    rows <- vctrs::vec_match(table[c("gene", "env")], ranking[c("gene", "env")])
    estimates <- setdiff(names(ranking), names(table))
    table[estimates] <- ranking[rows, estimates]
  }
  if (is_result(results$programmes)) {
    members <- results$programmes$genes
    table$programme <- members$programme[match(table$gene, members$gene)]
  }
  table[intersect(define_gene_columns()$name, names(table))]
}

# The tests of annotation.tests() whose p-value is at most 0.05, or NULL.
tabulate_report_terms <- function(enrichment) {
  if (!is_result(enrichment)) return(NULL)
  tests <- as.data.frame(enrichment)[enrichment$p.value <= 0.05, ]
  tests$test <- describe_measures(tests$measure, tests$env)
  tests[define_enrichment_columns()$name]
}

# The bytes of an Excel workbook. Unlike CSV it types its cells, so no text becomes a formula or a
# date. `terms` may be NULL.
build_workbook <- function(genes, terms) {
  sheets <- list(Genes = genes[order(genes$p.value), ])
  sheets$Enrichment <- terms
  columns <- list(Genes = define_gene_columns(), Enrichment = define_enrichment_columns())
  legend <- NULL
  for (sheet in names(sheets)) {
    defined <- columns[[sheet]][match(names(sheets[[sheet]]), columns[[sheet]]$name), ]
    headers <- paste0(defined$header, sub("(.+)", " (\\1)", defined$unit))
    sheets[[sheet]] <- list2DF(stats::setNames(lapply(sheets[[sheet]], as_cells), headers))
    legend <- rbind(
      legend, data.frame(Sheet = sheet, Column = headers, Unit = defined$unit,
                         Meaning = defined$meaning)
    )
  }
  path <- tempfile(fileext = ".xlsx")
  on.exit(unlink(path))
  openxlsx::write.xlsx(
    c(sheets, list(Legend = legend)), path, firstRow = TRUE, colWidths = 24, creator = "FIT",
    headerStyle = openxlsx::createStyle(textDecoration = "bold"), keepNA = FALSE
  )
  read_bytes(path)
}

# Excel's limit on the characters in a cell.
max_cell_length <- 32767

as_cells <- function(values) {
  if (is.character(values)) substring(values, 1, max_cell_length) else signif(values, 6)
}
