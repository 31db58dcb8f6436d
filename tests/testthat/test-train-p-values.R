# The p-values of genes that are `draw_values()`, which takes the number of samples.
compute_null_p_values <- function(test_data, draw_values = rnorm, weighted = FALSE, count = 300) {
  withr::local_seed(4)
  test_data$expression <- replicate(count, draw_values(nrow(test_data$attribute)))
  colnames(test_data$expression) <- paste0("gene", seq_len(count))
  weight <- if (weighted) make_random_weights(test_data)
  if (weighted) test_data$expression <- test_data$expression / sqrt(weight)
  get_slot(train_test_data(test_data, weight = weight, verbose = FALSE), "p.value")
}

expect_nominal_rate <- function(p_values) {
  expect_lt(mean(p_values <= 0.01), 0.025)
  expect_lt(mean(p_values <= 0.1), 0.16)
  expect_gt(mean(p_values <= 0.75), 0.25)
}

test_data <- make_four_gene_data(300)
hour <- test_data$attribute$hour + test_data$attribute$min / 60
day <- factor(test_data$attribute$time %/% 1440)

test_that("p-values keep their level in noise, on small and large designs and with weights", {
  for (sample_count in c(12, 16, 24, 300)) {
    expect_nominal_rate(compute_null_p_values(make_four_gene_data(sample_count)))
  }
  expect_nominal_rate(compute_null_p_values(make_four_gene_data(), weighted = TRUE))
})

test_that("shapes, correlated noise, outliers and missing values are no response", {
  age <- scale(test_data$attribute$age)[, 1]
  kinds <- list(
    day_effect = function(n) rnorm(n) + rnorm(nlevels(day))[day],
    daily_peak = function(n) rnorm(n) + 5 * exp(5 * (cospi(hour / 12 - runif(1, 0, 2)) - 1)),
    sigmoid_age = function(n) rnorm(n) + 5 * plogis((age - runif(1, -1, 1)) / 0.2),
    daily_variance = function(n) rnorm(n) * 2^cospi(hour / 12),
    dropouts = function(n) rnorm(n) - 10 * (runif(n) < 0.02),
    missing_values = function(n) replace(rnorm(n), runif(n) < 0.4, NA)
  )
  for (draw_values in kinds) expect_nominal_rate(compute_null_p_values(test_data, draw_values))
})

test_that("noise that replicates share is no response, even when they are copies", {
  replicated <- subset_test_samples(test_data, rep(seq(1, 300, 5), each = 3))
  for (error_sd in c(0, 0.3, 1)) {
    draw_values <- function(n) rep(rnorm(n / 3), each = 3) + error_sd * rnorm(n)
    expect_nominal_rate(compute_null_p_values(replicated, draw_values))
  }
})

test_that("a factor that is nearly a copy of the true one is named as an alternative", {
  copied <- subset_test_genes(test_data, "warm")
  noise <- withr::with_seed(1, rnorm(nrow(copied$weather), sd = 0.05))
  copied$weather$soil <- copied$weather$temperature + noise
  table <- model.table(train_test_data(copied, NULL))
  expect_setequal(c(table$env, table$env.alternatives), c("temperature", "soil"))
  expect_lt(table$env.probability, 0.9)

  models <- train_test_data(subset_test_genes(test_data, "warm"))
  expect_equal(models$warm$env.probability, c(temperature = 1, radiation = 0))
  expect_identical(model.table(models)$env.alternatives, "")
})

test_that("a gene responds if it passes the level or the FDR, in every output and subset", {
  train_with_limits <- function(...) {
    train_test_data(test_data, make_small_recipe(opts = list(fit.lasso = list(...))))
  }
  models <- train_with_limits(level = 0)
  table <- model.table(models)
  expect_identical(table$env, c("temperature", "radiation", "none", "none"))
  expect_identical(glance(new_model_list(models))$env, table$env)
  expect_equal(table$fdr, p.adjust(table$p.value, "BH"))
  expect_equal(do.call(rbind, unname(lapply(models, model.table))), table)
  expect_match(summary(models$warm), "rises when temperature")
  expect_identical(model.table(train_with_limits(fdr = 0))$env, table$env)
  expect_identical(model.table(train_with_limits(level = 0, fdr = 0))$env, rep("none", 4))
})

test_that("the table of models without a stored FDR names the factor of every discovery", {
  recipe <- make_small_recipe(opts = list(fit.lasso = list(level = 0, fdr = 0)))
  models <- drop_origin(train_test_data(test_data, recipe))
  table <- model.table(models)
  expect_identical(table$env, c("temperature", "radiation", "none", "none"))
  expect_false(any(grepl("env", table$terms)))
  expect_match(describe_genes(models)[1], "too weakly for its model, when temperature")
  expect_no_match(summary(models$warm), "temperature")
})
