shapes <- list(
  dose = c(240, -5, 0, 0, 0, -Inf), switch = c(240, 7, 0, 0, 0, -Inf),
  cosine = c(240, -5, -0.5, 480, -5, -1 + 1e-9), rectangle = c(720, -5, -0.5, 480, 7, 0.3)
)
responses <- Map(make_test_model, names(shapes), shapes, list(c(8, 0, 0, 0, 0, 0, 0, 3, 0)))
test_data <- simulate_test_data(samples = 200, noise = 0.1, c(responses, list(
  make_test_model("clock", coefs = c(6, 0.5, 0, 0.6, 0.8, 1.5, 1.2, 0, 0)),
  make_test_model("noise", coefs = c(4, numeric(8)))
)))
models <- train_test_data(test_data, make_small_recipe(fit = "fit.lrt"))

test_that("each shape of response and gate is identified", {
  get_amplitudes <- function(params) unname(params[c(2, 5)])
  actual <- lapply(models[names(shapes)], function(model) get_amplitudes(model$params))
  expect_identical(actual, lapply(shapes, get_amplitudes))
})

test_that("the tests keep the true terms and no others", {
  terms <- apply(get_term_matrix(models), 1, function(has) names(which(has)), simplify = FALSE)
  expect_identical(terms, c(rep(list("env"), 4), list(c("age", "clock", "ageClock"), character())))
})

test_that("both clock terms have the one phase that nls() finds", {
  model <- models$clock
  data <- list(
    y = test_data$expression[, "clock"],
    d = standardise_input(test_data$attribute$age, model, "age"),
    angle = 2 * pi * (test_data$attribute$hour + test_data$attribute$min / 60) / 24
  )
  fit <- nls(y ~ a + b * d + (c + e * d) * cos(angle - phase), data,
    start = list(a = 6, b = 0, c = 1, e = 1, phase = 1)
  )
  phases <- unname(atan(model$coefs[c(5, 7)] / model$coefs[c(4, 6)]))
  expect_equal(phases[1], phases[2])
  expect_lt(abs(phases[1] - coef(fit)[["phase"]]), 2 * pi / 1440)
  expect_equal(model$dev, deviance(fit), tolerance = 1e-3)
})

test_that("dev matches the reference predictions", {
  expected <- sapply(models, predict_reference, test_data$attribute, test_data$weather)
  expect_equal(
    colSums((expected - test_data$expression)^2), get_slot(models, "dev"), tolerance = 1e-6
  )
})
