#' Rank the weather-responsive genes, with effect sizes and confidence intervals
#'
#' Lists each response that passes a false discovery rate (FDR), from the lowest p-value, like
#' limma's `topTable()`. The table is ready for a paper's supplement.
#'
#' The `side`, `threshold` and `period` are the model's own, as in [model.table()], and their
#' intervals include them. `effect` and `variance.explained` are posterior medians. The intervals
#' are 95% credible intervals. They come from a Metropolis sample of all the response's parameters,
#' on both sides of the threshold and with and without a gate. The likelihood is the gene's mixed
#' model, in which the response varies by age and genotype if it does in the gene's own model. So
#' they allow for the search, for curved rhythms and trends, and for correlated noise. The priors
#' are uniform, that of the period on the log scale. A gene's result is the same in every call, and
#' R's random numbers are not used.
#'
#' The intervals take the factor as given: see `env.probability`. They do not allow for the
#' selection by `fdr`, so the effect of a gene that barely passes is likely to be overestimated.
#'
#' The samples and the `covariates` are those of the training. A gene with
#' [two responses][FIT_two_factor_model] has a row for each, estimated given the other. The second's
#' p-value is conditional on the first, and its `fdr` is the higher of that and the gene's.
#' An effect that differs by genotype is averaged over the samples,
#' so rank each genotype on its own models where [model.table()]'s `direction` is `"both"`.
#'
#' @param models Trained models, one for each gene: see [FIT_models].
#' @param expression,attribute,weather,weight The [study][make.study] or the tables that they were
#'   trained on, unless they keep their study. Other data is an error.
#' @param env The factors whose responses to list. By default all. The FDR is still over all genes.
#' @param fdr The highest false discovery rate to list. By default the recipe's, which is 0.05. A
#'   higher one also lists the best candidate of genes whose model has no response.
#' @param ... Not used.
#' @param level The probability of each interval.
#' @param iterations Of the sampler, for each gene. Fewer are faster, but miss some of the
#'   responses that fit, so their intervals are too narrow.
#' @inheritParams train
#' @returns A data frame of class `FIT_ranking`, which has a [plot][plot.FIT_ranking]. Each of
#'   `effect`, `variance.explained`, `threshold` and `period` has a `.lower` and an `.upper` column.
#'
#' | Column | Meaning |
#' |---|---|
#' | `gene`, `env` | The gene and its weather factor. |
#' | `p.value`, `fdr` | As in [model.table()]. |
#' | `effect` | The log2 fold change over the weather that the samples saw. |
#' | `variance.explained` | The variance of the weather terms, as a proportion of the gene's. |
#' | `side` | It responds to values `"above"` or `"below"` the threshold. A switch fits either. |
#' | `threshold` | In the factor's own units. |
#' | `period` | The memory window, in minutes. |
#' | `threshold.status`, `period.status` | `"determined"`, `"edge"` or `"undetermined"`. |
#' | `changes.with.age` | Whether the model has an age x response term. |
#' | `env.probability`, `env.alternatives` | As in [model.table()]. |
#'
#' The effect is the difference between the samples with the strongest and the weakest response, at
#' the mean age. It is positive if expression rises with the factor, whatever the `side`.
#'
#' A threshold is at the `"edge"` if its interval reaches the lowest or highest 2.5% of the readings
#' before the samples: the gene may respond over the whole range, as in "wind above 0". It is
#' `"undetermined"` if its interval holds 90% of them. Readings at the minimum, such as the
#' radiation at night, are not counted.
#'
#' A period is at the `"edge"` if its interval reaches one time step, or the longest period
#' considered: a week or four times the model's, as far as the weather goes back. It is
#' `"undetermined"` if it reaches both, or spans a factor of 50.
#' @family results
#' @concept differential expression
#' @concept effect size
#' @concept log fold change
#' @concept confidence interval
#' @concept false discovery rate (FDR)
#' @concept topTable
#' @examples
#' field <- example.data()
#' models <- train(make.study(field$expression, field$attribute, field$weather))
#' ranking <- rank.genes(models)
#' ranking[c("gene", "env", "fdr", "effect", "effect.lower", "effect.upper")]
#' plot(ranking)
#' @export
rank.genes <- function(models, expression, attribute, weather, env = NULL, fdr = NULL, ...,
                       weight = NULL, level = 0.95, iterations = 3000, threads = NULL,
                       verbose = TRUE) {
  check_dots_empty(...)
  bind_study_arguments(models = models)
  check_data_given(missing(weather))
  if (!is.null(fdr)) check_number(fdr, "fdr", min = 0, max = 1)
  check_level(level)
  check_iterations(iterations)
  label <- if (check_flag(verbose, "verbose")) "Estimating intervals"
  models <- unname(as_flat_model_list(models))
  check_ranked_models(models, env)
  gene_count <- length(models)
  models <- c(models, lapply(models[has_second_response(models)], swap_responses))
  table <- tabulate_responses_with_fdr(models, gene_count, fdr)
  table <- table[which(table$fdr <= table$max_fdr & (is.null(env) | table$env %in% env)), ]
  models <- models[table$model_index]
  estimates <- make_missing_estimates(length(models))
  for (rows in if (length(models)) group_models(models, training_call_slots)) {
    data <- get_training_data(models[rows], expression, attribute, weather, weight)
    intervals <- run_interval_estimation(
      models[rows], TRUE, data, level, iterations, threads, label
    )
    estimates[rows, ] <- tabulate_intervals(intervals, table$env[rows], data$aligned)
  }
  ranking <- data.frame(
    table[c("gene", "env", "p.value", "fdr")], estimates,
    table[c("changes.with.age", "env.probability", "env.alternatives")]
  )
  ranking <- ranking[order(ranking$p.value, -abs(ranking$effect)), ]
  structure(`rownames<-`(ranking, NULL), class = c("FIT_ranking", "data.frame"))
}

check_ranked_models <- function(models, envs) {
  check_unique_genes(get_slot_vector(models, "gene"), "list of models")
  inputs <- unlist(lapply(unique(get_slot_list(models, "input.mean")), names))
  factors <- setdiff(inputs[!startsWith(inputs, make_covariate_scale_names(""))], "age")
  for (env in envs) check_choice(env, "env", factors)
  if (all(is.na(get_slot_vector(models, "p.value")))) {
    abort("model", "No model has a p-value. Train them with a weather factor and a {.arg fit} that
                    tests it, such as the default {.val fit.lasso}.")
  }
}

# A row for each of `models` that has a factor, with its `model_index`. Those after the first
# `gene_count` are second responses. Training has decided on them, so they have their gene's FDR.
# `max_fdr` is NULL for that of each model's recipe.
tabulate_responses_with_fdr <- function(models, gene_count, max_fdr) {
  gene <- get_slot_vector(models, "gene")
  env <- get_slot_vector(models, "env")
  p_values <- get_slot_vector(models, "p.value")
  first <- seq_len(gene_count)
  fdr <- get_fdrs(models[first])
  second_fdr <- pmax(fdr[match(gene[-first], gene)], p_values[-first])
  table <- data.frame(
    model_index = seq_along(models), gene, env, p.value = p_values, fdr = c(fdr, second_fdr),
    max_fdr = if (is.null(max_fdr)) get_recipe_fdrs(models) else max_fdr,
    changes.with.age = get_term_matrix(models)[, "ageEnv"],
    tabulate_factor_probabilities(models, env)
  )
  table[!env %in% non_factor_envs, ]
}

# The `fdr` option of each model's recipe, or the default for a model without one.
get_recipe_fdrs <- function(models) {
  fdrs <- rep(test_options$fdr, length(models))
  for (indices in group_models(models, "recipe")) {
    recipe <- get_model_recipe(models[[indices[1]]])
    if (!is.null(recipe) && has_test(recipe)) {
      fdrs[indices] <- get_method_options(recipe, recipe$fit)$fdr
    }
  }
  fdrs
}

make_interval_names <- function(measure) paste0(measure, c("", ".lower", ".upper"))

make_missing_estimates <- function(row_count) {
  columns <- c(
    make_interval_names("effect"), make_interval_names("variance.explained"), "side",
    make_interval_names("threshold"), "threshold.status", make_interval_names("period"),
    "period.status"
  )
  values <- matrix(NA_real_, row_count, length(columns), dimnames = list(NULL, columns))
  table <- as.data.frame(values)
  is_text <- columns == "side" | endsWith(columns, ".status")
  replace(table, is_text, lapply(table[is_text], as.character))
}

# The columns of make_missing_estimates(), from those of run_interval_estimation().
tabulate_intervals <- function(intervals, envs, aligned) {
  table <- make_missing_estimates(length(envs))
  for (measure in names(response_measures)) {
    table[make_interval_names(measure)] <- intervals[[response_measures[[measure]]]]
  }
  table$side <- c("below", "above")[1 + (intervals$sign > 0)]
  table$period.status <- classify_periods(intervals$period, intervals$period_range)
  # Rounding the periods up to a power of 2 leaves few distinct sets of readings.
  minutes <- 2^ceiling(log2(table$period))
  for (rows in group_rows(list(envs, minutes))) {
    if (is.na(minutes[rows[1]])) next
    readings <- get_recent_readings(aligned, envs[rows[1]], minutes[rows[1]])
    table$threshold.status[rows] <- classify_thresholds(
      intervals$threshold[rows, , drop = FALSE], readings
    )
  }
  table
}

to_status <- function(is_undetermined, is_at_edge) {
  c("determined", "edge", "undetermined")[1 + pmax(2 * is_undetermined, is_at_edge)]
}

# `intervals` has a row of estimate, lower and upper end for each response.
classify_thresholds <- function(intervals, readings) {
  sorted <- sort(readings[readings > min(readings)])
  below <- findInterval(intervals[, 2], sorted, left.open = TRUE) / max(length(sorted), 1)
  above <- 1 - findInterval(intervals[, 3], sorted) / max(length(sorted), 1)
  to_status(below + above <= 0.1, pmin(below, above) <= 0.025)
}

# `limits` has a row of the shortest and the longest period considered for each response.
classify_periods <- function(intervals, limits) {
  limit_counts <- (intervals[, 2] <= limits[, 1]) + (intervals[, 3] >= limits[, 2])
  to_status(limit_counts == 2 | intervals[, 3] >= 50 * intervals[, 2], limit_counts == 1)
}
