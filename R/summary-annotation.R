# Parses gene annotations, for annotation.tests() and the plots.

# The distinct pairs of a `gene`, as its index in `genes`, and a `term`, as a factor.
parse_annotation <- function(annotation, genes) {
  check_unique_genes(genes, "list of models")
  columns <- get_annotation_columns(annotation)
  gene_indices <- lapply(columns, match, genes)
  match_counts <- vapply(gene_indices, function(indices) sum(!is.na(indices)), 0)
  if (!any(match_counts > 0)) {
    abort("gene", "{.arg annotation} has none of the genes, such as {format_values(genes, 3)}.")
  }
  gene_column <- which.max(match_counts)
  term <- find_term_column(columns[-gene_column])

  # A cell may list several GO numbers.
  cells <- unique(term)
  split_terms <- strsplit(trimws(cells), "(?<=\\d)[;,| ]+(?=GO:\\d)", perl = TRUE)
  terms <- sort(unique(unlist(split_terms)), method = "radix")
  cell_index <- match(term, cells)
  term_counts <- lengths(split_terms)[cell_index]
  start_indices <- (cumsum(lengths(split_terms)) - lengths(split_terms) + 1)[cell_index]
  pairs <- data.table::data.table(
    gene = rep(gene_indices[[gene_column]], term_counts),
    term = match(unlist(split_terms), terms)[sequence(term_counts, start_indices)]
  )
  is_included <- !duplicated(pairs) & !is.na(pairs$gene + pairs$term)
  term <- structure(pairs$term[is_included], levels = terms, class = "factor")
  list(gene = pairs$gene[is_included], term = term)
}

get_annotation_columns <- function(annotation) {
  if (is.matrix(annotation)) annotation <- as.data.frame(annotation)
  if (is.data.frame(annotation) && ncol(annotation) > 1) return(lapply(annotation, as.character))
  if (is.data.frame(annotation) || is.null(names(annotation)) || !is.vector(annotation)) {
    abort_invalid_argument(annotation, "annotation", "a table of genes and terms, or a named list")
  }
  members <- unlist(lapply(annotation, as.character), use.names = FALSE)
  list(rep(names(annotation), lengths(annotation)), members)
}

find_term_column <- function(columns) {
  if (length(columns) == 1) return(columns[[1]])
  term_index <- which(tolower(names(columns)) == "term")
  if (length(term_index) != 1) {
    abort("column", "The annotation's terms could be in {format_values(names(columns))}. Keep
                     one of these columns, or name it {.field term}.")
  }
  columns[[term_index]]
}
