# Summarises the runs of resample.models(), for all genes at once.

summarise_runs <- function(runs, envs, level) {
  genes <- unique(runs$gene)
  runs <- runs[runs$env != "failed", ]
  gene <- factor(runs$gene, genes)
  run_counts <- tabulate(gene, length(genes))
  count_choices <- function(choice, choices, rows = TRUE) {
    counts <- table(gene[rows], factor(choice[rows], choices))
    matrix(counts, length(genes), dimnames = list(genes, choices))
  }
  to_proportion <- function(counts) counts / replace(run_counts, run_counts == 0, NA)
  env <- replace(runs$env, !runs$env %in% envs, "none")
  factors <- to_proportion(count_choices(env, c(envs, "none")))
  count_term <- function(term) tabulate(gene[runs[[paste0("has.", term)]]], length(genes))
  terms <- matrix(unlist(lapply(core_terms, count_term)), length(genes))
  dimnames(terms) <- list(genes, core_terms)

  modal_env <- find_row_argmax(factors)
  has_env <- env == modal_env[gene]
  modal_side <- find_row_argmax(count_choices(runs$side, threshold_sides, has_env))
  has_side <- has_env & runs$side == modal_side[gene]
  compute_interval <- function(measure, rows, quantiles) {
    rows <- which(rows & !is.na(runs[[measure]]))
    bounds <- quantiles(runs[[measure]][rows], gene[rows], c(1, 1 - level, 1 + level) / 2)
    stats::setNames(bounds, paste0(measure, c("", ".lower", ".upper")))
  }
  intervals <- data.frame(
    gene = genes, env = modal_env,
    share = factors[cbind(seq_along(genes), match(modal_env, colnames(factors)))],
    side = modal_side,
    compute_interval("period", has_env, compute_group_quantiles),
    compute_interval("threshold", has_side, compute_group_quantiles),
    compute_interval("gate.phase", has_env, compute_circular_quantiles),
    compute_interval("clock.phase", TRUE, compute_circular_quantiles)
  )
  list(factors = factors, terms = to_proportion(terms), intervals = intervals)
}

# The name of each row's largest column, or NA for a row that sums to 0.
find_row_argmax <- function(counts) {
  replace(colnames(counts)[max.col(counts, "first")], rowSums(counts, na.rm = TRUE) == 0, NA)
}

# For each of `probs`, a vector of the quantile() of each level of `group`.
compute_group_quantiles <- function(x, group, probs) {
  sorted <- x[order(group, x)]
  sizes <- tabulate(group, nlevels(group))
  start_indices <- replace(cumsum(sizes) - sizes + 1, sizes == 0, NA)
  lapply(probs, function(prob) {
    position <- (sizes - 1) * prob
    below <- sorted[start_indices + floor(position)]
    below + position %% 1 * (sorted[start_indices + ceiling(position)] - below)
  })
}

# Group quantiles of hours of the day. The circle is cut opposite each group's mean direction.
compute_circular_quantiles <- function(hours, group, probs) {
  sum_by_group <- function(wave) as.vector(tapply(wave(hours / 12), group, sum))
  cut_hours <- atan2(sum_by_group(sinpi), sum_by_group(cospi)) * 12 / pi - 12
  quantiles <- compute_group_quantiles((hours - cut_hours[group]) %% 24, group, probs)
  lapply(quantiles, function(since_cut) day_fraction_to_hours((cut_hours + since_cut) / 24))
}

threshold_sides <- c("above", "below")

resampled_parameters <- c("period", "threshold", "gate.phase", "clock.phase")
