# Prints the result of test.terms().

#' @rdname test.terms
#' @param x The result, or some of its rows.
#' @param n The number of rows to print, or of genes in each panel.
#' @export
print.FIT_terms <- function(x, n = 10, ...) {
  table <- as.data.frame(x)
  columns <- c("gene", "term", "estimate", "lower", "upper", "phase", "p.value", "fdr", "status")
  if (nrow(table) == 0 || !all(c(columns, "note") %in% names(table))) {
    print(table, ...)
    return(invisible(x))
  }
  check_number(n, "n", min = 0)
  terms <- split(table, factor(table$term, unique(table$term)))
  writeLines(c(
    cli::pluralize("FIT tests of terms: {length(unique(table$gene))} gene{?s}"),
    strwrap(
      paste0(names(terms), ": ", vapply(terms, describe_term_tests, "")), indent = 2, exdent = 4
    )
  ))
  table <- table[table$status != term_statuses[["untestable"]], ]
  shown <- utils::head(table[order(table$p.value), columns], n)
  if (all(is.na(shown$phase))) shown$phase <- NULL
  if (nrow(shown)) print(format(shown, digits = 2), row.names = FALSE)
  if (nrow(table) > n) writeLines(sprintf("... and %d more: see as.data.frame().", nrow(table) - n))
  invisible(x)
}

# The number of genes of each status in `table`, which has the rows of one term.
describe_term_tests <- function(table) {
  groups <- stats::setNames(split(table, factor(table$status, term_statuses)), names(term_statuses))
  counts <- vapply(groups, nrow, 0L)
  reasons <- toString(unique(groups$untestable$note))
  if (counts[["untestable"]] == nrow(table)) return(sprintf("not testable (%s).", reasons))
  limit <- stats::median(pmax(-groups$absent$lower, groups$absent$upper), na.rm = TRUE)
  paste0(
    counts[["supported"]], " supported, ", counts[["absent"]], " with no evidence",
    if (!is.na(limit)) {
      sprintf(", of which half rule out an effect above %s", signif(limit, 2))
    },
    " (", describe_term_unit(table$note[!is.na(table$p.value)]), ").",
    if (counts[["untestable"]]) sprintf(" %d not testable (%s).", counts[["untestable"]], reasons)
  )
}

# The unit of one term's estimates, from their `notes`.
describe_term_unit <- function(notes) {
  is_contrast <- grepl(" minus ", notes, fixed = TRUE)
  if (length(unique(notes[is_contrast])) > 1) return("the largest difference of genotypes")
  names(which.max(table(notes)))
}
