#' Placebo test: the false-positive rate on your own data
#'
#' Trains on the real weather, and again on placebo weather that the plants never experienced. No
#' gene can respond to a placebo, so its p-values are an empirical null distribution: about 5%
#' should be at most 0.05, and almost none should pass the false discovery rate.
#'
#' Genes are correlated, so the rates of one placebo vary more than those of independent genes
#' would. Read the mean of several. If it is well above the nominal rate, the p-values under the
#' real weather are too low as well.
#'
#' @section Surrogate weather:
#' By default each placebo is a circular-shift surrogate of the real weather. Each site's record is
#' cut into blocks of about 50 days, and at gaps of over 14 days. Within a block, every time of day
#' keeps its linear trend and its range. The anomalies from that trend rotate by a whole number of
#' days, from a quarter to three quarters of the block. All factors rotate together.
#'
#' That keeps the daily and seasonal cycles, the autocorrelation, the correlations between factors
#' and the gaps. Radiation stays 0 at night, and rain keeps its dry spells. A block under 20 days
#' gives a warning, since its surrogates still resemble it. Weather that repeats every day, as in a
#' growth chamber, has no anomalies to move and needs a `placebo`.
#'
#' @inheritParams train
#' @param placebo Weather of another year with the same factors and units, or a list of such, in
#'   place of surrogates: see [convert.weather()]. It is aligned by calendar day and time of day,
#'   from the other year that covers most days. Without dates, it must be on the time axis of
#'   `weather`. It has one site, or those of `weather`.
#' @param runs The number of surrogates, up to 100. Each takes about a third as long as [train()].
#' @param fdr The false discovery rate at which genes count as discoveries.
#' @param seed A whole number that sets the surrogates' shifts. R's random numbers are not used.
#' @returns A list of class `FIT_placebo_test`, with methods for `print()` and
#'   [plot()][plot.FIT_placebo_test]:
#' * `genes`: a data frame with a row for each `weather` (`"real"`, `"placebo1"`, ...) and `gene`,
#'   and the `env`, `p.value` and `fdr` of [model.table()].
#' * `rates`: a data frame with a row for each `weather`. Of the `n` genes that have a p-value, it
#'   has the proportions with a weather term (`responding`) and with a p-value of at most 0.05
#'   (`p.05`) and 0.01 (`p.01`), and the number of `discoveries` by Benjamini-Hochberg.
#' * `empirical.fdr`: the mean number of placebo p-values that would be among the real discoveries,
#'   over the number of those. It is at most 1, and `NA` without discoveries.
#' * `placebos`: the placebo weathers, as a list.
#' * `fdr`: the argument.
#' @family validation
#' @concept false-positive rate
#' @concept false discovery rate (FDR)
#' @concept null distribution
#' @concept negative control
#' @concept surrogate data
#' @concept permutation test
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
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  check_number(runs, "runs", min = 1, max = 100, whole = TRUE)
  check_number(fdr, "fdr", min = 0, max = 1)
  check_seed(seed)
  data <- make_training_data(expression, attribute, weather, recipe, weight)
  envs <- data$recipe$envs
  if (length(envs) == 0 || data$recipe$fit == "fit.lm") {
    abort("argument", "A placebo test needs p-values: {.arg recipe} must have a weather factor, and
                       a {.arg fit} other than \"fit.lm\".")
  }
  if (is.null(placebo)) check_placebo_memory(data, runs)
  placebos <- make_placebos(placebo, data, runs, seed)

  # Frequency weights of 1 keep the placebos from repeating the real weather's coverage warning.
  make_placebo_task <- function(placebo, name) {
    placebo_data <- replace_weather(data, placebo, name)
    make_training_task(placebo_data, rep(1L, nrow(data$expression)))
  }
  tasks <- c(
    real = list(make_training_task(data)),
    Map(make_placebo_task, placebos, names(placebos))
  )
  values <- run_weather_tests(tasks, config)
  tables <- Map(decode_tests, values, names(tasks), list(colnames(data$expression)), list(envs))
  new_placebo_test(do.call(rbind, tables), placebos, fdr)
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
  discovered <- tested$p.value[tested$weather == "real" & tested$fdr <= fdr]
  empirical_fdr <- if (length(discovered)) {
    min(mean(count_genes(tested$p.value <= max(discovered))[-1]) / length(discovered), 1)
  } else {
    NA_real_
  }
  structure(
    list(
      genes = genes, rates = rates, empirical.fdr = empirical_fdr, placebos = placebos, fdr = fdr
    ),
    class = "FIT_placebo_test"
  )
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
    "Under a placebo every response is false: expect 5% and 1% below those p-values.",
    if (!is.na(x$empirical.fdr)) {
      sprintf("Empirical FDR of the real discoveries: %.1f%%", 100 * x$empirical.fdr)
    }
  ))
  invisible(x)
}
