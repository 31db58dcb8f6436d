test_data <- make_four_gene_data()
test_data$expression <- cbind(test_data$expression, flat = 2, empty = NA)
test_data$attribute$type <- rep(c("a", "b", "c"), 40)
models <- suppressWarnings(call_with_data(test_data, recipe = make_small_recipe()))

path <- withr::local_tempfile()
write_and_read <- function(models) read.models(write.models(models, path))

# The models after `from` has become `to` in their file.
read_edited <- function(from, to) {
  writeLines(sub(from, to, readLines(write.models(models, path))), path)
  read.models(path)
}

test_that("models round-trip identically, with their layout", {
  stages <- init(
    test_data$expression[, 1:2], NULL, test_data$attribute, test_data$weather, make_small_recipe()
  )
  flat <- unlist(models)
  for (input in list(models, models[2], stages, flat, unname(flat), c(flat, flat))) {
    expect_identical(write_and_read(input), input)
  }
  expect_identical(write_and_read(flat[[1]])[[1]], flat[[1]])
})

test_that("every bit of a number and every character of a name is kept", {
  withr::local_seed(1)
  numbers <- Filter(is.finite, readBin(as.raw(sample(0:255, 8000, TRUE)), "double", 1000))
  coefs <- matrix(c(-0, 5e-324, .Machine$double.xmax, 0.1, numbers)[1:900], 9)
  genes <- c("\u7a32 \"{x}\"\n\\", iconv("caf\u00e9", "UTF-8", "latin1"), "NA", "", "100%s")
  input <- new_model_list(
    lapply(1:100, function(i) make_test_model(genes[i %% 5 + 1], coefs = coefs[, i]))
  )
  expect_true(identical(write_and_read(input), input, num.eq = FALSE))
})

test_that("another JSON reader finds what the help describes", {
  skip_if_not_installed("jsonlite")
  file <- jsonlite::read_json(write.models(models, path))
  expect_equal(file[1:3], list(format = "FIT models", version = 3, layout = "genes"))
  parsed <- lapply(file$models, function(model) c(model, file$shared))
  expect_equal(sapply(parsed, `[[`, "gene"), names(models))
  warm <- models$warm[[1]]
  expect_equal(unlist(parsed[[1]]$coefs), warm$coefs)
  expect_equal(unlist(parsed[[1]]$input.sd), warm$input.sd)
  expect_equal(as.numeric(unlist(parsed[[1]]$limits$values)), c(warm$limits))
  expect_identical(parsed[[5]]$limits$values[[1]], "-Inf")
  expect_null(parsed[[1]]$failure)
})

test_that("a file that another program rewrote has the same models", {
  reordered <- read_edited('("intercept":[^,]*),("coef.age":[^,]*)', "\\2,\\1")
  expect_identical(reordered, models)
  expect_identical(read_edited(":([01])[.]0,", ":\\1,"), models)
  lines <- readLines(path)
  with_connection(gzfile(path, "wb"), function(to) writeLines(c("\ufeff", lines), to, "\r\n", TRUE))
  expect_identical(read.models(path), models)
})

test_that("a file that is newer, truncated or corrupt is rejected with the cause", {
  expect_file_error <- function(code, cause) expect_error(code, cause, class = "FIT_file_error")
  expect_file_error(read_edited('"version":3', '"version":4'), "version 4.*Update FIT")
  expect_file_error(read_edited('"p.value"', '"q.value"'), "q.value.*update FIT")
  expect_file_error(read_edited("FIT_model", "FIT_forest"), "FIT_forest")
  expect_file_error(read_edited('"FIT models"', '"other"'), "no file of FIT models")
  expect_file_error(read_edited('"time.step":10', '"time.step":"ten"'), "time.step.* of model 1")
  expect_file_error(
    read_edited('("dim".*"intercept"):[^,]*', "\\1:null"), 'Model 2 \\("dim"\\).*coefs'
  )
  expect_file_error(read_edited('(:"dim".*period"):[^,]*', "\\1:-5"), "dim.*period")
  expect_file_error(read_edited('"double"', '"\\\\u0000"'), "damaged")
  bytes <- read_bytes(write.models(models, path))
  writeBin(bytes[1:1000], path)
  expect_file_error(read.models(path), "cut short")
  expect_file_error(read.models(tempfile()), "no file")
})

test_that("one invalid model is found among many of the same structure", {
  similar_models <- lapply(1:30, function(i) make_test_model(coefs = i + 1:9))
  invalid_values <- list(
    dev = -1, p.value = 2, gene = NA_character_, limits = replace(unbounded_limits, c(1, 4), 2:1),
    coefs = replace(similar_models[[1]]$coefs, 4, Inf), input.sd = -similar_models[[1]]$input.sd,
    response.type = 0, params = replace(similar_models[[1]]$params, 1, 0),
    sigma = replace(missing_sigma, 1, 1)
  )
  for (name in names(invalid_values)) {
    invalid_model <- `attr<-`(similar_models[[17]], name, invalid_values[[name]])
    saveRDS(replace(similar_models, 17, list(invalid_model)), path)
    expect_error(read.models(path), paste0("Model 17.*", name), class = "FIT_file_error")
  }
})

test_that("a write that fails leaves the old file, and nothing else", {
  directory <- withr::local_tempdir()
  path <- write.models(models, file.path(directory, "models.json"))
  expect_error(write.models(list(1), path), class = "FIT_model_error")
  dir.create(file.path(directory, "taken"))
  expect_error(write.models(models, file.path(directory, "taken")), class = "FIT_file_error")
  expect_error(write.models(models, file.path(directory, "no", "such")), class = "FIT_file_error")
  expect_identical(read.models(path), models)
  expect_setequal(dir(directory, all.files = TRUE, no.. = TRUE), c("models.json", "taken"))
})

test_that("RDS and RData files are read too", {
  saveRDS(models, path)
  expect_identical(read.models(path), models)
  save(models, file = path)
  expect_identical(read.models(path), models)
  save(models, test_data, file = path)
  expect_identical(read.models(path, "models"), models)
  expect_error(read.models(path), '"models", "test_data"', class = "FIT_file_error")
  expect_error(read.models(path, "test_data"), "must hold FIT models", class = "FIT_file_error")
})

test_that("the files of every release open, and predict as they did", {
  releases <- dir(test_path("fixtures"), full.names = TRUE)
  read_version <- function(path) sub('.*"version":([0-9]+).*', "\\1", readLines(path, 1))
  versions <- vapply(file.path(releases, "models.json"), read_version, "")
  expect_setequal(as.integer(versions), seq_len(read_version(write.models(models, path))))
  for (release in releases) {
    fixture <- readRDS(file.path(release, "predictions.rds"))
    files <- file.path(release, c("models.json", "models.rds"))
    expect_identical(read.models(files[1]), read.models(files[2]))
    expect_equal(predict_test_data(read.models(files[1]), fixture), fixture$predicted)
    expect_equal(predict_test_data(readRDS(files[2]), fixture), fixture$predicted)
  }
})
