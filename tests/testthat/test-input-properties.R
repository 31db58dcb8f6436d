test_data <- make_small_data(3)

test_that("count files with corrupt lines are converted or rejected", {
  counts <- withr::with_seed(1, matrix(stats::rpois(120 * 72, exp(stats::rnorm(120, 4))), 120))
  rows <- apply(cbind(paste0("gene", 1:120), "chr1", 1500, counts), 1, paste, collapse = "\t")
  header <- paste(c("Geneid", "Chr", "Length", sprintf("S%02d.bam", 1:72)), collapse = "\t")
  samples <- cbind(test_data$attribute, sample = sprintf("S%02d", 1:72))
  path <- withr::local_tempfile()
  expect_finite_or_classed_error(function() {
    index <- sample(120, 1)
    value <- sample_one("0", "0.5", "1e3", "1e15", '"7"', " 7 ", "-1")
    lines <- sample_one(
      replace(rows, index, sub("\\d+$", value, rows[index])),
      replace(rows, index, gsub("\t\\d+", paste0("\t", value), rows[index])),
      append(rows, sample_one("", "# note", header), index),
      sub("\\d+$", value, rows), rows[seq_len(index)]
    )
    writeLines(c(header, lines), path, sep = sample_one("\n", "\r\n"))
    reads <- convert.counts(load.counts(path), samples, sample_one(NULL, "sum"))
    list(reads$expression$rawdata, reads$weight$rawdata, reads$library.size)
  })
})

test_that("degenerate weather is split, joined, transformed and summarised", {
  expect_finite_or_classed_error(function() {
    weather <- convert.weather(make_degenerate_data(test_data)$weather)
    split_time <- sample(weather$time, 1)
    joined <- rbind(
      subset(weather, time > split_time), subset(weather, time <= split_time), max.gap = 0
    )
    stopifnot(identical(as.data.frame(joined), as.data.frame(weather)))
    summary(transform(joined, temperature = temperature + 2))[c("min", "mean", "max", "missing")]
  })
})
