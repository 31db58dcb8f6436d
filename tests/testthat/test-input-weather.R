convert_quietly <- function(...) suppressMessages(convert.weather(...))

test_that("even weather keeps its times and values", {
  data <- data.frame(no = 1:3, time = c(1, 11, 21), hour = 0, Wind = 4:6, day.length = 14, x = "a")
  weather <- expect_silent(convert.weather(data))
  expect_equal(weather$data, data.frame(wind = 4:6, day.length = 14, time = c(1, 11, 21)))
  expect_equal(weather$entries, c("wind", "day.length"))
  expect_identical(weather[["data.step"]], 10L)
  expect_output(print(weather), "3 rows, every 10 min")
  expect_equal(
    weather.entries,
    c("wind", "temperature", "humidity", "atmosphere", "precipitation", "radiation")
  )
})

test_that("entries pick, order and rename, by any case or a unique prefix", {
  data <- data.frame(time = c(0, 10), Temp.air = 1, Temp.soil = 2, RH = 3, RHmax = 4)
  weather <- convert.weather(data, c("rh", temperature = "temp.s"))
  expect_equal(unlist(weather$data[1, weather$entries]), c(rh = 3, temperature = 2))
  expect_equal(convert.weather(weather, c(soil = "temp"))$data$soil, c(2, 2))
  expect_error(convert.weather(data, "temp"), "Temp.air.*Temp.soil", class = "FIT_column_error")
  expect_error(convert.weather(data, "wind"), "wind.*RHmax", class = "FIT_column_error")
})

test_that("shuffled, repeated and missing rows are aligned by time", {
  withr::local_seed(1)
  data <- make_numeric_time_weather()
  rows <- sample(c(setdiff(seq_len(nrow(data)), c(2, 50:60)), 100:120))
  expect_message(weather <- convert.weather(data[rows, ]), "interpolated 12 values")
  expect_equal(weather, convert.weather(data))
})

test_that("gaps of up to max.gap are interpolated", {
  data <- make_numeric_time_weather()
  data$temperature[c(1, 11:28, 101:119)] <- NA
  expect_length(capture_messages(weather <- convert.weather(data)), 1)
  expect_equal(weather$data$temperature, replace(data$time, c(1, 101:119), NA))
  expect_equal(convert_quietly(data, max.gap = 190)$data$temperature[-1], data$time[-1])
  expect_equal(convert.weather(data, max.gap = 0)$data$temperature, data$temperature)
})

test_that("uneven readings are interpolated as approx() does", {
  withr::local_seed(1)
  time <- sort(c(seq(52, 3000, 60)[-c(5, 9)], sample(seq(60, 2900, 10), 15)))
  data <- data.frame(time, wind = rnorm(length(time)))
  weather <- convert_quietly(data)
  expect_equal(weather$data$time, seq(52, 3000, 60))
  expect_equal(weather$data$wind, approx(time, data$wind, weather$data$time)$y)
})

test_that("coarse weather is put on a finer grid", {
  data <- make_numeric_time_weather(seq(0, 1440, 360))
  expect_message(weather <- convert.weather(data, data.step = 10), "every 10 min")
  expect_equal(weather$data$temperature, seq(0, 1440, 10))
  expect_equal(convert_quietly(convert.weather(data), data.step = 10), weather)
})

test_that("two values at one time are averaged, but two series are an error", {
  data <- data.frame(time = c(0, 10, 10, 20), wind = c(1, 2, 4, 5))
  expect_message(weather <- convert.weather(data), "averaged 1 row")
  expect_equal(weather$data$wind, c(1, 3, 5))
  data <- data.frame(time = c(0, 10, 0, 10), wind = 1:4)
  expect_error(convert.weather(data), "1 and 3 at minute 0", class = "FIT_repeated_time_error")
  expect_equal(convert_quietly(data, average.repeats = TRUE)$data$wind, c(2, 3))
})

test_that("a code for missing values must be named", {
  data <- data.frame(time = 0:3 * 10, wind = c(1, -999, -999.9, 4))
  expect_error(convert.weather(data), "missing = -999.9", class = "FIT_missing_code_error")
  expect_equal(convert_quietly(data, missing = c(-999, -999.9))$data$wind, 1:4)
  expect_equal(convert.weather(data, missing = NA)$data$wind, data$wind)
  data$wind <- c("1", "---", "n/a", "4")
  expect_error(convert.weather(data), "\"---\" in row 2", class = "FIT_value_error")
  expect_equal(convert_quietly(data, missing = "---")$data$wind, 1:4)
  expect_silent(convert.weather(data.frame(time = 0:1, atmosphere = c(999.9, 998))))
})

test_that("each site has its own series, on the finest of their grids", {
  data <- rbind(
    data.frame(site = "b", time = c(0, 20), wind = c(5, 7)),
    data.frame(site = "a", time = c(100, 110), wind = 1:2)
  )
  expect_equal(
    convert_quietly(data)$data,
    data.frame(wind = c(1, 2, 5:7), time = c(100, 110, 0, 10, 20), site = rep(c("a", "b"), 2:3))
  )
})

test_that("weather that cannot be used is an error with the cause", {
  expect_weather_error <- function(time, wind, message) {
    expect_error(convert.weather(data.frame(time, wind)), message, class = "FIT_error")
  }
  expect_weather_error(0, 1, "two times")
  expect_weather_error(c(0, 10), NA_real_, "no numeric factor")
  expect_weather_error(c(0, NA, 20), 1, "time is missing in row 2")
  expect_weather_error(c(0, 10), c(1, Inf), "Row 2 .* infinite")
  expect_weather_error(c(0, 10), c("1 m/s", "2 m/s"), "not a number")
  expect_weather_error(45000 + 1:5 / 24, 1, "serial")
  expect_weather_error(c(0:2, 1e9 + 0:2), 1, "longest gap is from minute 2 to minute 1000000000")
})

test_that("a row that is years from the rest is named", {
  data <- make_dated_weather("UTC")
  for (years in c(200, -20)) {
    data$time[17] <- data$time[16] + years * 365 * 86400
    expect_error(convert.weather(data), "^Row 17 of the weather", class = "FIT_time_error")
  }
  seasons <- rbind(make_dated_weather("UTC"), make_dated_weather("UTC", "2026-03-24", "2026-03-26"))
  expect_equal(convert_quietly(seasons)$data.step, 30)
})

test_that("NO is a factor unless it numbers the rows", {
  data <- data.frame(time = 0:3 * 10, NO = c(3, 1, 4, 1), No. = 5:8)
  expect_equal(convert.weather(data)$entries, "NO")
  data <- data.frame(Logger7 = 1:600, time = 1:600 * 10, Temp = 20)
  expect_equal(convert.weather(data)$entries, "Temp")
})

test_that("a model's factor never matches by prefix", {
  data <- data.frame(time = c(0, 10), temperature.soil = 1, Wind = 2)
  expect_error(as_weather(data, "temperature"), "temperature.soil", class = "FIT_factor_error")
  expect_equal(as_weather(data, "wind")$data$wind, c(2, 2))
})

test_that("readings between the grid's times are counted, with the step that keeps them", {
  messages <- capture_messages(load.weather(get_input_fixture("mixed-spacing.csv")))
  expect_match(messages[2], "Dropped 3 readings.*data.step = 360")
  data <- load_weather_fixture("mixed-spacing.csv", data.step = 360)$data
  expect_equal(data$Lufttemperatur[data$time %% 1440 == 720][1:3], c(25, 25.1, 25.2))
})

test_that("sites that look alike get a warning", {
  expect_warning(load_weather_fixture("site-case.csv"), "look alike", class = "FIT_site_warning")
  samples <- transform(make_numeric_time_samples(), site = c("north", "NORTH", "south"))
  expect_warning(convert.attribute(samples), "\"north\", \"NORTH\"", class = "FIT_site_warning")
  expect_silent(convert.attribute(transform(samples, site = factor(site))))
})
