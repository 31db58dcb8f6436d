#' Test whether cultivars, treatments or sites differ in mean, age trend, clock or weather response
#'
#' For each gene, tests four differences between groups, each given the other three.
#'
#' | `term` | What is tested | Each group's `estimate` |
#' |---|---|---|
#' | `"mean"` | The daily mean, at the mean age and the mean response | That mean |
#' | `"age"` | The linear trend in age | The change per day |
#' | `"clock"` | The first two harmonics of the day | The first one's amplitude, and its `phase` |
#' | `"weather"` | The size of the response | The change per standard deviation of the response |
#'
#' The F tests allow for each group's own variances, and adjust for `type` and the recipe's
#' `covariates`: see `vignette("model")`. Groups may be unequal, and sampled together or, with less
#' power, on different days. Responses of opposite sign are found too.
#'
#' If plants or plots are measured repeatedly, name their column among the `covariates`, which makes
#' them the unit of replication. Otherwise a lasting difference between two plots counts as one
#' between their groups.
#'
#' @param expression,attribute,weather,weight As for [train()]. In `plot()`, the data adds each
#'   group's observed means.
#' @param min.expressed.rate,threads,verbose,BPPARAM,checkpoint As for [train()].
#' @param by A column of the sample table, with 2 to 12 levels.
#' @param recipe A [recipe][make.recipe] with the default `init` and `max.factors`, and a `fit` with
#'   a test.
#' @returns A data frame of class `FIT_group_comparison`, with a row for each `gene` and `term`.
#'   What cannot be estimated is `NA`.
#' * `p.value`, and `fdr` by Benjamini-Hochberg within each term.
#' * `estimate.<group>`: for `"weather"`, only if a response is significant.
#' * `phase.<group>`: the hour at which the first harmonic peaks.
#' * `env`, `side`, `threshold` and `period`: the response, as in [model.table()].
#' @concept differential expression
#' @concept differential rhythmicity
#' @concept genotype-by-environment interaction
#' @order 1
#' @examples
#' field <- example.data()
#' comparison <- compare.groups(field$expression[, 1:2], field$attribute, field$weather, "type")
#' comparison[c("gene", "term", "p.value", "fdr")]
#' plot(comparison, expression = field$expression, attribute = field$attribute)
#' @export
compare.groups <- function(expression, attribute, weather, by, recipe = NULL, weight = NULL,
                           min.expressed.rate = 0.01, threads = NULL, verbose = TRUE,
                           BPPARAM = NULL, checkpoint = NULL) { # nolint: object_name_linter.
  source_models <- bind_study_arguments()
  recipe <- resolve_recipe(recipe, source_models)
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  data <- make_training_data(expression, attribute, weather, recipe, weight)
  check_comparison_recipe(data$recipe, check_string(by, "by"))
  groups <- as_sorted_factor(get_complete_column(data$attribute$data, by))
  check_group_count(groups, by)
  data <- replace_genotypes(report_training_data(data), groups)
  prepared <- prepare_training_data(data)
  check_group_count(droplevels(groups[prepared$is_included]), by)
  values <- map_task_batches(list(make_training_task(data)), config, "compare", function(batch) {
    genes <- seq_len(batch$gene_count)
    results <- run_round(add_tests(add_pooled_states(batch)), "compare", run_group_comparison)[[1]]
    lost_genes <- colnames(data$expression)[setdiff(genes, get_result_genes(results))]
    reasons <- rep(failure_reasons[["worker_died"]], length(lost_genes))
    warn_failed_genes(stats::setNames(reasons, lost_genes))
    list(combine_chunk_matrices(results, genes, length(make_comparison_names(prepared))))
  })[[1]]
  rownames(values) <- make_comparison_names(prepared)
  table <- tabulate_comparisons(values, prepared)
  for (name in find_unreplicated_covariates(data, groups)) {
    inform("covariate", "Each {format_values(by)} has only one {format_values(name)}, so the
                         groups' means cannot be compared.")
    table[table$term == "mean", c("p.value", "fdr")] <- NA
  }
  ages <- prepared$arrays$samples$age
  structure(
    table, by = by, ages = c(min = min(ages), mean = mean(ages), max = max(ages)),
    class = c("FIT_group_comparison", "data.frame")
  )
}

max_group_count <- 12

comparison_terms <- c("mean", "age", "clock", "weather")

check_comparison_recipe <- function(recipe, by) {
  if (recipe$init != "gridsearch" || recipe$max.factors > 1 || !uses_mixed_model(recipe)) {
    abort("argument", "{.fn compare.groups} needs a recipe with the default {.arg init} and
                       {.arg max.factors}, whose {.arg fit} is \"fit.lasso\" or \"fit.lrt\".")
  }
  if (by %in% recipe$covariates) {
    abort("argument", "{format_values(by)} cannot be both {.arg by} and one of the covariates.")
  }
}

check_group_count <- function(groups, by) {
  if (nlevels(groups) < 2 || nlevels(groups) > max_group_count) {
    abort("group", "{.arg by} must have 2 to {max_group_count} levels among the samples in training,
                    but {format_values(by)} has {nlevels(groups)}:
                    {format_values(levels(groups))}.")
  }
  groups
}

# Whether each value of `x` occurs with only one value of `y`.
is_nested_in <- function(x, y) length(group_rows(list(x, y))) == length(unique(x))

# The covariates whose levels are the groups themselves, which leaves no replicate of a mean.
find_unreplicated_covariates <- function(data, groups) {
  columns <- Filter(is.factor, read_covariates(data$attribute$data, data$recipe$covariates))
  is_same <- function(column) is_nested_in(column, groups) && is_nested_in(groups, column)
  names(Filter(is_same, columns))
}

# The engine compares genotypes, so `groups` take their place. If the real genotypes cross the
# groups, their means, age trends and clocks become covariates.
replace_genotypes <- function(data, groups) {
  samples <- data$attribute$data
  data$attribute$data$type <- groups
  if (is_nested_in(groups, samples$type)) return(data)
  levels <- get_genotype_levels(samples$type)
  is_dosage <- length(levels) == 0 && !are_whole_numbers(samples$type)
  if (!is_dosage && is_nested_in(samples$type, groups)) return(data)
  indicators <- encode_genotypes(samples$type, levels)
  angle <- 2 * pi * data$aligned$clock / minutes_per_day
  age <- (samples$age - mean(samples$age)) / compute_sd_or_one(samples$age)
  columns <- c(list(samples$type), if (length(levels) <= max_curved_genotype_count) {
    split_columns(cbind(indicators * age, indicators * cos(angle), indicators * sin(angle)))
  })
  columns <- Filter(function(column) length(unique(column)) > 1, columns)
  names <- make.unique(c(names(samples), rep("type", length(columns))))[-seq_along(samples)]
  data$attribute$data[names] <- columns
  data$recipe$covariates <- c(data$recipe$covariates, names)
  data
}

group_estimate_names <- c("mean", "age", "cos", "sin", "weather")

# The names of a gene's values. `data` is from prepare_training_data().
make_comparison_names <- function(data) {
  c(
    comparison_terms, "factor", "sign", param_base_names,
    outer(group_estimate_names, seq_along(data$type.levels), paste)
  )
}

# A matrix of make_comparison_names() x genes.
run_group_comparison <- function(data, config) {
  job <- start_group_comparison(pack_training_arguments(data, config))
  result <- wait_for_job(job, if (config$verbose) "Comparing")
  values <- matrix(NA_real_, length(make_comparison_names(data)), ncol(data$expression))
  if (length(result$gene_index) == 0) return(values)
  as_columns <- function(x) matrix(x, ncol = length(result$gene_index))
  df <- replace(result$df, result$df == 0, NA)
  p_values <- as_columns(stats::pchisq(result$statistics, df, lower.tail = FALSE))
  is_scanned <- !is.na(result$scan_p_value)
  p_values[comparison_terms == "weather", is_scanned] <- result$scan_p_value[is_scanned]
  values[, result$gene_index] <- rbind(
    p_values, result$factor, result$sign, as_columns(result$params), as_columns(result$estimates)
  )
  replace(values, is.nan(values), NA)
}

tabulate_comparisons <- function(values, data) {
  # Takes each gene's value for some of the terms, by name, and returns a column of the table.
  interleave <- function(...) {
    by_term <- utils::modifyList(sapply(comparison_terms, function(term) NA, simplify = FALSE),
                                 list(...))
    c(do.call(rbind, lapply(by_term, rep_len, ncol(values))))
  }
  p_values <- values[comparison_terms, , drop = FALSE]
  term <- rep(comparison_terms, ncol(values))
  table <- data.frame(
    gene = rep(colnames(data$expression), each = length(comparison_terms)), term,
    p.value = c(p_values), fdr = stats::ave(c(p_values), term, FUN = adjust_by_fdr)
  )
  levels <- data$type.levels
  phases <- list()
  for (index in seq_along(levels)) {
    get_estimate <- function(name) values[paste(name, index), ]
    cosine <- complex(real = get_estimate("cos"), imaginary = get_estimate("sin"))
    table[[paste0("estimate.", levels[index])]] <- interleave(
      mean = get_estimate("mean"), age = get_estimate("age") / data$input.sd[["age"]],
      clock = sqrt(2) * Mod(cosine), weather = get_estimate("weather")
    )
    phases[[paste0("phase.", levels[index])]] <-
      interleave(clock = day_fraction_to_hours(Arg(cosine) / (2 * pi)))
  }
  table[names(phases)] <- phases
  table[is.na(table$p.value), -(1:4)] <- NA
  env <- data$recipe$envs[values["factor", ]]
  sign <- replace(values["sign", ], is.na(env), NA)
  threshold <- data$input.mean[env] + sign * values["env.threshold", ] * data$input.sd[env]
  cbind(
    table, env = interleave(weather = env),
    side = interleave(weather = c("below", "above")[1 + (sign > 0)]),
    threshold = interleave(weather = unname(threshold)),
    period = interleave(weather = values["env.period", ])
  )
}
