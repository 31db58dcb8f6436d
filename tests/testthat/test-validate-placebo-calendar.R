# Hourly weather whose temperature is its local date and hour, as the number YYYYMMDDHH.
make_stamped_weather <- function(from, to, zone = "UTC") {
  time <- seq(as.POSIXct(from, zone), as.POSIXct(to, zone), 3600)
  data.frame(time, temperature = as.numeric(format(time, "%Y%m%d%H")))
}

align_temperature <- function(placebo, weather, samples = make_numeric_time_samples()) {
  aligned <- align_placebo_weather(placebo, convert.weather(weather), convert.attribute(samples))
  aligned$data$temperature
}

test_that("a placebo is aligned by calendar day and local time, across zones and leap days", {
  real <- make_stamped_weather("2020-02-27", "2020-03-03", "Asia/Tokyo")
  placebo <- make_stamped_weather("2017-02-01", "2017-04-01", "Asia/Shanghai")
  expected <- as.numeric(sub("20170229", "20170301", sub("^2020", "2017", real$temperature)))
  expect_equal(align_temperature(placebo, real), expected)
})

test_that("each year takes the nearest other year that covers it", {
  real <- make_stamped_weather("2018-12-30", "2019-01-02")
  placebo <- make_stamped_weather("2016-06-01", "2019-06-01")
  expect_equal(align_temperature(placebo, real), real$temperature - 1e6)
  expect_true(all(is.na(align_temperature(real[1:24, ], real[1:24, ]))))
})

test_that("undated weather takes the samples' dates, and a coarser placebo is interpolated", {
  real <- make_numeric_time_weather(seq(0, 600, 30))
  placebo <- make_stamped_weather("2011-05-01", "2011-07-01")
  expect_equal(align_temperature(placebo, real) - 2011060100, real$time / 60)
  undated <- make_numeric_time_samples()[c("time", "hour", "min", "age")]
  expect_error(align_temperature(placebo, real, undated), class = "FIT_placebo_error")
})

test_that("a placebo without dates is on the real axis, and its sites are matched by name", {
  make_site <- function(site, value) data.frame(time = 0:2 * 10, temperature = value, site)
  real <- rbind(make_site("north", 0), make_site("south", 0))
  placebo <- rbind(make_site("south", 2), make_site("east", 3), make_site("north", 1))
  expect_equal(align_temperature(placebo, real), rep(1:2, each = 3))
  expect_equal(align_temperature(placebo[4:6, ], real), rep(3, 6))
  expect_error(align_temperature(placebo[1:6, ], real), "north", class = "FIT_site_error")
})
