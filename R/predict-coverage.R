# Finds the samples that have enough weather before them. `aligned` is from align_samples().

# The minutes of gap-free weather before each sample, in all of `envs`.
compute_lookback <- function(aligned, time.step, envs = names(aligned$series)) {
  aligned$series <- aligned$series[envs]
  compute_lookback_minutes(pack_weather(aligned, time.step), aligned$row)
}

# The factors that cover under 90% of the samples that the most complete factor covers.
find_incomplete_factors <- function(aligned, time.step) {
  if (!anyNA(aligned$series, recursive = TRUE)) return(character())
  count_covered_samples <- function(env) sum(compute_lookback(aligned, time.step, env) > 0)
  sample_counts <- vapply(names(aligned$series), count_covered_samples, 0)
  names(which(sample_counts < 0.9 * max(sample_counts)))
}

# Whether each sample `is_covered` by the `required_minutes` of weather that `max_period` needs, and
# the `cause` if some are not. It is an error if none is.
find_covered_samples <- function(aligned, max_period, time.step) {
  lookback <- compute_lookback(aligned, time.step)
  required_minutes <- max(floor(max_period / time.step + 0.5), 1) * time.step
  is_covered <- lookback >= required_minutes
  incomplete <- if (!all(is_covered)) find_incomplete_factors(aligned, time.step)
  cause <- if (length(incomplete)) paste("The gaps are mostly in", format_values(incomplete))
  if (!any(is_covered)) {
    abort("coverage", c(
      "No sample has the {required_minutes} min of gap-free weather before it that the longest
       period needs. The maximum is {max(lookback)} min.",
      if (is.null(cause)) "Check that the samples' and the weather's times agree." else "{cause}."
    ))
  }
  list(is_covered = is_covered, required_minutes = required_minutes, cause = cause)
}

# `coverage` is from find_covered_samples().
warn_uncovered_samples <- function(coverage) {
  if (all(coverage$is_covered)) return()
  warn_insufficient_weather(
    !coverage$is_covered, "left out", coverage$required_minutes, coverage$cause
  )
}

warn_insufficient_weather <- function(lacks_weather, consequence, periods, cause = NULL) {
  warn("coverage", c(
    "{sum(lacks_weather)} of {length(lacks_weather)} samples {cli::qty(sum(lacks_weather))}{?is/are}
     {consequence} ({cli::qty(sum(lacks_weather))}row{?s}
     {format_row_numbers(which(lacks_weather))}). A sample needs up to
     {format(ceiling(max(periods)), scientific = FALSE)} min of gap-free weather before it.",
    if (!is.null(cause)) "{cause}."
  ))
}
