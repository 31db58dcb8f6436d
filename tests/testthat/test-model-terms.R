test_that("a coefficient's term is found from its name, whatever the factor or genotype", {
  coef_names <- make_coef_names("clock.cos", c("a", "b", "env", "x\ny"))
  expect_identical(get_coef_terms(coef_names), c(
    NA, "age", "genotype", "clock", "clock", "ageClock", "ageClock", "env", "ageEnv", "genotype",
    "genotype"
  ))
  expect_identical(
    drop_factor_suffix(coef_names)[8:10], c("coef.env", "coef.ageEnv", "coef.genotype.env")
  )
})

test_that("the coefficient matrix aligns models of different factors and genotypes", {
  models <- list(
    make_test_model(coefs = 1:9),
    make_test_model(coefs = c(1:9, -20, 20), env = "radiation", type.levels = letters[1:4])
  )
  coefs <- get_coef_matrix(models)
  expect_equal(unname(coefs[, 1:9]), rbind(1:9, c(1, 2, -20, 4:9)))
  expect_equal(coefs[, "coef.ageEnv"], c(9, 9))
})
