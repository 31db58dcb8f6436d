full_model <- make_test_model(coefs = c(6, 1, -1, 0.5, 1, 0.2, 0, -2, 0.5))
test_data <- simulate_test_data(list(full_model), samples = 40)

test_that("over time, the panels hold the data, the prediction and each term", {
  points <- get_layer_data(
    plot(full_model, test_data$expression, test_data$attribute, test_data$weather), "Point"
  )
  is_observed <- points$colour != plot_colours[["red"]]
  expect_equal(points$y[is_observed], c(test_data$expression))
  expect_equal(as.integer(factor(points$shape[is_observed])) - 1, test_data$attribute$type)
  columns <- build_reference_design(full_model, test_data$attribute, test_data$weather)
  compute_contribution <- function(indices) {
    c(columns[, indices, drop = FALSE] %*% full_model$coefs[indices])
  }
  expect_equal(
    unname(split(points$y[!is_observed], points$PANEL[!is_observed], drop = TRUE)),
    lapply(list(1:9, 2, 3, 4:5, 6:7, 8, 9), compute_contribution)
  )
})

test_that("the weather panel has the reading at each sample's position, and the threshold", {
  plot <- plot(full_model, NULL, test_data$attribute, test_data$weather)
  x <- split(get_layer_data(plot, "Point"), ~PANEL)[[1]]$x
  line <- get_layer_data(plot, "Path")
  expected <- with(test_data, weather$temperature[match(attribute$time, weather$time)])
  expect_equal(approx(line$x, line$y, x, ties = mean)$y, expected)
  expect_equal(get_layer_data(plot, "Hline")$yintercept, 24.5)
})

test_that("samples without weather or a value leave gaps", {
  test_data$weather <- test_data$weather[test_data$weather$time > test_data$attribute$time[5], ]
  test_data$expression[10] <- NA
  expect_warning(
    plot <- plot(full_model, test_data$expression, test_data$attribute, test_data$weather),
    class = "FIT_coverage_warning"
  )
  expect_false(anyNA(get_layer_data(plot, "Line")$y))
})
