test_that("a point is a decimal point, whatever the row numbers are", {
  expect_no_warning(weather <- load_weather_fixture("logger-three-decimals.csv"))
  expect_weather(
    weather, "2024-06-13 10:00", 60,
    `Temp, C` = c(21.25, 22.417, 23.086), `RH, %` = c(61.118, 58.903, 55.274)
  )
})

test_that("points that may separate thousands are an error that `dec` settles", {
  name <- "counts-thousands-points.tsv"
  expect_error(load_expression_fixture(name), "2.210.*dec = ", class = "FIT_file_error")
  expect_equal(unname(load_expression_fixture(name, dec = ",")[, "gA"]), c(1520, 830, 2210))
  expect_equal(unname(load_expression_fixture(name, dec = ".")[, "gA"]), c(1.52, 830, 2.21))
})

test_that("thousands separators are removed where they are certain", {
  load_light <- function(value, ...) {
    load_weather_lines(c("time\tlight", paste0("0\t", value), "10\t2"), ...)$data$light[1]
  }
  for (value in c("1 520.5", "1\u00a0520,5", "1.520,5", "1,520.5", "1'520.5",
                  "\uff11\uff15\uff12\uff10\uff0e\uff15")) {
    expect_equal(load_light(value), 1520.5, info = value)
  }
  expect_equal(load_light("1,520", dec = "."), 1520)
})

test_that("no message advises to discard a value that has digits", {
  for (value in c("21.5 C", "21s", "<0.1", "1,520")) {
    error <- expect_error(convert.weather(data.frame(time = 0:2, wind = c(1, value, 3))), "row 2")
    expect_no_match(conditionMessage(error), "missing")
  }
})
