#' Power analysis of sampling designs
#'
#' Compares designs on your own weather before you sample: how often [train()] finds a response of a
#' given size, and how well it estimates the threshold and period. With `responses`, it is the power
#' of [test.terms()].
#'
#' Every design samples the same simulated genes, which have a response and may have a rhythm and an
#' age trend. Part of their Gaussian noise is shared by replicates and correlated over 4 hours, so
#' replicates add less than further times do. Call [set.seed()] first to repeat a result.
#'
#' @param designs A named list of [sample tables][convert.attribute], or a table with a row for each
#'   design, which is applied at each site:
#' * `days` and `samples.per.day`: evenly spaced, the latter from noon;
#' * optionally `replicates` at each time, the `span` in days around mid-season (by default all the
#'   weather), a `cost` (by default the number of samples) and a name, `design`.
#' @param weather The [weather][convert.weather] of a typical season at your site.
#' @param ... Not used.
#' @param effect The standard deviations of the response to try, on the log2 scale, over all
#'   designs' samples.
#' @param noise Standard deviations of the noise on the log2 scale, of which each gene draws one. Or
#'   pilot models, whose `sigma` supplies them, less what their study's weights and latent factors
#'   remove. The default is that of field RNA-Seq of rice, at 20 reads or more. qPCR has less.
#' @param shared.noise The proportion of the noise variance that replicates share.
#' @param env,threshold,period The response, as in [model.table()]. By default temperature or the
#'   first factor, a threshold between its quartiles, and 1 to 24 hours.
#' @param recipe The planned [recipe][make.recipe].
#' @param responses One response, as in [test.terms()], in place of `env`, `threshold`, `period` and
#'   `recipe`.
#' @param level The highest p-value that counts as found. By default the recipe's, or 0.05 with
#'   `responses`.
#' @param genes The number of simulated genes. With 200, the power has a standard error below 0.04.
#' @inheritParams train
#' @returns A data frame of class `FIT_power`, with a row for each `design` and `effect`:
#' * `samples` and `cost`;
#' * `power`, `power.lower` and `power.upper`: the proportion of genes found, and its 95% interval;
#' * `correct.factor`: the proportion of those that get the right factor;
#' * `threshold.error` and `period.error`: their median absolute and fold error, or `NA` with
#'   `responses`.
#' @concept sample size
#' @concept experimental design
#' @order 1
#' @examples
#' set.seed(1)
#' weather <- make.simulation(1)$weather[c("time", "temperature")]
#' designs <- data.frame(days = c(6, 12, 24), samples.per.day = 4)
#' power <- estimate.power(designs, weather, effect = 0.4, noise = 0.4, genes = 40)
#' power
#' plot(power)
#' @export
estimate.power <- function(designs, weather, ..., effect = 0.5, noise = NULL, shared.noise = 0.1,
                           env = NULL, threshold = NULL, period = NULL, recipe = NULL,
                           responses = NULL, level = NULL, genes = 200, threads = NULL,
                           verbose = TRUE) {
  check_dots_empty(...)
  if (length(effect) == 0 || !are_positive(effect, or_zero = TRUE)) {
    abort_invalid_argument(effect, "effect", "numbers of 0 or more")
  }
  check_number(shared.noise, "shared.noise", min = 0, max = 1)
  check_number(genes, "genes", min = 1, max = max_power_genes, whole = TRUE)
  if (!is.null(threshold)) check_number(threshold, "threshold", min = -1e9, max = 1e9)
  if (!is.null(period)) check_number(period, "period", min = 1, max = 1e8)
  noise <- resolve_noise_sds(noise)
  weather <- convert.weather(weather)
  if (!is.null(responses)) {
    responses <- check_power_response(responses, weather, c(env, threshold, period, recipe))
    env <- responses$env
    period <- responses$period
  }
  env <- resolve_power_factor(env, weather, recipe)
  if (is.null(level)) level <- get_default_power_level(recipe, responses)
  check_number(level, "level", min = 0, max = 1)

  calendar <- make_design_calendar(weather, env, max(default_periods, period))
  min_period <- if (is.data.frame(designs)) max(default_periods, period) else Inf
  designs <- resolve_designs(designs, weather, calendar)
  truth <- draw_responding_genes(genes, pool_designs(designs), env, threshold, period, responses)
  truth$noise_sds <- noise[sample.int(length(noise), genes, replace = TRUE)]
  cases <- expand.grid(design = seq_along(designs), effect = effect)
  rows <- .mapply(function(design, effect) {
    design <- designs[[design]]
    expression <- simulate_power_expression(truth, design, effect, shared.noise)
    study <- make.study(expression, design$attribute, design$weather)
    fitted <- if (is.null(responses)) {
      search_power_responses(study, recipe, min_period, threads, verbose)
    } else {
      test_power_response(study, responses, threads, verbose)
    }
    data.frame(
      design = design$name, samples = nrow(expression), cost = design$cost, effect,
      summarise_power(fitted, truth$genes, level)
    )
  }, cases, NULL)
  structure(do.call(rbind, rows), class = c("FIT_power", "data.frame"))
}

max_power_genes <- 10000

# The correlation time of the noise that replicates share.
shared_noise_minutes <- 240

# The midpoints of the deciles of a pilot's noise, from field-grown rice (Kashima et al.,
# doi:10.1101/451609), for genes with a mean of 20 reads or more: see scripts/spiked-power.R.
default_noise_sds <- c(0.62, 0.88, 1.08, 1.23, 1.36, 1.49, 1.6, 1.7, 1.84, 2.35)

# `others` has the arguments that describe a search.
check_power_response <- function(responses, weather, others) {
  responses <- check_stated_responses(responses, weather)
  if (nrow(responses) != 1 || length(others)) {
    abort("argument", "{.arg responses} must have one row, and replaces {.arg env},
                       {.arg threshold}, {.arg period} and {.arg recipe}.")
  }
  responses
}

resolve_power_factor <- function(env, weather, recipe) {
  if (is.null(env)) env <- c(intersect("temperature", weather$entries), weather$entries)[1]
  if (!is.null(recipe)) check_choice(env, "env", check_recipe(recipe)$envs)
  check_choice(env, "env", weather$entries)
}

get_default_power_level <- function(recipe, responses) {
  if (!is.null(responses)) return(0.05)
  c(recipe$opts[[c(recipe$fit, "")[1]]]$level, default_level)[1]
}

# A model.table() with the best response of every gene. The default grid's periods beyond
# `min_period` minutes go only as far as the weather before every sample does.
search_power_responses <- function(study, recipe, min_period, threads, verbose) {
  data <- make_training_data(study, NULL, NULL, recipe, NULL)
  # The simulated noise has no latent factor, and no gene without a response could estimate one.
  data$recipe$latent.factors <- FALSE
  lookback <- compute_lookback(data$aligned, data$recipe$time.step)
  data$max_period <- min(choose_max_period(data), max(min(lookback), min_period))
  warn_uncovered_samples(plan_search(data))
  config <- make_training_config(min.expressed.rate = 0.01, threads, verbose)
  models <- train_tasks(list(make_training_task(data)), config)[[1]]
  tabulate_models(as_flat_model_list(models), NULL, TRUE)
}

# The same columns for the one stated response, which has nothing to estimate but its slope.
test_power_response <- function(study, response, threads, verbose) {
  tests <- test.terms(study, response, latent.factors = FALSE, threads = threads, verbose = verbose)
  p_values <- tests$p.value[tests$term == response$name]
  data.frame(
    p.value = replace(p_values, is.na(p_values), 1), env = response$env, threshold = NA_real_,
    period = NA_real_
  )
}

resolve_noise_sds <- function(noise) {
  if (is.null(noise)) return(default_noise_sds)
  if (!is.numeric(noise)) {
    models <- as_flat_model_list(noise)
    sigmas <- get_sigma_matrix(models)["typical", ] * compute_remaining_noise_ratios(noise)
    noise <- sigmas[which(sigmas > 0 & get_statuses(models) == "trained")]
    if (length(noise) == 0) abort("model", "No model in {.arg noise} has a {.field sigma}.")
  }
  if (length(noise) == 0 || !are_positive(noise)) {
    abort_invalid_argument(noise, "noise", "positive standard deviations, or trained models")
  }
  noise
}

# For each of `models`, the proportion of its residuals' standard deviation that is left for a test,
# which weights the samples and adjusts for the latent factors. It is 1 if they keep no study.
compute_remaining_noise_ratios <- function(models) {
  factors <- get_training_attribute(models)[["latent_factors"]]
  if (is.null(factors)) return(1)
  residuals <- stats::residuals(models)
  weights <- select_model_study(models)$weight
  vapply(colnames(residuals), USE.NAMES = FALSE, FUN.VALUE = 0, function(gene) {
    weight <- if (is.null(weights)) rep(1, nrow(residuals)) else weights[, gene]
    rows <- which(stats::complete.cases(residuals[, gene], factors, weight) & weight > 0)
    if (length(rows) <= ncol(factors) + 1) return(NA_real_)
    values <- residuals[rows, gene]
    fit <- stats::lm.wfit(cbind(1, factors[rows, , drop = FALSE]), values, weight[rows])
    variance <- sum(weight[rows] * fit$residuals^2) / fit$df.residual / mean(weight[rows])
    sqrt(variance) / stats::sd(values)
  })
}

# The table of `genes`, the models of their `baselines`, and `compute_responses(design)`, which is
# samples x genes with a standard deviation of 1 over the samples of this `design`. With a `stated`
# response, every gene has that one.
draw_responding_genes <- function(count, design, env, threshold, period, stated = NULL) {
  # Four in seven drawn genes have a response.
  draw_count <- 3 * count + 50
  check_simulation_size(draw_count, nrow(design$attribute$data))
  genes <- suppressWarnings(
    sample_genes_with_rejection(draw_count, design, env), "FIT_coverage_warning"
  )
  genes <- genes[genes$response != 0, ]
  if (nrow(genes) == 0) {
    abort("factor", "{.field {env}} varies too seldom for a response of a given size.")
  }
  genes <- genes[rep_len(seq_len(nrow(genes)), count), ]
  genes[c("ageResponse", "mean.count")] <- list(0, 100)
  if (!is.null(threshold)) genes$threshold <- threshold
  if (!is.null(period)) genes$period <- period
  responses <- replace(genes, c("age", "clock", "ageClock"), 0)
  responses$response <- sign(genes$response)
  list(
    genes = genes, baselines = build_models_from_spec(replace(genes, "response", 0), design, env),
    compute_responses = if (is.null(stated)) {
      make_model_responses(build_models_from_spec(responses, design, env))
    } else {
      make_stated_responses(stated, responses$response, design)
    }
  )
}

make_model_responses <- function(models) {
  # Training warns of the samples that lack weather.
  function(design) suppressWarnings(prediction.matrix(models, design$attribute, design$weather))
}

make_stated_responses <- function(response, signs, pooled_design) {
  compute_values <- function(design) {
    aligned <- align_samples(design$attribute, design$weather, response$env)
    compute_stated_responses(response, aligned)[[1]]
  }
  slopes <- signs / compute_sd_or_one(compute_values(pooled_design))
  function(design) outer(compute_values(design), slopes)
}

# Samples x genes.
simulate_power_expression <- function(truth, design, effect, shared_proportion) {
  samples <- design$attribute$data
  expected <- prediction.matrix(truth$baselines, design$attribute, design$weather) +
    effect * centre_columns(truth$compute_responses(design))
  sites <- vctrs::vec_group_id(get_sample_sites(samples))
  shared <- simulate_ou_process(samples$time, sites, rep(shared_noise_minutes, ncol(expected)))
  noise <- sqrt(shared_proportion) * shared +
    sqrt(1 - shared_proportion) * stats::rnorm(length(expected))
  `rownames<-`(expected + noise * rep(truth$noise_sds, each = nrow(expected)), NULL)
}

# `fitted` is a model.table() with the best response of every gene. `genes` has the true values.
summarise_power <- function(fitted, genes, level) {
  if (all(is.na(fitted$p.value))) {
    abort("argument", "The models have no p-values. The {.arg recipe} needs a fit that tests the
                       weather, such as the default, and a design needs enough samples.")
  }
  is_found <- (fitted$p.value <= level) %in% TRUE
  is_correct <- is_found & fitted$env == genes$env
  bounds <- stats::binom.test(sum(is_found), length(is_found))$conf.int
  data.frame(
    power = mean(is_found), power.lower = bounds[1], power.upper = bounds[2],
    correct.factor = if (any(is_found)) mean(is_correct[is_found]) else NA_real_,
    threshold.error = stats::median(abs(fitted$threshold - genes$threshold)[is_correct]),
    period.error = exp(stats::median(abs(log(fitted$period / genes$period))[is_correct]))
  )
}
