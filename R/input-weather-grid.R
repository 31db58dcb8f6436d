# Resamples each site's weather to a regular time series. A `series` is one site's data frame.

regularise_weather <- function(weather, data.step, max.gap, average.repeats) {
  factors <- weather$entries
  site_series <- split_by_site(drop_rows_without_time(weather$data, factors))
  sorted <- lapply(site_series, sort_and_deduplicate, factors, weather$zone, average.repeats)
  if (!all(vapply(sorted, is_regular_series, NA))) check_no_outlying_times(weather)
  steps <- vapply(sorted, infer_time_step, 0)
  step <- if (is.null(data.step)) min(steps) else data.step
  check_grid_size(sorted, step, weather$zone)
  grids <- Map(resample_series, sorted, steps, MoreArgs = list(factors, step, max.gap))

  weather$data <- `attr<-`(bind_series(lapply(grids, `[[`, "series")), "zone", weather$zone)
  weather$data.step <- as.integer(step)
  averaged <- sum(unlist(lapply(sorted, attr, "averaged")))
  inform_resampling(weather, sum(vapply(site_series, nrow, 0L)), grids, averaged)
  weather
}

time_column_hint <- "If a column has the time of day, name it with {.code columns = c(time = )}."

check_no_outlying_times <- function(weather) {
  data <- weather$data[intersect(c("time", "site"), names(weather$data))]
  if (diff(compute_range(data$time)) <= min_outlier_gap) return()
  data$row <- seq_len(nrow(data))
  for (series in split_by_site(data)) {
    limits <- find_inlier_range(sort(series$time))
    outliers <- series[which(series$time < limits[1] | series$time > limits[2]), ]
    if (nrow(outliers) == 0) next
    abort("time", c(
      "Row {outliers$row[1]} of the weather is at {describe_time(outliers$time[1], weather$zone)},
       but the rest runs from {paste(describe_time(limits, weather$zone), collapse = ' to ')}.",
      "Correct its time, or remove the row."
    ))
  }
}

# A year, in minutes.
min_outlier_gap <- 366 * 24 * 60

# A mistyped year would stretch the grid over decades. The sorted times on one side of the longest
# gap are outliers if they are at most 1% of all, and the gap is over twice the span of the rest.
find_inlier_range <- function(time) {
  if (length(time) < 3) return(c(-Inf, Inf))
  gaps <- diff(time)
  is_before <- seq_along(time) <= which.max(gaps)
  inliers <- time[is_before == (mean(is_before) > 0.5)]
  has_outliers <- length(time) - length(inliers) <= max(length(time) / 100, 1) &&
    max(gaps) > max(min_outlier_gap, 2 * diff(range(inliers)))
  range(if (has_outliers) inliers else time)
}

subset_rows <- function(data, rows) list2DF(lapply(data, `[`, rows))

bind_series <- function(site_series) {
  if (length(site_series) == 1) return(site_series[[1]])
  data.table::setDF(data.table::rbindlist(site_series))
}

has_values <- function(data, factors) Reduce(`|`, lapply(data[factors], Negate(is.na)))

# A row with values needs a time and a site. An empty row does not.
drop_rows_without_time <- function(data, factors) {
  keys <- setdiff(names(data), factors)
  if (!anyNA(data[keys], recursive = TRUE)) return(data)
  rows <- which(has_values(data, factors))
  for (key in keys) check_no_missing(data[[key]][rows], paste("weather's", key), rows)
  subset_rows(data, rows)
}

split_by_site <- function(data) {
  site <- data[["site"]]
  if (is.null(site)) return(list(data))
  rows <- split(seq_along(site), factor(site, sort(unique(site), method = "radix")))
  lapply(rows, subset_rows, data = data)
}

is_regular <- function(time) {
  step <- time[2] - time[1]
  isTRUE(step >= 1 && step %% 1 == 0) && is_evenly_spaced(time)
}

is_regular_series <- function(series) isTRUE(attr(series, "is_regular"))

# The series in order of time, with one row for each minute that has any.
sort_and_deduplicate <- function(series, factors, zone, average.repeats) {
  if (is_regular(series$time)) return(`attr<-`(series, "is_regular", TRUE))
  if (is.unsorted(series$time)) series <- subset_rows(series, order(series$time))
  if (is_regular(series$time)) return(`attr<-`(series, "is_regular", TRUE))
  series <- subset_rows(series, has_values(series, factors))
  if (!average.repeats) check_duplicate_times(series, factors, zone)
  if (is.null(zone) && isTRUE(stats::median(diff(unique(series$time))) < 1)) {
    abort("time", c(
      "A numeric {.field time} counts minutes, but the weather's rises by less than 1 a row.",
      excel_date_hint
    ))
  }
  series$time <- floor(series$time + 0.5)
  first <- c(TRUE, diff(series$time) > 0)
  if (sum(first) < 2) {
    abort("input", c(
      "The weather needs values at two times or more.",
      if (length(series[["site"]])) "Site {format_values(series$site[1])} has only one.",
      if (length(first) > 1) time_column_hint
    ))
  }
  if (all(first)) return(series)
  means <- lapply(series[factors], compute_group_means, cumsum(first))
  structure(replace(subset_rows(series, first), factors, means), averaged = sum(!first))
}

compute_group_means <- function(x, group) {
  totals <- unname(rowsum(cbind(x, !is.na(x)), group, reorder = FALSE, na.rm = TRUE))
  ifelse(totals[, 2] > 0, totals[, 1] / totals[, 2], NA)
}

# Two readings may coincide now and then, but not at one time after another.
check_duplicate_times <- function(series, factors, zone) {
  if (!is.unsorted(series$time, strictly = TRUE)) return()
  for (factor in factors) {
    observed <- subset_rows(series[c("time", factor)], !is.na(series[[factor]]))
    rows <- which(diff(observed$time) == 0 & diff(observed[[factor]]) != 0)
    row <- rows[match(1, diff(data.table::rleid(observed$time)[rows]))]
    if (!is.na(row)) {
      abort("repeated_time", c(
        "{format_values(factor)} is both {observed[[factor]][row]} and
         {observed[[factor]][row + 1]} at {describe_time(observed$time[row], zone)}.",
        "For separate series, name their column with {.code columns = c(site = )}. Otherwise give
         {.arg tz} if daylight saving time ended, or set {.code average.repeats = TRUE}.",
        if (!is.null(zone) && to_local(observed$time[row], zone) %% minutes_per_day == 0) {
          time_column_hint
        }
      ))
    }
  }
}

infer_time_step <- function(series) {
  time <- if (is_regular_series(series)) series$time[1:2] else series$time
  step <- compute_mode(diff(time))
  if (step > max_time_step) {
    abort("time", "The weather's rows are {format(step)} minutes apart, which is more than a week.")
  }
  step
}

check_grid_size <- function(site_series, step, zone) {
  spans <- vapply(site_series, function(series) series$time[nrow(series)] - series$time[1], 0)
  row_count <- sum(spans %/% step + 1)
  if (row_count > max_weather_rows) {
    abort_row_limit(site_series[[which.max(spans)]]$time, step, zone)
  }
  check_memory(
    row_count * (100 + 20 * ncol(site_series[[1]])), sprintf("Weather of %.0f rows", row_count),
    "Choose fewer factors with `entries`, or raise `data.step`."
  )
}

abort_row_limit <- function(time, step, zone, gap = which.max(diff(time))) {
  abort("size", c(
    "At {step} min a row, the weather would exceed {format(max_weather_rows / 1e6)} million rows.
     Its longest gap is from {describe_time(time[gap], zone)} to
     {describe_time(time[gap + 1], zone)}.",
    "Correct a mistyped time, give each season a {.field site}, or raise {.arg data.step}."
  ))
}

# A daily value summarises its day. On a finer grid it holds through the next day, so that no sample
# reads it before its day has ended.
delay_daily_values <- function(series, source_step, step) {
  offsets <- source_step + seq(0, source_step - 1, step)
  delayed <- subset_rows(series, rep(seq_len(nrow(series)), each = length(offsets)))
  delayed$time <- delayed$time + offsets
  subset_rows(delayed, delayed$time > c(-Inf, utils::head(cummax(delayed$time), -1)))
}

# The `series` on the grid, whether its times `moved`, how many values were `filled` in, and the
# minutes after a grid point of each reading that was `omitted`.
resample_series <- function(series, source_step, factors, step, max.gap) {
  if (source_step == minutes_per_day && step < source_step) {
    series <- delay_daily_values(series, source_step, step)
    source_step <- step
  }
  time <- series$time
  is_unchanged <- is_regular_series(series) && source_step == step
  series <- list2DF(as.list(series)[names(series)])
  if (is_unchanged && !anyNA(series[factors], recursive = TRUE)) {
    return(list(series = series, moved = FALSE, filled = 0))
  }
  # The grid passes through as many of the readings as it can.
  start <- time[1] + compute_mode((time - time[1]) %% step)
  grid <- start + step * (0:((time[length(time)] - start) %/% step))
  on_grid <- which((time - start) %% step == 0)
  omitted <- (time[-on_grid] - start) %% step
  reading <- replace(rep(NA_integer_, length(grid)), (time[on_grid] - start) / step + 1, on_grid)
  gridded <- subset_rows(series, reading)
  gridded$time <- grid
  if (!is.null(series[["site"]])) gridded$site <- series[["site"]][1]
  filled <- 0
  for (factor in factors) {
    missing_rows <- which(is.na(gridded[[factor]]))
    max_span <- source_step + max.gap
    values <- interpolate_series(series[[factor]], time, grid[missing_rows], max_span)
    gridded[[factor]][missing_rows] <- values
    filled <- filled + sum(!is.na(values))
  }
  list(series = gridded, moved = !identical(grid, time), filled = filled, omitted = omitted)
}

# Linear between the readings on either side, if they are at most `max_span` apart; otherwise NA.
interpolate_series <- function(values, time, at, max_span) {
  if (anyNA(values)) {
    time <- time[!is.na(values)]
    values <- values[!is.na(values)]
  }
  left <- findInterval(at, time)
  left[left == 0] <- NA
  span <- time[left + 1] - time[left]
  fraction <- ifelse(span <= max_span, (at - time[left]) / span, NA)
  values[left] + fraction * (values[left + 1] - values[left])
}

inform_resampling <- function(weather, rows, grids, averaged) {
  moved <- any(vapply(grids, `[[`, NA, "moved")) || rows != nrow(weather$data)
  filled <- as.integer(sum(vapply(grids, `[[`, 0, "filled")))
  if (!moved && filled == 0) return()
  missing_count <- sum(is.na(weather$data[weather$entries]))
  steps <- c(
    if (moved) "put {rows} rows on a grid of {nrow(weather$data)}, every {weather$data.step} min",
    if (averaged > 0) "averaged {averaged} row{?s} with another of the same minute",
    if (filled > 0) "interpolated {filled} value{?s}",
    if (missing_count > 0) "left {missing_count} missing, at the ends or in gaps too long to fill"
  )
  omitted <- unlist(lapply(grids, `[[`, "omitted"))
  inform("weather", c(
    paste0("Weather: ", paste(steps, collapse = "; "), "."),
    if (length(omitted)) {
      "Dropped {length(omitted)} reading{?s} between the grid's times. To keep all, pass
       {.code data.step = {compute_common_divisor(c(weather$data.step, unique(omitted)))}}."
    }
  ))
}
