fixture <- get_attribute_fixture()
samples <- fixture$attribute

test_that("each kind of wrong label is named and corrected, whether or not it was trained on", {
  withr::local_seed(1)
  actual <- samples
  actual[10, c("time", "hour")] <- list(samples$time[10] + 480, (samples$hour[10] + 8) %% 24)
  actual$type[20] <- setdiff(samples$type, samples$type[20])
  actual$age[3] <- 62
  fixture$expression <- fixture$draw_expression(actual)
  fixture$expression[40, ] <- fixture$expression[40, ] + stats::rnorm(120)
  for (models in list(fixture$models, call_with_data(fixture))) {
    checks <- check.samples(models, fixture$expression, samples, fixture$weather)
    expect_identical(which(checks$is.suspect), c(3L, 10L, 20L, 40L))
    expect_identical(checks$reason[checks$is.suspect], c("age", "time", "genotype", "quality"))
    expect_lt(compute_hour_errors(checks$time.of.day.estimate[10], actual$hour[10]), 1.5)
    expect_equal(checks$age.estimate[3], 62, tolerance = 0.1)
    expect_identical(checks$suggestion[20], paste("type", actual$type[20]))
  }
})

test_that("rows follow the attribute, and a sample without values is suspect", {
  samples$sample <- rownames(fixture$expression) <- paste0("s", seq_len(nrow(samples)))
  fixture$expression["s5", ] <- NA
  checks <- check.samples(fixture$models, fixture$expression, samples[20:1, ], fixture$weather)
  expect_identical(checks$sample, paste0("s", 20:1))
  expect_identical(checks$sample[checks$is.suspect], "s5")
})

test_that("a recorded covariate is adjusted for, without a message", {
  withr::local_seed(3)
  fixture$attribute$batch <- rep(c("a", "b"), each = 36)[sample(72)]
  offsets <- outer(fixture$attribute$batch == "b", stats::rnorm(120))
  fixture$expression <- fixture$expression + offsets
  models <- call_with_data(fixture, recipe = make_fast_recipe(covariates = "batch"))
  attribute <- suppressMessages(convert.attribute(fixture$attribute))
  checks <- expect_silent(check.samples(models, fixture$expression, attribute, fixture$weather))
  expect_lt(max(checks$noise), 1.5)
  expect_false(any(checks$is.suspect))
})

test_that("noise that the library size explains is not suspect", {
  withr::local_seed(2)
  sizes <- replace(exp(stats::rnorm(nrow(samples), 14, 0.3)), 7, exp(11))
  expression <- fixture$draw_expression(samples, 0.3 * sqrt(exp(14) / sizes))
  check <- function(...) check.samples(fixture$models, expression, samples, fixture$weather, ...)
  expect_identical(check()$reason[7], "quality")
  expect_false(any(check(library.size = sizes)$is.suspect))
  expect_error(check(library.size = 1:2), class = "FIT_argument_error")
  expect_error(check(in.training = NA), class = "FIT_argument_error")
})

test_that("only the training samples' residuals are scaled by the mean leverage", {
  models <- unlist(fixture$models)[31:32]
  df <- vapply(models, function(model) model$sigma[["df"]], 0)
  expect_equal(compute_leave_one_out_factors(models, samples, NULL)[1, ], 72 / unname(df))
  expect_true(all(compute_leave_one_out_factors(models, samples[1:30, ], NULL) == 1))
})
