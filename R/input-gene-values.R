# Checks the values of a matrix of samples x genes.

# Returns the range of `values`.
check_finite_values <- function(values, description, lowest) {
  limits <- compute_range(values)
  invalid <- limits[c(limits[1] < lowest, limits[2] == Inf)]
  if (length(invalid)) {
    abort("value", c(
      "{describe_cell(values, match(invalid[1], values), description)} is {invalid[1]}.",
      if (lowest == 0) "It must be finite and not negative, or NA." else "It must be finite, or NA."
    ))
  }
  invisible(limits)
}

# No log2 expression or qPCR cycle exceeds this.
max_log_expression <- 50

# Counts and TPM are not negative, and many genes exceed `max_log_expression` while they vary
# twofold. One gene with large values is not evidence among others.
check_log_scale <- function(values, limits) {
  if (limits[1] < 0 || limits[2] <= max_log_expression) return()
  genes <- spread_indices(ncol(values), 1000)
  ranges <- apply(values[, genes, drop = FALSE], 2, compute_range)
  is_linear <- ranges[2, ] > max_log_expression & ranges[2, ] > 2 * ranges[1, ]
  is_count <- are_whole_numbers(values[, genes])
  if (is_count || sum(is_linear) >= max(0.02 * length(genes), min(length(genes), 2))) {
    abort("scale", c(
      "The expression reaches {signif(limits[2], 3)}, so it looks like
       {if (is_count) 'read counts' else 'TPM or another linear measure'}, but FIT models
       logarithms.",
      "Pass read counts through {.fn convert.counts}, and take {.code log2(x + 1)} of TPM. To model
       the values as they are, pass {.code any.scale = TRUE} to {.fn convert.expression} or
       {.fn load.expression}."
    ))
  }
}

# Row names such as "12" or "12.1" are what subsetting a data frame leaves behind.
are_row_numbers <- function(names) all(grepl("^[1-9][0-9]*(\\.[0-9]+)*$", names))

describe_cell <- function(values, index, description) {
  position <- arrayInd(index, dim(values))
  sample <- position[1]
  if (!are_row_numbers(rownames(values))) sample <- format_values(rownames(values)[sample])
  gene <- format_values(colnames(values)[position[2]])
  sprintf("The %s of gene %s in sample %s", description, gene, sample)
}
