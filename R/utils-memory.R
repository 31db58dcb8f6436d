# Refuses work that would exhaust the memory. A failed allocation in the engine would abort R, and
# Linux kills a process that exceeds a scheduler's limit. scripts/memory.R compares each caller's
# estimate with the measured peak.

# The address space that a thread takes for its stack and its allocator's arena.
bytes_per_thread <- 7e7

# glibc's limit.
max_arenas_per_core <- 8

# R itself needs more than this, and a check reads several files.
min_checked_byte_count <- 1e7

# The memory of one model in R.
bytes_per_model <- 6000

# `task` starts the message, and `remedy` ends it. `thread_count` is that of the engine's job.
check_memory <- function(byte_count, task, remedy, thread_count = 0) {
  if (byte_count < min_checked_byte_count) return(invisible())
  arena_count <- min(thread_count, max_arenas_per_core * count_available_cores()) + 1
  is_available <- function() {
    byte_count <= min(read_memory_limit(), 2^20 * mem.maxVSize()) &&
      can_reserve_memory(byte_count + arena_count * bytes_per_thread)
  }
  if (is_available()) return(invisible())
  gc()
  if (is_available()) return(invisible())
  abort("size", c(
    "{task} needs {signif(byte_count / 1e9, 2)} GB of memory, which is more than R can get here.",
    "{remedy}",
    if (thread_count > 1) "Fewer {.arg threads} than {thread_count} also need less."
  ))
}

# As check_memory(), for work on a table of genes and samples. `verb` starts the message.
check_table_memory <- function(verb, gene_count, sample_count, bytes_per_value, other_bytes = 0,
                               remedy = "Use fewer genes at a time.", thread_count = 0) {
  check_memory(
    bytes_per_value * gene_count * sample_count + other_bytes,
    sprintf("%s %.0f genes x %.0f samples", verb, gene_count, sample_count), remedy, thread_count
  )
}

# The further bytes that Linux lets this process fill, or Inf elsewhere. It grants larger
# allocations, and then kills the process. Schedulers and containers limit a control group.
read_memory_limit <- function(root = "") {
  read_system_file <- function(path) {
    path <- paste0(root, path)
    if (file.access(path, mode = 4) == 0) readLines(path, warn = FALSE) else character()
  }
  read_byte_counts <- function(path, pattern) {
    1024 * as.double(gsub("\\D", "", grep(pattern, read_system_file(path), value = TRUE)))
  }
  free_bytes <- read_byte_counts("/proc/meminfo", "^(MemAvailable|SwapFree):")
  used_bytes <- sum(read_byte_counts("/proc/self/status", "^RssAnon:"))
  groups <- read_system_file("/proc/self/cgroup")
  list_limit_files <- function(pattern, mount, filename) {
    group <- sub(pattern, "", grep(pattern, groups, value = TRUE))
    directories <- Reduce(file.path, unlist(strsplit(group, "/")), mount, accumulate = TRUE)
    file.path(directories, filename)
  }
  limits <- unlist(lapply(c(
    list_limit_files("^0::/", "/sys/fs/cgroup", "memory.max"),
    list_limit_files("^\\d+:memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")
  ), read_system_file))
  min(if (length(free_bytes)) sum(free_bytes), as.double(setdiff(limits, "max")) - used_bytes, Inf)
}
