test_data <- make_four_gene_data()
models <- train(test_data$expression, test_data$attribute, test_data$weather, make_small_recipe())

test_that("train() gives a list by gene of lists by factor", {
  expect_named(models, colnames(test_data$expression))
  expect_named(models$dim, "radiation")
  expect_true(is.list(models) && isS4(models$dim$radiation))
  expect_named(unlist(models[2:1]), c("dim.radiation", "warm.temperature"))
  expect_identical(unlist(models[c("dim", "warm")])[[1]], models$dim[[1]])
  expect_identical(c(models[1], models[-1]), models)
})

test_that("a model has the fields of FIT 0.0.6", {
  model <- models$dim$radiation
  expect_identical(list(model$gene, model[["env"]], model$time.step), list("dim", "radiation", 10L))
  expect_named(model$coefs[1:9], c(
    "intercept", "coef.age", "coef.genotype", "coef.clock.cos", "coef.clock.sin",
    "coef.ageClock.cos", "coef.ageClock.sin", "coef.env.radiation", "coef.ageEnv.radiation"
  ))
  expect_named(model$params, c(
    "env.radiation.period", "env.radiation.amplitude", "env.radiation.threshold",
    "gate.radiation.phase", "gate.radiation.amplitude", "gate.radiation.threshold"
  ))
  expect_named(model$input.mean, c("age", "temperature", "radiation"))
  expect_true(model$response.type %in% c(-1, 1))
  expect_true(methods::validObject(model, test = TRUE))
  expect_identical(unserialize(serialize(models, NULL)), models)
  input_slots <- c("input.mean", "input.sd", "input.lower", "input.upper")
  expect_identical(.DollarNames(model, "^input"), input_slots)
})

test_that("models are accepted singly, by gene, or flat with or without names", {
  expected <- predict_test_data(models, test_data)
  flat <- unlist(models)
  for (input in list(flat, unname(flat), lapply(flat, identity), list(models[1:2], flat[3:4]))) {
    expect_identical(predict_test_data(input, test_data), expected)
  }
  expect_identical(predict_test_data(flat[[2]], test_data), expected[, 2, drop = FALSE])
  expect_named(predict(models, test_data$attribute, test_data$weather), names(flat))
})

test_that("an element that is not a model is an error, and is not dropped", {
  misspelt <- unclass(models)[c("warm", "wram")]
  for (input in list(list(), NULL, "warm", list(models$warm, 1), misspelt)) {
    expect_error(predict_test_data(input, test_data), class = "FIT_model_error")
  }
})

test_that("make.model() rebuilds any model from its fields", {
  test_data$expression <- cbind(test_data$expression, flat = 2, empty = NA)
  test_data$attribute$type <- rep(c("a", "b", "c"), 40)
  for (model in suppressWarnings(train_test_data(test_data))) {
    slots <- sapply(methods::slotNames(model), function(name) model[[name]], simplify = FALSE)
    expect_identical(do.call(make.model, slots), model)
  }
})

test_that("params and coefs are taken by name where they have names", {
  model <- make_test_model()
  reversed <- make_test_model(params = rev(model$params), coefs = as.list(rev(model$coefs)))
  expect_identical(reversed, model)
})

test_that("an invalid field is named, whether it is an argument or assigned", {
  invalid_values <- list(
    gene = NA_character_, time.step = 10.7, params = 1:5, params = c(60, NA, 0, 0, 0, 0),
    coefs = c(Inf, numeric(8)), response.type = 2, input.mean = c(age = 1), dev = -1,
    input.sd = c(age = 1, temperature = -1), limits = 1:12, p.value = 2
  )
  model <- make_test_model()
  for (i in seq_along(invalid_values)) {
    expect_error(
      model[[names(invalid_values)[i]]] <- invalid_values[[i]], names(invalid_values)[i],
      class = "FIT_argument_error"
    )
  }
  expect_error(model$params[1] <- 0, "period", class = "FIT_argument_error")
  expect_error(model$coef <- 1, "coefs", class = "FIT_argument_error")
  expect_error(make.model("a", "wind", 10), "params", class = "FIT_argument_error")
  model$coefs[8] <- 5
  expect_identical(model$coefs[["coef.env.temperature"]], 5)
})

test_that("one model or thousands print a few lines", {
  expect_match(toString(capture.output(models$warm[[1]])), "warm.*temperature")
  many_models <- models[rep(1:4, 4404)]
  for (input in list(models$warm[[1]], models$warm, many_models, unlist(many_models), models[0])) {
    expect_lte(length(capture.output(input)), 10)
  }
  expect_match(capture.output(many_models)[1], "17,?616")
})
