# File format detection, decoding of text files, and the reader of RData files.

# Returns "rdata", "rds", "spreadsheet" or "text". `hint` is added to the error for a `variable` in
# a file that has none.
detect_file_format <- function(path, variable, hint = NULL) {
  start <- with_read_errors(path, with_connection(gzfile(path, "rb"), readBin, "raw", 64))
  starts_with <- function(pattern) length(grepRaw(pattern, start[start != 0])) > 0
  if (starts_with("^RD[ABX][23]\r?\n")) return("rdata")
  if (!is.null(variable)) {
    abort("file", c(
      "{format_values(path)} is not an RData file, so it has no {.arg variable}
       {format_values(variable)}.",
      hint
    ))
  }
  if (starts_with("^(X\n[\002\003]|A\n[23]\n)")) return("rds")
  signature <- paste(start[1:4], collapse = "")
  if (signature %in% c(xlsx = "504b0304", xls = "d0cf11e0")) "spreadsheet" else "text"
}

# With `allow_single_object`, a file's only object needs no `variable`.
read_rdata <- function(path, variable, allow_single_object = FALSE) {
  objects <- new.env(parent = emptyenv())
  object_names <- with_read_errors(path, load(path, objects))
  if (allow_single_object && is.null(variable) && length(object_names) == 1) {
    variable <- object_names
  }
  if (is.null(variable) || !check_string(variable, "variable") %in% object_names) {
    abort("file", "Set {.arg variable} to an object in {format_values(path)}:
                   {format_values(object_names, 20)}.")
  }
  objects[[variable]]
}

# Returns `path` if it is uncompressed UTF-8, and otherwise `temp_path`, with a decoded copy.
decode_to_utf8_file <- function(path, encoding, temp_path) {
  connection_class <- with_connection(file(path, "r"), summary)$class
  if (connection_class != "file") {
    with_connection(gzfile(path, "rb"), copy_bytes, temp_path)
    if (connection_class == "gzfile") check_gzip_size(path, file.size(temp_path))
    path <- temp_path
  }
  if (encoding == "UTF-8") return(path)
  text <- iconv(list(readBin(path, "raw", file.size(path))), encoding, "UTF-8")
  if (is.na(text)) stop("it is not in the encoding ", encoding)
  writeBin(charToRaw(text), temp_path)
  temp_path
}

copy_bytes <- function(source, path) {
  with_connection(file(path, "wb"), function(target) {
    while (length(bytes <- readBin(source, "raw", 2^22))) writeBin(bytes, target)
  })
}

# gzfile() reads a truncated file without an error. A complete one ends with its last member's size.
check_gzip_size <- function(path, decompressed_size) {
  trailer <- with_connection(file(path, "rb", raw = TRUE), function(source) {
    seek(source, max(0, file.size(path) - 4))
    readBin(source, "raw", 4)
  })
  if (sum(as.integer(trailer) * 256^(0:3)) > decompressed_size) stop("it is truncated")
}

read_lines <- function(file, count = -1) {
  lines <- readLines(file, count, warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
  # readLines() removes a byte order mark only in a UTF-8 locale.
  if (isTRUE(validUTF8(lines[1]))) lines[1] <- sub("^\ufeff", "", lines[1])
  lines
}

check_utf8 <- function(text, path) {
  if (all(validUTF8(text))) return()
  abort("encoding", c(
    "{format_values(path)} is not UTF-8 text.",
    "Give its {.arg encoding}, such as \"latin1\", \"CP932\" or \"UTF-16\"."
  ))
}

# Formats whose first line shows that they are not a table with named columns.
check_supported_format <- function(lines, path, options) {
  if (matches_pattern("^%%MatrixMarket", lines[1])) {
    abort("file", "{format_values(path)} is a MatrixMarket file. Read it with {.fn Matrix::readMM},
                   name its genes and samples, and pass the matrix to {.fn convert.counts}.")
  }
  if (is.null(options$header) && identical(grep("^(LOCATION|DATA PERIODS),", lines), c(1L, 8L))) {
    abort("file", c(
      "{format_values(path)} is an EnergyPlus weather file, whose columns have no names.",
      "Pass {.code skip = 8, header = FALSE, entries = c(temperature = \"V7\"),
       columns = c(year = \"V1\", month = \"V2\", day = \"V3\", hour = \"V4\")}."
    ))
  }
}

# Line 2 of a GCT 1.3 file counts the `columns` and `rows` of annotation that precede its values.
count_gct_annotation <- function(lines) {
  is_gct <- matches_pattern("^#1\\.3\\s+(\\d+\t){3}\\d", paste(lines[1], lines[2]))
  counts <- if (is_gct) parse_numbers(strsplit(lines[2], "\t")[[1]][3:4]) else c(0, 0)
  stats::setNames(counts, c("columns", "rows"))
}
