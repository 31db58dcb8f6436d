skip_if_not_installed("readxl")

test_that("a cell that shows 09:30 is 09:30 in the field, also through readxl", {
  expected <- to_epoch_minutes(c("2024-06-13 09:30", "2024-06-14 14:00"), "Asia/Tokyo")
  for (name in c("sheet-excel-datetime.xlsx", "sheet-excel-date-and-time.xlsx")) {
    cells <- readxl::read_excel(get_input_fixture(name))
    converted <- list(
      load_samples_fixture(name, tz = "Asia/Tokyo"),
      suppressMessages(convert.attribute(cells, tz = "Asia/Tokyo"))
    )
    for (attribute in converted) {
      expect_equal(attribute$data$time, expected)
      expect_equal(attribute$data$times.of.day, c(570, 840))
    }
    expect_equal(convert.attribute(cells)[c("zone", "startDate")], load_samples_fixture(name)[
      c("zone", "startDate")
    ])
    expect_identical(convert.attribute(cells)$zone, NA)
  }
  explicit <- convert.attribute(cells, columns = c(date = "Date", time = "Time"))
  expect_equal(explicit$data$time, expected + 540)
  expect_message(convert.attribute(cells[-3]), "no time of day")
})

test_that("a data frame's UTC is true UTC, and a message says how `tz` read it", {
  cells <- readxl::read_excel(get_input_fixture("sheet-excel-datetime.xlsx"))
  expect_message(convert.attribute(cells, tz = "Asia/Tokyo"), "09:30 in Asia/Tokyo")
  expect_message(
    attribute <- convert.attribute(as.data.frame(cells), tz = "Asia/Tokyo"), "is 2024-06-13 18:30"
  )
  expect_equal(attribute$data$hour, c(18, 23))
})

test_that("`sheet` must name a sheet", {
  expect_equal(load_samples_fixture("sheet-excel-datetime.xlsx", sheet = 1)$data$age, c(34, 35))
  for (sheet in list(2, "absent")) {
    expect_error(load_samples_fixture("sheet-excel-datetime.xlsx", sheet = sheet), "`sheet`")
  }
})

test_that("24:00 and later fall on the next day, in both of Excel's calendars", {
  expected <- to_epoch_minutes("2024-06-13") + 60 * c(12, 18, 24, 26)
  for (name in c("sheet-hour-24.xlsx", "sheet-hour-24-1904.xlsx")) {
    expect_equal(load_samples_fixture(name)$data$time, expected)
    cells <- readxl::read_excel(get_input_fixture(name))
    expect_equal(suppressMessages(convert.attribute(cells))$data$time, expected)
  }
  path <- local_text_file(c("date,time,age", sprintf("2024-06-13,%d:00,1", c(12, 18, 24, 26))))
  expect_equal(suppressMessages(load.attribute(path))$data$time, expected)
  weather <- load_weather_fixture("weather-hour-24.xlsx")
  expect_weather(weather, "2024-06-13 01:00", 60, temperature = 1:72 / 2)
})

test_that("`dec` leaves numeric cells as they are, and `skip` counts empty rows", {
  path <- local_workbook(rbind("", c(1, 2), c("time", "wind"), c(0, 1.125), c(10, "2,5")))
  weather <- suppressMessages(load.weather(path, dec = ",", skip = 2, header = 3))
  expect_equal(weather$data$wind, c(1.125, 2.5))
})
