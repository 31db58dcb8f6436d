# Runs one round of a batch of tasks, in chunks of genes. A batch is a list:
#   tasks, indices     all tasks of the call, from make_training_task(), and those of this batch
#   gene_count         the number of genes of every task
#   shared             by task: the elements that earlier rounds add to its prepared data
#   lost_genes         by task: the indices of the genes whose worker died in an earlier round
#   config, checkpoint from make_training_config(), and from open_checkpoint() or NULL
#   cache              an environment with the prepared data of the latest task

# Workers take several tasks at once, up to this many models, which are held in memory together.
max_models_per_batch <- 50000

# The value of each task, from `run_batch(batch)`, which returns a list of those of a batch.
# `purpose` keeps another function from resuming from the checkpoint.
map_task_batches <- function(tasks, config, purpose, run_batch) {
  checkpoint <- if (!is.null(config$checkpoint)) {
    open_checkpoint(config$checkpoint, hash_inputs(tasks, config, purpose))
  }
  chunk_count <- length(list_chunk_files(checkpoint))
  if (chunk_count > 0 && config$verbose) {
    inform("checkpoint", "Resuming from the checkpoint, which has {chunk_count} chunk{?s}.")
  }
  gene_count <- ncol(tasks[[1]]$data$expression)
  batch_size <- if (is.null(config$workers)) 1 else max(max_models_per_batch %/% gene_count, 1)
  batches <- unname(split(seq_along(tasks), (seq_along(tasks) - 1) %/% batch_size))
  progress_bar <- if (config$verbose && length(batches) > 1) {
    cli::cli_progress_bar("Training", total = length(batches), auto_terminate = FALSE)
  }
  config$verbose <- config$verbose && length(batches) == 1
  do.call(c, lapply(batches, function(indices) {
    values <- run_batch(list(
      tasks = tasks, indices = indices, gene_count = gene_count,
      shared = vector("list", length(tasks)), lost_genes = vector("list", length(tasks)),
      config = config, checkpoint = checkpoint, cache = list2env(list(index = 0))
    ))
    update_progress_bar(progress_bar)
    values
  }))
}

# The data of the task `index`, from prepare_training_data(), with what earlier rounds added.
get_task_data <- function(batch, index) {
  cache <- batch$cache
  if (cache$index != index) {
    task <- batch$tasks[[index]]
    cache$data <- prepare_training_data(resample_samples(task$data, task$frequency_weights))
    cache$index <- index
  }
  shared <- batch$shared[[index]]
  replace(cache$data, names(shared), shared)
}

round_labels <- c(pool = "Pooling genes", test = "Testing", fit = "Training", compare = "Comparing")

# For each task of `batch`, a list of the results of chunks that cover `genes`, apart from those
# whose worker died. A chunk's value is `run_step(data, config)`. `run_step` is serialised to
# workers, so it must not be a closure.
run_round <- function(batch, round, run_step, genes = seq_len(batch$gene_count),
                      is_chunked = TRUE) {
  config <- batch$config
  checkpoint <- select_checkpoint_round(batch$checkpoint, round, batch$indices)
  saved <- read_chunks(checkpoint)
  pending <- Map(
    function(results, lost_genes) setdiff(genes, c(get_result_genes(results), lost_genes)),
    split_by_task(saved, batch$indices), batch$lost_genes[batch$indices]
  )
  chunk_size <- if (is_chunked) choose_chunk_size(pending, config) else length(genes)
  chunks <- split_chunks(pending, chunk_size, batch$indices)
  # A single chunk in this process shows the engine's own, finer progress bar.
  is_verbose <- config$verbose && length(chunks) == 1 && is.null(config$workers)
  chunk_config <- make_training_config(config$min.expressed.rate, config$threads, is_verbose)
  build_payload <- function(chunk) make_payload(batch, chunk, run_step, chunk_config)
  results <- run_chunks(
    chunks, build_payload, run_payload, config, checkpoint, round_labels[[round]]
  )
  split_by_task(c(saved, Filter(length, results)), batch$indices)
}

# A chunk with all that run_payload() needs, and nothing of other genes.
make_payload <- function(batch, chunk, run_step, config) {
  data <- get_task_data(batch, chunk$task)
  c(chunk, list(
    data = subset_genes(data, colnames(data$expression)[chunk$genes]),
    config = set_stages(config, make_recipe_stages(data$recipe)), run_step = run_step
  ))
}

run_payload <- function(payload) {
  c(payload[c("task", "genes")], list(value = payload$run_step(payload$data, payload$config)))
}

# The fingerprint of a checkpoint: a hash of each input that the results depend on, named for the
# message that reports a mismatch.
hash_inputs <- function(tasks, config, purpose) {
  tasks <- unname(tasks)
  datasets <- lapply(tasks, `[[`, "data")
  hash_data <- function(get_input, ...) hash_task_inputs(lapply(datasets, get_input), ...)
  hash_recipes <- function(name) hash_data(function(data) data$recipe[[name]])
  recipe_names <- names(datasets[[1]]$recipe)
  inputs <- c(
    list(
      "the version of FIT" = getNamespaceVersion("FIT"),
      "the genes" = enc2utf8(colnames(datasets[[1]]$expression)),
      "the expression" = hash_data(function(data) data$expression, hash_columns),
      "the weights" = hash_data(function(data) data$weight, hash_columns),
      "the samples" = hash_data(function(data) list(data$attribute, data$aligned$clock)),
      "the weather at the samples' times" = hash_data(function(data) data$aligned),
      "the covariates" = hash_data(function(data) {
        read_covariates(data$attribute$data, data$recipe$covariates)
      }),
      "the function that was called" = purpose,
      "the folds or draws" = lapply(tasks, `[[`, "frequency_weights"),
      "min.expressed.rate" = as.double(config$min.expressed.rate)
    ),
    stats::setNames(lapply(recipe_names, hash_recipes), paste("the recipe's", recipe_names))
  )
  vapply(inputs, cli::hash_obj_md5, "")
}

# The hash of each task's value of one input, or a single hash if they are all the same. Consecutive
# tasks often share a large value, which is hashed once.
hash_task_inputs <- function(values, hash_value = cli::hash_obj_md5) {
  is_new <- c(TRUE, !as.logical(Map(identical, values[-1], values[-length(values)])))
  hashes <- lapply(values[is_new], hash_value)
  if (length(hashes) == 1) hashes else hashes[cumsum(is_new)]
}

# Hashing copies its input, so a large matrix is hashed in blocks of columns.
hash_columns <- function(values) {
  if (is.null(values)) return(NULL)
  blocks <- split_gene_blocks(ncol(values))
  vapply(blocks, function(block) cli::hash_obj_md5(as.double(values[, block])), "")
}
