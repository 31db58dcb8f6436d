# Lets a study, or models that keep one, stand for the separate tables in a call.

# Rebinds the arguments of the calling function, whose formals `tables` are the separate tables. If
# the first of them is a study or a list of models, the positional arguments after it move to the
# formals after `tables`. If none of them is given, the study is that of `models`, if it keeps one.
# Then `expression` is the study itself, and `attribute` and `weather` are its elements.
#
# Returns the models that stood for the study, or NULL.
bind_study_arguments <- function(tables = c("expression", "attribute", "weather"), models = NULL) {
  frame <- parent.frame()
  is_given <- function(name) !is_missing_argument(name, frame) && !is.null(frame[[name]])
  source <- if (is_given(tables[1])) frame[[tables[1]]]
  is_models <- inherits(source, c("FIT_models", model_classes))
  if (is_models || is_study(source)) {
    study <- if (is_models) select_model_study(source) else source
    call <- match.call(function(...) NULL, sys.call(-1), envir = parent.frame(2))
    shift_positional_arguments(sys.function(-1), call, frame, tables)
  } else {
    study <- get_model_study(models)
    if (is.null(study) || any(vapply(tables, is_given, NA))) {
      check_required_tables(sys.function(-1), frame, setdiff(tables, "weather"), models)
      return(NULL)
    }
  }
  values <- list(
    expression = study, attribute = study$attribute, weather = study$weather, weight = NULL
  )
  list2env(values[tables], frame)
  if (is_models) source
}

is_missing_argument <- function(name, frame) eval(call("missing", as.name(name)), frame)

# Of `tables`, those formals of `fn` that have no default must be given in `frame`.
check_required_tables <- function(fn, frame, tables, models) {
  is_required <- vapply(formals(fn)[tables], is.name, NA)
  absent <- Filter(function(name) is_missing_argument(name, frame), tables[is_required])
  if (length(absent) == 0) return()
  check_data_given(!is.null(models) && is.null(get_model_study(models)))
  abort("argument", "{.arg {absent}} {?is/are} missing. Pass all the tables, or a study.")
}

# Rebinds the positional arguments of `call` in `frame`, as if `fn` had only the first of `tables`.
shift_positional_arguments <- function(fn, call, frame, tables) {
  formal_names <- names(formals(fn))
  formal_names <- formal_names[cumsum(formal_names == "...") == 0]
  argument_names <- methods::allNames(as.list(call)[-1])
  named <- formal_names[pmatch(argument_names[nzchar(argument_names)], formal_names, 0)]
  repeated <- intersect(named, tables[-1])
  if (length(repeated)) abort("argument", "The study already has {.arg {repeated}}.")
  sources <- utils::head(setdiff(formal_names, named), sum(!nzchar(argument_names)))
  targets <- setdiff(formal_names, c(named, tables[-1]))[seq_along(sources)]
  if (anyNA(targets)) {
    abort("argument", "There are too many unnamed arguments: a study stands for {.arg {tables}}.")
  }
  is_given <- !vapply(sources, is_missing_argument, NA, frame)
  values <- mget(sources[is_given], frame)
  list2env(stats::setNames(values, targets[is_given]), frame)
}

# The study that `models` keep, with only their genes.
select_model_study <- function(models) {
  study <- get_model_study(models)
  if (is.null(study)) abort_missing_data()
  select_study_genes(study, unique(get_slot_vector(as_flat_model_list(models), "gene")))
}

# `is_missing` says whether a table that the caller needs is absent after bind_study_arguments().
check_data_given <- function(is_missing) if (is_missing) abort_missing_data()

abort_missing_data <- function() {
  abort("argument", c(
    "These models do not keep their training data. Pass a study, or its separate tables.",
    "Only a list of models from {.code train(study)} keeps it, and so does {.code models[genes]}."
  ))
}
