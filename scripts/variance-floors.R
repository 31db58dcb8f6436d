# Measures the discoveries and the placebo rates of field rice under other values of
# `min_prior_modes` (R/train-config.R). The chosen ones are the lowest at which the placebos'
# p <= 0.05 is nominal. The placebos are not those of docs/accuracy.md.
# Usage, from the repository's root: Rscript scripts/variance-floors.R DATA_DIRECTORY [GENE_COUNT]

library(FIT, warn.conflicts = FALSE)
source("scripts/public-data.R")

arguments <- commandArgs(trailingOnly = TRUE)
season <- read_rice_seasons(arguments[1], as.numeric(c(arguments[-1], 1000)[1]))$train
study <- suppressMessages(make_season_study(season))
placebos <- Map(
  read_placebo_weather, arguments[1], list(season), rep(c(2013, 2016, 2017), each = 2), c(4, 15)
)

measure_floors <- function(time, other) {
  utils::assignInNamespace("min_prior_modes", c(time, other), "FIT")
  genes <- run.placebo.test(study, make.recipe(field_envs), placebo = unname(placebos))$genes
  is_real <- genes$weather == "real"
  data.frame(
    time, other, discoveries = sum(genes$fdr[is_real] <= 0.05),
    placebo_0.003 = mean(genes$p.value[!is_real] <= 0.003),
    placebo_0.05 = mean(genes$p.value[!is_real] <= 0.05)
  )
}

rows <- Map(measure_floors, c(5e-4, 1e-3, 1e-3, 1e-3, 2e-3), c(1e-2, 3e-3, 1e-2, 3e-2, 1e-2))
print(do.call(rbind, rows), digits = 3, row.names = FALSE)
