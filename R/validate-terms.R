#' Test each gene for a rhythm, age, genotype and stated responses to the weather
#'
#' Answers a specific question, such as "does this gene follow the last two hours' temperature?". It
#' searches for nothing, so it needs far fewer samples than [train()]. See
#' `vignette("small-studies")`.
#'
#' Each term has a Wald test with Satterthwaite's degrees of freedom, in the mixed model of
#' `vignette("model")`. The clock (a cosinor, averaged over ages and genotypes), age and genotype
#' are adjusted for each other, but not for the weather. A response is adjusted for those three, the
#' [latent.factors()] and the other responses, so test similar responses in separate calls.
#'
#' @param study From [make.study()], or models that keep one.
#' @param responses A data frame with a row for each response to test, or `NULL`:
#' * `env` and `period`: the response is that factor's mean over so many minutes before a sample.
#' * `threshold` and `side`, optionally: only the part `"above"` (the default) or `"below"` the
#'   threshold counts.
#' * `name`, optionally: that of the term. By default the `env`.
#' @param ... Not used.
#' @param covariates,latent.factors As in [make.recipe()].
#' @param fdr The false discovery rate up to which a term is `"supported"`.
#' @param level The probability of each interval.
#' @inheritParams train
#' @returns A data frame of class `FIT_terms`, with a row for each gene and term.
#'
#' | Column | Meaning |
#' |---|---|
#' | `gene`, `term` | The term is `"clock"`, `"age"`, `"genotype"` or a response's name. |
#' | `estimate`, `lower`, `upper` | The effect on log2 expression, and its confidence interval. |
#' | `p.value`, `fdr` | The FDR is by Benjamini-Hochberg, over the genes of that term. |
#' | `status` | `"supported"`, `"no evidence"` or `"not testable"`. |
#' | `phase`, `phase.lower`, `phase.upper` | The hour of the clock's peak, and its interval. |
#' | `std.error`, `df` | Of the estimate. For the clock, of a coefficient of its cosine. |
#' | `note` | What the estimate measures, or why the term is not testable. |
#'
#' The estimate is:
#' * for the clock, its amplitude. Its intervals are those of a joint region with the phase, and so
#'   a little conservative. The phase's may pass midnight, and is `NA` if any phase fits. Two times
#'   of day give only a p-value.
#' * for the age, per day; and for a response, per unit of its factor, whatever the `side`.
#' * for the genotype, the largest difference from the first, with a Bonferroni interval. The
#'   p-value is for any difference.
#' @concept differential expression
#' @concept cosinor
#' @concept rhythmic genes
#' @concept qPCR
#' @order 1
#' @examples
#' field <- example.data()
#' study <- make.study(field$expression, field$attribute, field$weather)
#' tests <- test.terms(study, data.frame(env = "temperature", period = 120))
#' tests
#' plot(tests)
#' @export
test.terms <- function(study, responses = NULL, ..., covariates = NULL, latent.factors = TRUE,
                       fdr = 0.05, level = 0.95, threads = NULL, verbose = TRUE) {
  check_dots_empty(...)
  if (inherits(study, "FIT_models")) {
    if (missing(covariates)) covariates <- resolve_recipe(NULL, study)$covariates
    study <- select_model_study(study)
  }
  if (!is_study(study)) abort_invalid_argument(study, "study", "from make.study()")
  check_number(fdr, "fdr", min = 0, max = 1)
  check_level(level)
  config <- make_training_config(min.expressed.rate = 0.01, threads, verbose)
  responses <- check_stated_responses(responses, study$weather)
  recipe <- make.recipe(
    unique(responses$env), covariates = covariates, latent.factors = latent.factors
  )
  data <- make_training_data(study, NULL, NULL, recipe, NULL)
  time.step <- data$recipe$time.step
  data$max_period <- time.step * ceiling(max(responses$period, 0) / time.step)
  inform_covariates(read_covariates(data$attribute$data, recipe$covariates))
  warn_uncovered_samples(plan_search(data))

  prepared <- prepare_training_data(data)
  rows <- prepared$is_included
  values <- lapply(compute_stated_responses(responses, data$aligned), `[`, rows)
  design <- select_design_samples(data, rows)
  columns <- do.call(build_term_columns, design)
  reasons <- c(do.call(find_untestable_terms, design), find_untestable_responses(values, columns))
  records <- run_term_tests(prepared, config, values, reasons)
  scales <- c(1 / sqrt(2), prepared$input.sd[["age"]], 1, vapply(values, compute_sd_or_one, 0))
  notes <- c(
    list("amplitude", "per day", describe_genotype_contrasts(design$samples$type)),
    sprintf("per unit of %s", describe_stated_responses(responses))
  )
  tables <- Map(function(term, records, scale, notes) {
    table <- tabulate_term(term, records, scale, level, !"phase" %in% names(reasons))
    finish_term_table(table, notes[records$component], reasons[term], fdr)
  }, names(records), records, scales, notes)
  table <- data.frame(gene = colnames(data$expression), do.call(rbind, unname(tables)))
  structure(table, class = c("FIT_terms", "data.frame"), level = level)
}

# The values of the engine's result for one term of one gene.
term_record_columns <- c(
  "statistic", "numerator_df", "df", "component", "estimate", "second_estimate", "variance",
  "second_variance", "covariance"
)

# For each main term and each response with `values`, a data frame of `term_record_columns` with a
# row for each gene. It is NA for the terms that `reasons` names. `data` is from
# prepare_training_data().
run_term_tests <- function(data, config, values, reasons) {
  config <- set_stages(config, make_recipe_stages(data$recipe))
  data$pooled_state <- estimate_pooled_state(data, config)
  terms <- c(main_terms, names(values))
  # A confounded response stays in the model, so that it adjusts the others.
  responses <- lapply(unname(values), function(x) (x - mean(x)) / compute_sd_or_one(x))
  job <- start_term_tests(c(pack_training_arguments(data, config), list(responses = responses)))
  records <- array(
    wait_for_job(job, if (config$verbose) "Testing"),
    c(length(term_record_columns), length(terms), ncol(data$expression)),
    list(term_record_columns, terms, NULL)
  )
  records[, terms %in% names(reasons), ] <- NA
  records[is.nan(records)] <- NA
  lapply(asplit(records, 2), function(x) as.data.frame(t(x)))
}

describe_genotype_contrasts <- function(types) {
  if (is.numeric(types)) return(if (all(types %in% 0:1)) "1 minus 0" else "per unit of type")
  levels <- get_genotype_levels(types)
  paste(levels[-1], "minus", levels[1])
}

# The estimates of `term` from its `records`, for one unit of a design column's `scale`.
tabulate_term <- function(term, records, scale, level, has_phase) {
  errors <- sqrt(records$variance) / scale
  margins <- errors * stats::qt(1 - (1 - level) / (2 * records$numerator_df), records$df)
  estimates <- records$estimate / scale
  table <- data.frame(
    term, estimate = estimates, lower = estimates - margins, upper = estimates + margins,
    p.value = stats::pf(records$statistic, records$numerator_df, records$df, lower.tail = FALSE),
    fdr = NA_real_, status = NA_character_, phase = NA_real_, phase.lower = NA_real_,
    phase.upper = NA_real_, std.error = errors, df = records$df
  )
  if (term != "clock") return(table)
  records$second_estimate[!has_phase] <- NA
  rhythms <- tabulate_cosinors(records, scale, level)
  replace(table, names(rhythms), rhythms)
}

# The amplitude and the phase, with their ranges over the confidence ellipse of the cosine's two
# coefficients (Bingham et al. 1982). The ellipse is evaluated at every second degree.
tabulate_cosinors <- function(records, scale, level) {
  centres <- complex(real = records$estimate, imaginary = records$second_estimate)
  critical_values <- stats::qf(level, 2, records$df)
  slopes <- records$covariance / sqrt(records$variance)
  first_axes <- complex(real = sqrt(records$variance), imaginary = slopes)
  second_axes <- 1i * sqrt(pmax(records$second_variance - slopes^2, 0))
  amplitudes <- list(Mod(centres), Mod(centres))
  angles <- list(0, 0)
  extend_range <- function(range, x) list(pmin(range[[1]], x), pmax(range[[2]], x))
  for (angle in seq(2, 360, 2) * pi / 180) {
    offsets <- cos(angle) * first_axes + sin(angle) * second_axes
    points <- centres + sqrt(2 * critical_values) * offsets
    amplitudes <- extend_range(amplitudes, Mod(points))
    angles <- extend_range(angles, Arg(points / centres))
  }
  excludes_zero <- ifelse(is.na(centres), NA, records$statistic > critical_values)
  phases <- day_fraction_to_hours(Arg(centres) / (2 * pi))
  to_hours <- function(angles) ifelse(excludes_zero, phases + 12 * angles / pi, NA_real_)
  list(
    estimate = Mod(centres) / scale, lower = excludes_zero * amplitudes[[1]] / scale,
    upper = amplitudes[[2]] / scale, phase = phases, phase.lower = to_hours(angles[[1]]),
    phase.upper = to_hours(angles[[2]]),
    std.error = ifelse(is.na(centres), NA, sqrt((records$variance + records$second_variance) / 2)) /
      scale
  )
}

# Adds the FDR, the status and the `notes`. `reason` is NA if the design can test the term.
finish_term_table <- function(table, notes, reason, max_fdr) {
  table$fdr <- adjust_by_fdr(table$p.value)
  is_untestable <- is.na(table$p.value)
  table$status <- unname(term_statuses[ifelse(is_untestable, 3, 1 + (table$fdr > max_fdr))])
  table$note <- ifelse(is.na(table$estimate), "too few times of day for amplitude and phase", notes)
  table$note[is_untestable] <- if (is.na(reason)) "too few samples or values" else reason
  table
}
