# The slots in which a model records what its training samples could not tell.

# `untestable`, `effective.samples` and `sampled.range`, for the samples at `rows` of `data`, which
# is from make_training_data().
compute_design_slots <- function(data, rows) {
  design <- select_design_samples(data, rows)
  means <- lapply(data$aligned$series, function(series) {
    compute_window_means(series, data$aligned, typical_period)[rows]
  })
  means <- Filter(function(values) !anyNA(values), means)
  columns <- do.call(build_term_columns, design)
  age <- c(centre_columns(columns$age))
  curves <- cbind(1, age^2, age * columns$clock, build_clock_columns(2 * design$minutes))
  nuisance <- qr(do.call(cbind, c(unname(columns), list(curves))))
  count_effective_samples <- function(values) {
    sum(qr.resid(nuisance, (values - mean(values)) / compute_sd_or_one(values))^2)
  }
  list(
    untestable = do.call(find_untestable_terms, design),
    effective.samples = c(numeric(), unlist(lapply(means, count_effective_samples))),
    sampled.range = c(numeric(), unlist(lapply(means, compute_inner_range)))
  )
}

# The central 95% of `values` above their minimum, at which radiation and rain are much of the time.
# rank.genes() calls a threshold beyond it an edge.
compute_inner_range <- function(values) {
  if (any(values > min(values))) values <- values[values > min(values)]
  stats::setNames(stats::quantile(values, c(0.025, 0.975)), c("lower", "upper"))
}
