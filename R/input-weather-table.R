#' Summarise, plot, change and join weather data
#'
#' [Converted weather][convert.weather] behaves like a table. `$` reads or sets a factor,
#' `transform()` changes or adds factors, `subset()` keeps rows, and `rbind()` joins periods or
#' sites.
#'
#' @param x,object,_data Converted weather.
#' @param ... As for a data frame.
#' @param max.gap The longest gap to interpolate, in minutes.
#' @param name,value A factor or an element of the list, and its new value.
#' @param deparse.level,row.names,optional Not used.
#' @returns `as.data.frame()`: `time`, any `site`, and the factors. Times with no zone print as UTC.
#'
#'   `summary()`: for each `factor` and `site`, the `min`, `mean`, `max`, number of `missing` rows,
#'   and `longest.gap` in minutes.
#'
#'   `plot()`: a ggplot with the gaps shaded. The others return converted weather.
#' @examples
#' weather <- convert.weather(example.data()$weather)
#' summary(weather)
#' plot(weather)
#' @name FIT_weather
NULL

#' @rdname FIT_weather
#' @export
as.data.frame.FIT_weather <- function(x, row.names = NULL, optional = FALSE, ...) {
  data <- x$data[c(setdiff(names(x$data), x$entries), x$entries)]
  if (!is.null(x$zone)) data$time <- as_date_time(data$time, zone_to_tzone(x$zone))
  data
}

#' @rdname FIT_weather
#' @export
transform.FIT_weather <- function(`_data`, ...) { # nolint: object_name_linter.
  data <- as.data.frame(`_data`)
  changes <- eval(substitute(list(...)), data, parent.frame())
  for (name in names(changes)) data <- set_weather_column(data, name, changes[[name]])
  rebuild_weather(data, `_data`)
}

#' @rdname FIT_weather
#' @export
subset.FIT_weather <- function(x, ...) {
  call <- match.call()
  call[[1]] <- subset.data.frame
  call$x <- as.data.frame(x)
  rebuild_weather(eval(call, parent.frame()), x)
}

weather_elements <- c("data", "entries", "data.step", "startDate", "zone")

#' @rdname FIT_weather
#' @export
`$.FIT_weather` <- function(x, name) { # nolint: object_name_linter.
  if (name %in% weather_elements) .subset2(x, name) else .subset2(x, "data")[[name]]
}

#' @rdname FIT_weather
#' @export
`$<-.FIT_weather` <- function(x, name, value) { # nolint: object_name_linter.
  if (!name %in% weather_elements) {
    return(rebuild_weather(set_weather_column(as.data.frame(x), name, value), x))
  }
  x[name] <- list(value)
  x
}

set_weather_column <- function(data, name, value) {
  if (!is.null(value) && !length(value) %in% c(1, nrow(data))) {
    abort_invalid_argument(value, name, paste("one value, or one for each of", nrow(data), "rows"))
  }
  data[[name]] <- value
  data
}

# Converts a table that came from `weather`. Its values and gaps were checked then, and are kept.
rebuild_weather <- function(data, weather, max.gap = 0) {
  if (is.numeric(data[["time"]])) attr(data, "zone") <- weather$zone
  entries <- setdiff(names(data), c("time", "site"))
  result <- suppressMessages(suppressWarnings(
    parse_weather(data, entries, NULL, list(), missing = NA), "FIT_site_warning"
  ))
  if (is.null(result$zone)) result$startDate <- weather$startDate
  regularise_weather(result, NULL, max.gap, average.repeats = FALSE)
}

#' @rdname FIT_weather
#' @export
rbind.FIT_weather <- function(..., max.gap = 180, deparse.level = 1) {
  check_number(max.gap, "max.gap", min = 0)
  parts <- lapply(Filter(Negate(is.null), list(...)), convert.weather)
  first <- parts[[1]]
  for (part in parts[-1]) check_can_bind(first, part)
  data <- bind_series(lapply(parts, function(part) part$data[names(first$data)]))
  starts <- unique(lapply(parts, `[[`, "startDate"))
  if (length(starts) > 1) {
    if (is.null(data[["site"]])) {
      abort("time", "The weathers count minutes from different dates. Give each a {.field site}.")
    }
    first$startDate <- as_date_time(NA_real_)
  }
  first$data <- data
  regularise_weather(first, NULL, max.gap, average.repeats = FALSE)
}

check_can_bind <- function(first, other) {
  if (!setequal(names(first$data), names(other$data))) {
    abort("column", "To be joined, weathers need the same columns, but one has
                     {format_values(names(first$data), 20)} and another
                     {format_values(names(other$data), 20)}.")
  }
  describe <- function(zone) {
    if (is.null(zone)) "counts minutes" else if (is.na(zone)) "has no zone" else "has a zone"
  }
  if (describe(first$zone) != describe(other$zone)) {
    abort("time", "One weather's time {describe(first$zone)}, but another's {describe(other$zone)}.
                   Convert both with {.arg tz}.")
  }
}

#' @rdname FIT_weather
#' @export
summary.FIT_weather <- function(object, ...) {
  summarise_factor <- function(factor, series) {
    values <- series[[factor]]
    limits <- if (all(is.na(values))) c(NA_real_, NA_real_) else compute_range(values)
    gaps <- find_gaps(values)
    as.data.frame(c(
      list(factor = factor), as.list(series[1, names(series) == "site", drop = FALSE]),
      list(
        min = limits[1], mean = mean(values, na.rm = TRUE), max = limits[2],
        missing = sum(is.na(values)),
        longest.gap = max(gaps$last - gaps$first + 1, 0) * object$data.step
      )
    ))
  }
  rows <- lapply(split_by_site(object$data), function(series) {
    lapply(object$entries, summarise_factor, series)
  })
  do.call(rbind, unlist(unname(rows), recursive = FALSE))
}

# The `first` and the `last` index of each run of NA.
find_gaps <- function(values) {
  steps <- diff(c(FALSE, is.na(values), FALSE))
  list(first = which(steps > 0), last = which(steps < 0) - 1)
}

#' @export
print.FIT_weather <- function(x, ...) {
  writeLines(c(
    sprintf("FIT weather: %d rows, every %d min", nrow(x$data), x$data.step),
    describe_axis(x$data, x$zone),
    paste("  factors:", format_values(x$entries, 10))
  ))
  invisible(x)
}
