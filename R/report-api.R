#' Write an HTML report to send to colleagues
#'
#' Writes one file that opens in a web browser, without R or a network. It has the design, a
#' searchable table of the genes with a sentence and a time course for each, that table for Excel,
#' programmes, enriched terms, the checks, and a Methods paragraph.
#'
#' The file holds each gene's mean expression at each sampled time, so share it as you would the
#' data. In a large study, neighbouring times are pooled to keep it small.
#'
#' @param models,study The models of all genes, and their [study][make.study] if they do not keep
#'   it.
#' @param path The HTML file to write or replace.
#' @param annotation As for [annotation.tests()], optionally with the columns `symbol` and
#'   `description`.
#' @param ... Not used.
#' @param title The report's title.
#' @param sample.check,placebo,programmes The result of [check.samples()], [run.placebo.test()] or
#'   [find.programmes()]; `TRUE` to run it; or `FALSE` to leave it out. The placebo takes most of
#'   the time.
#' @inheritParams plot.FIT_model
#' @inheritParams train
#' @returns `path`, invisibly.
#' @concept supplementary table
#' @concept Excel export
#' @examples
#' \donttest{
#' field <- example.data()
#' models <- train(make.study(field$expression, field$attribute, field$weather))
#' path <- write.report(models, tempfile(fileext = ".html"), placebo = FALSE)
#' if (interactive()) browseURL(path)
#' }
#' @export
write.report <- function(models, path, annotation = NULL, ...,
                         title = "Gene expression and the weather", study = NULL,
                         sample.check = TRUE, placebo = TRUE, programmes = TRUE, night = c(18, 6),
                         threads = NULL, verbose = TRUE) {
  check_dots_empty(...)
  check_report_path(path)
  check_string(title, "title")
  check_night(night)
  check_flag(verbose, "verbose")
  requests <- list(
    sample.check = check_request(sample.check, "sample.check", "FIT_sample_check"),
    placebo = check_request(placebo, "placebo", "FIT_placebo_test"),
    programmes = check_request(programmes, "programmes", "FIT_programmes")
  )
  data <- get_study_data(models, study)
  training <- as.list(get_training_attribute(models))
  if (!is.null(study)) training$study <- study
  models <- new_model_list(as_flat_model_list(models), training)
  results <- run_report_analyses(models, data, annotation, requests, threads, verbose)
  page <- render_report(results, title, night, threads)
  write_atomically(charToRaw(enc2utf8(page)), path)
  invisible(path)
}

# The analyses can take minutes, so a path that cannot be written is refused before them.
check_report_path <- function(path) {
  directory <- dirname(check_string(path, "path"))
  if (dir.exists(path) || !dir.exists(directory) || file.access(directory, 2) != 0) {
    abort("file", "Cannot write {format_values(path)}: it must name a file in a writable
                   directory.")
  }
}

check_request <- function(x, name, class) {
  if (!isTRUE(x) && !isFALSE(x) && !inherits(x, class)) {
    abort_invalid_argument(x, name, paste("TRUE, FALSE or a result of class", class))
  }
  x
}
