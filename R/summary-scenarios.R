#' Predict a whole season under several weathers, and compare them
#'
#' Predicts every gene through a season under each weather, real or edited, and gives the change in
#' its seasonal mean from the first. Seasons are aligned by the days after planting.
#'
#' @section The intervals of a change:
#' * `expected.lower` and `expected.upper` bound the weather's own effect on the genotype `type`,
#'   and need not be centred on `change`. They come from the posterior of [rank.genes()] if the
#'   models keep their study. Otherwise they are approximated from the `p.value`, and are wider
#'   under extrapolation. They are `NA` if the model does not respond to the difference.
#' * `change.lower` and `change.upper` add the noise of two seasons that are really grown, with all
#'   of `sigma` as noise of independent days. That is too wide for low counts, and too narrow if the
#'   noise persists for weeks.
#'
#' Neither covers a response that training missed or gave to a correlated factor, or differences
#' between years or sites other than the weather. Trust them less where `extrapolated` is high.
#' Models of FIT 0.0.6 have none until [fit.models()] refits them.
#'
#' @param models [Models][FIT_models], one for each gene.
#' @param weathers A named list of [weathers][convert.weather], each of one site. Each should start
#'   the models' longest period before the season.
#' @param planted The date of age 0, or of the first day for models without an age, once or for each
#'   weather. Different calendar dates add the seasonal curves to the change. It is in minutes if
#'   the weather's `time` is, and there is no `origin`.
#' @param ... Not used.
#' @param days The days after planting, such as `30:120`. By default those that every weather spans,
#'   within the ages of training.
#' @param hours The hours of each day, in standard time. By default all 24, or the `sampled.hours`
#'   if those leave part of the day unobserved.
#' @param resolution `"hour"` keeps every prediction, at 8 bytes each, and `"day"` the daily means.
#' @param type The genotype. By default the models' first.
#' @param origin For weather whose `time` counts minutes: the date of time 0, once or for each
#'   weather. Without it, seasonal curves are replaced by their averages.
#' @param tz The field's time zone, if the weather's is not that of the training.
#' @param level The probability of each interval.
#' @inheritParams train
#' @returns A list of class `FIT_scenarios`, which has a [plot][plot.FIT_scenarios].
#' * `changes`: for each `gene` and further `scenario`, the seasonal means `baseline` and `mean`,
#'   their `change` with its intervals, and the proportion of times [extrapolated()]. Times for
#'   which either season lacks weather are left out.
#' * `predictions`: an array of times x genes x scenarios.
#' * `times`: a data frame of each time's `day` after planting and, if hourly, its `hour`.
#' * `hours`, `type` and `level`.
#' @concept climate change
#' @concept warming
#' @examples
#' field <- example.data()
#' models <- train(field$expression, field$attribute, field$weather)
#' weathers <- list(
#'   observed = field$weather, warmer = transform(field$weather, temperature = temperature + 2)
#' )
#' scenarios <- compare.scenarios(models, weathers, planted = "2008-06-01", origin = "2008-05-01")
#' scenarios
#' plot(scenarios)
#' @export
compare.scenarios <- function(models, weathers, planted, ..., days = NULL, hours = NULL,
                              resolution = "hour", type = NULL, origin = NULL, tz = NULL,
                              level = 0.95, threads = NULL) {
  check_dots_empty(...)
  if (missing(planted) || is.null(planted)) abort("argument", "Give the date {.arg planted}.")
  check_choice(resolution, "resolution", c("hour", "day"))
  check_level(level)
  threads <- resolve_thread_count(threads)
  training <- get_training_attribute(models)
  models <- unname(as_flat_model_list(models))
  genes <- get_slot_vector(models, "gene")
  check_unique_genes(genes, "list of models")
  type <- choose_genotype(models, type)
  seasons <- locate_seasons(models, weathers, planted, origin, tz)
  inform_undated_seasons(models, seasons)
  ages <- get_training_ages(models)
  days <- choose_season_days(seasons, days, ages)
  hours <- choose_season_hours(models, hours)
  times <- data.frame(day = rep(days, each = length(hours)), hour = hours)
  kept_times <- if (resolution == "hour") times else data.frame(day = days)
  check_table_memory(
    "Predicting", length(models), nrow(kept_times) * length(seasons), 8,
    bytes_per_scenario_cell * min(scenario_chunk_cells, as.double(nrow(times)) * length(models)),
    "Use resolution = \"day\", or fewer genes, days or scenarios.", threads
  )
  for (name in names(seasons)) {
    seasons[[name]]$samples <- make_season_samples(seasons[[name]], times, type, ages)
  }
  result <- predict_scenarios(
    models, training, seasons, times, nrow(kept_times), type, level, threads
  )
  structure(
    c(result, list(times = kept_times, hours = hours, type = type, level = level)),
    class = "FIT_scenarios"
  )
}

choose_genotype <- function(models, type) {
  levels <- models[[1]]@type.levels
  if (is.null(type)) return(if (length(levels)) levels[1] else 0)
  if (!is.atomic(type) || length(type) != 1 || is.na(type)) {
    abort_invalid_argument(type, "type", "one genotype")
  }
  type
}

inform_undated_seasons <- function(models, seasons) {
  if (all(vapply(seasons, `[[`, NA, "is_dated"))) return()
  terms <- get_term_matrix(models)
  gene_count <- sum(terms[, "season"] | terms[, "seasonClock"])
  if (gene_count > 0) {
    inform("time", "The weather has no dates, so the seasonal curves of {gene_count} gene{?s} are
                    replaced by their averages. Give the date of its time 0 as {.arg origin}.")
  }
}

# The `changes` and the `predictions` of compare.scenarios(). Those have `row_count` rows, each the
# mean of consecutive `times`.
predict_scenarios <- function(models, training, seasons, times, row_count, type, level, threads) {
  genes <- get_slot_vector(models, "gene")
  predictions <- array(
    NA_real_, c(row_count, length(genes), length(seasons)), list(NULL, genes, names(seasons))
  )
  chunk_size <- max(scenario_chunk_cells %/% nrow(times), 1)
  chunks <- split(seq_along(models), (seq_along(models) - 1) %/% chunk_size)
  changes <- list()
  conditions <- list()
  for (chunk in chunks) {
    drawn_changes <- draw_posterior_changes(models[chunk], training, seasons, threads)
    for (name in names(seasons)) {
      collected <- collect_conditions(name, predict_season(models[chunk], seasons[[name]], threads))
      conditions <- c(conditions, collected$conditions)
      season <- collected$value
      predictions[, chunk, name] <- .colMeans(
        season$expression, nrow(times) / row_count, row_count * length(chunk)
      )
      if (name == names(seasons)[1]) baseline <- season
      drawn <- matrix(drawn_changes[, match(name, names(seasons)), ], length(chunk))
      change <- summarise_changes(models[chunk], baseline, season, drawn, times$day, type, level)
      changes <- c(changes, list(data.frame(gene = genes[chunk], scenario = name, change)))
    }
    # R lets garbage grow in proportion to the result.
    if (length(chunks) > 1) gc()
  }
  relay_conditions(list(conditions = conditions))
  changes <- data.table::setDF(data.table::rbindlist(changes))
  scenario_indices <- match(changes$scenario, names(seasons))
  changes <- changes[utils::tail(order(scenario_indices), -length(genes)), ]
  list(changes = `rownames<-`(changes, NULL), predictions = predictions)
}

# Matrices of times x models: the `expression`, whether it `is_extrapolated`, the `extrapolation_sd`
# of its error, and for the two-factor models the part that is due to their `second` response.
predict_season <- function(models, season, threads) {
  call_predictor <- function(predictor, models) {
    unname(predictor(models, season$samples, season$weather, threads))
  }
  second_models <- list_second_models(models)
  expression <- call_predictor(prediction.matrix, models)
  is_extrapolated <- call_predictor(extrapolated, models)
  extrapolation_sd <- array(0, dim(expression))
  indices <- which(colSums(is_extrapolated, na.rm = TRUE) > 0 & colSums(!is.na(expression)) > 0)
  if (length(indices)) {
    design <- list(attribute = season$samples, weather = season$weather)
    parts <- split_model_parts(models[indices])
    extrapolation_sd[, indices] <- sqrt(sum_part_predictions(parts, design, "variance", threads))
  }
  list(
    expression = expression, is_extrapolated = is_extrapolated, extrapolation_sd = extrapolation_sd,
    second = if (length(second_models)) {
      suppressWarnings(call_predictor(prediction.matrix, second_models), "FIT_warning")
    }
  )
}

# The columns of `changes` for two results of predict_season(). `day` is that of each time.
# `drawn_changes` is models x posterior draws.
summarise_changes <- function(models, baseline, season, drawn_changes, day, type, level) {
  differences <- season$expression - baseline$expression
  is_missing <- is.na(differences)
  average <- function(values) {
    means <- colMeans(if (any(is_missing)) replace(values, is_missing, NA) else values, TRUE)
    replace(means, is.nan(means), NA)
  }
  change <- average(differences)
  p_values <- get_slot_vector(models, "p.value")
  variance <- numeric(length(models))
  is_pair <- has_second_response(models)
  if (any(is_pair)) {
    conditional_p_values <- get_slot_matrix(models[is_pair], "conditional.p.values")
    second <- season$second - baseline$second
    variance[is_pair] <- approximate_change_variance(second, conditional_p_values[2, ])
    differences[, is_pair] <- differences[, is_pair] - second
    p_values[is_pair] <- conditional_p_values[1, ]
  }
  day_counts <- colSums(rowsum(1L - is_missing, day) > 0)
  variance <- variance + compute_genotype_error_ratios(models, type) *
    approximate_change_variance(differences, p_values) +
    average(season$extrapolation_sd - baseline$extrapolation_sd)^2
  centre <- data.table::fcoalesce(rowMeans(drawn_changes), change)
  variance <- data.table::fcoalesce(compute_drawn_variance(drawn_changes, level), variance)
  noise_variance <- 2 * get_sigma_matrix(models)["typical", ]^2 / day_counts
  make_bounds <- function(name, variance) {
    half_width <- stats::qnorm((1 + level) / 2) * sqrt(variance)
    # As in confint(), an interval includes the model's own estimate.
    bounds <- list(pmin(centre - half_width, change), pmax(centre + half_width, change))
    stats::setNames(bounds, make_interval_names(name)[-1])
  }
  baseline_mean <- average(baseline$expression)
  data.frame(
    baseline = baseline_mean, mean = baseline_mean + change, change,
    make_bounds("change", variance + noise_variance),
    make_bounds("expected", replace(variance, variance == 0, NA)),
    extrapolated = average(baseline$is_extrapolated | season$is_extrapolated)
  )
}

#' @rdname compare.scenarios
#' @param x From `compare.scenarios()`.
#' @param n The number of changes to print: the largest.
#' @export
print.FIT_scenarios <- function(x, n = 10, ...) {
  check_number(n, "n", min = 0, whole = TRUE)
  scenarios <- dimnames(x$predictions)[[3]]
  changes <- x$changes
  count_by_scenario <- function(is_counted) {
    tabulate(match(changes$scenario[which(is_counted)], scenarios[-1]), length(scenarios) - 1)
  }
  writeLines(c(
    cli::pluralize("FIT scenarios: {ncol(x$predictions)} gene{?s}, type {x$type}"),
    cli::pluralize(
      "  season:   days {min(x$times$day)} to {max(x$times$day)} after planting, ",
      "{length(x$hours)} hour{?s} a day"
    ),
    paste("  baseline:", format_values(scenarios[1])),
    sprintf(
      "  %s: %d expected up and %d down; %d beyond the noise of a season (%s intervals)",
      encodeString(scenarios[-1], quote = "\""), count_by_scenario(changes$expected.lower > 0),
      count_by_scenario(changes$expected.upper < 0),
      count_by_scenario(changes$change.lower > 0 | changes$change.upper < 0),
      format_percent(x$level)
    )
  ))
  columns <- c("gene", "scenario", make_interval_names("change"), "extrapolated")
  largest <- changes[utils::head(order(-abs(changes$change)), n), columns]
  if (nrow(largest)) {
    writeLines("The largest changes in the seasonal mean:")
    is_number <- vapply(largest, is.double, NA)
    print(replace(largest, is_number, round(largest[is_number], 2)), row.names = FALSE)
  }
  invisible(x)
}

#' @rdname compare.scenarios
#' @param row.names,optional Not used.
#' @param what `"changes"`, or `"predictions"` for a row for each time, gene and scenario.
#' @param genes The genes to keep. By default all.
#' @export
as.data.frame.FIT_scenarios <- function(x, row.names = NULL, optional = FALSE, ...,
                                        what = "changes", genes = NULL) {
  genes <- check_scenario_genes(x, genes)
  if (check_choice(what, "what", c("changes", "predictions")) == "changes") {
    return(`rownames<-`(x$changes[x$changes$gene %in% genes, ], NULL))
  }
  scenarios <- dimnames(x$predictions)[[3]]
  series_count <- length(genes) * length(scenarios)
  check_table_memory("Tabulating", length(genes), nrow(x$times) * length(scenarios), 50)
  list2DF(c(
    list(
      gene = rep(rep(genes, length(scenarios)), each = nrow(x$times)),
      scenario = rep(scenarios, each = nrow(x$times) * length(genes))
    ),
    lapply(x$times, rep, series_count), list(expression = c(x$predictions[, genes, ]))
  ))
}

check_scenario_genes <- function(x, genes) {
  if (is.null(genes)) return(colnames(x$predictions))
  if (length(genes) == 0) abort_invalid_argument(genes, "genes", "gene names")
  absent <- setdiff(genes, colnames(x$predictions))
  if (length(absent)) abort("gene", "The scenarios have no gene {format_values(absent)}.")
  unique(as.character(genes))
}
