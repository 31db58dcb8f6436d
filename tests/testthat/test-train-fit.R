test_data <- make_four_gene_data()
weights <- make_random_weights(test_data)

test_that("fit.lm gives lm()'s coefficients and deviance, with and without weights", {
  for (weight in list(NULL, weights)) for (step in c(10, 60)) {
    models <- train_test_data(
      test_data, make_small_recipe(fit = "fit.lm", time.step = step), weight
    )
    for (model in models[c("warm", "dim")]) {
      fit <- fit_reference_lm(model, test_data, weight[, model$gene])
      expect_equal(unname(model$coefs), unname(coef(fit)), tolerance = 1e-7)
      expect_equal(model$dev, deviance(fit), tolerance = 1e-9)
    }
  }
})

test_that("fit.lasso refits plain genes by least squares, unless it finds unequal variances", {
  plain <- make_four_gene_data(noise = 0)
  values <- plain$expression[, rep("warm", 40)]
  plain$expression <- `colnames<-`(values, paste0("gene", 1:40))
  for (weight in list(NULL, make_random_weights(plain))) {
    noise <- withr::with_seed(3, rnorm(length(values), sd = 0.2))
    noisy <- plain
    noisy$expression <- plain$expression + noise / sqrt(if (is.null(weight)) 1 else weight)
    models <- Filter(function(m) length(m$coefs) == 9, train_test_data(noisy, weight = weight))
    compute_distance <- function(model) {
      used <- which(model$coefs != 0)
      table <- coef(summary(fit_reference_lm(model, noisy, weight[, model$gene], used)))
      max(abs(model$coefs[used] - table[, "Estimate"]) / table[, "Std. Error"])
    }
    distances <- vapply(models, compute_distance, 0)
    expect_gt(sum(distances < 1e-4), 20)
    expect_lt(max(distances), 3)
  }
})

test_that("dev is the weighted sum of squares of fit.lasso's own predictions", {
  for (model in train_test_data(test_data, weight = weights)) {
    residuals <- test_data$expression[, model$gene] -
      predict_reference(model, test_data$attribute, test_data$weather)
    expect_equal(model$dev, sum(weights[, model$gene] * residuals^2), tolerance = 1e-9)
  }
})

test_that("fit.lasso finds the true terms, age x clock among them", {
  models <- train_test_data(test_data)
  expect_identical(unname(get_slot(models[1:2], "env")), c("temperature", "radiation"))
  expect_true(all(get_coef_matrix(models[1:2])[, "coef.env"] != 0))
  expect_true(all(get_slot(models[1:2], "p.value") < 1e-6))
  expect_true(all(models$aging$coefs[4:7] != 0))
  expect_identical(unname(models$aging$coefs[c(3, 8, 9)]), c(0, 0, 0))
  expect_identical(unname(models$noise$coefs[-1]), numeric(8))
})

test_that("a clock that only compensates for the wrong side of a threshold is dropped", {
  cold <- make_test_model(
    "cold", c(240, 5, 0, 600, 2, 0.1), c(8, numeric(6), 3, 0), response.type = -1
  )
  test_data <- simulate_test_data(list(cold), samples = 120)
  make_opposite_recipe <- function(optim) {
    make_manual_recipe(unname(cold$params), optim = optim, fit = "fit.lasso")
  }
  unrefined <- train_test_data(test_data, make_opposite_recipe("none"))$cold
  expect_identical(unname(unrefined$params), unname(cold$params))
  expect_true(all(unrefined$coefs[4:5] != 0))

  refined <- train_test_data(test_data, make_opposite_recipe("lm"))$cold
  expect_identical(refined$response.type, -1)
  expect_identical(unname(which(refined$coefs != 0)), c(1L, 8L))
  refitted <- with(
    test_data, fit.models(expression, NULL, attribute, weather, make_opposite_recipe("lm"), refined)
  )
  expect_identical(unlist(refitted)[[1]]$params, refined$params)
})

test_that("the level is the significance threshold of a weather term", {
  models <- train_test_data(
    test_data, make_small_recipe(opts = list(fit.lasso = list(level = 1e-300, fdr = 0)))
  )
  expect_true(all(get_coef_matrix(models)[, c("coef.env", "coef.ageEnv")] == 0))
})

test_that("inputs are standardised by the samples' ages and by all the weather", {
  model <- train_test_data(test_data)$warm
  inputs <- c(test_data$attribute["age"], test_data$weather[-1])
  expect_equal(model$input.mean, sapply(inputs, mean))
  expect_equal(model$input.sd, sapply(inputs, sd))
})

test_that("collinear columns get a coefficient of exactly 0", {
  find_zero_coefs <- function(attribute) {
    test_data$attribute <- attribute
    model <- train_test_data(test_data, make_small_recipe(fit = "fit.lm"))$warm
    expect_equal(
      model$dev, deviance(fit_reference_lm(model, test_data, columns = model$coefs != 0))
    )
    unname(which(model$coefs == 0))
  }
  expect_identical(find_zero_coefs(transform(test_data$attribute, type = 0)), 3L)
  expect_identical(find_zero_coefs(transform(test_data$attribute, type = 1)), 3L)
  expect_identical(find_zero_coefs(transform(test_data$attribute, age = 40)), c(2L, 6L, 7L, 9L))
  expect_identical(
    find_zero_coefs(make_numeric_time_samples(test_data$attribute$time %/% 1440 * 1440 - 850)), 4:7
  )
})

test_that("a small design gets at most one coefficient for every two samples", {
  for (sample_count in 2:9) for (fit in c("fit.lm", "fit.lasso")) {
    small_data <- subset_test_samples(test_data, round(seq(1, 120, length.out = sample_count)))
    models <- train_test_data(small_data, make_small_recipe(fit = fit))
    expect_true(all(colSums(get_slot(models, "coefs") != 0) <= sample_count / 2))
    expect_true(all(get_slot(models, "dev") > 1e-6))
  }
  expect_identical(train_test_data(subset_test_samples(test_data, 1))$warm$env, "unexpressed")
})

test_that("a response that only one sample has is not used", {
  spike <- test_data$weather$time == test_data$attribute$time[50] - 10
  test_data$weather$temperature <- 20 + 10 * spike + 1e-9 * seq_along(spike)
  test_data$expression[50, "noise"] <- 9
  recipe <- make_manual_recipe(
    c(10, 0, 1, test_data$attribute$time[50] %% 1440, -5, -1), optim = "lm"
  )
  expect_identical(unname(train_test_data(test_data, recipe)$noise$coefs[8:9]), c(0, 0))
})

test_that("an unexpressed gene is its own median, for every sample", {
  for (sample_count in c(12, 120)) for (optim in c("none", "lm")) {
    flat <- subset_test_samples(test_data, seq_len(sample_count))
    flat$expression <- cbind(low = -2, flat$expression, high = 7)
    models <- train_test_data(flat, make_small_recipe(optim = optim))[c("low", "high")]
    expect_identical(get_slot(models, "env"), c(low = "unexpressed", high = "unexpressed"))
    expect_true(all(is.na(get_slot(models, "params"))))
    expect_identical(unname(predict_test_data(models, test_data)), cbind(rep(-2, 120), 7))
  }
})

test_that("min.expressed.rate is the proportion of samples that must differ from the median", {
  test_data$expression <- cbind(one = c(5, numeric(119)), six = c(1:6, numeric(114)))
  is_unexpressed <- function(...) {
    unname(get_slot(train_test_data(test_data, ...), "env") == "unexpressed")
  }
  expect_identical(is_unexpressed(), c(TRUE, FALSE))
  expect_identical(is_unexpressed(min.expressed.rate = 0), c(FALSE, FALSE))
  expect_identical(is_unexpressed(min.expressed.rate = 0.05), c(TRUE, FALSE))
  expect_identical(is_unexpressed(min.expressed.rate = 0.051), c(TRUE, TRUE))
  expect_equal(train_test_data(test_data)$one$dev, 25)
})

test_that("NA in a gene's values or weights leaves that sample out for that gene", {
  recipe <- make_small_recipe(fit = "fit.lm")
  with_na <- test_data
  with_na$expression[1:10, "warm"] <- NA
  weight <- weights
  weight[11:20, "warm"] <- NA
  models <- train_test_data(with_na, recipe, weight)
  fit <- fit_reference_lm(
    models$warm, subset_test_samples(test_data, 21:120), weights[21:120, "warm"]
  )
  expect_equal(unname(models$warm$coefs), unname(coef(fit)), tolerance = 1e-7)
  expect_identical(models[-1], train_test_data(test_data, recipe, weights)[-1])
})

test_that("genes that cannot be fitted get one warning, and the rest are trained", {
  expected <- train_test_data(test_data)
  test_data$expression <- cbind(
    test_data$expression, empty = NA, huge = test_data$expression[, 1] * 1e200
  )
  models <- expect_one_warning(
    train_test_data(test_data), "\"empty\", \"huge\"", "FIT_gene_warning"
  )
  expect_identical(models[1:4], expected)
  expect_identical(unname(get_slot(models[5:6], "env")), c("failed", "failed"))
  expect_identical(
    unname(colSums(is.na(predict_test_data(models, test_data)))), c(0, 0, 0, 0, 120, 120)
  )
})

test_that("a gene with no noise is fitted exactly", {
  exact <- list(make_test_model(coefs = c(6, 1, 0, 1, 2, 0, 0, 0, 0)))
  test_data <- simulate_test_data(exact, noise = 0)
  model <- train_test_data(test_data)$a
  expect_equal(predict_test_data(model, test_data), test_data$expression)
  expect_identical(unname(model$coefs[8:9]), c(0, 0))
})
