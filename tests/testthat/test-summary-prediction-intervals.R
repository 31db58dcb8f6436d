warm <- make_test_model("warm", c(240, 0, 0, 600, -5, -0.5), c(8, 0.5, 0, 0, 1, 0, 0, 3, 0))
test_data <- simulate_test_data(
  lapply(paste0("gene", 1:40), make_test_model, warm$params, warm$coefs), 200
)
training_set <- subset_test_samples(test_data, seq(1, 200, 2))
test_set <- subset_test_samples(test_data, seq(2, 200, 2))

is_covered <- function(models, test_data, ...) {
  intervals <- prediction.intervals(models, test_data$attribute, test_data$weather, ...)
  intervals$lower <= test_data$expression & test_data$expression <= intervals$upper
}

test_that("intervals cover their level of new values, for every fit", {
  for (fit in fit_methods) {
    models <- train_test_data(training_set, make_small_recipe(fit = fit))
    expect_lt(abs(mean(is_covered(models, test_set)) - 0.9), 0.03)
    expect_lt(abs(mean(is_covered(models, test_set, level = 0.5)) - 0.5), 0.05)
  }
})

test_that("a constant model has lm()'s interval", {
  noise <- subset_test_genes(make_four_gene_data(), "noise")
  intervals <- prediction.intervals(train_test_data(noise), noise$attribute, level = 0.8)
  expected <- stats::predict(lm(noise$expression ~ 1), data.frame(x = 1), interval = "prediction",
    level = 0.8
  )
  expect_equal(unname(sapply(intervals, `[`, 1)), c(expected))
})

test_that("with weights, precise and imprecise samples are both covered", {
  weight <- make_random_weights(test_data)
  truth <- c(predict_test_data(warm, test_data))
  test_data$expression <- truth + (test_data$expression - truth) / sqrt(weight)
  training_rows <- seq(1, 200, 2)
  models <- train_test_data(
    subset_test_samples(test_data, training_rows), weight = weight[training_rows, ]
  )
  covered <- is_covered(
    models, subset_test_samples(test_data, -training_rows), weight = weight[-training_rows, ]
  )
  expect_lt(max(abs(tapply(covered, weight[-training_rows, ] > 1, mean) - 0.9)), 0.03)
})

test_that("a model without sigma has no bounds", {
  intervals <- prediction.intervals(warm, test_set$attribute, test_set$weather)
  expect_identical(intervals$fit, predict_test_data(warm, test_set))
  expect_true(all(is.na(c(intervals$lower, intervals$upper))))
})

compute_widths <- function(models, test_data) {
  intervals <- prediction.intervals(models, test_data$attribute, test_data$weather)
  intervals$upper - intervals$lower
}

test_that("intervals widen past the training ages, and cover a trend that goes on", {
  withr::local_seed(2)
  draw_expression <- function(test_data) {
    truth <- 5 + test_data$attribute$age / 10
    `colnames<-`(truth + matrix(rnorm(length(truth) * 40, sd = 0.2), ncol = 40), 1:40)
  }
  training_set$expression <- draw_expression(training_set)
  older <- test_set
  older$attribute$age <- older$attribute$age + 60
  older$expression <- draw_expression(older)
  for (fit in c("fit.lasso", "fit.ensemble")) {
    models <- train_test_data(training_set, make_small_recipe(fit = fit))
    expect_gt(mean(is_covered(models, older)), 0.9)
    expect_true(all(compute_widths(models, older) > 2 * compute_widths(models, test_set)))
  }
})

test_that("intervals widen where the response is beyond training, and only for genes with one", {
  models <- train_test_data(simulate_test_data(list(
    make_test_model("warm", c(240, -5, 0, 600, -5, -0.5), c(8, 0, 0, 0, 0, 0, 0, 3, 0)),
    make_test_model("noise", coefs = c(4, numeric(8)))
  )))
  hot <- test_set
  hot$weather$temperature <- hot$weather$temperature + 25
  ratios <- colMeans(compute_widths(models, hot)) / colMeans(compute_widths(models, test_set))
  expect_gt(ratios[["warm"]], 1.2)
  expect_equal(ratios[["noise"]], 1)
})

test_that("with a study, intervals cover a response beyond training by the posterior", {
  linear <- make_test_model("warm", c(240, -5, 0, 600, -5, -0.5), c(8, 0, 0, 0, 0, 0, 0, 3, 0))
  genes <- paste0("gene", 1:20)
  data <- simulate_test_data(lapply(genes, make_test_model, linear$params, linear$coefs))
  models <- train(make.study(data$expression, data$attribute, data$weather), make_small_recipe())
  hot <- data
  hot$weather$temperature <- hot$weather$temperature + 8
  changes <- predict_test_data(linear, hot) - predict_test_data(linear, data)
  hot$expression <- data$expression + c(changes)
  expect_gt(mean(is_covered(models, hot)), 0.85)
  without_study <- as_flat_model_list(models)
  expect_gt(mean(abs(compute_widths(models, hot) / compute_widths(without_study, hot) - 1)), 0.02)
  expect_lt(mean(compute_widths(models, data) / compute_widths(without_study, data)), 1.04)
})

test_that("models that were trained at noon cover rhythmic genes at midnight", {
  withr::local_seed(3)
  phases <- runif(60, 0, 24)
  make_data <- function(hour) {
    attribute <- make_numeric_time_samples(rep(4:19 * 1440 + 60 * hour, each = 3))
    truth <- rep(cospi((hour - phases) / 12), each = nrow(attribute))
    expression <- matrix(truth + rnorm(length(truth), sd = 0.3), ncol = 60)
    list(attribute = attribute, expression = `colnames<-`(expression, 1:60))
  }
  noon <- make_data(12)
  models <- train(noon$expression, noon$attribute, recipe = make.recipe(character()))
  expect_lt(abs(mean(is_covered(models, make_data(12))) - 0.9), 0.03)
  expect_gt(mean(is_covered(models, make_data(0))), 0.9)
})

test_that("an effect of days is covered on new days, and widens the intervals of another year", {
  withr::local_seed(4)
  attribute <- make_numeric_time_samples(rep(4:15 * 1440, each = 8) + 180 * 0:7)
  draw_data <- function() {
    effects <- matrix(rnorm(12 * 200, sd = 0.5), 12)[rep(1:12, each = 8), ]
    expression <- `colnames<-`(effects + rnorm(length(effects), sd = 0.5), 1:200)
    list(attribute = attribute, expression = expression)
  }
  models <- train(draw_data()$expression, attribute, recipe = make.recipe(character()))
  expect_lt(abs(mean(is_covered(models, draw_data())) - 0.9), 0.03)
  next_year <- list(attribute = transform(attribute, year = year + 1))
  ratios <- compute_widths(models, next_year) / compute_widths(models, draw_data())
  expect_gt(median(ratios), 1.2)
})
