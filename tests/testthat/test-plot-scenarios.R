test_data <- simulate_test_data()
models <- list(make_test_model("heat"), make_test_model("flat", coefs = c(6, 0, 0, 1, numeric(5))))
compare_days <- function(weathers = make_test_scenarios(test_data$weather), ...) {
  compare.scenarios(models, weathers, 0, days = 5:14, ..., threads = 1)
}
result <- compare_days()
heat <- result$predictions[, "heat", ]

test_that("curves show each day's mean and range", {
  plot <- plot(result, genes = "heat")
  expect_equal(get_layer_data(plot, "Line")$y, colMeans(matrix(heat, 24)))
  expect_equal(get_layer_data(plot, "Ribbon")$ymax, apply(matrix(heat, 24), 2, max))
  daily <- plot(compare_days(resolution = "day"), genes = "heat")
  expect_equal(get_layer_data(daily, "Line")$y, colMeans(matrix(heat, 24)))
})

test_that("heat maps show each day and hour, about the baseline", {
  plot <- plot(result, "heatmap", "heat")
  expect_equal(plot$data$deviation, c(heat) - mean(heat[, 1]))
  expect_equal(get_layer_data(plot, "Tile")$y, rep(0:23, 20))
  expect_equal(plot(result, "differences")$data$deviation, c(heat[, 2] - heat[, 1], numeric(240)))
})

test_that("changes are drawn from the largest", {
  points <- get_layer_data(plot(result, "changes"), "Point")
  expect_equal(points$x[order(-points$y)], result$changes$change)
})

test_that("a plot that the result cannot give is a classed error", {
  expect_error(plot(compare_days(resolution = "day"), "heatmap"), "hour", class = "FIT_plot_error")
  expect_error(plot(compare_days(list(a = test_data$weather)), "changes"), class = "FIT_plot_error")
  expect_error(plot(result, genes = "absent"), "absent", class = "FIT_gene_error")
})
