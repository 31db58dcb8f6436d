#' Gene set enrichment of weather responses, model coefficients and circadian phases
#'
#' Compares the genes of each term, such as a GO term, with all other genes of `models`, so pass all
#' of them.
#'
#' | `measure` | Genes | Test |
#' |---|---|---|
#' | `rises`, `falls` | All tested ones, for each factor | One-sided t-test of signed evidence |
#' | `responds` | All expressed ones, for each factor | Over-representation (Fisher's exact test) |
#' | `clock.phase` | Those with a clock | Watson-Wheeler |
#' | `age`, `genotype`, `clock`, `ageClock` | All expressed ones | Wilcoxon's rank sum |
#' | `env`, `ageEnv` | Those that respond to one factor, for each factor | Wilcoxon's rank sum |
#'
#' `rises` and `falls` use the normal scores of each model's `env.score`, so genes that miss the
#' false discovery rate count too, and no extreme gene decides a test. Wilcoxon's test is two-sided,
#' on the absolute normalised coefficients of [model.table()].
#'
#' @section Correlated genes:
#' Co-regulated genes share their noise, so each test's variance is multiplied by `1 + (n - 1) *
#' correlation`, as in limma's `camera()`. The correlation is that of mean residuals over 8 hours,
#' beyond the [latent.factors()] and that among all genes. For `rises` and `falls` it applies to the
#' noise in the scores. For other measures, opposite profiles count as correlated too. Without the
#' training data, a warning says that it is assumed: 0.1 for `rises` and `falls`, and otherwise
#' 0.01.
#'
#' @param models,study One model for each gene, and their [study][make.study] if they do not keep
#'   it. A [model.table()] serves for all measures but `rises` and `falls`.
#' @param annotation A data frame of genes and terms (among more columns, GO numbers or `term`); a
#'   named list of each term's genes or each gene's terms; or a [file][load.annotation].
#' @param min.size The minimum number of genes with the term, and without it, for a test.
#' @param adjust A method of [p.adjust()], within each measure and factor. The paper's is
#'   `"bonferroni"`.
#' @param ... Not used.
#' @param correlation A correlation to assume for every term. 0 takes genes as independent, as the
#'   paper does.
#' @returns A data frame of class `FIT_annotation_tests`, from the lowest p-value:
#'
#' | Column | Meaning |
#' |---|---|
#' | `term`, `name`, `measure`, `env` | What is tested. |
#' | `n`, `n.others` | The genes with the term, and without it. |
#' | `mean`, `mean.others` | Their means: circular for phases, and proportions for `responds`. |
#' | `statistic` | The test's t or W. For `responds`, the number of the term's genes that respond. |
#' | `p.value`, `p.adjusted` | Before and after the adjustment. |
#' | `correlation` | The correlation that the test allows for. |
#' @references Wu, D. and Smyth, G. K. (2012). Camera: a competitive gene set test accounting for
#'   inter-gene correlation. *Nucleic Acids Research* 40, e133.
#' @concept Gene Ontology (GO)
#' @concept gene set enrichment analysis (GSEA)
#' @concept over-representation analysis
#' @order 1
#' @examples
#' training <- example.data()
#' models <- train(make.study(training$expression, training$attribute, training$weather))
#' annotation <- data.frame(gene = names(models), term = c("odd", "even"))
#' plot(annotation.tests(models, annotation, min.size = 2), n = 8)
#' @export
annotation.tests <- function(models, annotation, min.size = 11, adjust = "BH", ..., study = NULL,
                             correlation = NULL) {
  check_dots_empty(...)
  check_number(min.size, "min.size", min = 1, whole = TRUE)
  check_choice(adjust, "adjust", stats::p.adjust.methods)
  table <- as_model_table(models)
  pairs <- parse_annotation(annotation, table$gene)
  noise <- resolve_noise(models, study, correlation)
  run_annotation_tests(table, get_env_scores(models), pairs, noise, min.size, adjust)
}

# `scores` is from get_env_scores(), and `noise` as for compute_set_correlations().
run_annotation_tests <- function(table, scores, pairs, noise, min_size, adjust) {
  test_values <- make_term_tester(pairs, min_size, noise)
  test_measure <- function(measure, values, method = run_rank_sum_tests, env = NA_character_) {
    tests <- test_values(values, method)
    if (is.null(tests)) return(NULL)
    tests <- data.frame(tests, measure, env, p.adjusted = stats::p.adjust(tests$p.value, adjust))
    tests[c(
      "term", "measure", "env", "n", "n.others", "mean", "mean.others", "statistic", "p.value",
      "p.adjusted", "correlation", "name"
    )]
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
  test_directions <- function(env) {
    list(
      test_measure("rises", scores[, env], make_direction_test(1), env),
      test_measure("falls", scores[, env], make_direction_test(-1), env)
    )
  }
  tests <- do.call(rbind, c(
    list(test_measure("clock.phase", table$clock.phase, run_watson_wheeler_tests)),
    lapply(setdiff(core_terms, weather_terms), test_effect_size, !table$env %in% status_envs),
    unlist(lapply(setdiff(table$env, non_factor_envs), test_weather_terms), recursive = FALSE),
    unlist(lapply(colnames(scores), test_directions), recursive = FALSE)
  ))
  if (is.null(tests)) {
    abort("size", "No term can be tested: that needs {min_size} gene{?s} with it and as many
                   without, and models that differ. See {.arg min.size}.")
  }
  tests <- `rownames<-`(tests[order(tests$p.value), ], NULL)
  structure(tests, class = c("FIT_annotation_tests", "data.frame"))
}

# The `noise` of compute_set_correlations(), from the arguments of annotation.tests().
resolve_noise <- function(models, study, correlation) {
  if (!is.null(correlation)) return(check_number(correlation, "correlation", min = 0, max = 1))
  if (is.data.frame(models) && !is.null(study)) {
    abort("argument", "With a {.arg study}, {.arg models} must be the models, not their table.")
  }
  if (!is.null(study) || !is.null(get_model_study(models))) {
    return(estimate_noise(models, get_study_data(models, study)))
  }
  warn("correlation", c(
    "Without the training data, every term's genes are assumed to be as correlated as a typical
     co-expression module, which is too cautious for most terms and too lax for the tightest.",
    "Pass models from {.code train(study)}, or their {.arg study}."
  ))
  assumed_correlations
}

# get_training_data() for a function whose only argument for data is `study`.
get_study_data <- function(models, study) {
  if (is.null(study) && is.null(get_model_study(models))) {
    abort("argument", "These models do not keep their training data. Pass it as {.arg study}, from
                       {.fn make.study}.")
  }
  if (!is.null(study) && !is_study(study)) {
    abort_invalid_argument(study, "study", "from make.study()")
  }
  get_training_data(models, study)
}

# Models x factors: the signed z scores, or NA. NULL for a table.
get_env_scores <- function(models) {
  if (is.data.frame(models)) return(NULL)
  by_model <- unname(get_slot_list(as_flat_model_list(models), "env.score"))
  values <- c(numeric(), unlist(by_model))
  envs <- unique(as.character(names(values)))
  scores <- matrix(NA_real_, length(by_model), length(envs), dimnames = list(NULL, envs))
  cells <- cbind(rep(seq_along(by_model), lengths(by_model)), match(names(values), envs))
  replace(scores, cells, values)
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
