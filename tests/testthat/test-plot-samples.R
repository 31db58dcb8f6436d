test_that("the plot of a check marks a suspect in the panel of its reason alone", {
  fixture <- get_attribute_fixture()
  fixture$attribute$age[3] <- 62
  checks <- check.samples(fixture$models, fixture$expression, fixture$attribute, fixture$weather)
  suspects <- ggplot2::layer_data(plot(checks), 3)
  expect_equal(suspects[c("x", "y")], data.frame(x = 62, y = checks$age.estimate[3]))
  expect_equal(nrow(ggplot2::layer_data(plot(checks[1:2, ]), 2)), 8)
})

test_that("the plot of estimates has a point for each sample", {
  fixture <- get_attribute_fixture()
  estimates <- estimate.attributes(fixture$models, fixture$expression[1:5, ])
  expect_equal(ggplot2::layer_data(plot(estimates), 3)$x, estimates$time.of.day)
  expect_error(plot(estimates[0, ]), class = "FIT_plot_error")
})
