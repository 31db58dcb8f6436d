# The simulated jobs. Each is plain data that FIT 0.0.6 takes too.

# The grid of the paper: 80,640 points a factor, or 13,440 if the gate is always wide open.
make_paper_grid <- function(weather, envs, open_hours = seq(4, 24, 4), phases = 24) {
  grid <- FIT::make.grid(weather, envs)
  set_axis <- function(axis, values) replace(grid, sprintf(axis, envs), list(values))
  grid <- set_axis("env.%s.amplitude", c(-3, 0, 1, 3))
  grid <- set_axis("gate.%s.threshold", cos(pi * open_hours / 24))
  set_axis("gate.%s.phase", (seq_len(phases) - 1) * 1440 / phases)
}

# Two genotypes and six sowing dates, sampled at even hours on some days of `span`.
draw_design <- function(samples, days, span) {
  day <- sort(sample(sample(span, days), samples, replace = TRUE))
  hour <- 2 * sample(0:11, samples, replace = TRUE)
  date <- as.POSIXlt(as.Date("2021-06-01") + day)
  design <- data.frame(
    time = (day + 45) * 1440 + 60 * hour, year = date$year + 1900, month = date$mon + 1,
    day = date$mday, hour, min = 0, age = day %% 365 + 7 * sample(6, samples, replace = TRUE),
    type = stats::rbinom(samples, 1, 0.2)
  )
  design[order(design$time), ]
}

# Every `step` minutes, and with `time` starting at 0, as FIT 0.0.6 needs.
rebase_time <- function(simulation, step) {
  start <- simulation$weather$time[1]
  time <- seq(start, max(simulation$weather$time), step)
  interpolate_factor <- function(values) stats::approx(simulation$weather$time, values, time)$y
  list(
    attribute = transform(simulation$attribute, time = time - start),
    weather = data.frame(
      time = time - start, lapply(simulation$weather[FIT::weather.entries], interpolate_factor)
    )
  )
}

# A fifth of the genes are constant, and about half respond to the weather.
make_job <- function(genes, samples = 460, days = 40, span = 110, weighted = FALSE, step = 10,
                     envs = c("temperature", "radiation"), ...) {
  set.seed(1)
  constant <- genes %/% 5
  simulation <- FIT::make.simulation(genes - constant, constant,
    attribute = draw_design(samples, days, span), envs = envs
  )
  counts <- simulation$counts
  c(rebase_time(simulation, step), list(
    expression = log2(counts + 0.5),
    weight = if (weighted) 1 / (0.05 + 3 / (2^simulation$truth + 1)),
    envs = envs, grid = make_paper_grid(simulation$weather, envs, ...), time.step = step
  ))
}

subset_job_genes <- function(job, gene_count) {
  for (name in c("expression", "weight")) job[[name]] <- job[[name]][, 1:gene_count, drop = FALSE]
  job
}

jobs <- list(
  season = function(genes = 17616) make_job(genes),
  weighted = function(genes = 17616) make_job(genes, weighted = TRUE),
  years = function(genes = 470) make_job(genes, 128, 60, 880, weighted = TRUE, open_hours = 24),
  six = function(genes = 17616) make_job(genes, step = 1, envs = FIT::weather.entries)
)
