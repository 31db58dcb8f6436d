# The false-positive rates of map.qtl() on simulated populations, and the accuracy of its estimates.
# Usage: Rscript scripts/qtl-calibration.R [GENE_COUNT]

library(FIT, warn.conflicts = FALSE)
source("tests/testthat/helper-qtl.R")
options(width = 140, cli.progress_show_after = Inf)
gene_count <- as.integer(c(commandArgs(trailingOnly = TRUE), 1000)[1])
set.seed(1)

designs <- list(
  "80 substitution lines, 2 to 20 samples" = list("substitution", 80, 140, c(2, 5, 10, 20, 8)),
  "60 inbred lines, 6 samples" = list("inbred", 60, 200, 6),
  "20 inbred lines, 12 samples" = list("inbred", 20, 100, 12),
  "120 accessions, 3 samples" = list("panel", 120, 1000, 3),
  "200 accessions, 1 sample" = list("panel", 200, 1000, 1)
)

nulls <- list(
  noise = list(),
  "heavy tails" = list(draw_noise = function(count) rt(count, 3)),
  lines = list(line_sd = 0.3),
  polygenic = list(polygenic_sd = 0.4, line_sd = 0.15)
)

measure_null <- function(population, samples, null) {
  expression <- do.call(draw_null_genes, c(list(population, samples, gene_count), null))
  p_values <- map.qtl(train_lines(expression, samples), population$markers)$p.value
  vapply(c(p.5 = 0.5, p.05 = 0.05, p.01 = 0.01, p.001 = 0.001), function(x) mean(p_values <= x), 0)
}

# A tenth of the genes has a QTL on each of the four terms, at a random marker, on a polygenic
# background. The other figures are among the genes that are found.
measure_qtl <- function(population, samples) {
  expression <- draw_null_genes(population, samples, gene_count, 0.15, 0.05)
  truth <- data.frame(column = rep(c("level", "age", "cos", "weather"), each = gene_count / 10))
  truth$term <- sub("cos", "clock", truth$column)
  truth$marker <- sample(ncol(population$markers), nrow(truth), replace = TRUE)
  for (row in seq_len(nrow(truth))) {
    expression[, row] <- expression[, row] +
      make_qtl_effect(population, samples, truth$marker[row], truth$column[row], 0.3)
  }
  qtl <- map.qtl(train_lines(expression, samples), population$markers, map = population$map)
  is_found <- qtl$fdr <= 0.05
  rows <- which(is_found[seq_len(nrow(truth))])
  found <- qtl[rows, ]
  truth <- truth[rows, ]
  get_index <- function(markers) match(markers, population$map$marker)
  is_inside <- get_index(found$left) <= truth$marker & truth$marker <= get_index(found$right)
  levels <- found[truth$term == "level" & get_index(found$marker) == truth$marker, ]
  c(
    table(factor(truth$term, c("level", "age", "clock", "weather"))) / (gene_count / 10),
    false.discoveries = 1 - length(rows) / sum(is_found),
    right.term = mean(found$term == truth$term), in.interval = mean(is_inside),
    level.covered = mean(abs(levels$level - 0.3) <= 1.96 * levels$level.se)
  )
}

for (name in names(designs)) {
  population <- do.call(draw_population, designs[[name]][1:3])
  samples <- draw_line_samples(population, designs[[name]][[4]])
  writeLines(c("", name))
  print(t(vapply(nulls, measure_null, numeric(4), population = population, samples = samples)))
  print(round(measure_qtl(population, samples), 2))
}
