# Excel workbooks. A sheet is rewritten as text, so that one reader finds the table in both.

read_spreadsheet <- function(path, options) {
  if (!requireNamespace("readxl", quietly = TRUE)) {
    abort("file", "{format_values(path)} is a spreadsheet. Install the package readxl to read it,
                   or save its table as CSV.")
  }
  read_cells <- function(sheet) {
    readxl::read_excel(
      path, sheet, readxl::cell_limits(c(1, NA), c(NA, NA)), col_names = FALSE, col_types = "list",
      .name_repair = "minimal", progress = FALSE
    )
  }
  sheets <- tryCatch(readxl::excel_sheets(path), error = function(error) {
    abort("file", "{format_values(path)} is a zip archive or a corrupt spreadsheet. Extract it, or
                   save its table as CSV.")
  })
  sheet <- choose_sheet(sheets, options$sheet, path)
  cells <- with_read_errors(path, read_cells(sheet))
  temp_path <- tempfile()
  on.exit(unlink(temp_path))
  file.create(temp_path)
  if (length(cells)) {
    columns <- lapply(unname(as.list(cells)), format_cells, c(options$dec, ".")[1])
    data.table::fwrite(columns, temp_path, sep = "\t", eol = "\n", col.names = FALSE)
  }
  read_table(temp_path, path, c(options, sep = "\t"))
}

choose_sheet <- function(sheets, sheet, path) {
  if (is.null(sheet)) {
    if (length(sheets) > 1) {
      inform("sheet", "Reading sheet {format_values(sheets[1])} of {format_values(basename(path))}.
                       Set {.arg sheet} for another: {format_values(sheets[-1])}.")
    }
    return(sheets[1])
  }
  if (is.numeric(sheet)) return(sheets[check_number(sheet, "sheet", 1, length(sheets), TRUE)])
  check_choice(sheet, "sheet", sheets)
}

# A list of one column's cells as text, with dates and times as the sheet shows them.
format_cells <- function(cells, decimal_mark) {
  is_time <- vapply(cells, is.object, NA)
  is_number <- vapply(cells, is.double, NA) & !is_time
  is_text <- !is_time & !is_number
  text <- character(length(cells))
  text[is_number] <- chartr(".", decimal_mark, sprintf("%.15g", unlist(cells[is_number])))
  text[is_text] <- gsub("[\t\r\n]+", " ", as.character(unlist(cells[is_text])))
  if (any(is_time)) {
    time <- .POSIXct(round(unlist(cells[is_time])), "UTC")
    minutes <- decode_spreadsheet_times(time)
    date_format <- if (infer_posixct_type(time[is.na(minutes)]) == "date") "%F" else "%F %T"
    time_of_day <- paste0(minutes %/% 60, format(time, ":%M:%S"))
    text[is_time] <- ifelse(is.na(minutes), format(time, date_format), time_of_day)
  }
  replace(text, text %in% "", NA)
}
