# Measures the costs of workers, checkpoints and long sessions, on Linux and with FIT installed.
# Usage: Rscript scripts/long-runs.R [memory] [rounds] [costs] [overheads] [files]

library(FIT, warn.conflicts = FALSE)
options(FIT.threads = 1)

# 180 samples, and genes that are copies of 100 simulated ones, each with noise of its own.
simulate_expression <- function(genes) {
  set.seed(1)
  simulation <- make.simulation(70, constant.genes = 30)
  add_noise <- function(gene) {
    simulation$truth[, gene %% 100 + 1] + rnorm(nrow(simulation$truth), sd = 0.3)
  }
  simulation$expression <- vapply(seq_len(genes), add_noise, simulation$truth[, 1])
  colnames(simulation$expression) <- paste0("gene", seq_len(genes))
  simulation
}

train_simulation <- function(simulation, recipe = make.recipe(c("temperature", "radiation")), ...) {
  train(
    simulation$expression, simulation$attribute, simulation$weather, recipe, verbose = FALSE, ...
  )
}

measure_elapsed <- function(code) system.time(code)[["elapsed"]]

measure_cpu <- function(code) sum(system.time(code)[c("user.self", "sys.self")])

read_process_status <- function(name) {
  line <- grep(paste0("^", name, ":"), readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line))
}

print_measurement <- function(label, value) cat(sprintf("%-58s %.4g\n", label, value))

measure_setup_cost <- function() {
  measure_recipe <- function(envs, step) {
    time_training <- function(genes) {
      simulation <- simulate_expression(genes)
      simulation$weather <- suppressMessages(convert.weather(simulation$weather, data.step = step))
      measure_cpu(train_simulation(simulation, make.recipe(envs, time.step = step)))
    }
    times <- vapply(c(1, 2501), time_training, 0)
    label <- sprintf("%d factors, every %d min: CPU seconds", length(envs), step)
    print_measurement(paste(label, "to set up"), times[1])
    print_measurement(paste(label, "for 2,500 genes"), diff(times))
  }
  measure_recipe(c("temperature", "radiation"), step = 10)
  measure_recipe(weather.entries, step = 1)
}

measure_overhead <- function() {
  small_data <- simulate_expression(500)
  large_data <- simulate_expression(17616)
  measure_backend <- function(label, workers) {
    added <- measure_elapsed(train_simulation(small_data, BPPARAM = workers)) -
      measure_elapsed(train_simulation(small_data))
    print_measurement(paste(label, "seconds to start"), added)
    training <- measure_cpu(train_simulation(large_data, BPPARAM = workers))
    print_measurement(paste(label, "manager's CPU seconds to train 17,616 genes"), training)
    resampling <- measure_cpu(resample.models(
      large_data$expression, large_data$attribute, large_data$weather, make.recipe("temperature"),
      runs = 4,
      verbose = FALSE, BPPARAM = workers
    ))
    print_measurement(paste(label, "the same for each resample"), resampling / 4)
  }
  train_simulation(small_data, BPPARAM = BiocParallel::SerialParam())
  measure_backend("forks:", BiocParallel::MulticoreParam(2))
  measure_backend("batchtools:", BiocParallel::BatchtoolsParam(2, "socket"))
}

measure_memory <- function(genes = 176160) {
  simulation <- simulate_expression(genes)
  print_measurement("MB of expression", object.size(simulation$expression) / 1e6)
  print_measurement("peak MB before training", read_process_status("VmHWM") / 1000)
  print_measurement("CPU seconds", measure_cpu(models <- train_simulation(simulation)))
  print_measurement(
    paste("peak MB after training", length(models), "genes"), read_process_status("VmHWM") / 1000
  )
  rm(simulation)
  print_measurement("MB in R, once only the models are left", sum(gc()[, 2]))
}

measure_leaks <- function() {
  simulation <- simulate_expression(10)
  for (round in 1:200) {
    predict(
      train_simulation(simulation, threads = 2), simulation$attribute, simulation$weather,
      threads = 2
    )
    if (round %in% c(20, 100, 200)) {
      print_measurement(paste("MB in R after round", round), sum(gc()[, 2]))
      print_measurement("  MB in the process", read_process_status("VmRSS") / 1000)
      print_measurement("  threads", read_process_status("Threads"))
    }
  }
}

measure_file_io <- function() {
  simulation <- simulate_expression(17616)
  checkpoint_directory <- tempfile()
  models <- train_simulation(simulation, checkpoint = checkpoint_directory)
  print_measurement(
    "MB of checkpoint", sum(file.size(dir(checkpoint_directory, full.names = TRUE))) / 1e6
  )
  print_measurement(
    "CPU seconds to resume from it",
    measure_cpu(train_simulation(simulation, checkpoint = checkpoint_directory))
  )
  path <- tempfile()
  print_measurement("CPU seconds to write 17,616 models", measure_cpu(write.models(models, path)))
  print_measurement("CPU seconds to read them", measure_cpu(read.models(path)))
  print_measurement("MB of their file", file.size(path) / 1e6)
}

measures <- list(
  memory = measure_memory, rounds = measure_leaks, costs = measure_setup_cost,
  overheads = measure_overhead, files = measure_file_io
)
chosen <- if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(measures)
for (name in chosen) measures[[match.arg(name, names(measures))]]()
