# Unpacks the layouts of marker genotypes. Each unpack_*() returns a list of the `doses`, a matrix
# with names, and the `map`, which is NULL or a table for as_position_table().

genotype_doses <- c(
  A = 0, H = 1, B = 2, AA = 0, AB = 1, BA = 1, BB = 2, "0/0" = 0, "0/1" = 1, "1/0" = 1, "1/1" = 2,
  "0|0" = 0, "0|1" = 1, "1|0" = 1, "1|1" = 2
)

missing_genotype_codes <- c(
  "-", "--", ".", "./.", ".|.", "?", "N", "NN", "U", "NOT AA", "NOT BB"
)

clean_genotype_codes <- function(codes, missing) {
  text <- toupper(normalise_unicode(as_clean_character(codes, missing)))
  replace(text, text %in% missing_genotype_codes, NA)
}

# Converts a matrix of genotypes, with names, to allele doses.
parse_genotype_codes <- function(codes, missing) {
  check_conversion_memory(codes)
  doses <- if (is.character(codes)) {
    distinct <- index_unique(c(codes))
    text <- clean_genotype_codes(distinct$values, missing)
    numbers <- parse_numbers(text)
    has_letters <- any(text %in% names(genotype_doses))
    values <- if (has_letters) unname(genotype_doses[text]) else replace_sentinels(numbers, missing)
    invalid <- which(!is.na(text) & is.na(if (has_letters) values else numbers))[1]
    if (!is.na(invalid)) abort_invalid_genotype(codes, match(invalid, distinct$index))
    values[distinct$index]
  } else {
    replace_sentinels(as.double(codes), missing)
  }
  array(doses, dim(codes), dimnames(codes))
}

abort_invalid_genotype <- function(codes, index) {
  abort("marker", c(
    "The genotype of {describe_genotype_cell(codes, index)} is {format_values(codes[index])}.
     Genotypes must be all A, H and B, or all numbers such as 0, 1 and 2.",
    missing_genotype_hint
  ))
}

missing_genotype_hint <- "If it marks a missing genotype, give it as {.arg missing} to
  {.fn convert.markers} or {.fn load.markers}. Remove any column that is no marker."

describe_genotype_cell <- function(table, index) {
  cell <- arrayInd(index, dim(table))
  paste(format_values(rownames(table)[cell[1]]), "and", format_values(colnames(table)[cell[2]]))
}

unpack_marker_matrix <- function(data, missing) {
  if (is.null(rownames(data)) || is.null(colnames(data))) abort_unnamed_markers()
  list(doses = parse_genotype_codes(data, missing), map = attr(data, "map", exact = TRUE))
}

abort_unnamed_markers <- function() {
  abort("marker", "The marker table must name its lines and its markers: in its header, and in its
                   first column or its row names.")
}

# Normalised names of a column of marker names, and of line names.
marker_column_pattern <- "^(marker|snp|locus|loci|rs|variant)s?(id|name)?$"
line_column_pattern <- paste0(
  "^(id|(line|accession|individual|strain|cultivar|taxa|taxon|ril)s?(id|name)?)$"
)

find_line_label <- function(labels) {
  which(matches_pattern(line_column_pattern, normalise_column_name(labels)))[1]
}

unpack_marker_table <- function(data, missing) {
  columns <- lapply(as.list(data), function(x) if (is.factor(x)) as.character(x) else x)
  if (nrow(data) == 0 || !all(vapply(columns, function(x) is.atomic(x) && !is.matrix(x), NA))) {
    abort("input", "The marker table must have rows, and one value in each cell.")
  }
  table <- relabel_rqtl_table(split_row_labels(columns, get_explicit_row_names(data)))
  table$columns <- drop_marker_annotation(table$columns, missing)
  is_map_column <- !is.na(get_position_roles(names(table$columns)))
  is_map_row <- !is.na(get_position_roles(table$labels))
  if (all(is_map_column) || all(is_map_row)) abort("input", "The marker table has no genotypes.")
  codes <- do.call(cbind, unname(table$columns[!is_map_column]))
  dimnames(codes) <- list(table$labels, names(table$columns)[!is_map_column])
  doses <- parse_genotype_codes(codes[!is_map_row, , drop = FALSE], missing)
  if (any(is_map_column)) {
    map <- list2DF(c(list(marker = table$labels), table$columns[is_map_column]))
    return(list(doses = t(doses), map = map))
  }
  if (any(is_map_row)) {
    positions <- t(codes[is_map_row, , drop = FALSE])
    map <- data.frame(marker = colnames(codes), positions, check.names = FALSE, row.names = NULL)
    return(list(doses = doses, map = map))
  }
  list(doses = if (table$has_marker_labels) t(doses) else doses, map = NULL)
}

# `columns` without those of text that hold no genotype and no position.
drop_marker_annotation <- function(columns, missing) {
  is_text <- vapply(columns, is.character, NA) & is.na(get_position_roles(names(columns)))
  cells <- unlist(columns[is_text], use.names = FALSE)
  is_note <- map_unique(as.character(cells), function(cells) {
    text <- clean_genotype_codes(cells, missing)
    ifelse(is.na(text), NA, !text %in% names(genotype_doses) & is.na(parse_numbers(text)))
  })
  note_proportions <- colMeans(matrix(is_note, ncol = sum(is_text)), na.rm = TRUE)
  is_dropped <- replace(is_text, is_text, note_proportions %in% 1)
  if (any(is_dropped)) {
    inform("column", "Left out of the markers, as annotation:
                      {format_values(names(columns)[is_dropped], 10)}.")
  }
  columns[!is_dropped]
}

# The `labels` of the rows, the other `columns`, and whether the labels' header names markers.
split_row_labels <- function(columns, row_names) {
  keys <- normalise_column_name(names(columns))
  marker_index <- which(matches_pattern(marker_column_pattern, keys))
  index <- sort(c(marker_index, find_line_label(names(columns))))[1]
  if (is.na(index) && !is.null(row_names)) {
    return(list(labels = row_names, columns = columns, has_marker_labels = FALSE))
  }
  genotypes <- c(names(genotype_doses), missing_genotype_codes, -1:2, NA)
  if (is.na(index) && all(toupper(columns[[1]]) %in% genotypes)) abort_unnamed_markers()
  index <- max(index, 1, na.rm = TRUE)
  labels <- as_identifiers(columns[[index]])
  # R/qtl's rows of the map have no label.
  if (!is_blank(labels[1])) labels <- parse_row_labels(labels)
  list(labels = labels, columns = columns[-index], has_marker_labels = index %in% marker_index)
}

# In R/qtl's files the chromosome and the position have no label, and are empty for a phenotype.
# This labels them, and drops the phenotypes. `table` is from split_row_labels().
relabel_rqtl_table <- function(table) {
  label_map <- function(labels) {
    indices <- utils::head(which(cumsum(!is_blank(labels)) == 0), 2)
    replace(labels, indices, c("chromosome", "cM")[indices])
  }
  if (isTRUE(is_blank(table$labels[1]))) {
    table$labels <- label_map(table$labels)
    table$columns <- Filter(function(x) !is_blank(x[1]), table$columns)
  } else if (identical(names(table$columns)[1], "")) {
    is_marker <- !is_blank(table$columns[[1]])
    row <- find_line_label(table$labels)
    lines <- vapply(table$columns, function(x) as_identifiers(x[row]), "")
    names(table$columns) <- label_map(if (is.na(row)) names(table$columns) else unname(lines))
    table$labels <- table$labels[is_marker]
    table$columns <- lapply(table$columns, `[`, is_marker)
  }
  table
}

# The doses of R/qtl's genotype codes, by the type of cross. Further codes are partly known.
cross_doses <- list(
  bc = 0:1, f2 = 0:2, bcsft = 0:2, dh = c(0, 2), haploid = c(0, 2), riself = c(0, 2),
  risib = c(0, 2)
)

unpack_cross <- function(cross) {
  type <- intersect(class(cross), names(cross_doses))[1]
  if (is.na(type)) {
    abort("marker", "An R/qtl cross must be of the type {format_values(names(cross_doses), 10)},
                     not {format_values(class(cross)[1])}.")
  }
  phenotypes <- cross[["pheno"]]
  index <- find_line_label(names(phenotypes))
  lines <- if (!is.na(index)) phenotypes[[index]] else get_explicit_row_names(phenotypes)
  chromosomes <- cross[["geno"]]
  codes <- lapply(unname(chromosomes), `[[`, "data")
  positions <- lapply(unname(chromosomes), `[[`, "map")
  is_valid <- length(codes) > 0 && all(vapply(codes, is.matrix, NA)) &&
    identical(lengths(positions), vapply(codes, ncol, 0L)) &&
    all(vapply(codes, nrow, 0L) == length(lines))
  if (!is_valid) {
    abort("marker", "The R/qtl cross needs genotypes, a map, and a phenotype named {.field id} or
                     {.field line} that names each line.")
  }
  codes <- do.call(cbind, codes)
  list(
    doses = array(
      as.double(cross_doses[[type]])[match(codes, 1:3)], dim(codes),
      list(as_identifiers(lines), names(unlist(positions)))
    ),
    map = data.frame(
      marker = names(unlist(positions)), chromosome = rep(names(chromosomes), lengths(positions)),
      cM = unlist(positions, use.names = FALSE)
    )
  )
}
