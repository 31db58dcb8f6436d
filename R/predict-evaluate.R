# Evaluates models on samples in the engine.

# A vector for each of a flat list of models. `type` is "expression", "extrapolation" or, for
# plain models, the "variance" of extrapolating.
evaluate_models <- function(models, attribute, weather, type, threads) {
  check_no_legacy_age_clock(models)
  threads <- resolve_thread_count(threads)
  attribute <- convert.attribute(attribute)
  genotype_count <- max(lengths(get_slot_list(models, "type.levels")), 0)
  check_prediction_memory(
    length(models), nrow(attribute$data), threads, genotype_count = genotype_count
  )
  groups <- group_packable_models(models)
  packed_groups <- lapply(groups, function(indices) pack_models(models[indices]))
  envs <- unique(unlist(lapply(packed_groups, `[[`, "envs")))
  covariate_labels <- unlist(lapply(packed_groups, function(packed) packed$labels$covariate))
  inform_averaged_covariates(attribute$data, as.character(covariate_labels))
  # A model that was stored without the slot has NA for both of its values.
  alignments <- lapply(groups, function(indices) c(models[[indices[1]]]$alignment, NA, NA)[1:2])
  row_shifts <- vapply(alignments, function(alignment) as.double(alignment[[2]]), 0)
  if (missing(weather)) weather <- NULL
  if (length(envs)) weather <- as_weather(weather, envs)
  aligned_by_group <- map_unique(row_shifts, function(row_shifts) {
    lapply(row_shifts, function(row_shift) {
      if (length(envs) == 0) return(make_empty_alignment(attribute, weather))
      time.step <- max(vapply(packed_groups, `[[`, 0, "time.step"))
      align_samples(attribute, weather, envs, time.step, row_shift)
    })
  })
  values <- vector("list", length(models))
  periods <- numeric(length(models))
  for (index in seq_along(groups)) {
    packed <- packed_groups[[index]]
    aligned <- aligned_by_group[[index]]
    check_clock_offset(alignments[[index]][[1]], attribute, aligned)
    check_absent_attributes(packed, attribute$data)
    ranges <- get_factor_ranges(models[groups[[index]]], packed$envs)
    warn_unit_mismatch(packed, aligned$series, ranges, aligned$data.step)
    values[groups[[index]]] <- predict_packed_models(packed, attribute$data, aligned, type, threads)
    periods[groups[[index]]] <- packed$periods
  }
  check_coverage(values[periods > 0], periods[periods > 0])
  if (type == "expression") return(add_calibration_shifts(values, models))
  if (type == "variance") return(values)
  flag_new_levels(flag_unsampled_times(values, models, aligned$clock), models, attribute$data)
}

add_calibration_shifts <- function(values, models) {
  calibrations <- get_slot_list(models, "calibration")
  indices <- which(lengths(calibrations) > 0)
  shifts <- lapply(calibrations[indices], `[[`, "shift")
  replace(values, indices, Map(`+`, values[indices], shifts))
}

# The same instants in another zone would move the clock, and the zone is often only the computer's.
check_clock_offset <- function(training_offset, attribute, aligned) {
  offset <- get_alignment(aligned, attribute)[["utc.offset"]]
  if (isTRUE(offset != training_offset) && is.null(attr(attribute$data, "is_zone_explicit"))) {
    abort("zone", c(
      "The models' time of day is that of {format_zone(training_offset)}, but the samples' is that
       of {format_zone(offset)}.",
      "Give the zone of the field that is to be predicted, as in
       {.code convert.attribute(samples, tz = {format_values(format_zone(training_offset))})}."
    ))
  }
}

predict_packed_models <- function(packed, samples, aligned, type, threads) {
  genotype <- encode_genotypes(check_genotypes(samples$type, packed), packed$levels)
  aligned$series <- aligned$series[packed$envs]
  if (type == "extrapolation" && "age" %in% attr(samples, "absent")) {
    packed <- drop_age_ranges(packed)
  }
  wait_for_job(start_prediction(list(
    models = packed, samples = pack_samples(aligned, samples, genotype, packed$labels),
    weather = pack_weather(aligned, packed$time.step), prediction_type = type, threads = threads
  )))
}

# Samples without an age or a time of day have a placeholder, which must not enter a prediction.
check_absent_attributes <- function(packed, samples) {
  absent <- attr(samples, "absent")
  if (length(absent) == 0) return()
  terms <- get_coef_terms(rownames(packed$coefs))[rowSums(packed$coefs != 0, na.rm = TRUE) > 0]
  is_needed <- c(age = any(grepl("age", terms, ignore.case = TRUE)),
                 "time of day" = any(grepl("clock", terms, ignore.case = TRUE)))
  needed <- absent[is_needed[absent]]
  if (length(needed)) abort("column", "The models need the samples' {needed}.")
}

# The samples' genotypes as the models encode them. Models without a genotype term accept any.
check_genotypes <- function(genotypes, packed) {
  levels <- packed$levels
  if (!packed$has_genotype) return(rep(c(levels, 0)[1], length(genotypes)))
  if (length(levels) == 0) return(as_numeric_genotypes(genotypes))
  genotypes <- as.character(genotypes)
  equivalents <- levels[match(normalise_unicode(genotypes), normalise_unicode(levels))]
  genotypes <- ifelse(genotypes %in% levels | is.na(equivalents), genotypes, equivalents)
  unknown <- setdiff(genotypes, levels)
  if (length(unknown)) {
    abort("type", "The samples have {.field type} {format_values(unknown)}, but the models were
                   trained only on {format_values(levels, 20)}.")
  }
  genotypes
}

as_numeric_genotypes <- function(genotypes) {
  numbers <- genotypes
  if (is.factor(genotypes)) numbers <- suppressWarnings(as.numeric(as.character(genotypes)))
  if (!all(is.finite(numbers))) {
    abort("type", "The models take {.field type} as a number, but the samples have
                   {format_values(unique(genotypes))}.")
  }
  numbers
}

# `values` and `periods` are those of the models that read the weather.
check_coverage <- function(values, periods) {
  if (!anyNA(values, recursive = TRUE)) return()
  is_missing <- matrix(is.na(unlist(values)), ncol = length(values))
  if (all(is_missing)) {
    abort("coverage", "No sample has the gap-free weather before it that the models need, which is
                       at least {ceiling(min(periods))} min. Check that the samples' and the
                       weather's times agree.")
  }
  warn_insufficient_weather(
    rowSums(is_missing) > 0, "NA for some genes", periods[colSums(is_missing) > 0]
  )
}
