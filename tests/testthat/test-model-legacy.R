test_data <- make_four_gene_data()

# The fields of a model of FIT 0.0.6, written out without any of the package's code.
make_legacy_fields <- function(gene, env, params, coefs, response.type = 1) {
  names(params) <- paste(
    rep(c("env", "gate"), each = 3), env,
    c("period", "amplitude", "threshold", "phase", "amplitude", "threshold"), sep = "."
  )
  names(coefs) <- c(
    "intercept", "coef.age", "coef.genotype", "coef.clock.cos", "coef.clock.sin",
    "coef.ageClock.cos", "coef.ageClock.sin", paste0(c("coef.env.", "coef.ageEnv."), env)
  )
  list(
    gene = gene, env = env, time.step = 10L, log = c("gridsearch", "lm", "fit.lm"), params = params,
    dev = 4.5, coefs = coefs, response.type = response.type,
    input.mean = c(age = 41, temperature = 22, radiation = 6),
    input.sd = c(age = 5, temperature = 4.5, radiation = 8)
  )
}

# FIT 0.0.6 saves Reference Class objects of class LogNormal. A separate R process has the methods
# package build them, so that, as for a user, this process has no definition of the class.
make_legacy_models <- function(field_lists) {
  path <- withr::local_tempfile()
  saveRDS(field_lists, path)
  script <- withr::local_tempfile(lines = deparse(quote({
    methods::setPackageName("FIT", globalenv())
    generator <- methods::setRefClass("LogNormal", fields = list(
      gene = "character", env = "character", time.step = "integer", log = "character",
      params = "numeric", dev = "numeric", coefs = "numeric", response.type = "numeric",
      input.mean = "numeric", input.sd = "numeric"
    ))
    path <- commandArgs(TRUE)
    saveRDS(lapply(readRDS(path), function(fields) do.call(generator$new, fields)), path)
  })))
  stopifnot(system2(file.path(R.home("bin"), "Rscript"), shQuote(c(script, path))) == 0)
  readRDS(path)
}

fields <- list(
  warm = make_legacy_fields(
    "warm", "temperature", c(240, 0, 0, 600, -5, -0.5), c(8, 0.5, 0.2, 0, 1, 0, 0, 3, -0.1)
  ),
  dim = make_legacy_fields(
    "dim", "radiation", c(600, 1, -0.5, 720, 2, -0.4), c(5, 0, 1, 0.3, 0, 0, 0, -8, 0), -1
  )
)
age_clock_fields <- lapply(fields, function(model) within(model, coefs[6:7] <- c(0.4, -0.2)))
saved <- make_legacy_models(c(fields, age_clock_fields, list(
  unexpressed = utils::modifyList(fields$warm, list(
    env = "unexpressed", params = rep(NA_real_, 6), coefs = c(3, numeric(8)),
    input.mean = numeric(9), input.sd = rep(1, 9)
  )),
  corrupt = fields$dim[names(fields$dim) != "params"], trapped = fields$warm
)))
legacy_valid <- saved[1:2]
legacy_age_clock <- saved[3:4]
expected <- sapply(fields, predict_reference, test_data$attribute, test_data$weather)

test_that("legacy models predict by the formulas, alone or among new ones", {
  expect_equal(predict_test_data(legacy_valid, test_data), expected, ignore_attr = TRUE)
  predicted <- predict(legacy_valid$dim, test_data$attribute, test_data$weather)
  expect_equal(predicted[[1]], expected[, "dim"])
  mixed <- list(a = list(legacy_valid$warm), b = make_test_model())
  expect_named(predict(mixed, test_data$attribute, test_data$weather), c("a", "b"))
  expect_equal(model.table(legacy_valid)$period, c(240, 600))
})

test_that("legacy models compare scenarios, without intervals", {
  weathers <- make_test_scenarios(test_data$weather)
  changes <- compare.scenarios(legacy_valid, weathers, 0, days = 5:9, threads = 1)$changes
  expect_identical(changes$change != 0, c(TRUE, FALSE))
  expect_identical(changes$change.lower, c(NA_real_, NA))
})

test_that("no code stored in a legacy model is run", {
  object_env <- attr(saved$trapped, ".xData")
  for (name in names(fields$warm)) {
    makeActiveBinding(name, function() stop("code from the file"), object_env)
  }
  expect_equal(c(predict_test_data(saved$trapped, test_data)), expected[, "warm"])
})

test_that("a legacy unexpressed model predicts its constant", {
  expect_equal(c(predict_test_data(saved$unexpressed, test_data)), rep(3, 120))
})

test_that("legacy models print as new ones do", {
  expect_output(print(legacy_valid$warm), "FIT model of warm.*temperature")
  expect_output(print(legacy_age_clock), 'faulty: +"warm".*faulty: +"dim"')
})

test_that("legacy age x clock terms are rejected, in any file too, until they are refitted", {
  path <- withr::local_tempfile()
  save(legacy_age_clock, file = path)
  restored <- read.models(write.models(read.models(path), path))
  expect_output(print(restored), "faulty")
  least_squares <- sapply(fields, function(model) fitted(fit_reference_lm(model, test_data)))
  recipe <- make_small_recipe(fit = "fit.lm")
  for (input in list(legacy_age_clock, restored)) {
    expect_error(
      predict_test_data(input, test_data), "2 genes.*fit.models", class = "FIT_model_error"
    )
    refitted <- with(test_data, fit.models(expression, NULL, attribute, weather, recipe, input))
    predicted <- predict_test_data(refitted, test_data)
    expect_equal(predicted, least_squares, ignore_attr = TRUE, tolerance = 1e-6)
  }
})

test_that("a corrupt legacy model is named, and another package's LogNormal is not a model", {
  models <- list(legacy_valid$warm, saved$corrupt)
  expect_error(predict_test_data(models, test_data), "dim.*params", class = "FIT_model_error")
  other <- structure(1, class = "LogNormal")
  expect_error(predict_test_data(other, test_data), class = "FIT_model_error")
})
