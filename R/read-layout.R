# Detects the layout of a table from the first `lines` of a text file. The result is a list:
#   sep           the delimiter
#   column_names  NULL if the table has no header
#   header_line   the text of the line that has them
#   header_text   that of all lines of the header, with its units
#   skip          the number of lines above the first data row
#   body          a matrix of the first rows and columns, as text
#   column_types  those of `body`: "number", "time" or "text"
#   width         the number of fields in a row
# It is NULL if there is no table. `options` are those of read_table(). `annotation_row_count` lines
# are known to follow the header.
detect_table_layout <- function(lines, options, annotation_row_count = 0) {
  # DSSAT starts its header with "@", which may stand apart from the first name.
  lines <- sub("^@( +)", "\\1@", join_quoted_lines(lines))
  sep <- options$sep
  if (is.null(sep)) sep <- find_separator(lines[!is_comment(lines, options)])
  sample <- sample_lines(lines, sep, options)
  layout <- if (!is.null(sample)) read_header(sample, options)
  if (is.null(layout)) return(NULL)
  layout$skip <- layout$skip + annotation_row_count
  body <- sample$cells[seq_along(lines) > layout$skip, , drop = FALSE]
  c(layout, sample[c("sep", "width", "column_types")], list(body = body))
}

# The fields of `lines` and their types, or NULL if there is no row.
sample_lines <- function(lines, sep, options) {
  rows <- split_lines(lines, sep)
  columns <- seq_len(min(max(lengths(rows), 1), max_sniffed_columns))
  cells <- do.call(rbind, lapply(rows, `[`, columns))
  cell_types <- array(infer_cell_types(cells), c(length(rows), length(columns)))
  has_value <- rowSums(cell_types != "text", na.rm = TRUE) > 0
  # "#" alone may name a column of row numbers.
  is_comment <- is_comment(lines, options) & (sep == " " | has_value | !cells[, 1] %in% "#")
  data_rows <- find_data_rows(rows, is_comment, has_value)
  if (length(data_rows) == 0) return(NULL)
  width <- length(rows[[data_rows[1]]])
  has_width <- lengths(rows) == width | (lengths(rows) == width + 1 & cells[, 1] == "#")
  is_known <- normalise_column_name(cells) %in% unlist(time_column_aliases) |
    is_id_column_name(cells)
  has_known_name <- rowSums(array(is_known, dim(cells))) > 0
  # Some services write the header as a comment. Two of these three signs tell it from prose.
  sign_counts <- has_width + has_known_name + matches_pattern("^#\\w", cells[, 1])
  may_be_header <- sign_counts >= 2 & !has_value & matches_pattern("^#", cells[, 1])
  if (is.numeric(options$header)) may_be_header <- seq_along(rows) %in% options$header
  is_ignored <- is_comment & !may_be_header
  rows[is_ignored] <- list(character())
  cells[is_ignored, ] <- cell_types[is_ignored, ] <- NA
  columns <- utils::head(columns, width)
  column_types <- apply(cell_types[data_rows, columns, drop = FALSE], 2, compute_mode)
  list(
    lines = lines, rows = rows, cells = cells[, columns, drop = FALSE], sep = sep, width = width,
    cell_types = cell_types[, columns, drop = FALSE], data_rows = data_rows,
    column_types = replace(column_types, is.na(column_types), "number"),
    extra_field_counts = lengths(rows) - width, has_known_name = has_known_name,
    is_comment = is_comment, is_commented_row = is_comment & has_value & has_width
  )
}

max_sniffed_columns <- 200

# A quoted field may hold line breaks. Its continuation lines are joined to it and left empty.
join_quoted_lines <- function(lines) {
  unpaired <- which(count_character(lines, "\"") %% 2 == 1)
  while (length(unpaired) > 1) {
    span <- unpaired[1]:unpaired[2]
    opens_field <- matches_pattern("(^|[,;|\t])\"[^\"]*$", lines[span[1]])
    if (opens_field) {
      lines[span] <- c(paste(lines[span], collapse = " "), rep("", length(span) - 1))
    }
    unpaired <- unpaired[-seq_len(1 + opens_field)]
  }
  lines
}

count_character <- function(lines, character) {
  nchar(gsub(sprintf("[^%s]+", character), "", lines, perl = TRUE), "bytes")
}

split_lines <- function(lines, sep) {
  lapply(trim_whitespace(lines, " "), function(line) {
    # A quote inside a field is an inch mark, and the quotes of a title need not be closed.
    quote <- if (grepl(sprintf("(^|[%s]) *\"", sep), line)) "\"" else ""
    suppressWarnings(scan(
      text = line, what = "", sep = sub(" ", "", sep), quote = quote, strip.white = TRUE,
      na.strings = character(), quiet = TRUE
    ))
  })
}

# APSIM and GEO start comments with "!". A spreadsheet's "#N/A" is a value, and so is a sample "#1".
is_comment <- function(text, options) {
  values <- paste0("N/A|NAME\\?|[A-Z/0]+!", if (!options$is_series) "|\\d")
  grepl(sprintf("^\\s*\"?(!|#(?!%s))", values), text, perl = TRUE)
}

# The second half of the run of lines of equal width that has the most lines with values.
find_data_rows <- function(rows, is_comment, has_value) {
  indices <- which(vapply(rows, function(fields) any(nzchar(fields)), NA) & !is_comment)
  runs <- split(indices, data.table::rleid(lengths(rows)[indices]))
  value_counts <- vapply(runs, function(run) sum(has_value[run]), 0)
  longest <- unlist(utils::tail(runs[order(value_counts)], 1), use.names = FALSE)
  utils::tail(longest, ceiling(length(longest) / 2))
}

# Spaces also occur inside fields, so they are the delimiter only of lines that have no other.
find_separator <- function(lines) {
  delimiters <- c("\t", ";", "|", ",")
  lines <- gsub("\"[^\"]*\"", "0", lines[grepl("\\S", lines, perl = TRUE)], perl = TRUE)
  run_lengths <- vapply(delimiters, function(delimiter) {
    runs <- rle(count_character(lines, delimiter))
    max(0, runs$lengths[runs$values > 0])
  }, 0)
  sep <- delimiters[which.max(run_lengths)]
  has_sep <- grepl(sep, lines, fixed = TRUE)
  # Commas such as that of " 21,5" are decimal commas, unless adjacent lines have others.
  without_decimals <- gsub(" -?\\d+,\\d+(?= |$)", "", lines, perl = TRUE)
  blocks <- data.table::rleid(has_sep)
  has_sep <- blocks %in% blocks[grepl(sep, without_decimals, fixed = TRUE)]
  get_value_proportions <- function(rows) {
    vapply(rows, function(x) mean(matches_pattern("^ *[-+.]?\\d", utils::head(x, 20))), 0)
  }
  words <- strsplit(trimws(lines), "[ \t]+")
  is_delimited_row <- get_value_proportions(strsplit(lines[has_sep], sep, fixed = TRUE)) > 0
  is_spaced_row <- get_value_proportions(words[!has_sep]) > 0.5
  # Rows of numbers may have tabs where their header has spaces.
  is_mixed <- sep == "\t" && all(get_value_proportions(words[has_sep]) == 1) &&
    any(lengths(words[!has_sep]) %in% lengths(words[has_sep]))
  if (any(has_sep) && !is_mixed && sum(is_delimited_row) >= sum(is_spaced_row)) sep else " "
}

# "number", "time", "text" or NA for each cell.
infer_cell_types <- function(cells) {
  map_unique(c(cells), function(cells) {
    number_pattern <- "^[-+\u2212]?[.,]?\\p{Nd}([\\p{Nd}.,\uff0e]|[\\h']\\d{3})*(e[-+]?\\d+)?$"
    types <- ifelse(matches_pattern(number_pattern, cells), "number", "text")
    is_whole_or_grouped <- matches_pattern("^\\d+$|^\\d{1,3}([.,\\h]\\d{3})+([.,]\\d+)?$", cells)
    is_date <- has_date(cells) & !is_whole_or_grouped
    types[is_date | matches_pattern("^\\d\\d?:\\d\\d", cells)] <- "time"
    replace(types, is.na(as_clean_character(cells)), NA)
  })
}

# The `column_names` and the `skip` of the layout, or NULL if there is no data row.
read_header <- function(sample, options) {
  header <- options$header
  matches <- match_column_types(sample)
  if (!options$is_gene_table) matches <- ignore_metadata_tables(sample, matches)
  first_row <- find_first_data_row(sample, matches)
  if (isFALSE(header) || is.character(header)) {
    skip <- c(stats::na.omit(first_row), match(0, sample$extra_field_counts))[1] - 1
    return(list(column_names = if (is.character(header)) header, skip = skip))
  }
  header_lines <- header
  if (!is.numeric(header)) header_lines <- find_header(sample, matches, first_row, header)
  if (length(header_lines) == 0) return(list(column_names = NULL, skip = first_row - 1))
  if (all(header_lines %in% seq_along(sample$rows))) name_columns(sample, header_lines, options)
}

name_columns <- function(sample, header_lines, options) {
  last <- max(header_lines)
  skip <- last + count_unit_lines(sample, last, options$is_gene_table)
  column_names <- join_header_lines(sample, header_lines)
  if (!is.numeric(options$header) && !options$is_gene_table) {
    column_names <- disambiguate_column_names(column_names, sample, last, skip)
  }
  if (has_row_name_column(column_names, sample)) column_names <- c("", column_names)
  list(
    column_names = column_names, skip = skip, header_line = sample$lines[last],
    header_text = sample$lines[min(header_lines):skip]
  )
}

# For each cell in a column of numbers or times: is it of that type, or of another?
match_column_types <- function(sample) {
  expected <- sample$column_types[col(sample$cell_types)]
  is_checked <- !is.na(sample$cell_types) & expected != "text"
  list(
    is_match = is_checked & sample$cell_types == expected,
    is_mismatch = is_checked & sample$cell_types != expected
  )
}

# A small table about the station may precede the real one. Its rows fit the columns only in part,
# and a header with a distinct label for each column follows them.
ignore_metadata_tables <- function(sample, matches) {
  has_values <- rowSums(matches$is_match) > 0
  is_typed <- sample$column_types != "text"
  is_full_header <- apply(matches$is_mismatch[, is_typed, drop = FALSE], 1, mean) > 0.5 &
    !has_values & !sample$is_comment &
    !apply(sample$cells, 1, anyDuplicated, incomparables = c("", NA))
  is_complete_row <- has_values & sample$extra_field_counts == 0 & rowSums(matches$is_mismatch) == 0
  line <- max(0, which(is_full_header & cumsum(is_complete_row) == 0))
  if (sum(has_values[seq_len(line)]) %in% 1:max_metadata_rows) {
    matches$is_match[seq_len(line), ] <- FALSE
    matches$is_mismatch[seq_len(line - 1), ] <- FALSE
  }
  matches
}

max_metadata_rows <- 10

# The first line with a time, if the table has times, and over half of the usual number of values;
# or else the first of the rows with fewer values directly above it.
find_first_data_row <- function(sample, matches) {
  is_time <- sample$column_types == "time"
  has_time <- rowSums(matches$is_match[, is_time, drop = FALSE]) > 0
  value_counts <- rowSums(matches$is_match)
  has_values <- value_counts > stats::median(value_counts[sample$data_rows]) / 2
  row <- match(TRUE, (has_time | !any(is_time)) & has_values)
  is_sparse_row <- (sample$extra_field_counts == 0 | sample$sep == " ") &
    (has_time | (!any(is_time) & value_counts > 0 & rowSums(matches$is_mismatch) == 0))
  while (isTRUE(is_sparse_row[row - 1])) row <- row - 1
  row
}

# The header is the line above the data that has the most distinct labels over columns of values.
# The result is empty if there is none.
find_header <- function(sample, matches, first_row, header) {
  extra_field_counts <- sample$extra_field_counts
  if (is.na(first_row)) return(match(0, extra_field_counts))
  label_counts <- rowSums(matches$is_mismatch)
  has_labels <- label_counts >= sum(matches$is_match[first_row, ]) / 2
  is_candidate <- seq_along(label_counts) < first_row & has_labels
  has_known_name <- sample$has_known_name
  is_evident <- is_candidate & !sample$is_comment & (has_known_name | extra_field_counts == 0)
  candidates <- which(is_candidate & !(sample$is_comment & any(is_evident)))
  if (length(candidates) == 0) {
    if (identical(extra_field_counts[first_row - 1], -1L)) return(first_row - 1)
    is_header <- isTRUE(header) || is_numbered_header(sample, matches, first_row)
    return(if (is_header) first_row else integer())
  }
  count_distinct_labels <- function(line) {
    length(unique(sample$cells[line, matches$is_mismatch[line, ]]))
  }
  bonus <- (extra_field_counts == 0) / 4 + has_known_name / 2
  score <- vapply(candidates, count_distinct_labels, 0) + bonus[candidates]
  best <- candidates[score == max(score)]
  # Among ties, take the names above their units, and the last table in the file.
  max(best[c(TRUE, diff(best) > 1)])
}

# Samples and genes may be numbered. Such a header looks like a row of counts, but for its label.
is_numbered_header <- function(sample, matches, line) {
  label <- sample$cells[line, 1]
  if (is_id_column_name(label) || tolower(label) == "name") return(TRUE)
  if (!all(matches_pattern("^\\d+$", sample$cells[line, matches$is_match[line, ]]))) return(FALSE)
  label == "" || (matches$is_mismatch[line, 1] && sample$cell_types[line, 1] == "text")
}

# The lines without a value that follow the header. In a gene table they must lack a row name.
count_unit_lines <- function(sample, header_line, is_gene_table) {
  has_value <- rowSums(sample$cell_types != "text", na.rm = TRUE) > 0
  if (!is_gene_table && sample$column_types[1] == "number" && "time" %in% sample$column_types) {
    # A label in place of the record number, as before a sensor's serial number.
    has_time <- rowSums(sample$cell_types == "time", na.rm = TRUE) > 0
    has_value <- has_value & (has_time | !sample$cell_types[, 1] %in% "text")
  }
  if (is_gene_table) {
    has_name <- nzchar(sample$cells[, 1]) | sample$column_types[1] != "text"
    has_value <- lengths(sample$rows) > 0 & (has_value | has_name)
  }
  # A row that is commented out is left to the reader of the rows, which reports it.
  has_value <- (has_value & !sample$is_comment) | sample$is_commented_row
  sum(cumsum(has_value[-seq_len(header_line)]) == 0)
}

# The column names from one header line or several, joined from top to bottom.
join_header_lines <- function(sample, header_lines) {
  last <- max(header_lines)
  parts <- lapply(header_lines, align_fields, last, sample)
  column_names <- gsub(" +", " ", normalise_whitespace(do.call(paste, parts)))
  if (column_names[1] == "#" && sample$extra_field_counts[last] == 1) return(column_names[-1])
  replace(column_names, 1, sub("^#+ *(?=\\w)", "", column_names[1], perl = TRUE))
}

# The fields of `line`, one for each field of `reference_line`. Between spaces an empty field is
# invisible, so each word goes to the nearest column.
align_fields <- function(line, reference_line, sample) {
  fields <- sample$rows[[line]]
  count <- length(sample$rows[[reference_line]])
  if (sample$sep != " " || length(fields) %in% c(0, count)) {
    return(c(fields, character(count))[seq_len(count)])
  }
  words <- gregexpr("\\S+", sample$lines[c(line, reference_line)], perl = TRUE)
  centres <- lapply(words, function(start) start + attr(start, "match.length") / 2)
  column <- max.col(-abs(outer(centres[[1]], centres[[2]], "-")), ties.method = "first")
  text <- regmatches(sample$lines[line], words[1])[[1]]
  vapply(seq_len(count), function(index) paste(text[column == index], collapse = " "), "")
}

# Repeated names are prefixed with the lines below them, and then with those above that help.
disambiguate_column_names <- function(column_names, sample, header_line, skip) {
  prefix_with_line <- function(line, is_prefixed) {
    prefix <- align_fields(line, header_line, sample)[seq_along(column_names)]
    ifelse(is_prefixed, normalise_whitespace(paste(prefix, column_names)), column_names)
  }
  find_repeated <- function(x) nzchar(x) & x %in% x[duplicated(x)]
  is_repeated <- find_repeated(column_names)
  if (!any(is_repeated)) return(column_names)
  for (line in setdiff(seq_len(skip), seq_len(header_line))) {
    if (lengths(sample$rows)[line] > 1) column_names <- prefix_with_line(line, is_repeated)
  }
  for (line in intersect(header_line - 1:2, seq_len(header_line))) {
    is_repeated <- find_repeated(column_names)
    # A line that labels most columns is the first half of a two-line header.
    is_header <- mean(nzchar(align_fields(line, header_line, sample))) > 0.5
    is_time <- sample$column_types[seq_along(column_names)] %in% "time"
    prefixed <- prefix_with_line(line, is_repeated | (is_header & !is_time))
    if (sum(find_repeated(prefixed)) < sum(is_repeated)) column_names <- prefixed
  }
  column_names
}

# write.table() gives row names no column name. A comma in a number would add a field too.
has_row_name_column <- function(column_names, sample) {
  rows <- sample$rows[sample$data_rows]
  last_fields <- vapply(rows, function(fields) fields[length(fields)], "")
  length(rows[[1]]) == length(column_names) + 1 && any(nzchar(last_fields)) &&
    sample$column_types[1] %in% c("text", if (sample$sep != ",") "number")
}
