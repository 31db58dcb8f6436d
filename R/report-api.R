#' Write an HTML report to send to colleagues
#'
#' Writes one file that opens in any current web browser, without R or a network. It has:
#'
#' * the design, and what it can test;
#' * a table of all genes to search and sort, with each gene's sentence and time course;
#' * that table as an Excel workbook, with units and a legend;
#' * the [programmes][find.programmes] and the [enriched terms][annotation.tests];
#' * the [sample check][check.samples], the [placebo check][run.placebo.test] and the diagnostics;
#' * a Methods paragraph for the models' recipe, with its references.
#'
#' The placebo check takes most of the time. A section that the data do not allow says why.
#'
#' The file holds each gene's mean expression at each sampled time, so share it as you would the
#' data. In a large study, neighbouring times are pooled, which keeps 24,000 genes under 30 MB.
#'
#' @param models The models of all genes, from `train(study)`.
#' @param path The HTML file to write. An existing one is replaced.
#' @param annotation A data frame with a column `gene`, and any of `symbol`, `description`, and GO
#'   numbers or a `term`. Or any other annotation of [annotation.tests()], such as a file's path.
#' @param ... Not used.
#' @param title The report's title.
#' @param sample.check,placebo,programmes The result of [check.samples()], [run.placebo.test()] or
#'   [find.programmes()] for these models; `TRUE` to run it with its defaults; or `FALSE` to leave
#'   it out.
#' @inheritParams annotation.tests
#' @inheritParams plot.FIT_model
#' @inheritParams train
#' @returns `path`, invisibly.
#' @family results
#' @concept HTML report
#' @concept supplementary table
#' @concept Excel export
#' @concept methods section
#' @examples
#' \donttest{
#' field <- example.data()
#' models <- train(make.study(field$expression, field$attribute, field$weather))
#' annotation <- data.frame(gene = names(models), description = "A gene of rice")
#' path <- write.report(models, tempfile(fileext = ".html"), annotation, placebo = FALSE)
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
