test_data <- make_small_data(3)

test_that("each fold is train() on the other days, then a prediction", {
  weight <- withr::with_seed(1, array(runif(216, 0.5, 2), c(72, 3)))
  result <- call_with_data(test_data, cross.validate, weight = weight, folds = 3)
  fold <- (match(test_data$attribute$age, unique(test_data$attribute$age)) - 1) %% 3 + 1
  expect_equal(result$samples$fold, fold)
  for (test_rows in split(1:72, fold)) {
    models <- call_with_data(
      subset_test_samples(test_data, -test_rows), weight = weight[-test_rows, ]
    )
    predicted <- prediction.matrix(models, test_data$attribute[test_rows, ], test_data$weather)
    expect_identical(unname(result$predictions[[1]][test_rows, ]), unname(predicted))
  }
  errors <- test_data$expression - result$predictions[[1]]
  expect_equal(result$scores$mse, unname(colMeans(errors^2)))
  expect_equal(result$group.scores$mae[2], mean(abs(errors[7:12, ])))
  expect_equal(levels(result$samples$group)[1:2], c("2008-06-05", "2008-06-08"))
})

test_that("recipes are compared on the values that all of them predict", {
  test_data$expression[1, 1] <- NA
  weight <- replace(array(1, c(72, 3)), 2, 0)
  recipes <- list(selected = make_fast_recipe(), make_fast_recipe(fit = "fit.lm"))
  result <- call_with_data(test_data, cross.validate, recipe = recipes, weight = weight, folds = 2)
  expect_equal(result$scores$recipe, rep(c("selected", "fit.lm"), each = 3))
  expect_equal(result$scores$n, rep(c(70, 72, 72), 2))
  expect_lt(result$scores$mse[3], result$scores$mse[6])
  expect_output(print(result), "3 genes: 12 groups by day, in 2 folds.*genes best")
})

test_that("any columns or labels make the groups", {
  by_month <- call_with_data(test_data, cross.validate, by = "month", folds = Inf)
  expect_equal(by_month$samples$fold, test_data$attribute$month - 5)
  labelled <- call_with_data(
    test_data, cross.validate, by = c("a", "b")[test_data$attribute$month - 5]
  )
  expect_identical(labelled$predictions, by_month$predictions)
  crossed <- call_with_data(test_data, cross.validate, by = c("month", "type"), folds = 2)
  expect_equal(levels(crossed$samples$group), c("6 0", "6 1", "7 0", "7 1"))

  expect_error(call_with_data(test_data, cross.validate, by = "year"), class = "FIT_group_error")
  expect_error(
    call_with_data(test_data, cross.validate, by = c(NA, 2:72)), "row 1", class = "FIT_group_error"
  )
  expect_error(
    call_with_data(test_data, cross.validate, by = "site"), "month", class = "FIT_argument_error"
  )
  expect_error(call_with_data(test_data, cross.validate, folds = 1), class = "FIT_argument_error")
})

test_that("a genotype that only the held-out fold has is NA, with one warning", {
  test_data$attribute$type <- replace(c("a", "b")[test_data$attribute$type + 1], 1:2, "rare")
  expect_warning(
    result <- call_with_data(test_data, cross.validate, folds = 2), "2 samples",
    class = "FIT_coverage_warning"
  )
  expect_equal(which(is.na(result$predictions[[1]][, 1])), 1:2)
  expect_error(call_with_data(test_data, cross.validate, by = "type"), class = "FIT_coverage_error")
})

test_that("samples without weather are named once, by the user's rows", {
  test_data$weather <- test_data$weather[test_data$weather$time < 37 * 1440, ]
  warnings <- capture_warnings(result <- call_with_data(test_data, cross.validate, folds = 12))
  expect_length(warnings, 2)
  expect_match(warnings, "67, 68")
  expect_equal(result$scores$n, c(66, 72, 72))
})

test_that("results for different genes combine into that of all", {
  # `fit.lm` learns nothing from the other genes.
  recipe <- make_fast_recipe(fit = "fit.lm")
  validate_genes <- function(genes) {
    call_with_data(subset_test_genes(test_data, genes), cross.validate, recipe = recipe, folds = 2)
  }
  expect_identical(c(validate_genes(1), validate_genes(2:3)), validate_genes(1:3))
  expect_error(c(validate_genes(1), validate_genes(1)), class = "FIT_gene_error")
  expect_error(
    c(validate_genes(1), call_with_data(test_data, cross.validate, folds = 3)),
    "same recipes and folds"
  )
})

test_that("hour 24 is held out with the next day, under its date", {
  test_data <- make_small_data(1)
  test_data$attribute[6, c("time", "day", "hour")] <- list(6 * 1440, 6, 24)
  groups <- call_with_data(test_data, cross.validate, folds = 2)$samples$group
  expect_equal(as.character(groups[5:6]), c("2008-06-05", "2008-06-07"))
})
