clean <- list(
  weather = c(
    "time,temperature,radiation",
    "2024-06-13 11:40:00,21.5,1200.25", "2024-06-13 11:50:00,-1.25,0", "2024-06-13 12:00:00,22,98.5"
  ),
  attribute = c(
    "sample,time,age,type",
    "leaf A,2024-06-13 11:40,35.5,x", "leaf B,2024-06-14 09:10,36,y", "leaf C,2024-06-20 23:50,42,x"
  ),
  expression = c("gene,s1,s2", "Hd1,5.25,-1.5", "nan,1.1,0.4", "Ghd7,3,2.125"),
  weight = c("sample,Hd1,Ghd7", "s1,0.5,2", "s2,1.25,3", "s3,4,0.125")
)

load_content <- function(kind, path, ...) {
  loaded <- suppressMessages(get(paste0("load.", kind))(path, ...))
  if (is.null(loaded$rawdata)) loaded$data else loaded$rawdata
}

test_that("clean files give their values", {
  weather <- load_content("weather", local_text_file(clean$weather))
  expect_equal(weather$time, to_epoch_minutes("2024-06-13 11:40") + c(0, 10, 20))
  expect_equal(weather$radiation, c(1200.25, 0, 98.5))
  expect_equal(load_content("attribute", local_text_file(clean$attribute))$age, c(35.5, 36, 42))
  expect_equal(
    load_content("expression", local_text_file(clean$expression)),
    cbind(Hd1 = c(s1 = 5.25, s2 = -1.5), nan = c(1.1, 0.4), Ghd7 = c(3, 2.125))
  )
  expect_equal(
    load_content("weight", local_text_file(clean$weight)),
    cbind(Hd1 = c(s1 = 0.5, s2 = 1.25, s3 = 4), Ghd7 = c(2, 3, 0.125))
  )
})

test_that("files as people save them give the same result", {
  quote_fields <- function(x) paste0("\"", gsub(",", "\",\"", x), "\"")
  transformations <- list(
    tabs = function(x) chartr(",", "\t", x),
    bars = function(x) chartr(",", "|", x),
    semicolons = function(x) chartr(",", ";", x),
    decimal_commas = function(x) chartr(",.", ";,", x),
    tabs_and_decimal_commas = function(x) chartr(",.", "\t,", x),
    quoted_decimal_commas = function(x) chartr(".", ",", quote_fields(x)),
    quotes = quote_fields,
    spaces = function(x) gsub(",", " , ", x),
    bom = function(x) c(paste0("\ufeff", x[1]), x[-1]),
    crlf = function(x) paste0(x, "\r"),
    title = function(x) c("Trial 7, the 6\" pots; north", "", x),
    padded_title = function(x) c("Trial 7,,", "Version,2,", ",,", x),
    empty_rows = function(x) c("", x[1:2], "", "  ", x[3], gsub("[^,]", "", x[1]), x[4], ""),
    last_separator = function(x) paste0(x, ","),
    last_separator_in_rows = function(x) c(x[1], paste0(x[-1], ",")),
    exponent = function(x) sub("1.25", "1.25E+00", x, fixed = TRUE),
    carriage_returns = function(x) paste(x, collapse = "\r"),
    double_carriage_returns = function(x) paste0(x, "\r\r"),
    comments = function(x) c("# Exported: 2024-07-01", x[1:2], "# paused", x[3:4], "!end"),
    repeated_header = function(x) x[c(1, 2, 1, 3, 4)],
    concatenated_bom = function(x) paste0(c("\ufeff", "", "\ufeff", "", ""), x[c(1, 2, 1, 3, 4)]),
    minus_sign = function(x) sub(",-", ",\u2212", x)
  )
  for (kind in names(clean)) {
    expected <- load_content(kind, local_text_file(clean[[kind]]))
    for (name in names(transformations)) {
      path <- local_text_file(transformations[[name]](clean[[kind]]))
      expect_equal(load_content(kind, path), expected, info = paste(kind, name))
    }
  }
})

test_that("the header is found among other lines above the rows", {
  rows <- c("2024-06-13 11:00:00,1,20.5", "2024-06-13 12:00:00,2,21.5")
  headers <- list(
    units = c("\"Logger\",\"A\",\"B\",\"17\"", "Stamp,RECORD,Temp", "TS,RN,degC", ",,Avg"),
    groups = c(",Plot,Plot", "Stamp,No,Temp"),
    small_table = c("lat,lon,zone", "52.5,13.4,CET", "", "time,no,Temp"),
    block = c("-BEGIN-", "Dates: 06/13/2024, hourly", "Temp  at 2 m", "-END-", "time,no,Temp"),
    comments = c(rep("# a, b, c, d", 5), "time,no,Temp"),
    line_break = c("time,no,\"Temp", "(C)\"")
  )
  for (name in names(headers)) {
    weather <- load.weather(
      local_text_file(c(headers[[name]], rows)), entries = c(temperature = "temp")
    )
    expect_equal(weather$data$temperature, c(20.5, 21.5), info = name)
  }
})

test_that("repeated column names are prefixed with the lines below them", {
  path <- local_text_file(c("time,Temp,Temp", ",,Soil", "0,20,8", "10,21,8"))
  expect_equal(load.weather(path)$entries, c("Temp", "Soil Temp"))
})

test_that("no first row is mistaken for a header", {
  path <- local_text_file(c("gene,101,102", "a,ERR,ERR", "b,1.5,2", "c,3,4", "d,5,6"))
  expect_equal(
    load.expression(path, missing = "ERR")$rawdata,
    cbind(a = c(`101` = NA, `102` = NA), b = c(1.5, 2), c = 3:4, d = 5:6)
  )
  path <- local_text_file(
    c("note,time,age", "\"two", "lines\",2024-06-13 11:40,3", "x,2024-06-14 9:00,4")
  )
  expect_equal(load.attribute(path)$data$age, c(3, 4))
})

test_that("row names are read as R writes them, and keep their leading zeros", {
  values <- cbind(a = c(`007` = 1.5, `008` = 2), b = c(3, 4))
  path <- withr::local_tempfile()
  for (write in list(write.csv, write.csv2, write.table)) {
    write(values, path)
    expect_equal(load.expression(path)$rawdata, values)
    write(values[, 1, drop = FALSE], path)
    expect_equal(load.expression(path)$rawdata, values[, 1, drop = FALSE])
    write(cbind(values, c = NA), path)
    expect_equal(load.expression(path)$rawdata, cbind(values, c = NA))
    write(make_numeric_time_samples(), path)
    expect_equal(load.attribute(path)$data$time, make_numeric_time_samples()$time)
  }
})

test_that("numbers that can be read in two transformations are never guessed", {
  path <- local_text_file(c("time\tlight", "0\t1,250", "10\t980"))
  expect_error(load.weather(path), "\"1,250\".*dec", class = "FIT_value_error")
  expect_equal(load.weather(path, dec = ",")$data$light, c(1.25, 980))
  path <- local_text_file(c("time;wind;light", "0;1,5;1.250", "10;2;980"))
  expect_error(load.weather(path), "\"1.250\"", class = "FIT_file_error")
})

test_that("rows of the wrong length are reported", {
  rows <- sprintf("g%d,1.5,2.5", 1:400)
  for (line in c(2, 3, 300)) {
    with_line <- function(text) append(c("gene,s1,s2", rows), text, line - 1)
    expect_error(
      load.expression(local_text_file(with_line("x,1.5"))), paste("Line", line),
      class = "FIT_file_error"
    )
    expect_error(load.expression(local_text_file(with_line("x,1,5,2.5"))), class = "FIT_file_error")
  }
  path <- local_text_file(c("time,wind", "2024-06-13 11:00,1,5", "2024-06-13 12:00,2,5"))
  expect_error(load.weather(path), "more fields", class = "FIT_file_error")
  expect_error(
    load.expression(local_text_file(c(clean$expression, "End of export"))), "Line 5 .* 1 field,"
  )
  expect_error(load.expression(local_text_file(c(clean$expression, "Total,9.35,1.025"))), "totals")
})

test_that("a sample with no name and no values keeps its row", {
  path <- local_text_file(c("a,b", "1.5,2", "", "NA,NA", ",", "3,4"))
  expect_equal(load.expression(path)$rawdata, cbind(a = c(1.5, NA, 3), b = c(2, NA, 4)))
})

test_that("a logger's rows may end early", {
  path <- local_text_file(c("time,wind,event", "0,1.5,started", "10,2.5", "20,3.5", "30,4.5"))
  expect_equal(load.weather(path)$data$wind, c(1.5, 2.5, 3.5, 4.5))
})

test_that("date-times have a zone only if the file gives one", {
  withr::local_timezone("America/New_York")
  load <- function(zone, ...) {
    load.weather(
      local_text_file(c("time,wind", paste0("2024-06-13T1", 1:2, ":00:00", zone, ",1"))), ...
    )
  }
  expect_equal(load("")$zone, NA)
  expect_equal(load("", tz = "Asia/Tokyo")$data$time[1], to_epoch_minutes("2024-06-13 02:00"))
  expect_equal(load("Z", tz = "Asia/Tokyo")$data$time[1], to_epoch_minutes("2024-06-13 11:00"))
  expect_equal(load("+09:00")$data$time[1], to_epoch_minutes("2024-06-13 02:00"))
  expect_equal(load("+09:00")$zone, 540)

  time <- to_epoch_minutes("2024-06-13") + 60 * 1:300
  text <- format(.POSIXct(60 * time, "Asia/Tokyo"), "%F %T")
  text[300] <- format(.POSIXct(60 * time[300], "UTC"), "%FT%TZ")
  path <- local_text_file(c("time,wind", paste0(text, ",1")))
  expect_equal(load.weather(path, tz = "Asia/Tokyo")$data$time, time)
})

test_that("fread()'s options and type guesses do not change the values", {
  withr::local_options(datatable.logical01 = TRUE, datatable.fread.datatable = FALSE)
  weather <- load_weather_lines(c("time,rain,wind", "0,0,1.5", "10,1,2.5"))
  expect_equal(weather$data$rain, c(0, 1))
  ids <- c(1001:1300, "0007")
  path <- local_text_file(c("sample,time,age", paste0(ids, ",2024-06-13 10:00:00,3")))
  expect_identical(load_content("attribute", path)$sample, ids)
  path <- local_text_file(c("sample,a", "1.1,5.5", "1.10,6.5"))
  expect_identical(rownames(load.expression(path)$rawdata), c("1.1", "1.10"))
})
