study <- local({
  withr::local_seed(1)
  design <- make_small_design()
  samples <- design$attribute
  samples$batch <- rep_len(c("a", "b", "c"), nrow(samples))
  sizes <- round(exp(rnorm(nrow(samples), 13, 0.5)))
  rates <- outer(sizes / 4e5, c(low = 1, middle = 4, high = 300, top = 900))
  counts <- array(rpois(length(rates), rates), dim(rates), dimnames(rates))
  reads <- suppressMessages(convert.counts(counts, samples, sizes, min.count = 0))
  structure(make.study(reads, samples, design$weather), counts = counts)
})
models <- train(study, make_fast_recipe(), threads = 1, verbose = FALSE)
data <- get_training_data(models)

test_that("a gene's diagnostics have its weighted residuals, fitted values and quantiles", {
  fitted <- c(prediction.matrix(models["high"], study$attribute, study$weather))
  residuals <- unname((study$expression[, "high"] - fitted) * sqrt(study$weight[, "high"]))
  plot <- plot_gene_diagnostics(models[["high"]][[1]], data)
  points <- split(get_layer_data(plot, "Point"), ~PANEL)
  expect_equal(points[[1]]$x, fitted)
  expect_equal(points[[1]]$y, residuals / sd(residuals))
  expect_equal(points[[2]]$x[order(residuals)], qnorm(ppoints(length(residuals))))
})

test_that("the correlogram is the mean product over the pairs of each lag within a site", {
  withr::local_seed(1)
  minutes <- 60 * sample(500, 80, replace = TRUE)
  sites <- sample(c("a", "b"), 80, replace = TRUE)
  residuals <- c(scale(sin(minutes / 3000) + rnorm(80, 0, 0.5)))
  pairs <- which(upper.tri(diag(80)) & outer(sites, sites, "=="), arr.ind = TRUE)
  lags <- cut(abs(minutes[pairs[, 1]] - minutes[pairs[, 2]]), c(-1, correlogram_lags))
  products <- split(residuals[pairs[, 1]] * residuals[pairs[, 2]], lags, drop = TRUE)
  correlogram <- compute_correlogram(residuals, minutes, sites)
  expect_equal(correlogram$correlation, unname(sapply(products, mean)))
  expect_equal(correlogram$bound, qnorm(0.975) / sqrt(unname(lengths(products))))
})

test_that("a study's diagnostics have its p-values, zero counts and factors by size and batch", {
  factors <- cbind(log(study$library.size), study$attribute$data$batch == "b")
  attr(models, "training")$latent_factors <- factors
  plot <- plot_study_diagnostics(models, data)
  count_by_bin <- function(x) hist(x, 0:20 / 20, plot = FALSE)$counts
  is_zero <- attr(study, "counts") == 0
  expect_equal(
    get_layer_data(plot, "Col")$y,
    c(count_by_bin(get_slot(unlist(models), "p.value")), count_by_bin(colMeans(is_zero)))
  )
  points <- get_layer_data(plot, "Point")
  expect_equal(points$x, rep(log10(study$library.size), 3))
  expect_equal(points$y, c(rowMeans(is_zero), factors))
  expect_equal(tail(get_layer_data(plot, "Boxplot")$middle, 3), c(0, 1, 0))
  expect_equal(tail(levels(plot$data$panel), 1), "Latent factor 2 by batch")
})

test_that("diagnostics without counts have only the p-values, and a constant gene has none", {
  plain <- make.study(cbind(study$expression, flat = 1), study$attribute, study$weather)
  models <- train(plain, make_fast_recipe(), threads = 1, verbose = FALSE)
  data <- get_training_data(models)
  expect_equal(sum(get_layer_data(plot_study_diagnostics(models, data), "Col")$y), 4)
  expect_error(plot_gene_diagnostics(models[["flat"]][[1]], data), class = "FIT_plot_error")
})

test_that("a study that is passed beside the models gives its zero counts", {
  bare <- new_model_list(as_flat_model_list(models))
  points <- get_layer_data(plot(bare, expression = study, type = "diagnostics"), "Point")
  expect_equal(points$y, unname(rowMeans(attr(study, "counts") == 0)))
})
