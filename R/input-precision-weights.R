# Log-cpm and precision weights, whose equations are in the engine's counts/voom.rs.
# A smoother is an orthonormal `basis` of samples x directions, and
# `shrinkage`: a column for each candidate fit, with its shrinkage factor for each direction.

# `table` is from pack_counts(), and `sizes` has a library size for each sample or each count.
compute_precision_weights <- function(table, sizes, smoother, threads) {
  arguments <- c(table, smoother, list(library_sizes = sizes, threads = threads))
  smooth <- fill_gene_matrix(start_count_smoothing, arguments, NA_real_)
  trend <- data.frame(
    gene = colnames(smooth$output), log.count = smooth$mean_log_counts,
    sqrt.sd = sqrt(smooth$residual_sds)
  )[smooth$residual_sds > 1e-5, ]
  if (nrow(trend) == 0) abort("value", "The counts do not vary, so they have no trend.")
  curve <- fit_variance_trend(trend$log.count, trend$sqrt.sd)
  trend$fit <- curve$sqrt_sds[match(trend$log.count, curve$log_counts)]
  arguments <- c(arguments, curve, smooth["coefficients"])
  weight <- fill_gene_matrix(start_precision_weighting, arguments, 0)$output
  list(log_cpm = smooth$output, weight = weight, trend = trend)
}

# Runs a job that writes in place to `output`, a new matrix of all samples x the selected genes.
# Unselected samples keep `fill_value`. Returns the job's list, with `output`.
fill_gene_matrix <- function(start_job, arguments, fill_value) {
  genes <- colnames(arguments$counts)[arguments$genes]
  labels <- replace(dimnames(arguments$counts), 2, list(genes))
  output <- list(output = matrix(fill_value, arguments$row_count, length(genes), dimnames = labels))
  c(wait_for_job(start_job(c(arguments, output))), output)
}

# The knots of the curve, which is never far below all genes, so weights stay finite. Among few
# genes it spans more of them, so as not to follow each.
fit_variance_trend <- function(x, y) {
  if (all(x == x[1])) return(list(log_counts = x[1], sqrt_sds = mean(y)))
  curve <- stats::lowess(x, y, f = min(max(0.5, 50 / length(x)), 1))
  list(log_counts = curve$x, sqrt_sds = pmax(curve$y, min(y) / 2))
}

# Ridge regressions, from the mean alone to one with half as many degrees of freedom as samples.
# The columns of `covariates` are not shrunk.
make_time_smoother <- function(samples, covariates = NULL) {
  sample_count <- nrow(samples)
  fixed <- qr(cbind(rep(1, sample_count), covariates))
  parts <- svd(qr.resid(fixed, build_time_features(samples)), nv = 0)
  is_nonzero <- parts$d > 1e-6
  variance <- parts$d[is_nonzero]^2
  shrinkage <- outer(variance, c(Inf, 2^(12:-4)), function(v, ridge) v / (v + ridge))
  shrinkage <- rbind(matrix(1, fixed$rank, ncol(shrinkage)), shrinkage)
  list(
    basis = cbind(qr.Q(fixed)[, seq_len(fixed$rank)], parts$u[, is_nonzero, drop = FALSE]),
    shrinkage = shrinkage[, colSums(shrinkage) <= (sample_count + fixed$rank - 1) / 2, drop = FALSE]
  )
}

# Fourier bases in the sampling day and the time of day. Higher frequencies shrink first.
build_time_features <- function(samples) {
  clock <- get_minute_of_day(samples)
  site <- get_sample_sites(samples)
  day <- index_sampling_days(samples$time - clock, site)
  make_fourier_basis <- function(angle, count, wave) {
    outer(angle, seq_len(count), function(x, k) wave(k * x) / k)
  }
  season <- make_fourier_basis(pi * (day - 0.5) / max(day), 16, cos)
  hour <- 2 * pi * clock / minutes_per_day
  make_indicators <- function(x) outer(x, utils::head(unique(x), max_genotype_count), "==")
  cbind(
    season, make_fourier_basis(hour, 3, cos), make_fourier_basis(hour, 3, sin),
    season[, 1:4] * cos(hour) / 2, season[, 1:4] * sin(hour) / 2,
    (samples$age - mean(samples$age)) / compute_sd_or_one(samples$age) / 2,
    make_indicators(samples$type) / 2, make_indicators(site) / 2
  )
}

make_design_smoother <- function(design, is_usable, covariates = NULL) {
  if (!is.matrix(design) || !is.numeric(design) || nrow(design) != length(is_usable) ||
        !all(is.finite(design))) {
    abort_invalid_argument(design, "design", "a model matrix with a row for each sample")
  }
  parts <- qr(cbind(design[is_usable, , drop = FALSE], covariates))
  if (parts$rank >= sum(is_usable)) abort("size", "{.arg design} leaves no residuals.")
  list(basis = qr.Q(parts)[, seq_len(parts$rank), drop = FALSE], shrinkage = matrix(1, parts$rank))
}
