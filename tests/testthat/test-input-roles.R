test_that("one message says which column took each role, and names the others", {
  samples <- data.frame(When = "2024-06-13 10:00", age = 1:2, cultivar = c("a", "b"), note = "x")
  messages <- capture_messages(attribute <- convert.attribute(samples))
  expect_match(messages, "time = \"When\", age = \"age\", type = \"cultivar\". Also kept: \"note\"")
  expect_equal(attribute$data$type, factor(c("a", "b")))
  messages <- capture_messages(load.weather(get_input_fixture("dwd-hourly.txt")))
  expect_match(messages, "MESS_DATUM\". Factors: \"TT_TU\", \"RF_TU\". Not used: \"STATIONS_ID\"")
})

test_that("several columns for one role are an error, unless they agree or the layout is fixed", {
  name <- "sheet-type-and-genotype.csv"
  expect_error(load_samples_fixture(name), "\"type\", \"genotype\"", class = "FIT_column_error")
  attribute <- load_samples_fixture(name, columns = c(type = "genotype"))
  expect_equal(attribute$data$type, factor(c("early", "late", "late")))
  samples <- data.frame(time = "2024-06-13 10:00", age = 1, type = 1:0, variety = c("a", "b"))
  expect_equal(suppressMessages(convert.attribute(samples))$data$type, 1:0)
  samples <- cbind(make_numeric_time_samples(), genotype = c("a", "b", "c"))
  expect_equal(expect_silent(convert.attribute(samples))$data$type, c(1, 0, 1))
})

test_that("an explicit planting date replaces a column named age", {
  samples <- data.frame(time = "2024-06-13 10:00", age = 5, Moved = "2024-06-01")
  attribute <- suppressMessages(convert.attribute(samples, columns = c(planting = "Moved")))
  expect_equal(attribute$data$age, 12)
})

test_that("a column in `entries` is a factor, whatever its name", {
  data <- data.frame(date = "2024-06-13", hour = 9:10, min = c(14, 17))
  expect_weather(convert.weather(data, "min"), "2024-06-13 09:00", 60, min = c(14, 17))
})
