design <- make_group_design()
design$attribute$batch <- letters[1 + seq_len(nrow(design$attribute)) %% 5]
gene_count <- 120
draw_offsets <- function(count, seed) {
  withr::with_seed(seed, matrix(rnorm(count * gene_count, sd = 0.8), count))
}
offsets <- draw_offsets(5, 1)[factor(design$attribute$batch), ]
recipe <- make.recipe(character(), covariates = "batch")
models <- run_on_design(design, simulate_genes(offsets, gene_count), recipe)

new_samples <- transform(design$attribute, batch = "new")
shifts <- c(draw_offsets(1, 2))
observed <- simulate_genes(outer(rep(1, nrow(new_samples)), shifts), gene_count, seed = 3)
rows <- 1 + 45 * 0:5

calibrate_on_rows <- function(models, values = observed, ...) {
  samples <- new_samples[rows, ]
  suppressMessages(calibrate.models(models, values[rows, ], samples, design$weather, ...))
}
call_on_samples <- function(fn, models, samples = new_samples) {
  suppressMessages(fn(models, samples, design$weather))
}
get_shifts <- function(models) get_calibration_matrix(as_flat_model_list(models))["shift", ]
compute_coverage <- function(bounds) mean(bounds$lower <= observed & observed <= bounds$upper)
calibrated <- calibrate_on_rows(models)

test_that("a new batch is extrapolated, and its intervals have the spread of the batches", {
  expect_true(all(call_on_samples(extrapolated, models)))
  expect_false(any(call_on_samples(extrapolated, models, design$attribute)))
  expect_equal(compute_coverage(call_on_samples(prediction.intervals, models)), 0.9,
               tolerance = 0.06)
  known <- call_on_samples(prediction.intervals, models, design$attribute)
  expect_equal(mean(known$upper - known$fit), 0.5 * qnorm(0.95), tolerance = 0.05)
})

test_that("a new site has the spread of the sites, in an ensemble too", {
  sited <- list(attribute = cbind(design$attribute, site = design$attribute$batch),
                weather = merge(design$weather, data.frame(site = c(letters[1:5], "new"))))
  levels <- c(-2, -1, 0, 1, 2)
  expression <- simulate_genes(levels[factor(sited$attribute$site)], 1)
  for (fit in c("fit.lasso", "fit.ensemble")) {
    model <- run_on_design(sited, expression, make.recipe("temperature", fit = fit))
    bounds <- prediction.intervals(model, cbind(new_samples, site = "new"), sited$weather)
    expected <- stats::predict(lm(levels ~ 1), data.frame(x = 1), interval = "p", level = 0.9)
    expect_equal(mean(bounds$upper - bounds$lower), diff(expected[-1]), tolerance = 0.1)
  }
})

test_that("calibration estimates the shifts as well as their known prior would", {
  error_variance <- 1 / (1 / 0.8^2 + length(rows) / 0.5^2)
  level_errors <- colMeans(call_on_samples(prediction.matrix, calibrated)) - 5 - shifts
  expect_equal(mean(level_errors^2) / error_variance, 1, tolerance = 0.35)
  expect_equal(
    call_on_samples(prediction.matrix, calibrated),
    sweep(call_on_samples(prediction.matrix, models), 2, get_shifts(calibrated), "+")
  )
})

test_that("the intervals of calibrated models are narrower, and keep their level", {
  before <- call_on_samples(prediction.intervals, models)
  after <- call_on_samples(prediction.intervals, calibrated)
  expect_lt(mean(after$upper - after$fit), 0.6 * mean(before$upper - before$fit))
  expect_equal(compute_coverage(after), 0.9, tolerance = 0.02)
  expect_false(any(call_on_samples(extrapolated, calibrated)))
})

test_that("noise alone is shrunk away, and a shift of all genes is kept", {
  noise <- call_on_samples(prediction.matrix, models) +
    simulate_genes(numeric(nrow(new_samples)), gene_count, seed = 4) - 5
  expect_lt(sd(get_shifts(calibrate_on_rows(models, noise))), 0.08)
  expect_lt(max(abs(get_shifts(calibrate_on_rows(models, noise + 4)) - 4)), 0.3)
  expect_equal(get_shifts(calibrate_on_rows(models[1], noise + 4)), 4, tolerance = 0.1,
               ignore_attr = TRUE)
})

test_that("calibrated models keep their layout, save and load, and calibrate anew", {
  expect_identical(names(calibrated), names(models))
  expect_identical(read.models(write.models(calibrated, withr::local_tempfile())), calibrated)
  expect_identical(calibrate_on_rows(calibrated), calibrated)
  study <- suppressMessages(make.study(observed[rows, ], new_samples[rows, ], design$weather))
  expect_equal(suppressMessages(calibrate.models(models, study)), calibrated)
})

test_that("a sample of weight 0 has no influence, and a gene without values keeps its model", {
  weight <- replace(1 + 0 * observed[rows, ], 1, 0)
  expect_equal(
    calibrate_on_rows(models, replace(observed, 1, 12), weight = weight),
    calibrate_on_rows(models, replace(observed, 1, NA), weight = weight)
  )
  expect_identical(calibrate_on_rows(models, observed[, -1])[[1]], models[[1]])
  expect_error(calibrate_on_rows(models[1], observed[, -1]), "gene1", class = "FIT_gene_error")
})

test_that("models without a sigma take their noise from the new samples", {
  published <- lapply(unlist(models), function(model) {
    `attr<-`(`attr<-`(model, "sigma", missing_sigma), "drift.sd", NULL)
  })
  expect_gt(cor(get_shifts(calibrate_on_rows(published)), get_shifts(calibrated)), 0.98)
})
