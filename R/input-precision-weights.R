# Equations 16 to 18 of the paper (voom). `sizes` has a library size for each sample or each count.
# A smoother is an orthonormal `basis` of samples x directions, and
# `shrinkage`: a column for each candidate fit, with its shrinkage factor for each direction.

compute_precision_weights <- function(counts, sizes, smoother) {
  log_library_size <- log2((sizes + 1) / 1e6)
  log_cpm <- log2(counts + 0.5) - log_library_size
  smooth <- smooth_genes(log_cpm, smoother)
  mean_log_size <- if (is.matrix(sizes)) colMeans(log_library_size) else mean(log_library_size)
  trend <- data.frame(
    gene = colnames(counts), log.count = colMeans(log_cpm) + mean_log_size,
    sqrt.sd = sqrt(smooth$sd), row.names = NULL
  )[colSums(counts) > 0 & smooth$sd > 1e-5, ]
  if (nrow(trend) == 0) abort("value", "The counts do not vary, so they have no trend.")
  curve <- fit_variance_trend(trend$log.count, trend$sqrt.sd)
  trend$fit <- curve(trend$log.count)
  weight <- 1 / (curve(smooth$fitted + log_library_size)^2)^2
  list(log_cpm = log_cpm, weight = array(weight, dim(counts), dimnames(counts)), trend = trend)
}

# The curve is level beyond the genes, and never far below all, so weights stay finite. Among few
# genes it spans more of them, so as not to follow each.
fit_variance_trend <- function(x, y) {
  if (all(x == x[1])) return(function(at) rep(mean(y), length(at)))
  curve <- stats::lowess(x, y, f = min(max(0.5, 50 / length(x)), 1))
  stats::approxfun(curve$x, pmax(curve$y, min(y) / 2), rule = 2, ties = list("ordered", mean))
}

# Each gene's `fitted` values under its best candidate, and the `sd` of its residuals.
smooth_genes <- function(values, smoother) {
  sample_count <- nrow(values)
  shrinkage <- smoother$shrinkage
  scores <- t(smoother$basis) %*% values
  effective_shrinkage <- 2 * shrinkage - shrinkage^2
  rss <- pmax(colSums(values^2) - crossprod(scores^2, effective_shrinkage), 0)
  # Plain generalised cross-validation often follows the noise, which weights must not do. The usual
  # remedy counts each degree of freedom 1.4 times.
  penalty <- pmax(sample_count - 1.4 * colSums(shrinkage), 0.1)^-2
  best <- max.col(-sweep(rss, 2, penalty, "*"), ties.method = "first")
  residual_df <- sample_count - colSums(effective_shrinkage)
  list(
    fitted = smoother$basis %*% (scores * shrinkage[, best, drop = FALSE]),
    sd = sqrt(rss[cbind(seq_along(best), best)] / residual_df[best])
  )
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
