test_data <- make_four_gene_data()
models <- train_test_data(test_data)

is_extrapolated <- function(models, test_data) {
  extrapolated(models, test_data$attribute, test_data$weather)
}

test_that("limits never bind on the training samples, even on those of weight 0", {
  weights <- make_random_weights(test_data)
  weights[c(1:30, order(-test_data$expression[, "warm"])[1:10]), ] <- 0
  for (trained in list(models, train_test_data(test_data, weight = weights))) {
    expected <- sapply(trained, predict_reference, test_data$attribute, test_data$weather)
    expect_equal(
      predict_test_data(trained, test_data), expected, ignore_attr = TRUE, tolerance = 1e-9
    )
  }
  expect_false(any(is_extrapolated(models, test_data)))
})

test_that("limits record the ranges of training", {
  limits <- models$warm$limits
  expect_equal(unname(limits[2:3, "age"]), range(test_data$attribute$age))
  response <- compute_reference_response(models$warm, test_data$attribute, test_data$weather)
  expect_equal(unname(limits[2:3, "response"]), range(response))
  expect_false(any(apply(limits, 2, is.unsorted)))
})

test_that("far from training, predictions stay plausible and are flagged", {
  distant <- test_data
  distant$attribute$age <- test_data$attribute$age + 3000
  distant$weather$temperature <- test_data$weather$temperature + 20
  predicted <- predict_test_data(models, distant)
  for (gene in names(models)) {
    training_range <- range(test_data$expression[, gene])
    expect_true(all(abs(predicted[, gene] - mean(training_range)) < 1.5 * diff(training_range)))
  }
  expect_true(all(is_extrapolated(models, distant)[, c("warm", "aging")]))

  unbounded <- models$aging
  unbounded$limits <- NULL
  expect_equal(
    c(predict_test_data(unbounded, distant)),
    predict_reference(unbounded, distant$attribute, distant$weather)
  )
  expect_false(any(is_extrapolated(unbounded, distant)))
})

test_that("a dose response still rises in a hotter year", {
  hotter <- test_data
  hotter$weather$temperature <- test_data$weather$temperature + 2
  rise <- predict_test_data(models$warm, hotter) - predict_test_data(models$warm, test_data)
  hottest <- which.max(
    compute_reference_response(models$warm, test_data$attribute, test_data$weather)
  )
  expect_gt(rise[hottest], 0)
  expect_true(is_extrapolated(models$warm, hotter)[hottest])
  expect_lt(mean(is_extrapolated(models$warm, hotter)), 0.2)
})

test_that("each limit clamps its own quantity", {
  predict_with_limits <- function(column, lower, upper) {
    model <- make_test_model(coefs = c(0, 1, 0, 0, 0, 0, 0, 1, 1))
    model$limits[, column] <- c(lower, lower, upper, upper)
    c(predict_test_data(model, test_data))
  }
  clamp <- function(x, lower, upper) pmin(pmax(x, lower), upper)
  compute_value <- function(age, r) (age - 60) / 30 * (1 + r) + r
  age <- test_data$attribute$age
  response <- compute_reference_response(make_test_model(), test_data$attribute, test_data$weather)
  expect_equal(predict_with_limits("age", 38, 42), compute_value(clamp(age, 38, 42), response))
  expect_equal(
    predict_with_limits("response", 0.01, 0.1), compute_value(age, clamp(response, 0.01, 0.1))
  )
  expect_equal(
    predict_with_limits("expression", -0.7, -0.5), clamp(compute_value(age, response), -0.7, -0.5)
  )
})

test_that("a new season gets half of a seasonal curve that rests on one year", {
  model <- make_test_model(coefs = c(5, numeric(8)))
  season_names <- make_term_coef_names("season")
  season <- stats::setNames(replace(numeric(17), c(1, 17), c(2, -1)), season_names)
  model$coefs <- c(model$coefs, season)
  samples <- make_numeric_time_samples(c(0, 0))
  samples$year <- c(2008, 2010)
  samples$time <- c(0, 730 * 1440)
  curve <- 2 * cospi(2 * as.double(as.Date(c("2008-06-01", "2010-06-01"))) / 365.2425)
  predict_with_training <- function(first_date) {
    model$sampled.dates <- as.double(as.Date(c(first_date, "2008-09-01")))
    c(prediction.matrix(model, samples))
  }
  expect_equal(predict_with_training("2008-05-01"), 5 + c(curve[1], (curve[2] - 1) / 2))
  expect_equal(predict_with_training("2007-05-01"), 5 + curve)
})
