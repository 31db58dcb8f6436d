# Library sizes: the number of reads to which each sample's counts are relative.

# The `sizes`, for each sample or each count, and whether each sample `is_usable`. `reads` is the
# result of match_counts().
choose_library_sizes <- function(reads, library.size, threads) {
  counts <- reads$counts
  sizes <- reads$sizes
  if (is.character(library.size)) {
    check_choice(library.size, "library.size", c("TMM", "sum"))
    sizes <- NULL
  } else if (!is.null(library.size)) {
    sizes <- check_library_sizes(library.size, counts, reads$is_in_order)
  }
  if (!is.null(sizes)) {
    if (!are_positive(sizes, or_zero = TRUE)) {
      abort("value", "The library sizes or offsets that came with the counts are not all finite.")
    }
    storage.mode(sizes) <- "double"
    return(list(sizes = sizes, is_usable = filter_libraries(average_sizes(sizes), counts)))
  }
  sizes <- rowSums(counts)
  is_usable <- filter_libraries(sizes, counts)
  length_factors <- if (is.null(library.size)) compute_length_factors(reads$lengths)
  if (!is.null(length_factors)) {
    counts <- counts / length_factors
    sizes <- rowSums(counts)
  }
  if (ncol(counts) < min_normalised_gene_count) {
    warn("library", "The library sizes are sums over only {ncol(counts)} gene{?s}, so one gene's
                     changes show in the others. Give all genes, or {.arg library.size}.")
  } else if (!identical(library.size, "sum")) {
    arguments <- c(pack_counts(counts, is_usable), list(totals = sizes, threads = threads))
    factors <- wait_for_job(start_tmm_normalisation(arguments))
    sizes[is_usable] <- sizes[is_usable] * factors
  }
  if (!is.null(length_factors)) sizes <- sizes * length_factors
  list(sizes = sizes, is_usable = is_usable)
}

# With fewer genes, a trimmed mean is no more reliable than a sum.
min_normalised_gene_count <- 100

average_sizes <- function(sizes) if (is.matrix(sizes)) exp(rowMeans(log(sizes))) else sizes

# Each gene's transcript lengths over their geometric mean, as in tximport's offsets for edgeR.
# RSEM gives a length of 0 to a gene without reads.
compute_length_factors <- function(lengths) {
  if (is.null(lengths)) return(NULL)
  log_lengths <- log(replace(lengths, !lengths > 0, NA))
  factors <- exp(centre_columns(log_lengths))
  replace(factors, is.na(factors), 1)
}

# Without names, `sizes` could follow either the count table or the sample table.
check_library_sizes <- function(sizes, counts, is_in_order) {
  if (!are_positive(sizes, or_zero = TRUE)) {
    abort_invalid_argument(sizes, "library.size", "read counts, \"TMM\" or \"sum\"")
  }
  if (length(sizes) == 1) {
    sizes <- rep(sizes, nrow(counts))
  } else if (!is.null(rownames(counts)) && !is.null(names(sizes))) {
    absent <- setdiff(rownames(counts), names(sizes))
    if (length(absent)) {
      abort("sample", "{.arg library.size} has no sample {format_values(absent)}.")
    }
    sizes <- sizes[rownames(counts)]
  } else if (!is_in_order) {
    abort("sample", "The counts and the sample table list the samples differently, so
                     {.arg library.size} needs their names.")
  } else if (length(sizes) != nrow(counts)) {
    expected <- paste("a number for each of", nrow(counts), "samples")
    abort_invalid_argument(sizes, "library.size", expected)
  }
  # An effective size may be below one gene's count, but not a hundredth of the sample's reads.
  if (sum(sizes) < 0.01 * sum(counts) && max(counts) > max(sizes)) {
    abort("value", "{.arg library.size} averages {signif(mean(sizes), 3)}, but the samples have
                    {signif(mean(rowSums(counts)), 3)} reads. It must be a number of reads, not a
                    size factor.")
  }
  as.double(sizes)
}

# A library with under 1% of the median size has failed.
filter_libraries <- function(sizes, counts) {
  is_usable <- unname(sizes > 0 & sizes >= 0.01 * stats::median(sizes[sizes > 0]))
  if (sum(is_usable) < 3) abort("size", "Weights need at least 3 samples with reads.")
  names <- rownames(counts)
  failed <- if (are_row_numbers(names)) which(!is_usable) else names[!is_usable]
  if (length(failed)) {
    warn("library", "{cli::qty(length(failed))}Sample{?s} {format_values(failed)}
                     {cli::qty(length(failed))}{?has/have} under 1% of the median library size, so
                     the expression there is NA.")
  }
  is_usable
}
