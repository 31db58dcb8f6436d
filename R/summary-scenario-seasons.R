# The seasons of compare.scenarios(): each weather with the samples that span it.

# For each scenario, its converted `weather`, the `offset` from its times to local minutes, whether
# it `is_dated`, the day on which it was `planted`, and the range of whole `days` after that which
# the weather spans.
locate_seasons <- function(models, weathers, planted, origin, tz) {
  check_scenario_names(weathers)
  inputs <- unlist(unique(get_slot_list(get_slot_list(models, "input.mean"), "names")))
  training_offsets <- unlist(lapply(unique(get_slot_list(models, "alignment")), utils::head, 1))
  locate_season <- function(name, weather, planted, origin) {
    relay_conditions(collect_conditions(name, {
      weather <- as_scenario_weather(weather, unique(inputs), training_offsets, tz)
      locate_planting(weather, planted, origin)
    }))
  }
  names <- names(weathers)
  Map(locate_season, names, weathers, recycle_by_scenario(planted, "planted", names),
      recycle_by_scenario(origin, "origin", names))
}

check_scenario_names <- function(weathers) {
  names <- methods::allNames(weathers)
  is_list <- is.list(weathers) && !inherits(weathers, c("data.frame", "FIT_weather"))
  if (!is_list || length(weathers) == 0 || anyDuplicated(c("", NA, names))) {
    abort_invalid_argument(weathers, "weathers", "a list of weathers with distinct names")
  }
}

# A list with an element for each scenario, from one value, or one for each by name or in order.
recycle_by_scenario <- function(values, name, scenarios) {
  if (is.null(values)) return(list(NULL))
  if (inherits(values, "POSIXlt")) values <- as.POSIXct(values)
  if (!is.null(names(values))) {
    if (!setequal(names(values), scenarios)) {
      abort("argument", "{.arg {name}} has the names {format_values(names(values))}, but the
                         scenarios are {format_values(scenarios)}.")
    }
    values <- values[scenarios]
  }
  if (!length(values) %in% c(1, length(scenarios)) || anyNA(values)) {
    abort_invalid_argument(values, name, "one value, or one for each scenario")
  }
  rep_len(as.list(values), length(scenarios))
}

# The weather without a zone. Of a table, only the columns among the models' `inputs` are read.
as_scenario_weather <- function(weather, inputs, training_offsets, tz) {
  if (!inherits(weather, "FIT_weather")) {
    envs <- inputs[tolower(inputs) %in% tolower(colnames(as_table(weather, "weather")))]
    weather <- convert.weather(weather, if (length(envs)) envs)
  }
  sites <- unique(weather$data[["site"]])
  if (length(sites) > 1) {
    abort("site", "The weather has the sites {format_values(sites)}. Make each a scenario.")
  }
  if (is.null(weather$zone)) return(weather)
  if (!is_known_zone(weather$zone)) return(as_local_weather(weather))
  zone <- if (is.null(tz)) weather$zone else check_zone(tz)
  offset <- get_standard_offset(max(weather$data$time), zone)
  other_offsets <- training_offsets[which(compute_circular_distance(training_offsets, offset) > 0)]
  if (is.null(tz) && length(other_offsets)) {
    abort("zone", "The models' time of day is that of {format_zone(other_offsets[[1]])}, but the
                   weather's is that of {format_zone(zone)}. Give the field's zone as {.arg tz}.")
  }
  as_local_weather(weather, offset)
}

parse_day <- function(date, name) {
  day <- parse_date_column(date, name, list())$naive_time %/% minutes_per_day
  if (is.na(day)) abort_invalid_argument(date, name, "a date")
  day
}

locate_planting <- function(weather, planted, origin) {
  has_calendar <- !is.na(weather$startDate)
  is_dated <- has_calendar || !is.null(origin)
  offset <- get_local_time_offset(weather)
  if (is_dated && !has_calendar) offset <- parse_day(origin, "origin") * minutes_per_day
  if (is_dated == is.numeric(planted)) {
    abort("time", if (is_dated) {
      "The weather has dates, so {.arg planted} must be a date, not {describe_value(planted)}."
    } else {
      "The weather's {.field time} counts minutes. Give the date of its time 0 as {.arg origin}, or
       {.arg planted} as a number of minutes."
    })
  }
  planted <- if (is_dated) {
    parse_day(planted, "planted")
  } else {
    check_number(planted, "planted", -1e9, 1e9) %/% minutes_per_day
  }
  span <- (range(weather$data$time) + offset + c(0, weather$data.step)) / minutes_per_day
  list(
    weather = weather, offset = offset, is_dated = is_dated, planted = planted,
    days = c(ceiling(span[1]), floor(span[2]) - 1) - planted
  )
}

# The range of the models' ages in training, in days. It is infinite for a model without limits.
get_training_ages <- function(models) {
  range(as_limit_array(get_slot_vector(models, "limits"))[c("min", "max"), "age", ])
}

# The days after planting that all `seasons` have: those of `days`, or else of the training `ages`.
choose_season_days <- function(seasons, days, ages) {
  if (is.null(days)) {
    limits <- if (ages[1] < ages[2]) c(max(ceiling(ages[1]), 0), floor(ages[2])) else c(0, Inf)
  } else {
    days <- check_whole_numbers(days, "days", 0, 1e6)
    limits <- range(days)
  }
  for (name in names(seasons)) {
    available <- seasons[[name]]$days
    shared <- c(max(limits[1], available[1]), min(limits[2], available[2]))
    if (shared[1] > shared[2] || (!is.null(days) && any(shared != limits))) {
      abort("coverage", c(
        "The weather {format_values(name)} spans days {available[1]} to {available[2]} after
         {.arg planted}, but the season is days {limits[1]} to {limits[2]}.",
        "Check {.arg days}. Weathers of different years each need their own {.arg planted}."
      ))
    }
    limits <- shared
  }
  if (is.null(days)) seq(limits[1], limits[2]) else days
}

# Every hour, unless the models' samples leave part of the day unobserved.
choose_season_hours <- function(models, hours) {
  if (!is.null(hours)) return(check_whole_numbers(hours, "hours", 0, 23))
  is_unsampled <- flag_unsampled_times(list(logical(24)), models[1], 60 * 0:23)[[1]]
  if (any(is_unsampled > 0)) sort(models[[1]]$sampled.hours) else 0:23
}

# Returns the distinct values in increasing order.
check_whole_numbers <- function(x, name, min, max) {
  if (!is.numeric(x) || length(x) == 0 || anyNA(x) || any(x < min | x > max | x %% 1 != 0)) {
    abort_invalid_argument(x, name, paste("whole numbers from", min, "to", format(max)))
  }
  sort(unique(x))
}

# The converted sample table of a `season`, with a row for each `day` and `hour` of `times`.
make_season_samples <- function(season, times, type, ages) {
  minutes <- (season$planted + times$day) * minutes_per_day + 60 * times$hour
  calendar <- minutes_to_calendar(minutes)
  suppressMessages(convert.attribute(data.frame(
    time = minutes - season$offset, if (season$is_dated) calendar else calendar[c("hour", "min")],
    age = if (ages[1] < ages[2]) times$day else ages[1], type = type
  )))
}

# The `value` of `code`, and its warnings and messages as `conditions`. Each of these, and an error,
# names the `scenario`.
collect_conditions <- function(scenario, code) {
  conditions <- list()
  add_name <- function(condition) {
    condition$message <- paste0("Scenario ", format_values(scenario), ": ", condition$message)
    condition
  }
  collect <- function(restart) {
    function(condition) {
      conditions <<- c(conditions, list(add_name(condition)))
      invokeRestart(restart)
    }
  }
  value <- withCallingHandlers(
    code, FIT_warning = collect("muffleWarning"), FIT_message = collect("muffleMessage"),
    FIT_error = function(error) stop(add_name(error))
  )
  list(value = value, conditions = conditions)
}

# Signals the `conditions` of collect_conditions(), and returns its `value`. Chunks of genes repeat
# a condition with other numbers, so only the first of each wording is signalled.
relay_conditions <- function(collected) {
  messages <- vapply(collected$conditions, conditionMessage, "")
  wordings <- gsub("^(Scenario \".*?\": )|[^[:alpha:]]|and \\d+ more", "\\1", messages, perl = TRUE)
  for (condition in collected$conditions[!duplicated(wordings)]) {
    if (inherits(condition, "warning")) warning(condition) else message(condition)
  }
  collected$value
}
