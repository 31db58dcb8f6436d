test_data <- make_four_gene_data(300)
samples <- test_data$attribute
hour <- samples$hour + samples$min / 60
age <- scale(samples$age)[, 1]
compute_peak <- function(hour) 3 * exp(4 * (cospi((hour - 6) / 12) - 1))
truth <- cbind(
  peak = compute_peak(hour), hump = 2 * exp(-age^2),
  opposite = (samples$type - 0.5) * cospi(hour / 12),
  drifting = exp(-age^2) * 2 * cospi(hour / 6), plain = cospi(hour / 12) + age
)
test_data$expression <- 5 + truth + withr::with_seed(1, rnorm(length(truth), sd = 0.2))
models <- train_test_data(test_data)

test_that("each gene gets its shape and no response, and a plain gene has nine coefficients", {
  table <- model.table(models)
  expect_identical(unique(table$env), "none")
  expected <- c("clockShape", "ageShape|season", "genotypeClock", "ageClockShape|seasonClock")
  expect_true(all(mapply(grepl, expected, table$terms[1:4])))
  expect_length(models$plain$coefs, 9)
  expect_lt(max(colMeans((predict_test_data(models, test_data) - 5 - truth)^2)), 0.01)
})

test_that("shapes predict by their documented formulas, also after a file or an assignment", {
  path <- withr::local_tempfile(fileext = ".json")
  reread <- read.models(write.models(models, path))
  reread$peak$dev <- 1
  expected <- sapply(models, predict_reference, samples, test_data$weather)
  expect_equal(unname(predict_test_data(reread, test_data)), unname(expected), tolerance = 1e-9)
})

test_that("the clock's phase and amplitude describe the whole rhythm", {
  table <- model.table(models$peak)
  expect_lt(abs(table$clock.phase - 6), 0.5)
  expect_equal(table$clock.amplitude, diff(range(compute_peak(0:24))) / 2, tolerance = 0.05)
})

test_that("sites get offsets and no response, and a new site gets their average", {
  add_site <- function(table, site) cbind(table, site)
  warmer <- transform(test_data$weather, temperature = temperature + 8)
  two_sites <- list(
    attribute = rbind(add_site(samples, "north"), add_site(samples, "south")),
    weather = rbind(add_site(test_data$weather, "north"), add_site(warmer, "south")),
    expression = cbind(gene = rep(c(4, 6), each = 300) + withr::with_seed(2, rnorm(600, sd = 0.2)))
  )
  model <- train_test_data(two_sites)$gene
  expect_identical(model.table(model)$terms, "site")
  new_samples <- add_site(samples[c(1, 1, 1), ], c("north", "south", "east"))
  predicted <- prediction.matrix(model, new_samples, test_data$weather)
  expect_equal(c(predicted), c(4, 6, 5), tolerance = 0.01)
})

test_that("samples at one time of day get no gate", {
  noon <- samples[!duplicated(samples$time %/% 1440), ][-1, ]
  noon <- transform(noon, time = time %/% 1440 * 1440 + 720, hour = 12, min = 0)
  model <- make_test_model("warm", c(600, 0, -1, 600, 2, 0), c(8, numeric(6), 6, 0))
  expression <- prediction.matrix(model, noon, test_data$weather)
  expression <- expression + withr::with_seed(3, rnorm(length(expression), sd = 0.05))
  for (fit in c("fit.lasso", "fit.lrt", "fit.ensemble")) {
    models <- train(expression, noon, test_data$weather, make.recipe("temperature", fit = fit))
    table <- model.table(models)
    expect_identical(table[c("env", "gate.phase", "gate.hours")], data.frame(
      env = "temperature", gate.phase = NA_real_, gate.hours = 24
    ))
  }
})

test_that("a recipe without weather trains in stages, saves and cross-validates", {
  recipe <- make.recipe(character())
  four_genes <- make_four_gene_data(300)
  with(four_genes, {
    models <- train(expression, attribute, NULL, recipe)
    expect_identical(unique(model.table(models)$p.value), NA_real_)
    staged <- init(expression, NULL, attribute, weather, recipe)
    staged <- optim(expression, NULL, attribute, weather, recipe, staged)
    expect_identical(fit.models(expression, NULL, attribute, weather, recipe, staged), models)
    expect_identical(read.models(write.models(models, withr::local_tempfile())), models)
    recipes <- list(none = recipe, weather = make_small_recipe())
    scores <- cross.validate(expression, attribute, weather, recipes, verbose = FALSE)$scores
    errors <- scores$mse[scores$gene == "warm"]
    expect_gt(errors[1], 2 * errors[2])
  })
  expect_error(make.recipe(character(), fit = "fit.ensemble"), class = "FIT_argument_error")
})

test_that("the paper's selection is least squares on its terms, with no shapes and no test", {
  recipe <- make_small_recipe(opts = list(fit.lasso = list(selection = "paper")))
  four_genes <- make_four_gene_data()
  models <- train_test_data(four_genes, recipe)
  for (model in models) {
    used <- which(model$coefs != 0)
    expected <- coef(fit_reference_lm(model, four_genes, NULL, used))
    expect_equal(unname(model$coefs[used]), unname(expected))
    expect_identical(model$p.value, NA_real_)
  }
  expect_true(all(models$warm$coefs[c(2, 5, 8)] != 0))
  expect_identical(unname(models$aging$coefs[8:9]), c(0, 0))
})
