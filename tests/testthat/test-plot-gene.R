full_model <- make_test_model(coefs = c(6, 1, -1, 0.5, 1, 0.2, 0, -2, 0.5))
test_data <- simulate_test_data(list(full_model), samples = 40)

test_that("the curves are the response, the gate and the clock, in physical units", {
  model <- make_test_model(params = c(60, 0, 0.5, 1140, 3, 0))
  plot <- plot(model)
  curves <- split(get_layer_data(plot, "Line"), ~PANEL)
  expect_equal(get_layer_data(plot, "Vline")$xintercept, 24.5)
  expect_equal(curves[[1]]$y, -2 * sqrt(2) * pmax(tanh((curves[[1]]$x - 24.5) / 5), 0))
  expect_equal(
    curves[[2]]$y, compute_reference_gate(60 * curves[[2]]$x, c(1140, 3, 0)), tolerance = 1e-6
  )
  expect_equal(curves[[3]]$y, sqrt(2) * sinpi(curves[[3]]$x / 12))
})

test_that("the response to the longest period is drawn", {
  model <- make_test_model(params = c(1e8, 0, 0.5, 727, 20, -2))
  curve <- split(get_layer_data(plot(model), "Line"), ~PANEL)[[1]]
  expect_equal(curve$y, -2 * sqrt(2) * pmax(tanh((curve$x - 24.5) / 5), 0), tolerance = 1e-3)
})

test_that("a response without a gate has no gate panel", {
  plot <- plot(make_test_model(params = c(60, 0, 0.5, 0, 0, -Inf)))
  expect_equal(sub("\n.*", "", levels(plot$data$panel)), c("Response to temperature", "Clock"))
})

test_that("a term that changes with age is drawn at three ages", {
  lines <- get_layer_data(plot(full_model), "Line")
  expect_equal(c(tapply(lines$linetype, lines$PANEL, data.table::uniqueN), use.names = FALSE),
               c(3, 1, 3))
})

test_that("genes without a response are drawn, and failed ones give a classed error", {
  flat <- make_test_model("{a} %s", env = "unexpressed", coefs = c(2, numeric(8)))
  expect_equal(unique(get_layer_data(plot(flat), "Line")$y), 0)
  expect_equal(plot(new_model_list(list(flat)))$labels$title, "{a} %s")
  expect_equal(unique(get_layer_data(plot(flat, NULL, test_data$attribute), "Point")$y), 2)
  expect_error(plot(make_failed_model()), "no sample has a value", class = "FIT_plot_error")
})

test_that("invalid arguments give classed errors", {
  plot_with_data <- function(...) {
    plot(full_model, test_data$expression, test_data$attribute, test_data$weather, ...)
  }
  expect_error(plot_with_data(samples = 41), "40 rows", class = "FIT_argument_error")
  expect_error(plot_with_data(night = 18), class = "FIT_argument_error")
  expect_error(plot(full_model, test_data$expression), class = "FIT_argument_error")
  expect_error(plot(full_model, test_data$attribute, test_data$weather), class = "FIT_error")
  expect_error(plot(full_model, NULL, test_data$attribute), class = "FIT_error")
  expect_error(
    plot(make_test_model("z"), test_data$expression, test_data$attribute, test_data$weather),
    "\"z\""
  )
})
