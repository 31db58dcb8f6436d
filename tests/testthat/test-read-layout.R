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
