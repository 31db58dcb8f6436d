test_that("the layout of FIT 0.0.6 is kept, in any order and among other columns", {
  samples <- make_numeric_time_samples()
  attribute <- convert.attribute(cbind(note = "x", rev(samples)))
  expect_equal(attribute$data[names(samples)], samples)
  expect_equal(attribute$data$times.of.day, c(600, 660, 150))
  expect_equal(attribute[["entries"]], c("age", "type"))
  expect_equal(attribute$startDate, as.POSIXct("2008-06-01", "UTC"))
  expect_identical(convert.attribute(attribute), attribute)
})

test_that("`sample` picks and orders rows", {
  samples <- cbind(make_numeric_time_samples(), sample = c("a", "b", "c"))
  for (sample in list(c(3, 1), c("c", "a"))) {
    expect_equal(convert.attribute(samples, sample)$data$time, c(3030, 600))
    expect_equal(convert.attribute(convert.attribute(samples), sample)$data$time, c(3030, 600))
  }
  expect_equal(convert.attribute(samples, c(FALSE, TRUE, FALSE))$data$time, 2100)
  for (sample in list(4, "d", TRUE, c(-1, 2), list(1))) {
    expect_error(convert.attribute(samples, sample), "3 rows", class = "FIT_argument_error")
  }
})

test_that("the genotype may be N8, text, a factor or absent", {
  samples <- make_numeric_time_samples()[-8]
  get_types <- function(...) convert.attribute(cbind(samples, ...))$data$type
  expect_equal(get_types(N8 = c(1, 0, 1)), c(1, 0, 1))
  expect_equal(
    get_types(Genotype = c("wt ", "B", "a")), factor(c("wt", "B", "a"), c("B", "a", "wt"))
  )
  type_factor <- factor(c("1", "0", "1"), c("1", "0"))
  expect_equal(get_types(type = type_factor), type_factor)
  expect_equal(get_types(), c(0, 0, 0))
  expect_warning(get_types(type = c("Col", "col", "Ler")), "\"col\"", class = "FIT_type_warning")
})

test_that("age is counted from a planting date", {
  samples <- data.frame(time = c("2024-06-13 00:10", "2024-06-13 23:50"), Sown = "31 May 2024")
  expect_equal(convert.attribute(samples)$data$age, c(13, 13))
  expect_equal(convert.attribute(samples, tz = "Europe/Berlin")$data$age, c(13, 13))
  samples$Sown <- as.Date(c("2024-06-01", "2024-06-14"))
  expect_error(convert.attribute(samples), "row 2", class = "FIT_value_error")
})

test_that("hour 24 and minute 60 are accepted", {
  samples <- transform(make_numeric_time_samples(c(1440, 600)), hour = c(24, 9), min = c(0, 60))
  expect_equal(expect_silent(convert.attribute(samples))$data$times.of.day, c(0, 600))
})

test_that("hours that disagree with the time get a warning, unless all do alike", {
  samples <- make_numeric_time_samples(seq(60, 600, 60))
  expect_silent(convert.attribute(transform(samples, hour = hour + 9)))
  samples$hour[4] <- samples$hour[4] + 9
  expect_warning(convert.attribute(samples), "9 h in row 4", class = "FIT_clock_warning")
})

test_that("what a sample lacks is named", {
  samples <- make_numeric_time_samples()
  for (column in c("time", "hour", "age", "type")) {
    samples_with_gap <- samples
    samples_with_gap[2, column] <- NA
    expect_error(convert.attribute(samples_with_gap), paste0(column, ".*row 2"))
  }
  names(samples)[7] <- "DAS"
  expect_error(convert.attribute(samples), "planting", class = "FIT_column_error")
  names(samples)[7] <- "age"
  expect_error(convert.attribute(samples[c("time", "age")]), "time of day")
  expect_message(convert.attribute(data.frame(time = "2024-06-13", age = 1)), "time of day")
  expect_error(convert.attribute(transform(samples, age = -999)), class = "FIT_missing_code_error")
  expect_error(convert.attribute("samples.csv"), "data frame", class = "FIT_input_error")
})

test_that("the rows of converted data can be converted again", {
  samples <- data.frame(time = c("2024-01-13 10:00", "2024-06-13 10:00"), age = 1:2)
  attribute <- convert.attribute(samples, tz = "Europe/Berlin")
  expect_equal(convert.attribute(attribute$data[2, ]), convert.attribute(attribute, 2))
  expect_error(convert.attribute(attribute, tz = "UTC"), "`tz`", class = "FIT_argument_error")
})

test_that("attributes print as a summary in local time", {
  samples <- data.frame(time = "2024-06-13 10:00", age = 1)
  attribute <- convert.attribute(samples, tz = "Europe/Berlin")
  expect_output(print(attribute), "1 sample\n.*2024-06-13 10:00, Europe/Berlin")
})

test_that("whole-number genotype codes are levels, apart from 0 and 1", {
  get_types <- function(type) convert.attribute(replace(make_numeric_time_samples(), "type", type))
  expect_equal(get_types(list(c(10, 2, 1)))$data$type, factor(c(10, 2, 1)))
  expect_equal(get_types(list(c(0, 0.5, 1)))$data$type, c(0, 0.5, 1))
  expect_equal(levels(get_types(list(c("null", "wt", "null")))$data$type), c("null", "wt"))
})

test_that("genotypes and sites match whatever their Unicode form or declared encoding", {
  types <- load_samples_fixture("sheet-fullwidth.csv")$data$type
  expect_equal(types, factor(c("WT", "WT", "Caf\u00e9", "Caf\u00e9")))
  sites <- c("Caf\u00e9", "Cafe\u0301", "\u3064\u304f\u3070")
  Encoding(sites) <- "unknown"
  samples <- transform(make_numeric_time_samples(c(0, 10, 10)), site = sites, type = sites)
  weather <- data.frame(site = sites[c(2, 2, 3, 3)], time = c(0, 10), temperature = 1:4)
  expect_equal(get_aligned_temperature(align_tables(samples, weather)), c(1, 2, 4))
  weather$site[1] <- sites[1]
  expect_equal(get_aligned_temperature(align_tables(samples, weather)), c(1, 2, 4))
})

test_that("only a column of numbers or dates may hold an unnamed age", {
  expect_equal(load_samples_fixture("sheet-dates-no-age.csv")$data$age, c(0, 0, 0))
  for (values in list(30:31, c("30 d", "31 d"), "2024-05-01")) {
    samples <- data.frame(time = c("2024-06-13 10:00", "2024-06-14 10:00"), Days = values)
    expect_error(convert.attribute(samples), "need an age", class = "FIT_column_error")
  }
  samples$Days <- 30:31
  expect_equal(follow_advice(convert.attribute, samples)$data$age, 30:31)
})
