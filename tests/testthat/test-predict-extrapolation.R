test_data <- make_small_data(3)

test_that("a time of day is flagged if it is far from every training sample", {
  is_night <- test_data$attribute$hour == 22
  night <- within(test_data, {
    attribute <- attribute[is_night, ]
    expression <- expression[is_night, ]
  })
  models <- call_with_data(night, recipe = make.recipe(character()))
  samples <- night$attribute[rep(5, 24), ]
  samples <- transform(samples, time = time + 60 * (0:23 - hour), hour = 0:23)
  model <- models$noise3[[1]]
  expect_identical(model$sampled.hours, 22)
  get_flags <- function(model) c(extrapolated(model, samples, night$weather))
  expect_identical(get_flags(model), 0:23 %in% 2:18)
  stored <- read.models(write.models(model, withr::local_tempfile()))
  expect_identical(get_flags(stored), get_flags(model))
  expect_false(any(get_flags(`attr<-`(model, "sampled.hours", NULL))))
  expect_error(model$sampled.hours <- 24, "sampled.hours", class = "FIT_argument_error")
})

test_that("a new age is flagged in every model, since one age cannot show a trend", {
  is_flagged <- function(coef_index) {
    model <- make_test_model(coefs = replace(numeric(9), coef_index, 1))
    model$limits[, "age"] <- c(0, 1, 2, 3)
    model$time.step <- 30
    all(extrapolated(model, test_data$attribute, test_data$weather))
  }
  expect_identical(vapply(1:9, is_flagged, NA), rep(TRUE, 9))
})
