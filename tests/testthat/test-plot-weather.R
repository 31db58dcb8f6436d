test_that("the plot shades each gap, and keeps the extremes of a long series", {
  withr::local_seed(1)
  data <- data.frame(time = 0:9999 * 1440, wind = replace(rnorm(10000), 101:102, NA), rain = 0)
  plot <- plot(convert.weather(data))
  gaps <- ggplot2::layer_data(plot, 1)
  expect_equal(c(gaps$xmin, gaps$xmax, gaps$PANEL), c(99, 102, 1))
  line <- subset(ggplot2::layer_data(plot, 2), PANEL == 1)
  expect_equal(range(line$y, na.rm = TRUE), range(data$wind, na.rm = TRUE))
  expect_equal(line$x[is.na(line$y)], 100)
  expect_lt(nrow(line), 5000)
})

test_that("complete weather is drawn in local time, with a column for each site", {
  data <- make_dated_weather("Asia/Tokyo")
  plot <- plot(convert.weather(rbind(cbind(data, site = "a"), cbind(data, site = "b"))))
  line <- ggplot2::layer_data(plot, 2)
  expect_equal(line$x, rep(as.numeric(data$time) + 9 * 3600, 2))
  expect_equal(nlevels(line$PANEL), 2)
})
