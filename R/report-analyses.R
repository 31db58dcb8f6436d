# The analyses that a report shows.

# The value of `code`, or the FIT error that it raises, which the report shows in its place. The
# reader needs its `warnings` too, so their messages become that attribute.
try_analysis <- function(code) {
  messages <- NULL
  record_warning <- function(warning) messages <<- union(messages, conditionMessage(warning))
  result <- tryCatch(withCallingHandlers(code, FIT_warning = record_warning), FIT_error = identity)
  structure(result, warnings = messages)
}

is_result <- function(x) !is.null(x) && !inherits(x, "FIT_error")

# All that render_report() shows. An analysis is NULL if it was not requested.
run_report_analyses <- function(models, data, annotation, requests, threads, verbose) {
  table <- model.table(models)
  check_unique_genes(table$gene, "list of models")
  annotation <- parse_report_annotation(annotation, table$gene)
  pairs <- annotation$pairs
  noise <- if (!is.null(pairs)) estimate_noise(models, data, threads)
  run_requested <- function(name, code) {
    request <- requests[[name]]
    if (isTRUE(request)) try_analysis(code) else if (!isFALSE(request)) request
  }
  programmes <- run_requested("programmes", find.programmes(models, threads = threads))
  if (is_result(programmes) && !is.null(pairs) && is.null(programmes$terms)) {
    programmes <- add_programme_terms(programmes, table, pairs, noise, default_min_term_size)
  }
  # A gene may respond by the recipe's `level` alone, and needs its effect too.
  max_fdr <- max(0, table$fdr[!table$env %in% non_factor_envs], na.rm = TRUE)
  list(
    models = models, data = data, table = table, labels = annotation$labels,
    programmes = programmes,
    design = try_analysis(
      summary(select_model_study(models), covariates = data$recipe$covariates, threads = threads)
    ),
    ranking = try_analysis(rank.genes(models, fdr = max_fdr, threads = threads, verbose = verbose)),
    enrichment = if (!is.null(pairs)) {
      scores <- get_env_scores(models)
      try_analysis(run_annotation_tests(table, scores, pairs, noise, default_min_term_size, "BH"))
    },
    sample_check = run_requested("sample.check", check.samples(models, threads = threads)),
    placebo = run_requested(
      "placebo", run.placebo.test(models, threads = threads, verbose = verbose)
    )
  )
}

# The default `min.size` of annotation.tests().
default_min_term_size <- 11

# Normalised names of the columns that label genes.
gene_label_patterns <- c(
  symbol = "symbol|^(external)?genenames?$", description = "description|^product$"
)

# The `labels` of `genes`, as a list of those columns that exist, and the `pairs` of
# parse_annotation() if there are terms.
parse_report_annotation <- function(annotation, genes) {
  if (is.null(annotation)) return(NULL)
  annotation <- resolve_annotation(annotation)
  if (!is.data.frame(annotation)) return(list(pairs = parse_annotation(annotation, genes)))
  columns <- get_annotation_columns(annotation, genes)
  gene_column <- find_annotation_gene_column(columns, genes)
  keys <- replace(get_column_keys(columns), gene_column, "")
  label_columns <- stats::na.omit(vapply(gene_label_patterns, function(pattern) {
    match(TRUE, matches_pattern(pattern, keys))
  }, 0L))
  get_labels <- function(index) {
    is_known <- !is.na(columns[[index]])
    columns[[index]][is_known][match(genes, columns[[gene_column]][is_known])]
  }
  other_columns <- columns[-c(gene_column, label_columns)]
  has_terms <- !is.na(find_term_column(other_columns)) || length(columns) == 2
  has_terms <- has_terms && length(other_columns) > 0
  list(
    labels = lapply(label_columns, get_labels),
    pairs = if (has_terms) parse_annotation(list2DF(c(columns[gene_column], other_columns)), genes)
  )
}
