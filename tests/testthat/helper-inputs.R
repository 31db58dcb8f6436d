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

# Expects a classed error from `load(...)`, and repeats the call with the arguments that its message
# suggests: the first that match `pattern`.
follow_advice <- function(load, ..., pattern = "") {
  error <- expect_error(suppressMessages(load(...)), class = "FIT_error")
  text <- gsub("\\s", " ", cli::ansi_strip(conditionMessage(error)))
  suggestions <- grep(" = ", strsplit(text, "`")[[1]][c(FALSE, TRUE)], value = TRUE)
  arguments <- eval(str2lang(sprintf("list(%s)", grep(pattern, suggestions, value = TRUE)[1])))
  suppressMessages(do.call(load, c(list(...), arguments)))
}

# A workbook of a character matrix, in which numbers are numeric cells and "" is a blank one.
local_workbook <- function(cells, env = parent.frame()) {
  skip_if_not_installed("readxl")
  skip_if_not(nzchar(Sys.which("zip")))
  templates <- ifelse(
    is.na(suppressWarnings(as.numeric(cells))), '<c r="%s" t="inlineStr"><is><t>%s</t></is></c>',
    '<c r="%s"><v>%s</v></c>'
  )
  xml <- ifelse(cells == "", "", sprintf(templates, paste0(LETTERS[col(cells)], row(cells)), cells))
  rows <- sprintf('<row r="%d">%s</row>', seq_len(nrow(xml)), apply(xml, 1, paste, collapse = ""))
  relate <- function(type, target) {
    sprintf('<Relationships><Relationship Id="r" Type="/%s" Target="%s"/></Relationships>', type,
            target)
  }
  parts <- list(
    `_rels/.rels` = relate("officeDocument", "xl/workbook.xml"),
    `xl/_rels/workbook.xml.rels` = relate("worksheet", "sheet.xml"),
    `xl/workbook.xml` = '<workbook><sheets><sheet name="Data" id="r"/></sheets></workbook>',
    `xl/sheet.xml` = c("<worksheet><sheetData>", rows, "</sheetData></worksheet>")
  )
  path <- withr::local_tempfile(fileext = ".xlsx", .local_envir = env)
  withr::local_dir(withr::local_tempdir())
  for (name in names(parts)) {
    dir.create(dirname(name), showWarnings = FALSE, recursive = TRUE)
    writeLines(parts[[name]], name)
  }
  utils::zip(path, names(parts), "-q", zip = "zip")
  path
}
