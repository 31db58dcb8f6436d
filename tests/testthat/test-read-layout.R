test_that("the layouts of loggers and weather services give their values", {
  expect_weather(
    load_weather_fixture("meter.csv", entries = c(air = "Air Temp")), "2024-06-13 11:45", 15,
    air = c(21.5, 22, 22.5)
  )
  expect_weather(
    load_weather_fixture("eccc.csv"), "2024-06-13 09:00", 60, "Temp (\u00b0C)" = c(21.5, 22.5, 23.5)
  )
  expect_weather(
    load_weather_fixture("ibutton.csv", date.order = "dmy"), "2024-06-13 11:01", 60,
    Value = c(21.5, 22.5, 24)
  )
  weather <- load_weather_fixture("jma-hourly.csv", encoding = "CP932")
  expect_equal(unname(c(weather$data))[[1]], c(20.5, 21.5, 22))
  expect_length(weather$entries, 1)
})

test_that("a header may be a comment below many others, and a footer is skipped", {
  lines <- c(
    rep("# FH : Wind speed, in 0.1 m/s", 300), "# STN,YYYYMMDD,   HH,   FH", "#",
    "  260,20240613,   23,   30", "  260,20240613,   24,   40", "  260,20240614,    1,   50", "",
    "FH: wind speed"
  )
  expect_weather(load_weather_lines(lines), "2024-06-13 23:00", 60, FH = c(30, 40, 50))
  expect_equal(
    load_expression_fixture("series-matrix.txt"),
    cbind(p1 = c(s1 = 5.25, s2 = 6.5, s3 = 7.75), p2 = c(1.5, 2.25, 3.5), p3 = c(9.5, 8.25, 7.5))
  )
})

test_that("a two-line header is joined", {
  entries <- c(temperature = "Temp Out", tmax = "Hi Temp")
  for (header in list(NULL, 1:2)) {
    weather <- load_weather_fixture(
      "davis-two-line-heading.txt", date.order = "dmy", entries = entries, header = header
    )
    expect_weather(
      weather, "2024-06-13 09:00", 30, temperature = c(21.5, 22.5, 23), tmax = c(21.9, 22.8, 23.4)
    )
  }
  lines <- c(
    "\t\tTemp\tHi\tLow", "Date\tTime\tOut\tTemp\tTemp", sprintf("6/13/24\t%d:00\t1\t2\t3", 1:2)
  )
  expect_equal(load_weather_lines(lines)$entries, c("Temp Out", "Hi Temp", "Low Temp"))
})

test_that("weather may have no header", {
  weather <- load_weather_fixture("tomst-no-header.csv", entries = c(temperature = "V6"))
  expect_weather(weather, "2024-06-13 09:00", 15, temperature = c(21.5, 22, 22.5))
  lines <- c("Station 6", "2024,165,9,21", "2024,165,10,22")
  weather <- load_weather_lines(lines, header = c("year", "yday", "hour", "wind"))
  expect_weather(weather, "2024-06-13 09:00", 60, wind = 21:22)
  expect_error(load_weather_lines(lines, header = 0), class = "FIT_argument_error")
})

test_that("a first gene is never taken for the header", {
  for (name in c("htseq-no-header.tsv", "star-reads-per-gene.tab")) {
    expect_error(load_expression_fixture(name), "no header", class = "FIT_file_error")
  }
  values <- load_expression_fixture("htseq-no-header.tsv", header = FALSE)
  expect_equal(values[, "gA"], c(100, 200, 300))
  path <- local_text_file(c("miRNA,101,102", "a,1.5,2", "b,3,4"))
  expect_equal(
    load.expression(path, entries = "b", header = TRUE)$rawdata[, 1], c(`101` = 3, `102` = 4)
  )
  expect_equal(colnames(load_expression_fixture("double-carriage-return.csv")), c("gA", "gB", "gC"))
})

test_that("a gene table's line of units is skipped", {
  path <- local_text_file(c("gene,s1,s2", ",log2,log2", "a,1.5,2", "b,3,4"))
  expect_equal(load.expression(path)$rawdata, cbind(a = c(s1 = 1.5, s2 = 2), b = 3:4))
})

test_that("a table about the station, units in the cells and a legend are skipped", {
  rows <- sprintf("2024-06-13;%d:00;%d", 9:11, 21:23)
  files <- list(
    c("Name;No;From;Height", "Lund;53;2001-01-01;2", "", "Date;Time;Temp", rows),
    c("Id;Zone;Lat", "7;CET;52", "Date;Time;Temp", rows),
    c("No;Date;Time;Temp", "S/N;;;123", paste(1:3, rows, sep = ";")),
    c("Date;Time;Temp", paste(rows, "\u00b0C")),
    c("Date;Time;Temp", rows, "", "Temp: air; at 2 m", "(c) Service; 2001-2024")
  )
  for (lines in files) {
    expect_weather(load_weather_lines(lines), "2024-06-13 09:00", 60, Temp = 21:23)
  }
})

test_that("a quote inside a gene's description does not join fields", {
  lines <- c("ID\tnote\tlength\ts1", "a\t5\" end\t90\t1", "b\tplain\t80\t3", "c\t3\" end\t70\t5")
  counts <- suppressMessages(load.counts(local_text_file(lines)))
  expect_equal(counts[, "s1"], c(a = 1, b = 3, c = 5))
  expect_equal(ncol(counts), 1)
})

test_that("the daily weather of DSSAT and APSIM needs no argument", {
  get_column <- function(name, factor, start = "2024-06-13", ...) {
    weather <- load_weather_fixture(name, ...)
    expect_equal(weather$data$time, to_epoch_minutes(start) + 1440 * 0:2)
    weather$data[[factor]]
  }
  expect_equal(get_column("apsim-tab-in-title.met", "maxt"), c(20.5, 19.5, 22.5))
  expect_equal(get_column("apsim-tab-in-title.met", "maxt", header = 5), c(20.5, 19.5, 22.5))
  expect_equal(get_column("apsim-saved-by-excel.met", "maxt"), c(27, 25.5, 29))
  radiation <- c(21.5, 18, 23.5)
  name <- "dssat-four-digit-year.wth"
  expect_equal(get_column(name, "SRAD"), radiation)
  expect_equal(get_column(name, "SRAD", format = "%Y%j", columns = c(time = "@")), radiation)
  for (format in list(NULL, "%y%j")) {
    expect_equal(get_column("dssat-yyddd.wth", "SRAD", "1960-06-13", format = format), radiation)
  }
})

test_that("a title or a comment chooses neither the header nor the delimiter", {
  weather <- load_weather_fixture("midas-badc.csv", entries = "air_temperature")
  expect_weather(weather, "2024-06-13 09:00", 60, air_temperature = c(21.5, 22.5, 23))
  rows <- c("2024-06-13 21,5 3", "2024-06-14 22,5 4")
  for (title in c("North field station", "# one two three", "! a;b;c")) {
    weather <- load_weather_lines(c(title, "date wind rain", rows))
    expect_weather(weather, "2024-06-13", 1440, wind = c(21.5, 22.5), rain = 3:4)
  }
})

test_that("`skip` covers a title of any length and content", {
  lines <- c(rep("2020-01-01;1;2", 500), "date,wind", "2024-06-13,1", "2024-06-14,2")
  expect_error(load_weather_lines(lines), class = "FIT_error")
  for (header in list(NULL, 501, c("date", "wind"))) {
    weather <- load_weather_lines(lines, skip = 500, header = header)
    expect_weather(weather, "2024-06-13", 1440, wind = 1:2)
  }
  expect_error(load_weather_lines(lines, skip = -1), class = "FIT_argument_error")
  path <- local_text_file(c("x,1,2", "y,3,4", "gene,s1,s2", "a,5,6"))
  expect_equal(c(load.counts(path, skip = 2)), c(5, 6))
})

test_that("a table without a header keeps first rows that have few values", {
  lines <- c("2024-06-13,,,1", "2024-06-14,2,2,2", "2024-06-15,3,3,3", "2024-06-16,4,4,4")
  expect_equal(load_weather_lines(lines, header = FALSE)$data$V4, 1:4)
})

test_that("tabs that only align a header are an error", {
  lines <- c("date\t\twind\train", "2024-06-13\t1\t2", "2024-06-14\t3\t4")
  expect_error(load_weather_lines(lines), "`header`", class = "FIT_file_error")
  expect_equal(load_weather_lines(lines, header = c("date", "wind", "rain"))$data$wind, c(1, 3))
})

test_that("columns of one name are told apart by `header`", {
  name <- "hobo-twin-headings.txt"
  expect_error(load_weather_fixture(name), "3 columns in `header`", class = "FIT_column_error")
  expect_error(load_weather_fixture(name, entries = "Temp"), "`header`", class = "FIT_column_error")
  expect_weather(
    load_weather_fixture(name, header = c("time", "air", "soil")), "2024-06-13 09:00", 60,
    air = c(21.5, 22.5, 23), soil = c(15.5, 15.75, 16)
  )
})

test_that("rare formats are read or named", {
  weather <- follow_advice(load_weather_fixture, "energyplus.epw")
  expect_weather(weather, "2024-06-13 09:00", 60, temperature = c(21.5, 22.5, 23))
  path <- get_input_fixture("counts.mtx")
  expect_error(load.counts(path), "MatrixMarket", class = "FIT_file_error")
  expect_equal(
    load_expression_fixture("annotated.gct", entries = "gA"),
    cbind(gA = c(s1 = 5.25, s2 = 6.5, s3 = 7.75))
  )
})

test_that("a line that starts with # is the header only if it names the columns", {
  lines <- c("Plot: x", "#,Logged,Temp,Host,End", sprintf("%d,2024-06-13 1%d:00,2.5", 1:2, 1:2))
  expect_weather(load_weather_lines(lines), "2024-06-13 11:00", 60, Temp = c(2.5, 2.5))
  path <- local_text_file(c("# made by\tme", "a\t1", "b\t2"))
  expect_equal(colnames(load.counts(path)), basename(path))
  expect_equal(colnames(load.counts(local_text_file(c("#OTU\ts1", "a\t1", "b\t2")))), "s1")
})

test_that("tabs and spaces may be mixed between numbers", {
  lines <- c("year day maxt mint", "2024\t165\t27\t16", "2024 166\t25 17", "End of the data")
  expect_weather(load_weather_lines(lines), "2024-06-13", 1440, maxt = c(27, 25), mint = 16:17)
})
