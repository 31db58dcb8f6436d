#' Simulate RNA-Seq counts, weather and a sampling design
#'
#' Makes weather, a sampling design, true models and read counts, as in section 3.2 of Iwayama et
#' al. (2017). Use it to see what a design can detect before you collect the samples. Any part can
#' be your own. Call [set.seed()] first for the same result each time.
#'
#' The default design takes 12 samples on one day a week, in the last 15 weeks of the weather. The
#' plants are of one genotype, and 11 days old at first. With the default weather, which is that of
#' a humid summer at 36 degrees north, these are the paper's 180 samples from 12 June to 18
#' September.
#'
#' A count is negative binomial with the mean `depth * 2^expression`. The natural log of a new
#' gene's mean count, at a `depth` of 1, is normal with mean 5 and standard deviation 1. A
#' simulation may have up to 200 million counts.
#'
#' @section Describing genes:
#' A table has a row for each gene, and any of these columns. A term's size is its standard
#' deviation on the log2 scale, with a minus sign for a fall. Drawn genes have sizes of 0.3 to 0.7.
#'
#' | Column | Meaning | If absent or `NA` |
#' |---|---|---|
#' | `gene` | The name | `gene1`, `gene2`, ... |
#' | `mean.count` | The mean count at a `depth` of 1 | Drawn |
#' | `age`, `clock`, `ageClock`, `response`, `ageResponse` | The sizes of the terms | 0 |
#' | `genotype` | The change from `type` 0 to 1, or from its first level to its second | 0 |
#' | `clock.phase` | The hour of the clock's peak | 12 |
#' | `env` | The weather factor | The first of `envs` |
#' | `side` | A response to values `"above"` or `"below"` the threshold | `"above"` |
#' | `threshold` | In the factor's own units | The factor's mean |
#' | `shape` | `"dose"` grows with the distance from the threshold; `"switch"` does not | `"dose"` |
#' | `period` | The memory window: the minutes of weather that count | 180 |
#' | `gate` | `"none"`, `"cosine"` or `"rectangle"` | `"none"` |
#' | `gate.phase`, `gate.hours` | The hour of the gate's centre; a rectangle's width | 12, 12 |
#' @section Patterns that do not depend on the weather:
#' Real genes have shapes and noise that the model's terms lack, and a test can mistake them for a
#' response. `null.genes` adds genes with one such pattern and no response, to measure the
#' false-positive rate. `patterns` adds them to the genes of `models`, to measure power. Each gene
#' draws its own phases and sizes, which are on the log2 scale.
#'
#' | Shape | What is added to `truth` |
#' |---|---|
#' | `daily.peak` | A peak of height 1 to 3, and 2 to 6 hours wide at half its height |
#' | `harmonics` | Cosines of 24, 12, 8 and 6 hours, with amplitudes near 1, 1/2, 1/3 and 1/4 |
#' | `changing.rhythm` | A rhythm that turns into an unrelated one with age |
#' | `age.hump` | A Gaussian rise or dip of 1 to 2, in mid-season |
#' | `age.sigmoid` | A logistic step of 1 to 3, up or down |
#' | `site.offset` | An offset for each `site`, with a standard deviation of 0.7 |
#' | `detection.floor` | A rhythm whose mean count is below 1 for 8 to 12 hours a day |
#'
#' | Noise | What is added beside the negative binomial noise |
#' |---|---|
#' | `autocorrelation` | Noise of 0.2 to 0.5 that is correlated over 2 hours to 2 weeks |
#' | `outliers` | 3 to 5, up or down, in 1% of the samples (at least one) |
#' | `heavy.tails` | 0.4 times Student's t with 3 degrees of freedom |
#' | `daily.variance` | Noise whose standard deviation cycles between 0 and 1 each day |
#' | `dropouts` | Counts of 0 in 2% of the samples (at least one) |
#'
#' Shapes other than `detection.floor` keep the gene's mean count. The result's `models` hold no
#' pattern, so a simulation from them does not repeat it.
#'
#' @param models The true models: a number of genes to draw, a table that describes them, or FIT
#'   models such as trained ones.
#' @param constant.genes How many genes of constant expression to add.
#' @param interval The hours between sampling times: 2, 4, 6, 8, 12 or 24. Each time gets
#'   `interval / 2` samples.
#' @param attribute Your own design, in place of the weekly one: see [convert.attribute()].
#' @param weather Your own weather: see [convert.weather()]. By default all of [weather.entries] are
#'   simulated every 10 minutes, from 42 days before the first sample.
#' @param envs The factors that drawn genes respond to. By default temperature and radiation, or all
#'   factors of weather that has neither.
#' @param year The year of the simulated weather, when the design does not give one.
#' @param depth Scales the mean counts: one number, or one for each sample. For models of log-cpm it
#'   is the millions of reads in a sample.
#' @param dispersion A function from the genes' mean counts to their dispersions. The variance of a
#'   count is `mean + dispersion * mean^2`.
#' @param null.genes How many genes to add that have a pattern and no other term: one number for
#'   every pattern, or numbers named by pattern, such as `c(daily.peak = 100, outliers = 50)`.
#' @param patterns The names of patterns to add to each gene of `models`.
#' @returns A list of class `FIT_simulation`:
#' * `attribute` and `weather`: the design and its weather;
#' * `counts`: samples x genes;
#' * `models`: the true models, named by gene;
#' * `truth`: the expected expression on the log2 scale, samples x genes;
#' * `dispersion`: that of each gene;
#' * `patterns`: a logical matrix of genes x patterns.
#' @concept simulation
#' @concept RNA-Seq
#' @concept power analysis
#' @concept experimental design
#' @examples
#' set.seed(1)
#' genes <- data.frame(
#'   gene = c("dawn", "heat"), clock = c(0.6, 0), clock.phase = 5,
#'   response = c(0, 0.6), env = "temperature", threshold = 25, period = 360
#' )
#' simulation <- make.simulation(genes, constant.genes = 100)
#' simulation
#' simulation$models$heat
#'
#' # The same genes in another year, sampled every 2 hours.
#' make.simulation(simulation$models, interval = 2, year = 2009)
#'
#' # Genes without a response, and responding genes that have a narrow peak and outliers too.
#' make.simulation(genes, null.genes = 10, patterns = c("daily.peak", "outliers"))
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
