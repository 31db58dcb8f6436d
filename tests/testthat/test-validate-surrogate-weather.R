real <- convert.weather(withr::with_seed(1, simulate_season_weather(2008))[seq(6, 20304, 6), ])
surrogates <- make_surrogate_weathers(real, 6, seed = 1)

get_values <- function(weather) as.matrix(weather$data[weather$entries])

# The regression of each factor on the season and the hour, and their interaction.
fit_cycles <- function(weather) {
  lm(get_values(weather) ~ poly(time, 2) * factor(time %% 1440), weather$data)
}

average_surrogates <- function(measure) Reduce(`+`, lapply(surrogates, measure)) / 6

test_that("surrogates keep the cycles, and their anomalies are independent of the real ones", {
  real_fit <- fit_cycles(real)
  anomaly_sds <- apply(residuals(real_fit), 2, sd)
  cycle_errors <- average_surrogates(function(surrogate) {
    sqrt(colMeans((fitted(fit_cycles(surrogate)) - fitted(real_fit))^2))
  })
  expect_lt(max(cycle_errors / anomaly_sds), 0.25)
  correlations <- average_surrogates(function(surrogate) {
    diag(cor(residuals(fit_cycles(surrogate)), residuals(real_fit)))
  })
  expect_lt(max(abs(correlations)), 0.2)
})

test_that("surrogates keep the anomalies' variance, autocorrelation and cross-correlation", {
  measure_correlations <- function(weather) {
    acf(residuals(fit_cycles(weather)), 48, plot = FALSE)$acf
  }
  errors <- abs(average_surrogates(measure_correlations) - measure_correlations(real))
  expect_lt(mean(errors), 0.02)
  expect_lt(max(errors), 0.2)
  measure_sds <- function(weather) apply(residuals(fit_cycles(weather)), 2, sd)
  expect_true(is_within(average_surrogates(measure_sds) / measure_sds(real), 0.9, 1.1))
})

test_that("surrogates stay in range, are dark at night and have the same rain", {
  is_night <- (real$data$time %% 1440 / 60) %in% c(20:23, 0:4)
  limits <- apply(get_values(real), 2, range)
  for (surrogate in surrogates) {
    expect_true(
      all(t(get_values(surrogate)) >= limits[1, ], t(get_values(surrogate)) <= limits[2, ])
    )
    expect_setequal(surrogate$data$radiation[is_night], 0)
    expect_equal(sort(surrogate$data$precipitation), sort(real$data$precipitation))
  }
})

test_that("a surrogate depends on its seed and its run alone", {
  expect_identical(make_surrogate_weathers(real, 1, seed = 1)[[1]], surrogates[[1]])
  expect_length(unique(c(surrogates, make_surrogate_weathers(real, 1, seed = 2))), 7)
})

test_that("gaps stay where they are, and sites keep their own climate", {
  north <- real$data[c("time", "temperature")]
  north$temperature[c(100:110, 1000:1500)] <- NA
  sites <- rbind(
    data.frame(north, site = "north"),
    data.frame(transform(north, temperature = temperature + 10), site = "south")
  )
  weather <- suppressMessages(convert.weather(sites))
  surrogate <- make_surrogate_weathers(weather, 1, seed = 1)[[1]]$data
  expect_identical(is.na(surrogate$temperature), is.na(weather$data$temperature))
  by_site <- split(surrogate$temperature, surrogate$site)
  expect_equal(by_site$south, by_site$north + 10)
})

test_that("daily and irregular steps keep the annual cycle over several years", {
  withr::local_seed(1)
  for (step in c(1440, 420, 2160)) {
    time <- seq(0, 3 * 365 * 1440, step)
    cycle <- 10 * cospi(2 * time / 1440 / 365)
    anomalies <- rnorm(length(time), sd = 2)
    weather <- convert.weather(data.frame(time, temperature = cycle + anomalies))
    moved <- make_surrogate_weathers(weather, 1, seed = 1)[[1]]$data$temperature - cycle
    expect_equal(sd(moved), 2, tolerance = 0.15)
    expect_lt(abs(cor(moved, anomalies)), 0.25)
  }
})

test_that("a short record gives a warning, and one under four days an error", {
  shorten <- function(day_count) convert.weather(real$data[seq_len(24 * day_count), ])
  expect_warning(make_surrogate_weathers(shorten(10), 1, 1), "10 d", class = "FIT_placebo_warning")
  expect_error(make_surrogate_weathers(shorten(3), 1, 1), class = "FIT_placebo_error")
})
