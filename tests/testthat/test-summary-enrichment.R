make_annotated_genes <- function(count = 300) {
  withr::local_seed(1)
  model <- function(i) {
    coefs <- c(5, rnorm(8) * (runif(6) < 0.7)[c(1:3, 3, 4, 4:6)])
    env <- c("temperature", "radiation")[i %% 2 + 1]
    make_test_model(paste0("g", i), coefs = coefs, env = env, expression.sd = runif(1, 1, 2))
  }
  table <- model.table(c(lapply(seq_len(count), model), make_failed_model()))
  sizes <- c(small = 5, middle = 40, large = 120)
  sets <- lapply(sizes, sample, x = table$gene)
  sets$dawn <- table$gene[which(abs(table$clock.phase - 6) < 2)]
  list(table = table, sets = sets)
}
fixture <- make_annotated_genes()

test_independent_genes <- function(...) annotation.tests(..., correlation = 0)

test_that("coefficients have the statistic of wilcox.test()", {
  tests <- test_independent_genes(fixture$table, fixture$sets, adjust = "bonferroni")
  tests <- tests[!tests$measure %in% c("clock.phase", "responds"), ]
  expect_setequal(tests$measure, core_terms)
  expect_setequal(tests$term, c("middle", "large", "dawn"))
  for (test in split(tests, seq_len(nrow(tests)))) {
    table <- fixture$table[fixture$table$env != "failed", ]
    if (!is.na(test$env)) table <- table[table$env == test$env, ]
    has_term <- table$gene %in% fixture$sets[[test$term]]
    sizes <- split(abs(table[[paste0("norm.", test$measure)]]), has_term)
    expected <- wilcox.test(sizes[[2]], sizes[[1]], exact = FALSE)
    family <- sum(tests$measure == test$measure & tests$env %in% test$env)
    expect_equal(unlist(test[4:10], use.names = FALSE), unname(c(
      rev(lengths(sizes)), rev(sapply(sizes, mean)), expected$statistic, test$p.value,
      min(family * test$p.value, 1)
    )))
    expect_lt(abs(test$p.value - expected$p.value), 0.01)
  }
})

# A table of models in which only the age coefficients and the phases differ.
make_age_table <- function(age_coefs, phases = NA_real_) {
  table <- data.frame(gene = paste0("g", seq_along(age_coefs)), env = "none", clock.phase = phases)
  table[paste0("norm.", core_terms)] <- 0
  replace(table, "norm.age", age_coefs)
}

test_gene_sets <- function(table, index_sets) {
  sets <- lapply(index_sets, function(indices) table$gene[indices])
  tests <- test_independent_genes(table, setNames(sets, seq_along(sets)))
  tests$p.value[order(as.integer(tests$term))]
}

# The permutation p-values of rank sums of `n` genes, by the recurrence over subsets.
compute_exact_p_values <- function(ranks, n, rank_sums) {
  sums <- seq(0, n * max(ranks), 0.5)
  subset_counts <- replace(matrix(0, length(sums), n + 1), 1, 1)
  for (step in 2 * ranks) {
    shifted <- rbind(matrix(0, step, n), head(subset_counts[, -(n + 1)], -step))
    subset_counts[, -1] <- subset_counts[, -1] + shifted
  }
  probabilities <- prop.table(subset_counts[, n + 1])
  deviation <- function(x) abs(x - n * mean(ranks))
  vapply(rank_sums, function(x) sum(probabilities[deviation(sums) >= deviation(x)]), 0)
}

test_that("over-representation has the p-value of fisher.test(), among the expressed genes", {
  table <- make_age_table(numeric(1000))
  table$env <- rep(c("temperature", "wind", "none", "unexpressed"), c(78, 22, 800, 100))
  tests <- test_independent_genes(table, list(heat = table$gene[c(1:60, 101:140, 901:950)]))
  tests <- tests[tests$measure == "responds", ]
  expect_equal(tests$env, c("temperature", "wind"))
  expected <- fisher.test(matrix(c(60, 18, 40, 782), 2), alternative = "greater")$p.value
  expect_equal(log(tests$p.value), log(c(expected, 1)))
  expect_equal(
    unlist(tests[1, c("n", "mean", "mean.others", "statistic")], use.names = FALSE),
    c(100, 0.6, 18 / 800, 60)
  )
})

test_that("without ties the p-value is that of wilcox.test()", {
  coefs <- withr::with_seed(1, runif(100)) + (1:100 <= 20) / 3
  expected <- wilcox.test(coefs[1:20], coefs[-(1:20)], exact = FALSE)$p.value
  expect_equal(test_gene_sets(make_age_table(coefs), list(1:20)), expected)
})

test_that("p-values follow the exact permutation distribution when most coefficients are 0", {
  withr::local_seed(1)
  for (nonzero_count in c(1, 8, 30)) {
    coefs <- c(runif(nonzero_count), numeric(200 - nonzero_count))
    draw_set <- function(k) c(sample(nonzero_count, k), nonzero_count + seq_len(12 - k))
    sets <- lapply(rep(0:min(nonzero_count, 10), 3), draw_set)
    rank_sums <- vapply(sets, function(set) sum(rank(coefs)[set]), 0)
    expected <- compute_exact_p_values(rank(coefs), 12, rank_sums)
    ratios <- test_gene_sets(make_age_table(coefs), sets) / expected
    expect_equal(median(ratios), 1, tolerance = 0.02)
    # The sum of one or two untied ranks is far from normal.
    expect_true(is_within(ratios, 0.7, 3))
  }
})

test_that("random terms keep the nominal rate in the far tail when most coefficients are 0", {
  withr::local_seed(1)
  table <- make_age_table(rnorm(2000) * (runif(2000) < 0.01))
  p_values <- test_gene_sets(table, replicate(5000, sample(2000, sample(11:60, 1))))
  expect_lt(sum(p_values <= 0.002), qbinom(0.999, 5000, 0.002))
  expect_equal(sum(p.adjust(p_values, "BH") <= 0.05), 0)
})

test_that("two distinct phases get the hypergeometric p-value", {
  table <- make_age_table(numeric(500), rep(c(0, 12), c(10, 490)))
  expected <- phyper(2, 10, 490, 12, lower.tail = FALSE)
  expect_equal(test_gene_sets(table, list(c(1:3, 101:109))), expected)
})

test_that("phases are tested as the circular package does", {
  skip_if_not_installed("circular")
  tests <- test_independent_genes(fixture$table, fixture$sets)
  expect_equal(unlist(tests[1, 1:2], use.names = FALSE), c("dawn", "clock.phase"))
  table <- fixture$table[!is.na(fixture$table$clock.phase), ]
  angles <- circular::circular(table$clock.phase * pi / 12)
  for (term in c("middle", "large", "dawn")) {
    test <- tests[tests$term == term & tests$measure == "clock.phase", ]
    has_term <- table$gene %in% fixture$sets[[term]]
    expected <- circular::watson.wheeler.test(angles, has_term)
    expect_equal(test$statistic, unname(expected$statistic))
    expect_equal(test$p.value, unname(expected$p.value))
    hour <- function(genes) as.numeric(mean(angles[genes]) * 12 / pi) %% 24
    expect_equal(c(test$mean, test$mean.others), c(hour(has_term), hour(!has_term)))
  }
})

test_that("tied phases keep the nominal false-positive rate", {
  withr::local_seed(2)
  table <- fixture$table
  table$clock.phase <- sample(c(6, 9, 18), nrow(table), TRUE, c(0.8, 0.1, 0.1))
  sets <- replicate(1000, sample(table$gene, 80), simplify = FALSE)
  tests <- test_independent_genes(table, setNames(sets, paste0("set", 1:1000)))
  expect_equal(mean(tests$p.value[tests$measure == "clock.phase"] < 0.1), 0.1, tolerance = 0.3)
})

test_that("every form of an annotation gives the same tests", {
  sets <- setNames(fixture$sets, paste0("GO:000", 1:4))
  expected <- test_independent_genes(fixture$table, sets)
  pairs <- setNames(stack(sets), c("id", "term"))
  by_gene <- split(as.character(pairs$term), pairs$id)
  untidy <- rbind(pairs, pairs, data.frame(id = c("other", "g1", NA), term = c("GO:0002", NA, "")))
  listed <- data.frame(names(by_gene), sapply(by_gene, paste, collapse = "; "))
  for (form in list(pairs, pairs[2:1], by_gene, untidy, listed, cbind(source = "x", pairs))) {
    expect_equal(test_independent_genes(fixture$table, form), expected)
  }
})

test_that("an untestable annotation gives a classed error that names the cause", {
  test <- function(annotation, ...) test_independent_genes(fixture$table, annotation, ...)
  expect_error(test(list(a = "unknown")), class = "FIT_gene_error")
  expect_error(test(data.frame(gene = "g1", a = "x", b = "y")), class = "FIT_column_error")
  expect_error(test(fixture$sets, min.size = 200), class = "FIT_size_error")
  expect_error(test("genes.csv"), class = "FIT_file_error")
  expect_error(test(1:3), class = "FIT_argument_error")
  expect_error(annotation.tests(list(make_test_model(), make_test_model()), list(x = "a")), "\"a\"")
  make_clock_model <- function(i) {
    make_test_model(letters[i], coefs = c(0, i, 0, cos(i), sin(i), numeric(4)))
  }
  expect_warning(
    tests <- test_independent_genes(lapply(1:8, make_clock_model), list(x = letters[1:4]), 2),
    class = "FIT_gene_warning"
  )
  expect_equal(tests$measure, "clock.phase")
})

test_that("rises and falls are camera's test on the normal scores of the evidence", {
  skip_if_not_installed("limma")
  withr::local_seed(1)
  scores <- rt(200, 2) + (1:200 <= 20)
  make_scored_model <- function(i) {
    make_test_model(paste0("g", i), env.score = c(temperature = scores[i]), expression.sd = 1)
  }
  indices <- list(a = 1:20, b = 15:80)
  sets <- lapply(indices, function(i) paste0("g", i))
  tests <- annotation.tests(lapply(1:200, make_scored_model), sets, correlation = 0.05)
  normal_scores <- qnorm(rank(scores) / 201)
  correlation <- 0.05 / mad(scores)^2
  expected <- limma::cameraPR(normal_scores, indices, inter.gene.cor = correlation, sort = FALSE)
  rising <- ifelse(expected$Direction == "Up", expected$PValue / 2, 1 - expected$PValue / 2)
  tests <- tests[order(tests$measure, tests$term), ]
  expect_equal(tests$measure, rep(c("falls", "rises"), each = 2))
  expect_equal(tests$p.value, c(1 - rising, rising))
  expect_equal(tests$mean[1:2], c(mean(scores[1:20]), mean(scores[15:80])))
})

test_that("a set's correlation is its mean pairwise one, less that with and among all genes", {
  withr::local_seed(1)
  residuals <- centre_columns(matrix(rnorm(20 * 90), 20) + outer(rnorm(20), c(1:40, -(1:50)) / 30))
  sets <- list(1:10, 5:40, c(30:40, 80:90))
  compute_excess <- function(set, kernel) {
    within <- kernel[set, set][upper.tri(diag(length(set)))]
    max((mean(within) - 2 * mean(kernel[set, ]) + mean(kernel)) / (1 - mean(kernel)), 0)
  }
  signed <- sapply(sets, compute_excess, cor(residuals))
  correlations <- compute_set_correlations(make_noise(residuals), sets)
  expect_equal(correlations$signed, signed)
  expect_equal(correlations$unsigned, pmax(signed, sapply(sets, compute_excess, cor(residuals)^2)))
})

test_that("every measure keeps its false-positive rate for sets of co-regulated genes", {
  withr::local_seed(1)
  module <- rep(1:300, each = 30)
  pairs <- parse_annotation(data.frame(gene = seq_along(module), term = -module), seq_along(module))
  # The first row is a statistic's errors, which are correlated as the residuals are.
  draw_errors <- function(signs) {
    shared <- matrix(rnorm(62 * 300), 62)[, module] * rep(signs, each = 62)
    sqrt(0.4) * shared + sqrt(0.6) * rnorm(length(shared))
  }
  for (signs in list(1, c(1, -1))) {
    errors <- draw_errors(signs)
    z <- errors[1, ]
    phases <- day_fraction_to_hours(atan2(z, errors[2, ]) / (2 * pi))
    compute_rates <- function(noise) {
      test_values <- make_term_tester(pairs, 11, noise)
      tests <- list(
        test_values(z, make_direction_test(1)), test_values(abs(z), run_rank_sum_tests),
        test_values(0 + (abs(z) > 2), run_over_representation_tests),
        test_values(phases, run_watson_wheeler_tests)
      )
      vapply(tests, function(test) mean(test$p.value <= 0.01), 0)
    }
    limit <- qbinom(0.999, 300, 0.01) / 300
    expect_lte(max(compute_rates(make_noise(errors[-(1:2), ]))), limit)
    expect_gt(max(compute_rates(0)), 3 * limit)
  }
})

test_that("trained models give the direction of a set, and the correlation of its mean residuals", {
  study <- make_gene_set_study(c(heat = 12, cool = 12, null = 120), replicate_count = 4)
  module <- paste0("null", 1:12)
  interval <- as.integer(factor(study$attribute$data$time %/% 480))
  # A ninth of a sample's variance, and half of that of the mean of an interval's 8 samples.
  shared <- withr::with_seed(1, rnorm(max(interval), 0, 0.3 / sqrt(8)))
  study$expression[, module] <- study$expression[, module] + shared[interval]
  models <- train_gene_set_study(study)
  sets <- c(list_kind_sets(names(models))[c("heat", "cool")], list(module = module))
  tests <- annotation.tests(models, sets)
  found <- tests[tests$measure %in% c("rises", "falls") & tests$p.adjusted <= 0.05, ]
  expect_setequal(paste(found$term, found$measure), c("heat rises", "cool falls"))
  correlation <- tests$correlation[tests$term == "module" & tests$measure == "responds"]
  expect_true(is_within(correlation, 0.3, 0.6))

  bare <- as_flat_model_list(models)
  expect_equal(annotation.tests(bare, sets, study = study), tests)
  expect_warning(assumed <- annotation.tests(bare, sets), class = "FIT_correlation_warning")
  expect_equal(unique(assumed$correlation[assumed$measure == "responds"]), 0.01)

  points <- get_layer_data(plot(tests, n = 5), "Point")
  expect_equal(points$x, -log10(tests$p.value[1:5]))
  expect_equal(points$fill != "white", tests$p.adjusted[1:5] <= 0.05)
})
