# One gene follows both factors, one a clock, and one is unexpressed.
test_data <- simulate_test_data(list(
  make_test_model("both", c(240, 0, -0.5, 0, -5, -1), c(6, 0, 0, 0, 0, 0, 0, 2, 0)),
  make_test_model("sun", c(720, 0, 0, 0, -5, -1), c(numeric(7), 2, 0), "radiation"),
  make_test_model("clock", coefs = c(6, 0, 0, 1, numeric(5)))
))
test_data$expression <- with(
  as.data.frame(test_data$expression), cbind(both = both + sun, clock, flat = 1)
)
ensembles <- new_model_list(train_test_data(test_data, make_small_recipe(fit = "fit.ensemble")))
ensemble <- ensembles$both
columns <- c("share.temperature", "share.radiation")

test_that("tables give each factor's variance proportion beside the top member", {
  mixed <- c(ensembles, list(make_test_model(env = "radiation"), make_failed_model()))
  expected <- rbind(ensemble$shares, ensembles$clock$shares, 0, 0:1, NA)
  for (table in list(model.table(mixed), glance(mixed))) {
    expect_equal(as.matrix(table[columns]), expected, ignore_attr = TRUE)
  }
  expect_equal(as.data.frame(ensemble)$period, ensemble$params[[1]])
  expect_equal(tidy(ensemble)$term, c(names(coef(ensemble)), columns))
  expect_equal(tidy(mixed)$estimate, c(t(cbind(coef(mixed), expected))))
  expect_false(any(columns %in% names(model.table(make_test_model()))))
})

test_that("a sentence gives the proportions in decreasing order, then the top member", {
  ensemble@shares[] <- c(0.3, 0.7)
  top_member <- sub("both", "Its leading model", summary(get_top_member(ensemble))[[1]])
  expect_equal(summary(ensemble)[[1]],
               paste("both follows the weather (radiation 70%, temperature 30%).", top_member))
  expect_output(print(c(ensembles["flat"], ensemble)), "radiation 35%, temperature 15%")
  expect_output(show(ensemble), "ensemble: leading model [0-9]+%")
  ensemble@shares[] <- 0
  expect_match(summary(ensemble), "^both has no significant response to the weather. Its leading")
  expect_equal(summary(ensembles)[["flat"]], "flat is unexpressed.")
})

test_that("an ensemble's panels add up to its own prediction", {
  predicted <- c(predict_test_data(ensemble, test_data))
  points <- get_layer_data(plot(ensemble, NULL, test_data$attribute, test_data$weather), "Point")
  panels <- matrix(points$y, length(predicted))
  expect_equal(panels[, 1], predicted)
  top_member <- predict_reference(ensemble, test_data$attribute, test_data$weather)
  expect_equal(panels[, ncol(panels)], predicted - top_member)
  expect_equal(augment(ensemble, NULL, test_data$attribute, test_data$weather)$.fitted, predicted)
  expect_equal(
    get_layer_data(plot(ensemble), "Line"), get_layer_data(plot(get_top_member(ensemble)), "Line")
  )
})

test_that("the histogram of proportions counts the weather-responsive genes", {
  ensemble@shares[] <- c(0.32, 0.68)
  bars <- get_layer_data(plot(c(ensembles["flat"], ensemble), type = "shares"), "Bar")
  expect_equal(bars$xmin[bars$count > 0], c(0.3, 0.65))
  expect_error(plot(ensembles["flat"], type = "shares"), class = "FIT_plot_error")
})
