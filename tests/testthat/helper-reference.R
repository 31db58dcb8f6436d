# A reference implementation of the model's formulas, one sample at a time and independent of the
# package. The weather must be complete and start at time 0.

compute_reference_response <- function(model, attribute, weather) {
  params <- unname(model$params)
  period <- floor(params[1] + 0.5)
  data_step <- diff(weather$time[1:2])
  z <- model$response.type * standardise_input(weather[[model$env]], model, model$env)
  stimulus <- pmax(tanh(exp(params[2]) * (z - params[3])), 0) * sqrt(1 + exp(-2 * params[2]))
  offsets <- seq(0, period - 1, model$time.step)
  compute_sample_response <- function(time, minute_of_day) {
    rows <- 1 + floor(time / data_step) - ceiling(period / data_step) + offsets / data_step
    sum(stimulus[rows] * compute_reference_gate(minute_of_day - period + offsets, params[4:6]))
  }
  sums <- mapply(compute_sample_response, attribute$time, 60 * attribute$hour + attribute$min)
  sums * model$time.step / period
}

compute_reference_gate <- function(minutes, params) {
  if (params[3] == -Inf) return(rep(1, length(minutes)))
  apply_tanh <- function(x) tanh(exp(params[2]) * (x - params[3]))
  cosine <- cos(2 * pi / 1440 * ((minutes - floor(params[1] + 0.5)) %% 1440))
  gate <- (apply_tanh(cosine) - apply_tanh(-1)) / (apply_tanh(1) - apply_tanh(-1))
  replace(gate, cosine == params[3], 1 / 2)
}

standardise_input <- function(x, model, input) {
  (x - model$input.mean[[input]]) / model$input.sd[[input]]
}

# The nine columns, in the order of `coefs`.
build_reference_design <- function(model, attribute, weather) {
  age <- standardise_input(attribute$age, model, "age")
  angle <- 2 * pi * (attribute$hour + attribute$min / 60) / 24
  clock <- sqrt(2) * cbind(cos(angle), sin(angle))
  response <- compute_reference_response(model, attribute, weather)
  unname(cbind(1, age, attribute$type, clock, age * clock, response, age * response))
}

predict_reference <- function(model, attribute, weather) {
  shapes <- model$coefs[-(1:9)]
  columns <- lapply(names(shapes), build_reference_shape_column, model, attribute)
  design <- do.call(cbind, c(list(build_reference_design(model, attribute, weather)), columns))
  drop(design %*% model$coefs)
}

# The column that a shape's coefficient multiplies, from its name, for a numeric genotype.
build_reference_shape_column <- function(name, model, attribute) {
  parts <- strsplit(name, ".", fixed = TRUE)[[1]][-1]
  day_fraction <- (attribute$hour + attribute$min / 60) / 24
  date <- day_fraction +
    as.numeric(as.Date(ISOdate(attribute$year, attribute$month, attribute$day)))
  evaluate_wave <- function(suffix, cycles) {
    if (suffix == "undated") return(0 * cycles)
    match.fun(substr(suffix, 1, 3))(2 * pi * as.numeric(substring(suffix, 4)) * cycles)
  }
  daily <- function(suffix) evaluate_wave(suffix, day_fraction)
  annual <- function(suffix) evaluate_wave(suffix, date / 365.2425)
  age <- function(suffix) {
    age <- standardise_input(attribute$age, model, "age")
    cos(as.numeric(suffix) * pi * (1 + tanh(age / 2)) / 2)
  }
  switch(parts[1],
    clockShape = daily(parts[2]),
    ageShape = age(parts[2]),
    ageClockShape = daily(parts[2]) * age(parts[3]),
    genotypeClock = daily(parts[2]) * attribute$type,
    genotypeAge = age(parts[2]) * attribute$type,
    season = annual(parts[2]),
    seasonClock = daily(parts[2]) * annual(parts[3]),
    site = as.numeric(attribute$site == parts[2])
  )
}

# lm() of the model's gene on some of its columns.
fit_reference_lm <- function(model, test_data, weight = NULL, columns = 1:9) {
  design <- build_reference_design(model, test_data$attribute, test_data$weather)
  x <- design[, columns, drop = FALSE]
  stats::lm(y ~ 0 + x, list(y = test_data$expression[, model$gene], x = x), weights = weight)
}
