# A small data set and a recipe that trains on it in milliseconds.
make_small_data <- function(genes = 6) {
  withr::local_seed(2)
  test_data <- make_small_design()
  c(test_data, list(expression = make_small_expression(test_data, genes)))
}

# Twelve days, with samples every four hours of two genotypes.
make_small_design <- function() {
  time <- seq(0, 40 * 1440, 30)
  drift <- stats::filter(stats::rnorm(length(time), sd = 0.5), 0.98, "recursive")
  sample_times <- c(outer(seq(120, 1320, 240), 1440 * seq(4, 37, 3), `+`))
  date <- as.POSIXlt(as.POSIXct("2008-06-01", "UTC") + 60 * sample_times)
  list(
    weather = data.frame(time, temperature = 22 - 4 * cospi(time / 720) + c(drift)),
    attribute = data.frame(
      time = sample_times, year = 2008, month = date$mon + 1, day = date$mday, hour = date$hour,
      min = 0, age = 30 + sample_times %/% 1440, type = seq_along(sample_times) %/% 3 %% 2
    )
  )
}

# In turn: a gene that follows the last half hour's temperature, one that peaks at midnight, noise.
make_small_expression <- function(test_data, genes) {
  samples <- test_data$attribute
  temperature <- test_data$weather$temperature[match(samples$time - 30, test_data$weather$time)]
  signals <- cbind(pmax(temperature - 22, 0), 2 * cospi(samples$hour / 12), 0)
  noise <- stats::rnorm(nrow(samples) * genes, 5, 0.2)
  values <- signals[, rep_len(1:3, genes), drop = FALSE] + noise
  colnames(values) <- paste0(rep_len(c("warm", "night", "noise"), genes), seq_len(genes))
  values
}

make_fast_recipe <- function(...) {
  grid <- list(c(30, 720), 0, c(20, 24), c(0, 720), -5, -1)
  names(grid) <- make_param_names("temperature")
  make.recipe("temperature", init.data = grid, opts = list(lm = list(maxit = 40)), ...)
}

# Calls train() or a function with the same first arguments on `test_data`.
call_with_data <- function(test_data, train_fn = train, ..., recipe = make_fast_recipe(),
                           verbose = FALSE) {
  train_fn(
    test_data$expression, test_data$attribute, test_data$weather, recipe, ..., threads = 1,
    verbose = verbose
  )
}
