# Checks read counts, and matches them to the sample table.

# The result of unpack_counts(), checked and in the attribute's order. `is_in_order` says whether
# the counts came in that order.
match_counts <- function(data, attribute) {
  reads <- unpack_counts(data)
  counts <- as_value_matrix(reads$counts, NULL, "count table")
  labels <- collect_sample_labels(attribute$data)
  if (is_transposed(counts, labels)) counts <- t(counts)
  rows <- match_sample_rows(counts, labels, "count table")
  inform_unlisted_samples(counts, rows, "count table")
  is_gene <- find_gene_rows(colnames(counts))
  select <- function(x) {
    if (!is.matrix(x)) return(x[rows])
    reorder_rows(if (all(is_gene)) x else x[, is_gene, drop = FALSE], rows)
  }
  reads$counts <- counts
  reads <- lapply(reads, select)
  check_gene_names(colnames(reads$counts), "count table")
  check_counts(reads$counts)
  c(reads, is_in_order = identical(rows, seq_len(nrow(counts))))
}

check_counts <- function(counts) {
  limits <- compute_range(counts)
  is_valid <- !anyNA(counts) && limits[1] >= 0 && limits[2] < Inf
  index <- if (!is_valid) which(!is.finite(counts) | counts < 0)[1]
  if (length(index)) {
    abort("value", "{describe_cell(counts, index, 'count')} is {counts[index]}. Counts must be
                    finite and not negative.")
  }
  if (limits[2] < 30 && !are_whole_numbers(counts)) {
    abort("value", "The counts are fractions under 30, so they look like logarithms. Pass log
                    expression to {.fn train} as it is.")
  }
  if (all(abs(rowSums(counts) / 1e6 - 1) < 1e-3) && !are_whole_numbers(counts)) {
    abort("scale", c(
      "The counts are fractions that sum to a million in each sample, so they are TPM or CPM.",
      "Use the pipeline's read counts, or pass {.code log2(x + 1)} to {.fn train} as expression."
    ))
  }
}

# The totals of unassigned reads that HTSeq and STAR write among the genes.
summary_row_pattern <- paste0(
  "^((__|X__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|",
  "N_(unmapped|multimapping|noFeature|ambiguous))$"
)

find_gene_rows <- function(names) {
  is_summary <- grepl(summary_row_pattern, names, perl = TRUE)
  if (any(is_summary)) {
    inform("gene", "Left out, as totals of unassigned reads: {format_values(names[is_summary])}.")
  }
  !is_summary
}

# The matrix `counts` as the engine takes it, with the indices of the samples and genes to use.
pack_counts <- function(counts, is_usable, is_expressed = TRUE) {
  list(
    counts = counts, row_count = nrow(counts), samples = which(is_usable),
    genes = seq_len(ncol(counts))[is_expressed]
  )
}
