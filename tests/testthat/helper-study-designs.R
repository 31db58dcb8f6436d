# Twelve days with two plants of each of two groups every four hours. `heat` and `light` are the
# standardised means of the last three hours, computed without the package.
make_group_design <- function() {
  withr::local_seed(5)
  time <- seq(0, 40 * 1440, 30)
  simulate_drift <- function() c(stats::filter(rnorm(length(time), sd = 0.25), 0.97, "recursive"))
  common <- simulate_drift()
  weather <- data.frame(
    time, temperature = 22 - 2 * cospi(time / 720) + 2 * common + simulate_drift(),
    radiation = 10 - cospi(time / 720) + common + simulate_drift()
  )
  samples <- expand.grid(
    plant = 1:2, group = c("control", "drought"), hour = seq(2, 22, 4), round = 1:12
  )
  samples$time <- 1440 * (1 + 3 * samples$round) + 60 * samples$hour
  samples[c("min", "age")] <- list(0, 30 + samples$time %/% 1440 + 10 * samples$plant)
  average_window <- function(values) {
    c(scale(vapply(samples$time, function(end) mean(values[time >= end - 180 & time < end]), 0)))
  }
  list(
    attribute = samples, weather = weather, heat = average_window(weather$temperature),
    light = average_window(weather$radiation)
  )
}

# Genes with the expected values `signal`, a vector or a matrix, and noise of sd 0.5.
simulate_genes <- function(signal, gene_count, seed = 1) {
  withr::local_seed(seed)
  values <- 5 + signal + matrix(rnorm(NROW(signal) * gene_count, sd = 0.5), NROW(signal))
  `colnames<-`(values, paste0("gene", seq_len(gene_count)))
}

# Calls train() or compare.groups() on a design, without its messages.
run_on_design <- function(design, expression, ..., run_fn = train) {
  suppressMessages(
    run_fn(expression, design$attribute, design$weather, ..., threads = 1, verbose = FALSE)
  )
}
