# Measures the constants of power on real genes: estimate.power()'s `default_noise_sds`, its
# agreement with responses that are spiked into those genes, `detectable_z_score` and
# `max_gate_p_value`.
# Usage: Rscript scripts/spiked-power.R DATA_DIRECTORY [GENE_COUNT]

library(FIT, warn.conflicts = FALSE)
source("scripts/public-data.R")
set.seed(1)
arguments <- commandArgs(TRUE)
gene_count <- as.numeric(c(arguments, 480)[2])
study <- make_season_study(read_rice_seasons(arguments[1], gene_count)$train)
recipe <- make.recipe(c("temperature", "radiation"))
stated <- data.frame(env = "temperature", period = 120)
samples <- study$attribute$data

select_samples <- function(rows, expression = study$expression[rows, ]) {
  make.study(expression, samples[rows, ], study$weather, study$weight[rows, ])
}
train_quietly <- function(study) suppressMessages(train(study, recipe, verbose = FALSE))

models <- train_quietly(study)
noise <- quantile(FIT:::resolve_noise_sds(models), seq(0.05, 0.95, 0.1))
cat("Noise:", toString(round(noise, 2)), "\n")

table <- model.table(models)
is_gated <- which(table$gate.hours <= 22)
is_kept <- replicate(4, {
  other <- train_quietly(select_samples(sort(sample(nrow(samples), 0.8 * nrow(samples)))))
  (model.table(other)$gate.hours[is_gated] <= 22) %in% TRUE
})
bins <- cut(table$p.value[is_gated], c(-Inf, 1e-8, 1e-5, 1))
cat("Gates that a subsample keeps, by p-value:\n")
print(rbind(genes = table(bins), kept = tapply(rowMeans(is_kept), bins, mean)), digits = 2)

# A quarter of the genes get a response at a time, so that the others show the latent factors.
spike_genes <- function(rows, responses, sizes) {
  is_spiked <- seq_len(ncol(study$expression)) %% 4 == 0
  signal <- t(t(scale(responses)) * sizes * is_spiked)
  is_spiked <- is_spiked & !is.na(signal[1, ])
  signal[, !is_spiked] <- 0
  list(study = select_samples(rows, study$expression[rows, ] + signal), genes = which(is_spiked))
}

for (sample_count in c(48, 96, 200)) {
  rows <- sort(sample(nrow(samples), sample_count))
  design <- list(attribute = convert.attribute(samples[rows, ]), weather = study$weather)
  draw_responses <- function(stated) {
    if (!is.null(stated)) stated <- FIT:::check_stated_responses(stated, study$weather)
    count <- ncol(study$expression)
    truth <- FIT:::draw_responding_genes(count, design, "temperature", NULL, NULL, stated)
    truth$compute_responses(design)
  }
  simulate_power <- function(effect, ...) {
    designs <- list(samples[rows, ])
    estimate.power(designs, study$weather, effect = effect, ..., verbose = FALSE)$power
  }
  for (effect in c(0.5, 1)) {
    spiked <- spike_genes(rows, draw_responses(NULL), effect)
    search <- mean(model.table(train_quietly(spiked$study))$p.value[spiked$genes] <= 0.003)
    spiked <- spike_genes(rows, draw_responses(stated), effect)
    tests <- test.terms(spiked$study, stated, verbose = FALSE)
    test <- mean(tests$p.value[tests$term == "temperature"][spiked$genes] <= 0.05)
    cat(sprintf(
      "%d samples, effect %.1f: search %.2f, estimated %.2f; stated %.2f, estimated %.2f\n",
      sample_count, effect, search, simulate_power(effect, recipe = recipe), test,
      simulate_power(effect, responses = stated)
    ))
  }
  sizes <- FIT:::compute_detectable_responses(unname(unlist(train_quietly(select_samples(rows)))))
  spiked <- spike_genes(rows, draw_responses(NULL), sizes)
  p_values <- model.table(train_quietly(spiked$study))$p.value[spiked$genes]
  cat(sprintf("At the detectable size, %.2f are found\n", mean(p_values <= 0.003)))
}
