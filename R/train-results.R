# Builds S4 models from the engine's results. `data` is from prepare_training_data().

# The states in which a gene fails, with the text of its `failure`. The other states are "trained"
# and "unexpressed".
failure_reasons <- c(
  no_samples = "no sample has both a value and a weight",
  overflow = "its values or weights are too large to square",
  singular = "its equations are numerically singular",
  worker_died = "its worker died at every attempt"
)

state_to_status <- function(state) replace(state, state %in% names(failure_reasons), "failed")

# A list by gene of lists by factor. `stages` are all that the models have been through.
build_models <- function(result, data, stages) {
  genes <- colnames(data$expression)
  summaries <- result$genes
  summaries[c("sigma", "drift.sd")] <- split_predictive_sds(summaries$sigma)
  is_constant <- summaries$state != "trained"
  models <- c(
    build_trained_models(result, rep(genes, summaries$model_count), data, stages),
    build_constant_models(lapply(summaries, `[`, is_constant), genes[is_constant], data, stages)
  )
  nest_by_gene(models, genes)
}

# As build_models(), for genes that all failed in `state`.
build_failed_models <- function(state, data, stages) {
  genes <- colnames(data$expression)
  summaries <- list(
    state = rep(state, length(genes)), deviance = NA_real_, median = NA_real_,
    sigma = list(missing_sigma), drift.sd = list(numeric())
  )
  nest_by_gene(build_constant_models(summaries, genes, data, stages), genes)
}

# The slots that come from the data, for a model of each of `genes`.
get_common_slots <- function(data, genes) {
  fingerprints <- compute_gene_fingerprints(subset_genes(data, unique(genes)), data$sample_keys)
  scales <- data$labels$covariate_scales
  get_scales <- function(row) stats::setNames(scales[row, ], colnames(scales))
  c(lapply(data$origin, list), list(
    fingerprint = split_columns(fingerprints)[match(genes, unique(genes))],
    time.step = data$recipe$time.step, type.levels = list(data$type.levels),
    input.mean = list(c(data$input.mean, get_scales(1))),
    input.sd = list(c(data$input.sd, get_scales(2))),
    alignment = list(data$alignment), sampled.hours = list(data$sampled.hours),
    sampled.dates = list(data$sampled.dates), calibration = list(numeric()),
    input.lower = list(data$ranges$input.lower), input.upper = list(data$ranges$input.upper)
  ))
}

# The slots `sigma` and `drift.sd`, from the engine's column for each model.
split_predictive_sds <- function(values) {
  values <- matrix(values, length(missing_sigma) + length(drift_names))
  sigma_rows <- seq_along(missing_sigma)
  drift.sd <- split_columns(values[-sigma_rows, , drop = FALSE], drift_names)
  list(
    sigma = split_columns(values[sigma_rows, , drop = FALSE], names(missing_sigma)),
    drift.sd = replace(drift.sd, is.na(values[1, ]), list(numeric()))
  )
}

build_trained_models <- function(result, genes, data, stages) {
  if (length(genes) == 0) return(list())
  envs <- data$recipe$envs
  levels <- data$type.levels
  models <- reshape_engine_models(result$models)
  env_indices <- replace(models$factor, is.na(models$factor), length(envs) + 1)
  make_labels <- function(make_names, ...) {
    matrix(unlist(lapply(c(envs, "none"), make_names, ...)), ncol = length(envs) + 1)[, env_indices]
  }
  terms <- if (nrow(models$coefs) > length(make_coef_names(NULL, levels))) shape_terms
  fits <- result$fits
  name_factors <- function(values) if (length(values)) stats::setNames(values, envs) else numeric()
  slots <- c(get_common_slots(data, genes), split_predictive_sds(fits$sigma), list(
    gene = genes, env = c(envs, "none")[env_indices], log = list(stages_to_log(stages)),
    dev = fits$deviance, response.type = models$sign,
    params = split_columns(models$params, make_labels(make_param_names)),
    coefs = split_coefs(models$coefs, make_labels(make_coef_names, levels, terms, data$labels)),
    limits = lapply(split_columns(models$limits), `attributes<-`, attributes(unbounded_limits)),
    p.value = fits$p_value, expression.sd = fits$expression_sd, failure = NA_character_,
    env.probability = lapply(fits$factor_probabilities, name_factors),
    env.score = lapply(fits$factor_scores, name_factors),
    fdr = as.double(data$tests$fdr)[match(genes, colnames(data$expression))]
  ))
  if (is.null(result$ensembles)) {
    return(add_second_responses(assemble_models(slots), result$second_responses, envs))
  }
  ensemble_slots <- unpack_ensembles(result$ensembles, envs, levels, data$labels)
  assemble_models(c(slots, ensemble_slots), "FIT_ensemble")
}

# Converts those of `models` that have one of the engine's second `responses`.
add_second_responses <- function(models, responses, envs) {
  indices <- responses$model_index
  if (length(indices) == 0) return(models)
  second <- reshape_engine_models(responses$models)
  env <- envs[second$factor]
  coef_names <- make_coef_names()
  rows <- which(get_coef_terms(coef_names) %in% weather_terms)
  coefs <- second$coefs[rows, , drop = FALSE]
  p_values <- matrix(responses$p_values, 2)
  limits <- as_limit_array(second$limits)[, "response", ]
  slots <- get_slot_lists(models[indices], methods::slotNames("FIT_model"))
  replace(models, indices, assemble_models(class = "FIT_two_factor_model", c(slots, list(
    second.env = env, second.response.type = second$sign,
    second.params = split_columns(second$params, make_param_names(env)),
    second.coefs = split_columns(coefs, paste0("second.", coef_names[rows])),
    second.limits = split_columns(as.matrix(limits), rownames(unbounded_limits)),
    conditional.p.values = split_columns(p_values, rbind(unlist(slots$env), env))
  ))))
}

# Gives the engine's flat vectors a column for each model.
reshape_engine_models <- function(models) {
  matrices <- c("params", "coefs", "limits")
  models[matrices] <- lapply(models[matrices], matrix, ncol = length(models$factor))
  models
}

# Each column of `coefs` as a named vector, without the shapes that are all 0 in it.
split_coefs <- function(coefs, labels) {
  # The engine omits the trailing coefficients that no model has.
  coefs <- rbind(coefs, matrix(0, length(labels) / ncol(coefs) - nrow(coefs), ncol(coefs)))
  terms <- get_coef_terms(labels[seq_len(nrow(coefs))])
  is_stored <- array(TRUE, dim(coefs))
  for (term in shape_terms) {
    rows <- which(terms == term)
    is_stored[rows, colSums(coefs[rows, , drop = FALSE] != 0) == 0] <- FALSE
  }
  split_by_sizes(stats::setNames(coefs[is_stored], labels[is_stored]), colSums(is_stored))
}

# The slots that FIT_ensemble adds to FIT_model.
unpack_ensembles <- function(ensembles, envs, levels, labels) {
  members <- reshape_engine_models(ensembles$members)
  members$share <- ensembles$member_weights
  row_names <- get_member_row_names(levels)
  values <- do.call(rbind, members[names(row_names)])
  dimnames(values) <- list(unlist(row_names, use.names = FALSE), envs[members$factor])
  member_indices <- split_by_sizes(seq_len(ncol(values)), ensembles$member_counts)

  covariate_names <- make_covariate_input_names(levels)
  periods <- c(numeric(length(covariate_names)), ensembles$window_periods)
  inputs <- rbind(matrix(ensembles$covariates, ncol = length(periods)), periods)
  dimnames(inputs) <- list(input_row_names, c(covariate_names, envs[ensembles$window_factors]))
  shapes <- matrix(ensembles$shape_coefficients, ncol = length(member_indices))
  shape_names <- make_coef_names(NULL, levels, shape_terms, labels)[-seq_len(nrow(members$coefs))]
  shapes <- split_coefs(shapes, rep(shape_names, ncol(shapes)))
  list(
    shapes = replace(shapes, lengths(shapes) == 0, list(numeric())),
    shares = split_columns(matrix(ensembles$factor_proportions, length(envs)), envs),
    members = lapply(member_indices, function(indices) values[, indices, drop = FALSE]),
    surface = ensembles$ridge_coefficients, inputs = list(inputs)
  )
}

# The intercept-only models of unexpressed and failed genes. `env` stores their status.
build_constant_models <- function(summaries, genes, data, stages) {
  if (length(genes) == 0) return(list())
  statuses <- state_to_status(summaries$state)
  map_statuses <- function(build, ...) sapply(status_envs, build, ..., simplify = FALSE)[statuses]
  zero_coefs <- map_statuses(function(status) {
    coef_names <- make_coef_names(status, data$type.levels)
    stats::setNames(numeric(length(coef_names)), coef_names)
  })
  assemble_models(c(get_common_slots(data, genes), list(
    gene = genes, env = statuses, log = map_statuses(build_constant_log, stages),
    dev = summaries$deviance, response.type = 1, params = map_statuses(make_missing_params),
    coefs = Map(replace, zero_coefs, "intercept", summaries$median),
    limits = list(unbounded_limits), p.value = NA_real_, expression.sd = NA_real_,
    failure = unname(failure_reasons[summaries$state]), sigma = summaries$sigma,
    drift.sd = summaries$drift.sd, env.probability = list(numeric()), env.score = list(numeric()),
    fdr = NA_real_
  )))
}

build_constant_log <- function(status, stages) {
  c(status, unique(stages_to_log(filter_stages(stages, "fit"))))
}

warn_failed_models <- function(models) {
  warn_failed_genes(get_failure_reasons(unlist(unclass(models), use.names = FALSE)))
  models
}

# `reasons` are from get_failure_reasons().
warn_failed_genes <- function(reasons, task_count = 1) {
  genes <- unique(names(reasons))
  if (length(genes) == 0) return()
  consequence <- if (task_count == 1) "and predict{?s/} NA" else "in one run or more"
  warn("gene", paste(
    "{length(genes)} gene{?s} could not be fitted,", consequence,
    "({format_values(genes)}). For the first, {reasons[[1]]}."
  ))
}
