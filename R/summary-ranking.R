#' Rank the weather-responsive genes, with effect sizes and confidence intervals
#'
#' Lists each response that passes a false discovery rate (FDR), from the lowest p-value, like
#' limma's `topTable()`.
#'
#' `effect` and `variance.explained` are posterior medians. `side`, `threshold` and `period` are the
#' model's own. The credible intervals come from an importance sample of all the response's
#' parameters in the gene's mixed model, with uniform priors (log-uniform for the period), and are
#' the same in every call. They allow for the search, curved rhythms, correlated noise and the
#' [latent.factors()]. They take the factor as given, and ignore the selection by `fdr`, so the
#' effect of a gene that barely passes is likely to be overestimated.
#'
#' Models from a file, or taken from their list with `[[`, estimate the latent factors again from
#' the given data. Pass all genes to get the list's results.
#'
#' Each of [two responses][FIT_two_factor_model] has a row, given the other. The second's `fdr` is
#' the higher of its conditional p-value and the gene's FDR. An effect that differs by genotype is
#' averaged, so rank each genotype on its own models where [model.table()]'s `direction` is
#' `"both"`.
#'
#' @param models Trained [models][FIT_models], one for each gene.
#' @param expression,attribute,weather,weight The training [study][make.study] or its tables, unless
#'   the models keep it.
#' @param env The factors to list. By default all.
#' @param fdr The highest FDR to list. By default the recipe's. A higher one also lists the best
#'   candidate of genes without a response.
#' @param ... Not used.
#' @param level The probability of each interval.
#' @param iterations The maximum number of responses to draw for each gene, which also sets the
#'   precision at which the sampler stops. Too few give intervals that are too narrow.
#' @inheritParams train
#' @returns A data frame of class `FIT_ranking`:
#' * `gene`, `env`, `p.value`, `fdr`, `side`, `threshold`, `period`, `env.probability` and
#'   `env.alternatives`: as in [model.table()]. A switch fits either `side`.
#' * `effect`: the log2 fold change between the samples with the strongest and the weakest response,
#'   at the mean age. It is positive if expression rises with the factor.
#' * `variance.explained`: the weather terms' proportion of the gene's variance.
#' * `.lower` and `.upper` of those two, `threshold` and `period`.
#' * `threshold.status` and `period.status`: `"determined"`, `"edge"` or `"undetermined"`.
#' * `changes.with.age`: whether the model has an age x response term.
#'
#' A threshold is at the edge if its interval reaches the lowest or highest 2.5% of the readings,
#' and undetermined if it holds 90% of them. Readings at the minimum, such as radiation at night, do
#' not count. A period is at the edge if its interval reaches one time step or the longest period (a
#' week, or four times the model's), and undetermined if it reaches both or spans a factor of 50.
#' @concept differential expression
#' @concept log fold change
#' @concept volcano plot
#' @order 1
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
  training <- get_training_attribute(models)
  models <- unname(as_flat_model_list(models))
  check_ranked_models(models, env)
  gene_count <- length(models)
  models <- c(models, lapply(models[has_second_response(models)], swap_responses))
  table <- tabulate_responses_with_fdr(models, gene_count, fdr)
  table <- table[which(table$fdr <= table$max_fdr & (is.null(env) | table$env %in% env)), ]
  models <- models[table$model_index]
  estimates <- make_missing_estimates(length(models))
  for (rows in if (length(models)) group_models(models, training_call_slots)) {
    data <- get_posterior_data(
      models[rows], training, expression, attribute, weather, weight, threads = threads
    )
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
