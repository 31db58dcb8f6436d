# Matches the rows of expression, weights or counts to the sample table. Names decide: position is
# used only where one side has none.

# The `expression` and `weight` matrices, samples x genes, with rows in the attribute's order.
# `weight` is NULL when there is none.
match_samples <- function(expression, attribute, weight = NULL) {
  expression <- convert.expression(expression)
  samples <- convert.attribute(attribute)$data
  labels <- collect_sample_labels(samples)
  values <- expression$rawdata
  transposed <- is_transposed(values, labels)
  if (transposed) values <- t(values)
  rows <- match_sample_rows(values, labels, "expression")
  inform_unlisted_samples(values, rows, "expression")
  check_gene_names(colnames(values), "expression")

  if (is.null(weight)) weight <- expression$weight
  if (!is.null(weight)) {
    weight <- match_weight(convert.weight(weight)$rawdata, values, rows, labels, transposed)
    check_finite_values(weight, "weight", lowest = 0)
  }
  values <- reorder_rows(values, rows)
  limits <- check_finite_values(values, "expression", lowest = -.Machine$double.xmax)
  if (!isTRUE(expression$any.scale)) check_log_scale(values, limits)
  list(expression = values, weight = weight)
}

# The ways in which the sample table may name its samples, each a list of character vectors:
#   explicit  the `sample` column
#   row       the row names, unless they count from 1
#   other     any other column of text or of whole numbers that has no role
# Repeats in the first two, as from resampling, are made unique as row names would be.
collect_sample_labels <- function(samples) {
  may_be_label <- function(x) {
    is_whole <- is_plain_number(x) && are_whole_numbers(x)
    is.null(dim(x)) && (is_whole || is.character(x) || is.factor(x))
  }
  role_names <- c(
    "sample", "site", "type", "age", "times.of.day", "times.pickup", names(time_column_aliases)
  )
  other <- Filter(may_be_label, as.list(samples)[!names(samples) %in% role_names])
  other <- lapply(other, as_identifiers)
  # The column from which the genotype or the site was taken is still in the table.
  groups <- lapply(as.list(samples)[names(samples) %in% c("type", "site")], as.character)
  explicit <- lapply(as.list(samples)[names(samples) == "sample"], as_identifiers)
  list(
    count = nrow(samples), explicit = lapply(explicit, make.unique),
    row = Filter(Negate(is_row_sequence), list(`row names` = rownames(samples))),
    other = other[!vctrs::vec_in(unname(other), unname(groups))]
  )
}

is_row_sequence <- function(x) identical(x, as.character(seq_along(x)))

# The index of each sample in `names`, by the first labels that are all there; otherwise NULL.
find_samples <- function(names, labels) {
  if (is.null(names)) return(NULL)
  names <- make.unique(normalise_whitespace(names))
  # Numbers outside the `sample` column may be row numbers or measurements. They identify samples
  # only if both sides have the same ones, and neither counts from 1.
  is_identifier <- function(label) {
    !anyDuplicated(label) && (!are_row_numbers(label) || (
      length(label) == length(names) && !is_row_sequence(label) && !is_row_sequence(names)
    ))
  }
  for (label in c(labels$explicit, Filter(is_identifier, c(labels$row, labels$other)))) {
    rows <- match(label, names)
    if (!anyNA(rows)) return(rows)
  }
  NULL
}

# The labels that were meant to match `names` and do not, as a list of one named vector. It is empty
# if either side has no names.
find_mismatched_labels <- function(names, labels) {
  if (is.null(names)) return(list())
  candidates <- c(
    Filter(function(label) is_mismatched(label, names, TRUE), labels$explicit),
    Filter(function(label) is_mismatched(label, names, FALSE), c(labels$row, labels$other))
  )
  candidates[which.max(vapply(candidates, count_matches, 0, names))]
}

is_mismatched <- function(label, names, is_explicit) {
  has_overlap <- any(label %in% names)
  is_distinct <- !anyDuplicated(label) && !anyNA(label)
  if (is_row_sequence(names)) {
    return(all(is_explicit, has_overlap, !grepl(".", label, fixed = TRUE)))
  }
  if (!are_row_numbers(label)) {
    is_id <- all(is_distinct, infer_time_type(label) %in% c("none", "number"))
    return(any(is_explicit, has_overlap, is_id & !are_row_numbers(names)))
  }
  # Numbers against names that contain them, such as "X20001", in another order.
  numbers <- unname(capture_groups("^\\D*0*(?<number>\\d+)", names)[, 1])
  is_id <- any(is_explicit, is_distinct & mean(label %in% numbers) > 0.5)
  # A `sample` column that counts from 1 may only number the rows.
  only_counts_rows <- is_row_sequence(label) & mean(label %in% numbers) <= 0.5
  all(is_id, !identical(numbers, label), !only_counts_rows, is_explicit | !is_row_sequence(label))
}

count_matches <- function(label, names) sum(label %in% names)

# Whether `values` is genes x samples, by the side whose names match more samples.
is_transposed <- function(values, labels) {
  if (!is.null(find_samples(rownames(values), labels))) return(FALSE)
  if (!is.null(find_samples(colnames(values), labels))) return(TRUE)
  label <- unlist(find_mismatched_labels(colnames(values), labels), use.names = FALSE)
  if (is.null(label) || is.null(rownames(values))) return(FALSE)
  # Either way the names do not match, and the error is to show the right ones.
  excess <- count_matches(label, colnames(values)) - count_matches(label, rownames(values))
  excess > 0 || (excess == 0 && ncol(values) == labels$count && nrow(values) != labels$count)
}

# The row of `values` for each sample.
match_sample_rows <- function(values, labels, description) {
  names <- rownames(values)
  rows <- find_samples(names, labels)
  if (!is.null(rows)) {
    repeated <- setdiff(names[duplicated(names)], names[rows][duplicated(names[rows])])
    if (any(repeated %in% names[rows])) {
      abort("sample", "The {description} has more than one sample named {format_values(repeated)}.")
    }
    return(rows)
  }
  mismatched <- find_mismatched_labels(names, labels)
  if (length(mismatched)) abort_mismatched_samples(names, mismatched, description)
  if (nrow(values) != labels$count) {
    abort("size", c(
      "The {description} has {nrow(values)} row{?s}, but there {cli::qty(labels$count)}{?is/are}
       {labels$count} sample{?s}.",
      if (ncol(values) == labels$count) "If it is genes x samples, transpose it with {.code t()}."
    ))
  }
  seq_len(nrow(values))
}

inform_unlisted_samples <- function(values, rows, description) {
  unlisted <- rownames(values)[-rows]
  if (length(unlisted)) {
    inform("sample", "Left out {length(unlisted)} sample{?s} of the {description} that the sample
                      table does not list: {format_values(unlisted, 3)}.")
  }
}

abort_mismatched_samples <- function(names, mismatched, description) {
  label <- mismatched[[1]]
  absent <- unique(c(setdiff(label, names), label[duplicated(label)]))
  unmatched <- setdiff(names, label)
  abort("sample", c(
    paste0(
      "The {description} has no sample {format_values(absent, 3)}, from the sample table's
       {format_values(names(mismatched))}.",
      if (length(unmatched)) " Its unmatched names are {format_values(unmatched, 3)}."
    ),
    if (anyDuplicated(label) || absent[1] %in% paste0(label, ".1")) {
      "The sample table repeats that name."
    } else if (all(make.names(absent) %in% unmatched)) {
      "They differ as {.fn make.names} changes them. If {.fn read.csv} did that, pass it
       {.code check.names = FALSE}. If the file has these names, give the right ones in its order to
       {.code load.counts(samples = )}, or add a column of the changed ones to the sample table."
    } else if (any(matches_pattern("\\.(bam|sam|cram)$", unmatched))) {
      "Read the file with {.fn load.counts}, which shortens such paths, or whose {.arg samples}
       renames them."
    } else {
      "Correct the names on either side, or add a column to the sample table with each sample's name
       in the {description}. To match by position, remove the {description}'s sample names."
    }
  ))
}

reorder_rows <- function(values, rows) {
  if (identical(rows, seq_len(nrow(values)))) values else values[rows, , drop = FALSE]
}

# The weights of `values[rows, ]`. Without names, they are laid out as the expression was, which may
# have been `transposed`.
match_weight <- function(weight, values, rows, labels, transposed) {
  if (!is.null(dimnames(weight))) transposed <- is_transposed(weight, labels)
  if (transposed) weight <- t(weight)
  if (!is.null(colnames(weight))) weight <- select_genes(weight, colnames(values), "weight")
  if (!is.null(rownames(values))) {
    expression_names <- make.unique(normalise_whitespace(rownames(values)))[rows]
    labels$explicit <- c(list(`samples in the expression` = expression_names), labels$explicit)
  }
  is_named <- !is.null(rownames(weight)) && !is_row_sequence(rownames(weight))
  is_named <- !is.null(find_samples(rownames(weight), labels)) ||
    (is_named && length(find_mismatched_labels(rownames(weight), labels)) > 0)
  if (ncol(weight) != ncol(values) || (!is_named && nrow(weight) != nrow(values))) {
    abort("size", "The weights are {nrow(weight)} x {ncol(weight)}, but the expression is
                   {nrow(values)} x {ncol(values)}.")
  }
  if (is.null(colnames(weight))) colnames(weight) <- colnames(values)
  reorder_rows(weight, if (is_named) match_sample_rows(weight, labels, "weight") else rows)
}
