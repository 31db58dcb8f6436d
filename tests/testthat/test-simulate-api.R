simulation <- withr::with_seed(1, make.simulation(30, constant.genes = 600))
simulate_genes <- function(models, ...) make.simulation(models, weather = simulation$weather, ...)

test_that("the weekly designs are the paper's", {
  for (interval in c(2, 4, 6, 8, 12)) {
    samples <- simulate_genes(1, interval = interval)$attribute
    dates <- as.Date(ISOdate(samples$year, samples$month, samples$day))
    expect_equal(unique(dates), seq(as.Date("2008-06-12"), as.Date("2008-09-18"), "week"))
    expect_equal(samples$age, as.numeric(dates - as.Date("2008-06-01")))
    expect_equal(samples$hour, rep(seq(0, 23, interval), each = interval / 2, times = 15))
  }
})

test_that("a seed reproduces the simulation, and the weather is plausible", {
  expect_identical(withr::with_seed(1, make.simulation(30, constant.genes = 600)), simulation)
  weather <- simulation$weather
  expect_equal(weather$time, seq(10, 203040, 10))
  expect_true(all(weather$radiation[weather$hour %in% c(20:23, 0:3)] == 0))
  expect_true(is_within(weather$temperature, 0, 42) && is_within(weather$humidity, 0, 100))
  expect_true(names(which.max(tapply(weather$temperature, weather$hour, mean))) %in% 13:14)
  expect_equal(withr::with_seed(1, stats::sd(simulate_ar2(1e5, 10))), 1, tolerance = 0.03)
})

test_that("counts are negative binomial about the truth", {
  means <- 2^simulation$truth
  predicted <- prediction.matrix(simulation$models, simulation$attribute, simulation$weather)
  expect_equal(simulation$truth, predicted, ignore_attr = TRUE)
  expect_equal(simulation$dispersion, 0.05 + 2 / colMeans(means))
  scores <- (simulation$counts - means) / sqrt(
    means + means^2 * rep(simulation$dispersion, each = 180)
  )
  expect_equal(c(mean(scores), stats::sd(scores)), c(0, 1), tolerance = 0.02)
  expect_gt(stats::ks.test(log(colMeans(means)), "pnorm", 5, 1)$p.value, 0.001)
  expect_output(print(simulation), "30 variable, 600 constant")

  withr::local_seed(2)
  deep <- simulate_genes(
    simulation$models, depth = rep(c(1, 10), 90), dispersion = function(mean) 0
  )
  expect_equal(mean((deep$counts - means * c(1, 10))^2 / (means * c(1, 10))), 1, tolerance = 0.02)
})

test_that("described terms follow their reference formulas, at the given size", {
  truth <- simulate_genes(data.frame(
    age = c(-0.4, 0, 0, 0, 0), clock = c(0, 0.5, 0, 0, 0), clock.phase = 8,
    response = c(0, 0, 0.6, -0.3, 0.7), threshold = c(NA, NA, 24, 22.05, 10), period = 360,
    side = c(NA, NA, "above", "below", "above"), shape = c(NA, NA, "dose", "switch", "dose"),
    env = c(NA, NA, NA, NA, "radiation"), gate = c(NA, NA, NA, NA, "cosine"), gate.phase = 9,
    mean.count = 100
  ))$truth
  samples <- simulation$attribute
  weather <- simulation$weather
  compute_window_mean <- function(x) {
    vapply(samples$time, function(now) mean(x[weather$time > now - 360 & weather$time <= now]), 0)
  }
  gate <- 1 + cos(2 * pi * (weather$time - 10 - 9 * 60) / 1440)
  reference <- cbind(
    samples$age, cos(2 * pi * (samples$hour - 8) / 24),
    compute_window_mean(pmax(weather$temperature - 24, 0)),
    compute_window_mean(weather$temperature < 22.05),
    compute_window_mean(gate * pmax(weather$radiation - 10, 0))
  )
  expected <- scale(reference) %*% diag(c(-0.4, 0.5, 0.6, -0.3, 0.7))
  expect_equal(c(scale(truth, scale = FALSE)), c(expected), tolerance = 0.01)
  expect_equal(unname(colMeans(2^truth)), rep(100, 5))
})

test_that("drawn responses are not concentrated in a few samples", {
  withr::local_seed(5)
  expect_silent(result <- simulate_genes(200, envs = c("precipitation", "radiation")))
  expect_gt(sum(get_term_matrix(result$models)[, "env"]), 90)
  expect_lt(max(abs(scale(result$truth, scale = FALSE))), 8)
})

test_that("trained models can be the truth", {
  rice <- example.data()
  models <- train(rice$expression[, 1:2], rice$attribute, rice$weather, make.recipe("temperature"))
  result <- make.simulation(models, 1, attribute = rice$attribute, weather = rice$weather)
  expect_named(result$models, c(colnames(rice$expression)[1:2], "constant1"))
  expect_equal(result$truth[, 2], predict(models, rice$attribute, rice$weather)[[2]])
})

test_that("a user's design gets weather in its local time", {
  withr::local_seed(3)
  hour <- rep(c(1, 12), 6)
  text <- sprintf("2023-07-%02d %02d:30", 1:12, hour)
  designs <- list(
    data.frame(time = text), data.frame(time = as.POSIXct(text, "America/Chicago")),
    data.frame(time = 1440 * 1:12 + 60 * hour + 500, hour, min = 30)
  )
  light_genes <- data.frame(response = 1:0, genotype = 0:1, threshold = 0, period = 30)
  light_genes$env <- "radiation"
  for (design in designs) {
    design <- data.frame(design, age = 1:12, type = rep(c("a", "b", "c"), each = 4))
    expect_silent(result <- make.simulation(light_genes, attribute = design))
    expect_equal(result$truth[, 1] > min(result$truth[, 1]), hour == 12)
    expect_equal(result$truth[, 2] - result$truth[1, 2], rep(c(0, 1, 0), each = 4))
  }
})

test_that("a user's weather gets the weeks that it covers, at each site", {
  withr::local_seed(4)
  tokyo <- make_dated_weather("Asia/Tokyo", "2023-06-01", "2023-07-01")
  expect_silent(result <- make.simulation(2, weather = tokyo, interval = 8))
  expect_equal(convert.attribute(result$attribute)$data$hour, rep(c(0, 8, 16), each = 4, times = 4))
  sites <- rbind(
    data.frame(make_numeric_time_weather(seq(0, 30000, 60)), site = "north"),
    data.frame(make_numeric_time_weather(seq(0, 20000, 60)), site = "south")
  )
  samples <- make.simulation(2, weather = sites)$attribute
  expect_equal(c(table(samples$site)), c(north = 36, south = 24))
})

test_that("invalid arguments give errors that name them", {
  expect_rejected <- function(pattern, ...) {
    expect_error(simulate_genes(...), pattern, class = "FIT_error")
  }
  expect_rejected("interval", 1, interval = 5)
  expect_rejected("no genes", 0)
  expect_rejected("200 million", 1, constant.genes = 1e7)
  expect_rejected("depth", 1, depth = 1:2)
  expect_rejected("dispersion", 1, dispersion = function(mean) -1)
  expect_rejected("envs", 1, envs = "snow")
  expect_rejected("colck", data.frame(colck = 1))
  expect_rejected("models\\$side", data.frame(side = "up"))
  expect_rejected("models\\$period", data.frame(period = -1))
  expect_rejected("several genes", data.frame(gene = c("a", "a")))
  expect_error(
    make.simulation(weather = make_numeric_time_weather()), "too short", class = "FIT_error"
  )
  expect_warning(simulate_genes(data.frame(response = 1, threshold = 99)), "gene1.*left out")
})
