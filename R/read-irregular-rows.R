# Rows that fread() cannot read as they are: comments or headers among them, late columns, and blank
# cells between spaces. They are rewritten line by line, which is several times slower.

has_irregular_rows <- function(columns, layout, options) {
  if (layout$sep == " ") {
    is_other_width <- !length(layout$column_names) %in% c(0, length(columns))
    if (is_other_width || any(is_blank(columns[[length(columns)]]))) return(TRUE)
  }
  first <- if (is.character(columns[[1]])) columns[[1]] else character()
  # The first named column shows a repeated header.
  index <- utils::head(which(nzchar(layout$column_names[seq_along(columns)])), 1)
  named <- unlist(Filter(is.character, columns[index]), use.names = FALSE)
  any(is_comment(first[which(startsWith(first, "#") | startsWith(first, "!"))], options)) ||
    any(named == layout$column_names[index], na.rm = TRUE)
}

# The lines below the header, of which comments, repeated headers and blank ones are emptied.
read_data_lines <- function(file, path, layout, options) {
  lines <- read_lines(file)
  lines <- lines[seq_along(lines) > layout$skip]
  check_utf8(lines, path)
  lines <- join_quoted_lines(lines)
  is_skipped <- is_comment(lines, options)
  comments <- which(is_skipped)[matches_pattern("\\d", lines[is_skipped])]
  is_skipped <- is_skipped | lines %in% layout$header_text | !matches_pattern("[^ ]", lines)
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
  if (layout$sep == " ") lines <- split_at_spaces(lines, layout, path)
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
split_at_spaces <- function(lines, layout, path) {
  fields <- gsub("\\s*(\"[^\"]*\"|\\S+)\\s*", "\t\\1", lines, perl = TRUE)
  counts <- count_character(fields, "\t")
  # Text without any number, such as a footer, stays one field.
  is_row <- matches_pattern("\t\"?[-+.]?\\d", fields)
  width <- if (is.null(layout$column_names)) max(counts[is_row], 0) else length(layout$column_names)
  is_row <- is_row | counts == width
  uneven <- which(is_row & counts != width)
  if (length(uneven) == 0) return(replace(lines, is_row, substring(fields[is_row], 2)))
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
