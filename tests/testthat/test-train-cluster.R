# Genes that scatter around a few profiles.
simulate_grouped_genes <- function(genes, groups, noise, samples = 30) {
  centres <- matrix(rnorm(samples * groups), samples)
  values <- centres[, rep_len(seq_len(groups), genes)] + noise * rnorm(samples * genes)
  `colnames<-`(values, paste0("g", seq_len(genes)))
}

test_that("the exemplars are apcluster's", {
  skip_if_not_installed("apcluster")
  withr::local_seed(1)
  for (i in 1:8) {
    values <- simulate_grouped_genes(sample(60:200, 1), sample(2:12, 1), noise = runif(1, 0.3, 3))
    quantile <- c(0.5, 0.1, 0, 0.8)[i %% 4 + 1]
    absolute <- i > 5
    similarities <- if (absolute) abs(cor(values)) else cor(values)
    expected <- apcluster::apcluster(similarities, q = quantile)
    clusters <- cluster.genes(values, quantile, absolute, threads = 1)
    expect_equal(match(clusters$cluster, clusters$cluster), match(expected@idx, expected@idx))
    # In a cluster of two, apcluster breaks the tie at random.
    is_pair <- tabulate(clusters$cluster)[clusters$cluster] == 2
    expect_equal(clusters$exemplar[!is_pair], colnames(values)[expected@idx][!is_pair])
    expect_equal(clusters$correlation, cor(values)[cbind(clusters$gene, clusters$exemplar)])
  }
})

test_that("clusters do not depend on the thread count", {
  withr::local_seed(2)
  values <- simulate_grouped_genes(600, 40, noise = 2)
  clusters <- cluster.genes(values, threads = 1)
  expect_identical(cluster.genes(values, threads = 2), clusters)
  expect_false(is.unsorted(rev(tabulate(clusters$cluster))))
})

test_that("genes beyond the limit join their nearest exemplar", {
  withr::local_seed(3)
  values <- simulate_grouped_genes(200, 5, noise = 1)
  clusters <- cluster.genes(values, max.genes = 70, threads = 1)
  most_variable <- sort(order(-apply(values, 2, sd))[1:70])
  expect_equal(
    clusters$exemplar[most_variable], cluster.genes(values[, most_variable], threads = 1)$exemplar
  )
  exemplars <- unique(clusters$exemplar)
  expect_equal(clusters$exemplar, exemplars[max.col(cor(values, values[, exemplars]), "first")])
})

test_that("constant, missing, repeated and single genes are handled", {
  withr::local_seed(4)
  values <- simulate_grouped_genes(4, 4, noise = 0)[, rep(1:4, each = 2)]
  colnames(values) <- letters[1:8]
  values <- cbind(values, flat = 0.1, empty = NA)
  values[1, 1] <- NA
  expect_silent(clusters <- cluster.genes(values, quantile = 0.8, threads = 1))
  expect_equal(match(clusters$cluster, clusters$cluster)[1:8], rep(c(1, 3, 5, 7), each = 2))
  expect_equal(clusters$cluster[9:10], c(NA_integer_, NA))
  expect_equal(cluster.genes(values[, 2, drop = FALSE])$exemplar, "b")
  expect_equal(cluster.genes(values[, 9:10])$exemplar, c(NA_character_, NA))
  expect_equal(nrow(cluster.genes(values[, 2:3], threads = 1)), 2)
  expect_error(cluster.genes(unname(values)), class = "FIT_gene_error")
})

test_that("cluster initial values fit as well as the grid, and stage by stage", {
  make_warm_model <- function(i) {
    coefs <- c(6, i, 0, 1, 0, 0, 0, 3 * (-1)^i, 0)
    make_test_model(paste0("warm", i), c(240, 0, -0.5, 0, -5, -1), coefs)
  }
  make_bright_model <- function(i) {
    make_test_model(
      paste0("bright", i), c(720, 0, 0, 600, -5, -1), c(numeric(7), 9, 0), "radiation"
    )
  }
  test_data <- simulate_test_data(c(lapply(1:5, make_warm_model), lapply(1:5, make_bright_model)))
  test_data$expression <- cbind(test_data$expression, flat = 1)
  data <- list(test_data$expression, test_data$attribute, test_data$weather)
  recipe <- make.recipe(c("temperature", "radiation"), init = "cluster")
  models <- do.call(train, c(data, list(recipe, threads = 1)))
  table <- model.table(models)
  expect_equal(table$env, rep(c("temperature", "radiation", "unexpressed"), c(5, 5, 1)))
  expect_lt(sum(table$dev), 1.1 * sum(model.table(do.call(train, c(data, threads = 1)))$dev))
  expect_equal(models$warm1[[1]]$log, c("cluster", "lm", "fit.lasso"))

  data <- c(append(data, list(NULL), 1), list(recipe), threads = 1)
  staged <- do.call(init, data)
  expect_named(staged$warm1, recipe$envs, ignore.order = TRUE)
  for (stage in c(optim, fit.models)) staged <- do.call(stage, c(data, list(models = staged)))
  expect_equal(model.table(staged), table)
})

test_that("training from exemplars warns once of samples that lack weather", {
  test_data <- make_small_data()
  test_data$weather <- subset(test_data$weather, time > test_data$attribute$time[1] - 300)
  recipe <- make_fast_recipe(init = "cluster")
  warnings <- capture_warnings(call_with_data(test_data, recipe = recipe))
  expect_length(grep("left out", warnings), 1)
})
