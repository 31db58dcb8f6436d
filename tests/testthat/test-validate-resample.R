test_data <- make_small_data(3)
resampled <- call_with_data(test_data, resample.models, runs = 12)

test_that("a run is train() on half of the days", {
  by_day <- rowsum(resampled$draws, test_data$attribute$age)
  expect_setequal(by_day, c(0, 6))
  expect_equal(unname(colSums(by_day > 0)), rep(6, 12))
  table <- model.table(call_with_data(subset_test_samples(test_data, resampled$draws[, 5] == 1)))
  columns <- c("gene", "env", "side", "period", "threshold", "gate.phase", "clock.phase")
  expect_equal(resampled$runs[13:15, columns], table[columns], ignore_attr = TRUE, tolerance = 0)
})

test_that("a bootstrap run weighs each day by its draws", {
  result <- call_with_data(test_data, resample.models, runs = 1, method = "bootstrap")
  counts <- result$draws[, 1]
  expect_equal(c(sum(counts), max(counts) > 1), c(72, TRUE))
  weight <- matrix(counts[counts > 0], sum(counts > 0), 3)
  table <- model.table(call_with_data(subset_test_samples(test_data, counts > 0), weight = weight))
  expect_identical(result$runs$clock.phase, table$clock.phase)
})

test_that("draws are uniform, and depend on the seed and the run alone", {
  withr::local_seed(1)
  state <- .Random.seed
  expect_identical(
    call_with_data(test_data, resample.models, runs = 2)$draws, resampled$draws[, 1:2]
  )
  expect_identical(.Random.seed, state)
  for (method in c("subsample", "bootstrap")) {
    draws <- draw_samples(factor(1:10), 2000, method, 0.5, seed = 7)
    expect_gt(chisq.test(rowSums(draws))$p.value, 0.001)
    expect_false(all(draws == draw_samples(factor(1:10), 2000, method, 0.5, seed = 8)))
  }
})

test_that("the summary recovers each gene's true terms", {
  expect_equal(resampled$intervals$env, c("temperature", "none", "none"))
  expect_equal(resampled$factors[, "temperature"], c(warm1 = 1, night2 = 0, noise3 = 0))
  expect_equal(resampled$terms["night2", "clock"], 1)
  warm <- resampled$runs[resampled$runs$gene == "warm1", ]
  expect_equal(
    unlist(resampled$intervals[1, c("period", "period.lower", "period.upper")], use.names = FALSE),
    quantile(warm$period, c(0.5, 0.05, 0.95), names = FALSE)
  )
  night <- resampled$intervals[2, ]
  expect_lt((night$clock.phase.upper - night$clock.phase.lower) %% 24, 1)
  expect_output(print(resampled), "12 runs of 3 genes.*temperature 1, none 2")
})

test_that("quantiles by group are quantile()'s, and those of hours wrap at midnight", {
  x <- withr::with_seed(1, rnorm(30))
  group <- factor(rep_len(c(3, 1, 1, 4), 30), 1:4)
  expect_equal(
    compute_group_quantiles(x, group, 0.1)[[1]], as.vector(tapply(x, group, quantile, 0.1))
  )
  expect_equal(
    unlist(compute_circular_quantiles(c(23, 1, 0.5), factor(c(1, 1, 1)), 0:2 / 2)), c(23, 0.5, 1)
  )
})

test_that("a gene that fails is reported, and has NA frequencies", {
  test_data$expression[, 2] <- NA
  expect_warning(
    result <- call_with_data(test_data, resample.models, runs = 2), "night2",
    class = "FIT_gene_warning"
  )
  expect_equal(result$runs$env[c(2, 5)], c("failed", "failed"))
  expect_equal(rowSums(result$factors), c(warm1 = 1, night2 = NA, noise3 = 1))
})

test_that("other genes and other seeds combine", {
  resample_genes <- function(genes, seed) {
    # `fit.lm` learns nothing from the other genes.
    call_with_data(
      subset_test_genes(test_data, genes), resample.models,
      recipe = make_fast_recipe(fit = "fit.lm"), runs = 2, seed = seed
    )
  }
  combined <- resample_genes(1:3, 1)
  expect_identical(c(resample_genes(1, 1), resample_genes(2:3, 1))[1:3], combined[1:3])
  expect_equal(c(combined, resample_genes(1:3, 2))$runs$run, rep(1:4, each = 3))
  expect_error(c(combined, combined), "seed", class = "FIT_gene_error")
  expect_error(c(combined, 1), class = "FIT_argument_error")
})

test_that("a fraction, run count or seed out of range gives a classed error", {
  for (
    invalid in list(list(fraction = 1), list(fraction = 0.01), list(runs = 1e6), list(seed = -1))
  ) {
    arguments <- c(list(test_data, resample.models), invalid)
    expect_error(do.call(call_with_data, arguments), class = "FIT_argument_error")
  }
})
