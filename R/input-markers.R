#' Read the marker genotypes of lines
#'
#' `load.markers()` reads a file, and `convert.markers()` takes an R object. [map.qtl()] calls them
#' for you.
#'
#' The table is lines x markers or the reverse, with names in its first column or its row names. It
#' may hold the map, as `chromosome` and `position` (or `chr`, `pos`, `cM`, `Mb`, `kb` or `bp`).
#' R/qtl's `"csv"` and `"csvr"` files work too, as does its `cross` of a backcross, an intercross,
#' doubled haploids or recombinant inbred lines, named by a phenotype `id` or `line`.
#'
#' `A`/`H`/`B`, `AA`/`AB`/`BB` and `0/0`, `0/1`, `1/1` become the allele doses 0, 1 and 2. Numbers
#' are doses as they stand. `NA`, an empty cell, `-`, `.`, `?`, `N`, `U` and R/qtl's partly known
#' genotypes are missing.
#'
#' @param path,variable,encoding,dec,header,skip,sheet As in [load.attribute()].
#' @param data A matrix, a data frame or an R/qtl cross.
#' @param map A data frame or a file with the columns `marker`, `chromosome` and `position`. It
#'   replaces any map in `data`.
#' @param missing Further codes of a missing genotype, such as `-9`.
#' @param ... Passed to `convert.markers()`.
#' @returns A matrix of doses, lines x markers, of class `FIT_markers`. Any map is its attribute
#'   `map`, and orders the markers.
#' @concept SNP
#' @concept R/qtl
#' @examples
#' convert.markers(data.frame(
#'   marker = c("m1", "m2", "m3"), chromosome = c(1, 1, 2), Mb = c(0.4, 7.5, 2.1),
#'   line1 = c("A", "A", "B"), line2 = c("B", "H", "-")
#' ))
#' @export
convert.markers <- function(data, map = NULL, missing = NULL) {
  if (inherits(data, "FIT_markers") && is.null(map) && is.null(missing)) return(data)
  table <- if (inherits(data, "cross")) {
    unpack_cross(data)
  } else if (is.matrix(data) && !is.list(data)) {
    unpack_marker_matrix(data, missing)
  } else if (is.data.frame(data)) {
    unpack_marker_table(data, missing)
  } else {
    abort("input", "The markers must be a matrix, a data frame or an R/qtl cross, not
                    {describe_value(data)}.")
  }
  if (!is.null(map)) table$map <- map
  new_markers(table$doses, if (!is.null(table$map)) as_position_table(table$map, "marker"))
}

#' @rdname convert.markers
#' @export
load.markers <- function(path, variable = NULL, ..., encoding = "UTF-8", dec = NULL, header = NULL,
                         skip = 0, sheet = NULL) {
  if (is.null(header)) header <- if (isTRUE(skip == 0) && is_rotated_rqtl_file(path)) 1 else TRUE
  options <- make_read_options(encoding, dec, header, sheet, skip, "genes")
  convert.markers(read_input(path, variable, options), ...)
}

# R/qtl's "csvr" starts with a phenotype, whose empty chromosome and position make it look like a
# title.
is_rotated_rqtl_file <- function(path) {
  path <- check_file(path)
  any(grepl("^[^,;]+[,;]{3}[^,;]", with_read_errors(path, read_lines(path, 1)), useBytes = TRUE))
}

# `markers` is a path or anything that convert.markers() takes. Without a map, the table is
# transposed if its columns name more of `lines` than its rows do.
as_markers <- function(markers, map, lines) {
  is_path <- is.character(markers) && !is.matrix(markers)
  markers <- if (is_path) load.markers(markers, map = map) else convert.markers(markers, map)
  match_counts <- vapply(dimnames(markers), function(names) sum(lines %in% names), 0L)
  is_transposed <- is.null(get_marker_map(markers)) && match_counts[2] > match_counts[1]
  if (is_transposed) t(markers) else markers
}

get_marker_map <- function(markers) attr(markers, "map", exact = TRUE)

# Validates `doses`, and puts the markers in the order of `map`, which may be NULL.
new_markers <- function(doses, map) {
  if (length(doses) == 0) abort("input", "The marker table has no genotypes.")
  dimnames(doses) <- lapply(unname(dimnames(doses)), as_line_names)
  match_counts <- vapply(dimnames(doses), function(names) sum(names %in% map$marker), 0L)
  if (match_counts[1] > match_counts[2]) doses <- t(doses)
  check_marker_names(rownames(doses))
  check_marker_names(colnames(doses))
  check_dose_range(doses)
  if (!is.null(map)) {
    map <- order_marker_map(map, colnames(doses))
    if (!identical(map$marker, colnames(doses))) doses <- doses[, map$marker, drop = FALSE]
  }
  structure(doses, map = map, class = c("FIT_markers", "matrix", "array"))
}

check_marker_names <- function(names) {
  if (anyNA(names) || !all(nzchar(names))) {
    abort("marker", "A line or a marker has no name: it is number {which(is_blank(names))[1]}.")
  }
  repeated <- unique(names[duplicated(names)])
  if (length(repeated)) {
    abort("marker", "The marker table has several lines or markers named
                     {format_values(repeated)}.")
  }
}

check_dose_range <- function(doses) {
  limits <- compute_range(doses)
  if (limits[1] > limits[2]) abort("marker", "Every genotype of the marker table is missing.")
  if (!isTRUE(diff(limits) <= 2 && limits[1] >= -1 && limits[2] <= 3)) {
    abort("marker", c(
      "The genotypes range from {limits[1]} to {limits[2]}, but allele doses span at most 2. The
       most extreme is that of {describe_genotype_cell(doses, which.max(abs(doses - 1)))}.",
      missing_genotype_hint
    ))
  }
}

# The rows of `map` for `markers`, by chromosome and position.
order_marker_map <- function(map, markers) {
  unmapped <- setdiff(markers, map$marker[stats::complete.cases(map)])
  if (length(unmapped)) {
    abort("marker", "The map has no chromosome and position for {format_values(unmapped)}. Add
                     them, or remove those markers.")
  }
  map <- vctrs::vec_slice(map, match(markers, map$marker))
  numbers <- suppressWarnings(as.numeric(normalise_chromosomes(map$chromosome)))
  vctrs::vec_slice(map, order(numbers, match(map$chromosome, map$chromosome), map$position))
}

#' @export
`[.FIT_markers` <- function(x, i, j, ..., drop = TRUE) {
  doses <- NextMethod()
  if (!is.matrix(doses)) return(doses)
  map <- get_marker_map(x)
  if (!is.null(map)) map <- vctrs::vec_slice(map, match(colnames(doses), map$marker))
  # Without its class, the result is validated and sorted again before it is used.
  structure(doses, map = map)
}

#' @export
print.FIT_markers <- function(x, ...) {
  chromosomes <- unique(get_marker_map(x)$chromosome)
  writeLines(c(
    cli::pluralize("FIT markers: {nrow(x)} line{?s} x {ncol(x)} marker{?s}"),
    paste("  lines:", format_values(rownames(x))),
    paste("  markers:", format_values(colnames(x))),
    paste("  chromosomes:", if (length(chromosomes)) format_values(chromosomes, 12) else "no map"),
    sprintf(
      "  allele doses: %.3g to %.3g; %.1f%% missing", min(x, na.rm = TRUE), max(x, na.rm = TRUE),
      100 * mean(is.na(x))
    )
  ))
  invisible(x)
}
