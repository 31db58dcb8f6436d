test_data <- make_small_data(3)

make_random_recipe <- function() {
  make_fast_recipe(
    init = sample_one("gridsearch", "gridsearch", "cluster"), optim = sample_one("none", "lm"),
    fit = sample(fit_methods, 1), gate.open.min = sample_one(0, 1440, 1e6)
  )
}

# Uses models in all the ways that users do, and gives their predictions.
use_models <- function(models, test_data) {
  utils::capture.output(print(models), print(summary(models)), model.table(models))
  prediction.scores(models, test_data$expression, test_data$attribute, test_data$weather)
  extrapolated(models, test_data$attribute, test_data$weather)
  path <- withr::local_tempfile()
  restored <- tryCatch(read.models(write.models(models, path)), FIT_error = function(error) {
    stop("the file does not open: ", conditionMessage(error))
  })
  predict_test_data(restored, test_data)
}

test_that("degenerate designs train and predict", {
  expect_finite_or_classed_error(function() {
    mutated <- make_degenerate_data(test_data)
    use_models(
      call_with_data(mutated, recipe = make_random_recipe(), weight = mutated$weight), mutated
    )
  })
})

test_that("degenerate designs are cross-validated and resampled", {
  expect_finite_or_classed_error(function() {
    mutated <- make_degenerate_data(test_data)
    call_with_mutated <- function(...) {
      call_with_data(mutated, ..., recipe = make_random_recipe(), weight = mutated$weight)
    }
    result <- sample_one(
      call_with_mutated(cross.validate, folds = 2, by = sample_one("day", "sample", "type")),
      call_with_mutated(resample.models, runs = 2, method = sample_one("subsample", "bootstrap"))
    )
    utils::capture.output(print(result))
    result[names(result) %in% c("predictions", "terms")]
  })
})

add_edge_values <- function(typical) {
  signs <- sample(c(-1, 1), 9, TRUE, c(1, 2))
  edge_values <- signs * c(0, 1, 1e-300, 1e-9, 0.5, 40, 750, 1e8, 1e300)
  ifelse(stats::runif(length(typical)) < 0.3, sample(edge_values, length(typical), TRUE), typical)
}

make_extreme_params <- function() add_edge_values(c(240, 0, 0.5, 600, 1, 0))

test_that("models with extreme parameters predict", {
  expect_finite_or_classed_error(function() {
    model <- make.model(
      "warm1", "temperature", 30, params = make_extreme_params(), coefs = stats::rnorm(9),
      response.type = sample_one(-1, 1), input.mean = c(age = 50, temperature = 22),
      input.sd = c(age = 10, temperature = sample_one(4, 4, 0, 1e-300, 1e300))
    )
    use_models(new_model_list(list(model)), test_data)
  })
})

test_that("extreme initial values and grids train", {
  expect_finite_or_classed_error(function() {
    grid <- stats::setNames(Map(c, make_extreme_params(), 60), make_param_names("temperature"))
    start <- sample_one(
      list("manual", list(params = make_extreme_params())), list("gridsearch", grid)
    )
    recipe <- make.recipe(
      "temperature", start[[1]], sample_one("none", "lm", "lasso"), sample(fit_methods, 1),
      start[[2]],
      opts = list(lm = list(maxit = sample_one(0, 1, 40)), lasso = list(maxit = 8))
    )
    use_models(call_with_data(subset_test_genes(test_data, 1), recipe = recipe), test_data)
  })
})

# The predictions of those of a file's models that it does not mark as failed.
predict_from_file <- function(path) {
  models <- unlist(read.models(path))
  utils::capture.output(print(models), print(summary(models)), model.table(models))
  predict_test_data(models, test_data)[, get_slot(models, "env") != "failed"]
}

models <- do.call(c, lapply(fit_methods, function(fit) {
  unlist(call_with_data(test_data, recipe = make_fast_recipe(fit = fit)))
}))

# Most corruptions must be rejected, but some leave a valid file.
expect_read_or_rejected <- function(case) expect_finite_or_classed_error(case, min_completed = 0.1)

test_that("files with corrupt bytes are read or rejected", {
  path <- withr::local_tempfile()
  bytes <- read_bytes(write.models(models, path))
  expect_read_or_rejected(function() {
    index <- sample(length(bytes), 1)
    writeBin(con = path, sample_one(
      bytes[seq_len(index)], bytes[-index], replace(bytes, index, as.raw(sample(0:255, 1))),
      replace(bytes, index, charToRaw(sample_one("9", "e", "-"))),
      append(bytes, bytes[index], index)
    ))
    predict_from_file(path)
  })
})

test_that("files with corrupt values are read or rejected", {
  path <- withr::local_tempfile()
  text <- paste(readLines(write.models(models, path)), collapse = "\n")
  value <- '(?<=[:,[])(-?[0-9][0-9.e-]*|null|"[^"]*"(?!:)|\\[[^][]*\\])'
  matches <- gregexpr(value, text, perl = TRUE)
  edge_values <- c(
    "null", "0", "-1", "3", "1e9", "1e308", '"Inf"', '"NaN"', '""', '"age"', '"failed"', "[]", "{}",
    "[1,2]", '["a",null]', "true", '"\\u0000"', '{"dim":[-1,9],"values":[1]}'
  )
  expect_read_or_rejected(function() {
    values <- regmatches(text, matches)[[1]]
    regmatches(text, matches) <- list(
      replace(values, sample(length(values), 1), sample(edge_values, 1))
    )
    writeLines(text, path)
    predict_from_file(path)
  })
})

test_that("saved objects with corrupt slots are read or rejected", {
  path <- withr::local_tempfile()
  expect_read_or_rejected(function() {
    i <- sample(length(models), 1)
    name <- sample(methods::slotNames(models[[i]]), 1)
    value <- attr(models[[i]], name)
    attr(models[[i]], name) <- sample_one(
      NULL, value[-1], rev(value), unname(value), as.list(value), replace(value, 1, NA), "a", sum
    )
    saveRDS(models, path)
    predict_from_file(path)
  })
})
