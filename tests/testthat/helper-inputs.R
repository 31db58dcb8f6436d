# A file that lasts until the test ends.
local_text_file <- function(lines, eol = "\n", env = parent.frame()) {
  path <- withr::local_tempfile(.local_envir = env)
  writeBin(charToRaw(enc2utf8(paste0(lines, eol, collapse = ""))), path)
  path
}

# Minutes since 1970, by base R.
to_epoch_minutes <- function(text, tz = "UTC") as.numeric(as.POSIXct(text, tz)) / 60

# A table in the layout of FIT 0.0.6, whose time counts from 1 June 2008.
make_numeric_time_samples <- function(time = c(600, 2100, 3030)) {
  data.frame(
    time, year = 2008, month = 6, day = 1 + time %/% 1440, hour = time %% 1440 %/% 60,
    min = time %% 60, age = 30 + time %/% 1440, type = seq_along(time) %% 2
  )
}

# Weather whose temperature is its time, so that a value shows where it came from.
make_numeric_time_weather <- function(time = seq(0, 4310, 10)) data.frame(time, temperature = time)

# Half-hourly weather in `zone`, whose temperature is its minute in UTC.
make_dated_weather <- function(zone, from = "2023-03-24", to = "2023-03-29") {
  time <- seq(to_epoch_minutes(from), to_epoch_minutes(to), 30)
  data.frame(time = .POSIXct(60 * time, zone), temperature = time)
}

align_tables <- function(samples, weather) {
  align_samples(convert.attribute(samples), convert.weather(weather), "temperature")
}

get_aligned_temperature <- function(aligned) aligned$series$temperature[aligned$row + 1]

get_input_fixture <- function(name) test_path("inputs", name)

load_weather_fixture <- function(name, ...) {
  suppressMessages(load.weather(get_input_fixture(name), ...))
}

load_samples_fixture <- function(name, ...) {
  suppressMessages(load.attribute(get_input_fixture(name), ...))
}

load_expression_fixture <- function(name, ...) {
  suppressMessages(load.expression(get_input_fixture(name), ...))$rawdata
}

load_weather_lines <- function(lines, ...) {
  suppressMessages(load.weather(local_text_file(lines), ...))
}

# Expects a regular series from `start`, with exactly the factors in `...`.
expect_weather <- function(weather, start, step, ...) {
  factors <- list(...)
  time <- to_epoch_minutes(start) + step * (seq_along(factors[[1]]) - 1)
  expect_equal(c(weather$data), c(factors, list(time = time)))
}

# The counts that convert.counts() pairs with each sample of a fixture.
recover_counts <- function(counts, sheet = "sheet-plain.csv") {
  samples <- load_samples_fixture(sheet)
  reads <- suppressMessages(convert.counts(counts, samples, library.size = 1e6 - 1, min.count = 0))
  2^reads$expression$rawdata - 0.5
}
