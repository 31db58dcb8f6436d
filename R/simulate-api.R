#' Simulate RNA-Seq counts, weather and a sampling design
#'
#' Makes weather, a design, true models and counts, as in section 3.2 of Iwayama et al. (2017). Any
#' part can be your own. Call [set.seed()] first to repeat a result.
#'
#' The default design has 12 samples on one day a week, in the last 15 weeks of the weather, of one
#' genotype that is 11 days old at first. The default weather is a humid summer at 36 degrees north.
#' Counts, up to 200 million, are negative binomial with the mean `depth * 2^expression`.
#'
#' @section Describing genes:
#' A table has a row for each gene. A term's size is its standard deviation on the log2 scale,
#' negative for a fall. Drawn genes have sizes of 0.3 to 0.7.
#'
#' | Column | Meaning | Default |
#' |---|---|---|
#' | `gene` | The name | `gene1`, ... |
#' | `mean.count` | At a `depth` of 1 | `exp(rnorm(1, 5))` |
#' | `age`, `clock`, `ageClock`, `response`, `ageResponse` | Sizes | 0 |
#' | `genotype` | The change from the first `type` to the second | 0 |
#' | `clock.phase` | The hour of the peak | 12 |
#' | `env` | The weather factor | `envs[1]` |
#' | `side`, `threshold`, `period` | As in [model.table()] | `"above"`, the mean, 180 |
#' | `shape` | `"dose"` or `"switch"` | `"dose"` |
#' | `gate` | `"none"`, `"cosine"` or `"rectangle"` | `"none"` |
#' | `gate.phase`, `gate.hours` | The hour of the gate's centre; a rectangle's width | 12, 12 |
#' @section Patterns that do not depend on the weather:
#' Real genes have shapes and noise that a test can mistake for a response. `null.genes` measures
#' false positives under them, and `patterns` power. Shapes enter `truth`, but no pattern enters
#' `models`. Sizes are in log2 units.
#'
#' * Shapes: `daily.peak` (1 to 3 high, 2 to 6 hours wide), `harmonics` (24, 12, 8 and 6 hours),
#'   `changing.rhythm` (with age), `age.hump` (1 to 2, mid-season), `age.sigmoid` (1 to 3),
#'   `site.offset` (SD 0.7) and `detection.floor` (a mean count below 1 for 8 to 12 hours a day).
#' * Noise: `autocorrelation` (SD 0.2 to 0.5, over 2 hours to 2 weeks), `outliers` (3 to 5, in 1% of
#'   the samples), `heavy.tails` (0.4 times t with 3 degrees of freedom), `daily.variance` (SD 0 to
#'   1) and `dropouts` (2% zeros).
#'
#' @param models A number of genes to draw, a table that describes them, or FIT models.
#' @param constant.genes The number of constant genes to add.
#' @param interval The hours between sampling times: 2, 4, 6, 8, 12 or 24, each with `interval / 2`
#'   samples.
#' @param attribute,weather Your own [design][convert.attribute] and [weather][convert.weather]. By
#'   default all [weather.entries] are simulated every 10 minutes, from 42 days before the first
#'   sample.
#' @param envs The factors of drawn responses. By default temperature and radiation, or else all.
#' @param year The year of the simulated weather, if the design gives none.
#' @param depth Scales the mean counts, for all samples or for each. For models of log-cpm, the
#'   millions of reads.
#' @param dispersion A function of the mean count. The variance is `mean + dispersion * mean^2`.
#' @param null.genes The number of added genes with only a pattern: for every pattern, or by name,
#'   as in `c(outliers = 50)`.
#' @param patterns The patterns to add to each gene of `models`.
#' @returns A list of class `FIT_simulation`: `attribute`, `weather`, `counts` and their expected
#'   log2 `truth` (samples x genes), the true `models`, each gene's `dispersion`, and a logical
#'   matrix of genes x `patterns`.
#' @examples
#' set.seed(1)
#' genes <- data.frame(
#'   gene = c("dawn", "heat"), clock = c(0.6, 0), clock.phase = 5,
#'   response = c(0, 0.6), env = "temperature", threshold = 25, period = 360
#' )
#' make.simulation(genes, constant.genes = 100, patterns = "outliers")
#' @export
make.simulation <- function(models = 20, constant.genes = 0, interval = 4, attribute = NULL,
                            weather = NULL, envs = NULL, year = 2008, depth = 1,
                            dispersion = function(mean) 0.05 + 2 / mean, null.genes = 0,
                            patterns = NULL) {
  check_number(constant.genes, "constant.genes", min = 0, whole = TRUE)
  null_counts <- check_null_gene_counts(null.genes)
  for (pattern in patterns) check_choice(pattern, "patterns", pattern_names)
  check_number(year, "year", 1900, 2200, whole = TRUE)
  if (is.null(weather)) {
    weather <- if (is.null(attribute)) {
      simulate_season_weather(year)
    } else {
      simulate_design_weather(attribute, year)
    }
  }
  design_data <- list(weather = convert.weather(weather))
  if (is.null(attribute)) attribute <- make_weekly_design(design_data$weather, interval)
  design_data$attribute <- convert.attribute(attribute)

  constant_counts <- c(constant = unname(constant.genes), null_counts)
  models <- build_true_models(models, constant_counts, design_data, envs)
  has_pattern <- assign_patterns(names(models), patterns, constant_counts)
  truth <- prediction.matrix(models, design_data$attribute, design_data$weather)
  if (are_row_numbers(rownames(truth))) rownames(truth) <- NULL
  check_finite_means(truth)
  samples <- describe_pattern_samples(design_data)
  truth <- apply_patterns(truth, shape_generators, has_pattern, samples)
  noise <- apply_patterns(array(0, dim(truth)), noise_generators, has_pattern, samples)
  simulated <- draw_counts(truth, noise, depth, dispersion)
  structure(
    list(
      attribute = attribute, weather = weather, counts = simulated$counts, models = models,
      truth = truth, dispersion = simulated$dispersion, patterns = has_pattern
    ),
    class = "FIT_simulation"
  )
}

# Genes x patterns. The genes of `models` come first, and then `constant_counts` of each kind.
assign_patterns <- function(genes, patterns, constant_counts) {
  model_count <- length(genes) - sum(constant_counts)
  kinds <- rep(c("model", names(constant_counts)), c(model_count, constant_counts))
  has_pattern <- outer(kinds, pattern_names, "==")
  dimnames(has_pattern) <- list(genes, pattern_names)
  has_pattern[seq_len(model_count), pattern_names %in% patterns] <- TRUE
  has_pattern
}

check_finite_means <- function(truth) {
  means <- 2^truth
  invalid_index <- which(!is.finite(means))[1]
  if (!is.na(invalid_index)) {
    abort("value", c(
      "{describe_cell(means, invalid_index, 'mean count')} is {means[invalid_index]}.",
      "Each sample needs gap-free weather before it, and models must be on the log2 scale."
    ))
  }
}

draw_counts <- function(truth, noise, depth, dispersion) {
  if (!are_positive(depth) || !length(depth) %in% c(1, nrow(truth))) {
    abort_invalid_argument(depth, "depth", "one positive number, or one for each sample")
  }
  if (!is.function(dispersion)) {
    abort_invalid_argument(dispersion, "dispersion", "a function of the mean")
  }
  means <- depth * 2^truth
  dispersions <- dispersion(colMeans(means))
  if (!are_positive(dispersions, or_zero = TRUE) || !length(dispersions) %in% c(1, ncol(means))) {
    abort_invalid_argument(dispersions, "dispersion(mean)", "a number of 0 or more for each gene")
  }
  dispersions <- stats::setNames(rep_len(dispersions, ncol(means)), colnames(means))
  counts <- stats::rnbinom(
    length(means), size = rep(1 / dispersions, each = nrow(means)), mu = means * 2^noise
  )
  list(counts = array(counts, dim(means), dimnames(means)), dispersion = dispersions)
}

#' @export
print.FIT_simulation <- function(x, ...) {
  variable_count <- sum(rowSums(cbind(get_term_matrix(x$models), x$patterns)) > 0)
  writeLines(c(
    cli::pluralize("FIT simulation: {nrow(x$counts)} sample{?s} x {ncol(x$counts)} gene{?s}"),
    sprintf("  genes:  %d variable, %d constant", variable_count, ncol(x$counts) - variable_count),
    paste("  fields:", toString(names(x)))
  ))
  invisible(x)
}
