weather <- withr::with_seed(1, data.frame(time = 1:1500 * 10, temperature = cumsum(rnorm(1500))))
samples <- transform(make_numeric_time_samples(seq(4500, 14500, 170)), type = 0)
expression <- cbind(
  gene = weather$temperature[samples$time / 10] + cos(2 * pi * samples$time / 1440)
)
train_gene <- function(samples, weather, recipe = make.recipe("temperature", fit = "fit.lm")) {
  unlist(train(expression, samples, weather, recipe, verbose = FALSE))[[1]]
}
predict_gene <- function(model, samples, weather) predict(model, samples, weather)[[1]]

test_that("a model reads the same rows however the weather is trimmed", {
  with_zero <- rbind(data.frame(time = 0, temperature = 0), weather)
  weathers <- list(with_zero, weather, weather[-1, ], weather[-(1:7), ])
  for (training_weather in weathers[1:3]) {
    model <- train_gene(samples, training_weather)
    predictions <- lapply(weathers, predict_gene, model = model, samples = samples)
    expect_length(unique(predictions), 1)
    expect_equal(sum((predictions[[1]] - expression)^2), model$dev)
  }
})

test_that("a model that was stored without its alignment keeps the rule of FIT 0.0.6", {
  model <- train_gene(samples, weather)
  stored <- `attr<-`(model, "alignment", NULL)
  both <- predict(list(model, stored), samples, weather[-1, ])
  expect_equal(predict_gene(stored, samples, weather), both[[1]])
  expect_equal(both[[2]], predict_gene(model, transform(samples, time = time - 10), weather))
})

test_that("another time zone is an error unless `tz` confirms it", {
  add_dates <- function(table, zone) {
    table$time <- .POSIXct(60 * (to_epoch_minutes("2024-06-01", "Asia/Tokyo") + table$time), zone)
    table[intersect(c("time", "age", "temperature"), names(table))]
  }
  withr::local_timezone("Asia/Tokyo")
  model <- train_gene(add_dates(samples, ""), add_dates(weather, ""))
  expected <- predict_gene(model, add_dates(samples, ""), add_dates(weather, ""))
  path <- withr::local_tempfile()
  model <- read.models(write.models(model, path))[[1]]
  withr::local_timezone("Europe/London")
  for (zone in c("", "UTC")) {
    dated <- add_dates(samples, zone)
    dated_weather <- add_dates(weather, zone)
    expect_error(predict(model, dated, dated_weather), "UTC\\+09:00", class = "FIT_zone_error")
    confirmed <- suppressMessages(convert.attribute(dated, tz = "UTC+09:00"))
    expect_equal(predict_gene(model, confirmed, dated_weather), expected)
  }
  elsewhere <- predict_gene(model, convert.attribute(dated, tz = "UTC"), dated_weather)
  expect_gt(max(abs(elsewhere - expected)), 1)
})

test_that("a model's factor must have its exact name, which cannot be none", {
  model <- train_gene(samples, weather)
  soil <- stats::setNames(weather, c("time", "temperature.soil"))
  expect_error(predict(model, samples, soil), "no \"temperature\"", class = "FIT_factor_error")
  expect_error(train_gene(samples, soil), "no \"temperature\"", class = "FIT_factor_error")
  none <- stats::setNames(weather, c("time", "none"))
  expect_error(train_gene(samples, none, NULL), "Rename", class = "FIT_factor_error")
  expect_error(make.recipe("none"), class = "FIT_argument_error")
})

test_that("a message gives the longest period if the weather limits it", {
  samples$time <- samples$time - 4200
  samples$hour <- samples$time %% 1440 %/% 60
  expect_message(
    expect_warning(train_gene(samples, weather), "5 of 59 samples"), "period searched is 19.2 h",
    class = "FIT_period_message"
  )
})
