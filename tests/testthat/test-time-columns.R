test_that("a date-time in another column never replaces the sampling time", {
  expected <- to_epoch_minutes(c("2024-06-13 06:00", "2024-06-14 12:00", "2024-06-15 18:00"))
  for (columns in list(NULL, c(date = "Collection date"))) {
    samples <- load_samples_fixture("sheet-other-timestamp.csv", columns = columns)$data
    expect_equal(samples[c("time", "age")], data.frame(time = expected, age = 34:36))
  }
  for (columns in list(NULL, c(time = "Collection_Date"), c(date = "Collection_Date"))) {
    samples <- load_samples_fixture("sheet-sra-dates-only.csv", columns = columns)$data
    expect_equal(samples$time, to_epoch_minutes(c("2024-06-13", "2024-06-20", "2024-06-27")))
    expect_equal(attr(samples, "absent"), "time of day")
  }
  samples <- data.frame(Taken = "2024-06-13", At = "06:00", Frozen = "2024-09-02 10:15", age = 1)
  expect_error(convert.attribute(samples), "\"Taken\", \"Frozen\"", class = "FIT_column_error")
  converted <- suppressMessages(convert.attribute(samples, columns = c(date = "Taken")))
  expect_equal(converted$data$time, expected[1])
})

test_that("explicit columns are never overruled", {
  samples <- data.frame(
    timestamp = "2024-09-02 10:15", Date = "2024-06-13", Noon = "2024-06-14 12:00", H = 6, Y = 2023,
    J = 2, Clock = "07:30", age = 1
  )
  cases <- list(
    `2024-06-13 06:00` = c(hour = "H"), `2024-06-13 07:30` = c(time = "Clock"),
    `2024-06-14 06:00` = c(date = "Noon", hour = "H"), `2024-06-14 12:00` = c(time = "Noon"),
    `2024-06-13 12:00` = c(date = "Date", time = "Noon"),
    `2023-01-02 06:00` = c(year = "Y", yday = "J", hour = "H")
  )
  for (expected in names(cases)) {
    converted <- suppressMessages(convert.attribute(samples, columns = cases[[expected]]))
    expect_equal(converted$data$time, to_epoch_minutes(expected), info = expected)
  }
})

test_that("daily weather ignores the times of its extremes", {
  for (columns in list(NULL, c(time = "Date"))) {
    expect_weather(
      load_weather_fixture("daily-time-of-max.csv", columns = columns), "2024-06-13", 1440,
      `Mean temp` = c(20.5, 21.5, 19, 18.5), `Max temp` = c(26.1, 27.3, 22.8, 23.4)
    )
  }
  weather <- load_weather_fixture(
    "jma-daily.csv", encoding = "CP932", entries = c(temperature = "\u5e73\u5747\u6c17\u6e29"),
    columns = c(date = "\u5e74\u6708\u65e5")
  )
  expect_weather(weather, "2024-06-13", 1440, temperature = c(20.5, 21.5, 19))
  weather <- load_weather_lines(c("Date,Dawn,Rain", "2024-06-13,04:25,0", "2024-06-14,04:26,2"))
  expect_weather(weather, "2024-06-13", 1440, Rain = c(0, 2))
})

test_that("Min, HR, DD and mm are weather factors unless they are parts of a time", {
  weather <- load_weather_fixture("daily-max-min.csv")
  expect_equal(weather$data$Min, c(14, 17, 11, 12, 15))
  expect_equal(weather$data$time, to_epoch_minutes("2024-06-13") + 1440 * 0:4)
  expect_weather(
    load_weather_fixture("humidity-hr.csv"), "2024-06-13 09:00", 60,
    Temp = c(21.5, 22.5, 24), HR = c(64, 58, 51)
  )
  lines <- c("Date,Hour,Max,Min,DD,mm", "2024-06-13,9,22,18,20,0", "2024-06-13,10,23,19,30,2")
  expect_weather(
    load_weather_lines(lines), "2024-06-13 09:00", 60, Max = 22:23, Min = 18:19, DD = c(20, 30),
    mm = c(0, 2)
  )
  lines <- c(
    "#YY  MM DD hh mm ATMP", "#yr  mo dy hr mn degC", sprintf("2024 06 13 09 %d0 21.5", 0:2)
  )
  expect_weather(load_weather_lines(lines), "2024-06-13 09:00", 10, ATMP = rep(21.5, 3))
})

test_that("numbers that are dates or Unix time are not minutes", {
  weather <- load_weather_fixture(
    "dwd-hourly.txt", entries = c(temperature = "TT_TU"), columns = c(time = "MESS_DATUM")
  )
  expect_weather(weather, "2024-06-13 22:00", 60, temperature = c(15.5, 14.5, 13.5, 13))
  expect_equal(load_weather_fixture("dwd-hourly.txt")$entries, c("TT_TU", "RF_TU"))
  for (format in list(NULL, "%s")) {
    weather <- load_weather_fixture("epoch-seconds.csv", format = format, tz = "Asia/Tokyo")
    expect_weather(weather, "2024-06-13 09:00", 10, temperature = c(21.5, 22, 22.5, 23))
  }
  lines <- c("TIMESTAMP_START,TIMESTAMP_END,TA", "202406130900,202406130930,1",
             "202406130930,202406131000,2")
  expect_error(load_weather_lines(lines), "TIMESTAMP_START.*_END", class = "FIT_column_error")
  weather <- load_weather_lines(lines, columns = c(time = "TIMESTAMP_END"))
  expect_weather(weather, "2024-06-13 09:30", 30, TA = 1:2)
})

test_that("converted minutes that spell a date stay minutes", {
  samples <- convert.attribute(data.frame(time = "2008-05-29 04:50", age = 1))$data
  expect_equal(samples$time, 20200610)
  expect_equal(convert.attribute(transform(samples, age = 2))$data$time, 20200610)
})

test_that("times of day may be HHMM numbers, under any name for the hour", {
  for (arguments in list(list(), list(columns = c(date = "Date", time = "Time")),
                         list(format = "%Y-%m-%d %H%M"))) {
    weather <- do.call(load_weather_fixture, c("date-and-hhmm.csv", arguments))
    expect_weather(weather, "2024-06-13 09:00", 60, Temp = c(21.5, 22.5, 24))
  }
  values <- c(15.5, 14.5, 13.5, 13)
  expect_weather(load_weather_fixture("midnight-and-hhmm.csv"), "2024-06-13", 60, air_temp = values)
  expect_weather(
    load_weather_fixture("date-hour-hhmm.csv"), "2024-06-13 22:00", 60, `Air Temp (C)` = values
  )
  expect_equal(load_samples_fixture("sheet-hour-clock.csv")$data$times.of.day, c(570, 840))
  for (time in list(c(9, 9.5, 10), c(9, 9.3, 10), c("0900 UTC", "0930 UTC", "1000 UTC"),
                    c(90000, 93000, 100000), c(540, 570, 600) / 1440)) {
    weather <- convert.weather(data.frame(date = "2024-06-13", time, wind = 1:3))
    expect_weather(weather, "2024-06-13 09:00", 30, wind = 1:3)
  }
})

test_that("a sample's few hours are not assumed to count from midnight", {
  samples <- data.frame(date = "2024-06-13", time = c(4, 8), age = 1)
  expect_error(convert.attribute(samples), "hour = \"time\"", class = "FIT_time_error")
  converted <- suppressMessages(convert.attribute(samples, columns = c(hour = "time")))
  expect_equal(converted$data$hour, c(4, 8))
  for (labels in list(c("T4", "T8"), c("ZT4", "ZT8"), c("4h", "8h"))) {
    expect_error(convert.attribute(transform(samples, time = labels)), class = "FIT_time_error")
  }
})

test_that("a date may be a day of the year", {
  expect_weather(
    load_weather_fixture("year-doy-hour.tsv"), "2024-06-13 09:00", 30, Tair = c(21.5, 22, 22.5)
  )
  lines <- c("year day radn", "() () (MJ/m^2)", "2023 365 20.5", "2024 1 21.5")
  expect_weather(load_weather_lines(lines), "2023-12-31", 1440, radn = c(20.5, 21.5))
  lines <- c("Year,Day,Time,Temp", "2024,165,2330,20", "2024,165,2400,21")
  expect_weather(load_weather_lines(lines), "2024-06-13 23:30", 30, Temp = 20:21)
  expect_error(convert.weather(data.frame(doy = 1:2, wind = 1)), "needs a year")
})

test_that("AM and PM are read in other notations, and a format must cover the whole time", {
  for (format in list(NULL, "%m/%d/%y %I:%M:%S %p")) {
    weather <- load_weather_fixture("ampm-japanese.csv", format = format)
    expect_weather(weather, "2024-06-13 11:00", 60, temp = c(21.5, 22.5, 24))
  }
  expect_weather(
    load_weather_fixture("clock-a-p.csv"), "2024-06-13 11:30", 30, Temp = c(21.5, 22.5, 23, 23.5)
  )
  expect_error(load_weather_fixture("clock-a-p.csv", format = "%m/%d/%y %H:%M"), "11:30 a")
})

test_that("serial dates are an error whose cure works", {
  tables <- list(
    data.frame(time = 45456.25, planted = 45422),
    data.frame(date = 45456, time = 0.25, planted = 45422)
  )
  for (samples in tables) {
    expect_error(convert.attribute(samples), "format = \"excel\"", class = "FIT_error")
    converted <- suppressMessages(convert.attribute(samples, format = "excel"))$data
    expect_equal(c(converted$time, converted$age), c(to_epoch_minutes("2024-06-13 06:00"), 34))
  }
})

test_that("the time of another event is the time of sampling only if the user says so", {
  name <- "sheet-sequencing-date.csv"
  expect_error(load_samples_fixture(name), "time of sampling", class = "FIT_column_error")
  expect_equal(
    follow_advice(load_samples_fixture, name)$data$time[1], to_epoch_minutes("2024-11-05 10:00")
  )
  for (name in c("Extracted", "RNA prep date", "run_time")) {
    samples <- stats::setNames(data.frame("2024-06-13 10:00", 1), c(name, "age"))
    expect_error(convert.attribute(samples), "time of sampling", class = "FIT_column_error")
  }
  for (value in c("10:00", "2024-06-13 10:00")) {
    samples <- data.frame(date = "2024-06-13", Frozen = value, age = 1)
    get_time <- function(role) follow_advice(convert.attribute, samples, pattern = role)$data$time
    expect_equal(get_time("c[(]time"), to_epoch_minutes("2024-06-13 10:00"))
    expect_equal(get_time("c[(]date"), to_epoch_minutes("2024-06-13"))
  }
})

test_that("an explicit hour or day of the year replaces the table's own", {
  samples <- data.frame(time = "2024-06-13 10:00", H = 6, age = 1)
  converted <- suppressMessages(convert.attribute(samples, columns = c(hour = "H")))
  expect_equal(converted$data$time, to_epoch_minutes("2024-06-13 06:00"))
  lines <- c("year,month,day,J,wind", "2024,1,1,165,1", "2024,1,2,166,2")
  weather <- load_weather_lines(lines, entries = "wind", columns = c(yday = "J"))
  expect_weather(weather, "2024-06-13", 1440, wind = 1:2)
})

test_that("a day that may be of the month or of the year is an error whose advice works", {
  weather <- follow_advice(load_weather_fixture, "month-and-day-of-year.met")
  expect_weather(weather, "2024-06-13", 1440, maxt = c(27, 25.5, 29))
  lines <- c("year,Monat,day,wind", "2024,6,13,1.5", "2024,6,14,2.5")
  expect_error(load_weather_lines(lines), "month = ", class = "FIT_column_error")
  weather <- load_weather_lines(lines, columns = c(month = "Monat"))
  expect_weather(weather, "2024-06-13", 1440, wind = c(1.5, 2.5))
  weather <- follow_advice(load_weather_lines, lines, pattern = "yday = .day")
  expect_equal(weather$data$time[1], to_epoch_minutes("2024-01-13"))
  for (dates in list(c(24165, 24166), c(2024165, 2024166))) {
    weather <- follow_advice(convert.weather, data.frame(date = dates, wind = 1:2))
    expect_weather(weather, "2024-06-13", 1440, wind = 1:2)
  }
  weather <- convert.weather(data.frame(date = c(99365, 1, 2), wind = 1:3), format = "%y%j")
  expect_weather(weather, "1999-12-31", 1440, wind = 1:3)
})

test_that("Czech AM and PM, a column of AM and PM, and ISO intervals are read", {
  weather <- load_weather_fixture("hobo-czech-ampm.csv", date.order = "mdy")
  expect_weather(weather, "2024-06-13 09:00", 60, Temp = c(21.5, 22.5, 23))
  expect_equal(weather$zone, 120)
  samples <- data.frame(
    date = "2024-06-13", time = paste0(c(12, 9, 12, 2), ":00"), half = c("AM", "AM", "PM", "PM")
  )
  expect_equal(suppressMessages(convert.attribute(samples))$data$hour, c(0, 9, 12, 14))
  expect_error(convert.attribute(samples[1:2, ]), "Row 1 .*\"half\"", class = "FIT_time_error")
  expect_weather(
    load_weather_fixture("iso-interval.csv"), "2024-06-13 12:00", 1, GHI = c(13.5, 13.6, 13.7)
  )
})

test_that("numbers are times of day only in an encoding that they prove", {
  for (time in list(c(0, 0.5, 1), c(0, 60, 180))) {
    samples <- data.frame(date = c("2024-06-13", "2024-06-14", "2024-06-15"), time, age = 1)
    expect_error(convert.attribute(samples), "not evidently", class = "FIT_time_error")
  }
  data <- data.frame(date = "2024-06-13", time = c(9.3, 10.3, 11.3), wind = 1:3)
  expect_weather(follow_advice(convert.weather, data), "2024-06-13 09:18", 60, wind = 1:3)
})

test_that("an hour that contradicts the date-time is an error whose advice works", {
  samples <- data.frame(time = c("2024-06-13 09:00", "2024-06-13 13:00"), hour = c(0, 4), age = 1)
  expect_equal(follow_advice(convert.attribute, samples)$data$times.of.day, c(540, 780))
  data <- follow_advice(convert.attribute, samples, pattern = "hour")$data
  expect_equal(data$times.of.day, c(0, 240))
  expect_equal(data$time, to_epoch_minutes(samples$time))
})

test_that("times that all fall on a spreadsheet's second day are not moved to the next date", {
  samples <- data.frame(date = "2024-06-13", time = as.POSIXct("1900-01-01 09:30", "UTC"))
  expect_error(convert.attribute(samples), "1900-01-01", class = "FIT_time_error")
})
