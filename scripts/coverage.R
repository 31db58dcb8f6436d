# Measures the coverage of the 95% intervals of rank.genes(), confint(), compare.scenarios() and
# prediction.intervals() for docs/accuracy.md, with FIT installed.
# Usage: Rscript scripts/coverage.R [GENES_PER_KIND [SEED [ITERATIONS]]]

library(FIT, warn.conflicts = FALSE)
options(width = 140)

arguments <- as.integer(commandArgs(trailingOnly = TRUE))
gene_count <- c(arguments, 400)[1]
seed <- c(arguments[-1], 1)[1]
iterations <- c(arguments[-(1:2)], formals(rank.genes)$iterations)[1]
recipe <- make.recipe("temperature")

set.seed(seed)
field <- make.simulation(1)
temperatures <- field$weather$temperature
weathers <- list(
  observed = field$weather, warmer = transform(field$weather, temperature = temperature + 2)
)
hot_weather <- transform(field$weather, temperature = temperature + 4)

# Noise of standard deviation 1, for each of `samples`.
draw_independent_noise <- function(samples) rnorm(nrow(samples))

draw_correlated_noise <- function(samples) {
  minutes <- samples$time
  correlation_minutes <- exp(runif(1, log(120), log(14 * 1440)))
  covariance <- exp(-abs(outer(minutes, minutes, "-")) / correlation_minutes) / 2
  c(rnorm(nrow(samples)) %*% chol(covariance + diag(0.5, nrow(samples))))
}

draw_heavy_tailed_noise <- function(samples) {
  (draw_correlated_noise(samples) + rt(nrow(samples), 3) / sqrt(3)) / sqrt(2)
}

# The curves that a gene has beside its response. Every gene has this trend in age.
age_slope <- 0.01

draw_cosinor <- function(samples) cospi(samples$hour / 12 - runif(1, 0, 2)) * runif(1)

draw_curves <- function(samples) {
  ages <- (samples$age - min(samples$age)) / diff(range(samples$age))
  runif(1, 0, 2) * exp(3 * (cospi(samples$hour / 12 - runif(1, 0, 2)) - 1)) +
    rnorm(1, 0, 0.7) * plogis(10 * (ages - runif(1, 0.3, 0.7)))
}

# `quantiles` bound the threshold among the readings, and `effects` its log2 fold change. The first
# genotype has `genotype_ratios` of the second's response. `shared_sd` is that of each of three
# latent factors, and as many genes without a response then serve as their controls.
make_kind <- function(draw_baseline = draw_cosinor, draw_noise = draw_independent_noise, sd = 0.4,
                      quantiles = c(0.25, 0.75), effects = c(1, 3), sample_count = NULL,
                      genotype_ratios = NULL, shared_sd = 0) {
  as.list(environment())
}

kinds <- list(
  plain = make_kind(),
  curved = make_kind(draw_curves, draw_correlated_noise),
  noisy = make_kind(draw_curves, draw_heavy_tailed_noise, sd = 0.8, effects = c(1.5, 4)),
  "rare exposure" = make_kind(quantiles = c(0.93, 0.97), effects = c(3, 6)),
  "48 samples" = make_kind(sample_count = 48, effects = c(2, 4)),
  "by genotype" = make_kind(effects = c(1.5, 3), genotype_ratios = c(0, 0.5)),
  "equal genotypes" = make_kind(genotype_ratios = 1),
  "shared noise" = make_kind(shared_sd = 0.4)
)

# A model that predicts a response with a coefficient of 1, and its `threshold` and `period`.
draw_response <- function(kind) {
  is_rare <- kind$quantiles[1] > 0.5
  sign <- if (is_rare) 1 else sample(c(-1, 1), 1)
  threshold <- unname(quantile(temperatures, runif(1, kind$quantiles[1], kind$quantiles[2])))
  period <- 10 * round(exp(runif(1, log(6), log(if (is_rare) 36 else 144))))
  gate <- if (!is_rare && runif(1) < 1 / 3) c(runif(1, 0, 1440), 1, 0) else c(0, 0, -Inf)
  scale <- c(mean(temperatures), sd(temperatures))
  model <- make.model(
    "gene", "temperature", 10, response.type = sign, coefs = replace(numeric(9), 8, 1),
    params = c(period, runif(1, -2, 3), sign * (threshold - scale[1]) / scale[2], gate),
    input.mean = c(age = 0, temperature = scale[1]), input.sd = c(age = 1, temperature = scale[2])
  )
  list(model = model, sign = sign, threshold = threshold, period = period)
}

compute_coverage <- function(lower, upper, truth) {
  100 * mean(lower <= truth & truth <= upper, na.rm = TRUE)
}

measure_kind <- function(kind) {
  samples <- field$attribute
  if (length(kind$sample_count)) samples <- samples[sample(nrow(samples), kind$sample_count), ]
  samples$type <- if (is.null(kind$genotype_ratios)) 0 else rep_len(0:1, nrow(samples))
  responses <- replicate(gene_count, draw_response(kind), simplify = FALSE)
  genes <- paste0("gene", seq_len(gene_count))
  true_models <- Map(`[[<-`, lapply(responses, `[[`, "model"), "gene", value = genes)
  get_field <- function(name) vapply(responses, `[[`, 0, name)
  values <- prediction.matrix(true_models, samples, field$weather)
  ranges <- pmax(apply(values, 2, function(x) diff(range(x))), 1e-9)
  coefficients <- sample(c(-1, 1), gene_count, TRUE) *
    runif(gene_count, kind$effects[1], kind$effects[2]) / ranges
  # Samples x genes. Genotype 0 has a fraction of the response of genotype 1.
  ratios <- rep_len(if (is.null(kind$genotype_ratios)) 1 else kind$genotype_ratios, gene_count)
  sizes <- 1 - outer(samples$type == 0, 1 - ratios)
  terms <- sizes * sweep(values, 2, coefficients, "*")
  all_count <- gene_count * (1 + (kind$shared_sd > 0))
  baselines <- 8 + age_slope * samples$age + replicate(all_count, kind$draw_baseline(samples))
  loadings <- matrix(rnorm(3 * all_count, sd = kind$shared_sd), 3)
  draw_expression <- function(terms) {
    values <- baselines + matrix(rnorm(3 * nrow(samples)), ncol = 3) %*% loadings +
      kind$sd * replicate(all_count, kind$draw_noise(samples))
    values[, seq_len(gene_count)] <- values[, seq_len(gene_count)] + terms
    `colnames<-`(values, paste0("gene", seq_len(all_count)))
  }
  expression <- draw_expression(terms)
  truth <- data.frame(
    effect = coefficients * ranges * get_field("sign") * colMeans(sizes),
    variance.explained = pmin(apply(terms, 2, var) / apply(expression[, genes], 2, var), 1),
    threshold = get_field("threshold"), period = get_field("period"), row.names = genes
  )

  models <- train(make.study(expression, samples, field$weather), recipe, verbose = FALSE)
  models <- models[genes]
  time <- system.time(ranking <- rank.genes(models, iterations = iterations, verbose = FALSE))
  coverage <- vapply(names(truth), FUN.VALUE = 0, function(measure) {
    bounds <- ranking[paste0(measure, c(".lower", ".upper"))]
    compute_coverage(bounds[[1]], bounds[[2]], truth[ranking$gene, measure])
  })
  listed <- match(ranking$gene, genes)
  # A curve in age leaves the slope undefined.
  slope_coverage <- if (identical(kind$draw_baseline, draw_cosinor)) {
    slopes <- confint(models[listed], "coef.age", iterations = iterations, verbose = FALSE)
    compute_coverage(slopes[, 1], slopes[, 2], age_slope * models[[1]][[1]]$input.sd[["age"]])
  }
  list_changes <- function(models) {
    planted <- as.Date(ISOdate(samples$year, samples$month, samples$day)[1]) - samples$age[1]
    days <- round(seq(min(samples$age), max(samples$age), length.out = 12))
    suppressWarnings(
      compare.scenarios(models, weathers, planted, days = days, hours = seq(0, 22, 2))$changes
    )
  }
  true_changes <- (list_changes(true_models)$change * coefficients * ratios)[listed]
  cover_changes <- function(models) {
    changes <- list_changes(models)
    compute_coverage(changes$expected.lower, changes$expected.upper, true_changes)
  }
  published <- read.models(write.models(models[listed], tempfile()))
  hot_values <- prediction.matrix(true_models, samples, hot_weather)
  hot_expression <- draw_expression(sizes * sweep(hot_values, 2, coefficients, "*"))[, listed]
  hot_expression[!extrapolated(published, samples, hot_weather)] <- NA
  cover_values <- function(models) {
    intervals <- prediction.intervals(models, samples, hot_weather, level = 0.95)
    compute_coverage(intervals$lower, intervals$upper, hot_expression)
  }
  c(
    listed = nrow(ranking), coverage, age.slope = c(slope_coverage, NA)[1],
    change = cover_changes(models[listed]), change.without.study = cover_changes(published),
    value = cover_values(models[listed]), value.without.study = cover_values(published),
    ms.per.gene = 1000 * time[["user.self"]] / nrow(ranking)
  )
}

cat("The genes that are listed, and the % of their intervals that contain the truth\n")
print(round(t(vapply(kinds, function(kind) suppressMessages(measure_kind(kind)), numeric(11))), 1))
