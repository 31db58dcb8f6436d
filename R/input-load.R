#' Import sample sheets, weather and expression from CSV, Excel or R files
#'
#' Each function reads a file and passes it to [convert.attribute()], [convert.weather()],
#' [convert.expression()] or [convert.weight()]. For read counts, see [load.counts()].
#'
#' The content shows the format: a text table, possibly compressed; an Excel workbook (`.xlsx` or
#' `.xls`, with readxl); RData; RDS; or the output of [dput()], which is never run.
#'
#' @section Tables:
#' Commas, semicolons, tabs, bars or spaces may separate the fields. Between spaces, a blank cell is
#' found by its position under the header, as in DSSAT's and APSIM's files.
#'
#' Empty rows, comments (`#` or `!`), lines of units, titles and repeated headers are skipped. A `#`
#' line that names each column is the header if there is no other. In weather and sample tables, a
#' repeated column name is prefixed with the lines next to it, as in `Max Temp`, and columns without
#' a header are `V1`, `V2` and so on.
#'
#' @param path The file.
#' @param variable The object to take from an RData file.
#' @param sample The rows to keep. All by default.
#' @param entries The weather factors or genes to keep, in order. All by default.
#' @param ... Passed to the `convert.*()` function, such as `tz`, `columns` and `missing`.
#' @param encoding The encoding of a text file, such as `"latin1"`, `"CP932"` or `"UTF-16"`.
#' @param dec The decimal mark, `"."` or `","`, if the numbers do not show it, as with `1,250`. The
#'   other mark then separates thousands.
#' @param header `FALSE` or the column names if there is no header; `TRUE` for a header of numbers;
#'   or its line numbers in the file, such as `1:2`.
#' @param skip The number of lines to ignore at the top. A title needs it if it looks like a table
#'   or has over 100 lines (10 in a very wide table).
#' @param sheet The name or number of a workbook's sheet.
#' @returns What the `convert.*()` function returns.
#' @concept xlsx
#' @concept spreadsheet
#' @concept data logger
#' @examples
#' path <- tempfile()
#' writeLines(c(
#'   "Logger 7, north field",
#'   "Date;Time;Temp (C);RH",
#'   "13.06.2024;09:00;21,0;64",
#'   "13.06.2024;09:10;21,3;63"
#' ), path)
#' load.weather(path, entries = c(temperature = "Temp"), tz = "Europe/Berlin")
#' @export
load.attribute <- function(path, variable = NULL, sample = NULL, ..., encoding = "UTF-8",
                           dec = NULL, header = NULL, sheet = NULL, skip = 0) {
  options <- make_read_options(encoding, dec, header, sheet, skip, "samples")
  convert.attribute(read_input(path, variable, options), sample, ...)
}

#' @rdname load.attribute
#' @export
load.weather <- function(path, variable = NULL, entries = NULL, ..., encoding = "UTF-8",
                         dec = NULL, header = NULL, sheet = NULL, skip = 0) {
  options <- make_read_options(encoding, dec, header, sheet, skip, "weather")
  convert.weather(read_input(path, variable, options), entries, ...)
}

#' @rdname load.attribute
#' @export
load.expression <- function(path, variable = NULL, entries = NULL, ..., encoding = "UTF-8",
                            dec = NULL, header = NULL, sheet = NULL, skip = 0) {
  options <- make_read_options(encoding, dec, header, sheet, skip, "genes")
  convert.expression(read_gene_table(path, variable, options), entries, ...)
}

#' @rdname load.attribute
#' @export
load.weight <- function(path, variable = NULL, entries = NULL, ..., encoding = "UTF-8",
                        dec = NULL, header = NULL, sheet = NULL, skip = 0) {
  options <- make_read_options(encoding, dec, header, sheet, skip, "genes")
  convert.weight(read_gene_table(path, variable, options), entries, ...)
}

# The `options` of read-text.R.
make_read_options <- function(encoding, dec, header, sheet, skip, content) {
  is_lines <- are_positive(header) && are_whole_numbers(header)
  is_valid <- any(isTRUE(header), isFALSE(header), is_lines, is.character(header) & !anyNA(header))
  if (!is.null(header) && !all(is_valid, length(header) > 0)) {
    abort_invalid_argument(header, "header", "TRUE, FALSE, line numbers or column names")
  }
  if (!is.null(dec)) check_choice(dec, "dec", c(".", ","))
  list(
    encoding = check_string(encoding, "encoding"), dec = dec, header = header, sheet = sheet,
    skip = check_number(skip, "skip", 0, max_weather_rows, whole = TRUE),
    is_gene_table = content == "genes", is_series = content == "weather"
  )
}

read_input <- function(path, variable, options) {
  path <- check_file(path)
  hint <- "To choose columns, name the argument: {.code entries = }."
  switch(detect_file_format(path, variable, hint),
    rdata = read_rdata(path, variable),
    rds = with_read_errors(path, readRDS(path)),
    spreadsheet = read_spreadsheet(path, options),
    text = read_text(path, options)
  )
}

read_gene_table <- function(path, variable, options) {
  data <- read_input(path, variable, options)
  if (isFALSE(attr(data, "has_header"))) {
    if (is.null(options$header)) abort_no_header(path, data)
    if (!is.double(data[[1]])) names(data)[1] <- "gene"
  }
  data
}

# A header of numbered samples and a first gene's counts look alike.
abort_no_header <- function(path, data) {
  abort("file", c(
    "{format_values(path)} seems to have no header: its first line is
     {format_values(unlist(lapply(data, function(x) as.character(x[1]))))}.",
    "Pass {.code header = TRUE} if these are the column names, and {.code header = FALSE} if they
     are the first gene. {.fn load.counts} reads the files of HTSeq and STAR."
  ))
}
