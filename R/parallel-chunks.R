# Splits tasks into chunks of genes, runs the chunks and combines their results. A chunk is the
# index of a `task` and the indices of some `genes`. Its result adds a `value`. `config`
# supplies `threads`, `verbose` and `workers`.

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

split_chunks <- function(pending, max_size, tasks = seq_along(pending)) {
  split_task <- function(task, genes) {
    chunk_count <- ceiling(length(genes) / max_size)
    chunk_indices <- as.integer(ceiling(seq_along(genes) * chunk_count / length(genes)))
    lapply(unname(split(genes, chunk_indices)), function(genes) list(task = task, genes = genes))
  }
  do.call(c, Map(split_task, tasks, pending))
}

# The result of `run_chunk(build_payload(chunk))` for each chunk, in this process or on workers. It
# is NULL for a chunk whose worker died at every attempt.
run_chunks <- function(chunks, build_payload, run_chunk, config, checkpoint, label) {
  if (length(chunks) == 0) return(list())
  progress_bar <- if (config$verbose && length(chunks) > 1) {
    cli::cli_progress_bar(label, total = length(chunks), auto_terminate = FALSE)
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

# A list of the `results` of each of the task indices `tasks`.
split_by_task <- function(results, tasks) {
  unname(split(results, factor(vapply(results, `[[`, 0L, "task"), tasks)))
}

get_result_genes <- function(results) unlist(lapply(results, `[[`, "genes"))

# The columns `genes` of one task's matrices, or NA for a gene without a result. Without any result
# there are `min_row_count` rows. Chunks may overlap, because the workers of a killed call can still
# save theirs.
combine_chunk_matrices <- function(results, genes, min_row_count) {
  if (length(results) == 0) return(matrix(NA_real_, min_row_count, length(genes)))
  values <- do.call(cbind, lapply(results, `[[`, "value"))
  values[, match(genes, get_result_genes(results)), drop = FALSE]
}
