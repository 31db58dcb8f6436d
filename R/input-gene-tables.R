# Converts tables of expression, weights or counts to matrices of samples x genes.

as_value_matrix <- function(data, missing, description) {
  if (is.data.frame(data)) data <- table_to_matrix(data, missing, description)
  if (inherits(data, c("Matrix", "DelayedArray"))) data <- as_dense_matrix(data)
  if (!is.matrix(data) || !is.numeric(data)) {
    abort("input", "The {description} must be a numeric matrix or a table, not
                    {describe_value(data)}.")
  }
  if (length(data) == 0) abort("input", "The {description} has no values.")
  # load.counts() names its dimensions.
  if (identical(names(dimnames(data)), c("gene", "sample"))) {
    data <- t(data)
    names(dimnames(data)) <- NULL
  }
  # This makes one copy, where `storage.mode<-` makes two.
  if (is.double(data)) data else data + 0
}

# A sparse or a file-backed matrix can be far larger once it is dense.
as_dense_matrix <- function(x) {
  check_conversion_memory(x)
  as.matrix(x)
}

# The matrix of doubles and its transpose.
check_conversion_memory <- function(x) {
  check_memory(
    16 * NROW(x) * NCOL(x), sprintf("A table of %.0f x %.0f values", NROW(x), NCOL(x)),
    "Use fewer genes or samples at a time."
  )
}

table_to_matrix <- function(data, missing, description) {
  check_conversion_memory(data)
  table <- split_gene_table(data, missing, description)
  if (table$has_gene_rows) {
    values <- do.call(rbind, unname(table$columns))
    dimnames(values) <- list(names(table$columns), table$labels)
  } else {
    values <- do.call(cbind, unname(table$columns))
    dimnames(values) <- list(table$labels, names(table$columns))
  }
  values
}

# Normalised names of the numeric columns that annotate genes.
annotation_column_pattern <- paste0(
  "^(gene|exon|transcript)?(chr|chrom|chromosome|seqnames?|start|end|stop|strand|width|gc|",
  "gccontent|(eff|effective)?length)$"
)

# Splits a table into the rows' `labels` and the numeric `columns`, without annotation.
# `has_gene_rows` says whether the caller knows, or the column names show, that the rows are genes.
split_gene_table <- function(data, missing, description, has_gene_rows = FALSE) {
  columns <- as.list(data)
  keys <- normalise_column_name(names(columns))
  is_text <- !vapply(columns, is.numeric, NA)
  is_text[is_text] <- vapply(columns[is_text], is_text_column, NA, missing)
  # Identifiers may be whole numbers, but a column of fractions is a gene, whatever its name.
  is_id <- is_id_column_name(names(columns)) | keys == ""
  is_id[is_id] <- keys[is_id] %in% sample_column_names |
    vapply(columns[is_id], function(x) !is.double(x) || (!anyNA(x) && are_whole_numbers(x)), NA)
  label <- utils::head(c(which(is_id & keys != ""), which(is_id | is_text)), 1)
  is_annotation <- matches_pattern(annotation_column_pattern, keys)
  # The names that read.table() gives to the columns of a file without a header.
  is_unnamed <- length(label) == 1 && all(matches_pattern("^v\\d+$", keys[-label]))
  has_gene_rows <- any(
    has_gene_rows, matches_pattern(gene_column_pattern, keys[label]), sum(is_annotation) > 1,
    is_unnamed & keys[label] == "v1"
  )

  dropped <- setdiff(which(is_text | (has_gene_rows & (is_annotation | is_id))), label)
  if (length(dropped)) {
    inform("column", "Left out of the {description}, as annotation:
                      {format_values(names(columns)[dropped], 10)}.")
  }
  labels <- if (length(label)) parse_row_labels(columns[[label]]) else get_explicit_row_names(data)
  columns[c(label, dropped)] <- NULL
  if (length(columns) == 0) abort("input", "The {description} has no column of numbers.")
  unparsed <- which(!vapply(columns, is.numeric, NA))
  columns[unparsed] <- Map(as_numbers, columns[unparsed], names(columns)[unparsed], list(missing))
  if (is_unnamed && has_gene_rows) names(columns) <- NULL
  list(labels = labels, columns = columns, has_gene_rows = has_gene_rows)
}

is_text_column <- function(x, missing) {
  text <- stats::na.omit(as_clean_character(sample_column(x, 500), missing))
  length(text) > 0 && !any(infer_cell_types(text) == "number")
}

# write.csv() numbers the rows of a table that has no row names.
get_explicit_row_names <- function(data) {
  if (!identical(attr(data, "row.names"), seq_len(nrow(data)))) rownames(data)
}

parse_row_labels <- function(x) {
  labels <- as_identifiers(x)
  check_no_missing(replace(labels, labels == "", NA), "name of the gene or sample")
  last_label <- labels[length(labels)]
  if (matches_pattern("^(total|sum)$", last_label)) {
    abort("value", "The last row, {format_values(last_label)}, holds totals. Remove it.")
  }
  labels
}

select_genes <- function(values, entries, description) {
  if (is.null(entries) || identical(entries, colnames(values))) return(values)
  if (length(entries) == 0) abort_invalid_argument(entries, "entries", "gene names")
  is_index <- is.numeric(entries) && all(entries %in% seq_len(ncol(values)))
  if (is_index) return(values[, entries, drop = FALSE])
  entries <- as.character(entries)
  if (!any(entries %in% colnames(values)) && any(entries %in% rownames(values))) values <- t(values)
  genes <- colnames(values)
  absent <- setdiff(entries, genes)
  if (length(absent)) abort("gene", "The {description} has no gene {format_values(absent)}.")
  check_unique_genes(genes[genes %in% entries], description)
  values[, match(entries, genes), drop = FALSE]
}

check_unique_genes <- function(genes, description) {
  repeated <- unique(genes[duplicated(genes)])
  if (length(repeated) == 0) return()
  date_pattern <- sprintf("^(\\d\\d?-(%1$s)|(%1$s)-\\d\\d|\\d{4}-\\d\\d-\\d\\d)$", month_pattern)
  abort("gene", c(
    "The {description} has several genes named {format_values(repeated)}.",
    if (any(matches_pattern(date_pattern, repeated))) {
      "A spreadsheet has turned gene names such as MARCH1 or SEPT2 into dates. Use the pipeline's
       own file, or restore the names."
    }
  ))
}

check_gene_names <- function(genes, description) {
  if (is.null(genes) || anyNA(genes) || !all(nzchar(genes))) {
    abort("gene", "Every column of the {description} needs its gene's name.")
  }
  check_unique_genes(genes, description)
}
