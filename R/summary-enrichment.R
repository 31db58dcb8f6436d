#' Gene set enrichment of weather responses, model coefficients and circadian phases
#'
#' For each term of an annotation, such as the Gene Ontology, compares the genes that have it with
#' all the other genes of `models`, as in section 4.2 of Iwayama et al. (2017).
#'
#' | `measure` | Genes | Test |
#' |---|---|---|
#' | `responds` | All expressed ones, for each factor | Over-representation (Fisher's exact test) |
#' | `clock.phase` | Those with a clock | Watson-Wheeler |
#' | `age`, `genotype`, `clock`, `ageClock` | All expressed ones | Wilcoxon's rank sum |
#' | `env`, `ageEnv` | Those that respond to one factor, for each factor | Wilcoxon's rank sum |
#'
#' `responds` asks whether a term has more than its proportion of the genes that respond to a
#' factor, as the `env` of [model.table()] gives them. It is one-sided, and its background is the
#' expressed genes of `models`, so pass all of them.
#'
#' Wilcoxon's test takes the absolute normalised coefficients of [model.table()], and is two-sided.
#' Its null distribution is exact (hypergeometric) in the number of coefficients that are 0, and
#' normal in the ranks of the others, so it keeps its false-positive rate when most are 0. The
#' Watson-Wheeler test uses its chi-squared approximation. All take genes as independent, so a term
#' whose genes are co-regulated gets too low a p-value.
#'
#' @param models One model for each gene (see [FIT_models]), or their [model.table()].
#' @param annotation A data frame with a row for each pair of gene and term, in either order. Among
#'   more than two columns, the terms' is named `term`. A cell may list several GO numbers. Or a
#'   named list, of each term's genes or each gene's terms.
#' @param min.size The minimum number of genes with the term, and without it, for a test.
#' @param adjust A method of [p.adjust()], applied to the terms of each measure and factor. The
#'   default controls the false discovery rate. The paper's is `"bonferroni"`.
#' @returns A data frame with a row for each test, from the lowest p-value:
#'
#' | Column | Meaning |
#' |---|---|
#' | `term`, `measure`, `env` | What is tested. `env` is the factor, for a weather term. |
#' | `n`, `n.others` | The genes with the term, and without it. |
#' | `mean`, `mean.others` | Their means: circular for phases, and proportions for `responds`. |
#' | `statistic` | The test's W. For `responds`, the number of the term's genes that respond. |
#' | `p.value`, `p.adjusted` | Before and after the adjustment. |
#' @family results
#' @concept enrichment
#' @concept over-representation analysis
#' @concept Gene Ontology (GO)
#' @concept gene set analysis
#' @concept false discovery rate (FDR)
#' @examples
#' training <- example.data()
#' models <- train(training$expression, training$attribute, training$weather)
#' annotation <- data.frame(gene = names(models), term = c("odd", "even"))
#' head(annotation.tests(models, annotation, min.size = 2))
#' @export
annotation.tests <- function(models, annotation, min.size = 11, adjust = "BH") {
  check_number(min.size, "min.size", min = 1, whole = TRUE)
  check_choice(adjust, "adjust", stats::p.adjust.methods)
  table <- as_model_table(models)
  pairs <- parse_annotation(annotation, table$gene)
  test_measure <- function(measure, values, method = run_rank_sum_tests, env = NA_character_) {
    tests <- test_terms(values, pairs, method, min.size)
    if (is.null(tests)) return(NULL)
    adjusted <- stats::p.adjust(tests$p.value, adjust)
    data.frame(tests[1], measure, env, tests[-1], p.adjusted = adjusted)
  }
  has_effect_size <- has_normalised_coefs(table)
  test_effect_size <- function(term, genes, ...) {
    effect_sizes <- abs(table[[paste0("norm.", term)]])
    test_measure(term, replace(effect_sizes, !(genes & has_effect_size), NA), ...)
  }
  test_weather_terms <- function(env) {
    responds <- replace(as.double(table$env == env), table$env %in% status_envs, NA)
    c(
      list(test_measure("responds", responds, run_over_representation_tests, env)),
      lapply(weather_terms, test_effect_size, table$env == env, env = env)
    )
  }
  tests <- do.call(rbind, c(
    list(test_measure("clock.phase", table$clock.phase, run_watson_wheeler_tests)),
    lapply(setdiff(core_terms, weather_terms), test_effect_size, !table$env %in% status_envs),
    unlist(lapply(setdiff(table$env, non_factor_envs), test_weather_terms), recursive = FALSE)
  ))
  if (is.null(tests)) {
    abort("size", "No term can be tested: that needs {min.size} gene{?s} with it and as many
                   without, and models that differ. See {.arg min.size}.")
  }
  `rownames<-`(tests[order(tests$p.value), ], NULL)
}

as_model_table <- function(models) {
  if (!is.data.frame(models)) return(model.table(models))
  absent <- setdiff(c("gene", "env", "clock.phase", paste0("norm.", core_terms)), names(models))
  if (length(absent)) abort("column", "{.arg models} has no column {format_values(absent)}.")
  models
}

# Without its standard deviation, a gene's normalised coefficients are NA or 0.
has_normalised_coefs <- function(table) {
  is_unknown <- is.na(rowSums(table[paste0("norm.", core_terms)])) & table$env != "failed"
  if (any(is_unknown)) {
    warn("gene", "{sum(is_unknown)} model{?s} lack{?s/} the gene's standard deviation, so only their
                  phases are tested. Pass {.code model.table(models, expression)} as the models.")
  }
  !is_unknown
}

# The tests of one measure, which has a value or NA for each gene. A `method` gets the values, a
# function that sums any matrix of scores over each term's genes, and the terms' sizes.
test_terms <- function(values, pairs, method, min.size) {
  known_indices <- which(!is.na(values))
  gene <- match(pairs$gene, known_indices)
  term <- replace(as.integer(pairs$term), is.na(gene), NA)
  sizes <- as.double(tabulate(term, nlevels(pairs$term)))
  is_tested <- pmin(sizes, length(known_indices) - sizes) >= min.size
  if (!any(is_tested) || length(unique(values[known_indices])) < 2) return(NULL)
  pair_indices <- which(is_tested[term])
  sum_by_term <- function(scores) {
    unname(rowsum(scores[gene[pair_indices], , drop = FALSE], term[pair_indices]))
  }
  n <- sizes[is_tested]
  data.frame(
    term = levels(pairs$term)[is_tested], n, n.others = length(known_indices) - n,
    method(values[known_indices], sum_by_term, n)
  )
}

# `is_selected` is 1 or 0 for each gene.
run_over_representation_tests <- function(is_selected, sum_by_term, n) {
  counts <- sum_by_term(cbind(is_selected))[, 1]
  total <- sum(is_selected)
  list(
    mean = counts / n, mean.others = (total - counts) / (length(is_selected) - n),
    statistic = counts,
    p.value = stats::phyper(counts - 1, total, length(is_selected) - total, n, lower.tail = FALSE)
  )
}

run_rank_sum_tests <- function(values, sum_by_term, n) {
  ranks <- rank(values)
  sums <- sum_by_term(cbind(ranks, values))
  list(
    mean = sums[, 2] / n, mean.others = (sum(values) - sums[, 2]) / (length(values) - n),
    statistic = sums[, 1] - n * (n + 1) / 2,
    p.value = compute_rank_sum_p_values(ranks, sums[, 1], n)
  )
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
run_watson_wheeler_tests <- function(hours, sum_by_term, n) {
  to_unit_vectors <- function(turns) cbind(cospi(2 * turns), sinpi(2 * turns))
  compute_mean_hour <- function(sums) day_fraction_to_hours(atan2(sums[, 2], sums[, 1]) / (2 * pi))
  gene_count <- length(hours)
  basis <- qr(cbind(1, to_unit_vectors(rank(hours) / gene_count)))
  scores <- qr.Q(basis)[, seq(2, basis$rank), drop = FALSE]
  statistic <-
    rowSums(sum_by_term(scores)^2) * gene_count * (gene_count - 1) / (n * (gene_count - n))
  # Samples at two times of day allow only two phases, for which the exact test is hypergeometric.
  p_values <- if (ncol(scores) == 1) {
    run_rank_sum_tests(hours, sum_by_term, n)$p.value
  } else {
    stats::pchisq(statistic, ncol(scores), lower.tail = FALSE)
  }
  directions <- to_unit_vectors(hours / 24)
  term_sums <- sum_by_term(directions)
  list(
    mean = compute_mean_hour(term_sums),
    mean.others = compute_mean_hour(t(colSums(directions) - t(term_sums))),
    statistic = statistic, p.value = p_values
  )
}
