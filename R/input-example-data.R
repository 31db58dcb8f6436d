#' Simulated example data
#'
#' Two simulated seasons of a rice field: 180 samples to train on, and 108 of the next year. The
#' genes have real names, and these made-up terms:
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
#' `system.file("extdata", package = "FIT")` has the same data as files:
#'
#' | File | Read with |
#' |---|---|
#' | `train.attribute`, `prediction.attribute` | `load.attribute(path)` |
#' | `train.weather`, `prediction.weather` | `load.weather(path, "weather")` |
#' | `train.expression`, `prediction.expression` | `load.expression(path, "ex")` |
#' | `rna-seq` | `load.expression(path, "log.cpm")`, `load.weight(path, "weights")` |
#'
#' `rna-seq` also holds the counts, `rawcnt`. `prediction.expression` also holds `log.cpm`, for the
#' vignette of FIT 0.0.6.
#'
#' @param season `"train"` or `"prediction"`.
#' @returns A list of `attribute`, `weather` and `expression` (log-cpm).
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
