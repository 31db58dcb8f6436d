test_data <- make_four_gene_data()
weights <- make_random_weights(test_data)
unweighted_models <- train_test_data(test_data)
weighted_models <- train_test_data(test_data, weight = weights)

test_that("a model depends neither on the threads, nor on the order or selection of genes", {
  withr::local_seed(6)
  others <- matrix(rnorm(120 * 70), 120, dimnames = list(NULL, paste0("other", 1:70)))
  test_data$expression <- cbind(others, test_data$expression)
  permuted <- subset_test_genes(test_data, sample(74))
  extra_weights <- cbind(others^2, weights)
  extra_weights[, 1:30] <- 1
  for (weight in list(NULL, extra_weights)) {
    expected <- drop_origin(train_test_data(test_data, weight = weight, threads = 1))
    models <- train_test_data(permuted, weight = weight, threads = 2)
    expect_identical(drop_origin(models[names(expected)]), expected)
    selected <- train_test_data(test_data, weight = weight, genes = "dim")
    expect_identical(drop_origin(selected), expected["dim"])
  }
})

test_that("another gene's initial values do not decide which samples are included", {
  params <- lapply(c(warm = 60, dim = 6000, aging = 60, noise = 60), c, numeric(5))
  models <- function(test_data) {
    suppressWarnings(train_test_data(test_data, make_manual_recipe(params)))
  }
  expect_identical(models(subset_test_genes(test_data, "warm")), models(test_data)["warm"])
})

test_that("the order of samples and of weather rows changes nothing", {
  withr::local_seed(7)
  rows <- sample(120)
  shuffled <- subset_test_samples(test_data, rows)
  shuffled$weather <- test_data$weather[sample(nrow(test_data$weather)), ]
  expect_same_fit(
    suppressMessages(train_test_data(shuffled, weight = weights[rows, ])), weighted_models,
    test_data
  )
  recipe <- make_small_recipe(fit = "fit.lm")
  expect_same_fit(
    suppressMessages(train_test_data(shuffled, recipe)), train_test_data(test_data, recipe),
    test_data
  )
})

test_that("a common factor in the weights changes only the deviance", {
  for (factor in c(2, 1e-7, 3e9)) {
    models <- train_test_data(test_data, weight = factor * weights)
    expect_same_fit(models, weighted_models, test_data)
    expect_equal(
      get_slot(models, "dev") / factor, get_slot(weighted_models, "dev"), tolerance = 1e-4
    )
  }
  expect_identical(
    train_test_data(test_data, weight = make.trivial.weights(120, names(unweighted_models))),
    unweighted_models
  )
})

test_that("the values in rows of weight 0 change nothing", {
  weights[seq(1, 120, 6), ] <- 0
  with_outliers <- test_data
  with_outliers$expression[weights == 0] <- c(1e6, -40)
  expect_identical(
    train_test_data(with_outliers, weight = weights), train_test_data(test_data, weight = weights)
  )
})

test_that("a constant added to a gene moves only its intercept", {
  offset_data <- test_data
  offset_data$expression <- test_data$expression + 100
  expect_same_fit(train_test_data(offset_data), unweighted_models, test_data, offset = 100)
  expect_same_fit(
    train_test_data(offset_data, weight = weights), weighted_models, test_data, offset = 100
  )
})

test_that("shifting both time axes changes nothing", {
  for (shift in c(20, -770, 1440e3)) {
    shifted <- test_data
    shifted$attribute$time <- test_data$attribute$time + shift
    shifted$weather$time <- test_data$weather$time + shift
    expect_same_fit(train_test_data(shifted), unweighted_models, test_data)
  }
})

test_that("weights and named samples are matched by name", {
  expect_identical(train_test_data(test_data, weight = weights[, 4:1]), weighted_models)
  test_data$attribute$sample <- paste0("s", 1:120)
  rownames(test_data$expression) <- rownames(weights) <- test_data$attribute$sample
  test_data$expression <- test_data$expression[120:1, ]
  expect_identical(train_test_data(test_data, weight = weights[c(61:120, 1:60), ]), weighted_models)
})

test_that("converted objects, data frames and date-times give the same models", {
  converted <- list(
    expression = convert.expression(test_data$expression, colnames(test_data$expression)),
    attribute = convert.attribute(test_data$attribute),
    weather = convert.weather(test_data$weather, c("temperature", "radiation"))
  )
  expect_identical(train_test_data(converted, weight = convert.weight(weights)), weighted_models)
  start <- as.POSIXct("2008-06-01", "Asia/Tokyo")
  add_dates <- function(table) transform(table, time = start + 60 * time)
  tables <- list(
    expression = as.data.frame(test_data$expression), weather = add_dates(test_data$weather),
    attribute = add_dates(stats::setNames(test_data$attribute[c(1, 7, 8)], c("time", "age", "N8")))
  )
  dated_models <- train_test_data(tables, weight = as.data.frame(weights))
  expect_identical(dated_models$warm$alignment, c(utc.offset = 540, row.shift = 0))
  for (gene in names(dated_models)) dated_models[[gene]]$alignment[["utc.offset"]] <- NA
  expect_identical(dated_models, weighted_models)
})

test_that("training neither reads nor changes R's random state", {
  withr::local_seed(8)
  state <- .Random.seed
  expect_identical(train_test_data(test_data), unweighted_models)
  predict_test_data(unweighted_models, test_data)
  expect_identical(.Random.seed, state)
  rm(".Random.seed", envir = globalenv())
  train_test_data(test_data)
  expect_false(exists(".Random.seed", globalenv()))
})
