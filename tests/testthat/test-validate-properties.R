# The functions that analyse trained models or retrain them, on degenerate data.
test_data <- make_small_data(3)

# The numeric columns of `table`, without the NA that marks a value as not estimable. NaN stays.
extract_numbers <- function(table) {
  numbers <- unlist(Filter(is.numeric, as.data.frame(table)))
  numbers[!is.na(numbers) | is.nan(numbers)]
}

check_order <- function(lower, upper) stopifnot(all(lower <= upper, na.rm = TRUE))

check_probabilities <- function(x) check_order(abs(x - 0.5), 0.5)

check_intervals <- function(table, measures) {
  for (measure in measures) {
    check_order(table[[paste0(measure, ".lower")]], table[[measure]])
    check_order(table[[measure]], table[[paste0(measure, ".upper")]])
  }
}

# Degenerate data with a second factor and a covariate, a `recipe` that may use them, and `call`,
# which calls train() or a function with the same first arguments on them.
make_degenerate_study <- function(max_factors = sample_one(1, 2)) {
  study <- make_degenerate_data(test_data)
  sample_count <- nrow(study$attribute)
  study$weather$wind <- sample_one(study$weather$temperature, stats::runif(nrow(study$weather)))
  batches <- sample_one(c("a", "b"), "a", study$attribute$hour, stats::rnorm(sample_count))
  study$attribute$batch <- rep_len(batches, sample_count)
  grid <- make_fast_recipe()$init.data
  recipe <- make.recipe(
    c("temperature", "wind"), fit = sample_one("fit.lasso", "fit.lrt"),
    init.data = c(grid, stats::setNames(grid, make_param_names("wind"))),
    opts = list(lm = list(maxit = 40)), covariates = sample_one(NULL, "batch"),
    max.factors = max_factors
  )
  c(study, call = function(...) call_with_data(study, ..., recipe = recipe, weight = study$weight))
}

test_that("degenerate designs are ranked, with ordered intervals", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study()
    ranking <- rank.genes(
      study$call(), study$expression, study$attribute, study$weather, fdr = sample_one(0.05, 1),
      weight = study$weight, iterations = 100, threads = 1
    )
    check_intervals(ranking, names(response_measures))
    check_probabilities(c(ranking$p.value, ranking$fdr))
    extract_numbers(ranking)
  })
})

test_that("models of degenerate designs have confidence intervals and residuals", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study()
    models <- study$call()
    bounds <- confint(
      models, expression = study$expression, attribute = study$attribute, weather = study$weather,
      weight = study$weight, iterations = 100, threads = 1
    )
    check_order(bounds[, 1], bounds[, 2])
    residuals <- residuals(models, study$expression, study$attribute, study$weather)
    c(extract_numbers(bounds), extract_numbers(residuals))
  })
})

test_that("groups of degenerate designs are compared", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study(max_factors = 1)
    study$attribute$plot <- rep_len(sample_one(1:2, 1:5, rep(1:2, each = 6)), nrow(study$attribute))
    comparison <- call_with_data(study, compare.groups, by = "plot", weight = study$weight)
    check_probabilities(c(comparison$p.value, comparison$fdr))
    extract_numbers(comparison)
  })
})

test_that("degenerate designs get a placebo test", {
  expect_finite_or_classed_error(function() {
    result <- make_degenerate_study()$call(run.placebo.test, runs = 1, seed = sample(100, 1))
    utils::capture.output(print(result))
    check_probabilities(c(result$genes$p.value, result$rates$p.05, result$empirical.fdr))
    extract_numbers(result$rates)
  })
})

clean_models <- call_with_data(test_data)

test_that("attributes are estimated from degenerate models and samples", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study()
    estimates <- estimate.attributes(
      sample_one(study$call(), clean_models), study$expression,
      weather = sample_one(NULL, study$weather), threads = 1
    )
    check_intervals(estimates, c("time.of.day", "age"))
    check_probabilities(estimates$type.probability)
    extract_numbers(estimates)
  })
})

test_that("degenerate samples are checked", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study()
    checks <- check.samples(
      sample_one(study$call(), clean_models), study$expression, study$attribute,
      study$weather, threads = 1
    )
    stopifnot(identical(checks$is.suspect, nzchar(checks$reason)))
    extract_numbers(checks)
  })
})

test_that("scenarios are compared for degenerate models and weather", {
  expect_finite_or_classed_error(function() {
    study <- make_degenerate_study()
    changed <- transform(study$weather, temperature = temperature + sample_one(0, 2, -1e6))
    scenarios <- compare.scenarios(
      sample_one(study$call(), clean_models), list(observed = study$weather, changed = changed),
      planted = "2008-05-02", origin = "2008-06-01", resolution = sample_one("hour", "day"),
      threads = 1
    )
    utils::capture.output(print(scenarios))
    check_intervals(scenarios$changes, "change")
    extract_numbers(scenarios$changes)
  })
})

test_that("the power of extreme designs is a probability within its interval", {
  expect_finite_or_classed_error(function() {
    design <- data.frame(
      days = sample_one(1, 6, 12, 30), samples.per.day = sample_one(1, 2, 6),
      replicates = sample_one(1, 3)
    )
    power <- estimate.power(
      design, make_degenerate_data(test_data)$weather, effect = sample_one(0, 1e-9, 1, 1e6),
      noise = sample_one(1e-9, 0.5, 1e6), shared.noise = sample_one(0, 0.1, 1),
      threshold = sample_one(NULL, NULL, 22, 1e9), period = sample_one(NULL, 1, 600),
      recipe = make_fast_recipe(), genes = sample_one(1, 3), threads = 1
    )
    check_intervals(power, "power")
    extract_numbers(power)
  })
})
