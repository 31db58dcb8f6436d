test_data <- withr::with_seed(1, make_small_design())

run_power <- function(designs, ..., noise = 0.5, genes = 30) {
  withr::local_seed(1)
  estimate.power(
    designs, test_data$weather, ..., noise = noise, recipe = make_fast_recipe(), genes = genes,
    threads = 1, verbose = FALSE
  )
}

test_that("power is the level without an effect, and rises with the effect and the samples", {
  designs <- data.frame(days = c(5, 30), samples.per.day = 4, cost = c(1, 9))
  power <- run_power(designs, effect = c(0, 0.5))
  expect_equal(power$samples, c(20, 120, 20, 120))
  expect_lt(max(power$power[1:2]), 0.05)
  expect_gt(power$power[4], power$power[3] + 0.5)
  points <- ggplot2::layer_data(plot(power), 2)
  expect_equal(points[c("x", "y")], data.frame(x = c(1, 9, 1, 9), y = power$power))
})

test_that("simulated genes have the given effect and noise", {
  withr::local_seed(2)
  weather <- convert.weather(test_data$weather)
  calendar <- make_design_calendar(weather, "temperature", 4320)
  table <- data.frame(days = 36, samples.per.day = 24, replicates = 2)
  design <- resolve_designs(table, weather, calendar)[[1]]
  truth <- draw_responding_genes(10, design, "temperature", 22, 120)
  simulate <- function(effect, noise_sd) {
    truth$noise_sds <- rep(noise_sd, 10)
    simulate_power_expression(truth, design, effect, 0.4)
  }
  baseline <- simulate(0, 0)
  response_sds <- unname(apply(simulate(0.7, 0) - baseline, 2, stats::sd))
  expect_equal(response_sds, rep(0.7, 10), tolerance = 0.02)
  noise <- simulate(0, 0.5) - baseline
  expect_equal(stats::sd(noise), 0.5, tolerance = 0.05)
  is_first <- c(TRUE, FALSE)
  expect_equal(stats::cor(c(noise[is_first, ]), c(noise[!is_first, ])), 0.4, tolerance = 0.1)
})

test_that("sample tables are designs, and pilot models supply the noise", {
  pilot <- call_with_data(make_small_data(3))
  expected <- vapply(unlist(pilot), function(model) model$sigma[["typical"]], 0)
  expect_equal(resolve_noise_sds(pilot), unname(expected))
  power <- run_power(list(pilot = test_data$attribute), noise = pilot, effect = 2, genes = 10)
  expect_equal(as.list(power)[c("design", "cost")], list(design = "pilot", cost = 72))
  expect_gt(power$power, 0.8)
})

test_that("a design's samples fall on local hours of days without gaps", {
  time <- as.POSIXct("2020-06-01", "Asia/Tokyo") + 3600 * 0:479
  weather <- data.frame(time, temperature = replace(20 + sinpi(0:479 / 12), 241:264, NA))
  weather <- suppressWarnings(convert.weather(weather))
  calendar <- make_design_calendar(weather, "temperature", 1440)
  expect_equal(format(.Date(calendar$days$day), "%d"), sprintf("%02d", c(3:10, 14:20)))
  table <- data.frame(days = 2, samples.per.day = 3, span = 11)
  samples <- resolve_designs(table, weather, calendar)[[1]]$attribute$data
  expect_equal(samples$hour, rep(c(4, 12, 20), 2))
  expect_equal(unique(samples$day), c(6, 16))
})

test_that("invalid designs get a classed error", {
  expect_error(run_power(data.frame(days = 3)), class = "FIT_column_error")
  expect_error(run_power(data.frame(days = 99, samples.per.day = 2)), class = "FIT_coverage_error")
  expect_error(run_power(data.frame(days = 3, samples.per.day = 0.5)), class = "FIT_argument_error")
  huge <- data.frame(days = 30, samples.per.day = 24, replicates = 1000)
  expect_error(run_power(huge), class = "FIT_size_error")
})

test_that("a stated response is found at the level without an effect, and often with one", {
  withr::local_seed(1)
  power <- estimate.power(
    data.frame(days = 30, samples.per.day = 1), test_data$weather, effect = c(0, 1), noise = 0.5,
    responses = data.frame(env = "temperature", period = 120), genes = 100, verbose = FALSE
  )
  expect_lt(power$power[1], 0.12)
  expect_gt(power$power[2], 0.9)
  expect_equal(power$threshold.error, c(NA_real_, NA_real_))
  stated <- data.frame(env = "temperature", period = 120)
  designs <- data.frame(days = 5, samples.per.day = 1)
  expect_error(run_power(designs, responses = stated), class = "FIT_argument_error")
})

test_that("a noon-only design keeps the samples that it placed", {
  withr::local_seed(1)
  weather <- make.simulation(1)$weather[c("time", "temperature")]
  designs <- data.frame(days = 24, samples.per.day = 1)
  expect_no_warning(estimate.power(designs, weather, genes = 3, verbose = FALSE))
})
