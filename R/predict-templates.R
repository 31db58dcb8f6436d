# Templates: the predicted transcriptome on a grid of times of day, ages and genotypes.

# The proportion of the training's range of ages that the grid adds at each end.
template_age_margin <- 0.1

# The days of weather over which a template is averaged.
template_day_count <- 6

# A day's weather moves all genes that respond to it at once, so their mean daily courses count as
# those of at most this many independent genes.
weather_df <- 5

# Templates x genes. It bounds the memory, at about 40 bytes each.
max_template_cells <- 4e7

# At most `max_count` of a flat list of models, one for each gene, among `genes`: those that leave
# the smallest proportion of their gene's variance unexplained.
select_informative_models <- function(models, genes, max_count) {
  check_number(max_count, "max.genes", min = 1, whole = TRUE)
  model_genes <- get_slot_vector(models, "gene")
  if (!any(model_genes %in% genes)) {
    abort("gene", "The expression has none of the models' genes, such as
                   {format_values(model_genes, 3)}. It has {format_values(genes, 3)}.")
  }
  sds <- get_sigma_matrix(models)["typical", ]
  is_usable <- get_statuses(models) == "trained" & model_genes %in% genes & is.finite(sds) & sds > 0
  if (!any(is_usable)) {
    abort("model", "No trained model has the noise level {.field sigma}. Refit the models with
                    {.fn fit.models}.")
  }
  indices <- order(sds / get_slot_vector(models, "expression.sd"))
  indices <- indices[is_usable[indices]]
  indices <- indices[!duplicated(model_genes[indices])]
  count <- min(max_count, max_template_cells %/% nrow(make_template_grid(models[indices[1]])$table))
  unname(models[sort(utils::head(indices, count))])
}

# The `minutes` of the day, `ages` and `types`, and the `table` of their combinations.
make_template_grid <- function(models) {
  types <- models[[1]]@type.levels
  if (length(group_models(models, "type.levels")) > 1) {
    abort("type", "The models were trained on different sets of genotypes. Pass those of one set.")
  }
  if (length(types) == 0) types <- c(0, 1)
  is_fine <- length(types) <= max_curved_genotype_count
  scales <- get_input_scales(models, "age")
  ages <- range(scales[1, ] + scales[2, ] * get_age_ranges(models))
  ages <- ages + c(-1, 1) * template_age_margin * diff(ages)
  grid <- list(
    minutes = seq(0, minutes_per_day - 1, if (is_fine) 20 else 60),
    ages = unique(seq(ages[1], ages[2], length.out = if (is_fine) 19 else 7)), types = types
  )
  grid$table <- expand.grid(minute = grid$minutes, age = grid$ages, type = types)
  grid
}

# The `grid`, the `values` as templates x genes, and the `sds` of the genes about them. `date` is as
# in estimate.attributes(), or NULL. Unless it and `weather` are given, a value is a mean over
# scenarios of weather, and the variance between those adds to the gene's noise.
build_templates <- function(models, weather, date, threads) {
  grid <- make_template_grid(models)
  check_prediction_memory(length(models), nrow(grid$table), bytes_per_value = 40)
  needs <- describe_weather_needs(models)
  scenarios <- if (is.null(weather) || length(needs$envs) == 0) {
    make_constant_scenarios(needs)
  } else {
    make_daily_scenarios(as_weather(weather, needs$envs), needs, date)
  }
  predict_scenario <- function(scenario, models) {
    samples <- data.frame(
      time = scenario$day * minutes_per_day + grid$table$minute, hour = grid$table$minute %/% 60,
      min = grid$table$minute %% 60, grid$table[c("age", "type")]
    )
    samples$site <- scenario$site
    if (inherits(date, "Date")) {
      calendar <- minutes_to_calendar(as.double(date) * minutes_per_day)
      samples[c("year", "month", "day")] <- calendar[c("year", "month", "day")]
    }
    # Covariates are at their average by intention, and constant weather is in the right units.
    unname(suppressMessages(suppressWarnings(
      prediction.matrix(models, samples, scenario$weather, threads),
      if (is.null(weather)) "FIT_units_warning" else character()
    )))
  }
  values <- predict_scenario(scenarios[[1]], models)
  variances <- get_sigma_matrix(models)["typical", ]^2
  columns <- which(needs$periods > 0)
  if (length(scenarios) > 1) {
    first <- values[, columns, drop = FALSE]
    sums <- squares <- 0
    for (scenario in scenarios[-1]) {
      # Any warning is that of the first scenario.
      change <- suppressWarnings(predict_scenario(scenario, models[columns])) - first
      sums <- sums + change / length(scenarios)
      squares <- squares + change^2 / length(scenarios)
    }
    values[, columns] <- first + sums
    design_effect <- if (is.null(weather)) 1 else max(length(columns) / weather_df, 1)
    variances[columns] <- variances[columns] + design_effect * colMeans(squares - sums^2)
  }
  if (anyNA(values)) abort("model", "Some models predict NA. Leave them out, or train them again.")
  list(grid = grid, values = values, sds = sqrt(variances))
}

# The factors that `models` read, with their `scales` in training, and each model's period.
describe_weather_needs <- function(models) {
  groups <- group_packable_models(models)
  packed <- lapply(groups, function(indices) pack_models(models[indices]))
  envs <- unlist(lapply(packed, `[[`, "envs"))
  scales <- matrix(as.double(unlist(lapply(packed, `[[`, "envs_scale"))), 2)
  steps <- unique(get_slot_vector(models, "time.step"))
  periods <- unlist(lapply(packed, `[[`, "periods"))[order(unlist(groups))]
  list(
    envs = unique(envs), scales = scales[, !duplicated(envs), drop = FALSE], periods = periods,
    lookback = max(periods) + max(steps), data.step = if (length(steps) == 1) steps else 1,
    utc_offset = c(models[[1]]$alignment, NA)[[1]]
  )
}

# A scenario is a `day` of some `weather`, at a `site` or none. These hold every factor constant,
# one standard deviation below and above its mean in training.
make_constant_scenarios <- function(needs) {
  if (length(needs$envs) == 0) return(list(list(day = 0)))
  day <- ceiling(needs$lookback / minutes_per_day)
  time <- seq(0, (day + 1) * minutes_per_day, needs$data.step)
  lapply(c(-1, 1), function(z_score) {
    levels <- stats::setNames(as.list(needs$scales[1, ] + z_score * needs$scales[2, ]), needs$envs)
    weather <- list(
      data = list2DF(c(lapply(levels, rep, length(time)), list(time = time))),
      entries = needs$envs, data.step = needs$data.step, startDate = as_date_time(NA), zone = NULL
    )
    list(day = day, weather = structure(weather, class = "FIT_weather"))
  })
}

make_daily_scenarios <- function(weather, needs, date) {
  check_has_factors(needs$envs, weather$entries)
  weather <- as_local_weather(convert.weather(weather, needs$envs), needs$utc_offset)
  days <- list_complete_days(weather, needs$lookback)
  if (!is.null(date)) {
    if (inherits(date, "Date") == is.na(weather$startDate)) {
      abort("time", "{.arg date} must be a Date if the weather has dates, and the day's number,
                     {.code time %/% 1440}, if it only counts minutes.")
    }
    days <- days[days$day == as.double(date), , drop = FALSE]
    if (nrow(days) == 0) {
      abort("coverage", "The weather must have no gap on day {format(date)}, or in the
                         {ceiling(needs$lookback)} min before that day.")
    }
  }
  lapply(spread_indices(nrow(days), template_day_count), function(row) {
    list(day = days$day[row], site = days[["site"]][row], weather = weather)
  })
}
