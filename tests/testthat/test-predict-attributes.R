fixture <- get_attribute_fixture()
samples <- fixture$attribute
expression <- withr::with_seed(1, fixture$draw_expression(samples))

test_that("new samples get their true time, age and genotype, within their intervals", {
  estimates <- estimate.attributes(fixture$models, expression)
  errors <- compute_hour_errors(estimates$time.of.day, samples$hour)
  expect_lt(stats::median(errors), 1 / 3)
  expect_lt(stats::median(abs(estimates$age - samples$age)), 1.5)
  expect_identical(estimates$type, samples$type)
  width <- estimates$time.of.day.upper - estimates$time.of.day.lower
  expect_gt(mean((samples$hour - estimates$time.of.day.lower) %% 24 <= width), 0.8)
  expect_lt(stats::median(width), 2)
  expect_gt(mean(samples$age >= estimates$age.lower & samples$age <= estimates$age.upper), 0.8)
  expect_true(all(estimates$time.of.day >= 0 & estimates$time.of.day < 24))
})

test_that("one sample, a transposed matrix and another gene order are accepted", {
  expected <- estimate.attributes(fixture$models, expression[1:3, ])
  expect_equal(estimate.attributes(fixture$models, t(expression[1:3, 120:1])), expected)
  single <- estimate.attributes(fixture$models, expression[2, ])
  expect_lt(compute_hour_errors(single$time.of.day, samples$hour[2]), 1)
})

test_that("missing values and absent genes leave the other genes' estimate", {
  incomplete <- expression[, -(31:50)]
  incomplete[1, ] <- NA
  incomplete[2, c(TRUE, FALSE)] <- NA
  estimates <- estimate.attributes(fixture$models, incomplete)
  expect_true(all(is.na(estimates[1, -1])))
  expect_lt(max(compute_hour_errors(estimates$time.of.day, samples$hour)[-1]), 1.5)
})

test_that("a batch offset is removed, and correlated noise widens the intervals", {
  withr::local_seed(2)
  is_morning <- samples$hour < 12
  difference <- colMeans(expression[is_morning, ]) - colMeans(expression[!is_morning, ])
  offset <- 0.4 * difference + stats::rnorm(120, sd = 0.5)
  shifted <- estimate.attributes(fixture$models, sweep(expression, 2, offset, `+`))
  expect_lt(stats::median(compute_hour_errors(shifted$time.of.day, samples$hour)), 1 / 2)

  get_width <- function(x) stats::median(x$time.of.day.upper - x$time.of.day.lower)
  noise <- outer(stats::rnorm(nrow(samples), sd = 0.3), difference)
  expect_gt(
    get_width(estimate.attributes(fixture$models, expression + noise)),
    1.3 * get_width(estimate.attributes(fixture$models, expression))
  )
})

test_that("the weather dates genes whose rhythm comes from the temperature alone", {
  withr::local_seed(3)
  test_data <- make_small_design()
  test_data$weather$temperature <- 22 - 4 * cospi(test_data$weather$time / 720) +
    0.3 * (test_data$weather$temperature - 22 + 4 * cospi(test_data$weather$time / 720))
  models <- lapply(c(30, 360, 720), function(period) {
    model <- make.model(paste0("gene", period), "temperature", 30,
      params = c(period, -5, -3, 0, 0, -Inf), coefs = c(6, 0, 0, 0, 0, 0, 0, 2, 0),
      input.mean = c(age = 50, temperature = 22), input.sd = c(age = 10, temperature = 3)
    )
    model@sigma[] <- c(0.01, 0.01, 50)
    model
  })
  values <- prediction.matrix(models, test_data$attribute, test_data$weather)
  expect_true(all(is.na(estimate.attributes(models, values)[c("time.of.day", "age", "type")])))
  estimates <- estimate.attributes(models, values, weather = test_data$weather)
  expect_lt(stats::median(compute_hour_errors(estimates$time.of.day, test_data$attribute$hour)), 2)

  samples <- test_data$attribute[12:1, ]
  estimates <- estimate.attributes(
    models, values[12:1, ], weather = test_data$weather, date = samples$time %/% 1440
  )
  expect_lt(max(compute_hour_errors(estimates$time.of.day, samples$hour)), 1 / 3)
})

test_that("invalid input gets a classed error", {
  models <- fixture$models
  expect_error(estimate.attributes(models, cbind(other = 1:2 / 3)), class = "FIT_gene_error")
  expect_error(estimate.attributes(models, expression, 0.9), class = "FIT_argument_error")
  expect_error(estimate.attributes(models, replace(expression, 1, Inf)), class = "FIT_value_error")
  expect_error(estimate.attributes(models, round(2^expression)), class = "FIT_scale_error")
  expect_error(
    estimate.attributes(models, expression, weather = fixture$weather, date = .Date(14050)),
    class = "FIT_time_error"
  )
  expect_error(
    estimate.attributes(models, expression, weather = fixture$weather[1:20, ]),
    class = "FIT_coverage_error"
  )
})
