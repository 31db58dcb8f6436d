# The sampling designs of estimate.power(), as sample tables.

max_design_samples <- 20000

# The plants' age on the first day that can be sampled.
first_design_age <- 20

# The local `weather`, and the `days` on which a response to `env` of up to `lookback` minutes
# can be sampled.
make_design_calendar <- function(weather, env, lookback) {
  weather <- as_local_weather(weather)
  days <- list_complete_days(convert.weather(weather, env), lookback + choose_time_step(weather))
  list(weather = weather, days = days)
}

# For each design: its `name`, `cost`, converted `attribute`, and the `weather` on that time axis.
resolve_designs <- function(designs, weather, calendar) {
  if (is.data.frame(designs)) return(resolve_design_table(designs, calendar))
  if (!is.list(designs) || is.object(designs) || length(designs) == 0) {
    abort_invalid_argument(designs, "designs", "a table of designs, or a list of sample tables")
  }
  names <- methods::allNames(designs)
  names <- make.unique(ifelse(names == "", paste("design", seq_along(names)), names))
  unname(Map(function(attribute, name) {
    attribute <- convert.attribute(attribute)
    list(name = name, cost = nrow(attribute$data), attribute = attribute, weather = weather)
  }, designs, names))
}

# One design with the samples of all `designs`, which have the same weather.
pool_designs <- function(designs) {
  columns <- c("time", "year", "month", "day", "hour", "min", "age", "site")
  tables <- lapply(designs, function(design) {
    design$attribute$data[intersect(columns, names(design$attribute$data))]
  })
  pooled <- designs[[1]]
  pooled$attribute$data <- data.frame(data.table::rbindlist(tables, fill = TRUE), type = 0)
  pooled
}

resolve_design_table <- function(designs, calendar) {
  required <- c("days", "samples.per.day")
  if (nrow(designs) == 0 || !all(required %in% names(designs))) {
    abort("column", "{.arg designs} needs a row for each design, with {.field days} and
                     {.field samples.per.day}. Pass sample tables in a list.")
  }
  maxima <- c(days = Inf, samples.per.day = minutes_per_day, replicates = Inf, span = Inf)
  known <- c(names(maxima), "cost", "design")
  for (name in names(designs)) check_choice(name, "names(designs)", known)
  if (is.null(designs[["replicates"]])) designs$replicates <- 1
  for (name in intersect(names(maxima), names(designs))) {
    for (x in designs[[name]]) check_number(x, paste0("designs$", name), 1, maxima[[name]], TRUE)
  }
  for (x in designs[["cost"]]) check_number(x, "designs$cost", min = 0)
  names <- designs[["design"]]
  if (is.null(names)) {
    names <- paste(designs$days, "d x", designs$samples.per.day, "x", designs$replicates)
  }
  names <- make.unique(as.character(names))
  lapply(seq_len(nrow(designs)), function(row) {
    design <- designs[row, ]
    days <- choose_sampling_days(calendar$days, design$days, design[["span"]], names[row])
    attribute <- make_design_samples(calendar, days, design$samples.per.day, design$replicates)
    cost <- c(design[["cost"]], nrow(attribute$data))[1]
    list(name = names[row], cost = cost, attribute = attribute, weather = calendar$weather)
  })
}

# `count` rows of `days` for each site, evenly spaced over the middle `span` days.
choose_sampling_days <- function(days, count, span, name) {
  do.call(rbind, lapply(unname(split(days, get_sample_sites(days))), function(days) {
    if (!is.null(span)) {
      first <- floor(mean(range(days$day)) - (span - 1) / 2)
      days <- days[days$day >= first & days$day < first + span, , drop = FALSE]
    }
    if (count > nrow(days)) {
      abort("coverage", "The design {format_values(name)} has {count} days, but only {nrow(days)}
                         day{?s} in its span can be sampled with gap-free weather.")
    }
    days[spread_indices(nrow(days), count), , drop = FALSE]
  }))
}

# The converted sample table for rows of the calendar's `days`.
make_design_samples <- function(calendar, days, times_per_day, replicates) {
  samples_per_day <- times_per_day * replicates
  if (nrow(days) * samples_per_day > max_design_samples) {
    abort("size", "A design has {nrow(days) * samples_per_day} samples, and FIT takes up to
                   {max_design_samples}.")
  }
  minutes <- round(minutes_per_day * (0.5 + seq_len(times_per_day) / times_per_day))
  days <- days[rep(seq_len(nrow(days)), each = samples_per_day), , drop = FALSE]
  time <- days$day * minutes_per_day + rep(sort(minutes %% minutes_per_day), each = replicates)
  age <- days$day - min(calendar$days$day) + first_design_age
  samples <- data.frame(time, minutes_to_calendar(time), age, type = 0)
  if (is.na(calendar$weather$startDate)) samples[c("year", "month", "day")] <- NULL
  samples$site <- days[["site"]]
  convert.attribute(samples)
}
