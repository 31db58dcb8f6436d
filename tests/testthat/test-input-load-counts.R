expected <- matrix(
  c(100, 40, 200, 50), 2, dimnames = list(gene = c("gA", "gB"), sample = c("R-01", "R-02"))
)

# Writes a file for each sample, from the `template` of its path and a function of its counts.
load_sample_files <- function(template, format_lines, ...) {
  paths <- file.path(withr::local_tempdir(), sprintf(template, colnames(expected)))
  for (i in 1:2) {
    dir.create(dirname(paths[i]), showWarnings = FALSE)
    writeLines(format_lines(rownames(expected), expected[, i]), paths[i])
  }
  suppressMessages(load.counts(paths, ...))
}

format_star <- function(genes, counts) {
  c("N_unmapped\t9\t9\t9", "N_noFeature\t3\t90\t4", paste(genes, counts + 1, 1, counts, sep = "\t"))
}

test_that("each pipeline's files give the counts, named by sample", {
  format_table <- function(header, template) {
    function(genes, counts) c(header, sprintf(template, genes, counts))
  }
  formats <- list(
    `%s.htseq.txt` = function(genes, counts) c(paste(genes, counts, sep = "\t"), "__no_feature\t9"),
    `%s.counts` = format_table(NULL, "%s\tsymbol\t%d\n__ambiguous\t\t3"),
    `%s_ReadsPerGene.out.tab` = format_star,
    `%s/ReadsPerGene.out.tab` = format_star,
    `%s.genes.results` = format_table(
      "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM",
      "%s\tt1,t2\t900.00\t750.5\t%d.00\t3.21\t2.50"
    ),
    `%s/quant.sf` = format_table(
      "Name\tLength\tEffectiveLength\tTPM\tNumReads", "%s\t900\t750.500\t3.210000\t%d.000"
    ),
    `%s/abundance.tsv` = format_table(
      "target_id\tlength\teff_length\test_counts\ttpm", "%s\t900\t750.5\t%d\t3.21"
    ),
    `%s.featureCounts.txt` = format_table(
      c("# Program:featureCounts", "Geneid\tChr\tStart\tEnd\tStrand\tLength\tAligned.out.bam"),
      "%s\t1;1\t1;50\t20;90\t+;+\t61\t%d"
    )
  )
  for (template in names(formats)) {
    expect_equal(load_sample_files(template, formats[[template]]), expected, info = template)
  }
})

test_that("`column` and `samples` replace the defaults", {
  unstranded <- load_sample_files("%s.tab", format_star, column = "unstranded", samples = tolower)
  expect_equal(unstranded, `colnames<-`(expected + 1, c("r-01", "r-02")))
  format_lines <- function(genes, counts) c("gene,other,reads", paste(genes, 7, counts, sep = ","))
  expect_equal(load_sample_files("%s.csv", format_lines, column = "reads"), expected)
  expect_error(load_sample_files("%s.tab", format_star, samples = "a"), "each of 2 samples")
})

test_that("files are joined by gene name, and must have the same genes", {
  format_lines <- function(genes, counts) sort(paste(genes, counts), decreasing = counts[1] == 200)
  expect_equal(load_sample_files("%s.txt", format_lines), expected)
  format_lines <- function(genes, counts) paste0(genes, counts[1], "\t", counts)
  expect_error(load_sample_files("%s.txt", format_lines), "gA100", class = "FIT_gene_error")
})

test_that("convert.counts() takes a path, and the results of both load functions", {
  sheet <- "sheet-run-column.csv"
  path <- get_input_fixture("counts-hyphen-names.tsv")
  inputs <- list(path, load.counts(path), load.expression(path), sub("hyphen", "bam", path))
  for (counts in inputs) {
    expect_equal(recover_counts(counts, sheet)[, "gA"], c(`R-03` = 300, `R-01` = 100, `R-02` = 200))
  }
  expect_equal(recover_counts(get_input_fixture("htseq-no-header.tsv"))[, "gA"], c(100, 200, 300))
  star <- suppressMessages(load.counts(get_input_fixture("star-reads-per-gene.tab")))
  expect_equal(c(star), 98)
})

test_that("a table may have a row for each sample, and needs a header if it could have one", {
  expect_equal(
    load.counts(local_text_file(c("sample,gA,gB", "R-01,100,40", "R-02,200,50"))), expected
  )
  expect_error(load.counts(local_text_file(c("miRNA,1,2", "a,3,4", "b,5,6"))), "header = TRUE")
})

test_that("a sample may be named count", {
  counts <- load.counts(get_input_fixture("counts-sample-named-count.csv"))
  expect_equal(counts["a", ], c(count = 10, S2 = 20, S3 = 30))
})

test_that("HTSeq's additional attributes are not samples", {
  load_gene <- function(names) suppressMessages(load.counts(get_input_fixture(names)))["gA", ]
  expect_equal(
    load_gene(sprintf("htseq-attr-leaf%d.tsv", 1:2)),
    c(`htseq-attr-leaf1` = 120, `htseq-attr-leaf2` = 95)
  )
  expect_equal(load_gene("htseq-header-and-names.tsv"), c(leaf1 = 120, leaf2 = 95))
})

test_that("several files with several unnamed columns are an error whose advice works", {
  format_lines <- function(genes, counts) c(paste(genes, 7, counts), "__no_feature 1 2")
  expect_error(load_sample_files("%s.txt", format_lines), "`column`", class = "FIT_sample_error")
  expect_equal(load_sample_files("%s.txt", format_lines, column = "V3"), expected)
  expect_equal(ncol(load_sample_files("%s.txt", format_lines, samples = letters[1:4])), 4)
})

test_that("names that a pipeline changed are an error whose advice works", {
  path <- get_input_fixture("counts-nfcore-x-prefix.tsv")
  sheet <- "sheet-nfcore.csv"
  expect_error(recover_counts(path, sheet), "load.counts.samples", class = "FIT_sample_error")
  counts <- suppressMessages(load.counts(path, samples = c("1A", "2A", "P-3")))
  expect_equal(recover_counts(counts, sheet)[, "gA"], c(`P-3` = 300, `1A` = 100, `2A` = 200))
})
