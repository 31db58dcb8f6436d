# Training and prediction: beside FIT 0.0.6, in several variants, and their memory.

# CPU and wall seconds. `variables` are set in the job's process.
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
  stopifnot(utils::packageVersion("FIT", library) == "0.0.6")
  time_job(subset_job_genes(job, genes), variables = paste0("R_LIBS=", shQuote(library)), ...)
}

# FIT 0.0.6 is charged only for one more gene, and FIT for its set-up too.
bench_peer <- function() {
  make_row <- function(job, seconds, peer) {
    data.frame(ms = 1000 * seconds, peer.ms = 1000 * peer, row.names = job)
  }
  time_per_gene <- function(name) {
    message("Timing ", name)
    job <- if (name == "years") jobs$years() else jobs[[name]](4000)
    # The difference of 20 genes is measurable beside a set-up that can take minutes.
    genes <- c(2, 22)
    peer <- diff(vapply(genes, function(count) time_baseline(job, count)$cpu, 0))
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

bench_variants <- function() {
  job <- jobs$season(500)
  job_with_na <- job
  job_with_na$expression[stats::runif(length(job$expression)) < 0.03] <- NA
  times <- list(
    "500 genes" = time_job(job), "two threads" = time_job(job, threads = 2),
    "3% NA" = time_job(job_with_na), "fit.ensemble" = time_job(job, fit = "fit.ensemble"),
    "fit.lrt" = time_job(job, fit = "fit.lrt"), "4 genes" = time_job(subset_job_genes(job, 4))
  )
  t(sapply(times, unlist))
}

# From counts to a ranked list, on two threads. A tenth of the genes respond to the weather.
bench_memory <- function() {
  options(FIT.threads = 2)
  set.seed(1)
  simulate_inputs <- function() {
    simulation <- make.simulation(4200, 19800, attribute = draw_design(854, 40, 110))
    storage.mode(simulation$counts) <- "integer"
    simulation[c("counts", "attribute", "weather")]
  }
  inputs <- run_in_fork(simulate_inputs())
  rank_counts <- function() {
    reads <- convert.counts(inputs$counts, inputs$attribute)
    study <- make.study(reads, inputs$attribute, inputs$weather)
    rank.genes(train(study, make.recipe(c("temperature", "radiation"))))
  }
  rbind("24,000 genes x 854" = run_in_fork(measure_resources(suppressMessages(rank_counts()))))
}
