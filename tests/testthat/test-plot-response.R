true_model <- make_test_model(
  params = c(240, 0, 0.2, 727, 20, -2), coefs = c(6, 0, 0, 1, 0, 0, 0, 2, 0)
)
test_data <- simulate_test_data(list(true_model), samples = 150)
plot_test_response <- function(model, ...) {
  plot(model, test_data$expression, test_data$attribute, test_data$weather, type = "response", ...)
}

test_that("the points are the partial residuals, and the curve spans the readings", {
  plot <- plot_test_response(true_model)
  points <- split(get_layer_data(plot, "Point"), ~PANEL)
  windows <- sapply(test_data$attribute$time, function(end) {
    with(test_data$weather, temperature[time >= end - 240 & time < end])
  })
  term <- 2 * sqrt(2) * colMeans(pmax(tanh((windows - 23) / 5), 0))
  other_terms <- 6 + sqrt(2) * cospi(test_data$attribute$time / 720)
  expect_equal(points[[2]]$x, term)
  expect_equal(points[[2]]$y, c(test_data$expression) - other_terms)
  expect_equal(points[[1]]$x, colMeans(windows))
  expect_equal(range(split(get_layer_data(plot, "Line"), ~PANEL)[[1]]$x), range(windows))
  expect_equal(nrow(get_layer_data(plot_test_response(true_model, samples = 1:10), "Point")), 20)
})

test_that("the band contains the true curve, also for a model without the term", {
  for (level in c(0.002, 1e-300)) {
    recipe <- make.recipe("temperature", opts = list(fit.lasso = list(level = level)))
    models <- call_with_data(test_data, recipe = recipe)
    band <- split(get_layer_data(plot_test_response(models), "Ribbon"), ~PANEL)[[1]]
    truth <- 2 * sqrt(2) * pmax(tanh((band$x - 23) / 5), 0)
    truth <- truth + median((band$ymin + band$ymax) / 2 - truth)
    expect_gt(mean(band$ymin <= truth & truth <= band$ymax), 0.8)
    expect_lt(median(band$ymax - band$ymin), 0.5)
  }
})

test_that("a gene without a factor, or a call without expression, gives a classed error", {
  flat <- make_test_model(env = "unexpressed", coefs = c(2, numeric(8)))
  expect_error(plot_test_response(flat), class = "FIT_plot_error")
  expect_error(plot(true_model, type = "response"), "training data", class = "FIT_argument_error")
})
