test_data <- make_small_data(6)
result <- call_with_data(test_data, run.placebo.test, runs = 2)

test_that("each row is train() on the real weather or on a placebo", {
  weight <- make_random_weights(test_data)
  weighted <- call_with_data(test_data, run.placebo.test, runs = 1, weight = weight)
  weathers <- c(list(real = test_data$weather), weighted$placebos)
  columns <- c("gene", "env", "p.value", "fdr")
  for (name in names(weathers)) {
    test_data$weather <- weathers[[name]]
    expected <- model.table(call_with_data(test_data, weight = weight))[columns]
    rows <- weighted$genes[weighted$genes$weather == name, columns]
    expect_equal(rows, expected, ignore_attr = TRUE, tolerance = 0)
  }
})

test_that("placebos equal train(), in chunks and under other recipes", {
  withr::local_options(FIT.chunk.size = 4)
  test_data$expression[, 6] <- 1
  for (fit in c("fit.lasso", "fit.ensemble")) {
    opts <- stats::setNames(list(list(level = 0.5)), fit)
    recipe <- make.recipe("temperature", init.data = make_fast_recipe()$init.data, fit = fit,
                          opts = opts)
    actual <- call_with_data(test_data, run.placebo.test, recipe = recipe, runs = 7)
    expect_gt(sum(actual$rates$responding[-1]), 0)
    for (name in c("placebo2", "placebo7")) {
      placebo_data <- replace(test_data, "weather", actual$placebos[name])
      expected <- model.table(call_with_data(placebo_data, recipe = recipe))
      rows <- actual$genes[actual$genes$weather == name, c("env", "p.value")]
      expect_equal(rows, expected[names(rows)], ignore_attr = TRUE, tolerance = 0)
    }
  }
})

test_that("a gene that cannot be fitted is reported", {
  test_data$expression[, 2] <- NA
  gene <- colnames(test_data$expression)[2]
  expect_warning(failed <- call_with_data(test_data, run.placebo.test, runs = 1), gene)
  expect_equal(sum(failed$genes$env == "failed"), 2)
})

test_that("true responses are found under the real weather alone", {
  expect_equal(result$rates$weather, c("real", "placebo1", "placebo2"))
  expect_equal(result$rates$responding, c(1 / 3, 0, 0))
  expect_output(
    print(result), "6 genes with a p-value, 2 placebos.*real +33.3%.*placebo mean +0.0%"
  )
})

test_that("rates count the genes that have a p-value", {
  p_values <- cbind(real = c(0.001, 0.02, 0.6, NA), a = c(0.015, 0.5, 0.9, NA), b = NA)
  genes <- data.frame(
    weather = rep(colnames(p_values), each = 4), env = c("rain", rep("none", 11)),
    gene = 1:4, p.value = c(p_values), fdr = c(apply(p_values, 2, p.adjust, "BH"))
  )
  counted <- new_placebo_test(genes, list(a = NULL, b = NULL), fdr = 0.04)
  expect_equal(counted$rates[-1], data.frame(
    n = c(3, 3, 0), responding = c(1, 0, NA) / 3, p.05 = c(2, 1, NA) / 3, p.01 = c(1, 0, NA) / 3,
    discoveries = c(2, 0, 0)
  ))
  expect_identical(new_placebo_test(genes, list(a = NULL, b = NULL), 0)$empirical.fdr, NA_real_)
})

test_that("the empirical FDR is that of the null genes, whatever the true responders do", {
  withr::local_seed(1)
  is_true <- seq_len(1e5) <= 1e4
  # The null p-values are too low, and 43% of the true responders pass the placebo.
  draw_p_values <- function(power) ifelse(is_true & runif(1e5) < power, 1e-9, runif(1e5)^1.6)
  p_values <- cbind(real = draw_p_values(1), placebo1 = draw_p_values(0.43))
  genes <- data.frame(
    weather = rep(colnames(p_values), each = 1e5), gene = 1:1e5, env = "none",
    p.value = c(p_values), fdr = c(apply(p_values, 2, p.adjust, "BH"))
  )
  result <- new_placebo_test(genes, list(placebo1 = NULL), fdr = 0.05)
  expect_equal(result$empirical.fdr, mean(!is_true[genes$fdr[1:1e5] <= 0.05]), tolerance = 0.1)
  expect_equal(result$null.rate, 0.05^(1 / 1.6), tolerance = 0.05)
})

test_that("supplied placebos replace the surrogates, and must differ and cover the samples", {
  test_placebo <- function(placebo) call_with_data(test_data, run.placebo.test, placebo = placebo)
  expect_equal(test_placebo(result$placebos)$genes, result$genes)
  expect_warning(test_placebo(result$placebos[[1]]$data[1:1700, ]), "placebo1.*6 samples")
  expect_error(test_placebo(test_data$weather), "equals", class = "FIT_placebo_error")
  blank <- transform(test_data$weather, temperature = NA_real_)
  expect_error(test_placebo(blank), "temperature", class = "FIT_placebo_error")
  same_year <- make_dated_weather("UTC", "2008-06-01", "2008-07-20")
  expect_error(test_placebo(same_year), "another year", class = "FIT_coverage_error")
  sensor_noise <- withr::with_seed(1, rnorm(nrow(test_data$weather), sd = 0.1))
  test_data$weather$temperature <- 22 - 4 * cospi(test_data$weather$time / 720) + sensor_noise
  expect_error(test_placebo(NULL), "same every day", class = "FIT_placebo_error")
})

test_that("a checkpoint resumes the same placebos, and refuses others", {
  directory <- withr::local_tempdir()
  resume <- function(seed) {
    call_with_data(test_data, run.placebo.test, runs = 2, seed = seed, checkpoint = directory)
  }
  expect_identical(resume(1), result)
  expect_identical(resume(1), result)
  expect_error(resume(2), class = "FIT_checkpoint_error")
})

test_that("workers give the result of one process", {
  skip_if_not_installed("BiocParallel")
  workers <- BiocParallel::SerialParam()
  expect_identical(call_with_data(test_data, run.placebo.test, runs = 2, BPPARAM = workers), result)
})

test_that("read counts bring their precision weights", {
  counts <- withr::with_seed(1, array(rpois(72 * 6, 2^test_data$expression), c(72, 6)))
  colnames(counts) <- colnames(test_data$expression)
  test_data$expression <- convert.counts(counts, test_data$attribute, rep(1e6, 72))
  genes <- call_with_data(test_data, run.placebo.test, runs = 1)$genes
  expect_identical(genes$p.value[1:6], model.table(call_with_data(test_data))$p.value)
})

test_that("a recipe without p-values and arguments out of range give classed errors", {
  recipe <- make_fast_recipe(fit = "fit.lm")
  paper <- make.recipe("temperature", opts = list(fit.lasso = list(selection = "paper")))
  recipes <- list(list(recipe = recipe), list(recipe = paper))
  for (invalid in c(recipes, list(list(runs = 0), list(fdr = 2), list(seed = 0.5)))) {
    arguments <- c(list(test_data, run.placebo.test), invalid)
    expect_error(do.call(call_with_data, arguments), names(invalid), class = "FIT_argument_error")
  }
})
