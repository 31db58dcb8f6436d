#' Import sample sheets, weather and expression from CSV, Excel or R files
#'
#' Each function reads a file and passes its content to [convert.attribute()],
#' [convert.weather()], [convert.expression()] or [convert.weight()]. For read counts, see
#' [load.counts()].
#'
#' The format is detected from the content, so a file needs no extension.
#'
#' * **A text table**, such as CSV or TSV, which may be compressed.
#' * **An Excel workbook** (`.xlsx` or `.xls`), if the package readxl is installed. Dates and times
#'   are read as the cells show them, with no time zone.
#' * **RData**, with the object's name as `variable`, or **RDS**.
#' * The output of **[dput()]**, which is read as data and never run.
#'
#' @section Tables:
#' Fields may be separated by commas, semicolons, tabs, bars or spaces, and numbers may have decimal
#' points or commas. A number such as `1,250` may mean two things: the other numbers or `dec`
#' decide, or it is an error. A point is a decimal point unless they show otherwise.
#'
#' Empty rows, comments (`#` or `!`), lines of units, repetitions of the header and anything above
#' it are skipped. A title of over 100 lines (10 in a very wide table) needs `skip`. A `#` line that
#' has a name for each column is the header if there is no other. In weather and sample tables, a
#' repeated column name is prefixed with the lines below or above it, as in `Max Temp`, and a file
#' without a header has the columns `V1`, `V2` and so on.
#'
#' Where spaces separate the fields and some cells are blank, each value must stand under its
#' column's name, or it is an error. The daily weather files of DSSAT and APSIM need no argument.
#'
#' @param path The file.
#' @param variable The object to take from an RData file.
#' @param sample The rows to keep. All by default.
#' @param entries The weather factors or genes to keep, in order. All by default.
#' @param ... Passed to the `convert.*()` function: `tz`, `date.order`, `missing` and others.
#' @param encoding The encoding of a text file, such as `"latin1"`, `"CP932"` or `"UTF-16"`.
#' @param dec The decimal mark, `"."` or `","`, where the numbers do not show it. The other mark
#'   then separates thousands.
#' @param header Where the table does not show it: `FALSE` if there is no header, or the column
#'   names for such a file; `TRUE` if the header consists of numbers; or the numbers of its lines,
#'   such as `1:2`, which are joined.
#' @param skip The number of lines, or of a sheet's rows, to ignore at the top. The line numbers in
#'   `header` count them too.
#' @param sheet The name or number of a workbook's sheet. The first by default.
#' @returns What the `convert.*()` function returns.
#' @family inputs
#' @concept read CSV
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
#'
#' ex <- cbind(Hd1 = c(5.2, 6.0), Hd3a = c(1.1, 0.4))
#' save(ex, file = path)
#' load.expression(path, "ex", "Hd3a")
#' unlink(path)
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
