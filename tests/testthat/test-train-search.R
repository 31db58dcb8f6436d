test_data <- make_four_gene_data()

init_test_data <- function(test_data, recipe, weight = NULL) {
  init(test_data$expression, weight, test_data$attribute, test_data$weather, recipe)
}

test_that("the grid search finds the lowest deviance of every point and both signs", {
  grid <- make_small_grid(c(120, 720))
  random_weights <- make_random_weights(test_data)
  with_zeros <- (row(random_weights) %% 20 != 0) + 0 * random_weights
  for (weight in list(NULL, random_weights, random_weights^0.2, with_zeros)) {
    recipe <- make_small_recipe("temperature", grid = grid)
    model <- init_test_data(test_data, recipe, weight)$warm$temperature
    compute_deviance <- function(point) {
      point[3] <- point[7] * standardise_input(point[3], model, "temperature")
      model$params <- unname(point[1:6])
      model$response.type <- point[[7]]
      deviance(fit_reference_lm(model, test_data, weight[, "warm"]))
    }
    deviances <- apply(expand.grid(c(grid[1:6], list(c(-1, 1)))), 1, compute_deviance)
    expect_equal(model$dev, min(deviances), tolerance = 1e-9)
  }
})

test_that("init() has a model for every factor, and optim = \"none\" keeps the better", {
  recipe <- make_small_recipe(optim = "none", fit = "fit.lm")
  initial_models <- init_test_data(test_data, recipe)
  models <- train_test_data(test_data, recipe)
  expect_named(models, colnames(test_data$expression))
  for (gene in names(models)) {
    expect_named(initial_models[[gene]], c("temperature", "radiation"))
    best <- initial_models[[gene]][[which.min(get_slot(initial_models[[gene]], "dev"))]]
    expect_identical(models[[gene]]$params, best$params)
  }
})

test_that("optimisation comes near the true response, and never ends worse", {
  deviances <- function(...) {
    get_slot(train_test_data(test_data, make_small_recipe(fit = "fit.lm", ...)), "dev")
  }
  start <- deviances(optim = "none")
  end <- deviances()
  expect_true(all(end <= start))
  expect_true(all(deviances(optim = c("lm", "lm")) <= end))
  truth <- make_test_model("warm", c(240, 0, 0, 600, -5, -0.5))
  expect_lte(end[["warm"]], deviance(fit_reference_lm(truth, test_data)))
  expect_identical(deviances(opts = list(lm = list(maxit = 0))), start)
  expect_gt(deviances(opts = list(lm = list(maxit = 8)))[["warm"]], end[["warm"]])
})

test_that("optim = \"lasso\" improves the response", {
  warm <- subset_test_genes(test_data, "warm")
  opts <- list(lasso = list(maxit = 150, nfolds = 10))
  model <- train_test_data(warm, make_small_recipe(optim = "lasso", opts = opts))$warm
  expect_identical(model$log, c("gridsearch", "lasso", "fit.lasso"))
  expect_lt(model$dev, train_test_data(warm, make_small_recipe(optim = "none"))$warm$dev)
})

test_that("trained parameters are within their bounds, from a grid that is not", {
  grid <- list(c(1, 95, 700), c(-100, 100), c(-50, 22, 90), c(-60, 2000), c(-5, 5), c(-3, -1, 0, 2))
  names(grid) <- make_param_names("temperature")
  for (optim in c("none", "lm")) for (open in c(0, 479, 1440)) {
    recipe <- make.recipe("temperature", "gridsearch", optim, "fit.lm", grid, 30, open)
    for (model in train_test_data(test_data, recipe)) {
      params <- unname(model$params)
      z <- model$response.type *
        standardise_input(test_data$weather$temperature, model, "temperature")
      max_threshold <- max(cos(pi * open / 1440), -1 + 1e-9)
      expect_true(params[1] %in% seq(30, min(test_data$attribute$time), 30))
      expect_true(params[3] >= min(z) - 1e-12 && params[3] <= max(z) + 1e-12)
      expect_true(params[4] %in% 0:1439)
      expect_true(params[6] >= -1 + 1e-9 && params[6] <= max_threshold)
      expect_false(params[6] %in% cos(2 * pi / 1440 * 0:1439))
    }
  }
})

test_that("a gate's phase wraps at midnight", {
  truth <- make_test_model(params = c(720, 0, -1.5, 1380, 2, 0.5), coefs = c(6, numeric(6), 9, 0))
  start <- replace(truth$params, 4, 45)
  recipe <- make_manual_recipe(
    start, input.mean = truth$input.mean, input.sd = truth$input.sd, optim = "lm"
  )
  model <- train_test_data(simulate_test_data(list(truth), noise = 0.02), recipe)$a
  expect_lt(abs(model$params[[4]] - 1380), 15)
})

test_that("a constant factor is never selected", {
  test_data$weather$radiation <- 5
  expect_true(all(get_slot(train_test_data(test_data), "env") == "temperature"))
  models <- train_test_data(test_data, make_small_recipe("radiation", fit = "fit.lm"))
  expect_true(all(get_slot(models, "coefs")[8:9, ] == 0))
  expect_identical(models$warm$input.sd[["radiation"]], 1)
})

test_that("the stages in turn equal train()", {
  test_data$expression <- cbind(flat = 1, test_data$expression)
  weight <- make_random_weights(test_data)
  opts <- list(lm = list(maxit = 40), lasso = list(maxit = 20))
  recipes <- list(
    make_small_recipe(), make_small_recipe(optim = "none"),
    make.recipe("radiation", fit = "fit.lm"),
    make_small_recipe(optim = c("lm", "none", "lasso", "lm"), opts = opts),
    make_manual_recipe(c(100, 0, 0, 0, 0, 0), optim = "lm", fit = "fit.lasso")
  )
  for (recipe in recipes) {
    run_stage <- function(f, ...) {
      f(test_data$expression, weight, test_data$attribute, test_data$weather, recipe, ...)
    }
    models <- run_stage(init)
    for (method in recipe$optim) models <- run_stage(optim, models)
    expected <- train(test_data$expression, test_data$attribute, test_data$weather, recipe, weight)
    expect_identical(run_stage(fit.models, models), expected)
    expect_identical(run_stage(fit.models, unname(unlist(models))), expected)
  }
})

test_that("optim() takes maxit, and does not repeat a stage", {
  run_stage <- function(recipe, ...) {
    optim(test_data$expression, NULL, test_data$attribute, test_data$weather, recipe, ...)
  }
  initial_models <- init_test_data(test_data, make_small_recipe())
  models <- run_stage(make_small_recipe(), initial_models, 9, 10)
  expect_identical(
    drop_origin(models),
    drop_origin(run_stage(make_small_recipe(opts = list(lm = list(maxit = 9))), initial_models))
  )
  repeated <- expect_one_warning(run_stage(make_small_recipe(), models), NULL, "FIT_stage_warning")
  expect_identical(repeated, models)
  expect_identical(run_stage(make_small_recipe(), initial_models["dim"], 9), models["dim"])
  expect_error(
    run_stage(make_small_recipe("radiation"), initial_models), "temperature",
    class = "FIT_factor_error"
  )
})

test_that("optim() forwards a function to minimise to stats", {
  quadratic <- function(x, centre) sum((x - centre)^2)
  expect_equal(optim(c(0, 0), quadratic, method = "BFGS", centre = 3)$par, c(3, 3))
  weighted <- function(x, w, m, r) sum(w * (x - m - r)^2)
  expected <- stats::optim(c(0, 0), weighted, w = 1:2, m = 3, r = 1)
  expect_identical(optim(c(0, 0), weighted, w = 1:2, m = 3, r = 1), expected)
  expect_identical(optim(w = 1:2, m = 3, r = 1, fn = weighted, par = c(0, 0)), expected)
  expect_error(
    optim(recipe = make_small_recipe(), maxiter = 5), "maxiter", class = "FIT_argument_error"
  )
})

test_that("manual initial values are kept, with a response type of 1 by default", {
  truth <- make_test_model(params = c(240, 0, 0, 600, -5, -0.5))
  start <- function(...) train_test_data(test_data, make_manual_recipe(...))
  model <- start(truth$params, input.mean = truth$input.mean, input.sd = truth$input.sd)$warm
  expect_equal(model$params, truth$params, tolerance = 1e-8)
  expect_identical(model$input.sd, truth$input.sd[1:2])
  expect_identical(model$response.type, 1)
  expect_identical(model$log, c("manual", "none", "fit.lm"))
  expect_equal(model$dev, deviance(fit_reference_lm(model, test_data)))

  get_signs <- function(response_type) {
    unname(get_slot(start(truth$params, response.type = response_type), "response.type"))
  }
  expect_identical(get_signs(-1), rep(-1, 4))
  expect_identical(get_signs(c(radiation = 1, temperature = -1)), rep(-1, 4))
  expect_identical(get_signs(list(noise = 1, aging = 1, dim = -1, warm = 1)), c(1, -1, 1, 1))
  expect_error(get_signs(0), "response.type", class = "FIT_argument_error")
})

test_that("manual initial values are matched by gene name, even with a constant age", {
  test_data$attribute$age <- 40
  params <- lapply(c(noise = 10, aging = 20, dim = 30, warm = 40), c, numeric(5))
  recipe <- make_manual_recipe(
    params, input.mean = c(age = 40, temperature = 22), input.sd = c(age = 0, temperature = 5)
  )
  expect_equal(
    get_slot(train_test_data(test_data, recipe), "params")[1, ], sapply(rev(params), `[`, 1)
  )
  expect_error(
    train_test_data(test_data, make_manual_recipe(params[-1])), "noise", class = "FIT_gene_error"
  )
  expect_error(train_test_data(test_data, make_manual_recipe(1:5)), class = "FIT_argument_error")
})

test_that("on the default grid, train() has the stages' p-values and as good a fit", {
  training <- example.data()
  recipe <- make.recipe(c("temperature", "radiation"))
  inputs <- list(training$expression, NULL, training$attribute, training$weather, recipe)
  staged <- suppressMessages(do.call(init, inputs))
  for (stage in c(optim, fit.models)) {
    staged <- suppressMessages(do.call(stage, c(inputs, list(staged))))
  }
  staged <- unlist(staged)
  models <- unlist(train(training$expression, training$attribute, training$weather, recipe,
                         verbose = FALSE))
  expect_gt(sum(get_selected_factors(models) != "none"), 1)
  columns <- c("env", "p.value")
  expect_identical(model.table(models)[columns], model.table(staged)[columns])
  expect_equal(get_slot_vector(models, "dev"), get_slot_vector(staged, "dev"), tolerance = 0.02)
})
