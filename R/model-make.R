#' @rdname FIT_model
#' @order 2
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
