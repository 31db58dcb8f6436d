predict_intervals <- function(models, samples) {
  suppressMessages(prediction.intervals(models, samples$attribute, samples$weather))
}

# New samples of 40 lines that were never grown, in the training weather.
draw_new_lines <- function(case) {
  population <- draw_population("inbred", 40)
  rownames(population$markers) <- paste0("new", 1:40)
  samples <- case$samples
  samples$line_indices <- rep(1:40, 15)
  samples$attribute$line <- rownames(population$markers)[samples$line_indices]
  c(samples, list(markers = population$markers, truth = 8 + case$draw_effects(population, samples)))
}

test_that("lines that were never grown are predicted from their markers, with valid intervals", {
  case <- get_qtl_case()
  withr::local_seed(1)
  new <- draw_new_lines(case)
  with_qtl <- add.qtl(case$models, case$qtl, markers = new$markers)
  intervals <- predict_intervals(with_qtl[1:4], new)
  plain <- predict_intervals(case$models[1:4], new)
  compute_errors <- function(x) colMeans((x$fit - new$truth)^2)
  expect_lt(max(compute_errors(intervals) / compute_errors(plain)), 0.15)
  observed <- new$truth + rnorm(length(new$truth), 0, 0.4)
  is_covered <- intervals$lower <= observed & observed <= intervals$upper
  expect_equal(mean(is_covered), 0.9, tolerance = 0.04)
  compute_widths <- function(x) colMeans(x$upper - x$lower)
  expect_lt(max(compute_widths(intervals) / compute_widths(plain)), 0.9)
  expect_identical(with_qtl[5:12], case$models[5:12])
})

test_that("two lines differ by the effect in the table, times their difference in dose", {
  case <- get_qtl_case()
  doses <- case$population$markers[, "m5"]
  samples <- case$samples$attribute[c(1, 1), ]
  samples$line <- names(doses)[match(c(0, 2), doses)]
  with_qtl <- add.qtl(case$models, case$qtl)
  predicted <- suppressMessages(predict(with_qtl[1], samples, case$samples$weather))
  expect_equal(diff(predicted[[1]]), 2 * case$qtl$level[1])
})

test_that("a QTL that the two backgrounds differ in is predicted in both", {
  withr::local_seed(2)
  population <- draw_population("substitution", 40, 60)
  samples <- draw_line_samples(population, 12)
  truth <- 8 + make_qtl_effect(population, samples, "m9", "cos", 0.6)
  # This fit has one rhythm for both backgrounds.
  models <- train_lines(cbind(gene = truth + rnorm(480, 0, 0.3)), samples, fit = "fit.lm")
  predicted <- predict_intervals(add.qtl(models, map.qtl(models, population$markers)), samples)$fit
  expect_lt(sqrt(mean((predicted - truth)^2)), 0.15)
})

test_that("models with QTL save and load, for each class of model", {
  case <- get_qtl_case()
  path <- withr::local_tempfile()
  predict_lines <- function(models) predict_intervals(models, case$samples)
  ensembles <- train_lines(case$expression[, 1:5], case$samples, fit = "fit.ensemble")
  for (models in list(case$models, ensembles)) {
    with_qtl <- add.qtl(models, case$qtl)
    expect_gt(mean(abs(predict_lines(with_qtl)$fit - predict_lines(models)$fit)[, 1]), 0.3)
    write.models(with_qtl, path)
    # Neither has the study, which would give the intervals a posterior.
    expect_identical(predict_lines(read.models(path)), predict_lines(as_flat_model_list(with_qtl)))
    expect_identical(has_qtl(unlist(read.models(path))), seq_along(models) <= 4)
    writeLines(sub("\"by\":", "\"for\":", readLines(path)), path)
    expect_error(read.models(path), "qtl.marker", class = "FIT_error")
    saveRDS(with_qtl, path)
    expect_identical(predict_lines(read.models(path)), predict_lines(with_qtl))
  }
})

test_that("an unknown line is an error, and samples without lines are an average line", {
  case <- get_qtl_case()
  with_qtl <- add.qtl(case$models, case$qtl)
  samples <- case$samples$attribute[1:5, ]
  predict_samples <- function(models, samples) {
    predict(models, suppressMessages(convert.attribute(samples)), case$samples$weather)
  }
  expect_error(
    predict_samples(with_qtl, transform(samples, line = "{new}")), "line \"{new}\"", fixed = TRUE,
    class = "FIT_line_error"
  )
  expect_message(average <- predict_samples(with_qtl, samples[1:3]), "average line")
  expect_identical(average, predict_samples(case$models, samples))
})

test_that("add.qtl() refuses other tables, other codings and a second QTL", {
  case <- get_qtl_case()
  markers <- case$population$markers
  expect_error(add.qtl(case$models, as.data.frame(case$qtl)), class = "FIT_argument_error")
  expect_error(add.qtl(case$models, case$qtl, markers = markers / 2), "must be coded")
  expect_error(add.qtl(case$models, case$qtl, markers = markers[, -5]), "\"m5\"")
  expect_error(add.qtl(add.qtl(case$models, case$qtl), case$qtl), "already")
  expect_identical(add.qtl(case$models, case$qtl[0, ]), case$models)
})
