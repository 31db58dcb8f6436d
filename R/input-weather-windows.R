# The weather in the windows before the samples of `aligned`, which is from align_samples().

# In minutes. It stands for a response whose period is not known: most of those in a field
# transcriptome are of a few hours.
typical_period <- 120

# The mean of `series` over `period` minutes, or at least one reading, before each sample.
compute_window_means <- function(series, aligned, period) {
  ends <- pmin(pmax(aligned$row, 0), length(series))
  starts <- pmax(ends - max(round(period / aligned$data.step), 1), 0)
  sum_windows <- function(x) {
    sums <- c(0, cumsum(x))
    sums[ends + 1] - sums[starts + 1]
  }
  sum_windows(replace(as.double(series), is.na(series), 0)) / sum_windows(!is.na(series))
}
