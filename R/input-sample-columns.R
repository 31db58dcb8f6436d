# Reads columns of `samples`, the `data` of a converted sample table.

get_minute_of_day <- function(samples) floor(60 * samples$hour + samples$min) %% minutes_per_day

# Hour 24 belongs to the next day.
get_sample_dates <- function(samples) {
  carry <- (60 * samples$hour + samples$min) %/% minutes_per_day
  .Date(calendar_to_days(samples$year, samples$month, samples$day) + carry)
}

get_sample_sites <- function(samples) {
  if (is.null(samples[["site"]])) character(nrow(samples)) else samples[["site"]]
}

# A column as a plain vector, or NULL. The table's `day` is the day of the month, so the date
# replaces it.
get_sample_column <- function(samples, name) {
  dates <- if (name == "day") get_sample_dates(samples)
  if (length(dates) && !anyNA(dates)) return(format(dates))
  column <- samples[[name]]
  if (is.list(column) || NCOL(column) > 1) {
    abort("column", "The column {format_values(name)} must have one value for each sample.")
  }
  if (is.numeric(column)) as.double(column) else column
}

# As get_sample_column(), for a column that training requires.
get_complete_column <- function(samples, name) {
  column <- get_sample_column(samples, name)
  if (is.null(column)) {
    abort("column", "The sample table has no column {format_values(name)}. It has
                     {format_values(names(samples), 30)}.")
  }
  rows <- which(if (is.numeric(column)) !is.finite(column) else is.na(as_level_labels(column)))
  if (length(rows)) {
    abort("value", "The samples' {format_values(name)} is missing in row
                    {format_row_numbers(rows)}.")
  }
  column
}

as_level_labels <- function(x) if (is.numeric(x)) as_identifiers(x) else as_labels(as.character(x))

as_sorted_factor <- function(x) {
  labels <- as_level_labels(x)
  factor(labels, unique(labels[order(x, method = "radix")]))
}
