#' Prepare log expression (microarray, qPCR or log-cpm) and its weights
#'
#' `convert.expression()` takes log expression values, and `convert.weight()` their precision
#' weights. [load.expression()] and [load.weight()] read them from files. Other functions take the
#' results, or the data itself. `make.trivial.weights()` gives every value a weight of 1.
#'
#' Values are samples x genes. Genes x samples is transposed when names make that certain: the rows
#' are named by `entries`, their column is named `gene` or the like, or the columns carry the names
#' in the sample table. Weights are matched to genes by name. A sample with an `NA` value or weight
#' is left out for that gene.
#'
#' @section Matching samples:
#' When both the data and the sample table name their samples, every sample of the table must be in
#' the data, or the error shows the first mismatches. The table's names are its `sample` column, its
#' row names, or any other column of distinct text. So to map one set of names to another, add a
#' column with the data's names. Position is used only where one side has no names. Samples that
#' the table does not list are left out, with a message.
#'
#' @param data One of:
#' * a numeric matrix;
#' * a data frame, in which a column may hold the rows' names. Other text, and annotation such as
#'   `Length`, is left out with a message;
#' * a `SummarizedExperiment`, with one assay or one named `logcounts`, `logcpm` or `expression`,
#'   and optionally one named `weights`;
#' * the result of [convert.counts()], with its weights;
#' * a limma `EList`, such as the result of `voom()`, with its weights;
#' * an edgeR `DGEList`, whose counts become log2 counts per million, with its weights.
#' @param entries,genes The genes to keep, in order. All by default.
#' @inheritParams convert.attribute
#' @param any.scale Values that look like read counts or TPM are an error when they are used, since
#'   FIT models logarithms: see [convert.counts()]. `TRUE` accepts them as they are.
#' @param samples.n The number of samples.
#' @returns A list of class `FIT_expression` or `FIT_weight`, with the matrix as `rawdata` and the
#'   genes as `entries`. Expression that came with weights has them as `weight`, and they are used
#'   unless others are given.
#' @family inputs
#' @concept microarray
#' @concept expression matrix
#' @concept limma
#' @concept voom
#' @examples
#' values <- data.frame(gene = c("Hd1", "Hd3a"), leaf1 = c(5.2, 1.1), leaf2 = c(6.0, 0.4))
#' expression <- convert.expression(values)
#' expression
#' expression$rawdata
#' make.trivial.weights(2, expression$entries)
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
