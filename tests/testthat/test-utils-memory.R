test_that("each size past the address space's limit is refused, and a smaller one runs", {
  skip_on_os(c("mac", "solaris"))
  script <- normalizePath(test_path("inputs", "oversized-calls.R"))
  output <- run_r_process(
    sprintf("source(%s)", deparse(script)), "ulimit -v 1500000",
    c(OPENBLAS_NUM_THREADS = "1", OMP_THREAD_LIMIT = "1")
  )
  expected_tasks <- c(
    "Clustering 20000 genes x 8 samples needs 2.4 GB", "Training 2 genes x 100000 samples",
    "Training 300000 genes x 8 samples", "Training 2 genes x 100000 samples",
    "Predicting 20000 genes x 100000 samples", "Resampling 20000 genes in 10000 runs",
    "Cross-validating 2 genes x 100000 samples", "A placebo test of 100 runs",
    "Simulating 100000 genes x 180 samples", "Simulating 30050 genes x 1440 samples",
    "Weather of 19000001 rows", "Weighting 20000 genes x 1000000 samples",
    "Converting 3500 genes x 8000 samples", 'Reading ".*csv"', 'Reading ".*json"'
  )
  lines <- strsplit(output, "\n")[[1]]
  expect_length(lines, length(expected_tasks) + 1)
  Map(expect_match, lines, c(paste0("^FIT_size_error ", expected_tasks), "^rows: 20000"))
})

test_that("a sparse matrix that is too large to be dense is refused", {
  skip_if_not_installed("Matrix")
  skip_if_not(is.finite(read_memory_limit()))
  sparse <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e6, 1e6))
  expect_error(convert.expression(sparse), "1000000 x 1000000", class = "FIT_size_error")
})

test_that("the memory limit is the least of the free memory and the control groups' limits", {
  root <- withr::local_tempdir()
  write_system_file <- function(path, lines) {
    dir.create(dirname(file.path(root, path)), recursive = TRUE, showWarnings = FALSE)
    writeLines(lines, file.path(root, path))
  }
  expect_equal(read_memory_limit(root), Inf)
  write_system_file("proc/meminfo", c("MemTotal: 90 kB", "MemAvailable: 7 kB", "SwapFree: 1 kB"))
  expect_equal(read_memory_limit(root), 8192)
  write_system_file("proc/self/cgroup", c("4:memory:/slurm/job", "0::/job/step"))
  write_system_file("sys/fs/cgroup/job/step/memory.max", "max")
  write_system_file("sys/fs/cgroup/job/memory.max", "5000")
  expect_equal(read_memory_limit(root), 5000)
  write_system_file("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "3000")
  expect_equal(read_memory_limit(root), 3000)
  write_system_file("proc/self/status", c("VmRSS: 2 kB", "RssAnon: 1 kB"))
  expect_equal(read_memory_limit(root), 3000 - 1024)
})
