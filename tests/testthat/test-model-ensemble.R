recipe <- make_small_recipe(fit = "fit.ensemble")

# A gene that no single model can follow: it has a 12-hour rhythm, and both factors act on it.
test_data <- make_four_gene_data(300)
compute_truth <- function(test_data) {
  parts <- list(
    make_test_model("warm", c(240, 0, 0, 600, -5, -0.5), c(8, 0, 0, 0, 0, 0, 0, 3, 0)),
    make_test_model("dim", c(600, -5, -2, 720, -5, -1), c(0, 0, 0, 0, 0, 0, 0, 2, 0), "radiation")
  )
  rhythm <- cospi(test_data$attribute$hour / 6 + test_data$attribute$min / 360)
  rowSums(predict_test_data(parts, test_data)) + rhythm
}
noise <- test_data$expression[, "noise"] - 4
test_data$expression <- cbind(test_data$expression, two_factor = compute_truth(test_data) + noise)
training_set <- subset_test_samples(test_data, 1:220)
test_set <- subset_test_samples(test_data, 221:300)
ensembles <- train_test_data(training_set, recipe)

compute_test_error <- function(models, test_data) {
  colMeans((predict_test_data(models, test_data) - test_data$expression)^2)
}

test_that("an ensemble predicts a two-factor gene far better than one model", {
  single_models <- train_test_data(training_set)
  ratio <- compute_test_error(ensembles, test_set) / compute_test_error(single_models, test_set)
  expect_lt(ratio[["two_factor"]], 0.4)
})

test_that("an ensemble predicts each simple gene as well as one model, rarely with a surface", {
  # In one draw of the noise, either can have twice the other's error.
  replicates <- make_four_gene_data(300, noise = 0)
  gene <- rep(colnames(replicates$expression), 50)
  noise <- withr::with_seed(1, rnorm(300 * length(gene), sd = 0.2))
  replicates$expression <- `colnames<-`(replicates$expression[, gene] + noise, make.unique(gene))
  models <- lapply(list(ensemble = recipe, single = make_small_recipe()), function(recipe) {
    train_test_data(subset_test_samples(replicates, 1:220), recipe)
  })
  errors <- lapply(models, function(models) {
    tapply(compute_test_error(models, subset_test_samples(replicates, 221:300)), gene, mean)
  })
  expect_lt(max(errors$ensemble / errors$single), 1.1)
  expect_lt(mean(lengths(get_slot(models$ensemble, "surface")) > 0), 0.1)
})

test_that("shares identify the active factors, and the two-factor gene has a surface", {
  shares <- get_slot(ensembles, "shares")
  expect_equal(shares[, "warm"], c(temperature = 1, radiation = 0))
  expect_equal(shares[, "dim"], c(temperature = 0, radiation = 1), tolerance = 0.001)
  expect_equal(shares[, "noise"], c(temperature = 0, radiation = 0))
  expect_gt(min(shares[, "two_factor"]), 0.05)
  expect_gt(length(ensembles$two_factor$surface), 0)
})

test_that("without a surface, the prediction is the average of the members' formulas", {
  ensemble <- ensembles$warm
  predict_member <- function(member) {
    model <- make_test_model("warm", unname(member[3:8]), unname(member[9:17]),
      response.type = member[["response.type"]]
    )
    model[["input.mean"]] <- ensemble$input.mean
    model[["input.sd"]] <- ensemble$input.sd
    member[["share"]] * predict_reference(model, training_set$attribute, training_set$weather)
  }
  expect_equal(sum(ensemble$members["share", ]), 1)
  expect_equal(
    c(predict_test_data(ensemble, training_set)),
    rowSums(apply(ensemble$members, 2, predict_member))
  )
})

test_that("the surface's inputs are plain means of the weather before each sample", {
  inputs <- ensembles$two_factor$inputs
  weather <- training_set$weather
  for (column in which(colnames(inputs) == "temperature")) {
    compute_window_mean <- function(time) {
      lag <- time - weather$time
      period <- if (max(lag) >= inputs["period", column]) inputs["period", column] else 4320
      mean(weather$temperature[lag > 0 & lag <= period])
    }
    means <- standardise_input(
      sapply(training_set$attribute$time, compute_window_mean), ensembles$two_factor, "temperature"
    )
    expect_equal(inputs[c("mean", "min", "max"), column], c(mean(means), range(means)),
      ignore_attr = TRUE, tolerance = 1e-7
    )
  }
})

test_that("dev is the deviance of the predictions, with and without weights", {
  for (weight in list(NULL, make_random_weights(training_set))) {
    models <- train_test_data(training_set, recipe, weight)
    squares <- (predict_test_data(models, training_set) - training_set$expression)^2
    if (!is.null(weight)) squares <- weight * squares
    expect_equal(get_slot(models, "dev"), colSums(squares))
  }
})

test_that("ensembles depend on neither the threads, the chunks, nor training in stages", {
  many <- subset_test_genes(training_set, rep(1:5, 3))
  colnames(many$expression) <- seq_len(15)
  expected <- train_test_data(many, recipe, threads = 2)
  expect_identical(train_test_data(many, recipe, threads = 1), expected)
  data <- list(many$expression, NULL, many$attribute, many$weather, recipe)
  models <- do.call(optim, c(data, list(do.call(init, data))))
  models <- unclass(unlist(do.call(fit.models, c(data, list(models)))))
  expect_identical(unname(models), unname(expected))
  skip_if_not_installed("BiocParallel")
  workers <- BiocParallel::SnowParam(2, tasks = 3)
  expect_identical(train_test_data(many, recipe, BPPARAM = workers), expected)
})

test_that("the leading model is that of fit.lasso", {
  single_models <- train_test_data(training_set)
  for (slot in c("env", "params", "p.value")) {
    expect_identical(get_slot(ensembles, slot), get_slot(single_models, slot))
  }
})

test_that("genes that share a weak effect of the weather are predicted better together", {
  compute_heat <- function(time) {
    lag <- time - test_data$weather$time
    mean(test_data$weather$temperature[lag > 0 & lag <= 540])
  }
  heat <- c(scale(residuals(lm(
    vapply(test_data$attribute$time, compute_heat, 0) ~ factor(test_data$attribute$hour)
  ))))
  withr::local_seed(1)
  truth <- `colnames<-`(outer(heat, rnorm(600, sd = 0.2)), 1:600)
  test_data$expression <- truth + rnorm(length(truth))
  genes <- 1:40
  compute_error <- function(models) mean((predict_test_data(models, test_data) - truth[, genes])^2)
  together <- train_test_data(test_data, recipe)[genes]
  apart <- lapply(genes, function(i) train_test_data(subset_test_genes(test_data, i), recipe)[[1]])
  expect_lt(compute_error(together), 0.8 * compute_error(apart))
})

test_that("a surface needs three days of weather, and reads nine where it has them", {
  ensemble <- ensembles$two_factor
  expect_equal(max(ensemble$inputs["period", ]), 9 * 1440)
  last <- subset_test_samples(test_set, 80)
  predict_with_days <- function(days) {
    last$weather <- subset(last$weather, time >= last$attribute$time - 1440 * days)
    c(expect_silent(predict_test_data(ensemble, last)))
  }
  expect_identical(predict_with_days(9), c(predict_test_data(ensemble, last)))
  expect_identical(predict_with_days(3), predict_with_days(8))
  expect_false(predict_with_days(3) == predict_with_days(9))
})

test_that("an ensemble carries the offsets of a covariate", {
  training_set$attribute$batch <- rep_len(c("a", "b", "b"), 220)
  shifted <- training_set
  shifted$expression <- shifted$expression + 3 * (shifted$attribute$batch == "b")
  batch_recipe <- make_small_recipe(fit = "fit.ensemble", covariates = "batch")
  models <- suppressMessages(train_test_data(shifted, batch_recipe))
  residuals <- predict_test_data(models, shifted) - shifted$expression
  expect_equal(colSums(residuals^2), get_slot(models, "dev"))
  expect_lt(max(abs(rowsum(residuals, shifted$attribute$batch) / c(74, 146))), 0.05)
})

test_that("a sample's prediction is the same alone, in a batch and beside single models", {
  batch <- predict_test_data(ensembles, test_set)
  expect_identical(
    c(predict_test_data(ensembles, subset_test_samples(test_set, 7))), unname(batch[7, ])
  )
  expect_identical(predict_test_data(c(make_test_model(), ensembles), test_set)[, -1], batch)
})

test_that("values of weight 0 change nothing", {
  weight <- replace(training_set$expression * 0 + 1, 1:20 * 53, 0)
  with_outliers <- replace(
    training_set, "expression", list(replace(training_set$expression, weight == 0, 1e3))
  )
  expect_identical(
    train_test_data(with_outliers, recipe, weight), train_test_data(training_set, recipe, weight)
  )
})

test_that("far from training, predictions stay plausible and are flagged", {
  test_set$weather$temperature <- test_set$weather$temperature + 15
  test_set$attribute$age <- test_set$attribute$age + 500
  training_range <- range(training_set$expression[, "two_factor"])
  expect_lt(
    max(abs(predict_test_data(ensembles$two_factor, test_set) - mean(training_range))),
    diff(training_range)
  )
  expect_true(all(extrapolated(ensembles$two_factor, test_set$attribute, test_set$weather)))
  expect_false(any(extrapolated(ensembles, training_set$attribute, training_set$weather)))
})

test_that("a random intercept common to replicates is not fitted as signal", {
  withr::local_seed(3)
  replicated <- subset_test_samples(test_data, rep(seq(1, 300, 12), each = 6))
  random_intercepts <- matrix(rnorm(25 * 20), 25)[rep(1:25, each = 6), ]
  replicated$expression <- `colnames<-`(
    random_intercepts + rnorm(length(random_intercepts), sd = 0.1), paste0("gene", 1:20)
  )
  expect_lt(
    median(apply(predict_test_data(train_test_data(replicated, recipe), test_data), 2, sd)), 0.25
  )
})

test_that("ensembles round-trip through a file, and a corrupt slot is named", {
  path <- write.models(ensembles, withr::local_tempfile())
  expect_identical(unclass(read.models(path))[], unclass(new_model_list(ensembles))[])
  for (slot in c("surface", "members", "inputs")) {
    corrupt <- ensembles$two_factor
    value <- attr(corrupt, slot)
    attr(corrupt, slot) <- if (is.matrix(value)) value[-1, , drop = FALSE] else value[-1]
    expect_error(
      predict_test_data(corrupt, test_set), paste0("two_factor.*corrupt: `", slot),
      class = "FIT_model_error"
    )
  }
})

test_that("the error for a corrupt ensemble names the element, the condition and the value", {
  expect_problem <- function(slot, index, value, problem) {
    corrupt <- ensembles$two_factor
    attr(corrupt, slot)[index] <- value
    expect_error(predict_test_data(corrupt, test_set), problem, fixed = TRUE)
  }
  expect_problem("surface", 2, NaN, "`surface[2]` must be finite, not NaN")
  expect_problem("shapes", 2, Inf, "`shapes[2]` must be finite, not Inf")
  expect_problem("shapes", "slope", 1, '`shapes` has the unknown name "slope"')
  expect_problem("members", 1, NA, '`members["share", 1]` must be a number, not NA')
  expect_problem("members", 3, Inf, '`members["env.period", 1]` must be finite, not Inf')
  expect_problem("inputs", 2, -1, '`inputs["sd", 1]` must be positive, not -1')
  expect_problem("inputs", 7, 60, '`inputs["period", 1]` must be 0 for age and genotype, not 60')
})

test_that("an ensemble's fields are read-only, and its number of factors is limited", {
  expect_error(ensembles$two_factor$coefs <- numeric(9), "ensemble", class = "FIT_model_error")
  expect_error(make.recipe(letters[1:9], fit = "fit.ensemble"), "up to 8", class = "FIT_size_error")
})
