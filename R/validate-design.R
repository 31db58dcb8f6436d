#' What a study's design can test, and the size of effect that it can detect
#'
#' Says before training which terms are testable or confounded, how many independent days of weather
#' the samples saw, and what effect [test.terms()] finds four times in five.
#'
#' The sizes come from the median standard error of up to 200 of the study's genes. A transcriptome
#' needs about the `strict` size, and [train()] more. Days are independent if they are three days
#' apart, the longest default period.
#'
#' @param object,x A [study][make.study], and its summary.
#' @param responses,covariates As in [test.terms()]. The default responses are the last two hours of
#'   temperature and radiation, or else of the first factor.
#' @inheritParams test.terms
#' @returns A list of class `FIT_study_summary`. `format()` gives the lines that `print()` shows.
#' * `samples`, `genes`, `days`, `independent.days` and `times.of.day`: their numbers.
#' * `terms`: a data frame of each `term`, whether it is `testable`, the `detectable` effect at
#'   p = 0.05 and the `strict` one at p = 0.001, and a `note` with their unit or with the reason.
#' * `confounded`: a data frame of each other `column` of the sample table that cannot be told from
#'   a `term`.
#' @concept experimental design
#' @concept confounding
#' @examples
#' field <- example.data()
#' summary(make.study(field$expression, field$attribute, field$weather))
#' @export
summary.FIT_study <- function(object, responses = NULL, ..., covariates = NULL, threads = NULL) {
  check_dots_empty(...)
  study <- check_study(object)
  samples <- study$attribute$data
  if (is.null(responses)) responses <- choose_default_responses(study)
  gene_count <- ncol(study$expression)
  genes <- unique(round(seq(1, gene_count, length.out = min(gene_count, max_summarised_genes))))
  tests <- test.terms(
    select_study_genes(study, genes), responses, covariates = covariates, threads = threads,
    verbose = FALSE
  )
  terms <- lapply(split(as.data.frame(tests), factor(tests$term, unique(tests$term))), assess_term)
  terms <- do.call(rbind, unname(terms))
  minutes <- align_minute_of_day(study$attribute, study$weather)
  structure(class = "FIT_study_summary", list(
    samples = nrow(samples), genes = gene_count,
    days = count_separate_periods(samples, minutes_per_day),
    independent.days = count_separate_periods(samples, max(default_periods)),
    times.of.day = length(unique(round_to_hour(minutes))), terms = terms,
    confounded = find_confounded_columns(samples, minutes, terms$term[terms$testable])
  ))
}

# Their median standard error is then within about 5% of that of all genes.
max_summarised_genes <- 200

# NULL if no factor has the weather before nine tenths of the samples.
choose_default_responses <- function(study) {
  weather <- study$weather
  if (is.null(weather)) return(NULL)
  time.step <- choose_time_step(weather)
  period <- time.step * ceiling(typical_period / time.step)
  is_complete <- function(env) {
    aligned <- align_samples(study$attribute, weather, env, time.step)
    mean(compute_lookback(aligned, time.step) >= period) >= 0.9
  }
  envs <- Filter(is_complete, setdiff(weather$entries, c(reserved_envs, reserved_term_names)))
  preferred <- intersect(c("temperature", "radiation"), envs)
  if (length(envs)) data.frame(env = if (length(preferred)) preferred else envs[1], period)
}

# The number of periods of `minutes`, each from its first sample, that hold each site's samples.
count_separate_periods <- function(samples, minutes) {
  sum(tapply(samples$time, as.character(get_sample_sites(samples)), function(times) {
    advance <- function(start, time) if (time - start >= minutes) time else start
    length(unique(Reduce(advance, sort(unique(times)), accumulate = TRUE)))
  }))
}

# A row of the summary's `terms`, from the rows of one term in test.terms().
assess_term <- function(table) {
  is_tested <- !is.na(table$p.value)
  if (any(is_tested)) table <- table[is_tested, ]
  sizes <- vapply(c(0.05, 0.001), function(level) {
    numerator_df <- 1 + (table$term[1] == "clock")
    critical_values <- sqrt(numerator_df * stats::qf(1 - level, numerator_df, table$df))
    stats::median(table$std.error * (critical_values + stats::qt(0.8, table$df)), na.rm = TRUE)
  }, 0)
  data.frame(
    term = table$term[1], testable = any(is_tested), detectable = sizes[1], strict = sizes[2],
    note = describe_term_unit(table$note)
  )
}

# The columns of `samples` that label groups of samples and explain one of the testable `terms`.
find_confounded_columns <- function(samples, minutes, terms) {
  is_grouping <- function(x) {
    is.atomic(x) && is.null(dim(x)) && !anyNA(x) &&
      length(unique(x)) <= min(length(x) / min_samples_per_code, max_reported_level_count)
  }
  # "N8" is the genotype's name in the files of FIT 0.0.6.
  other_columns <- setdiff(names(samples), c(standard_columns, "site", "N8"))
  groupings <- Filter(is_grouping, samples[other_columns])
  columns <- build_term_columns(samples, minutes, lapply(groupings, as.character))
  cases <- expand.grid(
    column = seq_along(groupings), term = intersect(main_terms, terms), stringsAsFactors = FALSE
  )
  groups <- utils::tail(columns, length(groupings))
  is_confounded <- .mapply(function(column, term) {
    !is.null(describe_confounding(columns[term], groups[column]))
  }, cases, NULL)
  cases <- cases[as.logical(is_confounded), ]
  data.frame(column = names(groupings)[cases$column], term = cases$term)
}

# A column with more levels identifies lines or plants, which are nested in the terms by design.
max_reported_level_count <- 24

#' @rdname summary.FIT_study
#' @export
format.FIT_study_summary <- function(x, ...) {
  terms <- x$terms
  sizes <- ifelse(
    is.na(terms$detectable), ifelse(terms$testable, "testable", "not testable"),
    sprintf("detects %s, or %s at p = 0.001", signif(terms$detectable, 2), signif(terms$strict, 2))
  )
  c(
    cli::pluralize(
      "FIT study: {x$samples} sample{?s} x {x$genes} gene{?s}, at {x$times.of.day} time{?s} ",
      "of day on {x$days} day{?s}. They saw {x$independent.days} independent day{?s} of weather."
    ),
    "The log2 effect that test.terms() finds with 80% power at p = 0.05, in a typical gene:",
    sprintf("  %s: %s (%s).", terms$term, sizes, terms$note),
    sprintf(
      "The column %s is confounded with %s: an effect of either would look like the other's.",
      encodeString(x$confounded$column, quote = "\""), x$confounded$term
    )
  )
}

#' @rdname summary.FIT_study
#' @export
print.FIT_study_summary <- function(x, ...) {
  lines <- format(x)
  indents <- 2 * startsWith(lines, " ")
  writeLines(unlist(Map(strwrap, lines, indent = indents, exdent = indents + 2)))
  invisible(x)
}
