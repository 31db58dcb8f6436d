# Dispatches chunks to BiocParallel workers, and retries those whose worker dies.

# A chunk is abandoned after this many dispatches that returned no result at all.
max_attempts <- 3

check_workers <- function(workers) {
  is_param <- isS4(workers) && requireNamespace("BiocParallel", quietly = TRUE) &&
    methods::is(workers, "BiocParallelParam")
  if (!is_param) {
    expected <- "from BiocParallel, such as BiocParallel::SnowParam(4)"
    abort_invalid_argument(workers, "BPPARAM", expected)
  }
  if (methods::is(workers, "BatchtoolsParam") && BiocParallel::bpnworkers(workers) == 1) {
    abort("argument", c(
      "{.arg BPPARAM} has one worker, so BiocParallel would submit no job and run in this process.",
      "Set {.code workers = 2} or more, or call FIT without {.arg BPPARAM} in a job of your own."
    ))
  }
}

# As run_chunks(). `run_chunk` is serialised to the workers, so it must not be a closure.
# `on_result` is called in this process, once for each result.
run_on_workers <- function(chunks, build_payload, run_chunk, on_result, workers, checkpoint) {
  if (is.null(checkpoint) && methods::is(workers, "BatchtoolsParam")) {
    # One lost job hides the others' results, so they are saved where all nodes can write.
    directory <- tempfile("FIT-chunks-", dirname(workers$registryargs$file.dir))
    on.exit(unlink(directory, recursive = TRUE))
    checkpoint <- select_checkpoint_round(open_checkpoint(directory), "job", NULL)
  }
  dispatch_with_retries(chunks, build_payload, run_chunk, on_result, workers, checkpoint)
}

# Dispatches batches of chunks until each chunk has a result or has used `max_attempts`.
dispatch_with_retries <- function(chunks, build_payload, run_chunk, on_result, workers,
                                  checkpoint) {
  results <- vector("list", length(chunks))
  keys <- vapply(chunks, make_chunk_key, "")
  send_counts <- failure_counts <- integer(length(chunks))
  send_chunk <- function(index) {
    send_counts[index] <<- send_counts[index] + 1L
    build_payload(chunks[[index]])
  }
  receive_result <- function(result) {
    index <- match(make_chunk_key(result), keys)
    if (!is.na(index) && is.null(results[[index]])) results[[index]] <<- on_result(result)
  }
  get_pending <- function() which(lengths(results) == 0)
  errors <- character()
  while (length(batch <- select_next_batch(get_pending(), send_counts, failure_counts))) {
    previous <- list(pending = get_pending(), send_counts = send_counts)
    error <- dispatch_batch(batch, send_chunk, run_chunk, receive_result, workers, checkpoint)
    errors <- c(errors, error)
    if (any(batch %in% get_pending())) lapply(read_chunks(checkpoint), receive_result)
    # A job that hits a time limit after finishing some chunks does not count as a failure.
    if (identical(get_pending(), previous$pending)) {
      failed_indices <- union(batch[1], which(send_counts > previous$send_counts))
      failure_counts[failed_indices] <- failure_counts[failed_indices] + 1L
    }
    is_exhausted <- length(errors) > max_attempts || all(failure_counts == max_attempts)
    if (is_exhausted && all(lengths(results) == 0)) {
      abort("worker", c("No worker finished a chunk: {errors[1]}", "Can the workers load FIT?"))
    }
  }
  if (length(errors)) inform("worker", "A worker was lost, and its chunks retried: {errors[1]}")
  results
}

make_chunk_key <- function(chunk) paste(chunk$task, cli::hash_obj_md5(chunk$genes))

# A worker's death aborts every chunk in flight. So the chunks with the fewest sends go first, and
# a last attempt runs alone, where it cannot abort another chunk.
select_next_batch <- function(pending, send_counts, failure_counts) {
  pending <- pending[failure_counts[pending] < max_attempts]
  pending <- pending[order(send_counts[pending])]
  batch <- pending[failure_counts[pending] < max_attempts - 1]
  if (length(batch)) batch else utils::head(pending, 1)
}

# Sends the chunks with the indices `batch`. Returns NULL if all returned, or else an error message.
dispatch_batch <- function(batch, send_chunk, run_chunk, receive_result, workers, checkpoint) {
  outstanding_count <- length(batch)
  get_next_payload <- function() {
    if (length(batch) == 0) return(NULL)
    on.exit(batch <<- batch[-1])
    send_chunk(batch[1])
  }
  collect_result <- function(accumulator, result) {
    if (inherits(result, "error")) stop(result)
    receive_result(result)
    outstanding_count <<- outstanding_count - 1
    accumulator
  }
  tryCatch(
    {
      with_workers(workers, BiocParallel::bpiterate(
        get_next_payload, run_worker_chunk, run_chunk = run_chunk, checkpoint = checkpoint,
        REDUCE = collect_result, init = TRUE, BPPARAM = workers
      ))
      if (outstanding_count > 0) "it returned no result"
    },
    # The package's own errors, such as a full disk, would recur on a retry.
    error = function(error) {
      if (inherits(error, "FIT_error")) stop(error)
      trimws(strtrim(gsub("\\s+", " ", conditionMessage(error)), 300))
    }
  )
}

# Runs on a worker. The package's errors are returned as values, to keep their classes.
run_worker_chunk <- function(payload, run_chunk, checkpoint) {
  tryCatch(run_and_save_chunk(payload, run_chunk, checkpoint), FIT_error = identity)
}

# Workers that the user started stay up, unless `code` exits early and leaves stale results in them.
with_workers <- function(workers, code) {
  was_running <- BiocParallel::bpisup(workers)
  should_stop <- TRUE
  on.exit(if (should_stop) stop_workers(workers))
  if (!was_running) BiocParallel::bpstart(workers)
  force(code)
  should_stop <- !was_running
}

stop_workers <- function(workers) {
  # batchtools would wait five seconds before it removes its registry.
  previous <- options(BIOCPARALLEL_BATCHTOOLS_REMOVE_REGISTRY_WAIT = 0)
  on.exit(options(previous))
  try(BiocParallel::bpstop(workers), silent = TRUE)
  # bpstop() fails at a dead socket, and leaves the other sockets open.
  if (methods::is(workers, "SnowParam") && BiocParallel::bpisup(workers)) {
    nodes <- BiocParallel::bpbackend(workers)
    for (node in nodes) try(close(node$con), silent = TRUE)
    BiocParallel::bpbackend(workers) <- nodes[0]
  }
}
