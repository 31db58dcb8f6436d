#' Tabulate effects, circadian phases, p-values and false discovery rates
#'
#' A row for each model in physical units, to sort, filter and join with annotations.
#'
#' @inheritParams predict
#' @param expression The training expression, for the normalised coefficients of FIT 0.0.6's models.
#' @returns A data frame. A column is `NA` where the model has no such term.
#'
#' | Column | Meaning |
#' |---|---|
#' | `gene`, `env` | The gene and its factor, or `"none"`, `"unexpressed"` or `"failed"`. |
#' | `terms` | Its terms and [shapes][FIT_model]. |
#' | `direction` | Expression `"rises"` or `"falls"` in response, or `"both"`, by age or genotype. |
#' | `side` | Whether it responds to values `"above"` or `"below"` the threshold. |
#' | `threshold` | In the factor's own units. |
#' | `period` | The memory window: the minutes of weather before a sample that count. |
#' | `gate.phase` | The hour of the day at which the diurnal gate is widest open. |
#' | `gate.hours` | The hours a day for which it is at least half open. |
#' | `clock.phase` | The hour at which the whole daily rhythm peaks (the acrophase). |
#' | `clock.amplitude` | Half of that rhythm's range, in units of expression. |
#' | `norm.<term>` | The coefficient over the gene's standard deviation, or 0. |
#' | `p.value` | For the null hypothesis of no response to any factor. |
#' | `fdr` | By Benjamini-Hochberg over all trained genes, and so the same in a subset. |
#' | `dev`, `failure` | As in [FIT_model]. |
#' | `env.probability` | The probability that `env` is the right factor, if any is. |
#' | `env.alternatives` | The other factors that are at least a tenth as probable, or `""`. |
#' | `no.evidence`, `not.testable` | Which of weather, clock, age and genotype are so, or `""`. |
#' | `second.<column>` | With [two factors][FIT_two_factor_model]: the second, given the first. |
#' | `share.<env>` | With ensembles: the factor's proportion of the weather-driven variance. |
#'
#' The rhythm is that of the first genotype at the mean age, and needs samples from three times of
#' day. A normalised clock term is the length of its pair, and `norm.genotype` is the largest
#' genotype's. A coefficient of a term that is not testable is no finding:
#' [summary()][summary.FIT_models] gives the reason.
#'
#' For models of FIT 2.1.0 and earlier, `fdr` is over the rows. One that passes 0.05 without a
#' weather term shows its best response, with a `direction` of `NA`.
#' @concept diurnal rhythm
#' @concept differential expression
#' @examples
#' training <- example.data()
#' models <- train(training$expression, training$attribute, training$weather)
#' model.table(models)[c("gene", "env", "side", "threshold", "period", "clock.phase", "fdr")]
#' @export
model.table <- function(models, expression = NULL) {
  models <- as_flat_model_list(models)
  tabulate_models(models, expression, is_undecided_discovery(models))
}

# Models of FIT 2.1.0 and earlier were fitted by `level` alone, and their tables decide by the FDR.
is_undecided_discovery <- function(models) {
  is.na(get_stored_fdrs(models)) & (get_fdrs(models) <= test_options$fdr) %in% TRUE
}

# model.table(). Where `shows_candidate`, a model without a response gets the test's best one.
tabulate_models <- function(models, expression = NULL, shows_candidate = FALSE) {
  terms <- get_term_matrix(models)
  coefs <- get_coef_matrix(models)
  env <- get_selected_factors(models, terms)
  env[shows_candidate] <- get_slot_vector(models, "env")[shows_candidate]
  responding <- which(!env %in% non_factor_envs)
  responses <- tabulate_responses(models[responding], coefs[responding, , drop = FALSE])
  table <- data.frame(
    gene = get_slot_vector(models, "gene"), env, terms = format_terms(terms),
    lapply(responses, function(column) unname(column)[match(seq_along(models), responding)]),
    tabulate_rhythms(models, coefs, terms),
    norm = normalise_coefs(coefs, get_expression_sds(models, expression)),
    p.value = get_slot_vector(models, "p.value"), fdr = get_fdrs(models),
    dev = get_slot_vector(models, "dev"), failure = get_slot_vector(models, "failure"),
    tabulate_factor_probabilities(models, env), row.names = NULL
  )
  statuses <- get_term_statuses(models, terms, !env %in% non_factor_envs)
  table[c("no.evidence", "not.testable")] <- lapply(term_statuses[-1], function(status) {
    format_terms(statuses == status & !is.na(statuses))
  })
  add_second_response_columns(add_proportion_columns(table, models), models)
}

add_second_response_columns <- function(table, models) {
  indices <- which(has_second_response(models))
  if (length(indices) == 0) return(table)
  second <- get_second_models(models[indices])
  columns <- c(
    list(env = get_slot_vector(second, "env")), tabulate_responses(second, get_coef_matrix(second)),
    list(p.value = get_slot_vector(second, "p.value"))
  )
  rows <- match(seq_along(models), indices)
  table[paste0("second.", names(columns))] <- lapply(columns, function(x) unname(x)[rows])
  table
}

format_terms <- function(terms) {
  code <- drop(terms %*% 2^seq_len(ncol(terms)))
  distinct <- which(!duplicated(code))
  labels <- vapply(distinct, function(row) toString(colnames(terms)[terms[row, ]]), "")
  labels[match(code, code[distinct])]
}

# The hour of the day, from 0 to under 24. The first modulo maps a tiny negative value to 1.
day_fraction_to_hours <- function(days) 24 * (days %% 1 %% 1)

# The response columns of model.table(). All of `models` have a response.
tabulate_responses <- function(models, coefs) {
  params <- as_param_matrix(get_slot_vector(models, "params"))
  sign <- as.double(get_slot_vector(models, "response.type"))
  scales <- get_input_scales(models, get_slot_vector(models, "env"))
  slopes <- coefs[, "coef.env"] + coefs[, "coef.ageEnv"] * get_age_ranges(models)
  is_gated <- params["gate.threshold", ] > -Inf
  directions <- c("falls", "both", "rises")[2 + sign(rowSums(sign(slopes)))]
  directions[has_opposite_responses(models, coefs)] <- "both"
  list(
    direction = replace(directions, rowSums(slopes != 0) == 0, NA),
    side = c("below", "above")[1 + (sign > 0)],
    threshold = scales[1, ] + sign * params["env.threshold", ] * scales[2, ],
    period = params["env.period", ],
    gate.phase = day_fraction_to_hours(
      ifelse(is_gated, params["gate.phase", ], NA) / minutes_per_day
    ),
    gate.hours = count_gate_open_minutes(c(params)) / 60
  )
}

# Whether two genotypes respond in opposite directions, the weaker by at least `min_ratio` of the
# stronger's size. `coefs` is the models' coefficient matrix.
has_opposite_responses <- function(models, coefs, min_ratio = 0.25) {
  flat <- flatten_coefs(models)
  is_deviation <- get_coef_terms(flat$name) %in% "genotypeEnv"
  indices <- flat$model_index[is_deviation]
  slopes <- split(coefs[indices, "coef.env"] + flat$value[is_deviation], indices)
  is_opposite <- vapply(slopes, function(x) min(-min(x), max(x)) > min_ratio * max(abs(x)), NA)
  seq_along(models) %in% as.integer(names(which(is_opposite)))
}

# The clock columns of model.table(). A cosine has them in closed form.
tabulate_rhythms <- function(models, coefs, terms) {
  cosine <- complex(real = coefs[, "coef.clock.cos"], imaginary = coefs[, "coef.clock.sin"])
  cosine[!terms[, "clock"]] <- NA
  phase <- day_fraction_to_hours(Arg(cosine) / (2 * pi))
  amplitude <- sqrt(2) * Mod(cosine)
  shaped <- which(rowSums(terms[, rhythm_shape_terms, drop = FALSE]) > 0)
  minutes <- seq(0L, minutes_per_day - 1L, 10L)
  for (group in if (length(shaped)) group_models(models[shaped], "type.levels")) {
    indices <- shaped[group]
    ages <- get_input_scales(models[indices], "age")[1, ]
    values <- evaluate_clocks(pack_curve_models(models[indices]), ages, as.integer(minutes))
    values <- matrix(values, length(indices), byrow = TRUE)
    peaks <- cbind(seq_along(indices), max.col(values, "first"))
    troughs <- cbind(seq_along(indices), max.col(-values, "first"))
    phase[indices] <- minutes[peaks[, 2]] / 60
    amplitude[indices] <- (values[peaks] - values[troughs]) / 2
  }
  is_unknown <- rowSums(!is.na(get_untestable_reasons(models)[, c("clock", "phase"), drop = FALSE]))
  lapply(list(clock.phase = phase, clock.amplitude = amplitude), replace, is_unknown > 0, NA)
}

rhythm_shape_terms <- c("clockShape", "ageClockShape", "seasonClock")

# The data cannot rule out a factor that is at least this probable, relative to the likeliest.
min_alternative_odds <- 0.1

# The probability of each model's `env`, and the other factors that fit about as well.
tabulate_factor_probabilities <- function(models, env) {
  by_model <- unname(get_slot_list(models, "env.probability"))
  values <- c(numeric(), unlist(by_model))
  model_index <- rep.int(seq_along(models), lengths(by_model))
  is_selected <- names(values) == env[model_index]
  probability <- replace(rep(NA_real_, length(env)), model_index[is_selected], values[is_selected])
  others <- which(!is_selected & values >= min_alternative_odds * probability[model_index])
  others <- others[order(-values[others])]
  names_by_model <- split(as.character(names(values))[others], model_index[others])
  alternatives <- ifelse(is.na(probability), NA_character_, "")
  alternatives[as.integer(names(names_by_model))] <- vapply(names_by_model, toString, "")
  list(env.probability = probability, env.alternatives = alternatives)
}

# Models x terms: a term's coefficient, or the Euclidean norm of several, over the gene's `sds`.
normalise_coefs <- function(coefs, sds) {
  compute_effect_size <- function(term) {
    columns <- split_columns(coefs[, make_term_coef_names(term), drop = FALSE])
    if (length(columns) == 1) columns[[1]] else sqrt(Reduce(`+`, lapply(columns, `^`, 2)))
  }
  effect_sizes <- do.call(cbind, sapply(core_terms, compute_effect_size, simplify = FALSE))
  effect_sizes <- replace(effect_sizes / sds, which(effect_sizes == 0), 0)
  effect_sizes[is.na(coefs[, "intercept"]), ] <- NA
  effect_sizes
}

get_expression_sds <- function(models, expression) {
  sds <- get_slot_vector(models, "expression.sd")
  if (is.null(expression) || !anyNA(sds)) return(sds)
  genes <- get_slot_vector(models[is.na(sds)], "gene")
  if (is_study(expression)) expression <- get_study_expression(expression)
  values <- convert.expression(expression, unique(genes))$rawdata
  sums_of_squares <- colSums(centre_columns(values)^2, na.rm = TRUE)
  computed_sds <- sqrt(sums_of_squares / (colSums(!is.na(values)) - 1))
  replace(sds, is.na(sds), computed_sds[genes])
}
