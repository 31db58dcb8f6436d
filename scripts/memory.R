# Compares the estimates that check_memory() gets with the measured peaks, on Linux. A ratio far
# below 1 lets a call exhaust the memory, and one far above 1 refuses a call that would fit.
# Usage: Rscript scripts/memory.R [PATTERN], where PATTERN selects calls by name.

library(FIT, warn.conflicts = FALSE)
source("bench/measure.R")
options(FIT.threads = 1)
set.seed(1)

season <- make.simulation(8)
weather <- convert.weather(season$weather)

make_samples <- function(count, genotype_count = 2) {
  time <- sort(sample(seq(5 * 1440, 140 * 1440, 10), count))
  data.frame(
    time, hour = time %/% 60 %% 24, min = time %% 60, age = time / 1440,
    type = paste0("line", sample(genotype_count, count, TRUE))
  )
}

make_noise <- function(sample_count, gene_count) {
  genes <- paste0("gene", seq_len(gene_count))
  matrix(rnorm(sample_count * gene_count, 5), sample_count, dimnames = list(NULL, genes))
}

make_recipe <- function(factor_count = 2, ...) make.recipe(head(weather.entries, factor_count), ...)

# The arguments of train(), and of the functions that start alike.
make_arguments <- function(sample_count, gene_count, genotype_count = 2, ...) {
  samples <- make_samples(sample_count, genotype_count)
  list(make_noise(sample_count, gene_count), samples, weather, verbose = FALSE, ...)
}

trained <- unlist(train(log2(season$counts + 0.5), season$attribute, weather, verbose = FALSE))

make_models <- function(count) rep(unclass(trained), length.out = count)

make_counts <- function(sample_count, gene_count) round(2^make_noise(sample_count, gene_count))

make_qtl_arguments <- function(sample_count, gene_count, marker_count) {
  markers <- `rownames<-`(0 + (make_noise(200, marker_count) > 5), 1:200)
  samples <- cbind(make_samples(sample_count), line = rep_len(1:200, sample_count))
  study <- suppressMessages(make.study(make_noise(sample_count, gene_count), samples, weather))
  list(run_in_fork(train(study, make_recipe(1), verbose = FALSE)), markers)
}

make_matching_arguments <- function(sample_count, gene_count, genotype_count = 2) {
  arguments <- make_arguments(sample_count, gene_count, genotype_count, recipe = make_recipe(0))
  list(run_in_fork(do.call(train, arguments)), arguments[[1]])
}

write_temp_file <- function(value, write) {
  path <- tempfile()
  run_in_fork(write(value, path))
  path
}

# The arguments of each call are built before it is measured.
calls <- list(
  genes = quote(list(train, make_arguments(100, 20000, recipe = make_recipe(0)))),
  samples = quote(list(train, make_arguments(10000, 4, recipe = make_recipe(6)))),
  genotypes = quote(list(train, make_arguments(5000, 2, 200, recipe = make_recipe()))),
  batch = quote(list(train, make_arguments(1000, 2500, recipe = make_recipe()))),
  ensemble = quote(
    list(train, make_arguments(2000, 4, recipe = make_recipe(6, fit = "fit.ensemble")))
  ),
  pooling = quote(
    list(train, make_arguments(500, 1000, recipe = make_recipe(fit = "fit.ensemble")))
  ),
  comparison = quote(list(compare.groups, make_arguments(5000, 2, 8, by = "type"))),
  validation = quote(
    list(cross.validate, make_arguments(500, 4000, recipe = make_recipe(0), folds = 2))
  ),
  resampling = quote(list(
    resample.models, make_arguments(40, 2000, recipe = make_recipe(0, fit = "fit.lm"), runs = 100)
  )),
  prediction = quote(list(prediction.matrix, list(make_models(5000), make_samples(2000), weather))),
  intervals = quote(
    list(prediction.intervals, list(make_models(5000), make_samples(2000), weather))
  ),
  matching = quote(list(estimate.attributes, make_matching_arguments(500, 2000))),
  templates = quote(list(estimate.attributes, make_matching_arguments(300, 10, 200))),
  clustering = quote(list(cluster.genes, list(make_noise(50, 5000), verbose = FALSE))),
  counts = quote(list(convert.counts, list(make_counts(500, 10000), make_samples(500)))),
  lengths = quote(list(convert.counts, list(
    list(
      counts = t(make_counts(500, 10000)), length = t(100 * make_counts(500, 10000) + 100),
      countsFromAbundance = "no"
    ),
    make_samples(500)
  ))),
  simulation = quote(list(make.simulation, list(5000, attribute = make_samples(1000)))),
  weather = quote(list(convert.weather, list(
    data.frame(time = 10 * 1:3e5, make_noise(3e5, 6)), data.step = 1
  ))),
  table = quote(list(load.expression, list(
    write_temp_file(as.data.frame(make_counts(1000, 10000)), data.table::fwrite)
  ))),
  mapping = quote(list(map.qtl, make_qtl_arguments(500, 5000, 100))),
  markers = quote(list(map.qtl, make_qtl_arguments(500, 50, 30000))),
  writing = quote(list(write.models, list(make_models(30000), tempfile()))),
  reading = quote(list(read.models, list(write_temp_file(make_models(30000), write.models))))
)

# In MB: the largest estimate of the call, and its peak above the memory before it.
measure_call <- function(call) {
  call <- eval(call)
  estimate <- 0
  record <- function() estimate <<- max(estimate, parent.frame()$byte_count)
  suppressMessages(trace("check_memory", as.call(list(record)), where = train, print = FALSE))
  peak <- measure_resources(suppressMessages(do.call(call[[1]], call[[2]])))[["megabytes"]]
  c(estimate / 1e6, peak)
}

for (name in grep(c(commandArgs(TRUE), "")[1], names(calls), value = TRUE)) {
  # Each call has a process of its own, whose allocator holds no memory of earlier ones.
  sizes <- run_in_fork(measure_call(calls[[name]]))
  cat(sprintf(
    "%-12s estimate %5.0f MB, peak %5.0f MB, ratio %.1f\n", name, sizes[1], sizes[2],
    sizes[1] / sizes[2]
  ))
}
