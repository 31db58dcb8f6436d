# The false-positive rate of the tests "rises" and "falls" for modules of co-expressed genes under
# placebo weather, by the interval over which residuals are averaged. It sets `noise_interval`.
# Usage: Rscript scripts/gene-set-calibration.R DATA_DIRECTORY [RUNS [GENE_COUNT]]

library(FIT, warn.conflicts = FALSE)
source("scripts/public-data.R")
internal <- asNamespace("FIT")
arguments <- commandArgs(TRUE)
gene_count <- as.numeric(c(arguments[-(1:2)], Inf)[1])
study <- make_season_study(read_rice_seasons(arguments[1], gene_count)$train)
run_count <- as.integer(c(arguments, 8)[2])
recipe <- make.recipe(c("temperature", "radiation"))
intervals <- c("1 h" = 60, "4 h" = 240, "8 h" = 480, "24 h" = 1440)

# Ward's clusters of the columns of `values`, at two resolutions.
find_modules <- function(values) {
  tree <- hclust(as.dist(sqrt(2 - 2 * cor(values))), "ward.D2")
  c(split(colnames(values), cutree(tree, 15)), split(colnames(values), cutree(tree, 50)))
}

samples <- study$attribute$data
angle <- 2 * pi * samples$hour / 24
design <- cbind(
  1, poly(samples$age, 3), as.integer(factor(samples$type)), cos(angle %o% 1:2), sin(angle %o% 1:2)
)
residuals <- qr.resid(qr(design), study$expression)
modules <- lapply(FUN = find_modules, list(
  expression = study$expression, residuals = residuals,
  times = internal$average_rows(residuals, samples$time),
  days = internal$average_rows(residuals, samples$time %/% 1440)
))
sets <- unlist(lapply(modules, unname), recursive = FALSE)

test_modules <- function(weather) {
  placebo_study <- make.study(study$expression, study$attribute, weather, study$weight)
  models <- train(placebo_study, recipe, verbose = FALSE)
  data <- internal$get_training_data(models)
  pairs <- internal$parse_annotation(sets, names(models))
  noises <- c(
    list(independent = 0, "0.01" = 0.01, assumed = internal$assumed_correlations),
    lapply(intervals, internal$estimate_noise, models = models, data = data, threads = NULL)
  )
  table <- model.table(models)
  scores <- internal$get_env_scores(models)
  do.call(rbind, lapply(names(noises), function(name) {
    tests <- internal$run_annotation_tests(table, scores, pairs, noises[[name]], 11, "BH")
    data.frame(correlation = factor(name, names(noises)), tests)
  }))
}

placebos <- run.placebo.test(study, recipe, runs = run_count, verbose = FALSE)$placebos
tests <- do.call(rbind, lapply(placebos, test_modules))
tests <- tests[tests$measure %in% c("rises", "falls"), ]
groups <- list(correlation = tests$correlation, "modules of" = sub("\\d+$", "", tests$term))
for (level in c(0.05, 0.005)) {
  writeLines(sprintf("Percent of the p-values at most %g:", level))
  print(round(100 * tapply(tests$p.value <= level, groups, mean), 1))
}
