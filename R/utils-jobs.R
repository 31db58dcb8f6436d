# Runs jobs in the Rust engine.

# Polls a job until it returns its value. An error or an interrupt cancels the job.
wait_for_job <- function(job, label = NULL) {
  force(job)
  on.exit(release_job(job))
  bar <- if (!is.null(label)) {
    cli::cli_progress_bar(label, total = 1000, auto_terminate = FALSE, .auto_close = FALSE)
  }
  if (!is.null(bar)) on.exit(cli::cli_progress_done(bar), add = TRUE)
  fraction <- 0
  while (!is.null(fraction)) {
    update_progress_bar(bar, set = floor(1000 * fraction))
    # R checks for an interrupt here.
    Sys.sleep(0)
    fraction <- poll_job(job)
  }
  result <- join_job(job)
  if (!is.null(result$failure)) abort("engine", "FIT's engine failed: {result$failure}")
  result$value
}

cancelled <- list2env(list(jobs = list()))

# Cancels `job`. A step such as a matrix decomposition cannot stop part-way, so R does not wait for
# it. The job is kept until it has stopped, because its finaliser would wait.
release_job <- function(job) {
  cancelled$jobs <- Filter(Negate(cancel_job), c(list(job), cancelled$jobs))
}

# An interrupt would leave a half-drawn bar, which cli then fails to close.
update_progress_bar <- function(bar, ...) {
  if (!is.null(bar)) suspendInterrupts(cli::cli_progress_update(..., id = bar))
}

resolve_thread_count <- function(threads) {
  if (is.null(threads)) threads <- getOption("FIT.threads", count_allotted_cores())
  check_number(threads, "threads", min = 1, max = 1024, whole = TRUE)
  is_limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  if (is_limited) min(threads, 2) else threads
}

# The variables in which SLURM, SGE, PBS, LSF and OpenMP limit a job's cores.
core_limit_variables <- c(
  "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS", "PBS_NUM_PPN",
  "LSB_DJOB_NUMPROC", "OMP_THREAD_LIMIT"
)

count_allotted_cores <- function() {
  limits <- strtoi(Sys.getenv(core_limit_variables), base = 10)
  min(count_available_cores(), limits[which(limits >= 1)])
}
