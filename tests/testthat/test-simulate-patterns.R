# Two sites, sampled every hour on 10 days in two replicates.
hourly_design <- make_numeric_time_samples(rep(1440 * rep(seq(5, 50, 5), each = 24) + 60 * 0:23, 4))
hourly_design$site <- rep(c("north", "south"), each = 480)
hourly_design$age <- hourly_design$time %/% 1440

# Poisson noise about large counts is negligible, so `noise` is that of the pattern alone.
simulate_pattern <- function(pattern, gene_count = 40) {
  withr::local_seed(1)
  simulation <- make.simulation(
    0, attribute = hourly_design, weather = make_numeric_time_weather(seq(0, 52 * 1440, 60)),
    null.genes = setNames(gene_count, pattern), depth = 1e6, dispersion = function(mean) 0
  )
  c(simulation, list(noise = log2(simulation$counts / 1e6) - simulation$truth))
}

# The largest residual of `truth` about its means within `group`.
compute_max_residual <- function(truth, group) max(abs(residuals(lm(truth ~ factor(group)))))

test_that("a seed gives the default draws of FIT 1.0.0, and patterns leave the models alone", {
  simulation <- withr::with_seed(1, make.simulation(5, constant.genes = 2))
  expect_equal(
    unname(colSums(simulation$counts)), c(29916, 55637, 60401, 23864, 42279, 46675, 18899)
  )
  expect_false(any(simulation$patterns))
  patterned <- withr::with_seed(1, make.simulation(5, constant.genes = 2, patterns = "age.hump"))
  expect_identical(patterned$models, simulation$models)
  expect_equal(unname(which(patterned$patterns[, "age.hump"])), 1:5)
  expect_equal(unname(colSums(patterned$truth != simulation$truth) > 0), 1:7 <= 5)
  expect_equal(colMeans(2^patterned$truth), colMeans(2^simulation$truth))
})

test_that("null genes have one pattern each and no term", {
  simulation <- withr::with_seed(1, make.simulation(0, constant.genes = 1, null.genes = 2))
  expect_equal(colnames(simulation$counts)[1:3], c("constant1", "daily.peak1", "daily.peak2"))
  expect_equal(unname(simulation$patterns), rbind(0, diag(12)[rep(1:12, each = 2), ]) == 1)
  expect_false(any(get_term_matrix(simulation$models)))
  expect_output(print(simulation), "24 variable, 1 constant")
})

test_that("each shape is a function of its own variable alone", {
  groups <- with(hourly_design, list(
    daily.peak = hour, harmonics = hour, detection.floor = hour, age.hump = age, age.sigmoid = age,
    site.offset = site, changing.rhythm = paste(hour, age)
  ))
  for (pattern in names(shape_generators)) {
    truth <- simulate_pattern(pattern, 10)$truth
    expect_lt(compute_max_residual(truth, groups[[pattern]]), 1e-9)
    expect_gt(median(apply(truth, 2, sd)), 0.2)
  }
})

test_that("daily shapes have their documented widths, harmonics and floor", {
  get_day <- function(pattern) simulate_pattern(pattern)$truth[1:24, ]
  half_widths <- apply(get_day("daily.peak"), 2, function(x) sum(x > mean(range(x))))
  expect_true(is_within(half_widths, 2, 7))
  amplitudes <- Mod(mvfft(get_day("harmonics")))[2:13, ] / 12
  expect_true(is_within(amplitudes[1:4, ] * 1:4, 0.5, 1.5))
  expect_lt(max(amplitudes[5:12, ]), 1e-9)
  expect_true(is_within(colSums(get_day("detection.floor") < 0), 8, 12))
  expect_gt(compute_max_residual(simulate_pattern("changing.rhythm")$truth, hourly_design$hour), 1)
})

test_that("a sigmoid is monotone in age, and a hump turns once", {
  count_turns <- function(pattern) {
    slopes <- diff(simulate_pattern(pattern)$truth[seq(1, 240, 24), ])
    apply(sign(round(slopes, 9)), 2, function(x) sum(diff(x[x != 0]) != 0))
  }
  expect_setequal(count_turns("age.sigmoid"), 0)
  expect_setequal(count_turns("age.hump"), 1)
})

test_that("the Ornstein-Uhlenbeck process has an exponential covariance within a site", {
  time <- c(300, 0, 60, 60, 1000, 0, 60)
  site <- c(1, 1, 1, 1, 1, 2, 2)
  process <- withr::with_seed(1, simulate_ou_process(time, site, rep(200, 20000)))
  expected <- exp(-abs(outer(time, time, "-")) / 200) * outer(site, site, "==")
  expect_lt(max(abs(cov(t(process)) - expected)), 0.04)
  noise <- simulate_pattern("autocorrelation")$noise
  expect_gt(cor(c(noise[1:240, ]), c(noise[241:480, ])), 0.99)
})

test_that("each noise pattern has its documented distribution", {
  expect_setequal(colSums(abs(simulate_pattern("outliers")$noise) > 2.9), 10)
  expect_setequal(colSums(simulate_pattern("dropouts")$counts == 0), 19)
  expect_gt(ks.test(simulate_pattern("heavy.tails", 1)$noise / 0.4, "pt", 3)$p.value, 0.001)
  variances <- rowsum(simulate_pattern("daily.variance")$noise^2, hourly_design$hour) / 40
  expect_lt(max(apply(variances, 2, min)), 0.001)
  expect_equal(mean(variances), 3 / 8, tolerance = 0.05)
})

test_that("every pattern works for one sample, and unknown patterns give classed errors", {
  one_sample <- withr::with_seed(
    1, make.simulation(0, attribute = hourly_design[1, ], null.genes = 1)
  )
  expect_true(all(is.finite(one_sample$counts)))
  expect_error(make.simulation(patterns = "spike"), "daily.peak", class = "FIT_argument_error")
  for (invalid in list(c(spike = 1), 1:2, c(outliers = -1), c(outliers = 0.5))) {
    expect_error(make.simulation(null.genes = invalid), "null.genes", class = "FIT_argument_error")
  }
  expect_error(make.simulation(null.genes = 1e6), class = "FIT_size_error")
})
