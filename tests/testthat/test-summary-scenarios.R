design <- make_group_design()
weathers <- make_test_scenarios(design$weather)
flat <- simulate_genes(0 * design$heat, 1, seed = 2)[, 1]
expression <- cbind(simulate_genes(design$heat, 2), flat)
models <- run_on_design(design, expression)
planted <- -40 * 1440

compare_test_scenarios <- function(models, scenarios = weathers, ...) {
  suppressMessages(compare.scenarios(models, scenarios, planted, ..., threads = 1))
}

# The sample sheet that compare.scenarios() replaces.
make_season_sheet <- function(days, hours = 0:23, type = 0) {
  sheet <- expand.grid(hour = hours, age = days)
  cbind(sheet, min = 0, time = planted + 1440 * sheet$age + 60 * sheet$hour, type)
}

expect_sheet_predictions <- function(models, type = 0) {
  result <- compare_test_scenarios(models, days = 50:55, type = type)
  expected <- lapply(weathers, function(weather) {
    prediction.matrix(models, make_season_sheet(50:55, type = type), weather)
  })
  expect_equal(c(result$predictions), unlist(expected, use.names = FALSE))
  expect_equal(result$changes$change, unname(colMeans(expected[[2]] - expected[[1]])))
  result$changes
}

test_that("the predictions and the changes are those of a sample sheet", {
  changes <- expect_sheet_predictions(models)
  expect_identical(changes$gene, colnames(expression))
  expect_identical(changes$change.lower > 0, c(TRUE, TRUE, FALSE))
  expect_equal(changes$mean - changes$baseline, changes$change)
  is_extrapolated <- lapply(
    weathers, extrapolated, models = models, attribute = make_season_sheet(50:55)
  )
  expect_equal(changes$extrapolated, unname(colMeans(Reduce(`|`, is_extrapolated))))
})

test_that("every kind of model is predicted, and has an interval if it has a test", {
  ensembles <- run_on_design(design, expression, make.recipe("temperature", fit = "fit.ensemble"))
  expect_false(anyNA(expect_sheet_predictions(ensembles)$change.lower))
  weatherless <- run_on_design(design, expression, make.recipe(character()))
  expect_false(anyNA(expect_sheet_predictions(weatherless)$change.lower))
  least_squares <- suppressWarnings(run_on_design(
    design, cbind(gene = expression[, 1], failed = NA), make.recipe("temperature", fit = "fit.lm")
  ))
  untested <- expect_sheet_predictions(least_squares)
  expect_identical(is.na(untested$change), c(FALSE, TRUE))
  expect_identical(untested$change.lower, c(NA_real_, NA))

  design$attribute$type <- design$attribute$group
  is_drought <- design$attribute$group == "drought"
  typed <- run_on_design(design, simulate_genes(design$heat * (1 + is_drought), 1))
  ratio <- expect_sheet_predictions(typed, "drought")$change /
    expect_sheet_predictions(typed, "control")$change
  expect_equal(ratio, 2, tolerance = 0.2)
  expect_identical(compare_test_scenarios(typed, days = 50)$type, "control")
  expect_error(compare_test_scenarios(typed, type = "wet"), "wet", class = "FIT_type_error")
})

test_that("two responses whose changes cancel keep their uncertainty", {
  recipe <- make.recipe(c("temperature", "radiation"), max.factors = 2)
  pair <- run_on_design(design, simulate_genes(2 * (design$heat - design$light), 1), recipe)
  expect_s4_class(pair[[1]][[1]], "FIT_two_factor_model")
  warming <- expect_sheet_predictions(pair)$change
  shift <- function(values) values + 2 * sd(values) / sd(design$weather$temperature)
  both <- transform(weathers$warmer, radiation = shift(radiation))
  changes <- compare_test_scenarios(pair, c(weathers, list(both = both)), days = 50:55)$changes
  expect_lt(abs(changes$change[2]), warming / 2)
  expect_gt(diff(changes$change.upper - changes$change), 0)
})

test_that("equal weathers differ by the noise of a seasonal mean alone", {
  equal <- list(a = design$weather, b = design$weather)
  changes <- compare_test_scenarios(models, equal, days = 50:65, level = 0.9)$changes
  sigma <- vapply(unlist(models), function(model) model$sigma[["typical"]], 0, USE.NAMES = FALSE)
  expect_identical(changes$change, numeric(3))
  expect_identical(changes$expected.lower, rep(NA_real_, 3))
  expect_equal(changes$change.upper, qnorm(0.95) * sigma * sqrt(2 / 16))
})

test_that("intervals cover the change between two simulated seasons", {
  gene_count <- 300
  withr::local_seed(3)
  simulate_day_effects <- function(count) matrix(rnorm(count * gene_count, 0, 0.3), count)
  day_effects <- simulate_day_effects(12)[design$attribute$round, ]
  trained <- run_on_design(
    design, simulate_genes(0.6 * design$heat + day_effects, gene_count), make.recipe("temperature")
  )
  changes <- compare_test_scenarios(trained, days = 45:76, hours = seq(2, 22, 4))$changes
  window_means <- stats::filter(design$weather$temperature, c(0, rep(1 / 6, 6)), sides = 1)
  heat_sd <- sd(window_means[match(design$attribute$time, design$weather$time)])
  truth <- 1.2 / heat_sd + colMeans(simulate_day_effects(32) - simulate_day_effects(32))
  is_covered <- changes$change.lower <= truth & truth <= changes$change.upper
  expect_gt(mean(changes$change != 0), 0.8)
  expect_gt(mean(is_covered[changes$change != 0]), 0.9)
  expect_gt(mean(changes$change.lower > 0), 0.7)
  is_covered <- changes$expected.lower <= 1.2 / heat_sd & 1.2 / heat_sd <= changes$expected.upper
  expect_gt(mean(is_covered, na.rm = TRUE), 0.9)
})

test_that("the posterior's intervals cover the change of each genotype", {
  design$attribute$type <- design$attribute$group
  is_drought <- design$attribute$group == "drought"
  genes <- simulate_genes(design$heat * is_drought, 20)
  study <- suppressMessages(make.study(genes, design$attribute, design$weather))
  trained <- train(study, make.recipe("temperature"), threads = 1, verbose = FALSE)
  window_means <- stats::filter(design$weather$temperature, c(0, rep(1 / 6, 6)), sides = 1)
  truth <- c(control = 0, drought = 2 / sd(window_means[design$attribute$time / 30 + 1]))
  for (models in list(trained, read.models(write.models(trained, withr::local_tempfile())))) {
    for (type in names(truth)) {
      changes <- compare_test_scenarios(models, days = 45:76, hours = 4 * 0:5, type = type)$changes
      with(changes, {
        expect_gte(mean(expected.lower <= truth[type] & truth[type] <= expected.upper), 0.85)
        expect_lt(median(expected.upper - expected.lower), truth[["drought"]])
      })
    }
  }
})

test_that("a difference between genotypes that training missed is covered too", {
  design$attribute$type <- design$attribute$group
  sizes <- ifelse(design$attribute$group == "drought", 1, 0.75)
  study <- suppressMessages(
    make.study(simulate_genes(design$heat * sizes, 40), design$attribute, design$weather)
  )
  trained <- train(study, make.recipe("temperature"), threads = 1, verbose = FALSE)
  trained <- trained[!get_term_matrix(as_flat_model_list(trained))[, "genotypeEnv"]]
  get_midpoints <- function(type) {
    changes <- compare_test_scenarios(trained, days = 45:76, hours = 4 * 0:5, type = type)$changes
    expect_true(with(changes, all(expected.lower <= change & change <= expected.upper)))
    (changes$expected.lower + changes$expected.upper) / 2
  }
  expect_lt(median(get_midpoints("control") / get_midpoints("drought")), 0.93)
})

test_that("daily results are the hourly means", {
  hourly <- compare_test_scenarios(models, days = 50:55)
  daily <- compare_test_scenarios(models, days = 50:55, resolution = "day")
  expect_equal(daily$changes, hourly$changes)
  expected <- aggregate(
    expression ~ day + gene + scenario, as.data.frame(hourly, what = "predictions"), mean
  )
  both <- merge(as.data.frame(daily, what = "predictions"), expected, c("day", "gene", "scenario"))
  expect_length(both$day, 36)
  expect_equal(both$expression.x, both$expression.y)
})

copy_models <- function(count) {
  lapply(seq_len(count), function(index) `attr<-`(models[[1]][[1]], "gene", paste0("copy", index)))
}

test_that("a gap is left out of both seasons, and chunks of genes give one warning of it", {
  gapped <- weathers
  gapped$warmer$temperature[gapped$warmer$time %/% 1440 == 12] <- NA
  count <- scenario_chunk_cells %/% (24 * 35) + 2
  expect_one_warning(
    result <- compare_test_scenarios(copy_models(count), gapped, days = 45:79, resolution = "day"),
    "warmer", "FIT_coverage_warning"
  )
  hourly <- suppressWarnings(compare_test_scenarios(models[1], gapped, days = 45:79))$predictions
  is_predicted <- !is.na(hourly[, 1, 2])
  expect_equal(result$changes$baseline, rep(mean(hourly[is_predicted, 1, 1]), count))
  expect_equal(result$predictions[, count, ], result$predictions[, 1, ])
})

test_that("a result that exceeds the memory is refused", {
  centuries <- convert.weather(data.frame(time = 1440 * 0:50000, temperature = 20))
  scenarios <- stats::setNames(rep(list(centuries), 200), 1:200)
  expect_error(
    compare_test_scenarios(copy_models(2000), scenarios, days = 50:50000), "resolution",
    class = "FIT_size_error"
  )
})

test_that("the print and the table show the changes", {
  result <- compare_test_scenarios(models, days = 50:55)
  expect_output(print(result), "days 50 to 55.*\"warmer\": 2 expected up and 0 down.*gene1")
  expect_identical(as.data.frame(result), result$changes)
  expect_identical(as.data.frame(result, genes = "flat")$gene, "flat")
  expect_error(as.data.frame(result, genes = "absent"), "absent", class = "FIT_gene_error")
  single <- compare_test_scenarios(models, weathers[1], days = 50)
  expect_identical(nrow(single$changes), 0L)
  expect_output(print(single), "baseline: \"observed\"")
})
