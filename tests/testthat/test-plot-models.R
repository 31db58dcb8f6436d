make_clock_model <- function(gene, hour, ...) {
  make_test_model(gene, coefs = c(0, 0, 0, cospi(hour / 12), sinpi(hour / 12), 0, 0, 1, 0), ...)
}
models <- new_model_list(c(
  lapply(paste0("dawn", 1:12), make_clock_model, 5.5),
  lapply(paste0("dusk", 1:24), make_clock_model, 18.5, env = "radiation", response.type = -1),
  make_test_model("flat", coefs = numeric(9)), make_failed_model()
))

test_that("factors, periods and thresholds count the genes", {
  expect_equal(sort(get_layer_data(plot(models), "Bar")$count), c(1, 1, 12, 24))
  get_nonempty_bars <- function(type) {
    subset(get_layer_data(plot(models, type = type), "Bar"), count > 0)
  }
  periods <- get_nonempty_bars("periods")
  expect_setequal(periods$count, c(12, 24))
  expect_true(all(10^periods$xmin <= 240 & 240 <= 10^periods$xmax))
  thresholds <- get_nonempty_bars("thresholds")
  expect_equal(thresholds$x[order(thresholds$count)], c(24.5, 6), tolerance = 0.01)
})

test_that("a wedge's area is its hour's proportion of the phases", {
  get_wedges <- function(...) subset(get_layer_data(plot(models, ...), "Col"), y > 0)
  expect_equal(with(get_wedges(type = "phases"), c(x, y^2)), c(5.5, 18.5, 1 / 3, 2 / 3))
  sets <- list(early = paste0("dawn", 1:12), few = c("dawn1", "dusk1", "flat"))
  expect_equal(with(get_wedges(annotation = sets), c(x, y^2)), c(18.5, 5.5, 1, 1))
  expect_equal(get_wedges(annotation = sets, terms = "few")$y^2, c(11 / 34, 23 / 34, 0.5, 0.5))
  expect_error(get_wedges(annotation = sets, terms = "late"), "late", class = "FIT_argument_error")
  expect_error(get_wedges(annotation = sets["few"]), class = "FIT_plot_error")
})

test_that("empty plot data gives a classed error", {
  for (type in c("periods", "thresholds", "phases")) {
    expect_error(plot(models[37:38], type = type), class = "FIT_plot_error")
  }
  expect_error(plot(models, "phases"), "type", class = "FIT_argument_error")
})

test_that("scores are compared gene by gene", {
  old <- data.frame(gene = letters[1:4], mse = c(1, 10, 100, NA), r.squared = c(-9, 0, 0.5, NA))
  new <- data.frame(gene = letters[4:1], mse = c(5, 1, 1, 10), r.squared = c(0.1, 0.2, 0.3, 0.4))
  plot <- score.plot(old = old, new = new, score = "mse", type = "pairs")
  expect_equal(with(get_layer_data(plot, "Point"), 10^c(x, y)), c(100, 10, 1, 1, 1, 10))
  expect_equal(levels(plot$data$panel), "new\nbetter for 2, worse for 1")
  boxes <- get_layer_data(score.plot(list(old, new)), "Boxplot")
  expect_equal(c(boxes$middle, boxes$ymin[1]), c(0, 0.25, -1))
  expect_error(score.plot(old, type = "pairs"), class = "FIT_plot_error")
  expect_error(score.plot(old, 1:3), class = "FIT_argument_error")
  expect_error(score.plot(), class = "FIT_plot_error")
})

test_that("a cross-validation shows each recipe's scores", {
  recipes <- list(lasso = make_fast_recipe(), all = make_fast_recipe(fit = "fit.lm"))
  result <- call_with_data(make_small_data(3), cross.validate, recipe = recipes, folds = 2)
  r_squared <- matrix(result$scores$r.squared, 3)
  expect_equal(
    get_layer_data(plot(result, "distributions"), "Boxplot")$middle, apply(r_squared, 2, median)
  )
  expect_equal(with(get_layer_data(plot(result), "Point"), c(x, y)), c(r_squared))
  expect_equal(get_layer_data(plot(result, "groups", "mae"), "Col")$y, result$group.scores$mae)
})

test_that("resamples show selection frequencies, and intervals that may cross midnight", {
  result <- call_with_data(make_small_data(3), resample.models, runs = 6)
  for (type in c("factors", "terms")) {
    expect_equal(
      get_layer_data(plot(result, type), "Text")$label, paste0(round(100 * result[[type]]), "%")
    )
  }
  result$intervals[1, make_interval_names("gate.phase")] <- c(6, 5, 7)
  intervals <- result$intervals
  for (type in c("threshold", "gate.phase")) {
    expect_equal(get_layer_data(plot(result, type, "warm1"), "Point")$x, intervals[[type]][1])
  }
  expect_equal(10^get_layer_data(plot(result, "period", "warm1"), "Point")$x, intervals$period[1])
  intervals$period <- log10(intervals$period)
  medians <- unlist(intervals[resampled_parameters], use.names = FALSE)
  expect_equal(get_layer_data(plot(result), "Point")$x, medians[!is.na(medians)])
  result$intervals[2, c("clock.phase.lower", "clock.phase.upper")] <- c(23, 2)
  segments <- get_layer_data(plot(result, "clock.phase", "night2"), "Linerange")
  expect_equal(c(segments$xmin, segments$xmax), c(23, 0, 24, 2))
  expect_error(plot(result, genes = "other"), "other", class = "FIT_gene_error")
})
