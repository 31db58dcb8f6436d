genes <- data.frame(
  weather = rep(c("real", "a", "b"), each = 3), env = "none", fdr = 1,
  p.value = c(0, 0.01, NA, 0.12, 0.52, NA, 0.13, 0.98, NA)
)
result <- new_placebo_test(genes, list(a = NULL, b = NULL), 0.05)

test_that("the histograms show the proportions of the real and of all placebo p-values", {
  bars <- subset(get_layer_data(plot(result), "Bar"), y > 0)
  expect_equal(as.integer(bars$PANEL), c(1, 2, 2, 2))
  expect_equal(bars$xmin, c(0, 0.1, 0.5, 0.95))
  expect_equal(bars$y, c(1, 0.5, 0.25, 0.25))
})

test_that("the Q-Q plot shows each weather's p-values against uniform quantiles", {
  points <- get_layer_data(plot(result, "qq"), "Point")
  expect_equal(10^-points$x, rep(c(0.25, 0.75), 3))
  expect_equal(points$y, -log10(c(1e-20, 0.01, 0.12, 0.52, 0.13, 0.98)))
  result$genes$p.value <- NA
  expect_error(plot(result), class = "FIT_plot_error")
})
