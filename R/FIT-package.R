#' FIT: transcriptome dynamics under field weather
#' [train()] fits a regression model to each gene of an RNA-Seq or microarray time series from the
#' field, with terms for age, genotype, the circadian clock and a diurnally gated response to recent
#' weather. [predict()] gives the expression under other weather. Start with `vignette("FIT")`.
#'
#' @section Options:
#' `FIT.threads` is the default number of threads. Without it, FIT uses every core that the process
#' and a scheduler allow: see [train()]. Under `R CMD check` it uses two.
#'
#' `FIT.chunk.size` is the maximum number of genes in a chunk, the unit that goes to a worker or
#' a checkpoint. Without it, FIT chooses: see `vignette("long-runs")`.
#'
#' @section Conditions:
#' Every error has the class `FIT_error` and one for its cause, such as `FIT_argument_error`.
#' Warnings and messages follow the same pattern. A call that would exhaust the memory stops with a
#' `FIT_size_error`: see `vignette("long-runs")`.
#' @concept RNA-Seq
#' @concept circadian
#' @concept diurnal
#' @concept time series
#' @keywords internal
#' @importFrom methods new show
#' @useDynLib FIT, .registration = TRUE
"_PACKAGE"
