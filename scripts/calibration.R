# Measures the false-positive rates, power and interval coverage of docs/accuracy.md, with FIT
# installed. Run it from the repository's root.
# Usage: Rscript scripts/calibration.R [GENES_PER_KIND [SEED]]

library(FIT, warn.conflicts = FALSE)
source("bench/jobs.R")
options(width = 120)

arguments <- as.integer(commandArgs(trailingOnly = TRUE))
gene_count <- c(arguments, 500)[1]
seed <- c(arguments[-1], 1)[1]
envs <- c("temperature", "radiation")

# A design of `draw_design()` at each site. Each has its own weather, 2 degrees above the last.
simulate_sites <- function(sample_count, day_count, site_count = 1) {
  simulate_site <- function(site) {
    design <- draw_design(sample_count / site_count, day_count, span = 110)
    simulation <- make.simulation(1, attribute = design)
    simulation$weather$temperature <- simulation$weather$temperature + 2 * (site - 1)
    lapply(simulation[c("attribute", "weather")], cbind, site = letters[site])
  }
  do.call(Map, c(rbind, lapply(seq_len(site_count), simulate_site)))
}

# The columns of the tables, named by their numbers of samples.
designs <- list(
  "12" = function() simulate_sites(12, 6),
  "60" = function() simulate_sites(60, 15),
  "180 weekly" = function() make.simulation(1)[c("attribute", "weather")],
  "460" = function() simulate_sites(460, 40),
  "460, 2 sites" = function() simulate_sites(460, 20, site_count = 2),
  "2000" = function() simulate_sites(2000, 100)
)

# What the responding genes have beside the model's terms.
power_patterns <- list(
  plain = NULL,
  curved = c("daily.peak", "age.sigmoid"),
  noisy = c("autocorrelation", "outliers"),
  "curved and noisy" = c("harmonics", "age.hump", "heavy.tails", "daily.variance")
)

# A row for each simulated gene. The library sizes are known, so no gene affects another's values.
fit_genes <- function(design, ...) {
  simulation <- make.simulation(
    ..., attribute = design$attribute, weather = design$weather, envs = envs
  )
  library_sizes <- rep(1e9, nrow(simulation$counts))
  reads <- convert.counts(simulation$counts, design$attribute, library_sizes, min.count = 0)
  models <- train(reads, design$attribute, design$weather, make.recipe(envs), verbose = FALSE)
  fitted <- glance(models)
  data.frame(fitted[c("gene", "env", "p.value")], true_env = glance(simulation$models)$env)
}

# One column of each table, in percent.
measure_design <- function(name) {
  message("Design: ", name)
  set.seed(seed)
  design <- designs[[name]]()
  null <- fit_genes(design, 0, constant.genes = gene_count, null.genes = gene_count)
  kind <- sub("[0-9]+$", "", null$gene)
  compute_rates <- function(is_positive) {
    rates <- tapply(is_positive, factor(kind, unique(kind)), mean, na.rm = TRUE)
    100 * c(rates, all = mean(is_positive, na.rm = TRUE))
  }
  measure_power <- function(patterns) {
    # Every row of the table has the same true responses. Four in seven drawn genes have one.
    set.seed(seed)
    genes <- fit_genes(design, ceiling(gene_count * 7 / 4), patterns = patterns)
    genes <- genes[genes$true_env %in% envs, ]
    100 * c(found = mean(genes$env %in% envs), correct = mean(genes$env == genes$true_env))
  }
  power <- vapply(power_patterns, measure_power, numeric(2))
  list(
    "False-positive rate: % of null genes with a weather term" = compute_rates(null$env %in% envs),
    "% of null genes with p <= 0.05" = compute_rates(null$p.value <= 0.05),
    "Power: % of true responses found" = power["found", ],
    "% of true responses found with the true factor" = power["correct", ]
  )
}

measure_coverage <- function(fit) {
  set.seed(seed)
  training <- make.simulation(800, constant.genes = 200)
  testing <- make.simulation(training$models, interval = 2, year = 2009)
  reads <- convert.counts(training$counts, training$attribute, min.count = 0)
  observed <- convert.counts(testing$counts, testing$attribute, min.count = 0)$expression$rawdata
  recipe <- make.recipe(envs, fit = fit)
  models <- train(reads, training$attribute, training$weather, recipe, verbose = FALSE)
  intervals <- prediction.intervals(models, testing$attribute, testing$weather, level = 0.9)
  100 * mean(observed >= intervals$lower & observed <= intervals$upper)
}

tables <- do.call(Map, c(cbind, sapply(names(designs), measure_design, simplify = FALSE)))
tables[["% of the next year's values within 90% prediction intervals"]] <-
  sapply(c("fit.lasso", "fit.ensemble"), measure_coverage)
for (title in names(tables)) {
  cat("\n==", title, "\n")
  print(round(tables[[title]], 1))
}
