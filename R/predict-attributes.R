#' Estimate the time of day, age and genotype of samples from their expression
#'
#' Reads a sample's internal (circadian) time, developmental age and genotype from its
#' transcriptome. [check.samples()] compares such estimates with a sample table.
#'
#' The models predict a template for every time of day, genotype and age, up to a little beyond the
#' ages of training. The posterior over these templates gives medians and equal-tailed intervals. It
#' allows for correlated genes, outliers, and each sample's normalisation and noise. The samples of
#' one call share an offset for each gene, so call it once for each batch.
#'
#' The estimates assume the tissue, day length and expression scale of the training. Development
#' differs between years, so in another season the intervals of age cover less than `level`.
#'
#' @inheritParams predict
#' @param expression Samples x genes, or a named vector for one sample. Genes and values may be
#'   missing.
#' @param ... Not used.
#' @param weather,date Optional: the [weather][convert.weather], and each sample's `Date` (or `time
#'   %/% 1440`). With both, the templates have that day's weather and season, and each date is a
#'   batch that takes as long as a whole call. Otherwise weather-responsive genes count for less.
#' @param level The probability of each interval.
#' @param max.genes The maximum number of genes to use: those that their models explain best.
#' @returns A data frame of class `FIT_attribute_estimates`, which has a
#'   [plot][plot.FIT_sample_check], with a row for each `sample`:
#' * `time.of.day`, `time.of.day.lower` and `time.of.day.upper`, in hours. Across midnight, a bound
#'   is below 0 or above 24.
#' * `age`, `age.lower` and `age.upper`.
#' * `type` and its `type.probability`.
#' * `noise`: the residual standard deviation of the least noisy genes, over that in training.
#'
#' An attribute is `NA` if no model depends on it, or if the sample has no values.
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
  check_attribute_memory(values, templates, threads)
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
