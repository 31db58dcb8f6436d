# The slots of models that describe the noise of a new sample.

# The parts of each model's `sigma`: the variance that the samples of a `day` share, and the `error`
# variance of each of `sample_count` samples, as samples x models. `weight` is NULL or that shape.
split_noise_variance <- function(models, weight, sample_count) {
  sigma <- get_sigma_matrix(models)
  day <- get_drift_matrix(models)["day", ]^2
  error_proportion <- pmax(1 - day / sigma["typical", ]^2, 0, na.rm = TRUE)
  sd <- sigma[if (is.null(weight)) "typical" else "unit.weight", ]
  error <- matrix(error_proportion * sd^2, sample_count, length(models), byrow = TRUE)
  list(day = day, error = if (is.null(weight)) error else error / weight)
}

get_sigma_matrix <- function(models) {
  `rownames<-`(get_slot_matrix(models, "sigma"), names(missing_sigma))
}

get_drift_matrix <- function(models) get_optional_slot_matrix(models, "drift.sd", drift_names)

get_calibration_matrix <- function(models) {
  get_optional_slot_matrix(models, "calibration", calibration_names)
}

# A column of the slot `name` for each model, which is 0 if that slot is empty.
get_optional_slot_matrix <- function(models, name, row_names) {
  values <- get_slot_list(models, name)
  values[lengths(values) == 0] <- list(numeric(length(row_names)))
  matrix(unlist(values), ncol = length(models), dimnames = list(row_names, NULL))
}
