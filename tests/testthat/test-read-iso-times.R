time <- to_epoch_minutes("2024-01-01") + 10 * 1:50000

test_that("a lone offset in the middle of a file is applied to its row", {
  text <- format(.POSIXct(60 * time, "UTC"), "%FT%T")
  text[23456] <- paste0(format(.POSIXct(60 * time[23456] + 3600, "UTC"), "%FT%T"), "+10:00")
  lines <- c("time,wind", paste0(text, ",1"))
  expect_error(load_weather_lines(lines), "row 23456 has an offset")
  expect_equal(load_weather_lines(lines, tz = "Asia/Tokyo")$data$time, time - 540)
})

test_that("offsets that change with daylight saving give the standard offset", {
  local <- format(.POSIXct(60 * time[-(1:15000)], "Europe/Berlin"), "%FT%T%z")
  for (text in list(local, local[-100])) {
    weather <- load_weather_lines(c("time,wind", paste0(text, ",1")))
    expect_equal(weather$data$time, time[-(1:15000)])
    expect_equal(weather$zone, 60)
  }
})
