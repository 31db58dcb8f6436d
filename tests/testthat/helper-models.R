# A model whose temperature has a mean of 22 and a standard deviation of 5, and age 60 and 30.
make_test_model <- function(gene = "a", params = c(240, 0, 0.5, 1140, 6, cos(pi * 6 / 24)),
                            coefs = c(6, 0, 0, 0, 1, 0, 0, -2, 0), env = "temperature", ...) {
  make.model(
    gene, env, 10, params = params, coefs = coefs, ...,
    input.mean = c(age = 60, temperature = 22, radiation = 10),
    input.sd = c(age = 30, temperature = 5, radiation = 8)
  )
}

make_failed_model <- function(gene = "broken") {
  make_test_model(
    gene, env = "failed", coefs = c(NA, numeric(8)), failure = "no sample has a value"
  )
}

# Twenty days of weather, and genes that follow `models` with noise.
simulate_test_data <- function(models = list(make_test_model()), samples = 120, noise = 0.2) {
  withr::local_seed(1)
  time <- seq(0, 20 * 1440, 10)
  simulate_drift <- function() stats::spline(0:40 * 720, stats::rnorm(41), xout = time)$y
  solar_cycle <- -cos(2 * pi * time / 1440)
  weather <- data.frame(
    time, temperature = 22 + 4 * solar_cycle + 4 * simulate_drift(),
    radiation = pmax(solar_cycle, 0) * 20 * exp(simulate_drift() / 3)
  )
  attribute <- make_numeric_time_samples(sort(sample(time[time > 3 * 1440], samples)))
  truth <- prediction.matrix(models, attribute, weather)
  list(attribute = attribute, weather = weather, expression = truth + noise * rnorm(length(truth)))
}

# What a plot draws with its layers of one geom, such as "Line". Drawing it must be silent.
get_layer_data <- function(plot, geom) {
  withr::local_pdf(NULL)
  built <- expect_silent(ggplot2::ggplot_build(plot))
  expect_silent(ggplot2::ggplot_gtable(built))
  geoms <- vapply(plot$layers, function(layer) class(layer$geom)[1], "")
  is_selected <- geoms == paste0("Geom", geom)
  as.data.frame(data.table::rbindlist(built$data[is_selected], fill = TRUE))
}

get_x_labels <- function(plot) ggplot2::ggplot_build(plot)$layout$panel_params[[1]]$x$get_labels()

# `models` as FIT 2.1.0 stored them: without an origin, an FDR or the factors' scores.
drop_origin <- function(models) {
  attr(models, "training") <- NULL
  if (is.list(models)) return(replace(models, TRUE, lapply(models, drop_origin)))
  slot_names <- c(
    "fdr", "env.score", "recipe", "package.version", "training.samples", "design.fingerprint",
    "fingerprint", "untestable", "effective.samples", "sampled.range"
  )
  attributes(models)[slot_names] <- NULL
  models
}
