#' Lists of models
#'
#' [train()] returns a list by gene of lists by factor. `unlist()` of it has one model a gene, named
#' `<gene>.<factor>`, and `c()` joins lists. An argument `models` takes either kind, one model, or
#' any list of models.
#'
#' @section The training data:
#' A list from `train(study)` keeps the [study][make.study]. So do its subsets by `[`, its
#' `unlist()`, and `c()` of lists with the same samples and weather. [saveRDS()] therefore saves the
#' expression too. [write.models()], `models[["gene"]]` and a single model never hold it. Where a
#' function needs the training data, other data is an error.
#'
#' @section Models of FIT 0.0.6:
#' They are accepted wherever `models` is, with two exceptions. 0.0.6 fitted age x clock with the
#' first sample's age. A model with that term gets `"faulty.ageClock"` in its `log`, and does not
#' predict until [fit.models()] refits it. A model whose gate is almost always closed, with a
#' coefficient of 1e14 or more, magnifies rounding errors: train it again.
#'
#' @param x,... Lists of models.
#' @param i,name The models to keep. An unknown name is an error.
#' @param recursive,use.names As for [unlist()].
#' @returns A list of models.
#' @inherit train examples
#' @name FIT_models
#' @aliases show,LogNormal-method
NULL

# A list that was trained from a study has the attribute `training`: a list of that `study`, and of
# the `latent_factors` and the `pooled_noise` of its samples. Other trained lists may have only the
# last. Neither a gene's own list nor a model has it.
new_model_list <- function(models, training = NULL) {
  attr(models, "training") <- training
  `class<-`(models, c("FIT_models", "list"))
}

get_training_attribute <- function(models) attr(models, "training", exact = TRUE)

# The study that `models` were trained from, or NULL. It may have further genes.
get_model_study <- function(models) get_training_attribute(models)$study

#' @rdname FIT_models
#' @export
`[.FIT_models` <- function(x, i) {
  if (!missing(i) && is.character(i)) check_model_names(x, i)
  new_model_list(NextMethod(), get_training_attribute(x))
}

#' @rdname FIT_models
#' @export
`[[.FIT_models` <- function(x, i, ...) {
  element <- NextMethod()
  if (is.null(element) && is.character(i)) check_model_names(x, i[1])
  element
}

#' @rdname FIT_models
#' @export
`$.FIT_models` <- function(x, name) x[[name]] # nolint: object_name_linter.

# A gene's own list is exempt, because scripts of FIT 0.0.6 test it for a factor with is.null().
check_model_names <- function(models, names) {
  absent <- setdiff(names, names(models))
  if (length(absent) == 0) return()
  if (length(models) && identical(names(models), get_slot_vector(unclass(models), "env"))) return()
  abort("gene", "There is no model named {format_values(absent)}. The names are
                 {format_values(names(models), 3)}.")
}

#' @rdname FIT_models
#' @export
c.FIT_models <- function(...) {
  trainings <- Filter(Negate(is.null), lapply(unname(list(...)), get_training_attribute))
  new_model_list(NextMethod(), if (length(trainings)) merge_trainings(trainings))
}

# The `training` attribute of joined lists. It has no study if theirs cannot be merged.
merge_trainings <- function(trainings) {
  get_common_value <- function(name) {
    values <- unique(lapply(trainings, `[[`, name))
    if (length(values) == 1) values[[1]]
  }
  noise <- list(pooled_noise = get_common_value("pooled_noise"))
  studies <- Filter(Negate(is.null), lapply(trainings, `[[`, "study"))
  study <- if (length(studies)) merge_studies(studies)
  if (is.null(study)) return(if (length(noise[[1]])) noise)
  c(list(study = study, latent_factors = get_common_value("latent_factors")), noise)
}

#' @rdname FIT_models
#' @method unlist FIT_models
#' @export
unlist.FIT_models <- function(x, recursive = TRUE, use.names = TRUE) { # nolint: object_name.
  new_model_list(as.list(unlist(unclass(x), recursive, use.names)), get_training_attribute(x))
}

# Validates a `models` argument, converts any models of FIT 0.0.6, and returns a plain list of
# models with the names that unlist() gives.
as_flat_model_list <- function(models) {
  if (is.list(models)) check_no_null_models(models)
  models <- if (is.list(models)) unlist(c(unclass(models))) else list(models)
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
