#' Find mislabelled, swapped and degraded samples
#'
#' Compares each sample's recorded time of day, age and genotype with those of
#' [estimate.attributes()], given the recorded weather, season and site. A sample is suspect for
#' these reasons:
#'
#' | `reason` | Rule |
#' |---|---|
#' | `time`, `age` | The recorded value is outside the 99% interval, and beyond the tolerance. |
#' | `genotype` | The recorded genotype has a posterior probability below 1%. |
#' | `quality` | `noise.ratio` is above 1.5, and its logarithm has a robust z-score above 3.5. |
#'
#' `noise.ratio` is the sample's `noise` over that expected at its library size, or without one at
#' its lowest value. With fewer than 10 samples it is `noise` itself, and must exceed 2.5. The
#' labels of a poor sample are not judged. Residuals of training samples are scaled up to those of
#' leave-one-out fits.
#'
#' Look at the laboratory's records before you relabel a sample: a mutant's clock or a stressed
#' plant's age can truly differ. Then train again.
#'
#' @inheritParams prediction.errors
#' @inheritParams estimate.attributes
#' @param library.size The reads of each sample, in the attribute's order. By default those of
#'   [convert.counts()], if `expression` is its result.
#' @param in.training Whether the models were trained on a sample: one value, or one for each. By
#'   default all were if their ages have the mean and the standard deviation of the training's.
#' @param time.tolerance,age.tolerance No smaller difference is suspect. In hours, and in the unit
#'   of the ages; by default a third of their range in training.
#' @returns A data frame of class `FIT_sample_check`, which has a [plot][plot.FIT_sample_check],
#'   with a row for each `sample`:
#' * `is.suspect`, its `reason`, and a `suggestion` for its labels.
#' * `time.of.day` in hours, `age` and `type`, as recorded.
#' * `time.of.day.estimate`, `age.estimate` and `type.estimate`.
#' * `type.probability`: that of the recorded genotype.
#' * `library.size`, `noise` and `noise.ratio`.
#' @concept quality control
#' @concept sample swap
#' @concept outlier
#' @concept RNA degradation
#' @examples
#' set.seed(1)
#' field <- make.simulation(60, interval = 2)
#' expression <- log2(field$counts + 0.5)
#' expression[c(50, 54), ] <- expression[c(54, 50), ]
#' models <- train(expression, field$attribute, field$weather,
#'                 make.recipe(c("temperature", "radiation")))
#' checks <- check.samples(models, expression, field$attribute, field$weather)
#' checks[checks$is.suspect, 1:4]
#' plot(checks)
#' @export
check.samples <- function(models, expression, attribute, weather, ..., library.size = NULL,
                          in.training = NULL, time.tolerance = 3, age.tolerance = NULL,
                          max.genes = 2000, threads = NULL) {
  check_dots_empty(...)
  bind_study_arguments(models = models)
  check_number(time.tolerance, "time.tolerance", min = 0)
  if (!is.null(age.tolerance)) check_number(age.tolerance, "age.tolerance", min = 0)
  attribute <- convert.attribute(attribute)
  samples <- attribute$data
  library.size <- resolve_library_sizes(library.size, expression, attribute)
  if (inherits(expression, "FIT_counts")) expression <- expression$expression
  observed <- as_study(expression, attribute, NULL)$expression
  models <- select_informative_models(as_flat_model_list(models), colnames(observed), max.genes)
  predicted <- prediction.matrix(models, attribute, weather, threads)
  observed <- select_genes(observed, colnames(predicted), "expression")
  residuals <- (observed - predicted) * compute_leave_one_out_factors(models, samples, in.training)

  templates <- build_templates(models, NULL, NULL, threads)
  clock <- align_minute_of_day(attribute, if (!missing(weather)) weather)
  recorded <- data.frame(time.of.day = clock / 60, age = samples$age, type = samples$type)
  estimates <- estimate_from_residuals(residuals, recorded, templates, threads)
  if (is.null(age.tolerance)) {
    age.tolerance <- diff(range(templates$grid$ages)) / (1 + 2 * template_age_margin) / 3
  }
  quality <- assess_quality(estimates$noise, estimate_log_depths(library.size, observed))
  flags <- cbind(
    time = is_rejected(recorded, estimates, "time.of.day", time.tolerance),
    age = is_rejected(recorded, estimates, "age", age.tolerance),
    genotype = (estimates$type.probability < 1 - label_level) %in% TRUE
  )
  flags <- cbind(flags & !quality$is_poor, quality = quality$is_poor)
  estimates$time.of.day <- estimates$time.of.day %% 24
  table <- data.frame(
    sample = rownames(predicted), is.suspect = rowSums(flags) > 0,
    reason = join_flagged(flags, matrix(colnames(flags), nrow(flags), ncol(flags), byrow = TRUE)),
    suggestion = suggest_labels(flags, estimates), recorded,
    time.of.day.estimate = estimates$time.of.day, age.estimate = estimates$age,
    type.estimate = estimates$type, type.probability = estimates$type.probability,
    library.size, noise = estimates$noise, noise.ratio = quality$ratio, row.names = NULL
  )
  structure(table, class = c("FIT_sample_check", "data.frame"))
}

# The posterior probability with which a label must be wrong.
label_level <- 0.99

# In the attribute's order, or NA.
resolve_library_sizes <- function(sizes, expression, attribute) {
  sample_count <- nrow(attribute$data)
  if (!is.null(sizes)) {
    if (!are_positive(sizes, or_zero = TRUE) || length(sizes) != sample_count) {
      abort_invalid_argument(sizes, "library.size", "a number of reads for each sample")
    }
    return(as.double(sizes))
  }
  if (inherits(expression, "FIT_counts")) return(match_library_sizes(expression, attribute))
  sizes <- if (is_study(expression)) expression$library.size
  if (is.null(sizes)) rep(NA_real_, sample_count) else sizes
}

# Samples x models: 1 / (1 - mean leverage) for a training sample, and else 1.
compute_leave_one_out_factors <- function(models, samples, in_training) {
  if (is.null(in_training)) {
    age_scale <- c(mean(samples$age), compute_sd_or_one(samples$age))
    in_training <- isTRUE(all.equal(age_scale, c(get_input_scales(models[1], "age"))))
  }
  has_valid_length <- length(in_training) %in% c(1, nrow(samples))
  if (!is.logical(in_training) || anyNA(in_training) || !has_valid_length) {
    abort_invalid_argument(in_training, "in.training", "TRUE or FALSE, once or for each sample")
  }
  in_training <- rep_len(in_training, nrow(samples))
  # The residual degrees of freedom are the sample count times 1 - mean leverage.
  factors <- pmin(pmax(sum(in_training) / get_sigma_matrix(models)["df", ], 1), 2)
  1 + outer(in_training, factors - 1)
}

# As match_templates()'s table, with the probability of the recorded type, and with times within 12
# hours of the recorded ones. Adding a sample's `residuals` to the template nearest to its labels
# removes all that the labels explain and the templates lack, such as the day's weather.
estimate_from_residuals <- function(residuals, recorded, templates, threads) {
  grid <- templates$grid
  find_nearest <- function(x, points) {
    findInterval(x, (points[-1] + points[-length(points)]) / 2) + 1
  }
  type_index <- if (is.numeric(grid$types)) {
    find_nearest(suppressWarnings(as.numeric(as.character(recorded$type))), grid$types)
  } else {
    match(normalise_unicode(as.character(recorded$type)), normalise_unicode(grid$types))
  }
  # Only models without a genotype term accept an unknown one.
  type_index[is.na(type_index)] <- 1
  age_index <- find_nearest(recorded$age, grid$ages)
  rows <- find_nearest(60 * recorded$time.of.day, grid$minutes) +
    length(grid$minutes) * (age_index - 1 + length(grid$ages) * (type_index - 1))
  adjusted <- residuals + templates$values[rows, , drop = FALSE]
  result <- match_templates(adjusted, templates, label_level, threads)

  table <- result$table
  shift_columns <- function(name, shift) table[paste0(name, c("", ".lower", ".upper"))] + shift
  time_error <- wrap_hours(table$time.of.day - grid$table$minute[rows] / 60)
  # Beyond the grid, the models' predictions hardly change with the recorded age.
  clamped_age <- pmin(pmax(recorded$age, min(grid$ages)), max(grid$ages))
  probability <- result$type_probabilities[cbind(seq_along(rows), type_index)]
  data.frame(
    shift_columns("time.of.day", recorded$time.of.day + time_error - table$time.of.day),
    shift_columns("age", clamped_age - grid$ages[age_index]),
    type = table$type, type.probability = replace(probability, is.na(table$type), NA),
    noise = table$noise
  )
}

# A difference of times of day, from -12 to 12 hours.
wrap_hours <- function(hours) (hours + 12) %% 24 - 12

is_rejected <- function(recorded, estimates, name, tolerance) {
  value <- recorded[[name]]
  is_outside <- value < estimates[[paste0(name, ".lower")]] |
    value > estimates[[paste0(name, ".upper")]]
  (is_outside & abs(value - estimates[[name]]) > tolerance) %in% TRUE
}

# Up to a constant. In log-cpm, the value of a count of 0 falls as the library size rises.
estimate_log_depths <- function(library_sizes, values) {
  if (!anyNA(library_sizes)) return(log2(pmax(library_sizes, 1)))
  minima <- unname(apply(values, 1, min, Inf, na.rm = TRUE))
  -replace(minima, minima == Inf, NA)
}

# Each sample's `ratio` of its noise to that expected at its log `depth`, and whether it `is_poor`.
assess_quality <- function(noise, depth) {
  if (sum(!is.na(noise)) < 10) return(list(ratio = noise, is_poor = is.na(noise) | noise > 2.5))
  excess <- log(noise)
  if (isTRUE(stats::IQR(depth, na.rm = TRUE) > 0)) {
    # Tukey's resistant line. A deeper library is never expected to be noisier.
    excess <- excess - depth * min(stats::line(depth, excess, iter = 3)$coefficients[2], 0)
  }
  excess <- excess - stats::median(excess, na.rm = TRUE)
  threshold <- max(log(1.5), 3.5 * stats::mad(excess, na.rm = TRUE))
  list(ratio = exp(excess), is_poor = is.na(noise) | excess > threshold)
}

suggest_labels <- function(flags, estimates) {
  minutes <- (10 * round(6 * estimates$time.of.day)) %% minutes_per_day
  join_flagged(flags, cbind(
    sprintf("time of day %02d:%02d", minutes %/% 60, minutes %% 60),
    paste("age", signif(estimates$age, 3)), paste("type", estimates$type), "leave out"
  ))
}

# For each row, the `texts` whose `flags` are TRUE.
join_flagged <- function(flags, texts) {
  vapply(seq_len(nrow(flags)), function(row) toString(texts[row, flags[row, ]]), "")
}
