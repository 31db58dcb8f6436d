withr::with_seed(1, {
  study <- make.simulation(20, constant.genes = 280, depth = stats::runif(180, 0.02, 0.3))
})
samples <- data.frame(study$attribute, sample = sprintf("leaf%d", 1:180))
counts <- `rownames<-`(study$counts, samples$sample)
convert_all <- function(counts, ...) convert.counts(counts, samples, min.count = 0, ...)
reads <- convert_all(counts)

test_that("expression is equation 16, with library sizes from before the filter", {
  expect_message(strict <- convert.counts(counts, samples, "sum", 50, min.share = 0.1), "Left out")
  is_kept <- colSums(counts >= 50) >= 18
  log_cpm <- log2((counts + 0.5) / (rowSums(counts) + 1) * 1e6)
  expect_equal(strict$expression$rawdata, log_cpm[, is_kept])
  expect_identical(strict$dropped, names(which(!is_kept)))
  expect_identical(dimnames(strict$weight$rawdata), dimnames(strict$expression$rawdata))
})

test_that("with a design, the trend and the weights are voom's", {
  skip_if_not_installed("limma")
  design <- stats::model.matrix(~ age + I(2 * age) + factor(hour), samples)
  counts[, 5] <- 0
  actual <- convert_all(counts, design = design, library.size = 2 * rowSums(counts))
  arguments <- list(t(counts), design[, -3], 2 * rowSums(counts), save.plot = TRUE)
  # Later versions of limma choose the span from the number of genes.
  if ("adaptive.span" %in% names(formals(limma::voom))) arguments$adaptive.span <- FALSE
  expected <- do.call(limma::voom, arguments)
  expect_equal(actual$expression$rawdata[, -5], t(expected$E)[, -5])
  expect_equal(actual$weight$rawdata[, -5], t(expected$weights)[, -5], ignore_attr = TRUE)
  expect_equal(actual$trend$sqrt.sd, unname(expected$voom.xy$y))
  expect_equal(actual$trend$fit[order(actual$trend$log.count)], expected$voom.line$y)
})

test_that("smoothed weights are near the inverse of the true variance", {
  means <- 2^study$truth * rowSums(counts) / rowSums(2^study$truth)
  variance <- (1 / means + rep(study$dispersion, each = 180)) / log(2)^2
  ratio <- (reads$weight$rawdata * variance)[means > 10]
  expect_lt(abs(log(stats::median(ratio))), 0.15)
  expect_gt(stats::cor(c(reads$weight$rawdata), c(1 / variance)), 0.9)
})

test_that("smoothing removes age and clock, but does not follow noise", {
  noise <- withr::with_seed(2, matrix(stats::rnorm(180 * 100, sd = 0.3), 180))
  signal <- 5 + samples$age / 40 + cos(2 * pi * (samples$hour - 3) / 24)
  smoother <- make_time_smoother(samples)
  smooth_genes <- function(log_cpm) {
    table <- pack_counts(`colnames<-`(2^log_cpm - 0.5, 1:100), rep(TRUE, 180))
    arguments <- c(table, smoother, list(library_sizes = rep(1e6 - 1, 180), threads = 1))
    fill_gene_matrix(start_count_smoothing, arguments, NA_real_)
  }
  expect_equal(mean(smooth_genes(noise + signal)$residual_sds), 0.3, tolerance = 0.03)
  fitted <- smoother$basis %*% matrix(smooth_genes(noise + 5)$coefficients, ncol = 100)
  expect_lt(stats::sd(fitted), 0.04)
})

test_that("the layout and the order of the counts change nothing", {
  shuffled <- counts[180:1, ]
  expect_equal(convert_all(t(shuffled)), reads)
  annotated <- data.frame(Geneid = colnames(counts), Length = 1, t(counts))
  expect_equal(suppressMessages(convert_all(annotated)), reads)
  expect_equal(convert_all(counts, library.size = rev(reads$library.size)), reads)
  expect_equal(convert_all(convert.expression(shuffled)), reads)
  expect_message(with_totals <- convert_all(cbind(counts, "__no_feature" = 1e5)), "unassigned")
  expect_equal(with_totals, reads)
  expect_error(convert_all(shuffled, library.size = 1e6 + 1:180), "needs their names")
})

test_that("the number of threads changes nothing", {
  expect_identical(convert_all(counts, threads = 1), convert_all(counts, threads = 2))
})

test_that("Bioconductor's containers give their counts", {
  skip_if_not_installed("edgeR")
  genes <- edgeR::DGEList(t(counts), norm.factors = rep(c(0.8, 1.25), 90))
  sizes <- rowSums(counts) * c(0.8, 1.25)
  expect_equal(convert_all(genes), convert_all(counts, library.size = sizes))
  skip_if_not_installed("SummarizedExperiment")
  experiment <- SummarizedExperiment::SummarizedExperiment(list(counts = t(counts)))
  expect_equal(convert_all(experiment), reads)
})

test_that("failed libraries are NA, and leave the other samples as they would be alone", {
  counts[3, ] <- 0
  counts[7, ] <- c(4, rep(0, 299))
  expect_warning(failed <- convert_all(counts), "leaf3.*leaf7", class = "FIT_library_warning")
  alone <- convert.counts(counts, samples[-c(3, 7), ], min.count = 0)
  expect_equal(failed$weight$rawdata[-c(3, 7), ], alone$weight$rawdata)
  expect_true(all(is.na(failed$expression$rawdata[c(3, 7), ])))
  expect_true(all(failed$weight$rawdata[c(3, 7), ] == 0))
})

test_that("weights are finite and positive for few genes, few samples and many zeros", {
  withr::local_seed(3)
  for (genes in c(1, 2, 5, 200)) {
    for (n in c(3, 4, 60)) {
      sparse <- matrix(stats::rpois(n * genes, rep(stats::rexp(genes)^3, each = n)), n)
      sparse[1, 1] <- 9
      colnames(sparse) <- paste0("g", seq_len(genes))
      result <- convert.counts(sparse, samples[seq_len(n), ], 1e4, min.count = 0)
      expect_true(are_positive(result$weight$rawdata))
    }
  }
})

test_that("bad counts are errors with their location", {
  for (bad in c(NA, -1, Inf)) {
    expect_error(convert_all(replace(counts, 182, bad)), "gene2.*leaf2", class = "FIT_value_error")
  }
  expect_error(convert_all(counts * 0), "at least 3 samples", class = "FIT_size_error")
  expect_error(convert_all(counts * 0 + 9), "do not vary", class = "FIT_value_error")
  expect_error(convert.counts(sign(counts), samples), "min.count", class = "FIT_gene_error")
  expect_error(convert_all(log2(counts + 1)), "logarithms", class = "FIT_value_error")
  expect_error(convert_all(counts, library.size = 20), "number of reads", class = "FIT_value_error")
  expect_error(convert_all(counts, design = diag(180)), "no residuals", class = "FIT_size_error")
  expect_warning(convert_all(counts[, 1:8]), "only 8 genes", class = "FIT_library_warning")
})

test_that("the result goes into train() with its weights", {
  few <- suppressMessages(convert.counts(counts[, 1:3], samples, rowSums(counts), min.count = 0))
  fit <- function(...) {
    train(attribute = samples, weather = study$weather, recipe = make.recipe("temperature"), ...)
  }
  expect_identical(fit(expression = few), fit(expression = few$expression, weight = few$weight))
  expect_equal(convert.expression(reads, "gene2")$weight, convert.weight(reads$weight, "gene2"))
})

test_that("the plot shows each gene and the curve", {
  expect_equal(ggplot2::layer_data(plot(reads), 1)$y, reads$trend$sqrt.sd)
  expect_setequal(ggplot2::layer_data(plot(reads), 2)$y, reads$trend$fit)
  expect_output(print(reads), "180 samples x 300 genes")
})
