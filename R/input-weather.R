#' @rdname convert.weather
#' @format `weather.entries` names the six factors of Iwayama et al. (2017).
#' @export
weather.entries <- c("wind", "temperature", "humidity", "atmosphere", "precipitation", "radiation")

#' Prepare weather data from a logger or a weather station
#'
#' Checks a table with a row for each time, and puts it on an even grid. [load.weather()] reads one
#' from a file. The result behaves [like a table][FIT_weather].
#'
#' Times are given as in [convert.attribute()]. A `site` column gives each field, year or chamber
#' its own series. Rows may come in any order. Uneven weather is interpolated linearly onto a grid
#' of up to 20 million rows, with a message. A few rows that lie years from the rest are an error.
#'
#' @param data,columns,tz,date.order,format,missing As in [convert.attribute()].
#' @param entries The factors to keep, by a column's name in any letter case or a unique prefix.
#'   Names rename them, as in `c(temperature = "Temp")`, and then any unique part matches. By
#'   default, all numeric columns but times, identifiers, coordinates and quality flags.
#' @param max.gap The longest gap to interpolate, in minutes. Longer ones are `NA`.
#' @param data.step The grid's spacing in minutes. By default the most common one, at the most
#'   finely recorded site. On a finer grid a daily value holds through the following day, so that no
#'   sample reads it early.
#' @param average.repeats Whether to average a run of times that each have several values. That
#'   suggests two series or a change of clocks, and is otherwise an error. Isolated repeats are
#'   always averaged.
#' @returns A list of class `FIT_weather`: `data` (the factors, `time` in minutes and any `site`),
#'   the factors' names as `entries`, `data.step`, and `startDate` and `zone` as in
#'   [convert.attribute()].
#' @concept meteorological data
#' @concept missing values
#' @order 1
#' @examples
#' logger <- data.frame(
#'   Date = "13/06/2024",
#'   Time = c("09:00", "09:10", "09:20", "09:30", "09:50"),
#'   Temp.C = c(21.0, 21.3, 21.6, -999, 22.4)
#' )
#' convert.weather(logger, c(temperature = "temp"), missing = -999)$data
#' @export
convert.weather <- function(data, entries = NULL, columns = NULL, tz = NULL, date.order = NULL,
                            format = NULL, missing = NULL, max.gap = 180, data.step = NULL,
                            average.repeats = FALSE) {
  check_number(max.gap, "max.gap", min = 0)
  check_flag(average.repeats, "average.repeats")
  if (!is.null(data.step)) check_number(data.step, "data.step", 1, max_time_step, whole = TRUE)
  options <- list(tz = tz, date.order = date.order, format = format)
  if (inherits(data, "FIT_weather")) {
    check_no_parse_options(c(options, list(columns = columns, missing = missing)))
    weather <- select_factors(data, entries)
    if (is.null(data.step) || data.step == weather$data.step) return(weather)
    # Its gaps were filled at the first conversion, and only the spacing is to change.
    max.gap <- 0
  } else {
    weather <- parse_weather(data, entries, columns, options, missing)
  }
  regularise_weather(weather, data.step, max.gap, average.repeats)
}

parse_weather <- function(data, entries, columns, options, missing) {
  # A column that `entries` names in full is a factor, whatever role its name suggests.
  is_entry <- colnames(as_table(data, "weather")) %in% setdiff(entries, c("time", "site"))
  options$factor_indices <- which(is_entry)
  table <- parse_table(data, "weather", columns, options, is_series = TRUE)
  data <- table$data
  roles <- table$roles[!names(table$roles) %in% c("sample", "age", "type", "planting")]
  indices <- if (is.null(entries)) {
    detect_factor_columns(data, roles, missing)
  } else {
    find_entries(entries, replace(names(data), roles[names(roles) %in% c("elapsed", "date")], ""))
  }
  factors <- lapply(indices, function(i) as_measurements(data[[i]], names(data)[i], missing))
  role_columns <- get_role_columns(data, roles)
  keys <- list(time = table$time)
  if (!is.null(role_columns$site)) keys$site <- as_labels(role_columns$site)
  if (is.character(role_columns$site)) warn_similar_labels(unique(keys$site), "site")
  unused <- if (is.null(entries)) setdiff(seq_along(data), c(roles, indices))
  inform_roles("Weather", data, roles, unused, indices)
  start <- if (is.null(table$zone)) infer_calendar_offset(role_columns, table$time) else 0
  structure(
    list(
      data = list2DF(c(factors, keys)), entries = names(factors), data.step = NA_integer_,
      startDate = as_date_time(start), zone = table$zone
    ),
    class = "FIT_weather"
  )
}

# The index of each entry among `column_names`, named by its factor.
find_entries <- function(entries, column_names) {
  if (!is.character(entries) || length(entries) == 0 || anyNA(entries)) {
    abort_invalid_argument(entries, "entries", "the names of weather factors")
  }
  is_renamed <- nzchar(methods::allNames(entries))
  factors <- ifelse(is_renamed, names(entries), entries)
  if (anyDuplicated(c("time", "site", factors))) {
    abort_invalid_argument(entries, "entries", "distinct factors other than \"time\" and \"site\"")
  }
  available <- which(nzchar(column_names))
  indices <- mapply(find_column, entries, list(column_names[available]), is_renamed)
  stats::setNames(available[indices], factors)
}

# Names of columns that describe the station or the quality of a reading.
metadata_column_pattern <- paste0(
  "^(|#|id|station|stn|lat|long?|time ?zone|(latitude|longitude|elevation|serial)\\b.*)$|[ ._]id$|",
  "(?<![a-z])(flags?|quality|qc|qn)(?![a-z])|\u54c1\u8cea\u60c5\u5831|\u5747\u8cea\u756a\u53f7"
)

# The indices of the columns that are weather factors by default, named by their factors.
detect_factor_columns <- function(data, roles, missing) {
  column_names <- declare_utf8(names(data))
  is_factor <- function(index) {
    x <- data[[index]]
    if (tolower(column_names[index]) %in% weather.entries) {
      return(is.character(x) || is_mostly_numeric(x, missing))
    }
    is_mostly_numeric(x, missing) && !is_row_number_column(x, column_names[index]) &&
      !(is.numeric(x) && infer_time_type(x) != "number")
  }
  indices <- setdiff(which(!matches_pattern(metadata_column_pattern, column_names)), roles)
  indices <- Filter(is_factor, indices)
  if (length(indices) == 0) {
    abort("column", "The weather has no numeric factor among {format_values(names(data), 20)}.")
  }
  factors <- names(data)[indices]
  factors <- ifelse(tolower(factors) %in% weather.entries, tolower(factors), factors)
  repeated <- unique(factors[duplicated(factors) | factors %in% c("time", "site")])
  if (length(repeated)) {
    abort("column", "The weather has several columns {format_values(repeated)}. Choose others with
                     {.arg entries}, or name all {length(data)} columns in {.arg header}.")
  }
  stats::setNames(indices, factors)
}

# "NO" may also be nitric oxide, so the values must count upwards, apart from restarts. Under any
# other name, they must do so for `min_counter_length` rows without exception.
is_row_number_column <- function(x, column_name) {
  numbers <- parse_numbers(as.character(utils::head(x, 1000)))
  steps <- diff(numbers)
  if (!are_whole_numbers(numbers)) return(FALSE)
  if (length(numbers) >= min_counter_length && all(steps %in% 1)) return(TRUE)
  names <- c("no", "x", "v1", "index", "row", "record", "recno", "n")
  normalise_column_name(column_name) %in% names && !isTRUE(mean(steps > 0, na.rm = TRUE) < 0.75)
}

min_counter_length <- 500

# Text that is mostly numbers counts, so that an invalid value is reported and no factor is lost.
is_mostly_numeric <- function(x, missing) {
  if (is.numeric(x)) return(!anyNA(x) || !all(is.na(x)))
  if (!is.character(x) && !is.factor(x)) return(FALSE)
  text <- as_clean_character(sample_column(x, 500), missing)
  isTRUE(mean(infer_cell_types(text) == "number", na.rm = TRUE) > 0.5)
}

select_factors <- function(weather, entries) {
  if (is.null(entries)) return(weather)
  indices <- find_entries(entries, weather$entries)
  keys <- weather$data[setdiff(names(weather$data), weather$entries)]
  factors <- stats::setNames(as.list(weather$data)[weather$entries[indices]], names(indices))
  weather$data <- structure(list2DF(c(factors, keys)), zone = weather$zone)
  weather$entries <- names(indices)
  weather
}

# The weather for the factors `envs` of a model or a recipe, which never match by prefix. A table's
# other columns are not read, so they cannot cause an error.
as_weather <- function(weather, envs) {
  if (inherits(weather, "FIT_weather")) return(weather)
  check_has_factors(envs, colnames(as_table(weather, "weather")), tolower)
  convert.weather(weather, envs)
}

check_has_factors <- function(envs, available, normalise = identity) {
  absent <- envs[!normalise(envs) %in% normalise(available)]
  if (length(absent)) {
    abort("factor", c(
      "The weather has no {format_values(absent)}. It has {format_values(available, 20)}.",
      "To use one of these instead, rename it with the {.arg entries} of {.fn convert.weather}."
    ))
  }
}
