#' Prepare log expression (microarray, qPCR or log-cpm) and its weights
#'
#' `convert.expression()` takes log expression, and `convert.weight()` its precision weights.
#' `make.trivial.weights()` gives weights of 1. A sample with an `NA` value or weight is left out
#' for that gene.
#'
#' Values are samples x genes. Genes x samples is transposed if the names show it: by `entries`, a
#' column such as `gene`, or the sample table.
#'
#' @section Matching samples:
#' Samples are matched by name, and by position only if one side has no names. The sample table's
#' names are its `sample` column, its row names, or any other column of distinct text, so an added
#' column can map one set of names to another. Every listed sample must be in the data, and others
#' are left out.
#'
#' @param data One of:
#' * a matrix, or a data frame, whose text and annotation such as `Length` are left out;
#' * a `SummarizedExperiment` with one assay or one named `logcounts`, `logcpm` or `expression`, and
#'   optionally `weights`;
#' * the result of [convert.counts()], a limma `EList`, or an edgeR `DGEList` (as log-cpm), each
#'   with its weights.
#' @param entries,genes The genes to keep, in order. All by default.
#' @param missing As in [convert.attribute()].
#' @param any.scale `TRUE` accepts values that look like counts or TPM, not logarithms.
#' @param samples.n The number of samples.
#' @returns A list of class `FIT_expression` or `FIT_weight`: the matrix `rawdata`, the genes as
#'   `entries`, and any `weight` that came with the expression.
#' @concept limma
#' @concept voom
#' @examples
#' values <- data.frame(gene = c("Hd1", "Hd3a"), leaf1 = c(5.2, 1.1), leaf2 = c(6.0, 0.4))
#' convert.expression(values)$rawdata
#' @export
convert.expression <- function(data, entries = NULL, missing = NULL, any.scale = FALSE) {
  check_flag(any.scale, "any.scale")
  if (inherits(data, "FIT_expression")) {
    if (is.null(entries) && is.null(missing) && !any.scale) return(data)
    any.scale <- any.scale || isTRUE(data$any.scale)
  }
  parts <- unpack_assays(data, "FIT_expression")
  expression <- new_gene_table(parts$values, entries, missing, "expression")
  if (!anyNA(missing) && !inherits(data, "FIT_expression")) {
    values <- expression$rawdata
    check_no_sentinels(values, function(index) describe_cell(values, index, "expression"))
  }
  if (!is.null(parts$weight)) expression$weight <- convert.weight(parts$weight, entries)
  if (any.scale) expression$any.scale <- TRUE
  expression
}

#' @rdname convert.expression
#' @export
convert.weight <- function(data, entries = NULL, missing = NULL) {
  if (inherits(data, "FIT_weight") && is.null(entries) && is.null(missing)) return(data)
  parts <- unpack_assays(data, "FIT_weight")
  if (is.null(parts$weight) && inherits(data, c("FIT_expression", assay_classes))) {
    abort("input", "This {class(data)[1]} carries no weights.")
  }
  if (!is.null(parts$weight)) return(convert.weight(parts$weight, entries, missing))
  new_gene_table(parts$values, entries, missing, "weight")
}

#' @rdname convert.expression
#' @export
make.trivial.weights <- function(samples.n, genes) {
  check_number(samples.n, "samples.n", min = 1, whole = TRUE)
  if (!is.character(genes) && !is.factor(genes)) {
    abort_invalid_argument(genes, "genes", "gene names")
  }
  check_table_memory("Weighting", length(genes), samples.n, 8)
  convert.weight(matrix(1, samples.n, length(genes), dimnames = list(NULL, as.character(genes))))
}

new_gene_table <- function(data, entries, missing, description) {
  values <- select_genes(as_value_matrix(data, missing, description), entries, description)
  values <- replace_sentinels(values, missing)
  structure(list(rawdata = values, entries = colnames(values)), class = paste0("FIT_", description))
}

#' @export
print.FIT_expression <- function(x, ...) {
  print_gene_table(x, if (is.null(x$weight)) "expression" else "expression with weights")
}

#' @export
print.FIT_weight <- function(x, ...) print_gene_table(x, "weights")

print_gene_table <- function(x, description) {
  writeLines(c(
    cli::pluralize("FIT {description}: {nrow(x$rawdata)} sample{?s} x {ncol(x$rawdata)} gene{?s}"),
    paste("  genes:", format_values(x$entries))
  ))
  invisible(x)
}
