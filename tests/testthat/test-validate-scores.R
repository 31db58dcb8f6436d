compute_reference_scores <- function(observed, predicted) {
  is_complete <- !is.na(observed + predicted)
  observed <- observed[is_complete]
  errors <- observed - predicted[is_complete]
  c(
    n = sum(is_complete), mse = mean(errors^2), mae = mean(abs(errors)),
    r.squared = 1 - sum(errors^2) / sum((observed - mean(observed))^2),
    correlation = cor(observed, predicted[is_complete])
  )
}

test_that("scores by gene and by sample follow their formulas, with values missing", {
  models <- lapply(1:5, function(i) make_test_model(letters[i], coefs = c(i, sin(i * 1:8))))
  test_data <- simulate_test_data(models, samples = 30)
  test_data$expression[c(3, 40, 41)] <- NA
  predicted <- prediction.matrix(models, test_data$attribute, test_data$weather)
  for (margin in 1:2) {
    by <- c("sample", "gene")[margin]
    scores <- prediction.scores(
      models, test_data$expression[, 5:1], test_data$attribute, test_data$weather, by
    )
    expected <- mapply(
      compute_reference_scores, asplit(test_data$expression, margin), asplit(predicted, margin)
    )
    expect_equal(scores[[by]], dimnames(predicted)[[margin]])
    expect_equal(unname(as.matrix(scores[-1])), unname(t(expected)))
  }
})

test_that("scores that are undefined are NA", {
  constant <- make_test_model(coefs = c(0.1, numeric(8)))
  attribute <- make_numeric_time_samples(1:7000)
  expression <- cbind(a = sin(1:7000), b = 0.1, broken = 1)
  clock <- make_test_model("b", coefs = c(0, 0, 0, 1, numeric(5)))
  scores <- prediction.scores(list(constant, clock, make_failed_model()), expression, attribute)
  expect_identical(scores$correlation, rep(NA_real_, 3))
  expect_identical(is.na(scores$r.squared), c(FALSE, TRUE, TRUE))
  expect_identical(scores$n, c(7000L, 7000L, 0L))
  expect_error(prediction.scores(clock, expression, attribute, by = "day"),
               class = "FIT_argument_error")
})
