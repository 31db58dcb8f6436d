# Print methods of models.

#' @rdname FIT_model
#' @export
methods::setMethod("show", "FIT_model", function(object) {
  writeLines(c(paste("FIT model of", object@gene), paste0("  ", describe_model(object))))
  writeLines(format_legacy_age_clock(list(object)))
})

#' @rdname FIT_models
#' @export
print.FIT_models <- function(x, ...) {
  models <- unlist(unclass(x), use.names = FALSE)
  if (length(models) == 0) {
    writeLines("FIT models: none")
    return(invisible(x))
  }
  models <- as_flat_model_list(models)
  if (length(models) == 1) {
    show(models[[1]])
    return(invisible(x))
  }
  genes <- unique(get_slot_vector(models, "gene"))
  terms <- get_term_matrix(models)
  term_counts <- colSums(terms)[colnames(terms) %in% core_terms | colSums(terms) > 0]
  counts <- sort(table(get_selected_factors(models, terms)), decreasing = TRUE)
  proportions <- format_proportions(t(colMeans(get_variance_proportions(models), na.rm = TRUE)))
  failures <- get_failure_reasons(models)
  failed <- split(as.character(names(failures)), failures)
  writeLines(c(
    cli::pluralize("FIT models: {length(models)} for {length(genes)} gene{?s}"),
    paste("  genes:  ", format_values(genes)),
    paste("  weather:", toString(paste(names(counts), counts))),
    sprintf("  shares:  %s (means)", proportions[nzchar(proportions)]),
    paste("  terms:  ", toString(paste(names(term_counts), term_counts))),
    sprintf("  failed:  %s: %s", vapply(failed, format_values, ""), names(failed)),
    format_legacy_age_clock(models)
  ))
  invisible(x)
}

format_legacy_age_clock <- function(models) {
  genes <- find_legacy_age_clock_genes(models)
  if (length(genes) == 0) return(character())
  paste0(
    "  faulty:   ", format_values(genes), ": age x clock of FIT 0.0.6, to refit with fit.models()"
  )
}

# The class stays undefined, because its fields would no longer be readable with `$`.
suppressMessages(methods::setMethod("show", legacy_class, function(object) {
  show(as_flat_model_list(object)[[1]])
}))
