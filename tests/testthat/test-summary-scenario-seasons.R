design <- make_group_design()
weather <- design$weather
model <- make_test_model(coefs = c(6, 1, 0, 1, 0, 0, 0, 2, 0))
model$time.step <- 30L

date_weather <- function(origin, tz = "Asia/Tokyo") {
  transform(weather, time = as.POSIXct(origin, tz) + 60 * time)
}

predict_days <- function(weathers, planted, ..., models = model, days = 8:10) {
  suppressMessages(compare.scenarios(models, weathers, planted, ..., days = days, threads = 1))
}

test_that("minutes, dates in any zone and an origin locate the same season", {
  expected <- c(predict_days(list(a = weather), 2 * 1440)$predictions)
  expect_same_season <- function(weather, planted, ...) {
    expect_equal(c(predict_days(list(a = weather), planted, ...)$predictions), expected)
  }
  expect_same_season(weather, "2024-06-03", origin = "2024-06-01")
  expect_same_season(date_weather("2024-06-01"), as.Date("2024-06-03"))
  expect_same_season(date_weather("2024-06-01"), as.POSIXct("2024-06-03", "Asia/Tokyo"))
  expect_same_season(date_weather("2024-06-01 01:00", "Europe/Berlin"), "2024-06-03")
  expect_same_season(date_weather("2024-05-31 15:00", "UTC"), "2024-06-03", tz = "Asia/Tokyo")
  expect_same_season(transform(date_weather("2024-06-01"), time = format(time)), "2024-06-03")
})

test_that("years are aligned by their own planting dates, in order or by name", {
  years <- list(a = date_weather("2023-06-01"), b = date_weather("2024-05-20"))
  expect_identical(predict_days(years, c("2023-06-03", "2024-05-22"))$changes$change, 0)
  expect_identical(predict_days(years, c(b = "2024-05-22", a = "2023-06-03"))$changes$change, 0)
  expect_error(predict_days(years, "2023-06-03"), "\"b\" spans", class = "FIT_coverage_error")
})

test_that("the default season has the ages and the hours that training supports", {
  expression <- simulate_genes(design$heat, 1)
  get_times <- function(design, expression, planted) {
    models <- run_on_design(design, expression, make_small_recipe())
    predict_days(list(a = weather), planted, models = models, days = NULL)$times
  }
  times <- get_times(design, expression, -40 * 1440)
  expect_equal(range(times$day), c(min(design$attribute$age), 79))
  expect_equal(unique(times$hour), 0:23)
  is_daytime <- design$attribute$hour %in% c(10, 14)
  design$attribute <- transform(design$attribute[is_daytime, ], age = 0)
  times <- get_times(design, expression[is_daytime, , drop = FALSE], 5 * 1440)
  expect_equal(range(times$day), c(0, 34))
  expect_equal(unique(times$hour), c(10, 14))
})

test_that("weather in another zone than the training needs the field's zone", {
  zoned <- model
  zoned$alignment <- c(utc.offset = 540, row.shift = 0)
  utc <- list(a = date_weather("2024-05-31 15:00", "UTC"))
  expect_error(predict_days(utc, "2024-06-03", models = zoned), "tz", class = "FIT_zone_error")
  expect_equal(
    predict_days(utc, "2024-06-03", models = zoned, tz = "Asia/Tokyo"),
    predict_days(list(a = date_weather("2024-06-01")), "2024-06-03", models = zoned)
  )
})

test_that("invalid seasons give classed errors that name the cause", {
  expect_invalid <- function(kind, regexp, weathers = list(a = weather), planted = 0, ...) {
    class <- sprintf("FIT_%s_error", kind)
    expect_error(predict_days(weathers, planted, ...), regexp, class = class)
  }
  expect_invalid("argument", "weathers", weather)
  expect_invalid("argument", "weathers", list(weather, weather))
  expect_invalid("argument", "planted", planted = c(0, 1))
  expect_invalid("argument", "planted", planted = c(b = 0))
  expect_invalid("argument", "days", days = 1.5)
  expect_invalid("argument", "hours", hours = 24)
  expect_invalid("coverage", "days 0 to 39", days = 30:50)
  expect_invalid("time", "origin", planted = "2024-06-03")
  expect_invalid("time", "must be a date", list(a = date_weather("2024-06-01")))
  expect_invalid("time", "soon", list(a = date_weather("2024-06-01")), "soon")
  expect_invalid("factor", "Scenario \"b\"", list(a = weather, b = weather[c("time", "radiation")]))
  sites <- rbind(cbind(weather, site = "east"), cbind(weather, site = "west"))
  expect_invalid("site", "east", list(a = sites))
})
