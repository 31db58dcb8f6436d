test_that("a response is given in physical units", {
  table <- model.table(list(make_test_model(), make_test_model("b", response.type = -1)))
  expect_equal(table$threshold, c(24.5, 19.5))
  expect_equal(table$side, c("above", "below"))
  expect_equal(
    as.list(table[1, c("env", "terms", "direction", "period", "gate.phase")]),
    list(env = "temperature", terms = "clock, env", direction = "falls", period = 240,
         gate.phase = 19)
  )
})

test_that("gate hours are those of the reference gate", {
  withr::local_seed(1)
  for (i in 1:20) {
    params <- c(60, 0, 0, runif(1, -2000, 2000), runif(1, -5, 1.5), runif(1, -1.5, 1))
    h <- function(x) tanh(exp(params[5]) * (x - params[6]))
    gate <- (h(cos(2 * pi * 0:1439 / 1440)) - h(-1)) / (h(1) - h(-1))
    table <- model.table(make_test_model(params = params))
    expect_equal(table$gate.hours, 24 * mean(gate >= 0.5))
    expect_equal(table$gate.phase, params[4] %% 1440 / 60)
  }
})

test_that("the clock's phase and amplitude are the peak of its predictions", {
  withr::local_seed(2)
  day <- make_numeric_time_samples(0:1439)
  for (i in 1:10) {
    model <- make_test_model(coefs = c(0, 0, 0, rnorm(2), 0, 0, 0, 0))
    predicted <- predict(model, day)[[1]]
    table <- model.table(model)
    expect_lt(abs(60 * table$clock.phase - (which.max(predicted) - 1)), 0.51)
    expect_equal(table$clock.amplitude, max(predicted), tolerance = 1e-5)
  }
  expect_equal(
    model.table(make_test_model(coefs = c(0, 0, 0, 1, -1e-20, 0, 0, 0, 0)))$clock.phase, 0
  )
})

test_that("models without a response have none in the table", {
  table <- model.table(list(
    make_test_model(coefs = c(6, 1, numeric(7))), make_failed_model(),
    make_test_model("flat", env = "unexpressed", coefs = c(2, numeric(8)))
  ))
  expect_equal(table$env, c("none", "failed", "unexpressed"))
  expect_equal(table$failure, c(NA, "no sample has a value", NA))
  expect_true(all(is.na(table[c("threshold", "period", "gate.hours", "clock.phase", "side")])))
  expect_equal(table$norm.clock, c(0, NA, 0))
})

test_that("the direction allows for age", {
  make_age_model <- function(slope) make_test_model(coefs = c(numeric(7), 1, slope))
  expect_equal(
    model.table(list(make_age_model(0.2), make_age_model(-2)))$direction, c("rises", "both")
  )
})

test_that("coefficients are normalised by the gene's standard deviation", {
  test_data <- simulate_test_data(
    list(make_test_model(), make_test_model("b", coefs = c(1, 4, 2, numeric(6))))
  )
  models <- unlist(train(test_data$expression, test_data$attribute, test_data$weather, threads = 1))
  coefs <- unname(sapply(models, function(model) model$coefs))
  sds <- unname(apply(test_data$expression, 2, sd))
  table <- model.table(models)
  expect_equal(table$norm.genotype, coefs[3, ] / sds)
  expect_equal(table$norm.env, coefs[8, ] / sds)
  expect_equal(table$norm.clock, sqrt(colSums(coefs[4:5, ]^2)) / sds)
  expect_equal(table$fdr, p.adjust(c(models[[1]]$p.value, models[[2]]$p.value), "BH"))

  expect_equal(model.table(make_test_model())$norm.env, NA_real_)
  expect_equal(model.table(make_test_model(), test_data$expression)$norm.env, -2 / sds[1])
  three_genotypes <- make_test_model(
    coefs = c(0, 0, 1, numeric(6), -3), type.levels = 1:3, expression.sd = 2
  )
  expect_equal(model.table(list(three_genotypes, make_test_model()))$norm.genotype, c(-1.5, 0))
})
