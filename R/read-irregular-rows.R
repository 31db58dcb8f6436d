# Rows that fread() cannot read as they are: comments or headers among them, late columns, and blank
# cells between spaces. They are rewritten line by line, which is several times slower.

has_irregular_rows <- function(columns, layout, options) {
  if (layout$sep == " ") {
    is_other_width <- !length(layout$column_names) %in% c(0, length(columns))
    if (is_other_width || any(is_blank(columns[[length(columns)]]))) return(TRUE)
  }
  # A comment of one field, in a column that is text anyway, has changed no other row.
  comments <- find_comment_rows(columns[[1]], options)
  is_harmless <- layout$column_types[1] != "number" &&
    length(find_blank_rows(columns[-1], comments)) == length(comments)
  # The first named column shows a repeated header.
  index <- utils::head(which(nzchar(layout$column_names[seq_along(columns)])), 1)
  named <- as.character(unlist(Filter(is.character, columns[index]), use.names = FALSE))
  (length(comments) > 0 && !is_harmless) ||
    any(data.table::chmatch(paste0(c("", "\ufeff"), layout$column_names[index]), named, 0) > 0)
}

find_comment_rows <- function(column, options) {
  rows <- if (is.character(column)) which(startsWith(column, "#") | startsWith(column, "!"))
  as.integer(rows[is_comment(column[rows], options)])
}

# Those of `rows` that are blank in all `columns`.
find_blank_rows <- function(columns, rows) {
  for (column in columns) {
    if (length(rows) == 0) break
    rows <- rows[is_blank(column[rows])]
  }
  rows
}

# Without names, rows that each lack another cell look like complete ones with fewer columns.
check_unnamed_columns <- function(lines, layout, path, options) {
  if (layout$sep != " " || !is.null(layout$column_names)) return()
  lines <- lines[seq_along(lines) > layout$skip & !is_comment(lines, options)]
  column_count <- length(find_column_starts(lines))
  if (column_count > max(lengths(split_lines(lines, " ")))) {
    abort("file", "{format_values(path)} has {layout$width} fields a row, at {column_count}
                   positions. Give a name for each column in {.arg header}.")
  }
}

# The lines below the header, of which comments, repeated headers and blank ones are emptied.
read_data_lines <- function(file, path, layout, options) {
  lines <- read_lines(file)
  lines <- lines[seq_along(lines) > layout$skip]
  check_utf8(lines, path)
  lines <- join_quoted_lines(lines)
  is_skipped <- is_comment(lines, options)
  comments <- which(is_skipped)[matches_pattern("\\d", lines[is_skipped])]
  headers <- c(layout$header_text, paste0("\ufeff", layout$header_text))
  is_skipped <- is_skipped | lines %in% headers | matches_pattern("^ *$", lines)
  structure(replace(lines, is_skipped, ""), comment_lines = layout$skip + comments)
}

# Writes the rows of `file` to `temp_path`, and returns their layout there.
rewrite_rows <- function(file, temp_path, path, layout, options) {
  lines <- read_data_lines(file, path, layout, options)
  comment_lines <- attr(lines, "comment_lines")
  if (length(comment_lines)) {
    inform("file", "Skipped {length(comment_lines)} comment{?s} among the rows of
                    {format_values(basename(path))}: line {format_row_numbers(comment_lines)}.")
  }
  sep <- sub(" ", "\t", layout$sep)
  if (layout$sep == " ") lines <- split_at_spaces(lines, layout, path, options)
  lines <- lines[nzchar(lines)]
  # fread() takes the number of columns from a sample of lines, so the first is an empty row of all.
  lines <- c(strrep(sep, max(count_character(lines, sep), 0)), lines)
  writeLines(lines, temp_path, useBytes = TRUE)
  sample <- sample_lines(utils::head(lines[-1], nrow(layout$body)), sep, options)
  if (is.null(sample)) abort("file", "{format_values(path)} holds no table with rows of data.")
  fields <- c("sep", "skip", "body", "column_types")
  replace(layout, fields, list(sep, 0, sample$cells, sample$column_types))
}

# Puts tabs between the fields. If a line lacks some, their positions must show which.
split_at_spaces <- function(lines, layout, path, options) {
  field_pattern <- "\\s*(\"[^\"]*\"|\\S+)\\s*"
  counts <- nchar(gsub(field_pattern, "x", lines, perl = TRUE))
  # In weather, text without any number may be a footer, and stays one field.
  is_row <- grepl(if (options$is_series) "(^|\\s)\"?[-+.]?\\d" else "\\S", lines, perl = TRUE)
  width <- if (is.null(layout$column_names)) max(counts[is_row], 0) else length(layout$column_names)
  uneven <- which(is_row & counts != width)
  if (length(uneven) == 0) {
    return(replace(lines, is_row, gsub(field_pattern, "\\1\t", lines[is_row], perl = TRUE)))
  }
  header <- sub("^\\s*\\K#(?= )", " ", layout$header_line, perl = TRUE)
  starts <- find_column_starts(c(header, lines[is_row]))
  if (length(starts) != width) {
    abort("file", c(
      "Line {layout$skip + uneven[1]} of {format_values(path)} has {counts[uneven[1]]} field{?s} for
       {width} columns, and their positions do not show which is which.",
      "Write NA in each blank cell. If a column's name or value has a space, give a name for each
       field in {.arg header}."
    ))
  }
  ends <- c(starts[-1] - 1, max(nchar(lines)))
  cells <- Map(function(start, end) substr(lines[is_row], start, end), starts, ends)
  replace(lines, is_row, do.call(paste, c(cells, sep = "\t")))
}

# The first position of each run of positions that any line occupies. NULL if a line has two fields
# in one run, or if tabs or single spaces delimit the fields.
find_column_starts <- function(lines) {
  masks <- unique(gsub("[^ \t]", "x", lines, perl = TRUE))
  words <- gregexpr("x+", masks)
  word_starts <- unlist(words)
  occupied <- sequence(unlist(lapply(words, attr, "match.length")), word_starts)
  starts <- sort(setdiff(occupied, occupied + 1))
  cells <- cbind(rep(seq_along(words), lengths(words)), findInterval(word_starts, starts))
  is_delimited <- any(grepl("\t", masks)) || all(count_character(masks, " ") == length(starts) - 1)
  if (!is_delimited && !anyDuplicated(cells)) starts
}
