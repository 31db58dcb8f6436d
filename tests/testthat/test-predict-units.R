# Hourly weather at 36 degrees north, with cloudy days.
make_seasonal_weather <- function(days, seed) {
  withr::local_seed(seed)
  time <- seq(min(days) * 1440, max(days) * 1440 + 1380, 60)
  declination <- -0.409 * cospi((time / 1440 + 10) / 182.5)
  height <- sinpi(0.2) * sin(declination) - cospi(0.2) * cos(declination) * cospi(time / 720)
  clearness <- rep(stats::runif(length(days), 0.3, 1), each = 24)
  temperature <- 15 + 27 * declination - 3 * cospi(time / 720) + stats::rnorm(length(time))
  data.frame(time = time - time[1], temperature, radiation = 60 * clearness * pmax(height, 0))
}

summer <- make_seasonal_weather(150:240, 1)
samples <- data.frame(
  time = 1560, year = 2020, month = 6, day = 2, hour = 2, min = 0, age = 60, type = 0
)

make_summer_model <- function(env, has_range = TRUE) {
  series <- summer[c("temperature", "radiation")]
  do.call(make.model, c(if (has_range) compute_range_slots(series), list(
    gene = "a", env = env, time.step = 60, params = c(240, 0, 0, 0, 0, -Inf),
    coefs = c(numeric(7), 1, 0), input.mean = c(age = 60, colMeans(series)),
    input.sd = c(age = 30, sapply(series, stats::sd))
  )))
}

test_that("radiation in other units is a warning that has both ranges", {
  model <- make_summer_model("radiation")
  for (ratio in c(1 / 16.7, 1 / 6, 1 / 2.1, 2.1, 16.7)) {
    weather <- transform(make_seasonal_weather(150:240, 2), radiation = ratio * radiation)
    peaks <- signif(sapply(list(weather$radiation, summer$radiation), stats::quantile, 0.99), 3)
    expect_warning(
      predict(model, samples, weather), sprintf("0 to %s here.*0 to %s in", peaks[1], peaks[2]),
      class = "FIT_units_warning"
    )
  }
})

test_that("a model without ranges still detects a large change of unit", {
  model <- make_summer_model("radiation", has_range = FALSE)
  weather <- transform(summer, radiation = radiation / 6)
  expect_warning(predict(model, samples, weather), "on average", class = "FIT_units_warning")
  expect_silent(predict(model, samples, make_seasonal_weather(335:365, 2)))
})

test_that("another season and a few overcast days are no change of unit, and Fahrenheit is", {
  models <- lapply(c("temperature", "radiation"), make_summer_model)
  for (first_day in seq(0, 300, 60)) {
    expect_silent(predict(models, samples, make_seasonal_weather(first_day + 0:60, 3)))
  }
  expect_silent(predict(models, samples, transform(summer[1:72, ], radiation = radiation / 4)))
  fahrenheit <- transform(summer, temperature = 32 + 1.8 * temperature)
  expect_warning(predict(models, samples, fahrenheit), "temperature", class = "FIT_units_warning")
})

test_that("training stores each factor's range", {
  test_data <- make_small_data(1)
  model <- call_with_data(test_data)[[1]][[1]]
  expected <- stats::quantile(test_data$weather$temperature, c(0.01, 0.99), names = FALSE)
  expect_equal(c(model$input.lower[["temperature"]], model$input.upper[["temperature"]]), expected)
})
