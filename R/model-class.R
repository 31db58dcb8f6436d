#' A gene's regression model of weather, circadian clock, age and genotype
#'
#' Models are S4 objects of plain data. `$` and `[[` read and set their fields. `make.model()`
#' builds one from known values. `vignette("model")` has the formulas, and [model.table()] the same
#' facts in physical units. Fields that an earlier release lacked are empty in its models.
#'
#' @param gene The gene's name.
#' @param env The best weather factor, or `"none"`, `"unexpressed"` or `"failed"`. The gene responds
#'   to it only if `coefs[8]` or `coefs[9]` is not 0.
#' @param time.step The minutes between the readings that the model takes from the weather.
#' @param log The stages that made the model.
#' @param params The response's `period` (minutes), `amplitude` (log steepness) and standardised
#'   `threshold`, then the gate's `phase` (minutes), `amplitude` and `threshold` (`-Inf` for no
#'   gate).
#' @param dev The weighted residual sum of squares in training.
#' @param coefs The intercept and the coefficients of age, genotype, clock (2), age x clock (2),
#'   response and age x response. Further genotypes follow, and then by name any shapes of
#'   `vignette("model")`: `clockShape`, `ageShape`, `ageClockShape`, `genotypeClock`, `genotypeAge`,
#'   `season`, `seasonClock`, `site`, `covariate` and `genotypeEnv`.
#' @param response.type 1 for a response above the threshold, -1 for one below it.
#' @param input.mean,input.sd What standardises `age`, each factor and each numeric
#'   `covariate.<name>`.
#' @param limits For the age, the response and the expression: the `min` and `max` in training, and
#'   the `lower` and `upper` bounds of predictions. `NULL` sets no bounds.
#' @param p.value,fdr As in [model.table()]. `NA` if the fit has no test.
#' @param env.probability The probability of each factor, given that the gene responds to one.
#' @param env.score For each factor, a z score that is positive if expression rises with it.
#' @param type.levels The genotypes, if they were text or a factor.
#' @param failure Why the gene could not be fitted, or `NA`.
#' @param expression.sd The gene's weighted standard deviation in training.
#' @param sigma The standard deviation of a new sample about its prediction: for a `typical` sample
#'   and at `unit.weight`, with `df` degrees of freedom.
#' @param drift.sd The part of `sigma` that the samples of a `day` share, and the standard deviation
#'   that a new `season` adds.
#' @param calibration From [calibrate.models()]: the `shift` of every prediction, its `se`, and the
#'   `typical.shift` of equally noisy genes.
#' @param alignment The `utc.offset` of the time of day in minutes, and `row.shift`: 1 if a reading
#'   at a multiple of the data step ends that interval, 0 if it starts it. If empty, any zone is
#'   accepted, and the shift is 1 only for weather whose first `time` equals its step.
#' @param input.lower,input.upper Each factor's 1st and 99th percentile in training.
#' @param sampled.hours,sampled.dates The hours of the day that were sampled, and the first and last
#'   date in days since 1970.
#' @param untestable Why the design cannot test the `clock`, its `phase`, `age` or `genotype`.
#' @param effective.samples,sampled.range For each factor's mean over the last two hours: the number
#'   of samples times the proportion of its variance that the other terms leave; and its central
#'   95%.
#' @param recipe,package.version The recipe as text, and the version of FIT.
#' @param training.samples The number of samples `used`: those with `lookback` minutes of gap-free
#'   weather.
#' @param design.fingerprint,fingerprint Checksums of the attributes and weather, and of the gene's
#'   expression and weights.
#' @param x,object A model.
#' @param name,i,value A field's name, and its new value.
#' @param j,... Not used.
#' @returns The model, or its field.
#' @concept regression coefficients
#' @concept diurnal gating
#' @concept dose-response
#' @examples
#' model <- make.model("gene1", "temperature", 10,
#'   params = c(180, 0, 0.5, 720, -5, -1), coefs = c(6, 0, 0, 1, 0, 0, 0, 2, 0),
#'   input.mean = c(age = 60, temperature = 22), input.sd = c(age = 30, temperature = 5)
#' )
#' model
#' model$coefs[8]
#' @name FIT_model
#' @order 1
#' @aliases FIT_model-class
#' @exportClass FIT_model
methods::setClass("FIT_model", slots = c(
  gene = "character", env = "character", time.step = "integer", log = "character",
  alignment = "numeric",
  params = "numeric", dev = "numeric", coefs = "numeric", response.type = "numeric",
  input.mean = "numeric", input.sd = "numeric", limits = "matrix", p.value = "numeric",
  type.levels = "character", failure = "character", expression.sd = "numeric", sigma = "numeric",
  env.probability = "numeric", input.lower = "numeric", input.upper = "numeric",
  untestable = "character", effective.samples = "numeric", sampled.range = "numeric",
  sampled.hours = "numeric", sampled.dates = "numeric", drift.sd = "numeric",
  calibration = "numeric",
  fdr = "numeric", env.score = "numeric", recipe = "character", package.version = "character",
  training.samples = "numeric", design.fingerprint = "numeric", fingerprint = "numeric"
))

model_classes <- c("FIT_model", "FIT_ensemble", "FIT_two_factor_model")

# A model's status is "trained" or one of these, which `env` then stores in place of a factor.
status_envs <- c("unexpressed", "failed")

# The values of get_selected_factors() that are not weather factors.
non_factor_envs <- c("none", status_envs)

env_to_status <- function(env) replace(env, !env %in% status_envs, "trained")

unbounded_limits <- matrix(
  c(-Inf, -Inf, Inf, Inf), 4, 3,
  dimnames = list(c("lower", "min", "max", "upper"), c("age", "response", "expression"))
)

drift_names <- c("day", "season")

calibration_names <- c("shift", "se", "typical.shift")

missing_sigma <- c(typical = NA_real_, unit.weight = NA_real_, df = NA_real_)

# Builds models from a list of `slots`, each with an element for every model or one for all. It
# validates nothing, which makes it many times faster than new().
assemble_models <- function(slots, class = "FIT_model") {
  prototype <- new(class)
  slots <- c(slots[methods::slotNames(prototype)], class = list(list(class(prototype))))
  .mapply(function(...) `attributes<-`(prototype, list(...)), slots, NULL)
}

# A slot is NULL if the model was stored before that slot existed.
get_model_slots <- function(model, class = base::class(model)) {
  sapply(methods::slotNames(class), attr, x = model, exact = TRUE, simplify = FALSE)
}

#' @rdname FIT_model
#' @export
methods::setMethod("$", "FIT_model", function(x, name) attr(x, name, exact = TRUE))

#' @rdname FIT_model
#' @export
methods::setMethod("[[", "FIT_model", function(x, i, j, ...) {
  attr(x, check_string(i, "i"), exact = TRUE)
})

#' @importFrom utils .DollarNames
#' @export
.DollarNames.FIT_model <- function(x, pattern = "") { # nolint: object_name_linter.
  grep(pattern, methods::slotNames(x), value = TRUE)
}
