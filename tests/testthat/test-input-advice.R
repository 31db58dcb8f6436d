# Where an error suggests an argument, that argument gives the right values for the same input.

test_that("the arguments that weather's errors spell out work", {
  lines <- c("time,wind", "45456.375,1", "45456.5,2", "45456.625,3")
  expect_weather(follow_advice(load_weather_lines, lines), "2024-06-13 09:00", 180, wind = 1:3)
  for (code in c("-999", "ERR")) {
    lines <- c("time,wind", "0,1", paste0("10,", code), "20,3", "30,4")
    expect_equal(follow_advice(load_weather_lines, lines)$data$wind, 1:4)
  }
  lines <- c("start,end,wind", "2024-06-13,2024-06-14,1", "2024-06-14,2024-06-15,2")
  expect_weather(follow_advice(load_weather_lines, lines), "2024-06-13", 1440, wind = 1:2)
  lines <- c("time\tlight", "0\t1,250", "10\t980")
  expect_equal(follow_advice(load_weather_lines, lines, pattern = "[.]")$data$light, c(1250, 980))
  lines <- c("time,wind", sprintf("2023-03-26 0%d:30,%d", 1:3, 1:3))
  expect_error(load_weather_lines(lines, tz = "Europe/Berlin"), "tz = \"UTC\\+01:00\"")
  expect_weather(load_weather_lines(lines, tz = "UTC+01:00"), "2023-03-26 00:30", 60, wind = 1:3)
})

test_that("each remedy for repeated times works", {
  lines <- c("plot,time,wind", "a,0,1", "a,10,2", "b,0,3", "b,10,4")
  expect_equal(follow_advice(load_weather_lines, lines, pattern = "average")$data$wind, c(2, 3))
  expect_equal(load_weather_lines(lines, columns = c(site = "plot"))$data$wind, 1:4)
  lines <- c("time,wind", paste0("2023-10-29 ", c("02:00", "02:30"), ",", 1:4))
  expect_error(load_weather_lines(lines), "`tz`", class = "FIT_repeated_time_error")
  weather <- load_weather_lines(lines, tz = "Europe/Berlin")
  expect_weather(weather, "2023-10-29 00:00", 30, wind = 1:4)
})

test_that("`skip` works where an error names it", {
  lines <- c(rep("A line of the title", 400), "date,wind", "2024-06-13,1", "2024-06-14,2")
  expect_error(load_weather_lines(lines), "`skip`", class = "FIT_error")
  expect_weather(load_weather_lines(lines, skip = 400), "2024-06-13", 1440, wind = 1:2)
})

test_that("the arguments that the errors of count tables spell out work", {
  path <- local_text_file(c("miRNA,1,2", "a,3,4", "b,5,6"))
  expect_equal(follow_advice(load.counts, path, pattern = "TRUE")["b", ], c(`1` = 5, `2` = 6))
  expect_equal(follow_advice(load.counts, path, pattern = "FALSE")[, 1], c(miRNA = 1, a = 3, b = 5))
  counts <- read.delim(get_input_fixture("counts-hyphen-names.tsv"), check.names = FALSE)
  expect_equal(unname(recover_counts(counts, "sheet-run-column.csv")[, "gA"]), c(300, 100, 200))
})
