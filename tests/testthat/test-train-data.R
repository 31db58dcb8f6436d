test_data <- make_four_gene_data()

test_that("plain tables train with no recipe, on factors of any name", {
  names(test_data$weather) <- c("time", "day.length", "soil (%)")
  expect_silent(models <- train_test_data(test_data, NULL))
  expect_identical(unname(get_slot(models[1:2], "env")), c("day.length", "soil (%)"))
  expect_identical(names(models$dim$params)[1], "env.soil (%).period")
  expect_identical(models$dim$log, c("gridsearch", "lm", "fit.lasso"))
  expect_lt(max(colMeans((predict_test_data(models, test_data) - test_data$expression)^2)), 0.06)
})

test_that("the default time step suits the weather", {
  get_time_step <- function(step) {
    time <- seq(0, 28800, step)
    test_data$weather <- data.frame(
      time, temperature = approx(test_data$weather[1:2], xout = time)$y
    )
    recipe <- make_small_recipe("temperature", fit = "fit.lm")
    train_test_data(subset_test_genes(test_data, 1), recipe)$warm$time.step
  }
  expect_identical(sapply(c(1, 4, 10, 60), get_time_step), c(10L, 12L, 10L, 60L))
  expect_error(
    train_test_data(test_data, make_small_recipe(time.step = 15)), "15 min",
    class = "FIT_step_error"
  )
})

test_that("samples with too little weather are left out, with one warning", {
  recipe <- make_small_recipe(grid = make_small_grid(c(60, 6000)))
  test_data$weather <- test_data$weather[test_data$weather$time < 27000, ]
  is_included <- test_data$attribute$time >= 6000 & test_data$attribute$time <= 27000
  models <- expect_one_warning(
    train_test_data(test_data, recipe), paste(sum(!is_included), "of 120 .* 6000 min"),
    "FIT_coverage_warning"
  )
  expect_equal(models, train_test_data(subset_test_samples(test_data, is_included), recipe))
  expect_error(
    train_test_data(subset_test_samples(test_data, !is_included), recipe), "6000",
    class = "FIT_coverage_error"
  )
})

test_that("missing weather matters only to the samples that need it", {
  test_data$weather$temperature[1:100] <- NA
  expect_warning(suppressMessages(train_test_data(test_data)), NA)
  test_data$weather$temperature[1400:1450] <- NA
  affected_count <- sum(test_data$attribute$time %in% 14000:15220)
  expect_one_warning(
    suppressMessages(train_test_data(test_data)), paste(affected_count, "of"),
    "FIT_coverage_warning"
  )
})

test_that("a factor with long gaps is skipped by default, and otherwise named", {
  test_data$weather$radiation[500:2000] <- NA
  expect_message(
    models <- train_test_data(test_data, NULL), "\"radiation\"", class = "FIT_factor_message"
  )
  expect_identical(models, train_test_data(test_data, make.recipe("temperature")))
  expect_one_warning(train_test_data(test_data), "mostly in \"radiation\"", "FIT_coverage_warning")
  test_data$weather$radiation <- NA_real_
  expect_error(train_test_data(test_data), "mostly in \"radiation\"", class = "FIT_coverage_error")
})

test_that("neither a late start nor a gap shortens the default periods for all samples", {
  truth <- make_test_model(params = c(1440, 0, -1, 0, -5, -1), coefs = 13 * diag(9)[8, ])
  long_window_data <- simulate_test_data(list(truth))
  train_period <- function(weather) {
    long_window_data$weather <- weather[1:2]
    suppressMessages(train_test_data(long_window_data, NULL))$a$params[[1]]
  }
  first_time <- long_window_data$attribute$time[1]
  late_weather <- subset(long_window_data$weather, time >= first_time - 300)
  period <- expect_one_warning(train_period(late_weather), "left out", "FIT_coverage_warning")
  expect_gt(period, 1000)
  # The weather resumes five hours before a sample, with no other sample in between.
  sample_times <- long_window_data$attribute$time
  resume_time <- sample_times[which.max(diff(sample_times)) + 1] - 300
  gapped <- subset(long_window_data$weather, time < resume_time - 240 | time >= resume_time)
  expect_gt(expect_one_warning(train_period(gapped), "left out", "FIT_coverage_warning"), 1000)
})

test_that("each genotype past the first has a coefficient, as in lm()", {
  type <- factor(rep(c("wild", "b", "a", "c"), 30), c("wild", "unused", "a", "b", "c"))
  test_data$attribute$type <- type
  test_data$expression <- test_data$expression + as.integer(type)
  model <- train_test_data(test_data, make_small_recipe(fit = "fit.lm"))$warm
  expect_identical(model$type.levels, c("wild", "a", "b", "c"))
  columns <- build_reference_design(model, test_data$attribute, test_data$weather)[, -c(1, 3)]
  fit <- lm(test_data$expression[, "warm"] ~ type + columns)
  expect_equal(unname(model$coefs[c(1, 3, 10, 11, 2, 4:9)]), unname(coef(fit)), tolerance = 1e-7)
  expect_identical(names(model$coefs)[10:11], c("coef.genotype.b", "coef.genotype.c"))

  test_set <- subset_test_samples(test_data, type %in% c("b", "c"))
  for (relabel in list(as.character, function(x) factor(x, c("c", "b")))) {
    test_set$attribute$type <- relabel(test_set$attribute$type)
    expect_equal(c(predict_test_data(model, test_set)), unname(fitted(fit)[type %in% c("b", "c")]))
  }
  test_set$attribute$type <- "new"
  expect_error(predict_test_data(model, test_set), "\"new\"", class = "FIT_type_error")
})

test_that("a factor's codes are never taken for the genotype", {
  # Least squares is the same whichever genotype is the reference.
  recipe <- make_small_recipe(fit = "fit.lm")
  expected <- train_test_data(test_data, recipe)
  coded <- test_data
  coded$attribute$type <- factor(test_data$attribute$type, 1:0)
  expect_equal(
    predict_test_data(train_test_data(coded, recipe), test_data),
    predict_test_data(expected, test_data),
    tolerance = 1e-4
  )
  expect_identical(predict_test_data(expected, coded), predict_test_data(expected, test_data))
  levels(coded$attribute$type) <- c("mutant", "wild")
  expect_error(predict_test_data(expected, coded), "mutant", class = "FIT_type_error")
})

test_that("each site's samples read that site's weather", {
  north <- transform(test_data$weather, temperature = rev(temperature) - 3)
  is_north <- rep(c(TRUE, FALSE, FALSE), 40)
  build_site_design <- function(model) {
    build_design <- function(weather) build_reference_design(model, test_data$attribute, weather)
    build_design(north) * is_north + build_design(test_data$weather) * !is_north
  }
  truth <- make_test_model("warm", c(240, 0, 0, 600, -5, -0.5), c(8, 0.5, 0, 0, 1, 0, 0, 3, 0))
  sites <- list(
    expression = cbind(
      warm = c(build_site_design(truth) %*% truth$coefs) + test_data$expression[, "noise"]
    ),
    attribute = transform(test_data$attribute, site = ifelse(is_north, "north", "south")),
    weather = rbind(transform(test_data$weather, site = "south"), transform(north, site = "north"))
  )
  model <- train_test_data(sites, make.recipe("temperature", fit = "fit.lm"))$warm
  fit <- lm(sites$expression ~ 0 + build_site_design(model))
  expect_equal(c(predict_test_data(model, sites)), unname(fitted(fit)))
  expect_lt(model$dev / 120, 0.05)
})

test_that("invalid values and duplicate genes are rejected by name", {
  weights <- make_random_weights(test_data)
  weights[7, "dim"] <- -1
  expect_error(
    train_test_data(test_data, weight = weights), "\"dim\" in sample 7", class = "FIT_value_error"
  )
  expect_error(
    train_test_data(subset_test_genes(test_data, c(1, 2, 2))), "\"dim\"", class = "FIT_gene_error"
  )
  test_data$expression[9, "warm"] <- -Inf
  expect_error(train_test_data(test_data), "\"warm\" in sample 9", class = "FIT_value_error")
})

test_that("hours that disagree with the time get a warning, unless all do alike", {
  train_shifted <- function(rows) {
    test_data$attribute$hour[rows] <- (test_data$attribute$hour[rows] + 9) %% 24
    train_test_data(test_data, make_small_recipe(fit = "fit.lm"))
  }
  expect_one_warning(train_shifted(1:20), NULL, "FIT_warning")
  expect_silent(train_shifted(1:120))
})
