# Columns of the sample table to adjust for. An encoded column has a label: `<name>` for a numeric
# covariate, and `<name>=<level>` for each level of a categorical one. In all, 0 is the average.

max_covariate_column_count <- 500

# Whole numbers are codes, such as those of batches, if each occurs this often on average.
min_samples_per_code <- 3

check_covariate_names <- function(covariates) {
  if (length(covariates) == 0) return(NULL)
  if (!is.character(covariates) || anyDuplicated(c(covariates, NA, "")) ||
        any(grepl("=", covariates, fixed = TRUE))) {
    abort_invalid_argument(covariates, "covariates", "distinct column names without \"=\"")
  }
  modelled <- intersect(covariates, c("age", "type", "site"))
  if (length(modelled)) {
    abort("covariate", "Every model already allows for {format_values(modelled)}. Remove
                        {cli::qty(modelled)}{?it/them} from {.arg covariates}.")
  }
  unname(covariates)
}

# A named list with a factor or a numeric vector for each of `covariates`.
read_covariates <- function(samples, covariates) {
  sapply(as.character(covariates), simplify = FALSE, function(name) {
    column <- get_complete_column(samples, name)
    is_measurement <- is.numeric(column) && (
      !are_whole_numbers(column) || length(unique(column)) * min_samples_per_code > length(column)
    )
    if (is_measurement) column else as_sorted_factor(column)
  })
}

inform_covariates <- function(columns) {
  if (length(columns) == 0) return()
  level_counts <- vapply(columns, nlevels, 0L)
  kinds <- ifelse(level_counts > 0, paste("levels:", level_counts), "numeric")
  kinds <- sprintf("%s (%s)", names(columns), kinds)
  inform("covariate", "Adjusting for {kinds}.")
}

# The `labels` of the columns from read_covariates(), and the `scales` of the numeric ones: a mean
# and a standard deviation in each column.
make_covariate_encoding <- function(columns) {
  make_labels <- function(column, name) {
    if (is.factor(column)) paste0(name, "=", levels(column)) else name
  }
  labels <- as.character(unlist(Map(make_labels, columns, names(columns))))
  max_count <- min(max_covariate_column_count, 0.75 * max(lengths(columns), 0))
  if (length(labels) > max_count) {
    abort("size", "The covariates {format_values(names(columns))} have {length(labels)} levels in
                   all, and these samples allow up to {floor(max_count)}.")
  }
  compute_scale <- function(column) c(mean(column), compute_sd_or_one(column))
  scales <- vapply(Filter(is.numeric, columns), compute_scale, numeric(2))
  colnames(scales) <- make_covariate_scale_names(colnames(scales))
  list(labels = labels, scales = scales)
}

# Their names in a model's `input.mean` and `input.sd`.
make_covariate_scale_names <- function(covariates) sprintf("covariate.%s", covariates)

get_covariate_names <- function(labels) sub("(?s)=.*", "", labels, perl = TRUE)

# Samples x labels. A sample without a value, or with a new level, has 0 in all of its covariate's.
encode_covariates <- function(samples, encoding) {
  labels <- as.character(encoding$labels)
  covariates <- get_covariate_names(labels)
  values <- matrix(0, nrow(samples), length(labels))
  for (name in unique(covariates)) {
    column <- get_sample_column(samples, name)
    if (all(is.na(column))) next
    indices <- which(covariates == name & labels != name)
    values[, indices] <- outer(label_levels(column, name), labels[indices], "==")
    if (name %in% labels) values[, labels == name] <- scale_covariate(column, name, encoding$scales)
  }
  replace(values, !is.finite(values), 0)
}

label_levels <- function(column, name) paste0(name, "=", as_level_labels(column))

scale_covariate <- function(column, name, scales) {
  if (!is.numeric(column)) {
    abort("covariate", "The models take {format_values(name)} as a number, but the samples have
                        {format_values(unique(column))}.")
  }
  scale <- scales[, make_covariate_scale_names(name)]
  (column - scale[1]) / scale[2]
}

# Reports the samples that encode_covariates() gives the average.
inform_averaged_covariates <- function(samples, labels) {
  for (name in unique(get_covariate_names(labels))) {
    column <- get_sample_column(samples, name)
    if (is.null(column)) {
      inform("covariate", "The samples have no {format_values(name)}, so the predictions are for
                           its average in training.")
      next
    }
    is_known <- if (name %in% labels) is.finite(column) else label_levels(column, name) %in% labels
    if (!all(is_known)) {
      inform("covariate", "In {sum(!is_known)} sample{?s}, {format_values(name)} is missing or new
                           ({format_values(unique(column[!is_known]))}), so the predictions are for
                           its average in training.")
    }
  }
}
