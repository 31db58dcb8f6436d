#' Combine expression, samples and weather into a study
#'
#' Checks the three tables and matches their samples. In any function, a study stands for
#' `expression`, `attribute` and `weather`, as in `train(study, recipe)`. Models keep their study,
#' so [rank.genes()] and other functions need only the [models][FIT_models].
#'
#' @param expression The result of [convert.counts()], or [log expression][convert.expression].
#' @param attribute The [sample table][convert.attribute]. All its columns stay in the study.
#' @param weather The [weather][convert.weather], or `NULL`.
#' @param weight Precision weights. By default those that come with `expression`.
#' @param ... Not used.
#' @param genes The genes to keep, by name or index. All by default.
#' @returns A list of class `FIT_study`, which has a [summary][summary.FIT_study]:
#' * `expression` and `weight` (or `NULL`): samples x genes, in the order of `attribute`.
#' * `attribute` and `weather`, converted.
#' * With counts, each sample's `library.size`, and `zero.share`: the proportion of zero counts for
#'   each `sample` and each `gene`.
#' @inherit train examples
#' @export
make.study <- function(expression, attribute, weather, weight = NULL, ..., genes = NULL) {
  check_dots_empty(...)
  absent <- c("expression", "attribute", "weather")[
    c(missing(expression), missing(attribute), missing(weather))
  ]
  if (length(absent)) abort("argument", "A study needs {.arg {absent}}.")
  study <- as_study(expression, attribute, weather, weight)
  if (inherits(expression, "FIT_counts")) {
    study$library.size <- match_library_sizes(expression, study$attribute)
    study$zero.share <- compute_zero_shares(study$expression, study$library.size)
  }
  study <- select_study_genes(study, genes)
  if (!is.null(study$weather)) align_samples(study$attribute, study$weather, character())
  study
}

is_study <- function(x) inherits(x, "FIT_study")

# The study of the separate arguments, or `expression` if it is one. Of a weather table, only the
# factors `envs` are read, or all if it is NULL. Without factors the table stays as it is.
as_study <- function(expression, attribute, weather, weight = NULL, envs = NULL) {
  if (is_study(expression)) return(replace_study_weight(check_study(expression), weight))
  attribute <- convert.attribute(attribute)
  if (missing(weather)) weather <- NULL
  if (length(envs) || (is.null(envs) && !is.null(weather))) weather <- as_weather(weather, envs)
  matched <- match_samples(expression, attribute, weight)
  structure(class = "FIT_study", list(
    expression = matched$expression, weight = matched$weight, attribute = attribute,
    weather = weather, library.size = NULL, zero.share = NULL
  ))
}

# Validates the dimensions again, because the elements may have been edited since make.study().
check_study <- function(study) {
  genes <- colnames(study$expression)
  is_table <- function(x) {
    is.double(x) && identical(dim(x), c(nrow(study$attribute$data), length(genes))) &&
      identical(colnames(x), genes)
  }
  is_valid <- inherits(study$attribute, "FIT_attribute") && is_table(study$expression) &&
    (is.null(study$weight) || is_table(study$weight))
  if (!is_valid) {
    abort("input", "The study's {.field expression}, {.field weight} and {.field attribute} no
                    longer match. Call {.fn make.study} on the changed tables.")
  }
  study
}

replace_study_weight <- function(study, weight) {
  if (is.null(weight)) return(study)
  matched <- match_samples(get_study_expression(study), study$attribute, weight)
  replace(study, "weight", matched["weight"])
}

# The expression of `genes` as from convert.expression(), without the checks that it has passed.
get_study_expression <- function(study, genes = NULL) {
  convert.expression(study$expression, genes, missing = NA, any.scale = TRUE)
}

# The library sizes of `reads`, from convert.counts(), in the order of `attribute`.
match_library_sizes <- function(reads, attribute) {
  labels <- collect_sample_labels(attribute$data)
  unname(reads$library.size[match_sample_rows(reads$expression$rawdata, labels, "expression")])
}

# Log-cpm adds 0.5 to each count, so the cutoff is the geometric mean of the counts 0 and 1.
compute_zero_shares <- function(log_cpm, library_sizes) {
  is_zero <- log_cpm < log2(sqrt(0.5 * 1.5) / (library_sizes + 1) * 1e6)
  list(sample = unname(rowMeans(is_zero)), gene = colMeans(is_zero, na.rm = TRUE))
}

# `genes` are names or indices, or NULL for all. The samples' statistics remain those of all genes.
select_study_genes <- function(study, genes) {
  if (is.null(genes) || identical(genes, colnames(study$expression))) return(study)
  genes <- resolve_genes(genes, colnames(study$expression))
  study$expression <- study$expression[, genes, drop = FALSE]
  study["weight"] <- list(study$weight[, genes, drop = FALSE])
  if (!is.null(study$zero.share)) study$zero.share$gene <- study$zero.share$gene[genes]
  study
}

# The distinct names among `available` that `genes` selects by name, index or logical mask.
resolve_genes <- function(genes, available) {
  if (is.logical(genes) && length(genes) == length(available)) genes <- which(genes)
  if (is.numeric(genes) && all(genes %in% seq_along(available))) genes <- available[genes]
  if (is.factor(genes)) genes <- as.character(genes)
  if (!is.character(genes) || length(genes) == 0) {
    abort_invalid_argument(genes, "genes", sprintf("names, or indices up to %d", length(available)))
  }
  absent <- setdiff(genes, available)
  if (length(absent)) abort("gene", "The expression has no gene {format_values(absent)}.")
  unique(genes)
}

# One study with the genes of all `studies`, or NULL if their samples or their weather differ.
merge_studies <- function(studies) {
  get_design <- function(study) {
    c(study[c("attribute", "weather", "library.size")], is.null(study$weight))
  }
  merged <- studies[[1]]
  is_same_design <- function(study) identical(get_design(study), get_design(merged))
  if (!all(vapply(studies, is_same_design, NA))) return(NULL)
  genes <- lapply(studies, function(study) colnames(study$expression))
  is_new <- split_by_sizes(!duplicated(unlist(genes)), lengths(genes))
  if (!any(unlist(is_new[-1]))) return(merged)
  bind_genes <- function(name) {
    do.call(cbind, Map(function(study, mask) study[[name]][, mask, drop = FALSE], studies, is_new))
  }
  merged[c("expression", "weight")] <- lapply(c("expression", "weight"), bind_genes)
  if (!is.null(merged$zero.share)) {
    shares <- unlist(lapply(studies, function(study) study$zero.share$gene))
    merged$zero.share$gene <- shares[unlist(is_new)]
  }
  merged
}

standard_columns <- c(
  "time", "year", "month", "day", "hour", "min", "age", "type", "times.of.day", "times.pickup"
)

#' @export
print.FIT_study <- function(x, ...) {
  samples <- x$attribute$data
  other_columns <- setdiff(names(samples), standard_columns)
  writeLines(c(
    cli::pluralize(
      "FIT study: {nrow(x$expression)} sample{?s} x {ncol(x$expression)} gene{?s}",
      if (is.null(x$weight)) "" else ", with weights"
    ),
    paste("  genes:", format_values(colnames(x$expression))),
    utils::capture.output(print(x$attribute))[-1],
    if (length(other_columns)) paste("  other columns:", format_values(other_columns, 10)),
    paste("  weather:", if (is.null(x$weather)) "none" else format_values(x$weather$entries, 10)),
    if (!is.null(x$library.size)) {
      sprintf(
        "  reads: a median of %s a sample; %.1f%% of the counts are 0",
        format(round(stats::median(x$library.size)), big.mark = ",", scientific = FALSE),
        100 * mean(x$zero.share$gene)
      )
    }
  ))
  invisible(x)
}
