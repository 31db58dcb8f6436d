example_file <- function(name) system.file("extdata", name, package = "FIT")

test_that("the example files hold what scripts for FIT 0.0.6 read", {
  weather <- load.weather(example_file("train.weather"), "weather")
  expect_equal(range(weather$data$time), c(10, 203040))
  expect_equal(load.weather(example_file("prediction.weather"), "weather")$entries, weather.entries)
  later <- load.expression(example_file("prediction.expression"), "log.cpm")
  expect_equal(later$entries, sprintf("gene%d", 1:5))
  expression <- example.data()$expression
  expect_equal(load.expression(example_file("rna-seq"), "log.cpm")$rawdata, expression)
  weight <- load.weight(example_file("rna-seq"), "weights")$rawdata
  expect_equal(dimnames(weight), dimnames(expression))
})

test_that("models of the example's first season predict its second", {
  field <- example.data()
  later <- example.data("prediction")
  models <- train(field$expression, field$attribute, field$weather)
  predicted <- prediction.matrix(models, later$attribute, later$weather)
  expect_gt(min(diag(stats::cor(predicted, later$expression))), 0.7)
})

test_that("the example data load in a multibyte locale other than UTF-8", {
  skip_on_cran()
  directory <- withr::local_tempdir()
  arguments <- c("-i", "ja_JP", "-f", "EUC-JP", shQuote(file.path(directory, "ja_JP.eucJP")))
  skip_if(Sys.which("localedef") == "" || system2("localedef", arguments, FALSE, FALSE) != 0)
  path <- file.path(directory, "data.rds")
  code <- sprintf("cat(l10n_info()$codeset); saveRDS(FIT::example.data(), %s)", deparse(path))
  output <- run_r_process(code, env = c(LOCPATH = directory, LC_ALL = "ja_JP.eucJP"))
  expect_identical(output, "EUC-JP")
  expect_identical(readRDS(path), example.data())
})
