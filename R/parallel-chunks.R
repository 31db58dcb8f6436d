# Splits tasks into chunks of genes, runs the chunks and combines their results. A chunk is the
# index of a `task` and the indices of some `genes`. Its result adds a `value`: a list with an
# element for each gene, or a matrix with a column for each. `config` supplies `threads`, `verbose`
# and `workers`.

# Each chunk builds the grid and the test's candidates, which costs as much as 100 genes.
chunk_size_limits <- c(min = 250, max_per_thread = 5000)

# `pending` has the indices of each task's unfinished genes. Workers get equal numbers of chunks.
choose_chunk_size <- function(pending, config) {
  size <- getOption("FIT.chunk.size")
  if (!is.null(size)) return(check_number(size, "FIT.chunk.size", min = 1, whole = TRUE))
  gene_count <- max(sum(lengths(pending)), 1)
  if (is.null(config$workers) && is.null(config$checkpoint)) return(gene_count)
  worker_count <- if (is.null(config$workers)) 1 else BiocParallel::bpnworkers(config$workers)
  max_size <- config$threads * chunk_size_limits[["max_per_thread"]]
  chunks_per_worker <- ceiling(gene_count / (worker_count * max_size))
  max(ceiling(gene_count / (worker_count * chunks_per_worker)), chunk_size_limits[["min"]])
}

split_chunks <- function(pending, max_size) {
  split_task <- function(task, genes) {
    chunk_count <- ceiling(length(genes) / max_size)
    chunk_indices <- as.integer(ceiling(seq_along(genes) * chunk_count / length(genes)))
    lapply(unname(split(genes, chunk_indices)), function(genes) list(task = task, genes = genes))
  }
  do.call(c, Map(split_task, seq_along(pending), pending))
}

# The result of `run_chunk(build_payload(chunk))` for each chunk, in this process or on workers. It
# is NULL for a chunk whose worker died at every attempt.
run_chunks <- function(chunks, build_payload, run_chunk, config, checkpoint) {
  progress_bar <- if (config$verbose && length(chunks) > 1) {
    cli::cli_progress_bar("Training", total = length(chunks), auto_terminate = FALSE)
  }
  on_result <- function(result) {
    update_progress_bar(progress_bar)
    result
  }
  if (!is.null(config$workers)) {
    return(run_on_workers(chunks, build_payload, run_chunk, on_result, config$workers, checkpoint))
  }
  lapply(chunks, function(chunk) {
    on_result(run_and_save_chunk(build_payload(chunk), run_chunk, checkpoint))
  })
}

split_by_task <- function(results, task_count) {
  unname(split(results, factor(vapply(results, `[[`, 0L, "task"), seq_len(task_count))))
}

get_result_genes <- function(results) unlist(lapply(results, `[[`, "genes"))

find_pending_genes <- function(results, task_count, gene_count) {
  lapply(split_by_task(results, task_count), function(task_results) {
    setdiff(seq_len(gene_count), get_result_genes(task_results))
  })
}

# One task's value, in gene order. Chunks may overlap, because the workers of a killed call can
# still save theirs.
combine_chunk_values <- function(results) {
  genes <- get_result_genes(results)
  indices <- match(seq_len(max(genes)), genes)
  values <- lapply(results, `[[`, "value")
  if (!is.matrix(values[[1]])) return(do.call(c, values)[indices])
  do.call(cbind, values)[, indices, drop = FALSE]
}
