# Helpers for vectors and matrices.

# The smallest and the largest value, without the copy that `range()` makes.
compute_range <- function(x) c(min(x, Inf, na.rm = TRUE), max(x, -Inf, na.rm = TRUE))

is_within <- function(x, low, high) {
  limits <- compute_range(x)
  limits[1] >= low && limits[2] <= high
}

# The distinct `values` of `x`, and the `index` of each element among them.
index_unique <- function(x) {
  if (!is.character(x)) {
    values <- unique(x)
    return(list(values = values, index = match(x, values)))
  }
  # chmatch() needs no hash table, which makes it several times faster for many strings.
  values <- x[data.table::chmatch(x, x) == seq_along(x)]
  list(values = values, index = data.table::chmatch(x, values))
}

# `f(x)`, computed once for each distinct value.
map_unique <- function(x, f) {
  distinct <- index_unique(x)
  f(distinct$values)[distinct$index]
}

# Whether `x` is an arithmetic sequence of two or more values.
is_evenly_spaced <- function(x) {
  length(x) > 1 && identical(x, (seq_along(x) - 1) * (x[2] - x[1]) + x[1])
}

compute_mode <- function(x) {
  values <- sort(unique(x))
  values[which.max(tabulate(match(x, values)))]
}

# The second pass removes the first's rounding, so that a constant column is exactly 0.
centre_columns <- function(x) {
  centre <- function(x) x - rep.int(colMeans(x, na.rm = TRUE), rep.int(nrow(x), ncol(x)))
  centre(centre(x))
}

compute_sd_or_one <- function(x) {
  sd <- stats::sd(x, na.rm = TRUE)
  if (isTRUE(sd > 0)) sd else 1
}

override_by_name <- function(values, overrides) {
  common_names <- intersect(names(values), names(overrides))
  replace(values, common_names, overrides[common_names])
}

# The indices of each distinct combination of some vectors or lists.
group_rows <- function(columns) {
  names(columns) <- seq_along(columns)
  vctrs::vec_group_loc(vctrs::new_data_frame(columns))$loc
}

# The columns of a matrix as a list of vectors. `labels` names the rows, or every value.
split_columns <- function(values, labels = NULL) {
  if (length(labels)) labels <- rep_len(labels, length(values))
  split_by_sizes(stats::setNames(c(values), labels), rep(nrow(values), ncol(values)))
}

# A vector as a list of consecutive pieces.
split_by_sizes <- function(values, sizes) {
  group_index <- rep.int(seq_along(sizes), sizes)
  attributes(group_index) <- list(levels = as.character(seq_along(sizes)), class = "factor")
  unname(split(values, group_index))
}

# At most `count` indices from 1 to `length`, evenly spaced.
spread_indices <- function(length, count) unique(round(seq(1, length, length.out = count)))

adjust_by_fdr <- function(p_values) stats::p.adjust(p_values, "BH")
