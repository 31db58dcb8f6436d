# The curves of one model's terms, as the engine evaluates them.

# A model for each response that `model` has: none, one or two.
split_responses <- function(model) {
  has_response <- !get_selected_factors(list(model)) %in% non_factor_envs
  c(if (has_response) get_top_member(model), list_second_models(list(model)))
}

# The ages at which to draw a term: the mean, or the range as well if the term changes with age.
choose_curve_ages <- function(model, age_terms) {
  varies_with_age <- any(get_term_matrix(list(model))[, age_terms])
  ages <- if (varies_with_age) append(get_age_ranges(list(model)), 0, 1) else 0
  model@input.mean[["age"]] + ages * model@input.sd[["age"]]
}

# A curve over `x` for each age. `evaluate` takes the packed model and an age.
compute_term_curves <- function(model, age_terms, x, evaluate) {
  packed <- pack_curve_models(list(model))
  ages <- choose_curve_ages(model, age_terms)
  compute_curve <- function(age) {
    data.frame(x, y = evaluate(packed, age), age = if (length(ages) > 1) age else NA_real_)
  }
  do.call(rbind, lapply(ages, compute_curve))
}

compute_clock_curves <- function(model) {
  minutes <- seq(0, minutes_per_day, 10)
  compute_term_curves(model, c("ageClock", "ageClockShape"), minutes / 60, function(packed, age) {
    evaluate_clocks(packed, age, as.integer(minutes))
  })
}

compute_age_curve <- function(model) {
  limits <- model@input.mean[["age"]] + get_age_ranges(list(model)) * model@input.sd[["age"]]
  ages <- seq(limits[1], limits[2], length.out = 101)
  data.frame(x = ages, y = evaluate_age_trend(pack_curve_models(list(model)), ages), age = NA_real_)
}

# Models of FIT 0.0.6 express no gate as one that closes for a minute a day.
has_gate <- function(model) count_gate_open_minutes(model@params) < minutes_per_day - 1

compute_gate_curve <- function(model) {
  gate_values <- evaluate_gates(model@params)
  data.frame(x = seq(0, minutes_per_day) / 60, y = c(gate_values, gate_values[1]), age = NA_real_)
}

# The response after a whole period at each of `values`, with the gate's phase in its middle.
compute_response_curves <- function(model, values) {
  compute_term_curves(model, "ageEnv", values, function(packed, age) {
    evaluate_dose_response(packed, age, values, model@time.step)
  })
}

# A grid over the factor's training mean +/- 2.5 SD, extended to both sides of the threshold.
make_factor_grid <- function(model, threshold) {
  mean <- model@input.mean[[model@env]]
  sd <- model@input.sd[[model@env]]
  limits <- range(mean + c(-2.5, 2.5) * sd, threshold + c(-0.5, 0.5) * sd)
  # The model does not know that radiation and rain stop at 0, but their thresholds suggest it.
  if (mean > 0 && threshold > -1e-6 * sd) limits[1] <- max(limits[1], 0)
  seq(limits[1], limits[2], length.out = 201)
}
