skip_if_not_installed("BiocParallel")
skip_on_cran()

test_data <- make_small_data(8)
serial_models <- call_with_data(test_data)
withr::local_options(FIT.chunk.size = 2)

make_fast_training_data <- function(test_data) {
  make_training_data(
    test_data$expression, test_data$attribute, test_data$weather, make_fast_recipe(), NULL
  )
}

# Each gene's deviance, from workers that die at gene noise3 until the file `sentinel_path` exists.
compute_deviances_on_workers <- function(workers, sentinel_path, crash_once, genes = 1:8) {
  manager <- Sys.getpid()
  run_step <- function(data, config) {
    genes <- colnames(data$expression)
    if (Sys.getpid() != manager && genes[1] == "noise3" && !file.exists(sentinel_path)) {
      if (crash_once) file.create(sentinel_path)
      tools::pskill(Sys.getpid(), tools::SIGKILL)
    }
    run_stages(data, config)
  }
  environment(run_step) <- list2env(parent = asNamespace("FIT"), list(
    sentinel_path = sentinel_path, crash_once = crash_once, manager = manager
  ))
  models <- run_fit_round(subset_test_genes(test_data, genes), workers, run_step)
  get_slot_vector(unlist(warn_failed_models(models)), "dev")
}

# The models of train(), with `run_step` in place of the fit of each chunk on `workers`.
run_fit_round <- function(test_data, workers, run_step) {
  tasks <- list(make_training_task(make_fast_training_data(test_data)))
  map_task_batches(tasks, make_training_config(0.01, 1, FALSE), "train", function(batch) {
    batch <- add_tests(add_pooled_states(batch))
    batch$config$workers <- workers
    results <- run_round(batch, "fit", run_step)[[1]]
    list(collect_models(results, seq_len(batch$gene_count), get_task_data(batch, 1)))
  })[[1]]
}

deviances <- get_slot_vector(unlist(serial_models), "dev")

test_that("socket workers give the results of one process, and stay up", {
  workers <- BiocParallel::bpstart(BiocParallel::SnowParam(2))
  withr::defer(BiocParallel::bpstop(workers))
  expect_identical(call_with_data(test_data, BPPARAM = workers), serial_models)
  expect_identical(
    call_with_data(test_data, cross.validate, folds = 2, BPPARAM = workers),
    withr::with_options(
      list(FIT.chunk.size = NULL), call_with_data(test_data, cross.validate, folds = 2)
    )
  )
  expect_identical(
    call_with_data(test_data, resample.models, runs = 2, BPPARAM = workers),
    withr::with_options(
      list(FIT.chunk.size = NULL), call_with_data(test_data, resample.models, runs = 2)
    )
  )
  expect_true(BiocParallel::bpisup(workers))
})

test_that("the chunk of a socket worker that dies is retried", {
  workers <- BiocParallel::SnowParam(2)
  expect_message(
    actual <- compute_deviances_on_workers(workers, withr::local_tempfile(), TRUE),
    class = "FIT_worker_message"
  )
  expect_identical(actual, deviances)
  expect_false(BiocParallel::bpisup(workers))
})

test_that("a chunk that kills every fork is reported, and the rest is kept", {
  skip_on_os("windows")
  expect_warning(
    actual <- suppressMessages(
      compute_deviances_on_workers(BiocParallel::MulticoreParam(2), tempfile(), FALSE)
    ),
    "2 genes.*noise3.*worker died", class = "FIT_gene_warning"
  )
  expect_identical(actual, replace(deviances, 3:4, NA))
})

test_that("workers that finish nothing are an error", {
  skip_on_os("windows")
  workers <- BiocParallel::MulticoreParam(2)
  expect_error(
    compute_deviances_on_workers(workers, tempfile(), FALSE, genes = 3), class = "FIT_worker_error"
  )
})

test_that("batchtools jobs give the models of one process, and leave no files", {
  skip_if_not_installed("batchtools")
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  workers <- BiocParallel::BatchtoolsParam(2, cluster = "multicore")
  expect_identical(suppressMessages(call_with_data(test_data, BPPARAM = workers)), serial_models)
  expect_length(dir(), 0)
})

test_that("an error on a worker keeps its class", {
  skip_on_os("windows")
  run_step <- function(data, config) abort("file", "A full disk.")
  expect_error(
    run_fit_round(test_data, BiocParallel::MulticoreParam(2), run_step), "disk",
    class = "FIT_file_error"
  )
})

test_that("a worker gets only its genes, one thread, and a chunk that amortises the set-up", {
  withr::local_options(FIT.chunk.size = NULL)
  config <- make_training_config(0.01, NULL, FALSE, BiocParallel::SnowParam(2), NULL)
  expect_equal(config$threads, 1)
  get_chunk_sizes <- function(genes) {
    pending <- list(seq_len(genes))
    lengths(lapply(split_chunks(pending, choose_chunk_size(pending, config)), `[[`, "genes"))
  }
  expect_equal(get_chunk_sizes(200), 200)
  expect_equal(get_chunk_sizes(1000), c(500, 500))
  expect_equal(get_chunk_sizes(12000), rep(3000, 4))

  measure_payload_bytes <- function(test_data) {
    tasks <- list(make_training_task(make_fast_training_data(test_data)))
    config <- make_training_config(0, 1, FALSE)
    map_task_batches(tasks, config, "train", function(batch) {
      batch <- add_tests(add_pooled_states(batch))
      payload <- make_payload(batch, list(task = 1, genes = 1), identity, config)
      payload$data$pooled_state <- NULL
      list(length(serialize(payload, NULL)))
    })
  }
  # Among many genes, the test's record has one more variance: that of the latent factors.
  added_bytes <- unlist(measure_payload_bytes(make_small_data(100))) -
    unlist(measure_payload_bytes(test_data))
  expect_true(added_bytes %in% c(0, 8))
  expect_error(call_with_data(test_data, BPPARAM = 4), "BiocParallel", class = "FIT_argument_error")
})

test_that("one batchtools worker, which would submit no job, is refused", {
  skip_if_not_installed("batchtools")
  workers <- BiocParallel::BatchtoolsParam(1, cluster = "socket")
  expect_error(call_with_data(test_data, BPPARAM = workers), "no job", class = "FIT_argument_error")
})
