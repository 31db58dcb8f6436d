#' Summarise each gene's model in a sentence
#'
#' States the supported terms, then those with **no evidence**, which the gene may still have, and
#' then those that are **not testable** in this design. For the weather, "no evidence" comes with
#' the standard deviation of a response that would probably have been found.
#'
#' A threshold is stated only if the sampled weather lay on both sides of it. "Mostly in the
#' evening" is the gate: it says when the weather counts. It is stated only at p <= 1e-8, since a
#' weaker response does not determine it.
#'
#' @param object One model or a [list][FIT_models].
#' @param x A summary.
#' @param n The maximum number of sentences to print.
#' @param ... Not used.
#' @returns A character vector of class `FIT_summary`, named by gene.
#' @examples
#' training <- example.data()
#' summary(train(training$expression, training$attribute, training$weather))
#' @export
summary.FIT_models <- function(object, ...) {
  models <- as_flat_model_list(object)
  genes <- get_slot_vector(models, "gene")
  structure(paste0(genes, " ", describe_genes(models)), names = genes, class = "FIT_summary")
}

#' @rdname summary.FIT_models
#' @export
summary.FIT_model <- summary.FIT_models

#' @rdname summary.FIT_models
#' @export
print.FIT_summary <- function(x, n = 20, ...) {
  writeLines(strwrap(utils::head(unclass(x), check_number(n, "n", min = 0)), exdent = 2))
  if (length(x) > n) writeLines(sprintf("... and %d more: see model.table().", length(x) - n))
  invisible(x)
}

#' @export
`[.FIT_summary` <- function(x, i) structure(NextMethod(), class = class(x))

# Each model's text, without the subject of its first sentence.
describe_genes <- function(models) {
  # A single model of FIT 2.1.0 or earlier does not know its false discovery rate.
  table <- if (length(models) > 1) model.table(models) else tabulate_models(models)
  terms <- get_term_matrix(models)
  coefs <- get_coef_matrix(models)
  statuses <- get_term_statuses(models, terms, !is.na(table$side))
  for (term in main_terms) {
    is_untestable <- statuses[, term] %in% term_statuses[["untestable"]]
    terms[is_untestable, matches_pattern(term, colnames(terms))] <- FALSE
  }
  has <- function(...) rowSums(terms[, c(...), drop = FALSE]) > 0
  format_clause <- function(applies, text) ifelse(applies, paste0("; ", text), "")
  clock <- paste("has a clock that peaks at", describe_hour(table$clock.phase))
  clock[!has("clock")] <- "has a clock"
  clock[has("clock") & is.na(table$clock.phase)] <- "differs between the sampled times of day"
  modifiers <- c("", "age", "the season", "age and the season")
  modifiers <- modifiers[1 + has("ageClock", "ageClockShape") + 2 * has("seasonClock")]
  trend <- ifelse(coefs[, "coef.age"] > 0, "rises with age", "falls with age")
  is_opposite <- has_opposite_responses(models, coefs) & has("genotypeEnv")
  text <- paste0(
    format_clause(!is.na(table$side), describe_weather(models, table, coefs, is_opposite)),
    format_clause(has_second_response(models), describe_second_responses(models)),
    format_clause(
      has("clock", "ageClock"),
      paste0(clock, ifelse(nzchar(modifiers), ", changing with ", ""), modifiers)
    ),
    format_clause(has("age"), ifelse(has("ageShape"), "follows a curve in age", trend)),
    format_clause(has("season"), "changes over the season"),
    format_clause(has("genotype"), paste0(
      "differs by genotype", ifelse(has("genotypeClock"), ", also in its clock", "")
    )),
    format_clause(
      has("genotypeEnv") & !is_opposite, "has a response whose size depends on the genotype"
    ),
    format_clause(has("site"), "differs by site")
  )
  text <- sub("; ([^;]*)$", "; and \\1", substring(text, 3))
  text[!nzchar(text)] <- "has no supported term"
  text <- paste0(text, describe_covariates(models, has("covariate")))
  text[table$env == "unexpressed"] <- "is unexpressed"
  text <- ifelse(table$env == "failed", paste("could not be fitted:", table$failure), text)
  text <- prepend_proportions(text, models, !is.na(table$side))
  paste0(text, ".", describe_missing_evidence(models, statuses))
}

describe_covariates <- function(models, is_adjusted) {
  describe_names <- function(coef_names) {
    covariates <- unique(get_covariate_names(get_coef_labels(coef_names)$covariate))
    sprintf(" (adjusted for %s)", toString(covariates))
  }
  coef_names <- get_slot_list(get_slot_list(models[is_adjusted], "coefs"), "names")
  descriptions <- if (any(is_adjusted)) unlist(map_distinct(coef_names, describe_names))
  replace(character(length(models)), is_adjusted, as.character(descriptions))
}

describe_second_responses <- function(models) {
  descriptions <- character(length(models))
  indices <- which(has_second_response(models))
  if (length(indices) == 0) return(descriptions)
  second <- get_second_models(models[indices])
  text <- describe_weather(second, tabulate_models(second), get_coef_matrix(second))
  replace(descriptions, indices, text)
}

describe_weather <- function(models, table, coefs, is_opposite = FALSE) {
  has_threshold <- is_threshold_sampled(models, table$env, table$threshold)
  # Without its threshold, a response to low values is described as one to high values.
  signs <- ifelse(has_threshold | table$side %in% "above", 1, -1)
  direction <- describe_direction(table$direction, coefs[, "coef.ageEnv"], signs)
  direction[is.na(table$direction)] <- "changes, too weakly for its model,"
  direction[is_opposite] <- "rises in some genotypes, and falls in others,"
  has_alternatives <- !is.na(table$env.alternatives) & nzchar(table$env.alternatives)
  caveat <- sprintf(" (the data cannot tell %s from %s)", table$env, table$env.alternatives)
  paste0(
    direction, " ", describe_responses(table, has_threshold), describe_gates(table),
    ifelse(has_alternatives, caveat, "")
  )
}

# `directions` are those of model.table(). A sign of -1 reverses one.
describe_direction <- function(directions, age_coefs, signs) {
  reversals <- c("rises in young plants, and falls in old ones,",
                 "falls in young plants, and rises in old ones,")
  ifelse(
    directions == "both", reversals[1 + (signs * age_coefs > 0)],
    c("falls", "rises")[1 + ((directions == "rises") == (signs > 0))]
  )
}

describe_responses <- function(table, has_threshold) {
  window <- sprintf("%s in the last %s", table$env, describe_minutes(table$period))
  ifelse(
    has_threshold,
    sprintf("when %s was %s %s", window, table$side, describe_threshold(table$threshold)),
    paste("with", window)
  )
}

# The gate of a response with a higher p-value is often lost when the gene is trained on another
# draw of the samples: see scripts/spiked-power.R.
max_gate_p_value <- 1e-8

describe_gates <- function(table) {
  text <- ifelse(
    table$gate.hours <= 14, paste(", mostly", describe_daytime(table$gate.phase)),
    paste(", but less so", describe_daytime(table$gate.phase + 12))
  )
  ifelse(table$gate.hours > 22 | (table$p.value > max_gate_p_value) %in% TRUE, "", text)
}

# Air pressure needs its fourth digit.
describe_threshold <- function(x) ifelse(abs(x) < 100, signif(x, 3), round(x))

describe_daytime <- function(hour) {
  parts <- c(
    "at night", "in the early morning", "in the morning", "around midday", "in the afternoon",
    "in the evening", "at night"
  )
  parts[findInterval(hour %% 24, c(0, 3, 7, 11, 13.5, 17, 21))]
}

describe_hour <- function(hour) {
  minute <- round(60 * hour) %% minutes_per_day
  sprintf("%02.0f:%02.0f", minute %/% 60, minute %% 60)
}

describe_minutes <- function(minutes) {
  unit <- findInterval(minutes, c(0, 120, 2880))
  count <- minutes / c(1, 60, minutes_per_day)[unit]
  paste(ifelse(unit == 1, round(count), round(count, 1)), c("min", "hours", "days")[unit])
}

# The lines that show() prints for one model.
describe_model <- function(model) {
  c(
    strwrap(paste0("It ", describe_genes(list(model))), 0.9 * getOption("width") - 2),
    if (model@env == "unexpressed") paste("median:  ", signif(model@coefs[["intercept"]], 4)),
    if (is_ensemble(model)) paste("ensemble:", describe_members(model)),
    if (!is.na(model@p.value)) paste("p-value: ", signif(model@p.value, 2), "for a response"),
    if (!is.na(model@dev)) paste("deviance:", signif(model@dev, 5)),
    if (length(model@log)) paste("stages:  ", toString(model@log))
  )
}
