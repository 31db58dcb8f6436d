test_that("blank cells between spaces are read by position", {
  expect_weather(
    load_weather_fixture("aligned-blank-cell.txt"), "2024-06-13 09:00", 60,
    Temp = c(21.5, 22.5, 23, 23.5, 24), Rain = c(0, 0, 0.5, 0, 0), RH = c(64, 61, 70, 58, 55)
  )
  for (format in list(NULL, "%y%j")) {
    expect_weather(
      load_weather_fixture("aligned-blank-columns.wth", format = format), "2024-06-13", 1440,
      SRAD = c(21.5, 18, 23.5, 12), TMAX = c(27, 25.5, 29, 22.5), TMIN = c(16.5, 17, 18.5, 15),
      RAIN = c(0, 3.5, 0, 8), wind = c(150, 210, 120, 180), EVAP = c(4.2, 3.1, 5, 2.2),
      RHUM = c(64, 78, 55, 88)
    )
  }
})

test_that("blank cells that positions do not locate are an error whose advice works", {
  lines <- c("year day radiation maxt", "2024 165 21.5 27", "2024 166 25.5", "2024 167 23.5 29")
  expect_error(load_weather_lines(lines), "Line 3 .* 3 fields for 4", class = "FIT_file_error")
  lines[3] <- "2024 166 NA 25.5"
  expect_equal(load_weather_lines(lines)$data$maxt, c(27, 25.5, 29))
  lines <- c("time a b c", "1000 1 2 3", "1010   4", "1020 1 2 3")
  expect_error(load_weather_lines(lines), "Line 3", class = "FIT_file_error")
  path <- local_text_file(c("gene s1 s2", "a 1.5 2", "b 3 4", "End of the export"))
  expect_error(load.expression(path), "Line 4", class = "FIT_file_error")
  lines <- c("Time Temp", "2024-06-13 09:00 21.5", "2024-06-13 10:00 22.5")
  expect_error(load_weather_lines(lines), "`header`", class = "FIT_file_error")
  weather <- load_weather_lines(lines, header = c("date", "time", "Temp"))
  expect_weather(weather, "2024-06-13 09:00", 60, Temp = c(21.5, 22.5))
})

test_that("rows without a header that each lack a cell are an error whose advice works", {
  lines <- c("2024-06-13   1.5", "2024-06-14         2.5", "2024-06-15   3.5")
  expect_error(load_weather_lines(lines), "3 positions.*`header`", class = "FIT_file_error")
  weather <- load_weather_lines(lines, header = c("date", "wind", "rain"), max.gap = 0)
  expect_weather(weather, "2024-06-13", 1440, wind = c(1.5, NA, 3.5), rain = c(NA, 2.5, NA))
})

test_that("columns may start far down the file", {
  data <- load_weather_fixture("late-columns.wth")$data
  expect_equal(nrow(data), 159)
  expect_equal(data$DEWP, replace(rep(NA, 159), 151:152, c(12, 12.5)))
  expect_equal(data$wind, replace(rep(NA, 159), 151:152, c(150, 160)))
  rows <- replace(paste0(1:3000 * 10, ",1.5"), 1234, "12340,1.5,7")
  data <- load_weather_lines(c("time,wind,rain", rows))$data
  expect_equal(data$rain, replace(rep(NA, 3000), 1234, 7))
})

test_that("a comment among the rows is skipped and counted", {
  messages <- capture_messages(
    weather <- load.weather(get_input_fixture("comment-between-rows.met"))
  )
  expect_match(messages[1], "Skipped 1 comment .* line 5")
  expect_equal(weather$data$maxt, c(27, 25.5, 29, 22.5))
  path <- local_text_file(c("sample,time", "#a,2024-06-13 9:00", "b,2024-06-13 10:00"))
  expect_match(capture_messages(load.attribute(path))[1], "Skipped 1 comment .* line 2")
  rows <- paste0(1:3000 * 10, ",1.5")
  lines <- c("time,wind", append(rows, c("#12345,9", "# a, \"b, c, d"), 1234))
  expect_equal(load_weather_lines(lines)$data$wind, rep(1.5, 3000))
})

test_that("a name that starts with # is not a comment", {
  path <- local_text_file(c("sample,time,age", sprintf("#%d,2024-06-13 10:00,3", 1:2)))
  expect_equal(suppressMessages(load.attribute(path))$data$sample, c("#1", "#2"))
  lines <- c("note,time,wind", "a,0,1", "#N/A,10,5", "b,20,3")
  expect_equal(load_weather_lines(lines)$data$wind, c(1, 5, 3))
})

test_that("a second header with another order of columns is an error", {
  lines <- c("time,wind,a,b", "0,1,2,3", "10,1,2,3", "time,wind,b,a", "20,1,3,2", "30,1,3,2")
  expect_error(load_weather_lines(lines), class = "FIT_error")
})
