test_data <- make_small_data()
weight <- make_random_weights(test_data)
test_data$attribute$plot <- c("a", "b")
study <- with(test_data, make.study(expression, attribute, weather, weight))
recipe <- make_fast_recipe()
models <- train(study, recipe)
separate <- call_with_data(test_data, weight = weight)

test_that("a study has the matched tables and the other columns of the sample table", {
  expect_identical(study$expression, test_data$expression)
  expect_identical(study$weight, weight)
  expect_identical(study$attribute$data$plot, rep(c("a", "b"), 36))
  expect_output(print(study), "72 samples x 6 genes, with weights.*plot.*temperature")
  selected <- with(test_data, make.study(expression, attribute, weather, weight, genes = 3:2))
  expect_identical(selected$weight, weight[, 3:2])
  expect_error(make.study(study$expression, study$attribute), "weather", class = "FIT_error")
  study$expression <- study$expression[-1, ]
  expect_error(train(study), "no longer match", class = "FIT_input_error")
})

test_that("a study of counts has their library sizes and their zeros", {
  withr::local_seed(1)
  counts <- matrix(rpois(72 * 120, 1:120 / 10), 72, byrow = TRUE)
  colnames(counts) <- paste0("g", 1:120)
  sizes <- seq(1e5, 1e6, length.out = 72)
  reads <- convert.counts(counts, test_data$attribute, sizes, min.count = 0)
  study <- make.study(reads, test_data$attribute, test_data$weather)
  expect_equal(study$library.size, sizes)
  expect_equal(study$zero.share, list(sample = rowMeans(counts == 0), gene = colMeans(counts == 0)))
})

test_that("a study stands for the three tables, and the next positional argument follows them", {
  expect_identical(as_flat_model_list(models), as_flat_model_list(separate))
  forward <- function(...) train(...)
  expect_identical(forward(study, recipe, NULL, 0.01, verbose = FALSE), models)
  expect_identical(train(rec = recipe, expression = study), models)
  expect_identical(train(models), models)
  expect_identical(fit.models(study, recipe, optim(study, recipe, init(study, recipe))), models)
  expected <- with(test_data, prediction.intervals(models, attribute, weather, 0.5))
  expect_identical(prediction.intervals(models, study, 0.5), expected)
  expect_identical(stats::predict(separate, study), predict(models))
  expect_identical(
    prediction.scores(separate, study, "sample"), prediction.scores(models, by = "sample")
  )
  expect_error(train(test_data$expression), "`attribute` is missing", class = "FIT_argument_error")
  expect_error(predict(separate), "Pass a study", class = "FIT_argument_error")
  expect_error(predict(models, test_data$attribute), "weather", class = "FIT_error")
  expect_error(train(study, weather = test_data$weather), "already", class = "FIT_argument_error")
  expect_error(rank.genes(models, study, NULL, 0.1, 3), "too many", class = "FIT_argument_error")
})

test_that("models from a study need no data", {
  expect_identical(
    rank.genes(models),
    with(test_data, rank.genes(separate, expression, attribute, weather, weight = weight))
  )
  expect_identical(confint(models[1]), confint(separate[1], expression = study))
  expect_equal(unname(fitted(models) + residuals(models)), unname(study$expression))
  expect_identical(augment(models), augment(separate, study))
  expect_identical(compare.groups(models, "plot"), compare.groups(study, "plot", recipe))
  expect_identical(cross.validate(models, folds = 2), cross.validate(study, recipe, folds = 2))
  expect_identical(run.placebo.test(models, runs = 1), run.placebo.test(study, recipe, runs = 1))
  expect_error(rank.genes(separate), "training data", class = "FIT_argument_error")
  expect_error(cross.validate(separate), "training data", class = "FIT_argument_error")
})

test_that("plot() takes a gene of a list, with the study that it keeps", {
  get_points <- function(plot) get_layer_data(plot, "Point")
  expected <- with(test_data, plot(separate$warm4, expression, attribute, weather, 1:30))
  expect_equal(get_points(plot(models, "warm4", samples = 1:30)), get_points(expected))
  expect_equal(get_points(plot(unlist(models), gene = 4, samples = 1:30)), get_points(expected))
  expect_equal(get_points(plot(separate, "warm4", study, 1:30)), get_points(expected))
  expect_equal(nrow(get_points(plot(models, "warm4", type = "response"))), 2 * 72)
  expect_equal(
    get_layer_data(plot(models, 4, type = "curves"), "Line"),
    get_layer_data(plot(separate, 4), "Line")
  )
  expect_equal(nrow(get_points(plot(models, "warm4", type = "diagnostics"))), 3 * 72)
  expect_equal(
    plot(separate, study, type = "diagnostics")$data, plot(models, type = "diagnostics")$data
  )
  expect_error(plot(separate, 4, type = "diagnostics"), "training data", class = "FIT_error")
  expect_error(plot(models, "unknown"), "unknown", class = "FIT_gene_error")
  expect_error(plot(models[[1]], type = "qq"), "`type` must be one of", class = "FIT_error")
  expect_error(plot(models, type = "response"), "needs a gene", class = "FIT_argument_error")
})

test_that("the latent factors are kept with the study, and can be limited", {
  expect_identical(nrow(latent.factors(unlist(models[2:3]))), 72L)
  expect_identical(ncol(latent.factors(train(study, make_fast_recipe(latent.factors = FALSE)))), 0L)
  expect_error(latent.factors(separate), "train\\(study\\)", class = "FIT_argument_error")
  data <- list(
    is_included = c(TRUE, FALSE, TRUE), pooled_state = list(test = list(latent_factors = 1:4))
  )
  expect_equal(get_latent_factors(data), rbind(c(1, 3), NA, c(2, 4)))
  get_limit <- function(x) get_max_latent_factor_count(make_fast_recipe(latent.factors = x))
  expect_identical(vapply(list(TRUE, FALSE, 3), get_limit, 0), c(Inf, 0, 3))
  expect_error(get_limit(NA), "latent.factors", class = "FIT_argument_error")
})

test_that("only lists that were trained from a study hold it, and hold it once", {
  count_copies <- function(x) {
    length(grepRaw(writeBin(study$expression[1:4], raw(), endian = "big"), serialize(x, NULL),
                   fixed = TRUE, all = TRUE))
  }
  holders <- list(models, models[2:3], unlist(models), c(models[1:2], models[3:6]))
  expect_identical(vapply(holders, count_copies, 0L), rep(1L, 4))
  expect_identical(holders[[4]], models)
  path <- withr::local_tempfile()
  saveRDS(models, path)
  expect_identical(read.models(path), models)
  from_file <- read.models(write.models(models, withr::local_tempfile()))
  others <- list(separate, models[[1]], unlist(models)[[1]], from_file)
  expect_identical(vapply(others, count_copies, 0L), integer(4))
  expect_identical(from_file, separate)
})

test_that("other data than the training data is an error", {
  expect_refusal <- function(regexp, ..., weights = weight, models = separate) {
    changed <- replace(test_data, ...names(), list(...))
    expect_error(
      with(changed, rank.genes(models, expression, attribute, weather, weight = weights)), regexp,
      class = "FIT_data_error"
    )
  }
  expression <- replace(test_data$expression, 5, test_data$expression[5] + 0.01)
  expect_refusal("expression of \"warm1\" differs", expression = expression)
  expect_refusal("warm1", expression = expression, models = separate[[1]][[1]])
  expect_refusal("expression", expression = test_data$expression[72:1, ])
  expect_refusal("`weight` is missing", weights = NULL, weather = test_data$weather)
  expect_refusal("weights of", weights = 2 * weight, weather = test_data$weather)
  expect_refusal("genotypes", attribute = transform(test_data$attribute, type = 1 - type))
  reversed <- transform(test_data$weather, temperature = rev(temperature))
  expect_refusal("temperature", weather = reversed)
  expect_refusal("they used 72", weather = test_data$weather[-(1:300), ])
})

test_that("the training data is accepted in another order and with rounding errors", {
  reversed <- subset_test_samples(test_data, 72:1)
  data <- with(reversed, get_training_data(
    separate[2], expression * (1 + 1e-13), attribute, weather, weight[72:1, ]
  ))
  expect_identical(dim(data$expression), c(72L, 1L))
})

test_that("the training data has the recipe and the samples of the training", {
  weather <- test_data$weather
  weather$radiation <- replace(rev(weather$temperature), 180:200, NA)
  recipe <- make_small_recipe(gate.open.min = 100 / 3, opts = list(fit.lasso = list(level = 0.01)))
  study <- make.study(study$expression, study$attribute, convert.weather(weather, max.gap = 0))
  expect_warning(models <- train(study, recipe), "4 of 72", class = "FIT_coverage_warning")
  data <- expect_silent(get_training_data(models[1]))
  expect_identical(data$study_rows, 5:72)
  expect_identical(data$recipe, replace(recipe, "time.step", 30L))
})

test_that("an unknown name in a list of models is an error", {
  expect_error(models[["unknown"]], "unknown", class = "FIT_gene_error")
  expect_error(models[c("warm1", "unknown")], "unknown", class = "FIT_gene_error")
  expect_error(unlist(models)$warm, "warm", class = "FIT_gene_error")
  expect_null(models[[1]][["radiation"]])
})

test_that("the stages in turn make the decision of train(), which needs every gene's p-value", {
  recipe <- make_small_recipe("temperature", opts = list(fit.lasso = list(level = 0, fdr = 0.5)))
  models <- train(study, recipe)
  table <- model.table(models)
  expect_identical(table$env != "none", p.adjust(table$p.value, "BH") <= 0.5)
  expect_identical(fit.models(study, recipe, optim(study, recipe, init(study, recipe))), models)
  withr::local_options(FIT.chunk.size = 1)
  expect_identical(train(study, recipe, verbose = FALSE), models)
})
