# Three years of daily temperature, with spells of some weeks, and weekly samples in the last two.
make_seasonal_design <- function() {
  withr::local_seed(1)
  date <- as.Date("2020-01-01") + 0:1095
  anomaly <- c(stats::filter(rnorm(length(date), sd = 1.2), 0.9, "recursive"))
  temperature <- 13 - 10 * cospi(seq_along(date) / 182.6) + anomaly
  rows <- rep(seq(366, 1095, 7), each = 2)
  cold <- vapply(rows, function(row) mean(pmax(12 - temperature[row - 1:42], 0)), 0)
  list(
    attribute = data.frame(date = date[rows]), weather = data.frame(date, temperature),
    cold = c(scale(cold))
  )
}

design <- make_seasonal_design()
models <- run_on_design(design, simulate_genes(-2 * design$cold, 5))

test_that("dates alone and daily weather give a memory of 42 days, with no gate, clock or age", {
  table <- model.table(models)
  expect_lt(abs(median(table$period) / (42 * 1440) - 1), 0.25)
  expect_identical(unique(table$env), "temperature")
  expect_true(all(is.na(table$gate.phase)))
  expect_false(any(grepl("clock|age", table$terms, ignore.case = TRUE)))
})

test_that("no model has a shape of an attribute that never varies", {
  weak <- run_on_design(design, simulate_genes(design$cold / 2, 40))
  expect_false(any(grepl("clock|age", model.table(weak)$terms, ignore.case = TRUE)))
  diel <- make_group_design()
  diel$attribute$age <- 0
  rhythms <- simulate_genes(cospi(diel$attribute$hour / 6) / 4, 20)
  terms <- model.table(run_on_design(diel, rhythms, make.recipe(character())))$terms
  expect_false(any(grepl("age", terms, ignore.case = TRUE)))
})

test_that("a daily mean is not used before its day has ended", {
  sample <- data.frame(time = "2022-02-10 23:30", age = 0)
  predict_with_cold_day <- function(date, ...) {
    weather <- design$weather
    weather$temperature[weather$date == as.Date(date)] <- -5
    suppressMessages(predict(models, sample, convert.weather(weather, ...)))
  }
  expected <- predict_with_cold_day("2020-01-01")
  expect_identical(predict_with_cold_day("2022-02-10"), expected)
  expect_false(identical(predict_with_cold_day("2022-02-09"), expected))
  hourly <- suppressMessages(convert.weather(design$weather[1:3, ], data.step = 60))$data
  expect_identical(hourly$temperature, rep(design$weather$temperature[1:3], each = 24))
  expect_equal(hourly$time[1], 1440 * as.double(design$weather$date[2]))
})

test_that("only a seasonal design gets periods beyond three days", {
  get_days <- function(days, hour, time.step = 10) {
    samples <- data.frame(time = 1440 * days + 60 * hour, hour, min = 0)
    compute_supported_period(samples, time.step) / 1440
  }
  expect_identical(get_days(0:121, c(0, 12)), 3)
  expect_identical(get_days(0:121, c(0, 12), 1440), 30)
  expect_identical(get_days(0:121, 12), 30)
  expect_identical(get_days(0:401, c(0, 12)), 100)
  expect_identical(get_days(0:4001, c(0, 12)), 192)
})

test_that("a model with a clock or an age trend needs those of the samples", {
  predict_terms <- function(coefs) {
    suppressMessages(predict(make_test_model(coefs = coefs), design$attribute, design$weather))
  }
  expect_error(predict_terms(c(6, 1, numeric(7))), "age", class = "FIT_column_error")
  expect_error(predict_terms(c(6, 0, 0, 1, numeric(5))), "time of day", class = "FIT_column_error")
})

test_that("a column that may hold the age or the time is not passed over", {
  samples <- design$attribute[1:6, , drop = FALSE]
  convert_with <- function(...) suppressMessages(convert.attribute(cbind(samples, ...)))
  expect_error(convert_with(DAS = 31:36), "DAS", class = "FIT_column_error")
  expect_error(convert_with(a = "10:30", b = "11:00", age = 1), class = "FIT_error")
  expect_identical(convert_with(plant = letters[1:6])$data$age, numeric(6))
})

test_that("a round of 24 hours is held out whole, and whole days are not merged", {
  count_groups <- function(hours) {
    samples <- data.frame(time = 60 * hours)
    tabulate(merge_sampling_rounds(samples, match(hours %/% 24, unique(hours %/% 24))))
  }
  expect_identical(count_groups(c(seq(16, 40, 2), seq(112, 134, 2))), c(13L, 12L))
  expect_identical(count_groups(seq(0, 70, 2)), rep(12L, 3))
  expect_identical(count_groups(seq(12, 60, 24)), rep(1L, 3))
})

test_that("a study through the day loses no sample to a period beyond three days", {
  make_data <- function(hours) {
    time <- c(outer(60 * hours, 1440 * seq(5, 400, 7), `+`))
    weather <- data.frame(time = seq(0, 402 * 1440, 60))
    weather$temperature <- 20 + sinpi(weather$time / 5000)
    expression <- cbind(gene = sinpi(time / 777))
    make_training_data(expression, make_numeric_time_samples(time), weather, NULL, NULL)
  }
  chambers <- make_data(c(0, 6, 12, 18))
  expect_equal(choose_max_period(chambers), 5 * 1440)
  expect_true(all(prepare_training_data(chambers)$is_included))
  expect_equal(choose_max_period(make_data(12)), 40.5 * 1440)
})
