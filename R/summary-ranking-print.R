#' @rdname rank.genes
#' @param x A ranking.
#' @export
print.FIT_ranking <- function(x, ...) {
  if (nrow(x) > 0) return(NextMethod())
  writeLines(strwrap(paste(
    "The ranking is empty: no response to the weather passes the false discovery rate. That is no",
    "evidence, which is not the same as no effect. A search needs many samples: test.terms() tests",
    "a response that you state with fewer, and summary(study) says what size it can detect."
  )))
  invisible(x)
}
