# The CPU seconds of map.qtl() on one thread, beside training and a loop of lm(), and its time and
# memory as the markers grow. Usage, on Linux: Rscript bench/qtl.R [genes] [markers]

library(FIT, warn.conflicts = FALSE)
source("bench/measure.R")
source("tests/testthat/helper-qtl.R")
options(FIT.threads = 1, cli.progress_show_after = Inf)
set.seed(1)

# One F test for each gene and marker, of the allele's effects on all five columns. It has no
# kinship and no effects of lines. The time is extrapolated from 500 tests.
estimate_lm_seconds <- function(residuals, population, samples) {
  test_marker <- function(index) {
    dose <- population$markers[samples$line_indices, 1 + index %% ncol(population$markers)]
    data <- list(y = residuals[, 1 + index %% ncol(residuals)], x = samples$columns, dose = dose)
    anova(lm(y ~ 0 + x + x:dose, data))
  }
  measure_seconds(lapply(1:500, test_marker))[["cpu"]] / 500 * ncol(population$markers)
}

run_gene_benchmark <- function(gene_count = 24000) {
  population <- draw_population("substitution", 80, 141)
  samples <- draw_line_samples(population, rep(10:11, c(26, 54)))
  expression <- draw_null_genes(population, samples, gene_count, 0.1, 0.05)
  writeLines(sprintf("%d genes x 141 markers x %d samples", gene_count, nrow(expression)))
  print(round(digits = 1, c(
    train = measure_seconds(models <- train_lines(expression, samples))[["cpu"]],
    map.qtl = measure_seconds(map.qtl(models, population$markers))[["cpu"]],
    lm = gene_count * estimate_lm_seconds(residuals(models[1:100]), population, samples)
  )))
}

run_marker_benchmark <- function(gene_count = 1000, marker_counts = c(12500, 25000, 50000)) {
  population <- draw_population("inbred", 300, max(marker_counts))
  samples <- draw_line_samples(population, 3)
  models <- train_lines(draw_null_genes(population, samples, gene_count, 0.1, 0.05), samples)
  writeLines(sprintf("%d genes x 300 lines x 900 samples", gene_count))
  print(round(digits = 1, t(vapply(marker_counts, FUN.VALUE = numeric(4), function(count) {
    markers <- population$markers[, seq(1, max(marker_counts), length.out = count)]
    c(markers = count, run_in_fork(measure_resources(map.qtl(models, markers))))
  }))))
}

benchmarks <- list(genes = run_gene_benchmark, markers = run_marker_benchmark)
selected <- commandArgs(trailingOnly = TRUE)
for (run_benchmark in if (length(selected)) benchmarks[selected] else benchmarks) run_benchmark()
