# Training and prediction: beside FIT 0.0.6, on more threads, and on larger jobs.

# CPU and wall seconds, and megabytes above the inputs. `variables` are set in the job's process.
time_job <- function(job, threads = 1, predictions = 0, variables = NULL, fit = NULL) {
  files <- tempfile(c("job", "result"))
  on.exit(unlink(files))
  settings <- list(threads = threads, predictions = predictions, fit = fit)
  saveRDS(c(job, settings), files[1], compress = FALSE)
  output <- system2(file.path(R.home("bin"), "Rscript"), c("bench/time-job.R", files),
    stdout = TRUE, stderr = TRUE, env = c("OPENBLAS_NUM_THREADS=1", variables)
  )
  if (!file.exists(files[2])) stop(paste(output, collapse = "\n"))
  as.list(readRDS(files[2]))
}

time_baseline <- function(job, genes, ...) {
  library <- Sys.getenv("FIT_PEER_LIB")
  if (!nzchar(library)) return(list(cpu = NA, predict = NA))
  stopifnot(utils::packageVersion("FIT", library) == "0.0.6")
  time_job(subset_job_genes(job, genes), variables = paste0("R_LIBS=", shQuote(library)), ...)
}

# FIT 0.0.6 is charged only for one more gene, and FIT for its set-up too.
bench_peer <- function() {
  make_row <- function(job, seconds, peer) {
    data.frame(job, ms = 1000 * seconds, peer.ms = 1000 * peer)
  }
  time_per_gene <- function(name) {
    message("Timing ", name)
    job <- if (name == "years") jobs$years() else jobs[[name]](4000)
    # The difference of 20 genes is measurable beside a set-up that can take minutes.
    genes <- c(2, 22)
    peer <- diff(vapply(genes, function(count) as.double(time_baseline(job, count)$cpu), 0))
    make_row(paste(name, "(a gene)"), time_job(job)$cpu / ncol(job$expression), peer / diff(genes))
  }
  season <- jobs$season(1000)
  peer <- time_baseline(season, 4, predictions = 3)
  table <- rbind(
    do.call(rbind, lapply(names(jobs), time_per_gene)),
    make_row("4 genes (in all)", time_job(subset_job_genes(season, 4))$cpu, peer$cpu),
    make_row("predict (in all)", time_job(season, 2, predictions = 9)$predict, peer$predict)
  )
  cbind(table, times.faster = table$peer.ms / table$ms)
}

# Runs alternate and the best of each counts, since a shared machine's speed drifts.
time_best_of_three <- function(runs) {
  repetitions <- replicate(3, vapply(runs, function(run) unlist(run()), numeric(3)))
  as.data.frame(t(apply(repetitions, 1:2, min)))
}

bench_variants <- function() {
  job <- jobs$season(4000)
  small_job <- subset_job_genes(job, 4)
  job_with_na <- job
  job_with_na$expression[stats::runif(length(job$expression)) < 0.03] <- NA
  time_best_of_three(list(
    "4,000 genes" = function() time_job(job),
    "two threads" = function() time_job(job, threads = 2),
    "AVX2" = function() time_job(job, variables = "FIT_SIMD=avx2"),
    "3% NA" = function() time_job(job_with_na),
    "fit.ensemble" = function() time_job(job, fit = "fit.ensemble"),
    "fit.lrt" = function() time_job(job, fit = "fit.lrt"),
    "4 genes" = function() time_job(small_job),
    "4 genes, two threads" = function() time_job(small_job, threads = 2)
  ))
}

bench_scaling <- function() {
  runs <- list(
    "1,000 genes" = make_job(1000), "10 x genes" = make_job(10000),
    "10 x samples" = make_job(1000, samples = 4600), "10 x weather" = make_job(1000, span = 1500),
    "10 x grid" = make_job(1000, phases = 240)
  )
  time_best_of_three(lapply(runs, function(job) function() time_job(job)))
}

bench_memory <- function() {
  as.data.frame(t(sapply(jobs, function(job) unlist(time_job(job(), threads = 2)))))
}
