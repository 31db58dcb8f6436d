#' Placebo test: the false-positive rate on your own data
#'
#' Tests each gene under the real weather, and under weather that the plants never had. About 5% of
#' the placebo p-values should be at most 0.05. If far more are, on average over several placebos,
#' the real p-values are too low as well. A true responder can pass a placebo that resembles
#' the real weather, so the estimates leave out the real discoveries.
#'
#' @section Surrogate weather:
#' By default, each site's record is cut into blocks of about 50 days, and at gaps of over 14 days.
#' Within a block, every time of day keeps its linear trend and range, and the anomalies of all
#' factors rotate by whole days, from a quarter to three quarters of the block. That keeps the
#' cycles, correlations and gaps. Blocks under 20 days give a warning. Weather that repeats every
#' day, as in a growth chamber, needs a `placebo`.
#'
#' Surrogates keep the trend over months, so they are a weak check of a memory that long.
#'
#' @param expression,attribute,weather,recipe,weight,min.expressed.rate As for [train()].
#' @param threads,verbose,BPPARAM,checkpoint As for [train()].
#' @param placebo [Weather][convert.weather] of another year, or a list of such, in place of
#'   surrogates. It has the same factors and units, and one site or the same ones. It is aligned by
#'   calendar day and time, or without dates by `time`.
#' @param runs The number of surrogates, up to 100.
#' @param fdr The false discovery rate at which genes count as discoveries.
#' @param seed A whole number that sets the surrogates, in place of R's random numbers.
#' @returns A list of class `FIT_placebo_test`:
#' * `genes`: the `env`, `p.value` and `fdr` of each `gene` under each `weather` (`"real"`,
#'   `"placebo1"`, ...).
#' * `rates`: for each `weather`, the `n` tested genes, the proportions `responding` and with
#'   p-values within 0.05 (`p.05`) and 0.01 (`p.01`), and the number of `discoveries`.
#' * `empirical.fdr`: the estimated proportion of false real discoveries, or `NA` if there are none.
#' * `null.rate`: the proportion of the other genes' placebo p-values within 0.05.
#' * `placebos`: the weathers. `fdr`: the argument.
#' @concept negative control
#' @concept permutation test
#' @order 1
#' @examples
#' training <- example.data()
#' result <- run.placebo.test(training$expression, training$attribute, training$weather, runs = 2)
#' result
#' plot(result)
#' @export
run.placebo.test <- function(expression, attribute, weather, recipe = NULL, weight = NULL,
                             placebo = NULL, runs = 5, fdr = 0.05, seed = 1,
                             min.expressed.rate = 0.01, threads = NULL, verbose = TRUE,
                             BPPARAM = NULL, checkpoint = NULL) { # nolint: object_name_linter.
  source_models <- bind_study_arguments()
  recipe <- resolve_recipe(recipe, source_models)
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  check_number(runs, "runs", min = 1, max = 100, whole = TRUE)
  check_number(fdr, "fdr", min = 0, max = 1)
  check_seed(seed)
  data <- make_training_data(expression, attribute, weather, recipe, weight)
  if (length(data$recipe$envs) == 0 || !has_test(data$recipe)) {
    abort("argument", "A placebo test needs p-values: {.arg recipe} must have a weather factor, and
                       a test of it, which \"fit.lm\" and the paper's selection lack.")
  }
  if (is.null(placebo)) check_placebo_memory(data, runs)
  placebos <- make_placebos(placebo, data, runs, seed)

  datasets <- c(
    list(real = report_training_data(data)),
    Map(function(placebo, name) replace_weather(data, placebo, name), placebos, names(placebos))
  )
  tables <- test_tasks(lapply(datasets, make_training_task), config)
  genes <- do.call(rbind, unname(Map(data.frame, weather = names(datasets), tables)))
  new_placebo_test(genes, placebos, fdr)
}

# A named list of `FIT_weather` on the real time axis, with the recipe's factors.
make_placebos <- function(placebo, data, run_count, seed) {
  weather <- convert.weather(data$weather, data$recipe$envs)
  placebos <- if (is.null(placebo)) {
    make_surrogate_weathers(weather, run_count, seed)
  } else {
    is_list <- is.list(placebo) && !is.object(placebo) && length(placebo) > 0
    lapply(if (is_list) placebo else list(placebo), align_placebo_weather, weather, data$attribute)
  }
  stats::setNames(placebos, paste0("placebo", seq_along(placebos)))
}

# `data` under the weather `placebo`, which must differ from the real one and cover its samples.
replace_weather <- function(data, placebo, name) {
  time_step <- data$recipe$time.step
  aligned <- align_samples(data$attribute, placebo, data$recipe$envs, time_step)
  real_lookback <- pmin(compute_lookback(data$aligned, time_step), max(default_periods))
  is_short <- compute_lookback(aligned, time_step) < real_lookback
  if (any(is_short) && all(is_short | real_lookback == 0)) {
    abort("coverage", c(
      "{.field {name}} lacks the weather before every sample.",
      "A dated {.arg placebo} must cover the same calendar days in another year."
    ))
  }
  if (!any(mapply(is_distinct_series, aligned$series, data$aligned$series))) {
    abort("placebo", "{.field {name}} nearly equals the real weather, which may be the same every
                      day. Give other weather as {.arg placebo}.")
  }
  if (any(is_short)) {
    warn("coverage", "{.field {name}} has less weather than the real one before {sum(is_short)}
                      sample{?s} ({format_row_numbers(which(is_short))}), which may be left out.")
  }
  replace(data, c("weather", "aligned"), list(placebo, aligned))
}

# Outdoors, two years differ by over a tenth of a factor's variance. A growth chamber's days differ
# only by sensor noise.
is_distinct_series <- function(placebo, real, min_variance_ratio = 0.01) {
  mean_square <- mean((placebo - real)^2, na.rm = TRUE)
  isTRUE(mean_square > min_variance_ratio * stats::var(real, na.rm = TRUE))
}

new_placebo_test <- function(genes, placebos, fdr) {
  genes$weather <- factor(genes$weather, c("real", names(placebos)))
  tested <- genes[!is.na(genes$p.value), ]
  count_genes <- function(is_counted) tabulate(tested$weather[is_counted], nlevels(tested$weather))
  n <- count_genes(TRUE)
  compute_rate <- function(is_counted) count_genes(is_counted) / replace(n, n == 0, NA)
  rates <- data.frame(
    weather = levels(genes$weather), n, responding = compute_rate(!tested$env %in% non_factor_envs),
    p.05 = compute_rate(tested$p.value <= 0.05), p.01 = compute_rate(tested$p.value <= 0.01),
    discoveries = count_genes(tested$fdr <= fdr)
  )
  is_real <- tested$weather == "real"
  is_discovered <- is_real & tested$fdr <= fdr
  is_null <- !is_real & !tested$gene %in% tested$gene[is_discovered]
  structure(
    list(
      genes = genes, rates = rates,
      empirical.fdr = estimate_empirical_fdr(
        tested$p.value[is_discovered], tested$p.value[is_null], sum(is_real & !is_discovered)
      ),
      null.rate = if (any(is_null)) mean(tested$p.value[is_null] <= 0.05) else NA_real_,
      placebos = placebos, fdr = fdr
    ),
    class = "FIT_placebo_test"
  )
}

# The expected proportion of null genes among the real `discovered` p-values. A gene that truly
# responds also passes the placebos that resemble the real weather, so the false-positive rate is
# that of `null_p_values`: those of the `undiscovered_count` other genes under the placebos. These
# genes are the null ones that did not pass, which gives the number that did.
estimate_empirical_fdr <- function(discovered, null_p_values, undiscovered_count) {
  if (length(discovered) == 0) return(NA_real_)
  if (length(null_p_values) == 0) return(0)
  rate <- mean(null_p_values <= max(discovered))
  min(undiscovered_count * rate / (1 - rate) / length(discovered), 1)
}

#' @export
print.FIT_placebo_test <- function(x, ...) {
  rates <- data.frame(x$rates[-1], row.names = x$rates$weather)
  if (length(x$placebos) > 1) rates["placebo mean", ] <- colMeans(rates[-1, ])
  proportions <- as.matrix(rates[c("responding", "p.05", "p.01")])
  table <- cbind(
    ifelse(is.na(proportions), "NA", sprintf("%.1f%%", 100 * proportions)),
    round(rates$discoveries, 1)
  )
  dimnames(table) <- list(
    paste0("  ", rownames(rates)),
    c("responding", "p <= 0.05", "p <= 0.01", sprintf("genes at %g%% FDR", 100 * x$fdr))
  )
  writeLines(cli::pluralize(
    "FIT placebo test: {x$rates$n[1]} gene{?s} with a p-value, {length(x$placebos)} placebo{?s}"
  ))
  print(table, quote = FALSE, right = TRUE)
  writeLines(c(
    character(),
    if (!is.na(x$null.rate)) {
      sprintf(
        "Genes without a real discovery: p <= 0.05 in %.1f%% under the placebos (expect 5%%).",
        100 * x$null.rate
      )
    },
    if (!is.na(x$empirical.fdr)) {
      sprintf("Empirical FDR of the real discoveries: %.1f%%", 100 * x$empirical.fdr)
    }
  ))
  invisible(x)
}
