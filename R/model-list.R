#' Lists of models
#'
#' [train()] returns a list by gene of lists by factor. `unlist()` of it has one model a gene, named
#' `<gene>.<factor>`. Both are ordinary lists that print a short summary, and `c()` joins the
#' results of separate runs.
#'
#' Wherever a function takes `models`, it takes either of these, one model, or any list of models.
#'
#' @section Models of FIT 0.0.6:
#' They are taken wherever `models` is, and [read.models()] opens their files as today's models.
#'
#' 0.0.6 fitted the age x clock terms with the first sample's age for every sample. A model in which
#' they are not 0, as after `fit.lm`, gets `"faulty.ageClock"` in its `log` and does not predict
#' until [fit.models()] has refitted it.
#'
#' 0.0.6 could also choose a gate that is almost always closed, with a coefficient of 1e14 or more.
#' Such a model magnifies rounding errors, and predicts otherwise than it did: train it again.
#'
#' @param x,... Lists of models.
#' @param i The models to keep.
#' @param recursive,use.names As for [unlist()].
#' @returns A list of models.
#' @family models
#' @concept backward compatibility
#' @examples
#' field <- example.data()
#' models <- train(field$expression[, 1:2], field$attribute, field$weather)
#' models
#' names(unlist(models))
#' @name FIT_models
#' @aliases show,LogNormal-method
NULL

new_model_list <- function(models) `class<-`(models, c("FIT_models", "list"))

#' @rdname FIT_models
#' @export
`[.FIT_models` <- function(x, i) new_model_list(NextMethod())

#' @rdname FIT_models
#' @export
c.FIT_models <- function(...) new_model_list(NextMethod())

#' @rdname FIT_models
#' @method unlist FIT_models
#' @export
unlist.FIT_models <- function(x, recursive = TRUE, use.names = TRUE) { # nolint: object_name.
  new_model_list(as.list(unlist(unclass(x), recursive, use.names)))
}

# Validates a `models` argument, converts any models of FIT 0.0.6, and returns a plain list of
# models with the names that unlist() gives.
as_flat_model_list <- function(models) {
  if (is.list(models)) check_no_null_models(models)
  models <- if (is.list(models)) unlist(unclass(models)) else list(models)
  if (length(models) == 0) abort("model", "There are no models.")
  other_indices <- which(!get_class_names(models) %in% model_classes)
  invalid_index <- other_indices[!vapply(models[other_indices], is_legacy_model, NA)][1]
  if (!is.na(invalid_index)) {
    abort("model", "{.arg models} must hold FIT models, but element {invalid_index} is
                    {describe_value(models[[invalid_index]])}.")
  }
  if (length(other_indices)) models[other_indices] <- convert_legacy_models(models[other_indices])
  models
}

# unlist() would silently drop the NULL that a misspelt gene name leaves in a subset.
check_no_null_models <- function(models) {
  null_index <- which(vctrs::vec_detect_missing(c(unclass(models))))[1]
  if (!is.na(null_index)) {
    abort("model", "Element {null_index} of {.arg models} is NULL. Was it selected by a name that
                    the models do not have?")
  }
}

# A flat list of models as a list by gene, in the order of `genes`, of lists by factor.
nest_by_gene <- function(models, genes) {
  names(models) <- get_slot_vector(models, "env")
  gene_models <- split(models, factor(get_slot_vector(models, "gene"), genes))
  new_model_list(lapply(gene_models, new_model_list))
}
