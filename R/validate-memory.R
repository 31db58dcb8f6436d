# Refuses repeated training whose results would exhaust the memory. `data` is from
# make_training_data(). Each run's own training is checked when it starts.

check_resampling_memory <- function(data, run_count) {
  check_memory(
    run_count * (1000 * ncol(data$expression) + 24 * nrow(data$expression)),
    sprintf("Resampling %d genes in %.0f runs", ncol(data$expression), run_count),
    "Use fewer `runs`, or fewer genes at a time."
  )
}

# `datasets` has the data of each recipe.
check_validation_memory <- function(datasets, fold_count) {
  size <- dim(datasets[[1]]$expression)
  check_table_memory(
    "Cross-validating", size[2], size[1], 112 + 40 * length(datasets),
    length(datasets) * fold_count * (4 * size[1] + 1e4),
    "Use fewer `folds` or recipes, or fewer genes at a time."
  )
}

# Each run keeps its surrogate weather.
check_placebo_memory <- function(data, run_count) {
  reading_count <- sum(as.double(lengths(data$aligned$series)))
  check_memory(
    reading_count * (100 + 16 * run_count) + 200 * run_count * ncol(data$expression),
    sprintf("A placebo test of %.0f runs", run_count), "Use fewer `runs` or weather factors."
  )
}
