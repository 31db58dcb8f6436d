#' Normalise RNA-Seq read counts to log-cpm with voom precision weights
#'
#' Gives log2 counts per million (log-cpm) and their precision weights, for [make.study()]. Give all
#' genes, so that the library sizes and the trend are right. A sample with under 1% of the median
#' library size has failed, and gets `NA` with a warning.
#'
#' The weights follow voom (Law et al. 2014) and Iwayama et al. (2017). Each gene is smoothed over
#' the season and the day by generalised cross-validation, allowing for age, genotype and site. A
#' LOWESS curve through all genes, which `plot()` shows, gives the variance of each smoothed count.
#'
#' @section Library sizes:
#' With plain totals, one dominant heat-shock gene makes all others seem to fall with the
#' temperature. So totals are corrected by the trimmed mean of M values (TMM), as in edgeR. Under
#' 100 genes get plain totals, with a warning.
#'
#' These objects bring their own normalisation, which is used unless `library.size` is given:
#'
#' | `counts` | Library sizes |
#' |---|---|
#' | edgeR `DGEList` | Those of `getOffset()`, with any `offset.prior`, and no further TMM |
#' | DESeq2 `DESeqDataSet` | Its normalisation or size factors, if any, scaled as by `fpm()` |
#' | tximport, tximeta | TMM, corrected for transcript length unless `countsFromAbundance` did so |
#'
#' The reads of 3' libraries, such as QuantSeq, do not depend on transcript length. Pass their plain
#' counts, as in `convert.counts(txi$counts, samples)`.
#'
#' @param counts Read counts, possibly fractional: the result of [load.counts()] or its paths, a
#'   [matrix or table][convert.expression], a `SummarizedExperiment` with a `counts` assay, or an
#'   object in the table below. TPM and logarithms are an error.
#' @inheritParams train
#' @param library.size `"TMM"`, `"sum"` for plain totals, or numbers: one for all samples, or one
#'   for each, optionally named.
#' @param min.count,min.share A gene needs `min.count` reads in this proportion of the samples. The
#'   default of 1%, and at least two samples, keeps genes that only rare weather induces.
#' @param design A model matrix whose fit replaces the smoothing. With 100 genes or more, the
#'   weights are then those of `limma::voom()` at a fixed `span` of 0.5.
#' @param covariates Columns of the sample table, as in [make.recipe()], whose effects are not
#'   noise. They enter the weights, and stay in the log-cpm: name them in the recipe too.
#' @param x The result of `convert.counts()`.
#' @param ... Not used.
#' @returns A list of class `FIT_counts`, with the samples in the order of `attribute`:
#' * `expression` and `weight`: as from [convert.expression()] and [convert.weight()];
#' * `library.size`: that of each sample; its geometric mean where it differs between genes;
#' * `trend`: a data frame of each `gene`, its mean `log.count` and `sqrt.sd`, and the `fit`;
#' * `dropped`: the genes with too few reads.
#'
#' `plot()` returns a ggplot.
#' @concept TMM normalization
#' @concept edgeR
#' @concept DESeq2
#' @concept tximport
#' @examples
#' set.seed(1)
#' field <- make.simulation(3, constant.genes = 500)
#' reads <- convert.counts(field$counts, field$attribute)
#' reads
#' plot(reads)
#' @export
convert.counts <- function(counts, attribute, library.size = NULL, min.count = 5, min.share = NULL,
                           design = NULL, covariates = NULL, threads = NULL) {
  check_number(min.count, "min.count", min = 0)
  if (!is.null(min.share)) check_number(min.share, "min.share", min = 0, max = 1)
  threads <- resolve_thread_count(threads)
  attribute <- convert.attribute(attribute)
  if (is.character(counts) && is.null(dim(counts))) counts <- load.counts(counts)
  reads <- match_counts(counts, attribute)
  counts <- reads$counts
  has_size_matrix <- is.matrix(reads$sizes) || is.matrix(reads$lengths)
  check_table_memory(
    "Converting", ncol(counts), nrow(counts), if (has_size_matrix) 64 else 22,
    remedy = "Leave out the genes with few reads first.", thread_count = threads
  )
  libraries <- choose_library_sizes(reads, library.size, threads)
  is_usable <- libraries$is_usable
  is_expressed <- filter_genes(counts, is_usable, min.count, min.share)
  columns <- read_covariates(attribute$data, check_covariate_names(covariates))
  encoding <- make_covariate_encoding(columns)
  adjustments <- encode_covariates(attribute$data[is_usable, , drop = FALSE], encoding)
  smoother <- if (is.null(design)) {
    make_time_smoother(attribute$data[is_usable, , drop = FALSE], adjustments)
  } else {
    make_design_smoother(design, is_usable, adjustments)
  }
  table <- pack_counts(counts, is_usable, is_expressed)
  voom <- compute_precision_weights(table, libraries$sizes, smoother, threads)
  structure(
    list(
      expression = new_gene_table(voom$log_cpm, NULL, NULL, "expression"),
      weight = new_gene_table(voom$weight, NULL, NULL, "weight"),
      library.size = stats::setNames(average_sizes(libraries$sizes), rownames(counts)),
      trend = voom$trend, dropped = colnames(counts)[!is_expressed]
    ),
    class = "FIT_counts"
  )
}

filter_genes <- function(counts, is_usable, min.count, min.share) {
  sample_count <- if (is.null(min.share)) {
    max(ceiling(sum(is_usable) / 100), 2)
  } else {
    max(ceiling(min.share * sum(is_usable) - 1e-9), 1)
  }
  tally_samples <- function(counts) colSums(counts >= min.count)
  expressed_counts <- tally_samples(counts) - tally_samples(counts[!is_usable, , drop = FALSE])
  is_expressed <- expressed_counts >= sample_count
  if (!any(is_expressed)) {
    abort("gene", "No gene has {min.count} reads in {sample_count} sample{?s}. Are these raw counts?
                   If so, lower {.arg min.count}.")
  }
  if (!all(is_expressed)) {
    inform("gene", "Left out {sum(!is_expressed)} of {length(is_expressed)} genes, which have
                    {min.count} reads in fewer than {sample_count} sample{?s}.")
  }
  is_expressed
}

#' @export
print.FIT_counts <- function(x, ...) {
  print_gene_table(x$expression, "log-cpm with weights")
  sizes <- format(round(range(x$library.size)), big.mark = ",", scientific = FALSE, trim = TRUE)
  writeLines(c(
    paste("  reads:", sizes[1], "to", sizes[2], "a sample"),
    if (length(x$dropped)) paste("  too few reads:", format_values(x$dropped, 3))
  ))
  invisible(x)
}
