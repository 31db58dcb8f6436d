parse_sample_times <- function(table, ...) {
  table$age <- 1
  columns <- lapply(table, rep, length.out = max(lengths(table)))
  suppressMessages(convert.attribute(list2DF(columns), ...))$data$time
}

test_that("the usual formats of a date-time are read", {
  formats <- c(
    "2024-06-13 14:05", "2024-06-13T14:05:00", "2024/6/13 14:05:00.000", "13.06.2024 14:05",
    "13/06/2024, 14:05", "6/13/2024 2:05 PM", "06/13/24 02:05:00 p.m.", "13 Jun 2024 14:05",
    "13-JUN-24 14:05", "June 13, 2024 2:05PM", "Thu, 13 Jun 2024 14:05", "20240613 14:05",
    "2024\u5e746\u670813\u65e514:05", "2024-06-13 23:05+09:00", "2024-06-13T14:05Z",
    "2024-06-13 23:05 JST", "2024-06-13 14:05:00 +0000 UTC", "20240613T140500", "20240613:1405",
    "2024-06-13 1405", "13/06/2024 14h05", "13th June 2024 at 2:05 pm", "13JUN2024:14:05:00",
    "2024/06/13 \u5348\u5f8c2\u664205\u520600\u79d2", "2024-06-13 \u4e0b\u5348 2:05",
    "2024/6/13 14:5:0", "13/06/2024 2:05 p. m.", "202406131405",
    "20240613140500", "1718287500", "1718287500000"
  )
  for (text in formats) {
    expect_equal(
      parse_sample_times(list(Logged = text)), to_epoch_minutes("2024-06-13 14:05"), info = text
    )
  }
  expect_equal(
    parse_sample_times(list(time = "6/13/2024 12:30 AM")), to_epoch_minutes("2024-06-13 00:30")
  )
  expect_equal(parse_sample_times(list(time = "2024-06-13 24:00")), to_epoch_minutes("2024-06-14"))
})

test_that("random times survive being written out", {
  withr::local_seed(1)
  withr::local_locale(c(LC_TIME = "C"))
  time <- round(runif(200, to_epoch_minutes("1990-01-01"), to_epoch_minutes("2040-01-01")))
  for (format in c("%F %R", "%d.%m.%Y %R", "%m/%d/%Y %I:%M %p", "%e %B %Y %k:%M")) {
    expect_equal(parse_sample_times(list(time = format(.POSIXct(60 * time, "UTC"), format))), time)
  }
})

test_that("a time may be spread over columns", {
  layouts <- list(
    list(Date = "2024-06-13", Time = "14:05"),
    list(Day = "13/06/2024", Clock = "2:05 PM"),
    list(date = as.Date("2024-06-13"), hour = 14, min = 5),
    list(date = as.POSIXct("2024-06-13", "Asia/Tokyo"), time = "14:05"),
    list(date = as.POSIXct("2024-06-13", "UTC"), hour = 14, minute = 5),
    list(date = 20240613, time = "14:05"),
    list(date = "2024-06-13", time = 1405),
    list(date = "2024-06-13", time = 845 / 1440),
    list(date = "2024-06-13", hour = "14:05"),
    list(date = "6/13/2024 0:00", hour = 1405),
    list(date = "2024-06-13", time = as.POSIXct("1899-12-31 14:05", "UTC")),
    list(date = "2024-06-13", time = data.table::as.ITime("14:05")),
    list(year = 2024, doy = 165, hhmm = 1405),
    list(year = 24, month = "June", day = 13, hour = 14, min = 5),
    list(YEAR = 2024, MO = 6, DY = 13, HR = 14, MIN = 5),
    list(year = 2024, month = 6, day = 13, time = "14:05"),
    list(date = "2024-06-13", hour = 14, min = 5, sequenced = "2024-09-01 10:00"),
    list(year = 2024, month = 6, day = 13, hour = 14, min = 5, sequenced = "2024-09-01 10:00"),
    list(planted = "2024-05-01", when = "2024-06-13 14:05")
  )
  for (columns in layouts) {
    expect_equal(
      parse_sample_times(columns), to_epoch_minutes("2024-06-13 14:05"),
      info = toString(names(columns))
    )
  }
})

test_that("the order of day and month is never guessed", {
  ambiguous <- list(time = c("04/08/2021 10:00", "04/09/2021 10:00"))
  expect_error(
    parse_sample_times(ambiguous), "04/08/2021.*date.order", class = "FIT_date_order_error"
  )
  expect_equal(
    parse_sample_times(ambiguous, date.order = "dmy")[1], to_epoch_minutes("2021-08-04 10:00")
  )
  expect_equal(
    parse_sample_times(ambiguous, date.order = "mdy")[1], to_epoch_minutes("2021-04-08 10:00")
  )
  expect_equal(parse_sample_times(list(time = c(ambiguous$time, "04/13/2021 0:00")))[1],
               to_epoch_minutes("2021-04-08 10:00"))
  expect_error(parse_sample_times(list(time = "21.08.13 10:00")), class = "FIT_date_order_error")
  mixed <- list(time = c("13/04/2021 10:00", "04/13/2021 10:00"))
  expect_error(parse_sample_times(mixed), class = "FIT_error")
})

test_that("arguments name the column and the format", {
  two <- list(start = "2024-06-13 14:05", end = "2024-06-13 15:00")
  expect_error(parse_sample_times(two), "\"start\", \"end\"", class = "FIT_column_error")
  expect_equal(
    parse_sample_times(two, columns = c(time = "END")), to_epoch_minutes("2024-06-13 15:00")
  )
  expect_equal(
    parse_sample_times(list(time = 202406131405), format = "%Y%m%d%H%M"),
    to_epoch_minutes("2024-06-13 14:05")
  )
  expect_error(parse_sample_times(two, columns = c(when = "end")), class = "FIT_argument_error")
})

test_that("a time that does not exist is an error with its row", {
  for (text in c("2024-02-30 10:00", "2024-06-13 25:00", "soon", "2024-06-13 10:00 XYZ",
                 "2024-06-13")) {
    expect_error(
      parse_sample_times(list(time = c("2024-06-13 10:00", text))), "row 2", class = "FIT_error"
    )
  }
  expect_error(parse_sample_times(list(year = 2023, month = 2, day = 28:29, hour = 1)), "row 2")
  expect_error(parse_sample_times(list(year = 2023, month = 2, day = 1, hour = c(1, 100))), "row 2")
})

test_that("zones come from the argument, the values or the column name", {
  noon <- to_epoch_minutes("2024-06-13 12:00")
  expect_equal(parse_sample_times(list(time = "2024-06-13 21:00"), tz = "Asia/Tokyo"), noon)
  expect_equal(parse_sample_times(list(time = "2024-06-13 17:30"), tz = "UTC+05:30"), noon)
  expect_equal(
    parse_sample_times(list(time = as.POSIXct("2024-06-13 14:00", "Europe/Berlin"))), noon
  )
  expect_equal(
    parse_sample_times(make_numeric_time_samples(540), tz = "Asia/Tokyo"),
    to_epoch_minutes("2008-06-01")
  )
  midnight <- list(time = as.POSIXct("2024-06-14", "Pacific/Auckland"), hour = 0)
  expect_equal(parse_sample_times(midnight), noon)
  labelled <- data.frame(`Time, GMT-06:00` = "2024-06-13 06:00", age = 1, check.names = FALSE)
  expect_equal(convert.attribute(labelled)$data$time, noon)
  expect_error(
    parse_sample_times(list(time = "2024-06-13 6:00"), tz = "Tokio"), class = "FIT_argument_error"
  )
})

test_that("a record in local time runs evenly through the changes of clocks", {
  for (zone in c("Europe/Berlin", "Australia/Lord_Howe", "America/Santiago")) {
    time <- seq(to_epoch_minutes("2023-01-01"), to_epoch_minutes("2023-12-31"), 30)
    logger <- data.frame(time = format(.POSIXct(60 * time, zone), "%F %R"), wind = 1)
    expect_equal(expect_silent(convert.weather(logger, tz = zone))$data$time, time)
  }
})

test_that("a sample's time that is skipped or repeated by the clocks is an error", {
  parse_in_berlin <- function(text) parse_sample_times(list(time = text), tz = "Europe/Berlin")
  expect_error(parse_in_berlin("2023-03-26 02:30"), "never occurs", class = "FIT_time_error")
  expect_error(parse_in_berlin("2023-10-29 02:30"), "occurs twice", class = "FIT_time_error")
  expect_equal(parse_in_berlin("2023-10-29 02:30+01:00"), to_epoch_minutes("2023-10-29 01:30"))
})
