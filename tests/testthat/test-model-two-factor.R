design <- make_group_design()
envs <- c("temperature", "radiation")
recipe <- make.recipe(envs, max.factors = 2)
signal <- design$heat - design$light
expression <- simulate_genes(signal, 40)
models <- run_on_design(design, expression, recipe)
has_both <- has_second_response(unlist(models))
models <- models[has_both]
expression <- expression[, has_both]

test_that("heat minus radiation gets both responses, with their signs", {
  expect_gte(mean(has_both), 0.9)
  table <- model.table(models)
  get_slope_signs <- function(env) {
    signs <- function(direction, side) ifelse((direction == "rises") == (side == "above"), 1, -1)
    ifelse(
      table$env == env, signs(table$direction, table$side),
      signs(table$second.direction, table$second.side)
    )
  }
  expect_identical(table$second.env, rev(envs)[match(table$env, envs)])
  expect_identical(get_slope_signs("temperature"), rep(1, nrow(table)))
  expect_identical(get_slope_signs("radiation"), rep(-1, nrow(table)))
  expect_true(all(table$second.p.value <= default_level))
  expect_match(summary(models), "temperature.*radiation|radiation.*temperature")
})

test_that("the prediction is the sum that training fitted", {
  predicted <- prediction.matrix(models, design$attribute, design$weather)
  expect_equal(colSums((expression - predicted)^2), model.table(models)$dev, ignore_attr = TRUE)
  expect_lt(sqrt(mean((predicted - 5 - signal)^2)), 0.2)
  contributions <- compute_term_contributions(models[[1]][[1]], design$attribute, design$weather)
  expect_equal(rowSums(contributions[, -1]) + coef(models)[1, "intercept"], predicted[, 1])
  expect_true(all(coef(models)[, "second.coef.env"] != 0))
})

test_that("a gene with one response or none keeps its model", {
  genes <- simulate_genes(cbind(design$heat, 0)[, rep(1:2, 5)], 10)
  expect_identical(
    drop_origin(run_on_design(design, genes, recipe)),
    drop_origin(run_on_design(design, genes, make.recipe(envs)))
  )
})

test_that("two-factor models survive a file, and are checked", {
  expect_identical(read.models(write.models(models, withr::local_tempfile())), models)
  model <- models[[1]][[1]]
  expect_error(model$dev <- 1, class = "FIT_model_error")
  model@second.params[1] <- -5
  expect_error(predict(model, design$attribute, design$weather), class = "FIT_model_error")
})

test_that("the plot has a curve for each response", {
  panels <- levels(plot(models[[1]])$data$panel)
  expect_length(grep("^Response to (temperature|radiation)", panels), 2)
})

test_that("a recipe that cannot search a second response is refused", {
  expect_error(make.recipe(character(), max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, optim = "none", max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, fit = "fit.lm", max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, max.factors = 3), class = "FIT_argument_error")
})

test_that("both responses may be to the same factor", {
  test_data <- simulate_test_data()
  first <- make_test_model(params = c(60, 0, 0, 0, 0, -Inf), coefs = c(6, numeric(6), 2, 0))
  second <- make_test_model(params = c(1440, 0, 0, 0, 0, -Inf), coefs = c(numeric(7), -3, 0))
  model <- assemble_models(class = "FIT_two_factor_model", lapply(FUN = list, c(
    replace(get_model_slots(first), "p.value", 1e-9),
    list(
      second.env = "temperature", second.response.type = 1, second.params = second@params,
      second.coefs = c(second.coef.env = -3, second.coef.ageEnv = 0),
      second.limits = unbounded_limits[, "response"],
      conditional.p.values = c(temperature = 1e-9, temperature = 1e-6)
    )
  )))[[1]]
  expected <- rowSums(predict_test_data(list(first, second), test_data))
  expect_equal(predict_test_data(model, test_data)[, 1], expected)
  expect_identical(read.models(write.models(model, withr::local_tempfile()))[[1]], model)
  expect_match(summary(model), "temperature in the last 60 min.*temperature in the last 24 hours")
  expect_length(unique(get_layer_data(plot(model), "Line")$PANEL), 3)
  expression <- cbind(a = unname(expected) + withr::with_seed(1, rnorm(120, sd = 0.1)))
  study <- make.study(expression, test_data$attribute, test_data$weather)
  ranking <- rank.genes(model, study)
  expect_equal(ranking$period, c(60, 1440))
  expect_equal(sign(ranking$effect), c(1, -1))
  points <- get_layer_data(plot(model, study, type = "response", env = 2), "Point")
  expect_gt(cor(points$y[points$PANEL == 2], predict_test_data(second, test_data)), 0.9)
  expect_identical(make.recipe("temperature", max.factors = 2)$max.factors, 2)
})
