radiation_model <- make_test_model(
  "b", coefs = c(1, 0, 2, 0, 0, 0, 0, 3, 4), env = "radiation", dev = 7
)
models <- new_model_list(list(a = make_test_model(), b = radiation_model))
test_data <- simulate_test_data(models, samples = 20)

test_that("coef() aligns the coefficients, whatever their factors and genotypes", {
  expect_identical(coef(radiation_model), radiation_model$coefs)
  three_genotypes <- make_test_model("c", coefs = 1:10, type.levels = c("x", "y", "z"))
  coefs <- coef(c(models, list(three_genotypes, make_failed_model())))
  expect_equal(rownames(coefs), c("a", "b", "c", "broken"))
  expect_equal(colnames(coefs)[8:10], c("coef.env", "coef.ageEnv", "coef.genotype.z"))
  expect_equal(unname(coefs[2:4, ]), unname(rbind(c(radiation_model$coefs, 0), 1:10, NA)))
})

test_that("tidy(), glance() and as.data.frame() tabulate one model or many", {
  expect_equal(
    tidy(radiation_model),
    data.frame(
      gene = "b", term = names(radiation_model$coefs), estimate = unname(radiation_model$coefs)
    )
  )
  expect_equal(tidy(models), rbind(tidy(models$a), tidy(radiation_model)))
  expect_equal(glance(c(models, make_failed_model())), data.frame(
    gene = c("a", "b", "broken"), env = c("temperature", "radiation", "failed"), df = c(3, 4, 0),
    deviance = c(NA, 7, NA), p.value = NA_real_
  ))
  expect_identical(as.data.frame(models), model.table(models))
  expect_identical(as.data.frame(radiation_model), model.table(radiation_model))
})

test_that("stats::predict() and augment() give the formulas' values", {
  expected <- lapply(models, predict_reference, test_data$attribute, test_data$weather)
  expect_equal(stats::predict(models, test_data$attribute, test_data$weather), expected)
  expect_equal(
    stats::predict(radiation_model, test_data$attribute, test_data$weather)[[1]], expected$b
  )

  rows <- augment(models, test_data$expression[, 2:1], test_data$attribute, test_data$weather)
  expect_equal(split(rows$.fitted, rows$gene), expected)
  expect_equal(rows$.resid, c(test_data$expression) - rows$.fitted)
  expect_equal(rows$time, rep(test_data$attribute$time, 2))
  unobserved <- augment(
    radiation_model, attribute = test_data$attribute, weather = test_data$weather
  )
  expect_equal(setdiff(names(rows), names(unobserved)), c(".observed", ".resid"))
})
