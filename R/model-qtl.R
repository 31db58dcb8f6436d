# The QTL that add.qtl() attaches to a model of any class. A model has all of these fields or none:
#   qtl.marker    the `marker`, and the sample table's column `by` that names the lines
#   qtl.doses     the marker's allele dose in each line, by name
#   qtl.baseline  the intercept and the genotypes' slopes that give the mean dose in training
#   qtl.effects   a matrix with the `qtl_effect_rows` and the `qtl_columns`
#   qtl.offsets   the effects on the `qtl_columns` at that mean dose, which the model's own terms
#                 lack: a row for each element of `qtl.baseline`
qtl_fields <- c("qtl.marker", "qtl.doses", "qtl.baseline", "qtl.effects", "qtl.offsets")

# The term of each column that an allele dose multiplies, in the engine's order.
qtl_column_terms <- c(
  level = "level", age = "age", cos = "clock", sin = "clock", response = "weather"
)

qtl_columns <- names(qtl_column_terms)

qtl_terms <- unique(unname(qtl_column_terms))

# A column's effect for each unit of dose, its mean and range in training, and the effects'
# covariances. The level's mean counts as 0.
qtl_effect_rows <- c("estimate", "mean", "min", "max", paste0("covariance.", qtl_columns))

has_qtl <- function(models) lengths(get_slot_list(models, "qtl.marker")) > 0

# `fields` is a list by name, or NULL to remove the QTL.
set_qtl_fields <- function(model, fields) {
  for (name in qtl_fields) attr(model, name) <- fields[[name]]
  model
}

remove_qtl <- function(models) {
  indices <- which(has_qtl(models))
  replace(models, indices, lapply(models[indices], set_qtl_fields, NULL))
}

# The `qtl_fields` as for models_to_columns(), if any model has them. They are empty for a model
# without a QTL, because a model file reads an absent field as the value that most models share.
get_qtl_columns <- function(models) {
  is_absent <- !has_qtl(models)
  if (all(is_absent)) return(NULL)
  lapply(get_slot_lists(models, qtl_fields), replace, is_absent, list(numeric()))
}

# Validates and attaches the QTL among `columns`, which are those of models_to_columns().
attach_qtl_columns <- function(models, columns) {
  columns <- columns[qtl_fields]
  for (index in which(Reduce(`+`, lapply(columns, lengths)) > 0)) {
    fields <- lapply(columns, `[[`, index)
    invalid <- find_invalid_qtl_field(fields, models[[index]]@type.levels)
    if (!is.na(invalid)) {
      abort("model", "The {.field {invalid}} of {format_values(models[[index]]@gene)} is corrupt.")
    }
    models[[index]] <- set_qtl_fields(models[[index]], fields)
  }
  models
}

find_invalid_qtl_field <- function(fields, levels) {
  is_finite <- function(x) is.double(x) && all(is.finite(x))
  marker <- fields$qtl.marker
  is_valid <- c(
    is.character(marker) && !anyNA(marker) && identical(names(marker), c("marker", "by")),
    is_finite(fields$qtl.doses) && length(names(fields$qtl.doses)) > 0,
    is_finite(fields$qtl.baseline) && length(fields$qtl.baseline) == max(length(levels), 2),
    is_finite(fields$qtl.effects) &&
      identical(dimnames(fields$qtl.effects), list(qtl_effect_rows, qtl_columns)),
    is_finite(fields$qtl.offsets) &&
      identical(dim(fields$qtl.offsets), c(length(fields$qtl.baseline), length(qtl_columns)))
  )
  qtl_fields[!is_valid][1]
}

# For each of `models`, a plain model that predicts its response to the weather, whether or not the
# gene uses that response.
get_response_models <- function(models) {
  slots <- get_slot_lists(models, methods::slotNames("FIT_model"))
  coef_names <- get_slot_list(slots$coefs, "names")
  slots$coefs <- map_distinct(coef_names, function(names) {
    terms <- get_coef_terms(names)
    stats::setNames(as.double(terms %in% "env"), names)[!terms %in% shape_terms]
  })
  has_no_factor <- unlist(slots$env) %in% non_factor_envs
  slots$coefs[has_no_factor] <- lapply(slots$coefs[has_no_factor], `*`, 0)
  slots[c("limits", "calibration")] <- list(list(unbounded_limits), list(numeric()))
  assemble_models(slots)
}

has_qtl_response <- function(models) {
  vapply(get_slot_list(models, "qtl.effects"), function(effects) {
    !is.null(effects) && effects["estimate", "response"] != 0
  }, NA)
}
