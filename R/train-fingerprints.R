# Fingerprints of training data. Each is a weighted sum over the samples. Unlike a hash of the
# bytes, it is independent of the samples' order and tolerates the rounding of another processor.

# The relative difference up to which two fingerprints are equal, as in all.equal().
fingerprint_tolerance <- sqrt(.Machine$double.eps)

# Drops the digits that depend on the order of summation.
round_fingerprint <- function(sums) signif(sums, 10)

# Each sample's weight in a fingerprint: a number from 1 to 3 that depends on its attributes, or 0
# unless it `is_included`. `data` is from make_training_data().
compute_sample_keys <- function(data, is_included) {
  samples <- data$attribute$data[is_included, , drop = FALSE]
  columns <- c(
    list(samples$time - min(samples$time), data$aligned$clock[is_included], samples$age),
    list(samples$type, data.table::frankv(get_sample_sites(samples), ties.method = "dense")),
    read_covariates(samples, data$recipe$covariates)
  )
  # The irrational multipliers keep a change in one column from cancelling that in another.
  scale_column <- function(column, index) log(index + pi) * as.double(column[drop = TRUE])
  angles <- Reduce(`+`, Map(scale_column, columns, seq_along(columns)))
  replace(numeric(nrow(data$expression)), is_included, 2 + sin(angles))
}

# The fingerprint of the samples' attributes, and that of each factor in the last time step and in
# the `lookback` minutes before them.
compute_design_fingerprint <- function(data, keys, lookback) {
  aligned <- data$aligned
  sum_windows <- function(series) {
    totals <- c(0, cumsum(replace(series, is.na(series), 0)))
    get_totals <- function(rows) totals[pmin(pmax(rows, 0), length(series)) + 1]
    row_counts <- ceiling(c(data$recipe$time.step, lookback) / aligned$data.step)
    sum(vapply(row_counts, FUN.VALUE = 0, function(row_count) {
      sum(keys * (get_totals(aligned$row) - get_totals(aligned$row - row_count))) / row_count
    }))
  }
  round_fingerprint(c(sum(keys), vapply(aligned$series, sum_windows, 0, USE.NAMES = FALSE)))
}

# 2 x genes: the fingerprints of the expression and of the weights. No weights equal weights of 1,
# and a value of weight 0 does not count.
compute_gene_fingerprints <- function(data, keys) {
  sum_block <- function(block) {
    values <- keys * data$expression[, block, drop = FALSE]
    if (is.null(data$weight)) return(rbind(colSums(values, na.rm = TRUE), sum(keys)))
    weights <- data$weight[, block, drop = FALSE]
    rbind(colSums(values * (weights > 0), na.rm = TRUE), colSums(keys * weights, na.rm = TRUE))
  }
  sums <- do.call(cbind, lapply(split_gene_blocks(ncol(data$expression)), sum_block))
  round_fingerprint(unname(sums))
}

# Blocks of gene indices, which bound the size of a temporary copy.
split_gene_blocks <- function(gene_count) {
  unname(split(seq_len(gene_count), seq_len(gene_count) %/% 1000L))
}
