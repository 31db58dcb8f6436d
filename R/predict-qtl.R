# The part of a prediction that a model's QTL adds.

# As evaluate_models(), with the effects of the models' QTL in their expression.
evaluate_with_qtl <- function(models, attribute, weather, type, threads) {
  indices <- if (type == "expression") which(has_qtl(models))
  if (length(indices) == 0) return(evaluate_models(models, attribute, weather, type, threads))
  attribute <- convert.attribute(attribute)
  response_models <- list_qtl_response_models(models[indices])
  values <- evaluate_models(c(models, response_models), attribute, weather, type, threads)
  effects <- compute_qtl_terms(models[indices], attribute, weather, values[-seq_along(models)])
  replace(values[seq_along(models)], indices, Map(`+`, values[indices], effects))
}

# Samples x `models`: the variance of the estimated effects of their QTL, or 0.
compute_qtl_variance <- function(models, attribute, weather, threads) {
  indices <- which(has_qtl(models))
  if (length(indices) == 0) return(0)
  variance <- matrix(0, nrow(attribute$data), length(models))
  response_models <- list_qtl_response_models(models[indices])
  # The predictions have given the same warnings and messages.
  suppressMessages(suppressWarnings(classes = "FIT_warning", {
    responses <- if (length(response_models)) {
      evaluate_models(response_models, attribute, weather, "expression", threads)
    }
    terms <- compute_qtl_terms(models[indices], attribute, weather, responses, is_variance = TRUE)
  }))
  variance[, indices] <- unlist(terms)
  variance
}

list_qtl_response_models <- function(models) {
  models <- models[has_qtl_response(models)]
  if (length(models)) get_response_models(models)
}

# Samples x columns: the level, the age, and the cosine and sine of `minutes` of the day.
make_qtl_columns <- function(ages, minutes) {
  angles <- 2 * minutes / minutes_per_day
  cbind(level = 1, age = ages, cos = cospi(angles), sin = sinpi(angles))
}

# A vector for each of `models`, which have a QTL: its effect on each sample, or with
# `is_variance` the variance of that estimate. `responses` are the predictions of
# list_qtl_response_models().
compute_qtl_terms <- function(models, attribute, weather, responses, is_variance = FALSE) {
  if (missing(weather)) weather <- NULL
  samples <- attribute$data
  columns <- make_qtl_columns(samples$age, align_minute_of_day(attribute, weather))
  values <- vector("list", length(models))
  responses <- replace(values, has_qtl_response(models), as.list(responses))
  by_columns <- lapply(get_slot_list(models, "qtl.marker"), `[[`, "by")
  line_names <- get_slot_list(get_slot_list(models, "qtl.doses"), "names")
  for (indices in group_rows(list(by_columns, line_names, get_slot_list(models, "type.levels")))) {
    first <- models[[indices[1]]]
    line_indices <- match_sample_lines(samples, first$qtl.marker[["by"]], names(first$qtl.doses))
    offsets <- do.call(cbind, get_slot_list(models[indices], "qtl.offsets"))
    slopes <- cbind(offsets, get_slot_matrix(models[indices], "qtl.baseline"))[-1, ]
    encoding <- list(levels = first@type.levels, has_genotype = any(slopes != 0))
    types <- check_genotypes(samples$type, encoding)
    genotypes <- cbind(1, encode_genotypes(types, encoding$levels))
    values[indices] <- lapply(indices, function(index) {
      if (is.null(line_indices)) return(numeric(nrow(samples)))
      qtl <- attributes(models[[index]])
      evaluate_qtl(qtl, line_indices, genotypes, columns, responses[[index]], is_variance)
    })
  }
  values
}

# `qtl` has the `qtl_fields`. The other arguments have an element or a row for each sample.
evaluate_qtl <- function(qtl, line_indices, genotypes, columns, response, is_variance = FALSE) {
  effects <- qtl$qtl.effects
  columns <- centre_qtl_columns(effects, columns, response)
  doses <- unname(qtl$qtl.doses)[line_indices] - c(genotypes %*% qtl$qtl.baseline)
  if (is_variance) {
    return(doses^2 * rowSums(columns %*% effects[paste0("covariance.", qtl_columns), ] * columns))
  }
  rowSums(columns * (outer(doses, effects["estimate", ]) + genotypes %*% qtl$qtl.offsets))
}

# Samples x `qtl_columns`, clamped to their range in training, less their mean. A column without an
# effect is 0.
centre_qtl_columns <- function(effects, columns, response) {
  columns <- rbind(t(columns), if (effects["estimate", "response"] == 0) 0 else response)
  unname(t(pmin(pmax(columns, effects["min", ]), effects["max", ]) - effects["mean", ]))
}

# The index of each sample's line among `lines`, or NULL if the samples have no column `by`.
match_sample_lines <- function(samples, by, lines) {
  if (is.null(samples[[by]])) {
    inform("line", "The samples have no column {format_values(by)}, so the prediction is that of
                    an average line.")
    return(NULL)
  }
  sample_lines <- get_sample_lines(samples, by)
  unknown <- setdiff(sample_lines, lines)
  if (length(unknown)) {
    abort("line", c(
      "The models have no markers for the {cli::qty(unknown)}line{?s} {format_values(unknown)}.",
      "Give the genotypes of further lines to {.fn add.qtl}, as {.arg markers}."
    ))
  }
  match(sample_lines, lines)
}

get_sample_lines <- function(samples, by) {
  lines <- as_line_names(get_complete_column(samples, by))
  check_no_missing(replace(lines, lines == "", NA), "sample's line")
}
