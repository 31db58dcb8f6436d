clock_model <- make_test_model(coefs = c(0, 0, 0, 1, numeric(5)))

make_round_samples <- function(days, hours = seq(0, 21, 3)) {
  time <- as.POSIXct("2024-06-01", "UTC") + 3600 * c(outer(hours, 24 * days, `+`))
  data.frame(time, age = 30)
}

get_sample_positions <- function(plot) plot$data$x[plot$data$panel == "Expression"]

test_that("the shaded intervals contain exactly the night's samples", {
  samples <- make_round_samples(c(0, 7, 8), hours = 10:33)
  for (night in list(c(18, 6), c(1, 4.5))) {
    plot <- plot(clock_model, NULL, samples, night = night - 0.01)
    nights <- get_layer_data(plot, "Rect")
    expect_equal(
      vapply(get_sample_positions(plot), function(x) any(x >= nights$xmin & x <= nights$xmax), NA),
      (as.POSIXlt(samples$time)$hour - night[1]) %% 24 < diff(night) %% 24
    )
  }
})

test_that("rounds are equally wide and in date order, whatever their gaps and row order", {
  plot <- plot(clock_model, NULL, make_round_samples(c(40, 0, 3)))
  expect_equal(get_x_labels(plot), c("1 Jun", "4 Jun", "11 Jul"))
  expect_equal(get_sample_positions(plot)[c(9, 17, 1)], (2.5 + 26 * 0:2) / 24)
})

test_that("single sampling times and long series get a calendar axis without nights", {
  for (samples in list(make_round_samples(c(0, 14, 42), 12), make_round_samples(0:59, 0:23))) {
    plot <- plot(clock_model, NULL, samples)
    expect_equal(diff(get_sample_positions(plot)), diff(as.double(samples$time)) / 86400)
    expect_equal(nrow(get_layer_data(plot, "Rect")), 0)
    expect_lte(length(get_x_labels(plot)), 10)
    expect_length(unique(get_layer_data(plot, "Line")$group), 1)
  }
})

test_that("sites are drawn side by side, the earliest first", {
  samples <- data.frame(make_round_samples(c(9, 2)), site = rep(c("north", "south"), each = 8))
  expect_equal(get_x_labels(plot(clock_model, NULL, samples)), c("3 Jun\nsouth", "10 Jun\nnorth"))
})

test_that("samples in UTC get the weather's hours", {
  late <- data.frame(time = as.POSIXct("2023-03-25 21:00", "UTC"), age = 1)
  plot <- plot(clock_model, NULL, late, make_dated_weather("Asia/Tokyo"))
  expect_equal(plot$data$minute[1], 360)
  expect_equal(get_x_labels(plot), "26 Mar")
})

test_that("many rounds are thinned to a legible number, unless `samples` selects them", {
  samples <- make_round_samples(7 * 0:55)
  plot <- plot(clock_model, NULL, samples)
  expect_match(plot$labels$caption, "^25 of the 56 rounds")
  expect_length(get_sample_positions(plot), 25 * 8)
  expect_equal(get_x_labels(plot)[1], "1 Jun\n2024")
  expect_gt(nrow(get_layer_data(plot, "Rect")), 25)
  plot <- plot(clock_model, NULL, samples, samples = seq_len(nrow(samples)))
  expect_length(get_sample_positions(plot), 56 * 8)
  expect_null(plot$labels$caption)
})

test_that("a calendar axis has each day's mean and range of the weather", {
  time <- as.POSIXct("2024-05-31", "UTC") + 600 * seq(0, 40 * 144)
  day <- as.double(time - time[1], "days")
  weather <- data.frame(time, temperature = floor(day) + 5 * cospi(2 * day))
  plot <- plot(make_test_model(), NULL, make_round_samples(c(2, 14, 28), 12), weather)
  days <- get_layer_data(plot, "Ribbon")[2:28, ]
  expect_equal(days$ymax - days$ymin, rep(10, 27), tolerance = 0.01)
  expect_equal(get_layer_data(plot, "Path")$y[2:28], 3:29, tolerance = 0.01)
})
