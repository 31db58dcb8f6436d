# Validates the slots of one model or of thousands at once. In this file `values` is a list with one
# slot's value for each model. The models have the same structure (see group_by_structure()), so
# structure is checked on the first and numbers in bulk. Each check returns the canonical `values`.
# An error's `model_index` identifies the model, unless it is the first.

validate_slots <- function(slots) {
  env <- check_string(slots$env[[1]], "env")
  status <- env_to_status(env)
  is_trained <- status == "trained"
  has_response <- is_trained && !(env == "none" && all(is.na(unlist(slots$params))))
  inputs <- c("age", if (has_response) env)
  type.levels <- as.character(slots$type.levels[[1]])
  supplied_names <- names(unlist(slots$coefs[[1]]))
  coef_names <- make_coef_names(
    env, type.levels, get_coef_terms(supplied_names), get_coef_labels(supplied_names)
  )
  labels <- get_coef_labels(supplied_names)$covariate
  inputs <- c(inputs, make_covariate_scale_names(labels[get_covariate_names(labels) == labels]))
  check_scales <- function(name) map_distinct(slots[[name]], check_scale, name, inputs, is_trained)
  c(check_origin(slots), list(
    gene = check_genes(slots$gene),
    env = list(env),
    time.step = list(as.integer(check_time_step(slots$time.step[[1]]))),
    log = map_distinct(slots$log, as.character),
    alignment = map_distinct(slots$alignment, check_alignment),
    params = if (has_response) check_params(slots$params, env) else list(make_missing_params(env)),
    dev = check_numbers_or_na(slots$dev, "dev"),
    coefs = check_named_numbers(slots$coefs, "coefs", coef_names, allow_na = status == "failed"),
    response.type = list(if (is_trained) check_response_type(slots$response.type[[1]]) else 1),
    input.mean = check_scales("input.mean"),
    input.sd = check_scales("input.sd"),
    limits = check_limits(slots$limits),
    p.value = check_numbers_or_na(slots$p.value, "p.value", max = 1),
    fdr = check_numbers_or_na(slots$fdr, "fdr", max = 1),
    env.score = check_factor_numbers(slots$env.score, "env.score"),
    type.levels = list(type.levels),
    failure = map_distinct(slots$failure, function(failure) as.character(failure)[1]),
    expression.sd = check_numbers_or_na(slots$expression.sd, "expression.sd"),
    sigma = check_sigma(slots$sigma),
    env.probability = check_probabilities(slots$env.probability),
    input.lower = check_factor_numbers(slots$input.lower, "input.lower"),
    input.upper = check_factor_numbers(slots$input.upper, "input.upper"),
    untestable = map_distinct(slots$untestable, check_untestable),
    effective.samples = check_factor_numbers(slots$effective.samples, "effective.samples"),
    sampled.range = check_factor_numbers(slots$sampled.range, "sampled.range"),
    sampled.hours = map_distinct(slots$sampled.hours, check_sampled_hours),
    sampled.dates = map_distinct(slots$sampled.dates, check_sampled_dates),
    drift.sd = check_drift_sd(slots$drift.sd),
    calibration = check_calibration(slots$calibration)
  ))
}

# A model has all the slots of its origin, or none.
check_origin <- function(slots) {
  if (length(slots$recipe[[1]]) == 0) {
    return(list(
      recipe = list(character()), package.version = list(character()),
      training.samples = list(numeric()), design.fingerprint = list(numeric()),
      fingerprint = list(numeric())
    ))
  }
  check_first <- function(name, is_valid, expected) {
    check_each(is_valid(slots[[name]][[1]]), slots[[name]], name, expected)
    slots[[name]]
  }
  is_recipe <- function(x) is.character(x) && all(c("init", "fit", "time.step") %in% names(x))
  factor_count <- sum(names(slots$recipe[[1]]) == "envs")
  check_checksums <- function(name, count) {
    check_first(name, function(x) is.double(x) && length(x) == count, paste(count, "numbers"))
  }
  list(
    recipe = check_first("recipe", is_recipe, "that of a trained model"),
    package.version = map_distinct(slots$package.version, check_string, "package.version"),
    training.samples = check_named_numbers(
      slots$training.samples, "training.samples", c("used", "lookback")
    ),
    design.fingerprint = check_checksums("design.fingerprint", 1 + factor_count),
    fingerprint = check_checksums("fingerprint", 2)
  )
}

check_alignment <- function(x) {
  if (length(x) == 0) return(numeric())
  is_valid <- is.numeric(x) && identical(names(x), c("utc.offset", "row.shift")) &&
    is_within(x[1], -minutes_per_day, minutes_per_day) && x[2] %in% c(0, 1, NA)
  if (!is_valid) {
    abort_invalid_argument(x, "alignment", "a `utc.offset` in minutes and a `row.shift` of 0 or 1")
  }
  x + 0
}

check_untestable <- function(x) {
  if (length(x) == 0) return(character())
  if (!is.character(x) || anyNA(x) || !all(methods::allNames(x) %in% reserved_term_names)) {
    abort_invalid_argument(x, "untestable", paste("text named", format_values(reserved_term_names)))
  }
  x
}

check_sampled_hours <- function(x) {
  if (length(x) && !(is.numeric(x) && all(x %in% 0:23))) {
    abort_invalid_argument(x, "sampled.hours", "whole numbers from 0 to 23")
  }
  as.double(x)
}

check_sampled_dates <- function(x) {
  if (length(x) && !(is.numeric(x) && length(x) == 2 && isTRUE(x[1] <= x[2]))) {
    abort_invalid_argument(x, "sampled.dates", "the first and the last date, in days since 1970")
  }
  as.double(x)
}

check_drift_sd <- function(values) {
  if (length(values[[1]]) == 0) return(list(numeric()))
  values <- check_named_numbers(values, "drift.sd", drift_names)
  check_each(colSums(as_value_columns(values) < 0) == 0, values, "drift.sd", "at least 0")
  values
}

check_calibration <- function(values) {
  if (length(values[[1]]) == 0) return(list(numeric()))
  check_named_numbers(values, "calibration", calibration_names)
}

# The indices of each group of models that validate_slots() can take together.
group_by_structure <- function(slots) {
  get_structure <- function(values) {
    list(lengths(values), vapply(values, typeof, ""), lapply(values, attributes))
  }
  is_constant <- names(slots) %in% c("class", "env", "time.step", "response.type", "type.levels")
  structures <- unlist(lapply(slots[!is_constant], get_structure), recursive = FALSE)
  group_rows(c(slots[is_constant], structures))
}

with_model_index <- function(index, code) {
  tryCatch(code, FIT_error = function(error) stop(replace(error, "model_index", index)))
}

# Raises an argument error for the first model that is not `is_valid`.
check_each <- function(is_valid, values, name, expected) {
  if (!anyNA(is_valid) && all(is_valid)) return(invisible())
  index <- which(is.na(is_valid) | !is_valid)[1]
  with_model_index(index, abort_invalid_argument(values[[index]], name, expected))
}

# lapply(values, convert, ...), with one call for each distinct value.
map_distinct <- function(values, convert, ...) {
  if (length(values) == 1) return(list(convert(values[[1]], ...)))
  group_id <- c(vctrs::vec_group_id(values))
  convert_value <- function(index) with_model_index(index, convert(values[[index]], ...))
  lapply(which(!duplicated(group_id)), convert_value)[group_id]
}

# `convert` changes types and attributes only, so it keeps all values if it keeps the first.
convert_structure <- function(values, convert) {
  if (identical(convert(values[[1]]), values[[1]])) values else map_distinct(values, convert)
}

as_value_columns <- function(values) {
  matrix(unlist(values, use.names = FALSE), ncol = length(values))
}

format_element <- function(name, element) sprintf("%s[\"%s\"]", name, element)

check_genes <- function(values) {
  check_string(values[[1]], "gene")
  check_each(!is.na(unlist(values)), values, "gene", "one string")
  values
}

check_time_step <- function(time.step) {
  check_number(time.step, "time.step", min = 1, max = max_time_step, whole = TRUE)
}

check_response_type <- function(x) {
  if (!is.numeric(x) || length(x) != 1 || !x %in% c(-1, 1)) {
    abort_invalid_argument(x, "response.type", "1 or -1")
  }
  as.double(x)
}

# One number from 0 to `max` for each model. An empty or missing value becomes NA.
check_numbers_or_na <- function(values, name, max = Inf) {
  first <- values[[1]]
  if (length(first) == 0) return(list(NA_real_))
  expected <- if (max < Inf) paste("a number from 0 to", max) else "a number, at least 0"
  check_each(is.atomic(first) && length(first) == 1, values, name, expected)
  numbers <- unlist(values, use.names = FALSE)
  is_in_range <- if (is.numeric(first)) numbers >= 0 & numbers <= max else FALSE
  check_each(is.na(numbers) | is_in_range, values, name, expected)
  as.list(replace(as.double(numbers), is.na(numbers), NA))
}

# A vector with `expected_names`, matched by name if `x` has them all and otherwise by position.
as_named_numbers <- function(x, name, expected_names) {
  if (is.list(x)) x <- unlist(x)
  if (all(expected_names %in% names(x))) x <- x[expected_names]
  if (length(x) != length(expected_names) || !(is.numeric(x) || (is.atomic(x) && all(is.na(x))))) {
    abort_invalid_argument(x, name, paste(length(expected_names), "finite numbers"))
  }
  stats::setNames(as.double(x), expected_names)
}

check_named_numbers <- function(values, name, expected_names, allow_na = FALSE) {
  values <- convert_structure(values, function(x) as_named_numbers(x, name, expected_names))
  if (allow_na) return(values)
  numbers <- as_value_columns(values)
  is_finite <- is.finite(numbers)
  row <- row(numbers)[which.min(is_finite)]
  check_each(is_finite[row, ], numbers[row, ], format_element(name, expected_names[row]), "finite")
  values
}

make_missing_params <- function(env) {
  stats::setNames(rep(NA_real_, length(param_base_names)), make_param_names(env))
}

check_params <- function(values, env, name = "params") {
  values <- check_named_numbers(values, name, make_param_names(env), allow_na = TRUE)
  params <- as_param_matrix(unlist(values, use.names = FALSE))
  for (param in param_base_names) {
    bounds <- response_params[[param]]
    check_each(
      params[param, ] >= bounds[["min"]] & params[param, ] <= bounds[["max"]], params[param, ],
      format_element(name, make_param_names(env, param)),
      if (bounds[2] == max_finite) "finite" else paste("a number from", bounds[1], "to", bounds[2])
    )
  }
  values
}

# One model's `input.mean` or `input.sd`. Unless it `is_required`, an invalid one gets a default.
check_scale <- function(x, name, inputs, is_required = TRUE) {
  x <- unlist(x)
  if (!is.numeric(x) || anyDuplicated(names(x)) || !all(is.finite(x[inputs]))) {
    if (!is_required) return(c(age = as.double(name == "input.sd")))
    abort_invalid_argument(x, name, paste("finite numbers named", format_values(inputs)))
  }
  storage.mode(x) <- "double"
  if (name != "input.sd") return(x)
  if (any(x[inputs] < 0)) abort_invalid_argument(x, name, "positive")
  replace(x, which(x == 0), 1)
}

check_factor_numbers <- function(values, name) {
  convert_structure(values, function(x) {
    if (length(x) == 0) return(numeric())
    if (!is.numeric(x) || is.null(names(x))) {
      abort_invalid_argument(x, name, "numbers named by weather factor")
    }
    stats::setNames(as.double(x), names(x))
  })
}

check_probabilities <- function(values) {
  values <- check_factor_numbers(values, "env.probability")
  probabilities <- as_value_columns(values)
  is_valid <- colSums(!(probabilities >= 0 & probabilities <= 1)) == 0
  check_each(is_valid, values, "env.probability", "numbers from 0 to 1")
  values
}

check_sigma <- function(values) {
  values <- convert_structure(values, function(sigma) {
    if (all(is.na(sigma))) missing_sigma else as_named_numbers(sigma, "sigma", names(missing_sigma))
  })
  sigma <- as_value_columns(values)
  minimum <- as.double(names(missing_sigma) == "df")
  is_valid <- colSums(!is.na(sigma)) == 0 | colSums(!is.finite(sigma) | sigma < minimum) == 0
  check_each(is_valid, values, "sigma", "two finite standard deviations and a df of at least 1")
  values
}

check_limits <- function(values) {
  values <- convert_structure(values, function(limits) {
    if (is.null(limits)) return(unbounded_limits)
    if (!is.numeric(limits) || !identical(dim(limits), dim(unbounded_limits))) {
      shape <- paste(dim(unbounded_limits), collapse = " x ")
      abort_invalid_argument(limits, "limits", paste("a numeric", shape, "matrix"))
    }
    replace(unbounded_limits, TRUE, limits)
  })
  limits <- as_limit_array(unlist(values, use.names = FALSE))
  check_each(colSums(is.na(limits), dims = 2) == 0, values, "limits", "a matrix without NA")
  for (quantity in colnames(limits)) {
    lower <- limits["lower", quantity, ]
    upper <- limits["upper", quantity, ]
    check_each(
      lower <= upper & lower < Inf & upper > -Inf, Map(c, lower, upper),
      sprintf("limits[c(\"lower\", \"upper\"), \"%s\"]", quantity), "a range with finite values"
    )
  }
  values
}
