#' Simulated example data
#'
#' Two seasons of a rice field from [make.simulation()]: 180 samples to train on, and 108 of the
#' next year to predict. The weather and the expression (log-cpm) are made up, although the genes
#' carry the names of real ones. These are the terms that each was given:
#'
#' | Gene | Terms | Response |
#' |---|---|---|
#' | `Os12g0189300` | age, genotype, clock | temperature below 22 in the last 4 hours |
#' | `Os02g0724000` | clock | |
#' | `Os02g0139700` | | radiation above 10 in the last 2 hours |
#' | `Os06g0133200` | age, genotype, clock | |
#' | `Os03g0197000` | | temperature above 25 in the last 6 hours |
#' | `Os01g0892600` | clock | falls with the time above a temperature of 21 in the last 12 hours |
#' | `Os07g0630800` | age, clock | radiation above 20 in the last day |
#' | `Os01g0700100` | age | temperature below 23 at night in the last day |
#'
#' The same data are files in `system.file("extdata", package = "FIT")`:
#'
#' | File | Read with |
#' |---|---|
#' | `train.attribute`, `prediction.attribute` | `load.attribute(path)` |
#' | `train.weather`, `prediction.weather` | `load.weather(path, "weather")` |
#' | `train.expression`, `prediction.expression` | `load.expression(path, "ex")` |
#' | `rna-seq` | `load.expression(path, "log.cpm")`, `load.weight(path, "weights")` |
#'
#' `rna-seq` also holds the training samples' counts as `rawcnt`. `prediction.expression` also holds
#' `log.cpm`, with the five genes that the vignette of FIT 0.0.6 predicts.
#'
#' @param season `"train"` or `"prediction"`.
#' @returns A list of the data frames `attribute` and `weather`, and the matrix `expression`.
#' @concept example data
#' @examples
#' str(example.data())
#' @export
example.data <- function(season = "train") {
  check_choice(season, "season", c("train", "prediction"))
  path <- function(kind) system.file("extdata", paste(season, kind, sep = "."), package = "FIT")
  list(
    attribute = load.attribute(path("attribute"))$data,
    weather = load.weather(path("weather"), "weather", c("temperature", "radiation"))$data,
    expression = load.expression(path("expression"), "ex")$rawdata
  )
}
