# Four genes with known answers, which the tests of training share.
make_four_gene_data <- function(samples = 120, ...) {
  simulate_test_data(samples = samples, ..., models = list(
    make_test_model("warm", c(240, 0, 0, 600, -5, -0.5), c(8, 0.5, 0, 0, 1, 0, 0, 3, 0)),
    make_test_model("dim", c(600, 0, -0.5, 720, -5, -0.5), c(5, 0, 1, 0, 0, 0, 0, -8, 0),
      env = "radiation", response.type = -1
    ),
    make_test_model("aging", coefs = c(6, 0, 0, 1, 0, 2, 0, 0, 0)),
    make_test_model("noise", coefs = c(4, numeric(8)))
  ))
}

make_small_grid <- function(periods = c(60, 240, 720)) {
  make_axes <- function(thresholds) list(periods, 0, thresholds, c(0, 480, 960), -5, c(-0.5, 0.5))
  stats::setNames(
    c(make_axes(c(19, 24)), make_axes(c(2, 12))), make_param_names(c("temperature", "radiation"))
  )
}

make_small_recipe <- function(envs = c("temperature", "radiation"), ..., grid = make_small_grid()) {
  make.recipe(envs, init.data = grid, ...)
}

make_manual_recipe <- function(params, ..., optim = "none", fit = "fit.lm") {
  make.recipe("temperature", "manual", optim, fit, list(params = params, ...))
}

# A plain list of models, named by gene.
train_test_data <- function(test_data, recipe = make_small_recipe(), ...) {
  models <- unclass(
    unlist(train(test_data$expression, test_data$attribute, test_data$weather, recipe, ...))
  )
  stats::setNames(models, get_slot(models, "gene"))
}

get_slot <- function(models, name) sapply(models, function(model) model[[name]])

predict_test_data <- function(models, test_data) {
  prediction.matrix(models, test_data$attribute, test_data$weather)
}

subset_test_samples <- function(test_data, rows) {
  test_data$attribute <- test_data$attribute[rows, , drop = FALSE]
  test_data$expression <- test_data$expression[rows, , drop = FALSE]
  test_data
}

subset_test_genes <- function(test_data, genes) {
  test_data$expression <- test_data$expression[, genes, drop = FALSE]
  test_data
}

make_random_weights <- function(test_data) {
  withr::local_seed(2)
  weights <- exp(stats::rnorm(length(test_data$expression)))
  matrix(weights, nrow(test_data$expression), dimnames = list(NULL, colnames(test_data$expression)))
}

# The same terms and, to 1e-4, the same fitted values.
expect_same_fit <- function(models, expected, test_data, offset = 0) {
  list_terms <- function(models) lapply(models, function(model) model$coefs != 0)
  expect_identical(list_terms(models), list_terms(expected))
  errors <- predict_test_data(models, test_data) - offset - predict_test_data(expected, test_data)
  expect_lt(max(abs(errors)), 1e-4)
}

# The value of `code`, which gives one warning and no more.
expect_one_warning <- function(code, regexp, class) {
  expect_warning(expect_warning(value <- code, regexp, class = class), NA)
  value
}
