#' Make a model from known parameters and coefficients
#'
#' Builds a [FIT_model] from published or hand-chosen values, and checks them.
#'
#' @param gene,env,time.step,log,dev,response.type,p.value,type.levels,failure,expression.sd,sigma
#'   See [FIT_model].
#' @param env.probability,env.score,fdr,calibration See [FIT_model].
#' @param params,coefs Six and nine numbers, in the order of [FIT_model] or with its names. Shapes
#'   need their names.
#'   A `period` is a memory window in minutes, and an `amplitude` is a log steepness.
#' @param input.mean,input.sd Numbers named `age` and by the factor.
#' @param limits A trained model's `limits`. Without them, predictions follow the formulas alone.
#' @param alignment,input.lower,input.upper,sampled.hours,sampled.dates,drift.sd
#'   Those of a trained model: see [FIT_model].
#' @param untestable,effective.samples,sampled.range The design of a trained model: see [FIT_model].
#' @param recipe,package.version,training.samples,design.fingerprint,fingerprint
#'   The origin of a trained model: see [FIT_model].
#' @returns A [FIT_model].
#' @family models
#' @inherit FIT_model examples
#' @export
make.model <- function(gene, env, time.step, log = character(), params, dev = NA_real_, coefs,
                       response.type = 1, input.mean, input.sd, limits = NULL, p.value = NA_real_,
                       type.levels = character(), failure = NA_character_,
                       expression.sd = NA_real_, sigma = NULL, env.probability = NULL,
                       alignment = NULL, input.lower = NULL, input.upper = NULL,
                       sampled.hours = NULL, sampled.dates = NULL, drift.sd = NULL,
                       fdr = NA_real_, env.score = NULL, recipe = NULL, package.version = NULL,
                       training.samples = NULL, design.fingerprint = NULL, fingerprint = NULL,
                       untestable = NULL, effective.samples = NULL, sampled.range = NULL,
                       calibration = NULL) {
  required <- c("gene", "env", "time.step", "params", "coefs", "input.mean", "input.sd")
  absent <- setdiff(required, names(match.call()))
  if (length(absent)) abort("argument", "A model needs {.arg {absent}}.")
  slots <- lapply(mget(methods::slotNames("FIT_model")), list)
  assemble_models(validate_slots(slots))[[1]]
}

#' @rdname FIT_model
#' @export
methods::setMethod("$<-", "FIT_model", function(x, name, value) replace_slot(x, name, value))

#' @rdname FIT_model
#' @export
methods::setMethod("[[<-", "FIT_model", function(x, i, j, ..., value) replace_slot(x, i, value))

replace_slot <- function(model, name, value) {
  if (is_ensemble(model)) abort("model", "The fields of an ensemble cannot be changed one by one.")
  if (has_second_response(list(model))) {
    abort("model", "The fields of a two-factor model cannot be changed one by one.")
  }
  slots <- get_model_slots(model)
  slots[check_choice(name, "field", names(slots))] <- list(value)
  set_qtl_fields(do.call(make.model, slots), attributes(model))
}
