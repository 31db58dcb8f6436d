design <- make_group_design()
design$attribute$batch <- cut(design$heat, 4, labels = FALSE)
design$attribute$quality <- withr::with_seed(1, rnorm(nrow(design$attribute), 8, 2))
samples <- design$attribute
recipe <- make.recipe("temperature", covariates = c("batch", "quality"))
expression <- simulate_genes(samples$batch + 0.3 * samples$quality, 8)
models <- run_on_design(design, expression, recipe)

test_that("a batch effect that follows the heat is a response only until it is named", {
  unadjusted <- run_on_design(design, expression, make.recipe("temperature"))
  expect_identical(unique(model.table(unadjusted)$env), "temperature")
  expect_identical(unique(model.table(models)$env), "none")
  expect_match(summary(models), "(adjusted for batch, quality)", fixed = TRUE)
})

test_that("the fitted values are those of lm()", {
  expected <- fitted(lm(expression ~ factor(batch) + quality, samples))
  errors <- prediction.matrix(models, samples, design$weather) - expected
  expect_lt(median(sqrt(colMeans(errors^2))), 0.03)
})

test_that("a response within the batches is found", {
  signal <- samples$round %% 3 + 0.5 * design$heat
  by_round <- make.recipe("temperature", covariates = "round", fit = "fit.lrt")
  table <- model.table(run_on_design(design, simulate_genes(signal, 3), by_round))
  expect_identical(table$direction == "rises", table$side == "above")
})

test_that("many levels do not inflate the test", {
  design$attribute$plate <- withr::with_seed(1, sample(rep_len(1:96, nrow(samples))))
  noise <- simulate_genes(numeric(nrow(samples)), 60)
  by_plate <- make.recipe("temperature", covariates = "plate")
  expect_lte(sum(model.table(run_on_design(design, noise, by_plate))$p.value <= 0.05), 7)
})

test_that("prediction without a covariate, or at a new level, uses the average and says so", {
  predict_first <- function(...) {
    prediction.matrix(models, utils::modifyList(samples[1, ], list(...)), design$weather)
  }
  by_level <- lapply(1:4, function(level) predict_first(batch = level))
  expected <- Reduce(`+`, by_level) / 4
  expect_message(actual <- predict_first(batch = 9), "\"9\"", class = "FIT_covariate_message")
  expect_equal(actual, expected)
  expect_message(actual <- predict_first(batch = NULL), "no \"batch\"")
  expect_equal(actual, expected)
  expect_message(actual <- predict_first(quality = NA), "quality")
  expect_equal(actual, predict_first(quality = mean(samples$quality)))
  expect_error(suppressMessages(predict_first(quality = "high")), class = "FIT_covariate_error")
})

test_that("models keep their own scales, in a file and beside other models", {
  expect_identical(read.models(write.models(models, withr::local_tempfile())), models)
  design$attribute$quality <- design$attribute$quality + 5
  shifted <- run_on_design(design, expression[, 1, drop = FALSE], recipe)
  expect_equal(
    predict(c(models[2], shifted), samples, design$weather),
    c(predict(models[2], samples, design$weather), predict(shifted, samples, design$weather))
  )
})

test_that("a checkpoint notices another covariate value", {
  directory <- withr::local_tempdir()
  run_on_design(design, expression[, 1:2], recipe, checkpoint = directory)
  design$attribute$quality[1] <- 0
  expect_error(
    run_on_design(design, expression[, 1:2], recipe, checkpoint = directory), "the covariates",
    class = "FIT_checkpoint_error"
  )
})

test_that("repeated whole numbers are levels, and `day` is the date", {
  table <- data.frame(
    code = rep(c(10, 2), 4), height = 1:8, year = 2020, month = rep(1:2, 4), day = 5, hour = 0,
    min = 0
  )
  columns <- read_covariates(table, c("code", "height", "day"))
  expect_identical(
    make_covariate_encoding(columns)$labels,
    c("code=2", "code=10", "height", "day=2020-01-05", "day=2020-02-05")
  )
})

test_that("a covariate is never ignored", {
  expect_error(make.recipe("wind", fit = "fit.lm", covariates = "a"), class = "FIT_argument_error")
  paper <- list(fit.lasso = list(selection = "paper"))
  expect_error(make.recipe("wind", opts = paper, covariates = "a"), class = "FIT_argument_error")
  expect_error(make.recipe("wind", covariates = "age"), class = "FIT_covariate_error")
  train_with <- function(name) {
    run_on_design(design, expression, make.recipe("temperature", covariates = name))
  }
  expect_error(train_with("lane"), "lane", class = "FIT_column_error")
  design$attribute$label <- paste0("s", seq_len(nrow(samples)))
  expect_error(train_with("label"), class = "FIT_size_error")
  design$attribute$batch[7] <- NA
  expect_error(train_with("batch"), "row 7", class = "FIT_value_error")
})

test_that("convert.counts() does not count a batch effect as noise", {
  withr::local_seed(1)
  samples$lane <- sample(c("a", "b"), nrow(samples), replace = TRUE)
  means <- outer(ifelse(samples$lane == "a", 1, 4), 100 * 1:20)
  counts <- array(rpois(length(means), means), dim(means), list(NULL, paste0("gene", 1:20)))
  reads <- suppressMessages(convert.counts(counts, samples, 1e6, covariates = "lane"))
  expected <- sigma(lm(reads$expression$rawdata ~ samples$lane))
  expect_equal(reads$trend$sqrt.sd^2, unname(expected), tolerance = 0.02)
})
