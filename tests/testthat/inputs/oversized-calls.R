# Calls that need more than 1.5 GB of memory. Each prints the class and the start of its error.

library(FIT, warn.conflicts = FALSE)
options(FIT.threads = 1)
set.seed(1)

print_error <- function(call) {
  error <- tryCatch(suppressMessages(call), error = identity)
  writeLines(paste(class(error)[1], sub("\n.*", "", conditionMessage(error))))
  invisible(gc())
}

make_values <- function(sample_count, gene_count) {
  genes <- paste0("gene", seq_len(gene_count))
  values <- rep_len(sample(20, 101, TRUE), sample_count * gene_count)
  matrix(values, sample_count, dimnames = list(NULL, genes))
}

make_samples <- function(count) {
  time <- seq(10, 100, length.out = count) * 1440
  data.frame(time, hour = time %/% 60 %% 24, min = time %% 60, age = 1, type = seq_len(count) %% 2)
}

make_weather <- function(time) data.frame(time, temperature = rnorm(length(time)))

# A file of `size` bytes that starts with `lines`. The rest takes no disk space.
write_sparse_file <- function(lines, size, extension) {
  path <- tempfile(fileext = extension)
  connection <- file(path, "wb")
  writeLines(lines, connection)
  seek(connection, size, rw = "write")
  writeLines("", connection)
  close(connection)
  path
}

weather <- make_weather(seq(0, 110 * 1440, 60))
wide <- make_values(8, 20000)
long <- make_values(1e5, 2)
many_samples <- make_samples(1e5)

print_error(cluster.genes(wide))
print_error(train(long, many_samples, weather))
print_error(train(make_values(8, 3e5), make_samples(8), weather))
print_error(compare.groups(long, many_samples, weather, "type"))
print_error(predict(rep(unclass(make.simulation(1)$models), 20000), many_samples, weather))
print_error(resample.models(wide, make_samples(8), weather, runs = 10000))
print_error(cross.validate(long, many_samples, weather, by = "sample", folds = Inf))
print_error(run.placebo.test(wide, make_samples(8), make_weather(0:1e6), runs = 100))
print_error(make.simulation(1e5))
print_error(estimate.power(data.frame(days = 60, samples.per.day = 24), weather, genes = 10000))
print_error(convert.weather(make_weather(seq(0, 1.9e7, 1000)), data.step = 1))
print_error(make.trivial.weights(1e6, colnames(wide)))
print_error(convert.counts(make_values(8000, 3500), make_samples(8000)))
print_error(load.counts(write_sparse_file(c("gene,a,b", paste0("g", 1:300, ",1,2")), 2e8, ".csv")))
print_error(read.models(write_sparse_file("{", 2e8, ".json")))

cat("rows:", nrow(cluster.genes(wide, max.genes = 100)))
