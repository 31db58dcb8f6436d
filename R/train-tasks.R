# Trains a queue of tasks, such as the folds of a cross-validation, in chunks of genes.

# A task trains every gene through all stages of the recipe, on some of the samples.
#   data               from make_training_data(). All tasks of a call have the same genes
#   frequency_weights  how often each sample counts, or NULL for once each
#   summarise_fn       NULL to return the models, or a function of a chunk's flat models and
#                      `summarise_args` that returns a matrix with a column for each model. It is
#                      serialised to workers, so it must not be a closure
#   run_fn             if the caller adds it, a function of a chunk's data and configuration that
#                      returns such a matrix in place of training. Its attribute `failures` may hold
#                      the result of get_failure_reasons()
#   variants           if the caller adds them, tasks with the same expression under other weather.
#                      The chunk's data has them, prepared, without the expression and the weights
make_training_task <- function(data, frequency_weights = NULL, summarise_fn = NULL,
                               summarise_args = NULL) {
  list(
    data = data, frequency_weights = frequency_weights, summarise_fn = summarise_fn,
    summarise_args = summarise_args
  )
}

# The value of each task, in gene order.
train_tasks <- function(tasks, config) {
  checkpoint <- if (!is.null(config$checkpoint)) {
    open_checkpoint(config$checkpoint, hash_inputs(tasks, config))
  }
  results <- read_chunks(checkpoint)
  gene_count <- ncol(tasks[[1]]$data$expression)
  pending <- find_pending_genes(results, length(tasks), gene_count)
  progress <- 1 - sum(lengths(pending)) / (length(tasks) * gene_count)
  if (progress > 0 && config$verbose) {
    inform("checkpoint", "Resuming from the checkpoint: {floor(100 * progress)}% is done.")
  }
  chunks <- split_chunks(pending, choose_chunk_size(pending, config))
  results <- c(results, train_chunks(chunks, tasks, config, checkpoint))
  run_count <- length(tasks) + sum(lengths(lapply(tasks, `[[`, "variants")))
  warn_failed_genes(unlist(lapply(results, `[[`, "failures")), run_count)
  lapply(split_by_task(results, length(tasks)), combine_chunk_values)
}

train_chunks <- function(chunks, tasks, config, checkpoint) {
  # A single chunk in this process shows the engine's own, finer progress bar.
  is_single_chunk <- length(chunks) == 1 && is.null(config$workers)
  chunk_config <- make_training_config(
    config$min.expressed.rate, config$threads, config$verbose && is_single_chunk
  )
  build_payload <- make_payload_builder(tasks, chunk_config)
  results <- run_chunks(chunks, build_payload, train_chunk, config, checkpoint)
  is_lost <- lengths(results) == 0
  replace(results, is_lost, lapply(chunks[is_lost], function(chunk) {
    payload <- build_payload(chunk)
    models <- build_failed_models("worker_died", payload$data, get_all_stages(payload$config))
    make_chunk_result(payload, models)
  }))
}

# Returns a function that adds to a chunk all that train_chunk() needs, and nothing of other genes.
# Chunks arrive task by task, so the latest task's prepared data is cached.
make_payload_builder <- function(tasks, config) {
  cache <- list(task = 0)
  function(chunk) {
    task <- tasks[[chunk$task]]
    task_config <- set_stages(config, make_recipe_stages(task$data$recipe))
    if (chunk$task != cache$task) {
      cache <<- list(task = chunk$task, data = prepare_task(task, task_config))
      cache$data$variants <<- lapply(task$variants, prepare_variant, task_config)
    }
    data <- subset_genes(cache$data, colnames(task$data$expression)[chunk$genes])
    task_fields <- setdiff(names(task), c("data", "frequency_weights", "variants"))
    c(chunk, list(data = data, config = task_config), task[task_fields])
  }
}

prepare_task <- function(task, config) {
  if (is.null(task$frequency_weights)) return(initialise_training_data(task$data, config))
  # The caller warns once, with the row numbers of the full data.
  data <- resample_samples(task$data, task$frequency_weights)
  suppressMessages(
    suppressWarnings(initialise_training_data(data, config), classes = "FIT_coverage_warning"),
    classes = "FIT_period_message"
  )
}

# It keeps the names of the genes.
prepare_variant <- function(task, config) {
  data <- prepare_task(task, config)
  replace(data, c("expression", "weight"), list(data$expression[0, , drop = FALSE], NULL))
}

# prepare_training_data() with all that depends on every gene, and so precedes the split into
# chunks: the initial values of `init = "cluster"`, and the pooled state of ensembles.
initialise_training_data <- function(data, config) {
  data <- prepare_training_data(data)
  if (data$recipe$init == "cluster") {
    data["initial_values"] <- list(compute_cluster_initial_values(data, config))
  }
  add_pooled_state(data, config)
}

train_chunk <- function(payload) {
  if (!is.null(payload$run_fn)) {
    value <- payload$run_fn(payload$data, payload$config)
    return(c(payload[c("task", "genes")], list(value = value, failures = attr(value, "failures"))))
  }
  make_chunk_result(payload, run_stages(payload$data, payload$config))
}

make_chunk_result <- function(payload, models) {
  flat_models <- unlist(unclass(models), use.names = FALSE)
  summarise_fn <- payload$summarise_fn
  value <- if (is.null(summarise_fn)) models else summarise_fn(flat_models, payload$summarise_args)
  c(payload[c("task", "genes")], list(value = value, failures = get_failure_reasons(flat_models)))
}

# The fingerprint of a checkpoint: a hash of each input that the results depend on, named for the
# message that reports a mismatch.
hash_inputs <- function(tasks, config) {
  tasks <- unname(c(tasks, do.call(c, lapply(tasks, `[[`, "variants"))))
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
      "the function that was called" = is.null(tasks[[1]]$run_fn),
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
  blocks <- split(seq_len(ncol(values)), seq_len(ncol(values)) %/% 1000L)
  vapply(blocks, function(block) cli::hash_obj_md5(as.double(values[, block])), "")
}
