samples <- make_numeric_time_samples(1:40 * 360)
is_hot <- 1:40 > 30
counts <- withr::with_seed(1, {
  means <- outer(runif(40, 0.5, 2), exp(rnorm(300, 4, 1.5)))
  means[, 1] <- ifelse(is_hot, 1.5 * rowSums(means), 20)
  matrix(rpois(length(means), means), 40, dimnames = list(paste0("s", 1:40), paste0("g", 1:300)))
})
get_log_cpm <- function(data, ...) {
  convert.counts(data, samples, ..., min.count = 0)$expression$rawdata
}
compute_log_cpm <- function(sizes) log2((counts + 0.5) / (sizes + 1) * 1e6)

test_that("a dominant gene does not move the others, except with plain sums", {
  compute_shift <- function(values) mean(values[is_hot, -1]) - mean(values[!is_hot, -1])
  expect_lt(abs(compute_shift(get_log_cpm(counts))), 0.03)
  expect_equal(get_log_cpm(counts, library.size = "sum"), compute_log_cpm(rowSums(counts)))
  expect_lt(compute_shift(compute_log_cpm(rowSums(counts))), -1)
  expect_equal(get_log_cpm(counts, library.size = 1:40 * 1e5), compute_log_cpm(1:40 * 1e5))
})

test_that("the default sizes are edgeR's TMM, and a DGEList keeps its own", {
  skip_if_not_installed("edgeR")
  genes <- edgeR::calcNormFactors(edgeR::DGEList(t(counts)))
  sizes <- genes$samples$lib.size * genes$samples$norm.factors
  expect_true(any(counts > sizes))
  expect_equal(get_log_cpm(counts), compute_log_cpm(sizes), tolerance = 1e-4)
  expect_equal(get_log_cpm(genes), compute_log_cpm(sizes))
  sizes <- outer(sizes, seq(0.5, 2, length.out = 300))
  genes$offset <- t(log(sizes))
  expect_equal(get_log_cpm(genes), compute_log_cpm(sizes))
  expect_equal(get_log_cpm(genes, library.size = "sum"), compute_log_cpm(rowSums(counts)))
})

test_that("TMM ranks ties as edgeR does, and has its reference sample for sparse counts", {
  skip_if_not_installed("edgeR")
  withr::local_seed(2)
  for (mean_count in c(0.2, 2, 20)) {
    sparse <- replace(counts, TRUE, stats::rpois(length(counts), mean_count))
    # edgeR's abundance is a sum of logarithms, whose rounding splits ties. It is exact for powers
    # of 2, so the first gene fills each total up to one.
    sparse[] <- 2^floor(log2(sparse))
    sparse[, 1] <- 2^14 - rowSums(sparse[, -1])
    expected <- 2^14 * edgeR::calcNormFactors(t(sparse))
    expect_equal(convert.counts(sparse, samples, min.count = 0)$library.size, expected)
  }
})

test_that("a DGEList's prior offsets are relative to its library sizes", {
  skip_if_not_installed("edgeR")
  genes <- edgeR::DGEList(t(counts), norm.factors = rep(c(0.8, 1.25), 20))
  factors <- outer(ifelse(is_hot, 2, 0.5), seq(-1, 1, length.out = 300), `^`)
  sizes <- rowSums(counts) * rep(c(0.8, 1.25), 20) * factors
  with_prior <- replace(genes, "offset.prior", list(t(log(factors))))
  expect_equal(get_log_cpm(with_prior), compute_log_cpm(sizes))
  with_offset <- replace(genes, "offset", list(t(log(sizes))))
  expect_equal(convert.expression(with_prior), convert.expression(with_offset))
  with_prior[["offset"]] <- log(1:40 * 1e5)
  expect_equal(get_log_cpm(with_prior), compute_log_cpm(1:40 * 1e5))
})

test_that("DESeq2's size and normalisation factors are used", {
  skip_if_not_installed("SummarizedExperiment")
  factors <- seq(0.5, 2, length.out = 40)
  mean_total <- exp(mean(log(rowSums(counts))))
  experiment <- SummarizedExperiment::SummarizedExperiment(list(counts = t(counts)))
  experiment$sizeFactor <- factors
  expect_equal(get_log_cpm(experiment), compute_log_cpm(factors * mean_total))
  factors <- array(outer(factors, rep(1:2, 150)), dim(counts), dimnames(counts))
  assays <- list(counts = t(counts), normalizationFactors = t(factors))
  experiment <- SummarizedExperiment::SummarizedExperiment(assays)
  expect_equal(get_log_cpm(experiment), compute_log_cpm(factors * mean_total))
})

test_that("tximport's counts are corrected for length unless they already are", {
  lengths <- array(1000, dim(counts))
  lengths[is_hot, 2] <- 2000
  imported <- list(counts = t(counts), length = t(lengths), countsFromAbundance = "no")
  difference <- get_log_cpm(imported)[, 2] - get_log_cpm(counts)[, 2]
  expect_equal(mean(difference[is_hot]) - mean(difference[!is_hot]), -1, tolerance = 0.01)
  for (method in c("sum", "TMM")) {
    expect_equal(get_log_cpm(imported, method), get_log_cpm(counts, method))
  }
  imported$countsFromAbundance <- "lengthScaledTPM"
  expect_equal(get_log_cpm(imported), get_log_cpm(counts))
})

test_that("tximeta's lengths are used as tximport's are", {
  skip_if_not_installed("SummarizedExperiment")
  assays <- list(counts = t(counts), length = t(1000 + counts %% 7 * 100))
  for (method in c("no", "lengthScaledTPM")) {
    metadata <- list(countsFromAbundance = method)
    experiment <- SummarizedExperiment::SummarizedExperiment(assays, metadata = metadata)
    expect_equal(get_log_cpm(experiment), get_log_cpm(c(assays, metadata)))
  }
})

test_that("TPM is not taken for read counts", {
  path <- get_input_fixture("tpm-as-counts.tsv")
  expect_error(recover_counts(path, "sheet-nfcore.csv"), "TPM", class = "FIT_scale_error")
})

test_that("a gene that is expressed in few samples is kept", {
  counts[, 2:3] <- 0
  counts[1:3, 2] <- 500
  counts[1, 3] <- 500
  reads <- suppressMessages(convert.counts(counts, samples))
  expect_equal(intersect(c("g2", "g3"), reads$dropped), "g3")
})
