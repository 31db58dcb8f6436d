# The correlation between genes' statistics, which tests of gene sets must allow for.
#
# A statistic of the weather contrasts spells of several hours or days, so its errors are correlated
# as the genes' mean residuals over such intervals are. A single sample's noise averages out.

# Without training data: the signed correlation of a module of co-expressed genes, and its square.
assumed_correlations <- c(signed = 0.1, unsigned = 0.01)

# In minutes: the shortest interval that keeps modules of co-expressed genes near the nominal rate
# under placebo weather, by scripts/gene-set-calibration.R.
noise_interval <- 480

# A study with fewer intervals gets shorter ones, since each is about one degree of freedom. More
# than the maximum are pooled with their neighbours, which keeps the work linear in the samples.
min_interval_count <- 12
max_interval_count <- 200

# For each sample of `data`, the rank of its site and its interval of `minutes`.
index_time_points <- function(data, minutes = 1) {
  samples <- data$attribute$data
  intervals <- samples$time %/% minutes
  data.table::frankv(list(get_sample_sites(samples), intervals), ties.method = "dense")
}

index_noise_intervals <- function(data, interval) {
  for (minutes in interval / 2^(0:5)) {
    index <- index_time_points(data, minutes)
    if (max(index) >= min_interval_count) break
  }
  ceiling(index * min(max_interval_count / max(index), 1))
}

# The mean of each column of `values` in each of the `groups`, from 1 up. NaN where all are NA.
average_rows <- function(values, groups) {
  rowsum(values, groups, na.rm = TRUE) / rowsum(1 - is.na(values), groups)
}

# Divides each column by the root of its `sums_of_squares`, unless that is 0.
normalise_columns <- function(values, sums_of_squares = colSums(values^2)) {
  values / rep(sqrt(replace(sums_of_squares, sums_of_squares == 0, 1)), each = nrow(values))
}

# What compute_set_correlations() needs, for `models` on their training `data`.
estimate_noise <- function(models, data, threads = NULL, interval = noise_interval) {
  fitted <- prediction.matrix(models, data$attribute, data$weather, threads)
  residuals <- centre_and_impute(compute_weighted_residuals(data, fitted))
  # The test of weather adjusts for the latent factors, so their noise is not in its statistics.
  residuals <- qr.resid(qr(cbind(1, select_latent_factors(models, data))), residuals)
  groups <- index_noise_intervals(data, interval)
  make_noise(rowsum(residuals, groups) / sqrt(tabulate(groups)))
}

# `residuals` is intervals x genes. The result has:
#   profiles      its columns at unit length, whose inner products are the genes' correlations
#   mean, mean_square   each gene's mean correlation, and mean squared correlation, with all genes
#   df            Satterthwaite's effective number of independent intervals
make_noise <- function(residuals) {
  profiles <- normalise_columns(unname(residuals))
  is_varying <- colSums(profiles^2) > 0
  moments <- tcrossprod(profiles) / max(sum(is_varying), 1)
  list(
    profiles = profiles, is_varying = is_varying,
    mean = colSums(profiles * rowSums(profiles)) / max(sum(is_varying), 1),
    mean_square = colSums(profiles * (moments %*% profiles)), df = 1 / sum(moments^2)
  )
}

# The mean correlation within each of `sets`, a list of gene indices, beyond that among all genes.
# `noise` is from make_noise(), or the correlations to assume: one, or those below. The result has
# the `df` of the estimates, and for each set:
#   signed    for a statistic that is linear in the noise
#   unsigned  for one that may ignore the sign, so that genes with opposite profiles add to
#             it: the correlation of even functions of normal variables is at most the squared one
compute_set_correlations <- function(noise, sets) {
  if (is.numeric(noise)) {
    assumed <- matrix(rep_len(noise, 2 * length(sets)), 2)
    return(list(signed = assumed[1, ], unsigned = assumed[2, ], df = Inf))
  }
  overall <- c(mean(noise$mean[noise$is_varying]), mean(noise$mean_square[noise$is_varying]))
  compute_excess <- function(genes) {
    genes <- genes[noise$is_varying[genes]]
    size <- length(genes)
    if (size < 2) return(c(0, 0))
    profiles <- noise$profiles[, genes, drop = FALSE]
    products <- if (size < nrow(profiles)) crossprod(profiles) else tcrossprod(profiles)
    within <- (c(sum(rowSums(profiles)^2), sum(products^2)) - size) / (size * (size - 1))
    with_all <- c(mean(noise$mean[genes]), mean(noise$mean_square[genes]))
    (within - 2 * with_all + overall) / pmax(1 - overall, .Machine$double.eps)
  }
  excess <- pmin(pmax(vapply(sets, compute_excess, numeric(2), USE.NAMES = FALSE), 0), 1)
  list(signed = excess[1, ], unsigned = pmax(excess[1, ], excess[2, ]), df = noise$df)
}
