# Competitive tests of gene sets, for correlated genes.
#
# A method takes the `values` of the genes that have one, and the `sets` of select_sets(). It
# returns a list of `mean`, `mean.others`, `statistic`, `p.value` and `correlation`, for each set.

# A function that tests the terms of `pairs` for `values`, with one or NA for each gene, by a
# `method`. It returns NULL if no term can be tested. Calls with the same NAs share their sets.
make_term_tester <- function(pairs, min_size, noise) {
  cache <- list()
  function(values, method) {
    is_known <- unname(!is.na(values))
    if (length(unique(values[is_known])) < 2) return(NULL)
    sets <- Find(function(sets) identical(sets$is_known, is_known), cache)
    if (is.null(sets)) {
      sets <- select_sets(is_known, pairs, min_size, noise)
      cache <<- c(cache, list(sets))
    }
    if (length(sets$n) == 0) return(NULL)
    data.frame(
      term = levels(pairs$term)[sets$term], name = pairs$name[sets$term], n = sets$n,
      n.others = sum(is_known) - sets$n, method(unname(values[is_known]), sets)
    )
  }
}

# The tests of one measure, for independent genes.
test_terms <- function(values, pairs, method, min.size) {
  make_term_tester(pairs, min.size, noise = 0)(values, method)
}

# The terms that at least `min_size` of the genes with `is_known` have, and as many lack:
#   term, n       each one's index and size
#   sum_scores    a function that sums each column of a matrix of those genes over each term
#   signed, unsigned, df   from compute_set_correlations()
select_sets <- function(is_known, pairs, min_size, noise) {
  term <- replace(as.integer(pairs$term), !is_known[pairs$gene], NA)
  sizes <- as.double(tabulate(term, nlevels(pairs$term)))
  is_tested <- pmin(sizes, sum(is_known) - sizes) >= min_size
  gene <- pairs$gene[which(is_tested[term])]
  term <- term[which(is_tested[term])]
  rows <- cumsum(is_known)[gene]
  c(
    list(
      is_known = is_known, term = which(is_tested), n = sizes[is_tested],
      sum_scores = function(scores) unname(rowsum(cbind(scores)[rows, , drop = FALSE], term))
    ),
    compute_set_correlations(noise, split(gene, term))
  )
}

# The variance of the mean of `n` genes with this mean `correlation`, over that of independent ones.
compute_variance_inflation <- function(n, correlation) 1 + (n - 1) * correlation

# The one-sided p-values for `sets`, from those for independent genes, through a normal deviate.
inflate_tail_probabilities <- function(p_values, sets) {
  deviates <- stats::qnorm(pmax(p_values, .Machine$double.xmin))
  stats::pt(deviates / sqrt(compute_variance_inflation(sets$n, sets$unsigned)), sets$df)
}

compute_set_means <- function(values, sets) {
  sums <- sets$sum_scores(values)[, 1]
  list(mean = sums / sets$n, mean.others = (sum(values) - sums) / (length(values) - sets$n))
}

# The t-test of camera (Wu and Smyth 2012) on van der Waerden's normal scores, for z scores that are
# higher (`sign` 1) or lower (-1) in the set. Only their errors, of variance 1, are correlated as
# the noise is. True responses add to their variance, and so lower their correlation.
make_direction_test <- function(sign) {
  function(values, sets) {
    gene_count <- length(values)
    scores <- stats::qnorm(rank(values) / (gene_count + 1))
    score_means <- compute_set_means(scores, sets)
    difference <- score_means$mean - score_means$mean.others
    other_counts <- gene_count - sets$n
    between <- difference^2 * sets$n * other_counts / gene_count
    variance <- pmax(sum((scores - mean(scores))^2) - between, 0) / max(gene_count - 2, 1)
    correlation <- sets$signed / max(stats::mad(values), 1)^2
    inflation <- compute_variance_inflation(sets$n, correlation)
    statistic <- difference / sqrt(variance * (inflation / sets$n + 1 / other_counts))
    df <- min(sets$df, max(gene_count - 2, 1))
    c(compute_set_means(values, sets), list(
      statistic = statistic, p.value = stats::pt(-sign * statistic, df), correlation = correlation
    ))
  }
}

# `is_selected` is 1 or 0 for each gene.
run_over_representation_tests <- function(is_selected, sets) {
  counts <- sets$sum_scores(is_selected)[, 1]
  total <- sum(is_selected)
  tails <- stats::phyper(counts - 1, total, length(is_selected) - total, sets$n, lower.tail = FALSE)
  c(compute_set_means(is_selected, sets), list(
    statistic = counts, p.value = inflate_tail_probabilities(tails, sets),
    correlation = sets$unsigned
  ))
}

run_rank_sum_tests <- function(values, sets) {
  ranks <- rank(values)
  rank_sums <- sets$sum_scores(ranks)[, 1]
  tails <- compute_rank_sum_p_values(ranks, rank_sums, sets$n) / 2
  c(compute_set_means(values, sets), list(
    statistic = rank_sums - sets$n * (sets$n + 1) / 2,
    p.value = 2 * inflate_tail_probabilities(tails, sets), correlation = sets$unsigned
  ))
}

# The probability that `n` of `ranks`, drawn without replacement, have a sum at least as far from
# its mean as `rank_sums`. One large group of ties, such as the coefficients that are 0, skews that
# distribution far beyond the normal approximation. So the number of draws outside the largest group
# gets its exact hypergeometric distribution, and only their sum, given that number, is normal.
compute_rank_sum_p_values <- function(ranks, rank_sums, n) {
  tied_rank <- compute_mode(ranks)
  untied_ranks <- if (anyDuplicated(ranks)) ranks[ranks != tied_rank] else ranks
  untied_count <- length(untied_ranks)
  tied_count <- length(ranks) - untied_count

  # One mixture component for each term and each possible number `k` of untied draws.
  min_k <- pmax(n - tied_count, 0)
  component_counts <- pmin(n, untied_count) - min_k + 1
  term <- rep(seq_along(n), component_counts)
  k <- as.double(sequence(component_counts, min_k))
  means <- k * mean(untied_ranks) + (n[term] - k) * tied_rank - n[term] * mean(ranks)
  untied_variance <- mean((untied_ranks - mean(untied_ranks))^2)
  sds <- sqrt(untied_variance * k * (untied_count - k) / max(untied_count - 1, 1))

  corrected_deviation <- (abs(rank_sums - n * mean(ranks)) - 0.5)[term]
  tails <- stats::pnorm(-corrected_deviation, means, sds) +
    stats::pnorm(-corrected_deviation, -means, sds)
  pmin(c(rowsum(stats::dhyper(k, untied_count, tied_count, n[term]) * tails, term)), 1)
}

# The ranks are spread evenly round the circle. Ties make that uneven, so the scores are centred
# and scaled, which changes nothing where there are none.
run_watson_wheeler_tests <- function(hours, sets) {
  to_unit_vectors <- function(turns) cbind(cospi(2 * turns), sinpi(2 * turns))
  compute_mean_hour <- function(sums) day_fraction_to_hours(atan2(sums[, 2], sums[, 1]) / (2 * pi))
  gene_count <- length(hours)
  basis <- qr(cbind(1, to_unit_vectors(rank(hours) / gene_count)))
  scores <- qr.Q(basis)[, seq(2, basis$rank), drop = FALSE]
  statistic <- rowSums(sets$sum_scores(scores)^2) * gene_count * (gene_count - 1) /
    (sets$n * (gene_count - sets$n))
  # Samples at two times of day allow only two phases, for which the exact test is hypergeometric.
  p_values <- if (ncol(scores) == 1) {
    run_rank_sum_tests(hours, sets)$p.value
  } else {
    inflation <- compute_variance_inflation(sets$n, sets$unsigned)
    stats::pf(statistic / inflation / 2, 2, sets$df, lower.tail = FALSE)
  }
  directions <- to_unit_vectors(hours / 24)
  term_sums <- sets$sum_scores(directions)
  list(
    mean = compute_mean_hour(term_sums),
    mean.others = compute_mean_hour(t(colSums(directions) - t(term_sums))),
    statistic = statistic, p.value = p_values, correlation = sets$unsigned
  )
}
