#' A gene's regression model of weather, circadian clock, age and genotype
#'
#' Models are S4 objects of plain data. Read their fields with `$` or `[[`. Assigning to a field
#' checks it as [make.model()] does. `vignette("model")` has the formulas.
#'
#' @slot gene The gene's name.
#' @slot env The weather factor, `"none"` if the recipe has none, `"unexpressed"` for a gene that
#'   hardly varies, or `"failed"`.
#'   The gene responds to the factor only if `coefs[8]` or `coefs[9]` is not 0.
#' @slot time.step The minutes between the readings that the model takes from the weather.
#' @slot alignment How training read its times: the `utc.offset` of the time of day in minutes, or
#'   `NA`; and `row.shift`, which is 1 if a reading at a multiple of the data step ends that
#'   interval and 0 if it starts it. If it is empty, any zone is accepted and the shift is that of
#'   FIT 0.0.6: 1 only for weather whose first `time` equals its step.
#' @slot log The stages that made the model.
#' @slot params The response: its `period` (the memory window, in minutes), `amplitude` (the log
#'   steepness of the dose-response curve) and standardised `threshold`, then the diurnal gate's
#'   `phase` in minutes, `amplitude` (also a log steepness) and `threshold`, which is `-Inf` for no
#'   gate.
#' @slot dev The deviance: the weighted residual sum of squares in training.
#' @slot coefs The intercept and the coefficients of age, genotype, clock (2), age x clock (2),
#'   response and age x response. Those of a third and further genotypes follow, and then those of
#'   any shapes that the gene needs: `clockShape` (higher harmonics), `ageShape` (a curve in age),
#'   `ageClockShape`, `genotypeClock`, `genotypeAge`, `season`, `seasonClock`, `site` and
#'   `covariate` (offsets and slopes), and `genotypeEnv`: each genotype's deviation from the
#'   response's coefficient, which is then their average, and near 0 if they cancel.
#' @slot response.type 1 for a response to values above the threshold, -1 for values below it.
#' @slot input.mean,input.sd What standardises the age and each factor, by name, and each numeric
#'   covariate, as `covariate.<name>`.
#' @slot input.lower,input.upper The 1st and 99th percentiles of each factor in training, by name.
#' @slot sampled.hours The hours of the day, from 0 to 23, that are nearest to a training sample.
#' @slot sampled.dates The first and last date in training, in days since 1970, if they are known.
#' @slot drift.sd The part of `sigma` that the samples of a `day` have in common, and the standard
#'   deviation that a new `season` adds. These five slots are empty or `NULL` in models of FIT 1.0.0
#'   and earlier.
#' @slot calibration Empty, or from [calibrate.models()]: the `shift` that is added to every
#'   prediction, its standard error `se`, and the `typical.shift` of genes with this much noise.
#' @slot limits For the age, the response and the expression: the `min` and `max` seen in training,
#'   and the `lower` and `upper` bounds at which they are clamped. Infinite where there are none.
#' @slot p.value The p-value for the null hypothesis that the gene responds to none of the recipe's
#'   factors. `NA` if the fit has no test.
#' @slot fdr The false discovery rate: `p.value` adjusted by Benjamini-Hochberg over all genes of
#'   the training call. It stays the same in a subset of the models.
#' @slot env.score For each factor, the test's signed z score: positive if expression rises with it.
#' @slot env.probability The probability of each factor, given that the gene responds to one. Empty
#'   if the fit has no test.
#' @slot untestable Why the training samples cannot test the `clock`, `age` or `genotype`, or tell
#'   the clock's `phase`, by name. Empty if they can.
#' @slot effective.samples,sampled.range For the mean of each factor over the two hours before the
#'   samples: their number times the proportion of its variance that clock, age, genotype and
#'   covariates leave; and its central 95%, as `<env>.lower` and `<env>.upper`.
#' @slot type.levels The genotypes, if they were text or a factor. The first is the reference.
#' @slot failure Why the gene could not be fitted, or `NA`.
#' @slot expression.sd The gene's weighted standard deviation in training, or `NA`.
#' @slot sigma The standard deviation of a new sample about its prediction: `typical` of those in
#'   training, and at `unit.weight`. `df` is their degrees of freedom. See [prediction.intervals()].
#' @slot recipe,package.version The recipe of the training as text, and the version of FIT.
#' @slot training.samples The number of samples that training `used`: those with `lookback` minutes
#'   of gap-free weather before them.
#' @slot design.fingerprint,fingerprint Checksums of the samples' attributes and of each weather
#'   factor, and of the gene's expression and weights. Functions that need the training data refuse
#'   other data by them. The five slots of this origin are empty in models of FIT 2.1.0 and earlier.
#' @param x,object A model.
#' @param name,i The name of a field.
#' @param value The field's new value.
#' @param j,... Not used.
#' @returns The field, or the changed model.
#' @family models
#' @concept regression coefficients
#' @concept circadian clock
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
