test_that("rows count from the origin of the weather's axis", {
  get_row <- function(first) {
    align_tables(make_numeric_time_samples(605), make_numeric_time_weather(first + 0:99 * 10))$row
  }
  expect_equal(vapply(c(0, 1, 10, 11, 205, -15), get_row, 0L), c(60, 60, 60, 59, 40, 62))
})

test_that("samples get their weather, clock and day", {
  aligned <- align_tables(
    make_numeric_time_samples(c(2100, 600, 1430, 9000, -600)), make_numeric_time_weather()
  )
  expect_equal(aligned$row, c(210, 60, 143, -1, -1))
  expect_equal(aligned$clock, c(660, 600, 1430, 360, 840))
  expect_equal(aligned$day, c(3, 2, 2, 4, 1))
  expect_equal(aligned$data.step, 10)
})

test_that("samples and weather align by real time, and the clock ignores daylight saving", {
  naive_times <- c("2023-03-25 12:00", "2023-03-27 13:00")
  berlin <- as.POSIXct(naive_times, "Europe/Berlin")
  utc <- .POSIXct(berlin, "UTC")
  cases <- list(
    list(berlin, "Europe/Berlin"), list(berlin, "UTC"), list(berlin, "Asia/Tokyo"),
    list(utc, "Europe/Berlin"), list(naive_times, "Europe/Berlin"),
    list(paste0(naive_times, c("+01:00", "+02:00")), "UTC")
  )
  for (case in cases) {
    samples <- data.frame(time = case[[1]], age = 1)
    aligned <- suppressMessages(align_tables(samples, make_dated_weather(case[[2]])))
    expect_equal(get_aligned_temperature(aligned), to_epoch_minutes(berlin))
    expect_equal(aligned$clock, c(720, 720))
  }
  summer <- data.frame(time = "2023-03-27 13:00+02:00", age = 1)
  expect_equal(align_tables(summer, make_dated_weather("Europe/Berlin"))$clock, 720)
})

test_that("a side without a zone takes the other's, with a message", {
  weather <- make_dated_weather("Asia/Tokyo")
  samples <- data.frame(time = "2023-03-25 12:00", age = 1)
  expect_message(align_tables(samples, weather), "Asia/Tokyo", class = "FIT_zone_message")
  weather$time <- format(weather$time, "%F %R")
  naive <- expect_silent(align_tables(samples, weather))
  expect_equal(get_aligned_temperature(naive), to_epoch_minutes("2023-03-25 03:00"))
  samples$time <- as.POSIXct(samples$time, "Asia/Tokyo")
  expect_message(aligned <- align_tables(samples, weather), class = "FIT_zone_message")
  expect_equal(aligned[c("row", "clock", "day")], naive[c("row", "clock", "day")])
})

test_that("stating a zone that both sides share moves no sample", {
  weather <- data.frame(date = "2024-06-13", hour = 0:23, temperature = 0:23)
  samples <- data.frame(time = c("2024-06-13 10:00", "2024-06-13 10:45"), age = 1)
  aligned <- align_samples(
    convert.attribute(samples, tz = "Asia/Kolkata"), convert.weather(weather, tz = "Asia/Kolkata"),
    "temperature"
  )
  expect_equal(get_aligned_temperature(aligned), c(10, 10))
})

test_that("calendar columns join a table of minutes to one of dates", {
  local <- make_dated_weather("Asia/Tokyo", "2008-05-30", "2008-06-05")
  parts <- as.POSIXlt(local$time)
  weather <- data.frame(
    time = .POSIXct(local$time, NULL), year = 2008, month = parts$mon + 1, day = parts$mday,
    hour = parts$hour, min = parts$min, temperature = local$temperature
  )
  samples <- transform(make_numeric_time_samples(), time = time + 14400)
  expected <- to_epoch_minutes("2008-06-01", "Asia/Tokyo") + make_numeric_time_samples()$time
  expect_equal(get_aligned_temperature(suppressMessages(align_tables(samples, weather))), expected)

  weather$time <- seq_along(weather$time) * 30 + 3000
  dated <- data.frame(time = .POSIXct(60 * expected, "Asia/Tokyo"), age = 1)
  expect_equal(get_aligned_temperature(suppressMessages(align_tables(dated, weather))), expected)
  expect_error(
    align_tables(dated, make_numeric_time_weather()), "counts minutes", class = "FIT_time_error"
  )
})

test_that("each sample reads its own site, and sites are kept apart", {
  weather <- rbind(
    data.frame(site = "south", time = 0:9 * 60, temperature = 200 + 0:9),
    data.frame(site = "north", time = 2:9 * 60, temperature = 100 + 2:9)
  )
  samples <- cbind(make_numeric_time_samples(c(300, 300, 60)), site = c("south", "north", "north"))
  aligned <- align_tables(samples, weather)
  expect_equal(aligned$series$temperature, c(102:109, NA, 200:209))
  expect_equal(aligned$row, c(14, 3, -1))
  expect_equal(aligned$day, c(2, 1, 1))
  expect_equal(
    get_aligned_temperature(align_tables(samples, make_numeric_time_weather())), c(300, 300, 60)
  )
  expect_error(
    align_tables(make_numeric_time_samples(), weather), "need a site", class = "FIT_site_error"
  )
  expect_error(align_tables(transform(samples, site = "east"), weather), "east")
})

test_that("a factor that the weather lacks is named", {
  weather <- data.frame(time = 0:1, wind = 1)
  expect_error(
    align_tables(make_numeric_time_samples(), weather), "temperature", class = "FIT_factor_error"
  )
})

test_that("the clock is the same for models that need no weather", {
  weather <- make_dated_weather("Europe/Berlin")
  attribute <- convert.attribute(data.frame(time = "2023-03-27T11:00Z", age = 1))
  expect_equal(align_minute_of_day(attribute, weather), 720)
  expect_equal(align_minute_of_day(attribute, convert.weather(weather)), 720)
  expect_equal(align_minute_of_day(attribute, NULL), 660)
})

test_that("a long time step does not reach into another site", {
  weather <- data.frame(site = rep(c("a", "b"), each = 100), make_numeric_time_weather(0:99 * 10))
  samples <- cbind(make_numeric_time_samples(c(0, 30, 60)), site = "b")
  aligned <- align_samples(convert.attribute(samples), convert.weather(weather), "temperature", 60)
  expect_equal(aligned$series$temperature[aligned$row + 1 - 6], c(NA, NA, 0))
})
