text <- format(.POSIXct(60 * (to_epoch_minutes("2023-10-28") + 60 * 0:71), "UTC"), "%F %R")
logger <- data.frame(time = text, temperature = replace(0:71 + 0.5, 11:20, NA), wind = 2)
weathers <- list(
  convert.weather(logger), convert.weather(logger, tz = "UTC+05:30"),
  convert.weather(make_dated_weather("Europe/Berlin")),
  convert.weather(cbind(make_numeric_time_samples(0:9 * 10)[1:6], temperature = 1:10))
)

test_that("the table of a weather converts back to it, in any kind of zone", {
  withr::local_timezone("America/New_York")
  for (weather in weathers[1:3]) {
    expect_equal(convert.weather(as.data.frame(weather), max.gap = 0), weather)
  }
  expect_equal(format(as.data.frame(weathers[[2]])$time, "%F %R"), text)
})

test_that("transform() and `$<-` change the factors and nothing else", {
  warming <- 2
  for (weather in weathers) {
    expected <- weather
    expected$data$temperature <- weather$data$temperature + 2
    expect_equal(transform(weather, temperature = temperature + warming), expected)
    weather$temperature <- weather$temperature + warming
    expect_equal(weather, expected)
  }
  changed <- transform(weathers[[1]], chill = temperature - wind, wind = NULL)
  expect_equal(changed$entries, c("temperature", "chill"))
  expect_error(transform(changed, wind = 1:2), "72 rows", class = "FIT_argument_error")
})

test_that("subset() splits a weather, and rbind() joins it again", {
  for (weather in weathers) {
    split_time <- as.data.frame(weather)$time[5]
    parts <- list(subset(weather, time > split_time), subset(weather, time <= split_time))
    expect_equal(do.call(rbind, parts), weather)
  }
  first <- weathers[[1]]
  sites <- rbind(transform(first, site = "a"), transform(first, site = "b", wind = 3))
  expect_equal(sites$data$wind, rep(2:3, each = 72))
  expect_error(rbind(first, transform(first, wind = 3)), class = "FIT_repeated_time_error")
  expect_error(rbind(first, weathers[[2]]), "no zone", class = "FIT_time_error")
  expect_error(rbind(first, weathers[[3]]), "same columns", class = "FIT_column_error")
})

test_that("summary() gives each factor's range and gaps", {
  expect_equal(summary(weathers[[1]]), data.frame(
    factor = c("temperature", "wind"), min = c(0.5, 2), max = c(71.5, 2),
    mean = c(mean(logger$temperature, na.rm = TRUE), 2), missing = c(10, 0), longest.gap = c(600, 0)
  )[c(1, 2, 4, 3, 5, 6)])
})
