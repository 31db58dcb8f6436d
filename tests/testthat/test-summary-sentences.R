describe_test_model <- function(...) unname(unclass(summary(make_test_model(...))))

test_that("a sentence describes the model's terms", {
  expect_equal(describe_test_model(), paste(
    "a falls when temperature in the last 4 hours was above 24.5, mostly in the evening;",
    "and has a clock that peaks at 06:00."
  ))
  expect_equal(
    describe_test_model(
      params = c(4320, 0, 1, 0, 6, -1.5), coefs = c(numeric(7), 1, 0), response.type = -1
    ),
    "a rises when temperature in the last 3 days was below 17."
  )
  expect_match(
    describe_test_model(params = c(30, 0, 0, 0, 6, -0.8)), "30 min .*, but less so around midday"
  )
  expect_match(
    describe_test_model(coefs = c(numeric(7), 0.1, 1)), "falls in young plants, and rises in old"
  )
  expect_equal(
    describe_test_model(coefs = c(0, -1, 1, 1, -1e-4, 1, 0, 0, 0)),
    paste("a has a clock that peaks at 00:00, changing with age; falls with age;",
          "and differs by genotype.")
  )
})

test_that("constant, unexpressed and failed models have their own sentences", {
  expect_match(describe_test_model(coefs = c(1, numeric(8))), "no effect")
  expect_equal(
    describe_test_model(env = "unexpressed", coefs = c(1, numeric(8))), "a is unexpressed."
  )
  expect_output(show(make_failed_model()), "could not be fitted: no sample has a value")
})

test_that("a summary is named by gene, and prints only its first sentences", {
  genes <- c("{x} %s \\1", letters)
  sentences <- summary(new_model_list(lapply(genes, make_test_model)))
  expect_named(sentences, genes)
  expect_output(print(sentences), "{x} %s \\1 falls", fixed = TRUE)
  expect_output(print(sentences), "and 7 more")
  expect_output(print(sentences[c("y", "z")]), "^y falls")
})
