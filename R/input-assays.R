# Bioconductor's containers, which hold genes x samples.

assay_classes <- c("SummarizedExperiment", "EList", "DGEList")

# The `values` of `data` and any `weight` that comes with them, as samples x genes.
unpack_assays <- function(data, target_class) {
  if (inherits(data, "FIT_counts")) {
    return(list(values = data$expression$rawdata, weight = data$weight))
  }
  if (inherits(data, c("FIT_expression", target_class))) {
    return(list(values = data$rawdata, weight = data$weight))
  }
  parts <- if (inherits(data, "EList")) {
    list(values = data[["E"]], weight = data[["weights"]])
  } else if (inherits(data, "DGEList")) {
    if (!is.null(data[["offset.prior"]])) data[["offset"]] <- t(log(unpack_dge_list(data)$sizes))
    list(values = edgeR::cpm(data, log = TRUE), weight = data[["weights"]])
  } else if (inherits(data, "SummarizedExperiment")) {
    extract_experiment_assays(data)
  } else {
    return(list(values = data))
  }
  values <- t(as_dense_matrix(parts$values))
  if (is.null(parts$weight)) return(list(values = values))
  list(values = values, weight = expand_weights(parts$weight, values, class(data)[1]))
}

# limma also allows one weight for each gene or for each sample, and prefers the former.
expand_weights <- function(weight, values, class_name) {
  weight <- t(as_dense_matrix(weight))
  is_by_gene <- nrow(weight) == 1 && length(weight) == ncol(values)
  if (is_by_gene) weight <- rep(weight, each = nrow(values))
  if (!length(weight) %in% c(1, nrow(values), length(values))) {
    abort("size", "The weights of this {class_name} do not have the shape of its values.")
  }
  array(weight, dim(values), dimnames(values))
}

extract_experiment_assays <- function(experiment) {
  assays <- as.list(SummarizedExperiment::assays(experiment))
  weight <- assays[["weights"]]
  assays[["weights"]] <- NULL
  log_names <- c("logcounts", "logcpm", "expression")
  log_assay_indices <- which(normalise_column_name(names(assays)) %in% log_names)
  if (length(log_assay_indices) == 1) assays <- assays[log_assay_indices]
  if (length(assays) != 1 || identical(names(assays), "counts")) {
    abort("input", c(
      "No single assay among {format_values(names(assays))} is evidently log expression.",
      "Pass the one to use, as in {.code t(assay(x, \"vst\"))}.",
      "Read counts go through {.fn convert.counts} first."
    ))
  }
  list(values = assays[[1]], weight = weight)
}

# The `counts` of `data` and its own normalisation, as samples x genes, with any of:
#   sizes    effective library sizes, for each sample or each count
#   lengths  tximport's average transcript lengths, if the counts are not yet corrected for them
unpack_counts <- function(data) {
  if (inherits(data, "FIT_expression")) return(list(counts = data$rawdata))
  if (inherits(data, "DGEList")) return(unpack_dge_list(data))
  if (inherits(data, "SummarizedExperiment")) return(unpack_count_experiment(data))
  is_tximport <- inherits(data, "list") && is.matrix(data[["counts"]])
  if (is_tximport) unpack_tximport(data) else list(counts = data)
}

unpack_tximport <- function(data) {
  has_lengths <- identical(data[["countsFromAbundance"]], "no") && is.matrix(data[["length"]])
  list(counts = t(data[["counts"]]), lengths = if (has_lengths) t(data[["length"]]))
}

# The sizes are exp() of edgeR's getOffset(): an `offset` replaces the library sizes, and an
# `offset.prior` is relative to them. Before 4.10, that function takes the latter for the former.
unpack_dge_list <- function(data) {
  counts <- data[["counts"]]
  expand <- function(x) t(exp(as.matrix(edgeR::makeCompressedMatrix(x, dim(counts), TRUE))))
  sizes <- data[["samples"]][["lib.size"]] * data[["samples"]][["norm.factors"]]
  if (!is.null(data[["offset"]])) {
    sizes <- expand(data[["offset"]])
  } else if (!is.null(data[["offset.prior"]])) {
    sizes <- sizes * expand(data[["offset.prior"]])
  }
  list(counts = t(counts), sizes = sizes)
}

# DESeq2 keeps factors near 1, which its fpm() multiplies by the geometric mean of the read totals.
unpack_count_experiment <- function(data) {
  assays <- SummarizedExperiment::assays(data)
  if (!"counts" %in% names(assays)) abort("input", "No assay is named {.field counts}.")
  get_assay <- function(name) if (name %in% names(assays)) t(as_dense_matrix(assays[[name]]))
  counts <- get_assay("counts")
  factors <- get_assay("normalizationFactors")
  if (is.null(factors)) factors <- unname(SummarizedExperiment::colData(data)[["sizeFactor"]])
  if (is.null(factors)) {
    # tximeta's assay is `length`, which DESeq2 renames.
    is_uncorrected <- all(methods::slot(data, "metadata")[["countsFromAbundance"]] == "no")
    name <- c(intersect("avgTxLength", names(assays)), "length")[1]
    return(list(counts = counts, lengths = if (is_uncorrected) get_assay(name)))
  }
  totals <- rowSums(counts)
  list(counts = counts, sizes = factors * exp(mean(log(totals[totals > 0]))))
}
