true_models <- list(
  make_test_model(
    "heat", params = c(240, 0, 0.2, 727, 20, -2), coefs = c(6, 0, 0, 1, 0, 0, 0, 2, 0)
  ),
  make_test_model("clock", coefs = c(6, 0, 1, 1, 0.5, numeric(4)))
)
test_data <- simulate_test_data(true_models, samples = 150)
models <- call_with_data(test_data, recipe = make.recipe("temperature"))
call_method <- function(method, object, ...) {
  do.call(method, c(list(object, ...), test_data))
}

test_that("with independent noise, most genes' coefficients have the intervals of lm()", {
  clock_models <- lapply(letters[1:9], make_test_model, coefs = c(6, 0, 1, 1, 0.5, numeric(4)))
  data <- simulate_test_data(clock_models, samples = 150)
  is_used <- clock_models[[1]]$coefs != 0
  columns <- build_reference_design(clock_models[[1]], data$attribute, data$weather)[, is_used]
  errors <- vapply(clock_models, FUN.VALUE = 0, function(model) {
    expected <- confint(lm(data$expression[, model$gene] ~ 0 + columns), level = 0.9)
    actual <- with(
      data,
      confint(model, level = 0.9, expression = expression, attribute = attribute, weather = weather)
    )
    expect_equal(colnames(actual), colnames(expected))
    expect_true(all(is.na(actual[-which(is_used), ])))
    max(abs(actual[which(is_used), ] - expected))
  })
  expect_lt(median(errors), 0.002)
})

test_that("correlated noise widens the interval of the intercept", {
  withr::local_seed(1)
  day <- test_data$attribute$time %/% 1440
  test_data$expression[, "clock"] <- test_data$expression[, "clock"] + rnorm(21, sd = 0.5)[day + 1]
  models <- call_with_data(subset_test_genes(test_data, "clock"))
  bounds <- with(
    test_data, confint(models$clock[[1]], "intercept", 0.95, expression, attribute, weather)
  )
  residuals <- with(test_data, residuals(models$clock[[1]], expression, attribute, weather))
  expect_gt(diff(c(bounds)), 1.5 * diff(c(confint(lm(residuals ~ 1)))))
})

test_that("the response has the intervals of rank.genes()", {
  ranking <- call_method(rank.genes, models, verbose = FALSE)
  actual <- call_method(confint, models, c("period", "effect"))
  expect_equal(rownames(actual), c("heat:period", "heat:effect", "clock:period", "clock:effect"))
  expected <- with(
    ranking[1, ], rbind(c(period.lower, period.upper), c(effect.lower, effect.upper))
  )
  expect_equal(unname(actual), rbind(expected, NA, NA))
  expect_equal(rownames(call_method(confint, models$heat[[1]], "coef.env")), "coef.env.temperature")
})

test_that("fitted values and residuals add up to the expression", {
  model <- models$heat[[1]]
  expected <- predict(model, test_data$attribute, test_data$weather)[[1]]
  expect_equal(call_method(fitted, model), setNames(expected, 1:150))
  expect_equal(
    unname(call_method(residuals, model)), unname(test_data$expression[, "heat"] - expected)
  )
  expect_equal(call_method(fitted, models) + call_method(residuals, models), test_data$expression)
})

test_that("a call without data, or with an unknown parameter, gives a classed error", {
  for (method in list(confint, fitted, residuals)) {
    expect_error(method(models), "training data", class = "FIT_argument_error")
    expect_error(method(models$heat[[1]]), "training data", class = "FIT_argument_error")
  }
  expect_error(call_method(confint, models, "slope"), "slope", class = "FIT_argument_error")
})
