test_data <- make_four_gene_data(30)

make_random_model <- function(time.step) {
  params <- c(
    runif(1, 1, 4000), runif(1, -6, 6), rnorm(1), runif(1, -1500, 3000), runif(1, -6, 2),
    runif(1, -1.3, 1)
  )
  model <- make_test_model(
    params = params, coefs = rnorm(9), env = sample(c("temperature", "radiation"), 1),
    response.type = sample(c(-1, 1), 1)
  )
  model$time.step <- time.step
  model
}

test_that("predictions follow the formulas at any time step", {
  withr::local_seed(3)
  attribute <- make_numeric_time_samples(sample(4400:28800, 25))
  models <- lapply(rep(c(10, 20, 70, 180, 1440), 8), make_random_model)
  expected <- lapply(models, predict_reference, attribute, test_data$weather)
  expect_equal(predict(models, attribute, test_data$weather), expected, tolerance = 1e-9)
})

test_that("the weather's step may be one minute or three hours", {
  withr::local_seed(4)
  for (step in c(1, 180)) {
    weather <- data.frame(time = seq(0, 28800, step))
    weather[c("temperature", "radiation")] <- runif(2 * nrow(weather), 0, 35)
    models <- lapply(step * c(1, 2, 7), make_random_model)
    expected <- lapply(models, predict_reference, test_data$attribute, weather)
    expect_equal(predict(models, test_data$attribute, weather), expected, tolerance = 1e-9)
  }
})

test_that("extreme amplitudes give the limits of the curves", {
  compute_response <- function(params, predict_fn = predict) {
    model <- make_test_model(params = params, coefs = diag(9)[8, ])
    unlist(predict_fn(model, test_data$attribute, test_data$weather))
  }
  for (params in list(c(300, -77, 0, 0, -77, 0.3), c(300, 250, 0, 0, 250, 0.3))) {
    expect_equal(
      compute_response(params), compute_response(params, predict_reference), tolerance = 1e-9
    )
  }
  # A steep gate with a threshold below -1 is always open, but for the minute of its trough.
  model <- make_test_model(params = c(60, 250, -9, 5, 250, -1.5), coefs = diag(9)[8, ])
  expect_equal(
    predict(model, make_numeric_time_samples(7200 + 0:143 * 10), test_data$weather)[[1]],
    rep(1, 144)
  )
})

test_that("a gate is half open where the cosine equals its threshold", {
  model <- make_test_model(params = c(10, 250, -9, 0, 5, -1), coefs = diag(9)[8, ])
  expect_equal(
    predict(model, make_numeric_time_samples(7200 + c(730, 1000)), test_data$weather)[[1]],
    c(0.5, 1)
  )
})

test_that("hour 24 and minute 60 are the next day and hour", {
  standard <- make_numeric_time_samples(c(7200, 7260))
  overflowing <- transform(standard, day = day - 1:0, hour = c(24, 0), min = c(0, 60))
  expect_identical(
    predict(make_test_model(), overflowing, test_data$weather),
    predict(make_test_model(), standard, test_data$weather)
  )
})

test_that("a sample and a model predict the same alone and in a batch, on any threads", {
  withr::local_seed(5)
  models <- lapply(rep(c(10, 30, 70), 4), make_random_model)
  batch <- unname(predict_test_data(models, test_data))
  separate <- lapply(
    1:30, function(row) predict_test_data(models, subset_test_samples(test_data, row))
  )
  expect_identical(unname(do.call(rbind, separate)), batch)
  expect_identical(unname(sapply(models, predict_test_data, test_data)), batch)
  predict_on_threads <- function(threads) {
    predict(models, test_data$attribute, test_data$weather, threads = threads)
  }
  expect_identical(predict_on_threads(1), predict_on_threads(2))
})

test_that("predict() gives bare vectors with the order and names of the models", {
  models <- list(z = make_test_model("a"), a = make_test_model("b", coefs = c(3, numeric(8))))
  predicted <- predict(models, test_data$attribute, test_data$weather)
  expect_identical(attributes(predicted), list(names = c("z", "a")))
  expect_null(attributes(predicted$z))
  expect_identical(predicted$a, rep(3, 30))
  expect_null(names(predict(unname(models), test_data$attribute, test_data$weather)))
  attribute <- transform(test_data$attribute, sample = paste0("s", 1:30))
  expect_identical(
    prediction.matrix(models, attribute, test_data$weather),
    matrix(unlist(predicted), 30, dimnames = list(attribute$sample, c("a", "b")))
  )
})

test_that("samples without enough weather are NA, with one warning that says how much", {
  attribute <- make_numeric_time_samples(c(230, 240, 28810, 28820))
  models <- list(
    make_test_model(), make_test_model("b", coefs = c(3, numeric(8))), make_test_model("c")
  )
  predicted <- expect_one_warning(
    predict(models, attribute, test_data$weather), "rows 1, 4.* 240 min", "FIT_coverage_warning"
  )
  expected <- predict_reference(models[[1]], attribute[2:3, ], test_data$weather)
  expect_equal(predicted[[1]], c(NA, expected, NA))
  expect_identical(predicted[[2]], rep(3, 4))
  expect_error(
    predict(models, attribute[1, ], test_data$weather), "240", class = "FIT_coverage_error"
  )
})

test_that("a short gap in the weather is interpolated, and a long one gives NA", {
  attribute <- make_numeric_time_samples(c(5000, 9000))
  weather <- test_data$weather
  weather$temperature[481:498] <- NA
  expect_message(predicted <- predict(make_test_model(), attribute, weather), class = "FIT_message")
  interpolated <- transform(weather, temperature = stats::approx(time, temperature, time)$y)
  expect_equal(predicted[[1]], predict_reference(make_test_model(), attribute, interpolated))

  weather$temperature[470:498] <- NA
  predicted <- expect_one_warning(
    suppressMessages(predict(make_test_model(), attribute, weather)), "row 1",
    "FIT_coverage_warning"
  )
  expect_identical(is.na(predicted[[1]]), c(TRUE, FALSE))
})

test_that("weather is read by its times, whatever the order or gaps of its rows", {
  expected <- predict(make_test_model(), test_data$attribute, test_data$weather)
  rows <- seq_len(nrow(test_data$weather))
  for (row_indices in list(rev(rows), c(1:9, 9, 10:max(rows)), rows[-(20:60)], rows[-(1:101)])) {
    predicted <- suppressMessages(
      predict(make_test_model(), test_data$attribute, test_data$weather[row_indices, ])
    )
    expect_identical(predicted, expected)
  }
})

test_that("a factor that is absent, or in other units, is named", {
  expect_error(
    predict(make_test_model(), test_data$attribute, test_data$weather[-2]), "temperature",
    class = "FIT_error"
  )
  fahrenheit <- transform(test_data$weather, temperature = 32 + 1.8 * temperature)
  expect_warning(
    predict(make_test_model(), test_data$attribute, fahrenheit), class = "FIT_units_warning"
  )
  expect_silent(
    predict(make_test_model(), test_data$attribute, transform(test_data$weather, radiation = 1e6))
  )
})

test_that("a model cannot read weather that is coarser than its time step", {
  hourly <- test_data$weather[test_data$weather$time %% 60 == 0, ]
  expect_error(predict(make_test_model(), test_data$attribute, hourly), class = "FIT_step_error")
  refined <- suppressMessages(convert.weather(hourly, data.step = 10))
  expect_equal(
    predict(make_test_model(), test_data$attribute, refined),
    predict(make_test_model(), test_data$attribute, test_data$weather), tolerance = 0.01
  )
})

test_that("prediction.errors() sums squares by gene name, and recycles nothing", {
  models <- list(
    x = make_test_model("dim"), y = make_test_model("warm"), z = make_test_model("dim")
  )
  compute_errors <- function(values) {
    prediction.errors(models, values, test_data$attribute, test_data$weather)
  }
  test_data$expression[3, "warm"] <- NA
  expected <- lapply(models, function(model) {
    predicted <- predict_reference(model, test_data$attribute, test_data$weather)
    sum((test_data$expression[, model$gene] - predicted)^2, na.rm = TRUE)
  })
  expect_equal(compute_errors(test_data$expression), expected)
  expect_error(compute_errors(test_data$expression[1:15, ]), "15 rows", class = "FIT_size_error")
  expect_error(compute_errors(test_data$expression[, -1]), "warm", class = "FIT_gene_error")
})

test_that("predict() forwards other objects to stats, and evaluates them once", {
  call_count <- 0
  fit_line <- function() {
    call_count <<- call_count + 1
    lm(dist ~ speed, cars)
  }
  expect_equal(predict(fit_line(), cars[1:2, ]), fitted(lm(dist ~ speed, cars))[1:2])
  expect_equal(call_count, 1)
  expect_equal(predict(object = fit_line(), newdata = cars), fitted(fit_line()))
  expect_equal(predict(newdata = cars, fit_line()), fitted(fit_line()))
  expect_equal(lapply(list(fit_line()), predict, se.fit = TRUE)[[1]]$df, 48)
  expect_error(predict(make_test_model(), newdata = cars), class = "FIT_argument_error")
})
