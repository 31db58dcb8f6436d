# Vectorised access to the slots of a flat list of models.

# For each of `slot_names`, a list of that slot of every model.
get_slot_lists <- function(models, slot_names) {
  stats::setNames(get_slots(as.list(models), slot_names), slot_names)
}

get_slot_list <- function(models, name) get_slot_lists(models, name)[[1]]

get_slot_vector <- function(models, name) unlist(get_slot_list(models, name), use.names = FALSE)

# Values x models, for a slot that has the same length in all models.
get_slot_matrix <- function(models, name) {
  matrix(get_slot_vector(models, name), ncol = length(models))
}

# The indices of the models with each distinct combination of the slots `slot_names`.
group_models <- function(models, slot_names) group_rows(get_slot_lists(models, slot_names))

get_class_names <- function(objects) {
  group_id <- vctrs::vec_group_id(get_slot_list(objects, "class"))
  vapply(objects[!duplicated(group_id)], function(x) class(x)[1], "", USE.NAMES = FALSE)[group_id]
}

# "trained", "unexpressed" or "failed" for each model.
get_statuses <- function(models) env_to_status(as.character(get_slot_vector(models, "env")))

# The `failure` of each failed model, named by its gene.
get_failure_reasons <- function(models) {
  failed <- models[get_statuses(models) == "failed"]
  stats::setNames(as.character(get_slot_vector(failed, "failure")), get_slot_vector(failed, "gene"))
}

# The mean (row 1) and standard deviation (row 2) of one of `inputs` for each model, or NA.
get_input_scales <- function(models, inputs) lookup_scales(flatten_scales(models), inputs)

# The models' `input.mean` and `input.sd`, each concatenated. Models with the same input names, as
# from one training call, have the same `group_id`.
flatten_scales <- function(models) {
  lapply(unname(get_slot_lists(models, c("input.mean", "input.sd"))), function(scales) {
    input_names <- get_slot_list(scales, "names")
    group_id <- vctrs::vec_group_id(input_names)
    list(
      values = unlist(scales, use.names = FALSE),
      offsets = cumsum(lengths(scales)) - lengths(scales),
      input_names = input_names[!duplicated(group_id)], group_id = group_id
    )
  })
}

lookup_scales <- function(scales, inputs) {
  distinct <- unique(inputs)
  lookup_values <- function(scale) {
    indices <- vapply(scale$input_names, match, integer(length(distinct)), x = distinct)
    cells <- match(inputs, distinct) + length(distinct) * (scale$group_id - 1L)
    scale$values[scale$offsets + indices[cells]]
  }
  rbind(lookup_values(scales[[1]]), lookup_values(scales[[2]]))
}

# Models x 2: the minimum and maximum standardised age in training. A model without limits gets
# the range of a uniform distribution of unit variance.
get_age_ranges <- function(models) {
  limits <- as_limit_array(get_slot_vector(models, "limits"))
  scales <- get_input_scales(models, "age")
  ages <- (t(matrix(limits[c("min", "max"), "age", ], 2)) - scales[1, ]) / scales[2, ]
  replace(ages, is.infinite(ages), sqrt(3) * sign(ages[is.infinite(ages)]))
}

# `limits` matrices, end to end, as an array of bounds x quantities x models.
as_limit_array <- function(values) {
  shape <- c(dim(unbounded_limits), length(values) / length(unbounded_limits))
  array(as.double(values), shape, c(dimnames(unbounded_limits), list(NULL)))
}

# Every coefficient of every model: its `value`, its `name` and its `model_index`.
flatten_coefs <- function(models, slot_name = "coefs") {
  coefs <- unname(get_slot_list(models, slot_name))
  values <- unlist(coefs)
  list(
    value = as.double(values), name = as.character(names(values)),
    model_index = rep.int(seq_along(coefs), lengths(coefs))
  )
}

# Models x `coef_names`, from the result of flatten_coefs(). A coefficient that a model does not
# store is 0. Of several values for one cell, the last is kept.
spread_coefs <- function(coefs, model_count, coef_names) {
  values <- matrix(0, model_count, length(coef_names), dimnames = list(NULL, coef_names))
  columns <- map_unique(coefs$name, function(name) match(drop_factor_suffix(name), coef_names))
  replace(values, cbind(coefs$model_index, columns), coefs$value)
}

# Models x core coefficients, named as by make_coef_names() without a factor. With more than two
# genotypes, `coef.genotype` is the one of largest magnitude.
get_coef_matrix <- function(models) {
  coefs <- flatten_coefs(models)
  terms <- get_coef_terms(coefs$name)
  coefs$name[which(terms == "genotype")] <- make_term_coef_names("genotype")
  indices <- which(!terms %in% shape_terms)
  coefs <- lapply(coefs, `[`, indices[rev(order(-abs(coefs$value[indices])))])
  spread_coefs(coefs, length(models), make_coef_names())
}

# Models x terms: whether any coefficient of the term is not 0.
get_term_matrix <- function(models) {
  coefs <- flatten_coefs(models)
  term_indices <- match(get_coef_terms(coefs$name), term_names)
  is_used <- which(coefs$value != 0 & !is.na(term_indices))
  terms <- matrix(FALSE, length(models), length(term_names), dimnames = list(NULL, term_names))
  replace(terms, cbind(coefs$model_index[is_used], term_indices[is_used]), TRUE)
}

# The factor that each model responds to, or one of `non_factor_envs`.
get_selected_factors <- function(models, terms = get_term_matrix(models)) {
  env <- get_slot_vector(models, "env")
  has_weather_term <- rowSums(terms[, weather_terms, drop = FALSE]) > 0
  replace(env, env_to_status(env) == "trained" & !has_weather_term, "none")
}

# The `fdr` that training stored, or NA.
get_stored_fdrs <- function(models) {
  values <- get_slot_list(models, "fdr")
  as.double(unlist(replace(values, lengths(values) == 0, NA), use.names = FALSE))
}

# Each model's FDR. Models of FIT 2.1.0 and earlier store none, so theirs is over `models`.
get_fdrs <- function(models) {
  computed <- adjust_by_fdr(get_slot_vector(models, "p.value"))
  data.table::fcoalesce(get_stored_fdrs(models), computed)
}
