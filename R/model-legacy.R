# Models that FIT 0.0.6 saved. They are Reference Class objects, whose methods are never called.

legacy_class <- structure("LogNormal", package = "FIT")

legacy_fields <- c(
  "gene", "env", "time.step", "log", "params", "dev", "coefs", "response.type", "input.mean",
  "input.sd"
)

# FIT 0.0.6 fitted the age x clock terms with the first sample's age for every sample. This is the
# last entry in the `log` of a model that has those terms, until a stage refits it.
legacy_age_clock_marker <- "faulty.ageClock"

# The comparison includes the package, because others define a class of this name too.
is_legacy_model <- function(x) isS4(x) && identical(class(x), legacy_class)

convert_legacy_models <- function(models) {
  # Each field is an active binding, which would run code from the file. These store the values.
  storage_names <- stats::setNames(paste0(".->", legacy_fields), legacy_fields)
  values <- lapply(unname(models), function(model) {
    object_env <- attr(model, ".xData")
    if (!is.environment(object_env)) object_env <- emptyenv()
    mget(storage_names, object_env, ifnotfound = list(NULL))
  })
  columns <- lapply(storage_names, function(name) lapply(values, `[[`, name))
  models <- columns_to_models(c(list(class = rep(list("FIT_model"), length(models))), columns))
  has_age_clock <- get_term_matrix(models)[, "ageClock"]
  models[has_age_clock] <- lapply(models[has_age_clock], function(model) {
    model@log <- c(model@log, legacy_age_clock_marker)
    model
  })
  models
}

# The genes whose model still has the age x clock terms of FIT 0.0.6. `models` is a flat list.
find_legacy_age_clock_genes <- function(models) {
  logs <- get_slot_list(models, "log")
  marker_indices <- which(unlist(logs) == legacy_age_clock_marker)
  if (length(marker_indices) == 0) return(character())
  marked <- models[lengths(logs) > 0 & cumsum(lengths(logs)) %in% marker_indices]
  unique(get_slot_vector(marked[get_term_matrix(marked)[, "ageClock"]], "gene"))
}

check_no_legacy_age_clock <- function(models) {
  genes <- find_legacy_age_clock_genes(models)
  if (length(genes) == 0) return()
  abort("model", c(
    "FIT 0.0.6 fitted the age x clock terms of {length(genes)} gene{?s} ({format_values(genes)})
     with the first sample's age for every sample, so the predictions would be wrong.",
    "Refit the models with {.fn fit.models} on their training data, or train them again."
  ))
}
