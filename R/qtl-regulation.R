# Tells cis from trans by the genes' positions.

# The default `cis.window`, as a proportion of the span of a chromosome's markers.
cis_window_proportion <- 0.05

# The `chromosome` and `position` of each of `genes`, with the names and the unit of `map`.
match_gene_positions <- function(positions, genes, map) {
  if (is.null(map)) {
    abort("argument", "{.arg positions} needs the markers' positions too: give {.arg map}.")
  }
  positions <- as_position_table(positions, "gene")
  rows <- match(genes, positions$gene)
  if (all(is.na(rows))) {
    abort("gene", "{.arg positions} has none of the genes. It has {format_values(positions$gene)}.")
  }
  chromosomes <- positions$chromosome[rows]
  map_rows <- match(normalise_chromosomes(chromosomes), normalise_chromosomes(map$chromosome))
  if (all(is.na(map_rows))) {
    abort("value", "The genes are on the chromosomes {format_values(unique(chromosomes))}, but the
                    markers on {format_values(unique(map$chromosome))}.")
  }
  list(
    chromosome = ifelse(is.na(map_rows), chromosomes, map$chromosome[map_rows]),
    position = convert_positions(positions$position[rows], attr(positions, "unit"), map)
  )
}

# No genome's markers cover under a hundredth of its genes' span, so more means another unit.
max_position_ratio <- 100

convert_positions <- function(positions, unit, map) {
  map_unit <- attr(map, "unit")
  get_ratio <- function(x) max(x, 0, na.rm = TRUE) / max(map$position)
  if (unit == "" && get_ratio(positions) > max_position_ratio) unit <- "bp"
  factor <- unname(base_pairs_per_unit[unit] / base_pairs_per_unit[map_unit])
  converted <- if (is.na(factor)) positions else factor * positions
  is_mismatch <- is.na(factor) && unit != map_unit && unit != "" && map_unit != ""
  if (is_mismatch || abs(log(get_ratio(converted))) > log(max_position_ratio)) {
    abort("value", c(
      "The genes' positions, up to {max(positions, na.rm = TRUE)} {unit}, are not in the unit of the
       markers', up to {max(map$position)} {map_unit}.",
      "Give a {.arg map} with physical positions, and name each column of positions by its unit:
       {.field bp}, {.field kb} or {.field Mb}."
    ))
  }
  converted
}

# An interval that reaches a chromosome's first or last marker extends to that end.
add_regulation <- function(table, positions, map, window) {
  get_limit <- function(f) c(tapply(map$position, map$chromosome, f))[table$chromosome]
  first <- get_limit(min)
  last <- get_limit(max)
  if (is.null(window)) window <- cis_window_proportion * (last - first)
  is_cis <- positions$chromosome == table$chromosome &
    (positions$position >= table$lower - window | table$lower == first) &
    (positions$position <= table$upper + window | table$upper == last)
  table$gene.chromosome <- positions$chromosome
  table$gene.position <- positions$position
  table$regulation <- c("trans", "cis")[1 + is_cis]
  table
}
