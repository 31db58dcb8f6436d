# Packs models into the plain arrays that the engine predicts from.

# The indices of each group of models that pack_models() can take together.
group_packable_models <- function(models) {
  input_names <- unlist(unique(get_slot_list(get_slot_list(models, "input.mean"), "names")))
  scales_covariates <- any(startsWith(as.character(input_names), make_covariate_scale_names("")))
  group_models(models, c(
    "class", "time.step", "type.levels", "inputs", "alignment", "sampled.dates",
    if (scales_covariates) c("input.mean", "input.sd")
  ))
}

# `models` are a group from group_packable_models(). In the result, `envs` are the weather factors
# that they read, and `periods` the minutes of weather that each model needs.
pack_models <- function(models) {
  if (has_second_response(models[1])) return(pack_two_factor_models(models))
  if (is_ensemble(models[[1]])) pack_ensembles(models) else pack_linear_models(models)
}

pack_linear_models <- function(models) {
  slots <- get_slot_lists(models, c("env", "response.type", "params", "limits"))
  slots <- lapply(slots, unlist, use.names = FALSE)
  pack_members(models, list(
    env = slots$env, sign = slots$response.type, limits = slots$limits,
    params = as_param_matrix(slots$params),
    coefs = spread_used_coefs(flatten_coefs(models), length(models), models[[1]]@type.levels)
  ))
}

# Coefficients x models, from the result of flatten_coefs(). It has the shapes if any model does.
spread_used_coefs <- function(coefs, model_count, levels) {
  distinct_names <- unique(coefs$name)
  terms <- if (any(get_coef_terms(distinct_names) %in% shape_terms)) shape_terms
  coef_names <- make_coef_names(NULL, levels, terms, get_coef_labels(distinct_names))
  t(spread_coefs(coefs, model_count, coef_names))
}

# `members` has an element or a column for each of `parent_models`, which supply the other slots.
pack_members <- function(parent_models, members) {
  levels <- parent_models[[1]]@type.levels
  coefs <- members$coefs
  terms <- get_coef_terms(rownames(coefs))
  is_weather_term <- terms %in% c(weather_terms, "genotypeEnv")
  has_weather_term <- colSums(coefs[is_weather_term, , drop = FALSE] != 0) > 0
  env <- replace(members$env, !has_weather_term | env_to_status(members$env) != "trained", NA)
  envs <- unique(env[!is.na(env)])
  scales <- flatten_scales(parent_models)
  list(
    time.step = parent_models[[1]]@time.step, levels = levels, envs = envs,
    labels = get_prediction_labels(rownames(coefs), parent_models[[1]]),
    factor = match(env, envs),
    periods = replace(unname(members$params["env.period", ]), is.na(env), 0),
    has_genotype = any(coefs[terms %in% genotype_terms, ] != 0, na.rm = TRUE),
    coefs = coefs, params = members$params, sign = members$sign, limits = members$limits,
    age_standardisers = lookup_scales(scales, "age"),
    factor_standardisers = lookup_scales(scales, env),
    envs_scale = get_input_scales(parent_models[match(envs, env)], envs), ensembles = NULL
  )
}

# The `labels` of pack_samples(). `model` supplies the scales of the numeric covariates.
get_prediction_labels <- function(coef_names, model) {
  labels <- get_coef_labels(coef_names)
  numeric_labels <- labels$covariate[get_covariate_names(labels$covariate) == labels$covariate]
  scale_names <- make_covariate_scale_names(numeric_labels)
  scales <- rbind(model@input.mean[scale_names], model@input.sd[scale_names])
  c(labels, list(
    covariate_scales = `colnames<-`(scales, scale_names), sampled.dates = model$sampled.dates
  ))
}

# Each model is the sum of two members, which the engine evaluates as it does an ensemble.
pack_two_factor_models <- function(models) {
  packed <- pack_linear_models(c(rbind(unname(models), get_second_models(models))))
  packed$periods <- apply(matrix(packed$periods, 2), 2, max)
  packed$ensembles <- list(
    member_counts = rep(2L, length(models)), member_weights = rep(1, 2 * length(models)),
    ridge_coefficients = rep(list(numeric()), length(models)),
    expression_ranges = as_limit_array(get_slot_vector(models, "limits"))[, "expression", ],
    feature_spec = NULL
  )
  packed
}

pack_ensembles <- function(ensembles) {
  check_ensembles(ensembles)
  levels <- ensembles[[1]]@type.levels
  matrices <- get_slot_list(ensembles, "members")
  shapes <- flatten_coefs(ensembles, "shapes")
  has_shapes <- tabulate(shapes$model_index, length(ensembles)) > 0
  member_counts <- vapply(matrices, ncol, 0L) + has_shapes
  ensemble_indices <- rep(seq_along(ensembles), member_counts)
  # The shapes are a last member of weight 1, which has the limits of the one before it.
  is_shape <- seq_along(ensemble_indices) %in% cumsum(member_counts)[has_shapes]
  values <- do.call(cbind, matrices)[, cumsum(!is_shape), drop = FALSE]
  members <- lapply(get_member_row_names(levels), function(rows) values[rows, , drop = FALSE])
  members$share[is_shape] <- 1
  shapes$model_index <- cumsum(member_counts)[shapes$model_index]
  coefs <- spread_used_coefs(shapes, length(is_shape), levels)
  coefs[seq_len(nrow(members$coefs)), !is_shape] <- members$coefs[, !is_shape]
  members[c("coefs", "env")] <- list(coefs, colnames(values))
  packed <- pack_members(ensembles[ensemble_indices], members)
  surfaces <- get_slot_list(ensembles, "surface")
  packed$periods <- vapply(split(packed$periods, ensemble_indices), max, 0, USE.NAMES = FALSE)
  packed$ensembles <- list(
    member_counts = member_counts, member_weights = members$share, ridge_coefficients = surfaces,
    expression_ranges = as_limit_array(get_slot_vector(ensembles, "limits"))[, "expression", ],
    feature_spec = NULL
  )
  has_surface <- lengths(surfaces) > 0
  if (any(has_surface)) add_feature_spec(packed, ensembles[[1]], has_surface) else packed
}

# Adds the definitions of the covariates that the ridge regression (`surface`) reads.
add_feature_spec <- function(packed, ensemble, has_surface) {
  inputs <- ensemble@inputs
  is_window <- inputs["period", ] > 0
  windows <- inputs[, is_window, drop = FALSE]
  scales <- rbind(ensemble@input.mean, ensemble@input.sd)
  packed$envs <- union(packed$envs, colnames(windows))
  packed$envs_scale <- scales[, packed$envs, drop = FALSE]
  required_period <- min(max(windows["period", ]), max_required_window_period)
  packed$periods[has_surface] <- pmax(packed$periods[has_surface], required_period)
  genotypes <- inputs[, !is_window & colnames(inputs) == "genotype", drop = FALSE]
  packed$has_genotype <- packed$has_genotype || any(genotypes["min", ] < genotypes["max", ])
  packed$ensembles$feature_spec <- list(
    covariate_standardisers = inputs[c("mean", "sd"), ],
    covariate_ranges = inputs[rownames(unbounded_limits), ],
    window_factors = match(colnames(windows), packed$envs), window_periods = windows["period", ],
    window_standardisers = scales[, colnames(windows)]
  )
  packed
}

# As pack_models(), for the engine's curves. An ensemble is represented by its leading member.
pack_curve_models <- function(models) {
  list(
    models = pack_linear_models(models),
    genotype_indicator_count = count_genotype_indicators(models[[1]]@type.levels)
  )
}
