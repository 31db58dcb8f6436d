# Sorts the terms of models into supported, without evidence, and not testable.

# The terms of a model that show each of `main_terms`.
evidence_terms <- list(
  clock = c("clock", "ageClock"), age = "age", genotype = c("genotype", "genotypeEnv")
)

# A response of this many standard errors is found by training at least four times in five,
# as measured by scripts/spiked-power.R.
detectable_z_score <- 6

# Models x `reserved_term_names`: why the design cannot test each, or NA. For a model of FIT 2.1.0
# or earlier only the sampled hours are known.
get_untestable_reasons <- function(models) {
  reasons <- matrix(NA_character_, length(models), length(reserved_term_names))
  colnames(reasons) <- reserved_term_names
  for (indices in group_models(models, c("untestable", "sampled.hours"))) {
    model <- models[[indices[1]]]
    stored <- model$untestable
    if (!length(model$recipe) && length(model$sampled.hours)) {
      stored <- c(stored, describe_clock_limit(60 * model$sampled.hours))
    }
    reasons[indices, names(stored)] <- rep(as.character(stored), each = length(indices))
  }
  reasons
}

# Models x the weather and `main_terms`: one of `term_statuses`. It is NA for a model that was not
# trained, and for a term that a model lacks without a test. `terms` is from get_term_matrix().
get_term_statuses <- function(models, terms, responds) {
  has_term <- vapply(evidence_terms, function(names) {
    rowSums(terms[, names, drop = FALSE]) > 0
  }, logical(length(models)))
  has_term <- cbind(weather = responds, matrix(has_term, length(models)))
  statuses <- array(unname(term_statuses[2 - has_term]), dim(has_term))
  colnames(statuses) <- c("weather", main_terms)
  is_trained <- get_statuses(models) == "trained"
  has_origin <- lengths(get_slot_list(models, "recipe")) > 0
  is_tested <- cbind(!is.na(get_slot_vector(models, "p.value")), has_origin, has_origin, has_origin)
  statuses[!has_term & !is_tested] <- NA
  is_untestable <- cbind(
    is_tested[, 1] & !responds & is.infinite(compute_detectable_responses(models)),
    !is.na(get_untestable_reasons(models)[, main_terms, drop = FALSE])
  )
  statuses[is_untestable] <- term_statuses[["untestable"]]
  statuses[!is_trained, ] <- NA
  statuses
}

# For each model, the standard deviation of a response that training would probably have found. It
# is Inf if the weather hardly varied apart from the other terms, and NA if it is not known.
compute_detectable_responses <- function(models) {
  counts <- map_distinct(get_slot_list(models, "effective.samples"), function(counts) {
    if (length(counts)) mean(counts) else NA_real_
  })
  counts <- as.double(unlist(counts))
  sizes <- detectable_z_score * get_sigma_matrix(models)["typical", ] / sqrt(counts)
  unname(replace(sizes, which(counts < 1), Inf))
}

# For each model, the sentences on its terms without evidence and on those that are not testable.
# Each starts with a space, and the text is "" if there are none.
describe_missing_evidence <- function(models, statuses) {
  sizes <- compute_detectable_responses(models)
  labels <- array(colnames(statuses)[col(statuses)], dim(statuses))
  limits <- sprintf(" (which rules out only a response above about %s log2 SD)", signif(sizes, 1))
  absent <- labels
  absent[, 1] <- paste0(labels[, 1], ifelse(is.finite(sizes) & sizes > 0, limits, ""))
  reasons <- get_untestable_reasons(models)[, main_terms, drop = FALSE]
  reasons <- cbind("too little variation", reasons)
  untestable <- array(sprintf("%s (%s)", labels, reasons), dim(labels))
  list_terms <- function(heading, texts, status) {
    texts <- ifelse(statuses == status & !is.na(statuses), paste0(", ", texts), "")
    text <- do.call(paste0, split_columns(unname(texts)))
    ifelse(nzchar(text), sprintf(" %s: %s.", heading, substring(text, 3)), "")
  }
  paste0(
    list_terms("No evidence", absent, term_statuses[["absent"]]),
    list_terms("Not testable", untestable, term_statuses[["untestable"]])
  )
}

# Whether the weather before each model's samples lay on both sides of its `threshold` in `env`.
# TRUE if the model does not record that weather, unless the whole weather of its training did not.
is_threshold_sampled <- function(models, env, threshold) {
  get_bounds <- function(bound) {
    slots <- unname(get_slot_lists(models, c("sampled.range", paste0("input.", bound))))
    as.double(.mapply(dots = c(slots, list(env)), MoreArgs = NULL, function(ranges, limits, env) {
      c(stats::na.omit(c(ranges[paste0(env, ".", bound)], limits[env])), NA)[[1]]
    }))
  }
  !(threshold <= get_bounds("lower") | threshold >= get_bounds("upper")) %in% TRUE
}
