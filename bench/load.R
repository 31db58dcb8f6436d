# CPU time of the load functions, as a ratio to that of fread() on the same file, on one thread.
# Usage: Rscript bench/load.R [PATTERN]

library(FIT, warn.conflicts = FALSE)
data.table::setDTthreads(1)
set.seed(1)
path <- tempfile()

# The minimum of three runs. The result is discarded, since cached strings speed up the next run.
measure_cpu_seconds <- function(f) {
  min(replicate(3, sum(system.time(suppressMessages({
    f()
    NULL
  }))[1:2])))
}

compare_with_fread <- function(label, make_columns, load, ...) {
  if (!grepl(c(commandArgs(TRUE), "")[1], label)) return(invisible())
  data.table::fwrite(make_columns(), path, scipen = 100)
  baseline <- measure_cpu_seconds(function() data.table::fread(path, integer64 = "double"))
  seconds <- measure_cpu_seconds(function() load(path, ...))
  cat(sprintf("%-44s %5.2f s, fread %5.2f s, ratio %.1f\n", label, seconds, baseline,
              seconds / baseline))
}

make_counts <- function() {
  means <- exp(rnorm(30000, 4, 2))
  counts <- replicate(1000, as.integer(rnbinom(30000, 10, mu = means)), simplify = FALSE)
  c(list(gene_id = sprintf("gene%05d", 1:30000)), setNames(counts, paste0("s", 1:1000)))
}
compare_with_fread("load.counts(), 30,000 x 1,000", make_counts, load.counts)
compare_with_fread("load.expression(), 30,000 x 1,000", make_counts, load.expression)

time <- .POSIXct(1.5e9 + 600 * seq_len(1e6) - 2400, "UTC")
compare_weather <- function(formats, is_numeric = FALSE, zone = "UTC", ...) {
  make_columns <- function() {
    times <- lapply(formats, function(pattern) format(time, pattern, tz = zone))
    if (is_numeric) times <- lapply(times, as.numeric)
    factors <- replicate(6, round(rnorm(1e6, 20, 5), 1), simplify = FALSE)
    c(times, setNames(factors, weather.entries))
  }
  label <- paste(c(toString(formats), ...), collapse = ", tz = ")
  compare_with_fread(label, make_columns, load.weather, ...)
}
compare_weather(c(time = "%F %T"))
compare_weather(c(time = "%F %T"), zone = "Europe/Berlin", tz = "Europe/Berlin")
compare_weather(c(time = "%FT%T+09:00"))
compare_weather(c(time = "%FT%T%z"), zone = "Europe/Berlin")
compare_weather(c(time = "%F %R"))
compare_weather(c(time = "%FT%R+09:00"))
compare_weather(c(time = "%d.%m.%Y %R"))
compare_weather(c(time = "%m/%d/%y %I:%M:%S %p"))
compare_weather(c(time = "%b %e %Y %R"))
compare_weather(c(date = "%F", time = "%R"))
compare_weather(c(date = "%d/%m/%Y", time = "%H%M"))
compare_weather(c(time = "%Y%m%d%H%M"), is_numeric = TRUE)
compare_weather(c(time = "%s"), is_numeric = TRUE)
compare_weather(c(year = "%Y", month = "%m", day = "%d", hour = "%H", min = "%M"), TRUE)
