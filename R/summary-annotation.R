#' Import gene sets and gene annotations from GMT, CSV or Excel files
#'
#' Reads an annotation for [annotation.tests()]. A `.gmt` or `.gmt.gz` file has a gene set on each
#' line: its name, a description and its genes, separated by tabs. Any other file is a table.
#'
#' A cell may list several GO numbers, with or without names, as RAP-DB, UniProt, DAVID, Oryzabase,
#' eggNOG and InterProScan write them. Each number is a term. Terms are not propagated up the
#' ontology.
#'
#' @param path,variable,encoding,header,sheet,skip As in [load.attribute()].
#' @returns The table, or for a GMT file a data frame of `gene`, `term` and its description, `name`.
#' @concept Gene Ontology (GO)
#' @concept MSigDB
#' @examples
#' path <- tempfile(fileext = ".gmt")
#' writeLines(c("HEAT\tHeat shock proteins\tHSP70\tHSP90", "CLOCK\tCore clock\tTOC1"), path)
#' load.annotation(path)
#' @export
load.annotation <- function(path, variable = NULL, encoding = "UTF-8", header = TRUE,
                            sheet = NULL, skip = 0) {
  options <- make_read_options(encoding, NULL, header, sheet, skip, "genes")
  if (matches_pattern("[.]gmt([.]gz)?$", check_file(path))) return(read_gmt(path, encoding))
  read_input(path, variable, options)
}

read_gmt <- function(path, encoding) {
  temp_path <- tempfile()
  on.exit(unlink(temp_path))
  lines <- with_read_errors(path, read_lines(decode_to_utf8_file(path, encoding, temp_path)))
  check_utf8(lines, path)
  line_numbers <- which(grepl("\\S", lines) & !startsWith(lines, "#"))
  has_tab <- grepl("\t", lines[line_numbers], fixed = TRUE)
  if (length(has_tab) == 0 || !all(has_tab)) {
    abort("file", "Line {c(line_numbers[!has_tab], 1)[1]} of {format_values(path)} is not a gene
                   set: a name, a description and genes, separated by tabs.")
  }
  fields <- strsplit(lines[line_numbers], "\t", fixed = TRUE)
  # A spreadsheet quotes the fields that have a comma.
  text <- sub("^\"(.*)\"$", "\\1", trim_whitespace(unlist(fields)))
  column <- sequence(lengths(fields))
  first_indices <- (seq_along(text) - column + 1)[column > 2 & nzchar(text)]
  descriptions <- text[first_indices + 1]
  data.frame(
    gene = text[column > 2 & nzchar(text)], term = text[first_indices],
    name = replace(descriptions, matches_pattern("^(https?://.*|na|)$", descriptions), NA)
  )
}

resolve_annotation <- function(annotation) {
  is_path <- is.character(annotation) && length(annotation) == 1 && is.null(names(annotation))
  if (is_path) return(load.annotation(annotation))
  if (is.matrix(annotation) || inherits(annotation, "DataFrame")) {
    return(as.data.frame(annotation))
  }
  annotation
}

# The distinct pairs of a `gene`, as its index in `genes`, and a `term`, as a factor. `name` has the
# name of each level, or NA.
parse_annotation <- function(annotation, genes) {
  check_unique_genes(genes, "list of models")
  columns <- get_annotation_columns(resolve_annotation(annotation), genes)
  gene_column <- find_annotation_gene_column(columns, genes)
  gene_indices <- match(columns[[gene_column]], genes)
  columns <- columns[-gene_column]
  term_column <- find_term_column(columns)
  if (is.na(term_column) && length(columns) > 1) {
    abort("column", "The annotation's terms could be in {format_values(names(columns))}. Keep
                     one of these columns, or name it {.field term}.")
  }
  cells <- index_unique(columns[[if (is.na(term_column)) 1 else term_column]])
  entries <- split_term_cells(cells$values)
  terms <- sort(unique(entries$term), method = "radix")

  entry_counts <- tabulate(entries$cell, length(cells$values))
  row_entry_counts <- entry_counts[cells$index]
  entry <- sequence(row_entry_counts, (cumsum(entry_counts) - entry_counts + 1)[cells$index])
  pairs <- data.table::data.table(
    gene = rep(gene_indices, row_entry_counts), term = match(entries$term, terms)[entry]
  )
  name_column <- match(TRUE, matches_pattern(term_name_pattern, get_column_keys(columns)))
  if (!is.na(name_column)) {
    row_names <- columns[[name_column]][match(entries$cell, cells$index)]
    is_named_by_row <- is.na(entries$name) & entry_counts[entries$cell] == 1
    entries$name[is_named_by_row] <- row_names[is_named_by_row]
  }
  named <- entries[!is.na(entries$name), ]
  is_included <- !duplicated(pairs) & !is.na(pairs$gene)
  list(
    gene = pairs$gene[is_included],
    term = structure(pairs$term[is_included], levels = terms, class = "factor"),
    name = named$name[match(terms, named$term)]
  )
}

# Normalised names of a column of term names: that of load.annotation(), and biomaRt's.
term_name_pattern <- "^((go)?(term)?name(1006)?|goterm)$"

get_column_keys <- function(columns) normalise_column_name(names(columns))

# The columns as trimmed text, with NA for an empty cell.
get_annotation_columns <- function(annotation, genes) {
  clean_column <- function(x) {
    if (is.list(x)) x <- vapply(x, function(cell) paste(cell, collapse = "; "), "")
    map_unique(x, function(x) as_clean_character(as_identifiers(x), "-", label_na_strings))
  }
  if (is.data.frame(annotation) && ncol(annotation) > 1) {
    columns <- lapply(annotation, clean_column)
    # A table of text does not show whether its first line is a header. One with a gene is data.
    return(if (any(names(columns) %in% genes)) Map(c, names(columns), columns) else columns)
  }
  if (is.data.frame(annotation) || is.null(names(annotation)) || !is.vector(annotation)) {
    expected <- "a table of genes and terms, a named list or a file's path"
    abort_invalid_argument(annotation, "annotation", expected)
  }
  as_text <- function(x) if (is.character(x)) x else as_identifiers(x)
  members <- as.character(unlist(lapply(annotation, as_text), use.names = FALSE))
  lapply(list(key = rep(names(annotation), lengths(annotation)), value = members), clean_column)
}

find_annotation_gene_column <- function(columns, genes) {
  match_counts <- vapply(columns, function(column) sum(column %in% genes), 0)
  if (!any(match_counts > 0)) {
    abort("gene", "{.arg annotation} has none of the genes, such as {format_values(genes, 3)}.")
  }
  which.max(match_counts)
}

go_number_pattern <- "\\bGO:\\d+\\b"

# The index of the column with the most cells of GO numbers, unless another one, named `term`, has
# more values. NA if there is neither.
find_term_column <- function(columns) {
  counts <- vapply(columns, function(x) sum(grepl(go_number_pattern, x, perl = TRUE)), 0)
  is_named_term <- get_column_keys(columns) == "term"
  counts[is_named_term] <- vapply(columns[is_named_term], function(x) sum(!is.na(x)), 0) + 0.5
  if (any(counts > 0)) which.max(counts) else NA
}

# A row for each `term` in `cells`, with its `name` or NA, in the order of the `cell` indices.
# A name stands before a GO number in brackets, and otherwise after the number.
split_term_cells <- function(cells) {
  matches <- gregexpr(go_number_pattern, replace(cells, is.na(cells), ""), perl = TRUE)
  cell <- rep(seq_along(cells), lengths(matches))
  start <- as.integer(unlist(matches))
  end <- start + as.integer(unlist(lapply(matches, attr, "match.length"))) - 1
  text <- cells[cell]
  previous_end <- replace(c(0, utils::head(end, -1)), !duplicated(cell), 0)
  next_start <- ifelse(duplicated(cell, fromLast = TRUE), c(start[-1], 0), nchar(text) + 1)
  before <- substring(text, previous_end + 1, start - 1)
  after <- substring(text, end + 1, next_start - 1)
  name <- map_unique(ifelse(grepl("[[(] *$", before), before, after), clean_go_names)
  number <- substring(text, start, end)
  # Sets such as "GO:0009408 up" and "GO:0009408 down" are distinct terms, not lists of terms.
  is_number <- start > 0 & (anyDuplicated(cell) || !anyDuplicated(number[start > 0]))
  entries <- data.frame(
    cell, term = ifelse(is_number, number, text), name = replace(name, !is_number, NA)
  )
  entries[!is.na(entries$term), ]
}

# Removes the separators, the ontology's name and the source in "GO:0005515(InterPro)".
clean_go_names <- function(text) {
  ontology <- "(biological.process|molecular.function|cellular.component|\\b[PFC]) *[:^] *"
  text <- sub("^\\(\\w+\\)(?=[|,;]|$)", "", text, perl = TRUE)
  text <- sub(sprintf("^[]) ,;|~^:-]*(%s)?", ontology), "", text, ignore.case = TRUE, perl = TRUE)
  text <- sub("[[( ,;|`]+$", "", text)
  replace(text, !nzchar(text), NA)
}

# Each of `terms` with its name, if it has one.
format_term_labels <- function(terms, names) {
  ifelse(is.na(names), terms, sprintf("%s (%s)", names, terms))
}
