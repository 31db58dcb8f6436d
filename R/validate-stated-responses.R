# The responses that a user states for test.terms(), and their values at the samples.

# Each is a fixed effect of every gene's model, whose time grows with the cube of its columns.
max_stated_response_count <- 50

# A data frame of `name`, `env`, `period`, `threshold` and `side`, of which the last two may be NA.
# `weather` is converted, or NULL.
check_stated_responses <- function(responses, weather) {
  if (is.null(responses)) responses <- data.frame(env = character(), period = numeric())
  if (!is.data.frame(responses) || !all(c("env", "period") %in% names(responses))) {
    abort_invalid_argument(responses, "responses", "a data frame with `env` and `period`")
  }
  columns <- c("name", "env", "period", "threshold", "side")
  for (name in names(responses)) check_choice(name, "names(responses)", columns)
  if (nrow(responses) > max_stated_response_count) {
    abort("size", "{.arg responses} has {nrow(responses)} rows, and FIT takes up to
                   {max_stated_response_count}.")
  }
  if (nrow(responses) && is.null(weather)) {
    abort("factor", "{.arg responses} needs weather, and the study has none.")
  }
  responses <- as.data.frame(responses)
  responses[setdiff(columns, names(responses))] <- list(rep(NA, nrow(responses)))
  text_columns <- c("name", "env", "side")
  responses[text_columns] <- lapply(responses[text_columns], as.character)
  responses$name <- data.table::fcoalesce(responses$name, responses$env)
  responses$side[!is.na(responses$threshold) & is.na(responses$side)] <- "above"
  for (row in seq_len(nrow(responses))) check_stated_response(responses[row, ], row, weather)
  if (anyDuplicated(c(responses$name, reserved_term_names, ""))) {
    abort("argument", "Each response needs its own {.field name}, other than
                       {format_values(reserved_term_names)}. They are
                       {format_values(responses$name)}.")
  }
  responses[columns]
}

check_stated_response <- function(response, row, weather) {
  name_cell <- function(column) sprintf("responses$%s[%d]", column, row)
  check_choice(response$env, name_cell("env"), weather$entries)
  check_number(
    response$period, name_cell("period"), min = weather$data.step, max = max(seasonal_periods)
  )
  if (is.na(response$side)) return()
  check_choice(response$side, name_cell("side"), c("above", "below"))
  check_number(response$threshold, name_cell("threshold"), min = -1e9, max = 1e9)
}

# A vector for each of `responses`, by name: the mean of its factor over its period before each
# sample of `aligned`. Readings on the other side of a threshold count as the threshold.
compute_stated_responses <- function(responses, aligned) {
  values <- .mapply(dots = responses, MoreArgs = NULL, function(env, period, threshold, side, ...) {
    series <- aligned$series[[env]]
    if (!is.na(side)) {
      series <- if (side == "above") pmax(series - threshold, 0) else pmin(series - threshold, 0)
    }
    compute_window_means(series, aligned, period)
  })
  stats::setNames(values, responses$name)
}

# Why each response with `values` cannot be tested, by name. `columns` is from build_term_columns().
find_untestable_responses <- function(values, columns) {
  # The rounding errors of cumulative sums are no variation.
  is_constant <- vapply(values, function(x) diff(range(x)) <= 1e-8 * max(abs(x)), NA)
  reasons <- rep("the same at every sample", sum(is_constant))
  names(reasons) <- names(values)[is_constant]
  values <- lapply(values[!is_constant], as.matrix)
  columns <- c(columns, list("age x clock" = c(centre_columns(columns$age)) * columns$clock))
  for (index in seq_along(values)) {
    reasons <- c(reasons, describe_confounding(values[index], c(columns, values[-index])))
  }
  reasons
}

# Such as "temperature above 30 in the last 2 hours".
describe_stated_responses <- function(responses) {
  limits <- ifelse(is.na(responses$side), "", paste("", responses$side, responses$threshold))
  sprintf("%s%s in the last %s", responses$env, limits, describe_minutes(responses$period))
}
