weather <- make_four_gene_data(5)$weather

test_that("a recipe takes its arguments by position, and keeps them", {
  arguments_by_name <- list(
    envs = "radiation", init = "gridsearch", optim = c("lm", "lasso"), fit = "fit.lm",
    init.data = make_small_grid(), time.step = 20, gate.open.min = 479,
    opts = list(lm = list(maxit = 900), lasso = list(maxit = 1000, nfolds = 10)),
    covariates = NULL, max.factors = 1, latent.factors = 2
  )
  expect_equal(unclass(do.call(make.recipe, unname(arguments_by_name))), arguments_by_name)
  expect_identical(
    unclass(make.recipe("wind"))[c("init", "optim", "fit", "gate.open.min", "opts")],
    list(init = "gridsearch", optim = "lm", fit = "fit.lasso", gate.open.min = 0, opts = list())
  )
})

test_that("an invalid argument is named", {
  invalid_arguments <- list(
    envs = 1, envs = c("a", "a"), envs = "age", envs = NA_character_, init = "grid",
    optim = c("lm", "bfgs"), fit = "lasso", time.step = 10.7, time.step = 0, time.step = "10",
    gate.open.min = -1, gate.open.min = NA, init.data = 1:3, opts = list(maxit = 5),
    opts = list(lm = list(maxiter = 5)), opts = list(nm = list(maxit = 5))
  )
  for (i in seq_along(invalid_arguments)) {
    arguments <- utils::modifyList(list(envs = "temperature"), invalid_arguments[i])
    expect_error(
      do.call(make.recipe, arguments), names(invalid_arguments)[i], class = "FIT_argument_error"
    )
  }
  expect_error(make.recipe("a", opts = list(lm = list(maxit = -1))), "maxit", class = "FIT_error")
  expect_error(make.recipe("a", "manual"), "init.data", class = "FIT_argument_error")
})

test_that("a recipe that was edited is checked again", {
  recipe <- make_small_recipe()
  recipe$time.step <- 10.7
  expect_error(
    train_test_data(make_four_gene_data(5), recipe), "time.step", class = "FIT_argument_error"
  )
  expect_error(
    train_test_data(make_four_gene_data(5), list()), "make.recipe", class = "FIT_argument_error"
  )
})

test_that("a grid's missing, empty or oversized axes are rejected", {
  expect_grid_error <- function(changes, text) {
    grid <- utils::modifyList(make_small_grid(), changes)
    expect_error(make_small_recipe(grid = grid), text, class = "FIT_grid_error")
  }
  expect_grid_error(list(gate.radiation.phase = NULL), "gate.radiation.phase")
  expect_grid_error(list(env.radiation.period = numeric()), "env.radiation.period")
  expect_grid_error(list(env.temperature.threshold = c(1, NA)), "env.temperature.threshold")
  expect_grid_error(
    list(env.radiation.period = 1:1e4, gate.radiation.phase = 1:1440), "100 million"
  )
})

test_that("make.grid() gives the default grid, in the weather's units", {
  grid <- make.grid(weather)
  expect_named(grid, make_param_names(c("temperature", "radiation")))
  for (env in c("temperature", "radiation")) {
    thresholds <- grid[[paste0("env.", env, ".threshold")]]
    expect_length(unique(thresholds), 5)
    expect_true(all(thresholds >= min(weather[[env]]) & thresholds < max(weather[[env]])))
  }
  hourly <- make.grid(weather[weather$time %% 60 == 0, ], "radiation")
  expect_true(all(hourly$env.radiation.period %in% (60 * 1:72)))

  test_data <- subset_test_genes(make_four_gene_data(40), 1)
  train_with_grid <- function(grid) {
    drop_origin(train_test_data(test_data, make_small_recipe(grid = grid, fit = "fit.lm")))
  }
  expect_identical(train_with_grid(grid), train_with_grid(NULL))
})

test_that("a recipe prints its choices, not its grid", {
  printed <- capture.output(make_small_recipe(time.step = 30))
  expect_lte(length(printed), 5)
  expect_match(toString(printed), "radiation.*gridsearch, lm, fit.lasso.*30 min")
})
