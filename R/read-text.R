# Tables in text files. fread() reads the rows, once their layout is known.
#
# `options` holds the arguments `encoding`, `dec`, `header`, `skip` and `sheet` of the load
# functions, and:
#   is_gene_table  a gene table has no lines of units, and its rows may not end early
#   is_series      TRUE for weather, whose millions of times need the fastest parser
#   sep            the delimiter, if it is known

read_text <- function(path, options) {
  temp_path <- tempfile()
  on.exit(unlink(temp_path))
  file <- with_read_errors(path, decode_to_utf8_file(path, options$encoding, temp_path))
  read_table(normalise_line_ends(file, temp_path), path, options)
}

# readLines() and fread() count lines differently where a carriage return has no line feed.
normalise_line_ends <- function(file, temp_path) {
  if (length(grepRaw("\r[^\n]", readBin(file, "raw", 1e5))) == 0) return(file)
  bytes <- read_bytes(file)
  text <- gsub("\r*\n\r?|\r", "\n", rawToChar(bytes[bytes != 0]), perl = TRUE, useBytes = TRUE)
  writeBin(charToRaw(text), temp_path)
  temp_path
}

# Reads the UTF-8 text in `file`. Messages name the user's `path`. The attribute `has_header`
# is FALSE for a table without one, whose columns are V1, V2 and so on.
read_table <- function(file, path, options) {
  lines <- read_head_lines(file, path, options)
  if (is_dput(lines)) return(read_dput(file, path))
  check_supported_format(lines, path, options)
  annotation_counts <- count_gct_annotation(lines)
  layout <- detect_table_layout(lines, options, annotation_counts[["rows"]])
  if (is.null(layout) || all(is.na(layout$body))) {
    abort("file", "{format_values(path)} holds no table with rows of data. If a title precedes one,
                   pass the number of its lines as {.arg skip}.")
  }
  check_unnamed_columns(lines, layout, path, options)
  check_reading_memory(file, path, lines, layout)
  columns <- tryCatch(read_columns(file, path, layout, options), FIT_file_error = function(e) NULL)
  if (is.null(columns) || has_irregular_rows(columns, layout, options)) {
    temp_path <- tempfile()
    on.exit(unlink(temp_path))
    rewritten <- rewrite_rows(file, temp_path, path, layout, options)
    columns <- read_columns(temp_path, path, rewritten, options)
  }
  columns <- drop_non_data_rows(columns, file, path, layout, options)
  data <- set_column_names(columns, layout, path)
  if (options$is_gene_table && layout$sep != " " && anyNA(data[length(data)])) {
    check_field_counts(file, layout, path, options)
  }
  data[1 + seq_len(annotation_counts[["columns"]])] <- NULL
  attr(data, "has_header") <- !is.null(layout$column_names)
  data
}

# Enough lines to show the layout: 200, or 20 of a very wide table, besides comments. Those that the
# user's `skip` or `header` puts above the table are emptied.
read_head_lines <- function(file, path, options) {
  title_length <- max(options$skip, if (is.numeric(options$header)) min(options$header) - 1)
  count <- title_length + 20
  repeat {
    lines <- read_lines(file, count)
    lines[seq_along(lines) <= title_length] <- ""
    check_utf8(lines, path)
    table_lines <- lines[nzchar(lines) & !is_comment(lines, options)]
    is_wide <- sum(nchar(table_lines, "bytes")) > 5e4
    if (length(lines) < count || length(table_lines) >= (if (is_wide) 15 else 150)) return(lines)
    count <- max(200, 2 * count)
  }
}

# The first `lines` give the number of fields for each byte of `file`.
check_reading_memory <- function(file, path, lines, layout) {
  row_lines <- lines[seq_along(lines) > layout$skip]
  row_count <- file.size(file) / mean(nchar(row_lines, "bytes") + 1)
  bytes_per_row <- 16 * layout$width + 100 * sum(layout$column_types != "number")
  check_memory(
    file.size(file) + row_count * bytes_per_row, paste("Reading", format_values(path)),
    "Split the file, or remove the columns that are not needed."
  )
}

read_columns <- function(file, path, layout, options) {
  dec <- choose_decimal_mark(layout, options$dec, path)
  columns <- with_read_errors(path, read_fields(file, layout, dec$mark, options))
  for (index in which(vapply(columns, is.character, NA))) {
    check_utf8(columns[[index]], path)
    if (layout$column_types[index] %in% "time") next
    columns[[index]] <- map_unique(columns[[index]], function(text) {
      if (options$is_series) text <- drop_common_unit(text)
      normalise_numbers(gsub("\"\"", "\"", text, fixed = TRUE), dec, path)
    })
  }
  columns
}

read_fields <- function(file, layout, decimal_mark, options) {
  count_cells <- function(pattern) {
    is_match <- map_unique(c(layout$body), function(cells) matches_pattern(pattern, cells))
    colSums(array(is_match, dim(layout$body)))
  }
  # Identifiers such as "007" or "1.10" are text, and so are those too long for a double.
  is_id <- is_id_column_name(layout$column_names)[seq_along(layout$column_types)] %in% TRUE
  keys <- normalise_column_name(layout$column_names)[seq_along(layout$column_types)]
  is_time_part <- keys %in% unlist(time_column_aliases) & count_cells("\\d{5}") == 0
  is_text <- layout$column_types != "number" | (is_id & count_cells("\\D") > 0) |
    (!is_time_part & count_cells("^(0\\d+|\\d{16,})$") > 0) |
    (layout$sep == "," & decimal_mark == ",")
  # Every option that has a global default is set, so that the result depends on the file alone.
  read <- function(is_text) {
    as.list(data.table::fread(
      file = file, sep = layout$sep, dec = if (layout$sep == ",") "." else decimal_mark,
      skip = layout$skip, header = FALSE, fill = TRUE, blank.lines.skip = TRUE,
      colClasses = list(character = which(is_text)), na.strings = c("NA", ""), tz = "UTC",
      integer64 = "double", logical01 = FALSE, encoding = "UTF-8", data.table = FALSE,
      verbose = FALSE, showProgress = FALSE,
      # This option disables the parser of date-times, and weather has few identifiers.
      keepLeadingZeros = !options$is_series
    ))
  }
  is_iso <- layout$column_types == "time" & count_cells(iso_time_pattern) == count_cells(".")
  if (options$is_series && sum(is_iso) == 1) {
    columns <- read(is_text & !is_iso)
    if (!inherits(columns[[which(is_iso)]], "POSIXct")) return(columns)
    zone <- find_iso_time_zone(file, as.numeric(columns[[which(is_iso)]]))
    if (!is.null(zone)) {
      attr(columns[[which(is_iso)]], "tzone") <- zone_to_tzone(zone)
      return(columns)
    }
  }
  read(is_text)
}

# Drops empty rows, comments and, below weather, a footer.
drop_non_data_rows <- function(columns, file, path, layout, options) {
  rows <- find_blank_rows(columns[-1], which(is_blank(columns[[1]])))
  if (all(options$is_gene_table, length(rows) > 0, is.numeric(columns[[1]]))) {
    # Among rows without names, one that is NA throughout is a sample.
    lines <- read_data_lines(file, path, layout, options)
    # rewrite_rows() may have put an empty row first.
    indices <- rows - (length(columns[[1]]) - sum(nzchar(lines)))
    rows <- rows[!grepl("NA", c("", lines[nzchar(lines)])[indices + 1])]
  }
  rows <- c(
    rows, find_comment_rows(columns[[1]], options), if (options$is_series) find_footer(columns)
  )
  if (length(rows)) lapply(columns, `[`, -rows) else columns
}

# The last rows, if they have no time and no number. Such text makes the first column text too.
find_footer <- function(columns) {
  if (!is.character(columns[[1]])) return(integer())
  rows <- utils::tail(seq_along(columns[[1]]), max_footer_rows)
  has_value <- Reduce(`|`, lapply(columns, function(x) {
    if (is.character(x)) infer_cell_types(x[rows]) %in% c("number", "time") else !is.na(x[rows])
  }))
  if (any(has_value)) rows[rev(cumsum(rev(has_value)) == 0)]
}

max_footer_rows <- 50

# A row that ends early looks like one with missing values, but may have lost a field anywhere.
check_field_counts <- function(file, layout, path, options) {
  counts <- utils::count.fields(file, layout$sep, "\"", layout$skip, FALSE, comment.char = "")
  expected <- compute_mode(counts[counts > 0])
  short_rows <- which(counts > 0 & counts < expected)
  if (length(short_rows) == 0) return()
  row <- short_rows[nzchar(read_data_lines(file, path, layout, options)[short_rows])][1]
  if (!is.na(row)) {
    abort("file", "Line {layout$skip + row} of {format_values(path)} has {counts[row]} field{?s},
                   where the others have {expected}.")
  }
}

set_column_names <- function(columns, layout, path) {
  is_empty <- function(x) all(is_blank(x))
  if (is.null(layout$column_names)) {
    names(columns) <- paste0("V", seq_along(columns))
    return(list2DF(Filter(Negate(is_empty), columns)))
  }
  column_names <- layout$column_names[seq_along(columns)]
  unnamed <- which(is_blank(column_names))
  empty <- unnamed[vapply(columns[unnamed], is_empty, NA)]
  extra <- setdiff(which(is.na(column_names)), empty)
  # Repeated tabs that align a header would move its names to other columns.
  if (length(layout$column_names) > length(columns)) extra <- setdiff(unnamed, c(1, empty))
  if (length(extra)) {
    abort("file", c(
      "Row {match(FALSE, is_blank(columns[[extra[1]]]))} of {format_values(path)} has more fields
       than the header names: {format_values(layout$column_names)}.",
      "Look for a delimiter inside a value, such as a comma in a number. If that line is not the
       header, set {.arg header} to its line number, or to {.code FALSE}."
    ))
  }
  names(columns) <- column_names
  has_row_names <- column_names[1] == "" && layout$column_types[1] != "time"
  if (has_row_names && can_name_rows(columns[[1]])) {
    return(structure(list2DF(columns[-c(1, empty)]), row.names = columns[[1]]))
  }
  list2DF(columns[setdiff(seq_along(columns), empty)])
}

can_name_rows <- function(x) !is.double(x) && !anyNA(x) && !anyDuplicated(x)
