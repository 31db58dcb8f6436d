# The training data of one call, validated and aligned. Like a model frame, it carries the
# specification that it was built for.
#   recipe              with its time step filled in
#   attribute, weather  converted
#   expression, weight  samples x genes, in the attribute's order; `weight` may be NULL
#   aligned             from align_samples()
#   study_rows          each sample's row in the study
#   max_period          if set, the longest period of the default grid, in minutes
# `expression` may be a study, which stands for `attribute` and `weather`.
make_training_data <- function(expression, attribute, weather, recipe, weight) {
  if (!is.null(recipe)) recipe <- check_recipe(recipe)
  study <- as_study(expression, attribute, weather, weight, recipe$envs)
  data <- unclass(study)[c("attribute", "weather", "expression", "weight")]
  data$study_rows <- seq_len(nrow(study$expression))
  if (is.null(study$weather) && is.null(recipe)) {
    if (!is_study(expression)) abort_invalid_argument(NULL, "weather", "a table of the weather")
    recipe <- make.recipe(character())
  }
  if (!is.null(recipe) && length(recipe$envs) == 0) {
    if (is.null(recipe$time.step)) recipe$time.step <- 1L
    aligned <- make_empty_alignment(study$attribute, study$weather)
    return(c(data, list(recipe = recipe, aligned = aligned)))
  }
  weather <- study$weather
  if (is.null(weather)) abort("factor", "The recipe has factors, but there is no weather.")
  time.step <- if (is.null(recipe$time.step)) choose_time_step(weather) else recipe$time.step
  envs <- if (is.null(recipe)) setdiff(weather$entries, c("age", status_envs)) else recipe$envs
  aligned <- align_samples(study$attribute, weather, envs, time.step)
  if (is.null(recipe)) {
    recipe <- make_default_recipe(envs, find_incomplete_factors(aligned, time.step))
    aligned$series <- aligned$series[recipe$envs]
  }
  recipe$time.step <- time.step
  c(data, list(recipe = recipe, aligned = aligned))
}

# Skips the incomplete factors, so that one faulty sensor does not exclude samples for every gene.
make_default_recipe <- function(envs, incomplete_envs) {
  if ("none" %in% envs) {
    abort("factor", "A weather factor cannot be named \"none\", which marks a gene without a
                     response. Rename it with the {.arg entries} of {.fn convert.weather}.")
  }
  if (length(incomplete_envs)) {
    inform("factor", "Training skips {format_values(incomplete_envs)}, for gaps before more than a
                      tenth of the samples. A recipe that names a factor always uses it.")
  }
  make.recipe(setdiff(envs, incomplete_envs))
}

# Takes training data before or after prepare_training_data().
subset_genes <- function(data, genes) {
  if (identical(genes, colnames(data$expression))) return(data)
  if (!is.null(data$tests)) {
    data$tests <- subset_tests(data$tests, match(genes, colnames(data$expression)))
  }
  data$expression <- select_genes(data$expression, genes, "expression")
  data["weight"] <- list(data$weight[, genes, drop = FALSE])
  if (!is.null(data$initial_values)) {
    is_selected <- data$initial_values$gene %in% genes
    data$initial_values <- subset_initial_values(data$initial_values, is_selected)
  }
  data
}

# `tests` is from decide_responses().
subset_tests <- function(tests, indices) {
  lapply(tests, function(x) if (is.matrix(x)) x[, indices, drop = FALSE] else x[indices])
}

# Keeps the samples whose `frequency_weights` are not 0, or all for NULL. A sample that is drawn
# twice gets twice the weight, because two rows would count as two independent measurements.
resample_samples <- function(data, frequency_weights) {
  if (all(frequency_weights == 1)) return(data)
  rows <- which(frequency_weights > 0)
  data$study_rows <- data$study_rows[rows]
  data$attribute$data <- data$attribute$data[rows, , drop = FALSE]
  data$expression <- data$expression[rows, , drop = FALSE]
  data["weight"] <- list(data$weight[rows, , drop = FALSE])
  if (any(frequency_weights > 1)) {
    frequencies <- as.double(frequency_weights[rows])
    frequencies <- array(frequencies, dim(data$expression), dimnames(data$expression))
    data$weight <- if (is.null(data$weight)) frequencies else data$weight * frequencies
  }
  sample_vectors <- c("row", "clock", "day")
  data$aligned[sample_vectors] <- lapply(data$aligned[sample_vectors], `[`, rows)
  data$aligned$day <- data.table::frankv(data$aligned$day, ties.method = "dense")
  data
}

# Readies training data for the engine, without a message or a warning. The result keeps `recipe`,
# `expression` and `weight`, and replaces the other elements with:
#   initial_values        see train-initial-values.R; by default a manual recipe's, or NULL
#   is_included           whether each sample has enough weather before it
#   type.levels, input.mean, input.sd, alignment, sampled.hours, sampled.dates
#                         the slots of the same names, and `ranges` from compute_range_slots()
#   origin, sample_keys   the slots of the models' origin and design, and compute_sample_keys()
#   labels                as for make_coef_names() and pack_samples()
#   arrays                the engine's `samples` (the included ones), `weather` and grid `axes`
prepare_training_data <- function(data, initial_values = get_manual_initial_values(data)) {
  force(initial_values)
  recipe <- data$recipe
  aligned <- data$aligned
  samples <- data$attribute$data
  search <- plan_search(data)
  is_included <- search$is_covered
  sample_keys <- compute_sample_keys(data, is_included)
  origin <- list(
    recipe = encode_recipe(recipe), package.version = unname(getNamespaceVersion("FIT")),
    training.samples = c(used = sum(is_included), lookback = search$required_minutes),
    design.fingerprint = compute_design_fingerprint(data, sample_keys, search$required_minutes)
  )
  origin <- c(origin, compute_design_slots(data, is_included))
  covariates <- read_covariates(samples, recipe$covariates)
  encoding <- make_covariate_encoding(lapply(covariates, function(x) x[is_included, drop = TRUE]))
  labels <- list(
    site = get_offset_sites(get_sample_sites(samples)[is_included]),
    covariate = encoding$labels, covariate_scales = encoding$scales
  )
  levels <- get_genotype_levels(samples$type[is_included])
  genotype <- encode_genotypes(samples$type, levels)
  inputs <- c(list(age = samples$age[is_included]), aligned$series)
  dates <- as.double(get_sample_dates(samples))[is_included]
  # It can be as large as the genes' params, and the result is sent to workers.
  recipe$init.data <- NULL
  list(
    recipe = recipe, expression = data$expression, weight = data$weight,
    initial_values = initial_values, is_included = is_included, type.levels = levels,
    labels = labels, origin = origin, sample_keys = sample_keys,
    input.mean = override_by_name(vapply(inputs, mean, 0, na.rm = TRUE), initial_values$input.mean),
    input.sd = override_by_name(vapply(inputs, compute_sd_or_one, 0), initial_values$input.sd),
    alignment = get_alignment(aligned, data$attribute),
    ranges = compute_range_slots(aligned$series),
    sampled.hours = sort(unique(round_to_hour(aligned$clock[is_included]))),
    sampled.dates = if (anyNA(dates)) numeric() else range(dates),
    arrays = list(
      samples = pack_samples(aligned, samples, genotype, labels, is_included),
      weather = pack_weather(aligned, recipe$time.step), axes = search$axes
    )
  )
}

get_manual_initial_values <- function(data) {
  if (data$recipe$init != "manual") return(NULL)
  parse_initial_values(data$recipe$init.data, colnames(data$expression), data$recipe$envs)
}

# The `axes` of the grid, with the result of find_covered_samples() for its longest period. A manual
# recipe gets the default grid too, whose longest period the test of weather reaches.
plan_search <- function(data) {
  recipe <- data$recipe
  if (length(recipe$envs) == 0) {
    return(list(axes = list(), is_covered = rep(TRUE, nrow(data$expression)), required_minutes = 0))
  }
  grid <- recipe$init.data
  if (recipe$init == "manual" || is.null(grid)) {
    grid <- build_default_grid(data$aligned$series, recipe$time.step, choose_max_period(data))
  }
  axes <- check_grid(grid, recipe$envs)
  periods <- if (recipe$init == "manual") get_manual_periods(recipe) else get_grid_periods(axes)
  c(list(axes = axes), find_covered_samples(data$aligned, max(periods, 0), recipe$time.step))
}

# Tells the user how the covariates were read, and which periods and samples lack weather. A public
# function calls it once, on the full data, whose row numbers are the user's.
report_training_data <- function(data) {
  recipe <- data$recipe
  inform_covariates(read_covariates(data$attribute$data, recipe$covariates))
  if (length(recipe$envs) && recipe$init != "manual" && is.null(recipe$init.data)) {
    max_period <- choose_max_period(data)
    supported_period <- compute_supported_period(data$attribute$data, recipe$time.step)
    if (max_period < supported_period) {
      inform("period", "The longest period searched is {format_max_period(max_period)}, not
                        {format_max_period(supported_period)}, because samples have no more
                        gap-free weather before them.")
    }
  }
  warn_uncovered_samples(plan_search(data))
  invisible(data)
}

format_max_period <- function(minutes) {
  hours <- minutes / 60
  if (hours > 72) paste(round(hours / 24), "days") else paste(round(hours, 1), "h")
}

get_genotype_levels <- function(genotypes) {
  levels <- if (is.factor(genotypes)) levels(droplevels(genotypes)) else character()
  if (length(levels) > max_genotype_count) {
    abort("size", "{.field type} has {length(levels)} levels, and FIT takes up to
                   {max_genotype_count}.")
  }
  levels
}

max_site_count <- 500

# The sites that get an offset: all, if there are several.
get_offset_sites <- function(sites) {
  sites <- sort(unique(as.character(sites)), method = "radix")
  if (length(sites) > max_site_count) {
    abort("size", "{.field site} has {length(sites)} levels, and FIT takes up to {max_site_count}.")
  }
  if (length(sites) > 1) sites else character()
}
