# Measures time and memory. scripts/memory.R uses this file too.

measure_seconds <- function(code) {
  time <- system.time(code, gcFirst = FALSE)
  c(cpu = time[["user.self"]] + time[["sys.self"]], wall = time[["elapsed"]])
}

# As measure_seconds(), with the peak `megabytes` above the memory before `code`. It needs Linux.
measure_resources <- function(code) {
  read_megabytes <- function(key) {
    1024 * as.double(gsub("\\D", "", grep(key, readLines("/proc/self/status"), value = TRUE))) / 1e6
  }
  gc()
  # This resets the peak.
  writeLines("5", "/proc/self/clear_refs")
  baseline <- read_megabytes("VmRSS")
  c(measure_seconds(code), megabytes = read_megabytes("VmHWM") - baseline)
}

# Runs `code` in a process of its own, so that it leaves no free memory in this one's allocator.
run_in_fork <- function(code) {
  result <- parallel::mccollect(parallel::mcparallel(code))[[1]]
  if (inherits(result, "try-error")) stop(result)
  result
}
