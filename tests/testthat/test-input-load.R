values <- cbind(a = c(1.5, -2, NA), b = c(4, 5, 6))

test_that("RData, RDS and dput() files load without an extension", {
  path <- withr::local_tempfile()
  writers <- list(
    function(x) dput(x, path),
    function(x) saveRDS(x, path),
    function(x) saveRDS(x, path, compress = FALSE),
    function(x) saveRDS(x, path, compress = "xz")
  )
  samples <- transform(make_numeric_time_samples(), type = factor(c("b", "a", "b")))
  for (write in writers) {
    write(samples)
    expect_equal(load.attribute(path), convert.attribute(samples))
    write(values)
    expect_identical(load.expression(path)$rawdata, values)
  }
  weather <- make_numeric_time_weather()
  save(values, weather, samples, file = path)
  expect_identical(load.weight(path, "values", "b")$rawdata, values[, "b", drop = FALSE])
  expect_equal(load.weather(path, "weather", "temperature")$data$temperature, weather$time)
  expect_equal(load.attribute(path, "samples", 2:3)$data$time, c(2100, 3030))
})

test_that("an RData file needs a variable that it holds", {
  path <- withr::local_tempfile()
  other <- 1
  save(values, other, file = path)
  expect_error(load.expression(path), "\"values\", \"other\"", class = "FIT_file_error")
  expect_error(load.expression(path, "letters"), "\"values\"", class = "FIT_file_error")
  expect_error(
    load.expression(local_text_file("a\n1"), "a"), "not an RData", class = "FIT_file_error"
  )
})

test_that("code in a dput() file is not run", {
  sentinel_path <- withr::local_tempfile()
  call <- sprintf("file.create(%s)", deparse(sentinel_path))
  for (template in c("structure(list(time = %s))", "{ %s }", "%s", "c(1, (%s))")) {
    path <- local_text_file(sprintf(template, call))
    expect_error(load.attribute(path), class = "FIT_file_error")
  }
  expect_false(file.exists(sentinel_path))
})

test_that("files that cannot be read are named, with the cause", {
  expect_error(load.weather("absent.csv"), "absent.csv", class = "FIT_file_error")
  expect_error(load.weather(tempdir()), "no file", class = "FIT_file_error")
  expect_error(load.weather(local_text_file("", eol = "")), "no table", class = "FIT_file_error")
  expect_error(load.weather(local_text_file("time,wind")), "no table", class = "FIT_file_error")
  expect_error(load.weather(local_text_file("PK\003\004")), "spreadsheet", class = "FIT_file_error")
})

test_that("compressed text loads, unless it is truncated", {
  withr::local_seed(1)
  noise <- matrix(round(rnorm(3000), 3), 1000, dimnames = list(NULL, c("a", "b", "c")))
  path <- withr::local_tempfile()
  for (connect in list(bzfile, xzfile, gzfile)) {
    write.csv(noise, connect(path), row.names = FALSE)
    expect_equal(load.expression(path)$rawdata, noise)
    write.csv(cbind(time = 1:1000, noise), connect(path), row.names = FALSE)
    writeBin(readBin(path, "raw", file.size(path) %/% 2), path)
    expect_error(load.weather(path), class = "FIT_file_error")
  }
})

test_that("other encodings are named by the user", {
  column_name <- "\u6c17\u6e29"
  text <- paste0("time,", column_name, "\n0,20\n10,21\n")
  path <- withr::local_tempfile()
  for (encoding in c("CP932", "UTF-16")) {
    writeBin(iconv(text, "UTF-8", encoding, toRaw = TRUE)[[1]], path)
    expect_error(load.weather(path), "`encoding`", class = "FIT_encoding_error")
    weather <- load.weather(path, entries = c(temperature = column_name), encoding = encoding)
    expect_equal(weather$data$temperature, c(20, 21))
  }
  expect_error(load.weather(path, encoding = "no such"), class = "FIT_file_error")
})
