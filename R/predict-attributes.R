#' Estimate the time of day, age and genotype of samples from their expression
#'
#' Reads each sample's internal (circadian) time, its developmental age and its genotype from its
#' transcriptome, with no sample table. It works for a single sample.
#'
#' The models predict a template transcriptome for every time of day, genotype and age, from a
#' little below to a little above the ages of the training. A sample's posterior distribution over
#' these templates gives a median and an equal-tailed interval.
#'
#' * **Correlated genes.** Genes that share a rhythm also share their noise, so more genes do not
#'   narrow an interval without limit. The strength of that noise is estimated from the samples.
#' * **Batch effects.** Each sample's normalisation and noise level are estimated from its own
#'   genes, and outlying genes are downweighted. The samples of one call also share an offset for
#'   each gene, so call the function once for each batch. An offset that mimics another age cannot
#'   be told from one.
#' * **Weather.** With `weather` and `date`, the templates have that day's weather and season, and
#'   each date is a batch. Otherwise a gene that responds to the weather counts for less, and its
#'   template is its mean over days of `weather`, or without that under constant weather.
#'
#' The estimates assume the tissue, the day length and the expression scale of the training. Age is
#' less reliable than time, because development differs between years: its intervals cover less
#' than `level` in another season.
#'
#' @inheritParams predict
#' @param expression Samples x genes, on the scale of the training: see [convert.expression()]. A
#'   named vector is one sample. It may lack some of the models' genes, and have missing values.
#' @param ... Not used.
#' @param weather Optional: the weather of the sampling period, and of the days before it that the
#'   models' longest period needs. See [convert.weather()].
#' @param date Optional: the day of sampling, once or for each sample. A `Date`, or `time %/% 1440`
#'   if the weather only counts minutes. Each distinct day takes as long as a call without dates.
#' @param level The probability of each interval.
#' @param max.genes The most genes to use. Those that their models explain best are taken.
#' @returns A data frame of class `FIT_attribute_estimates`, with a row for each sample:
#'
#' | Column | Meaning |
#' |---|---|
#' | `sample` | Its name. |
#' | `time.of.day` | In hours, from 0 to 24. |
#' | `time.of.day.lower`, `.upper` | The interval. Across midnight it goes below 0 or above 24. |
#' | `age`, `age.lower`, `age.upper` | In the unit of the training's ages. |
#' | `type`, `type.probability` | The most probable genotype, and its posterior probability. |
#' | `noise` | The residual standard deviation of the least noisy genes, over that in training. |
#'
#' An attribute is `NA` if no model depends on it, or if the sample has no values.
#' @family prediction
#' @seealso [check.samples()] compares these estimates with a sample table.
#' @concept circadian phase
#' @concept molecular timetable
#' @concept transcriptomic age
#' @examples
#' set.seed(1)
#' first <- make.simulation(60, interval = 2)
#' models <- train(log2(first$counts + 0.5), first$attribute, first$weather,
#'                 make.recipe(c("temperature", "radiation")))
#' second <- make.simulation(first$models, year = 2009)
#' estimates <- estimate.attributes(models, log2(second$counts + 0.5))
#' head(estimates)
#' plot(estimates)
#' @export
estimate.attributes <- function(models, expression, ..., weather = NULL, date = NULL, level = 0.9,
                                max.genes = 2000, threads = NULL) {
  check_dots_empty(...)
  check_number(level, "level", min = 0, max = 1)
  models <- as_flat_model_list(models)
  values <- as_unlabelled_expression(expression, get_slot_vector(models, "gene"))
  models <- select_informative_models(models, colnames(values), max.genes)
  values <- select_genes(values, get_slot_vector(models, "gene"), "expression")
  days <- as_sample_days(date, nrow(values))
  groups <- if (is.null(days)) list(seq_len(nrow(values))) else unname(split(seq_along(days), days))
  tables <- lapply(groups, function(rows) {
    templates <- build_templates(models, weather, days[rows[1]], threads)
    match_templates(reorder_rows(values, rows), templates, level, threads)$table
  })
  sample_names <- rownames(values)
  if (is.null(sample_names)) sample_names <- as.character(seq_len(nrow(values)))
  table <- do.call(rbind, tables)[order(unlist(groups)), ]
  table <- data.frame(sample = sample_names, table, row.names = NULL)
  structure(table, class = c("FIT_attribute_estimates", "data.frame"))
}

# A whole day for each sample, or NULL.
as_sample_days <- function(date, sample_count) {
  if (is.null(date)) return(NULL)
  is_day <- (inherits(date, "Date") || is.numeric(date)) && all(is.finite(date))
  if (!is_day || !length(date) %in% c(1, sample_count)) {
    abort_invalid_argument(date, "date", "a Date or a day's number, once or for each sample")
  }
  rep(date - as.double(date) %% 1, length.out = sample_count)
}

# Samples x genes, for expression that has no sample table to orient it.
as_unlabelled_expression <- function(expression, genes) {
  if (is_study(expression)) expression <- get_study_expression(expression)
  if (is.numeric(expression) && is.null(dim(expression))) expression <- t(expression)
  expression <- convert.expression(expression)
  values <- expression$rawdata
  if (sum(rownames(values) %in% genes) > sum(colnames(values) %in% genes)) values <- t(values)
  check_gene_names(colnames(values), "expression")
  limits <- check_finite_values(values, "expression", lowest = -max_finite)
  if (!isTRUE(expression$any.scale)) check_log_scale(values, limits)
  values
}

# The `table` of estimate.attributes() without its names, and the `type_probabilities` as samples x
# genotypes. `values` has the genes of `templates`.
match_templates <- function(values, templates, level, threads) {
  threads <- resolve_thread_count(threads)
  check_attribute_memory(values, templates$values, threads)
  grid <- templates$grid
  result <- wait_for_job(start_attribute_estimation(list(
    time_count = length(grid$minutes), age_count = length(grid$ages),
    genotype_count = length(grid$types), templates = templates$values, expression = values,
    gene_sds = templates$sds, level = level, threads = threads
  )))
  as_sample_rows <- function(x) matrix(replace(x, is.nan(x), NA), nrow(values), byrow = TRUE)
  result <- lapply(result, as_sample_rows)
  hours <- result$time_positions * 24 / length(grid$minutes)
  hours <- hours - 24 * (hours[, 1] %/% 24)
  ages <- grid$ages[1] + result$age_positions * (grid$ages[2] - grid$ages[1])
  probabilities <- result$genotype_probabilities
  best <- max.col(probabilities, "first")
  best_probability <- probabilities[cbind(seq_along(best), best)]
  best[which(best_probability < 1 / length(grid$types) + 1e-9)] <- NA
  name_bounds <- function(x, name) `colnames<-`(x, paste0(name, c("", ".lower", ".upper")))
  table <- data.frame(
    name_bounds(hours, "time.of.day"), name_bounds(ages, "age"), type = grid$types[best],
    type.probability = replace(best_probability, is.na(best), NA), noise = c(result$noise)
  )
  list(table = table, type_probabilities = probabilities)
}
