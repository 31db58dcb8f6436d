test_that("a script for FIT 0.0.6 runs on the example files", {
  path <- function(name) system.file("extdata", name, package = "FIT")
  envs <- c("temperature", "radiation")
  genes <- c("Os12g0189300", "Os02g0139700")
  attribute <- load.attribute(path("train.attribute"))
  weather <- load.weather(path("train.weather"), "weather", envs)
  expression <- load.expression(path("train.expression"), "ex", genes)
  recipe <- make.recipe(envs, "gridsearch", c("lm"), "fit.lasso", make_small_grid(), 10, 479)
  models <- unlist(train(expression, attribute, weather, recipe))
  expect_named(models, paste(genes, envs, sep = "."))

  test_set <- list(
    load.expression(path("prediction.expression"), "ex", genes),
    load.attribute(path("prediction.attribute")),
    load.weather(path("prediction.weather"), "weather", envs)
  )
  predicted <- predict(models, test_set[[2]], test_set[[3]])
  expect_gt(cor(predicted[[1]], test_set[[1]]$rawdata[, 1]), 0.9)
  errors <- prediction.errors(models, test_set[[1]], test_set[[2]], test_set[[3]])
  expect_equal(errors[[2]], sum((predicted[[2]] - test_set[[1]]$rawdata[, 2])^2))

  # A second gene starts from the first one's model, on weighted counts.
  first <- models[[1]]
  start <- list(
    params = list(Os01g0700100 = first$params), response.type = first$response.type,
    input.mean = first$input.mean, input.sd = first$input.sd
  )
  recipe <- make.recipe(first$env, "manual", "lm", "fit.lasso", start, 10)
  counts <- load.expression(path("rna-seq"), "log.cpm", "Os01g0700100")
  weight <- load.weight(path("rna-seq"), "weights", "Os01g0700100")
  second <- unlist(train(counts, attribute, weather, recipe, weight, 0.01))[[1]]
  expect_identical(second$log, c("manual", "lm", "fit.lasso"))
  expect_true(second$coefs[8] != 0)
})

test_that("the arguments of FIT 0.0.6 keep their positions", {
  argument_order <- list(
    make.recipe = "envs init optim fit init.data time.step gate.open.min opts",
    train = "expression attribute weather recipe weight min.expressed.rate",
    init = "expression weight attribute weather recipe",
    optim = "expression weight attribute weather recipe models maxit nfolds",
    fit.models = "expression weight attribute weather recipe models",
    predict = "models attribute weather",
    prediction.errors = "models expression attribute weather"
  )
  for (name in names(argument_order)) {
    expected <- strsplit(argument_order[[name]], " ")[[1]]
    # optim() passes its `...` on unchanged.
    fn <- if (name == "optim") optimise_models else getExportedValue("FIT", name)
    arguments <- names(formals(fn))
    expect_identical(arguments[seq_along(expected)], expected)
  }
})
