values <- matrix(1:6 + 0.5, 3, dimnames = list(c("s1", "s2", "s3"), c("a", "b")))

test_that("entries pick and order genes", {
  for (convert in list(convert.expression, convert.weight)) {
    expect_identical(convert(values)$rawdata, values)
    expect_identical(convert(values, c("b", "a"))[["entries"]], c("b", "a"))
    expect_identical(convert(convert(values), 2)$rawdata, values[, "b", drop = FALSE])
    expect_identical(convert(t(values), c("a", "b"))$rawdata, values)
    expect_error(convert(values, c("a", "z")), "\"z\"", class = "FIT_gene_error")
  }
  expect_output(print(convert.expression(values)), "3 samples x 2 genes")
})

test_that("trivial weights are ones", {
  weight <- make.trivial.weights(3, c("a", "b"))
  expect_identical(weight$rawdata, cbind(a = c(1, 1, 1), b = 1))
  expect_error(make.trivial.weights(2.5, "a"), class = "FIT_argument_error")
})

test_that("data frames are read with their names, in either orientation", {
  frames <- list(
    as.data.frame(values),
    data.frame(Sample = rownames(values), values, row.names = NULL),
    data.frame(values, leaf = factor(rownames(values)), row.names = NULL),
    data.frame(gene_id = colnames(values), t(values), row.names = NULL),
    data.table::data.table(t(values), Gene = colnames(values))
  )
  for (frame in frames) expect_identical(expect_silent(convert.expression(frame))$rawdata, values)
  annotated <- data.frame(note = "kinase", gene = colnames(values), t(values))
  expect_message(expression <- convert.expression(annotated), "\"note\"")
  expect_identical(expression$rawdata, values)
})

test_that("words and codes among the values are reported", {
  frame <- data.frame(a = c("1.5", "low"), b = 1:2)
  expect_error(convert.expression(frame), "\"low\" in row 2", class = "FIT_value_error")
  expect_equal(convert.expression(frame, missing = "low")$rawdata, cbind(a = c(1.5, NA), b = 1:2))
  coded <- replace(values, 5, -999)
  expect_error(convert.expression(coded), "\"b\" in sample \"s2\" is -999")
  expect_equal(convert.expression(coded, missing = -999)$rawdata, replace(values, 5, NA))
  expect_error(convert.expression(letters), "numeric matrix", class = "FIT_input_error")
})

test_that("limma and edgeR objects come with their weights", {
  skip_if_not_installed("edgeR")
  counts <- edgeR::DGEList(t(values) * 100)
  expect_equal(convert.expression(counts)$rawdata, t(edgeR::cpm(counts, log = TRUE)))
  expect_error(convert.weight(counts), "no weights", class = "FIT_input_error")
  voomed <- methods::new("EList", list(E = t(values), weights = unname(t(values)) * 2))
  expression <- convert.expression(voomed, "b")
  expect_equal(expression$rawdata, values[, "b", drop = FALSE])
  expect_equal(expression$weight$rawdata, 2 * values[, "b", drop = FALSE])
  expect_equal(match_samples(voomed, make_numeric_time_samples())$weight, 2 * values)
})

test_that("a SummarizedExperiment gives its log expression and weights", {
  skip_if_not_installed("SummarizedExperiment")
  experiment <- function(...) SummarizedExperiment::SummarizedExperiment(lapply(list(...), t))
  full <- experiment(counts = values * 9, logcounts = values, weights = values * 2)
  expect_equal(convert.expression(full)$rawdata, values)
  expect_equal(convert.weight(full)$rawdata, values * 2)
  expect_equal(convert.expression(experiment(values))$rawdata, values)
  expect_error(convert.expression(experiment(counts = values)), class = "FIT_input_error")
})

test_that("limma's weights may be for each gene or each sample", {
  skip_if_not_installed("limma")
  for (weights in list(c(2, 3), c(2, 3, 4), t(c(2, 3, 4)))) {
    voomed <- methods::new("EList", list(E = t(values), weights = weights))
    expected <- t(limma::asMatrixWeights(weights, dim(voomed$E)))
    expect_equal(convert.weight(voomed)$rawdata, expected, ignore_attr = TRUE)
  }
})

test_that("annotation is left out, and gene identifiers may be numbers", {
  counts <- cbind(gA = c(s1 = 100, s2 = 200, s3 = 300), gB = c(40, 50, 60))
  for (name in c("featurecounts-unspliced.tsv", "featurecounts-spliced.tsv",
                 "counts-unheaded-genes.tsv")) {
    expect_equal(recover_counts(load_expression_fixture(name)), counts)
  }
  expect_equal(load_expression_fixture("counts-row-numbers.csv"), t(counts))
  table <- read.delim(get_input_fixture("featurecounts-spliced.tsv"), comment.char = "#")
  expect_equal(recover_counts(table), counts)
  colnames(counts) <- c("839580", "839569")
  expect_equal(load_expression_fixture("counts-entrez.tsv"), counts)
  expect_error(recover_counts(load_expression_fixture("counts-excel-genes.csv")), "spreadsheet")
})
