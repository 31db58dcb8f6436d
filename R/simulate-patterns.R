# Weather-independent patterns of real genes, for make.simulation().
#
# A generator takes `values`, a samples x genes matrix on the log2 scale, and the `samples` of
# describe_pattern_samples(). It returns `values` with an independent draw of its pattern in each
# gene.

# One uniform draw for each gene, repeated for each of its samples.
draw_per_gene <- function(values, min, max) {
  rep(stats::runif(ncol(values), min, max), each = nrow(values))
}

draw_signed_size <- function(values, min, max) {
  sign(draw_per_gene(values, -1, 1)) * draw_per_gene(values, min, max)
}

# A cosine of random phase with `harmonic` cycles a day.
draw_daily_cosine <- function(values, samples, harmonic = 1) {
  cospi(2 * (harmonic * samples$day_fraction - draw_per_gene(values, 0, 1)))
}

# Adds `shape` without changing each gene's mean count.
add_shape <- function(values, shape) {
  shaped <- values + shape
  shaped - rep(log2(colMeans(2^shaped) / colMeans(2^values)), each = nrow(values))
}

# Patterns of the expected expression, in the order in which they are applied.
shape_generators <- list(
  # A von Mises curve with a full width at half maximum of 2 to 6 hours.
  daily.peak = function(values, samples) {
    concentration <- log(2) / (1 - cospi(draw_per_gene(values, 2, 6) / 24))
    peak <- exp(concentration * (draw_daily_cosine(values, samples) - 1))
    add_shape(values, draw_per_gene(values, 1, 3) * peak)
  },
  harmonics = function(values, samples) {
    draw_harmonic <- function(harmonic) {
      draw_per_gene(values, 0.5, 1.5) / harmonic * draw_daily_cosine(values, samples, harmonic)
    }
    add_shape(values, Reduce(`+`, lapply(1:4, draw_harmonic)))
  },
  # The rhythms of the youngest and the oldest plants are independent, and blend in between.
  changing.rhythm = function(values, samples) {
    draw_rhythm <- function() {
      draw_daily_cosine(values, samples) + draw_daily_cosine(values, samples, 2) / 2
    }
    old_weight <- stats::plogis((samples$age - draw_per_gene(values, 0.3, 0.7)) / 0.15)
    rhythm <- (1 - old_weight) * draw_rhythm() + old_weight * draw_rhythm()
    add_shape(values, draw_per_gene(values, 0.5, 1.2) * rhythm)
  },
  age.hump = function(values, samples) {
    z <- (samples$age - draw_per_gene(values, 0.2, 0.8)) / draw_per_gene(values, 0.08, 0.25)
    add_shape(values, draw_signed_size(values, 1, 2) * exp(-z^2 / 2))
  },
  age.sigmoid = function(values, samples) {
    z <- (samples$age - draw_per_gene(values, 0.2, 0.8)) / draw_per_gene(values, 0.02, 0.1)
    add_shape(values, draw_signed_size(values, 1, 3) * stats::plogis(z))
  },
  site.offset = function(values, samples) {
    offsets <- matrix(stats::rnorm(max(samples$site) * ncol(values), sd = 0.7), ncol = ncol(values))
    add_shape(values, offsets[samples$site, , drop = FALSE])
  },
  # The expected count is below 1 for 8 to 12 hours a day, so the counts there are mostly 0.
  detection.floor = function(values, samples) {
    cosine_at_floor <- -cospi(draw_per_gene(values, 8, 12) / 24)
    centre_columns(values) +
      draw_per_gene(values, 4, 6) * (draw_daily_cosine(values, samples) - cosine_at_floor)
  }
)

# Patterns of the noise, which multiplies the mean of the negative binomial by `2^values`.
noise_generators <- list(
  # Correlation times from 2 hours to 2 weeks, uniform on the log scale.
  autocorrelation = function(values, samples) {
    correlation_minutes <- exp(stats::runif(ncol(values), log(120), log(14 * minutes_per_day)))
    process <- simulate_ou_process(samples$time, samples$site, correlation_minutes)
    values + draw_per_gene(values, 0.2, 0.5) * process
  },
  outliers = function(values, samples) {
    cells <- draw_cells(values, 0.01)
    sizes <- stats::runif(length(cells), 3, 5) * sample(c(-1, 1), length(cells), replace = TRUE)
    replace(values, cells, values[cells] + sizes)
  },
  # Truncation at 1,024-fold keeps one count from exceeding a whole library.
  heavy.tails = function(values, samples) {
    values + pmin(pmax(0.4 * stats::rt(length(values), df = 3), -10), 10)
  },
  daily.variance = function(values, samples) {
    values + 0.5 * (1 + draw_daily_cosine(values, samples)) * stats::rnorm(length(values))
  },
  dropouts = function(values, samples) replace(values, draw_cells(values, 0.02), -Inf)
)

pattern_names <- c(names(shape_generators), names(noise_generators))

# The indices of a random `proportion` of each gene's samples, and at least one.
draw_cells <- function(values, proportion) {
  cell_count <- max(round(proportion * nrow(values)), 1)
  draw_gene <- function(gene) (gene - 1) * nrow(values) + sample.int(nrow(values), cell_count)
  unlist(lapply(seq_len(ncol(values)), draw_gene))
}

# Samples x genes: stationary Ornstein-Uhlenbeck processes of unit variance, sampled exactly at
# irregular times. Sites are independent, and replicates have the same value.
simulate_ou_process <- function(time, site, correlation_minutes) {
  process <- matrix(stats::rnorm(length(time) * length(correlation_minutes)), length(time))
  rows <- order(site, time)
  for (i in which(diff(site[rows]) == 0)) {
    correlation <- exp((time[rows[i]] - time[rows[i + 1]]) / correlation_minutes)
    innovation <- sqrt(1 - correlation^2) * process[rows[i + 1], ]
    process[rows[i + 1], ] <- correlation * process[rows[i], ] + innovation
  }
  process
}

# Each sample's `time`, fraction of the day, `age` scaled to [0, 1], and `site` index.
describe_pattern_samples <- function(design_data) {
  data <- design_data$attribute$data
  minute_of_day <- align_minute_of_day(design_data$attribute, design_data$weather)
  site <- get_sample_sites(data)
  age <- data$age - min(data$age)
  list(
    time = data$time, day_fraction = minute_of_day / minutes_per_day,
    age = if (max(age) > 0) age / max(age) else age, site = match(site, unique(site))
  )
}

# `has_pattern` is a logical matrix of genes x patterns.
apply_patterns <- function(values, generators, has_pattern, samples) {
  for (pattern in names(generators)) {
    genes <- which(has_pattern[, pattern])
    if (length(genes) == 0) next
    values[, genes] <- generators[[pattern]](values[, genes, drop = FALSE], samples)
  }
  values
}

# The number of null genes of each pattern, named by pattern.
check_null_gene_counts <- function(counts) {
  if (is.null(names(counts))) {
    check_number(counts, "null.genes", min = 0, whole = TRUE)
    return(stats::setNames(rep(counts, length(pattern_names)), pattern_names))
  }
  for (name in names(counts)) check_choice(name, "names(null.genes)", pattern_names)
  vapply(counts, check_number, 0, "null.genes", min = 0, whole = TRUE)
}
