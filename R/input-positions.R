# Tables of the positions of markers or genes on the chromosomes.

# The normalised column names of each role.
position_column_patterns <- c(
  chromosome = "^(chr|chrom|chromosome(name)?|seqnames?|seqid|lg|linkagegroup)$",
  position = "^(pos|position|start|startposition)?(cm|mbp?|kbp?|bp)?$",
  end = "^(end|stop)(position)?(cm|mbp?|kbp?|bp)?$"
)

base_pairs_per_unit <- c(bp = 1, kb = 1e3, Mb = 1e6)

# The role of each of the column `names`, or NA.
get_position_roles <- function(names) {
  keys <- gsub("[][]", "", normalise_column_name(names))
  roles <- rep(NA_character_, length(keys))
  for (role in names(position_column_patterns)) {
    roles[nzchar(keys) & matches_pattern(position_column_patterns[[role]], keys)] <- role
  }
  roles
}

# The unit that a column's `name` states, or "".
get_position_unit <- function(name) {
  units <- c(names(base_pairs_per_unit), "cM")
  key <- gsub("[][]", "", normalise_column_name(name))
  c(units[vapply(paste0("(?<![mk])", units, "p?$"), matches_pattern, NA, key)], "")[1]
}

# Names of lines or markers as text, so that 7, "7" and a full-width 7 are one line.
as_line_names <- function(x) map_unique(x, function(x) normalise_unicode(as_identifiers(x)))

# The column of `data` called `subject`, or else its row names, or else its first column without one
# of `roles`. NULL if it has none.
find_position_names <- function(data, subject, roles) {
  keys <- normalise_column_name(names(data))
  has_row_names <- is.character(attr(data, "row.names"))
  index <- c(which(keys == subject), if (!has_row_names) which(is.na(roles) & keys != "strand"))[1]
  names <- if (is.na(index)) get_explicit_row_names(data) else data[[index]]
  if (length(names)) (if (subject == "marker") as_line_names else as_identifiers)(names)
}

# The position in each row of `data`. A range counts as its midpoint, and rows without a column of
# positions are numbered.
read_positions <- function(data, roles) {
  if (!"position" %in% roles) return(seq_len(nrow(data)) + 0)
  indices <- stats::na.omit(match(c("position", "end"), roles))
  columns <- Map(as_numbers, data[indices], names(data)[indices], "-")
  positions <- Reduce(`+`, columns) / length(columns)
  replace(positions, !is.finite(positions), NA)
}

# A data frame of the names (in a column called `subject`, "marker" or "gene"), `chromosome` and
# `position`, with the attribute `unit`. `data` is a data frame or a path.
as_position_table <- function(data, subject) {
  description <- paste0("table of ", subject, " positions")
  if (is.character(data) && !is.matrix(data)) {
    data <- read_input(data, NULL, make_read_options("UTF-8", NULL, TRUE, NULL, 0, "genes"))
  }
  unit <- attr(data, "unit", exact = TRUE)
  data <- as_table(data, description)
  roles <- get_position_roles(names(data))
  names <- find_position_names(data, subject, roles)
  required <- c("chromosome", if (subject == "gene") "position")
  if (is.null(names) || !all(required %in% roles)) {
    abort("column", "The {description} needs the columns {.field {subject}}, {.field chromosome}
                     and {.field position}. It has {format_values(names(data), 10)}.")
  }
  position <- read_positions(data, roles)
  chromosome <- as_labels(as_identifiers(data[[match("chromosome", roles)]]))
  table <- vctrs::vec_unique(data.frame(names, chromosome, position))
  if (anyDuplicated(table$names)) {
    abort("value", "The {description} has several positions for
                    {format_values(unique(table$names[duplicated(table$names)]))}.")
  }
  if (is.null(unit)) unit <- get_position_unit(c(names(data)[roles %in% "position"], "")[1])
  structure(stats::setNames(table, c(subject, "chromosome", "position")), unit = unit)
}

# Equates "Chr01", "chr1" and "1".
normalise_chromosomes <- function(chromosomes) {
  sub("^(chromosome|chrom|chr)?[ _.-]?0*(?=.)", "", tolower(chromosomes), perl = TRUE)
}
