# Finding the columns of a table by name.

normalise_column_name <- function(column_name) {
  tolower(gsub("[\\h\\v._()/#@:-]", "", declare_utf8(column_name), perl = TRUE))
}

# Normalised names of a column of gene identifiers, such as "Geneid" or "ensembl_gene_id".
gene_column_pattern <- paste0(
  "^((entrez|ensembl|ncbi|hgnc|external|tair|rap|msu|agi)?",
  "(gene|transcript|tx|probe|probeset|locus|feature|target|tracking)s?(ids?|names?|symbol|tag)?|",
  "(entrez|ensembl|agi)(id)?|symbol|idref)$"
)

# Normalised names of a column of sample identifiers, in order of precedence.
sample_column_names <- c("sample", "sampleid", "samplename")

# Whether each column is named as one that identifies the rows.
is_id_column_name <- function(column_name) {
  key <- normalise_column_name(column_name)
  matches_pattern(gene_column_pattern, key) | key %in% c(sample_column_names, "id")
}

as_table <- function(data, description) {
  is_column_list <- is.list(data) && !is.null(names(data)) && length(unique(lengths(data))) == 1
  if (!is.data.frame(data) && !is.matrix(data) && !is_column_list && !inherits(data, "DataFrame")) {
    abort("input", "The {description} must be a data frame, not {describe_value(data)}.")
  }
  data <- as.data.frame(data, optional = TRUE)
  if (nrow(data) == 0) abort("input", "The {description} has no rows.")
  data
}

# The index of the one column that equals `name`, equals it in another letter case, starts with it
# or, with `allow_substring`, contains it.
find_column <- function(name, column_names, allow_substring = TRUE) {
  key <- tolower(normalise_unicode(check_string(name, "column")))
  keys <- tolower(normalise_unicode(column_names))
  match_strategies <- list(
    column_names == name, keys == key, startsWith(keys, key),
    allow_substring & grepl(key, keys, fixed = TRUE)
  )
  indices <- Find(length, lapply(match_strategies, which))
  if (is.null(indices)) {
    abort("column", "No column matches {format_values(name)}. There are
                     {format_values(column_names, 20)}.")
  }
  if (length(indices) > 1) {
    abort("column", c(
      "{format_values(name)} matches several columns: {format_values(column_names[indices])}.",
      if (anyDuplicated(column_names[indices])) "Rename them, or name all columns in {.arg header}."
    ))
  }
  indices
}

# Raises the error for a `role` that several columns fit.
abort_ambiguous_role <- function(role, column_names) {
  abort("column", c(
    "Several columns could hold the {role}: {format_values(column_names, 20)}.",
    "Name the one to use, as in {.code columns = c({role} = {format_values(column_names[1])})}."
  ))
}

# The first values of a column, and others spread over it, without NA. Types are inferred from them.
sample_column <- function(x, count = 50) {
  if (anyNA(x)) x <- x[!is.na(x)]
  if (length(x) <= 2 * count) return(x)
  x[c(seq_len(count), round(seq(count + 1, length(x), length.out = count)))]
}
