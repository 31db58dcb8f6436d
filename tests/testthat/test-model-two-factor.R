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
  expect_error(make.recipe("wind", max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, optim = "none", max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, fit = "fit.lm", max.factors = 2), class = "FIT_argument_error")
  expect_error(make.recipe(envs, max.factors = 3), class = "FIT_argument_error")
})
