test_data <- make_four_gene_data()
expected <- train_test_data(test_data, threads = 2)

test_that("forked workers train after their parent has", {
  skip_on_os("windows")
  train_gene <- function(gene) train_test_data(test_data, threads = 2, genes = gene)[[1]]
  expect_identical(parallel::mclapply(1:4, train_gene, mc.cores = 2), unname(expected))
})

test_that("foreach workers train, and predict from models that are sent to them", {
  skip_if_not_installed("doParallel")
  cluster <- parallel::makeCluster(1)
  withr::defer(parallel::stopCluster(cluster))
  doParallel::registerDoParallel(cluster)
  withr::defer(foreach::registerDoSEQ())
  loop <- foreach::foreach(
    data = list(test_data), recipe = list(make_small_recipe()), sent = list(expected)
  )
  result <- foreach::`%dopar%`(loop, list(
    predicted = FIT::prediction.matrix(sent, data$attribute, data$weather),
    trained = unlist(FIT::train(data$expression, data$attribute, data$weather, recipe))
  ))[[1]]
  expect_identical(result$predicted, predict_test_data(expected, test_data))
  expect_identical(unname(unclass(result$trained)), unname(expected))
})

test_that("threads come from the argument, the option and R CMD check's limit", {
  withr::local_envvar("_R_CHECK_LIMIT_CORES_" = NA)
  withr::local_options(FIT.threads = 5)
  expect_equal(c(resolve_thread_count(NULL), resolve_thread_count(7)), c(5, 7))
  withr::local_envvar("_R_CHECK_LIMIT_CORES_" = "TRUE")
  expect_equal(c(resolve_thread_count(NULL), resolve_thread_count(1)), c(2, 1))
  for (invalid in list(0, 1.5, NA, "2")) {
    expect_error(
      train_test_data(test_data, threads = invalid), "threads", class = "FIT_argument_error"
    )
  }
})

# Trains with a progress bar that is drawn before the job's first poll, however soon the job ends.
train_with_progress <- function(test_data, ...) {
  withr::local_options(cli.progress_show_after = 0, cli.dynamic = FALSE)
  # cli draws only after a tick of its timer, and the tick stays due until it draws.
  while (!cli::`__cli_update_due`) Sys.sleep(0.05)
  train_test_data(test_data, ...)
}

test_that("progress is a message, which verbose = FALSE and suppressMessages() silence", {
  run_training <- function(...) train_with_progress(test_data, NULL, ...)
  expect_match(toString(capture_messages(run_training())), "Pooling genes")
  expect_silent(run_training(verbose = FALSE))
  printed <- capture.output(invisible(suppressMessages(run_training())), type = "message")
  expect_identical(printed, character())
})

# The job has most of its work left when it signals its first message.
train_many_genes <- function() {
  many_genes <- subset_test_genes(test_data, rep(1:4, 2500))
  colnames(many_genes$expression) <- seq_len(10000)
  train_with_progress(many_genes, make_small_recipe(optim = "lasso"))
}

test_that("Ctrl-C is an interrupt, even while the progress bar is being drawn", {
  skip_on_os("windows")
  cli::start_app() # As in a new session.
  is_signalled <- FALSE
  send_interrupt_once <- function(message) {
    if (!is_signalled) tools::pskill(Sys.getpid(), tools::SIGINT)
    is_signalled <<- TRUE
    # R looks for an interrupt every so many steps.
    lapply(1:1e5, identity)
  }
  run_training <- function() {
    withCallingHandlers(train_many_genes(), cli_message = send_interrupt_once)
  }
  capture.output(
    type = "message", outcome <- tryCatch(run_training(), interrupt = function(i) "interrupt")
  )
  expect_identical(outcome, "interrupt")
})

test_that("an early exit from training cancels its job, and the next job is unaffected", {
  job <- NULL
  capture_job <- function(message) if (is.null(job)) job <<- dynGet("job")
  tryCatch(withCallingHandlers(train_many_genes(), message = capture_job), message = identity)
  # A job that was still running would return its models here.
  expect_error(wait_for_job(job), "halted|cancelled", class = "FIT_engine_error")
  expect_identical(train_test_data(test_data, verbose = FALSE), expected)
})

test_that("the binding rejects an unknown method name, and reports it verbatim", {
  config <- list(
    grids = list(), min_gate_open_minutes = 0, stages = list(), max_refinement_evaluations = 0,
    starts_from_grid = TRUE, min_prior_modes = min_prior_modes,
    fit_method = "fit.%s"
  )
  start_job <- function(config) wait_for_job(start_training(list(config = config, threads = 1)))
  expect_error(start_job(config), "fit_method.*fit[.]%s", class = "FIT_engine_error")
  config$stages <- list(list(method = "newton"))
  expect_error(start_job(config), "method.*newton", class = "FIT_engine_error")
})

test_that("a thread that the system refuses is a classed error", {
  # No address space has room for a stack of this size.
  output <- run_r_process(env = c(RUST_MIN_STACK = "1152921504606846976"), "
    tryCatch(FIT::cluster.genes(cbind(a = 1:3, b = 3:1)), FIT_engine_error = print)
  ")
  expect_match(output, "FIT_engine_error.*cannot start a thread")
})

test_that("the default thread count follows the limits of schedulers", {
  withr::local_options(FIT.threads = NULL)
  withr::local_envvar(sapply(c(core_limit_variables, "_R_CHECK_LIMIT_CORES_"), function(name) NA))
  for (variable in c("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "PBS_NUM_PPN", "NSLOTS",
                     "OMP_THREAD_LIMIT")) {
    resolve_with <- function(value, threads = NULL) {
      withr::with_envvar(stats::setNames(value, variable), resolve_thread_count(threads))
    }
    expect_equal(c(resolve_with("1"), resolve_with("1", threads = 3)), c(1, 3))
    for (value in c("9999", "0", "", "all")) {
      expect_equal(resolve_with(value), count_available_cores())
    }
  }
})

test_that("a job that is still stopping disturbs neither a fork nor the next job", {
  skip_on_os("windows")
  # The child inherits a job without its threads, as after an interrupt during the set-up.
  train_in_child <- function(job) {
    cancelled$jobs <- list(job)
    list(train_test_data(test_data, verbose = FALSE), length(cancelled$jobs))
  }
  result <- NULL
  fork_during_job <- function(message) {
    job <- dynGet("job")
    if (is.null(result)) result <<- parallel::mccollect(parallel::mcparallel(train_in_child(job)))
  }
  tryCatch(withCallingHandlers(train_many_genes(), message = fork_during_job), message = identity)
  expect_identical(result[[1]], list(expected, 0L))
  expect_identical(train_test_data(test_data, verbose = FALSE), expected)
})
