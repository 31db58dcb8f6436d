#' The default grid of the parameter search
#'
#' Edit it, and pass it to [make.recipe()] as `init.data`. Every combination is tried on both sides
#' of the threshold, up to 100 million points. Values beyond the bounds of training are clamped.
#'
#' | Axis | Meaning | Default |
#' |---|---|---|
#' | `env.<e>.period` | The memory window: minutes of weather that count | 10 minutes to 3 days |
#' | `env.<e>.amplitude` | Log steepness: low follows the dose, high is a switch | -2, 0 and 3 |
#' | `env.<e>.threshold` | In the factor's own units | Five quantiles |
#' | `gate.<e>.phase` | The minute of the day at which the gate is widest open | Every hour |
#' | `gate.<e>.amplitude` | Log steepness: low is a cosine, high is a rectangle | -5 and 5 |
#' | `gate.<e>.threshold` | `cos(pi * hours / 24)` keeps the gate open for `hours` | 4 to 24 hours |
#'
#' In a seasonal study, training's default periods go on doubling, up to a quarter of the samples'
#' span or 192 days. That is a study with daily weather, or with samples within four hours of the
#' day or in nine months of the year. A long memory is significant only if years differ in their
#' weather.
#'
#' Samples with less weather before them than the longest period are left out. So the default
#' periods are shortened to keep nine tenths of the samples, with a message. A study that samples
#' through the day loses no sample to periods beyond three days.
#'
#' @param weather The [weather][convert.weather].
#' @param envs The factors. All by default.
#' @param time.step As in [make.recipe()].
#' @returns A list of numeric vectors, six for each factor.
#' @concept time lag
#' @concept seasonal expression
#' @concept vernalization
#' @examples
#' grid <- make.grid(example.data()$weather, "temperature")
#' grid$env.temperature.period <- c(60, 360, 1440)
#' make.recipe("temperature", init.data = grid)
#' @export
make.grid <- function(weather, envs = NULL, time.step = NULL) {
  weather <- convert.weather(weather, envs)
  time.step <- if (is.null(time.step)) choose_time_step(weather) else check_time_step(time.step)
  build_default_grid(weather$data[weather$entries], time.step, max(default_periods))
}

default_periods <- c(10, 30, 90, 270, 720, 1440, 4320)
seasonal_periods <- 4320 * 2^(1:6)
max_grid_points <- 1e8

# The smallest multiple of the weather's step that is at least 10 minutes.
choose_time_step <- function(weather) {
  as.integer(ceiling(10 / weather$data.step) * weather$data.step)
}

build_default_grid <- function(series, time.step, max_period) {
  periods <- c(default_periods, if (max_period > max(default_periods)) seasonal_periods)
  period_steps <- pmin(round(periods / time.step), max_period %/% time.step)
  build_axes <- function(values) {
    list(
      env.period = unique(pmax(period_steps, 1)) * time.step, env.amplitude = c(-2, 0, 3),
      env.threshold = choose_thresholds(values), gate.phase = seq(0, 1380, 60),
      gate.amplitude = c(-5, 5), gate.threshold = cos(pi * seq(4, 24, 4) / 24)
    )[param_base_names]
  }
  axes <- unlist(lapply(series, build_axes), recursive = FALSE)
  stats::setNames(axes, make_param_names(names(series)))
}

choose_thresholds <- function(values) {
  values <- values[!is.na(values)]
  if (length(values) == 0) return(0)
  minimum <- min(values)
  above_minimum <- values[values > minimum]
  # Radiation and precipitation are at their minimum for much of the time.
  thresholds <- if (length(above_minimum) < 0.8 * length(values)) {
    c(minimum, stats::quantile(above_minimum, 1:4 / 5, names = FALSE))
  } else {
    stats::quantile(values, seq(0.1, 0.9, 0.2), names = FALSE)
  }
  unique(thresholds[!is.na(thresholds)])
}

# The longest period that the sampling design supports. Only a seasonal study can tell a memory of
# weeks from the age and the season, and it must span that memory several times.
compute_supported_period <- function(samples, time.step) {
  month_count <- length(unique(samples$time %/% (365.25 / 12 * minutes_per_day) %% 12))
  has_one_time_of_day <- is_one_time_of_day(get_minute_of_day(samples))
  is_seasonal <- month_count >= 9 || has_one_time_of_day || time.step >= minutes_per_day
  days <- diff(range(samples$time)) %/% (4 * minutes_per_day)
  max(default_periods, if (is_seasonal) min(days * minutes_per_day, max(seasonal_periods)))
}

# The default grid's longest period, which fits the weather before nine tenths of the samples.
# Beyond three days it costs no further sample, unless the study is designed for a long memory.
# `data` is from make_training_data().
choose_max_period <- function(data) {
  if (!is.null(data$max_period)) return(data$max_period)
  supported_period <- compute_supported_period(data$attribute$data, data$recipe$time.step)
  lookback <- compute_lookback(data$aligned, data$recipe$time.step)
  lookback <- sort(lookback[lookback > 0])
  max_period <- min(supported_period, lookback[length(lookback) %/% 10 + 1], na.rm = TRUE)
  if (is_long_memory_design(data)) return(max_period)
  min(max_period, lookback[lookback >= max(default_periods)])
}

# Whether the weather is daily, or most sampling days have one time of day.
is_long_memory_design <- function(data) {
  is_single_time <- tapply(data$aligned$clock, data$aligned$day, is_one_time_of_day)
  data$recipe$time.step >= minutes_per_day || mean(is_single_time) > 0.5
}

is_one_time_of_day <- function(minutes) diff(range(minutes)) <= 240

get_grid_periods <- function(axes) unlist(lapply(axes, `[[`, "env.period"))

# Validates a grid, and returns a list of axes, named by parameter, for each of `envs`.
check_grid <- function(grid, envs) {
  if (!is.list(grid)) abort_invalid_argument(grid, "init.data", "a grid like that of make.grid()")
  absent <- setdiff(make_param_names(envs), names(grid))
  if (length(absent)) abort("grid", "The grid has no axis {format_values(absent)}.")
  check_axis <- function(name) {
    values <- grid[[name]]
    if (!is.numeric(values) || length(values) == 0 || !all(is.finite(values))) {
      abort("grid", "The grid's {format_values(name)} must be finite numbers, not
                     {describe_value(values)}.")
    }
    unique(as.double(values))
  }
  axes <- lapply(envs, function(env) {
    stats::setNames(lapply(make_param_names(env), check_axis), param_base_names)
  })
  point_count <- 2 * sum(vapply(axes, function(factor_axes) prod(lengths(factor_axes)), 0))
  if (point_count > max_grid_points) {
    abort("grid", "The grid has {format(point_count, big.mark = ',')} points, and FIT searches up to
                   100 million. Use fewer values: the optim stage finds those in between.")
  }
  axes
}
