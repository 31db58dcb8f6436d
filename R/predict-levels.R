# Samples from a site, or from a level of a covariate such as a batch, that training did not have.

# For each categorical variable that has offsets in any of `models`, a list of:
#   is_new   samples x models: whether the model has such offsets, and none for the sample's level.
#            It is FALSE for a calibrated model, whose shift stands for that offset.
#   variance for each model, that of a further level about the average, which predictions use
#   df       for each model, the degrees of freedom of that variance
list_new_levels <- function(models, samples) {
  coefs <- flatten_coefs(models)
  # An ensemble predicts with its own shapes, and not with those of its leading model.
  is_ensemble <- get_class_names(models) == "FIT_ensemble"
  coefs <- lapply(coefs, `[`, !is_ensemble[coefs$model_index])
  coefs <- Map(c, coefs, flatten_coefs(models, "shapes"))
  labels <- get_coef_labels(coefs$name)
  categorical <- labels$covariate[get_covariate_names(labels$covariate) != labels$covariate]
  variables <- Map(list, labels = split(categorical, get_covariate_names(categorical)))
  for (name in names(variables)) {
    column <- get_sample_column(samples, name)
    variables[[name]]$term <- "covariate"
    variables[[name]]$levels <- if (is.null(column)) NA else label_levels(column, name)
  }
  if (length(labels$site)) {
    sites <- as.character(get_sample_sites(samples))
    variables <- c(variables, list(list(labels = labels$site, term = "site", levels = sites)))
  }
  is_calibrated <- lengths(get_slot_list(models, "calibration")) > 0
  lapply(unname(variables), function(variable) {
    rows <- match(coefs$name, sprintf("coef.%s.%s", variable$term, variable$labels))
    cells <- cbind(rows, coefs$model_index)[!is.na(rows), , drop = FALSE]
    offsets <- matrix(NA_real_, length(variable$labels), length(models))
    offsets[cells] <- coefs$value[!is.na(rows)]
    counts <- colSums(!is.na(offsets))
    sample_rows <- rep_len(match(variable$levels, variable$labels), nrow(samples))
    is_new <- is.na(offsets)[sample_rows, , drop = FALSE] | is.na(sample_rows)
    squares <- colSums(sweep(offsets, 2, colMeans(offsets, na.rm = TRUE))^2, na.rm = TRUE)
    df <- pmax(counts - 1, 1)
    list(
      is_new = is_new & rep(counts > 1 & !is_calibrated, each = nrow(samples)),
      variance = squares / df * (1 + 1 / (df + 1)), df = df
    )
  })
}

# Sets the `flags` of each of `models` where `samples` have a new level.
flag_new_levels <- function(flags, models, samples) {
  for (variable in list_new_levels(models, samples)) {
    indices <- which(colSums(variable$is_new) > 0)
    flags[indices] <- lapply(indices, function(i) pmax(flags[[i]], variable$is_new[, i]))
  }
  flags
}
