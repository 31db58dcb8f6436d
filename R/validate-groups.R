# The groups of samples that are held out or drawn together.

# A factor with each sample's group. The levels are in order, whatever the locale.
group_samples <- function(data, by) {
  samples <- data$attribute$data
  is_labels <- length(by) == nrow(samples) && length(by) > 1 && is.atomic(by)
  columns <- if (is_labels) list(by = by) else get_grouping_columns(data, by)
  for (name in names(Filter(anyNA, columns))) {
    abort("group", "Samples cannot be grouped by {format_values(name)}, which is missing in
                    row {format_row_numbers(which(is.na(columns[[name]])))}.")
  }
  group <- data.table::frankv(columns, ties.method = "dense")
  if (max(group) == 1) abort("group", "All samples are in one group. Choose another {.arg by}.")
  first_rows <- match(seq_len(max(group)), group)
  labels <- do.call(
    paste, unname(lapply(columns, function(column) as.character(column[first_rows])))
  )
  factor(group, labels = make.unique(labels))
}

get_grouping_columns <- function(data, by) {
  samples <- data$attribute$data
  # The sample table's `day` is the day of the month, which does not identify a date.
  samples$day <- label_days(samples, merge_sampling_rounds(samples, data$aligned$day))
  if (is.null(samples[["sample"]])) samples$sample <- seq_len(nrow(samples))
  known <- names(Filter(function(column) is.atomic(column) && is.null(dim(column)), samples))
  if (!is.character(by) || length(by) == 0 || !all(by %in% known)) {
    expected <- paste("a label for each sample, or among the columns", format_values(known, 30))
    abort_invalid_argument(by, "by", expected)
  }
  as.list(samples)[by]
}

# Renumbers the days so that a sampling round which crosses midnight is one: two days at a site,
# under 12 hours apart, whose samples span no more than 25 hours.
merge_sampling_rounds <- function(samples, day) {
  first <- tapply(samples$time, day, min)
  last <- tapply(samples$time, day, max)
  site <- get_sample_sites(samples)[match(seq_along(first), day)]
  is_continued <- logical(length(first))
  for (index in seq_along(first)[-1]) {
    is_continued[index] <- !is_continued[index - 1] && site[index] == site[index - 1] &&
      first[index] - last[index - 1] < 12 * 60 && last[index] - first[index - 1] <= 25 * 60
  }
  cumsum(!is_continued)[day]
}

# The numbered days as a factor, labelled by site and date where those are known.
label_days <- function(samples, day) {
  rows <- order(samples$time)
  first_rows <- samples[rows[match(seq_len(max(day)), day[rows])], , drop = FALSE]
  dates <- format(get_sample_dates(first_rows))
  if (anyNA(dates)) dates <- paste("day", seq_along(dates))
  factor(day, labels = make.unique(trimws(paste(first_rows[["site"]], dates))))
}

describe_grouping <- function(by, groups) {
  if (length(by) == length(groups)) "the given labels" else paste(by, collapse = " and ")
}
