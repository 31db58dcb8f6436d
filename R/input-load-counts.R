#' Read RNA-Seq counts from featureCounts, HTSeq, STAR, RSEM, salmon or kallisto
#'
#' Reads one table of all samples, or a file for each, for [convert.counts()].
#'
#' Annotation, such as `Chr` or `Length`, and the totals of unassigned reads are left out. Files
#' must list the same genes, in any order. Of STAR's columns, a stranded one is taken if it has over
#' 80% of the reads of both strands. salmon and kallisto count transcripts: to sum them by gene,
#' pass the result of `tximport::tximport()` to [convert.counts()].
#'
#' A sample is named by its column, or else its file or directory: `bam/R-01.sorted.bam`,
#' `R-01_ReadsPerGene.out.tab` and `R-01/quant.sf` are all `R-01`.
#'
#' @param path One file or several, optionally named by sample.
#' @param ... Not used.
#' @param samples The samples' names, or a function that makes them from the default ones.
#' @param column The column of each file's counts: by default `expected_count`, `NumReads` or
#'   `est_counts`. For STAR, `"unstranded"`, `"forward"` or `"reverse"`.
#' @param variable,encoding,dec,header,sheet,skip As in [load.attribute()].
#' @returns A matrix of genes x samples, with the dimensions named `gene` and `sample`.
#' @concept count matrix
#' @concept import
#' @examples
#' paths <- file.path(tempdir(), c("leaf1.htseq.txt", "leaf2.htseq.txt"))
#' writeLines(c("Hd1\t120", "Hd3a\t4", "__no_feature\t900"), paths[1])
#' writeLines(c("Hd1\t95", "Hd3a\t31", "__no_feature\t870"), paths[2])
#' load.counts(paths)
#' @export
load.counts <- function(path, ..., samples = NULL, column = NULL, variable = NULL,
                        encoding = "UTF-8", dec = NULL, header = NULL, sheet = NULL, skip = 0) {
  check_dots_empty(...)
  if (!is.character(path) || length(path) == 0) abort_invalid_argument(path, "path", "file paths")
  options <- make_read_options(encoding, dec, header, sheet, skip, "genes")
  strand <- if (isTRUE(column %in% strand_names)) column
  if (!is.null(strand)) column <- NULL
  tables <- lapply(seq_along(path), function(index) {
    read <- function() read_count_file(path[[index]], variable, options, column)
    # The files of one pipeline would each give the same messages.
    if (index == 1) read() else suppressMessages(read())
  })
  tables <- select_strand(tables, strand)
  genes <- tables[[1]]$labels
  columns <- unlist(Map(align_genes, tables, path, list(genes), path[1]), recursive = FALSE)
  counts <- do.call(cbind, unname(columns))
  sample_names <- rename_samples(name_samples(tables, path), samples, ncol(counts))
  if (is.null(sample_names) && length(path) > 1) {
    abort("sample", "The files have {ncol(counts)} columns of counts, not all of them named. Choose
                     one of each file with {.arg column}, or name all with {.arg samples}.")
  }
  dimnames(counts) <- list(gene = genes, sample = sample_names)
  is_gene <- find_gene_rows(genes)
  if (all(is_gene)) counts else counts[is_gene, , drop = FALSE]
}

# Normalised names of a quantifier's counts, and of its other estimates.
count_column_pattern <- "^((expected|est|raw|read)?counts?|numreads)$"
estimate_pattern <- "tpm|[fr]pkm|cpm|isopct|estimate|abundance|normali[sz]ed"

# The result of split_gene_table(), with genes as rows and only the columns that may hold counts.
read_count_file <- function(path, variable, options, column) {
  data <- read_input(path, variable, options)
  if (is.matrix(data)) data <- as.data.frame(data, optional = TRUE)
  if (!is.data.frame(data)) {
    abort("file", "{format_values(path)} holds {describe_value(data)}, not a table of counts. Read
                   it yourself, and pass it to {.fn convert.counts}.")
  }
  if (isFALSE(attr(data, "has_header"))) {
    is_pipeline_file <- length(data) == 2 || any(grepl(summary_row_pattern, data[[1]], perl = TRUE))
    if (!is_pipeline_file && is.null(options$header)) abort_no_header(path, data)
    names(data)[1] <- "gene"
  }
  if (!is.null(column)) {
    data <- data[unique(c(1, find_column(column, names(data))))]
    names(data)[length(data)] <- "count"
  } else {
    data <- drop_htseq_attributes(data)
  }
  has_sample_rows <- normalise_column_name(names(data)[1]) %in% sample_column_names
  table <- split_gene_table(data, NULL, "count table", has_gene_rows = !has_sample_rows)
  if (is.null(table$labels)) abort("gene", "{format_values(path)} has no column of gene names.")
  if (has_sample_rows) return(transpose_count_table(table))
  table$columns <- select_count_column(table$columns, is_explicit = !is.null(column))
  strands <- find_strand_columns(table)
  if (length(strands)) {
    table$columns <- stats::setNames(table$columns[strands], strand_names)
    table$is_stranded <- TRUE
  }
  table
}

# The counts among a quantifier's estimates, without a name. Among samples, "count" is one of them.
select_count_column <- function(columns, is_explicit) {
  keys <- normalise_column_name(names(columns))
  is_count <- matches_pattern(count_column_pattern, keys)
  is_one_sample <- any(is_explicit, length(keys) == 1, matches_pattern(estimate_pattern, keys))
  if (sum(is_count) == 1 && is_one_sample) unname(columns[is_count]) else columns
}

# HTSeq's totals of unassigned reads are blank in the columns of its `--additional-attr`.
drop_htseq_attributes <- function(data) {
  labels <- if (is.character(attr(data, "row.names"))) rownames(data) else data[[1]]
  rows <- which(startsWith(as.character(labels), "__"))
  is_attribute <- length(rows) > 0 & vapply(data, function(x) all(is_blank(x[rows])), NA)
  if (!any(is_attribute)) return(data)
  inform("column", "Left out, as HTSeq's attributes: column
                    {format_values(names(data)[is_attribute])}.")
  data[!is_attribute]
}

transpose_count_table <- function(table) {
  counts <- do.call(rbind, unname(table$columns))
  columns <- stats::setNames(split_columns(counts), table$labels)
  list(labels = names(table$columns), columns = columns)
}

strand_names <- c("unstranded", "forward", "reverse")

# STAR writes three unnamed columns with one total of unmapped reads. The GDC names them.
find_strand_columns <- function(table) {
  named <- match(c("unstranded", "stranded_first", "stranded_second"), names(table$columns))
  if (!anyNA(named)) return(named)
  row <- match("N_unmapped", table$labels)
  is_star <- length(table$columns) == 3 && is.null(names(table$columns)) && !is.na(row) &&
    length(unique(vapply(table$columns, function(x) as.double(x[row]), 0))) == 1
  if (is_star) 1:3
}

# Unstranded libraries split their reads evenly, and stranded ones put over 90% on one strand.
min_stranded_proportion <- 0.8

select_strand <- function(tables, strand) {
  is_stranded <- vapply(tables, function(table) isTRUE(table$is_stranded), NA)
  if (!any(is_stranded)) return(tables)
  proportions <- vapply(tables[is_stranded], function(table) {
    is_gene <- !grepl(summary_row_pattern, table$labels, perl = TRUE)
    totals <- vapply(table$columns[2:3], function(x) sum(as.double(x[is_gene])), 0)
    totals[[1]] / sum(totals)
  }, 0)
  strands <- c("reverse", "unstranded", "forward")[
    1 + (proportions >= 1 - min_stranded_proportion) + (proportions > min_stranded_proportion)
  ]
  if (is.null(strand)) {
    strand <- unique(stats::na.omit(strands))
    if (length(strand) != 1) strand <- "unstranded"
    inform("column", "Reading STAR's {strand} counts, since
                      {paste(unique(round(100 * compute_range(proportions))), collapse = ' to ')}%
                      of the reads are on the forward strand. Set {.arg column} to choose from
                      {format_values(strand_names)}.")
  }
  lapply(tables, function(table) {
    if (isTRUE(table$is_stranded)) table$columns <- unname(table$columns[strand])
    table
  })
}

# The columns of `table` in the order of `genes`, which are those of the file `first_path`.
align_genes <- function(table, path, genes, first_path) {
  if (identical(table$labels, genes)) return(table$columns)
  check_unique_genes(table$labels, "count table")
  unshared <- c(setdiff(genes, table$labels), setdiff(table$labels, genes))
  if (length(unshared)) {
    abort("gene", "Only one of {format_values(first_path)} and {format_values(path)} has the genes
                   {format_values(unshared, 3)}. Count all samples against one annotation.")
  }
  lapply(table$columns, `[`, match(genes, table$labels))
}

# The default name of each column of `tables`, or NULL if the only file names none of its several.
name_samples <- function(tables, path) {
  column_names <- lapply(tables, function(table) names(table$columns))
  column_counts <- vapply(tables, function(table) length(table$columns), 0)
  if (all(column_counts == 1) && all(nzchar(methods::allNames(path)))) return(names(path))
  if (all(lengths(column_names) > 0)) {
    names <- unlist(column_names, use.names = FALSE)
    is_path <- matches_pattern("\\.(bam|sam|cram|results|tab|sf)$", names)
    if (any(is_path)) names[is_path] <- shorten_paths(names[is_path])
    if (!anyDuplicated(names) || any(column_counts > 1)) return(names)
  }
  if (all(column_counts == 1)) shorten_paths(normalizePath(path, "/"))
}

pipeline_suffix_pattern <- paste0(
  "(?i)(([._-]|^)(sort|sorted|sortedByCoord|out|markdup|dedup|genes|isoforms|results|htseq|",
  "counts?|featurecounts|quant|abundance|accepted_hits|bam|sam|cram|txt|tsv|csv|tab|sf|xlsx|gz|",
  "bz2|xz)|[._-]?(Aligned|ReadsPerGene))+$"
)

# The last component of each path that tells the paths apart, without the pipeline's suffixes.
shorten_paths <- function(paths) {
  components <- lapply(strsplit(paths, "[/\\\\]"), rev)
  for (depth in seq_len(min(lengths(components)))) {
    names <- vapply(components, `[`, "", depth)
    if (depth == 1) names <- sub(pipeline_suffix_pattern, "", names, perl = TRUE)
    if (all(nzchar(names)) && !anyDuplicated(names)) return(names)
  }
  paths
}

rename_samples <- function(names, samples, sample_count) {
  if (is.null(samples)) return(names)
  names <- if (is.function(samples)) samples(names) else samples
  if (!is.atomic(names) || length(names) != sample_count || anyNA(names)) {
    abort_invalid_argument(names, "samples", paste("a name for each of", sample_count, "samples"))
  }
  as.character(names)
}
