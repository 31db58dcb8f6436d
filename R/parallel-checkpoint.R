# A checkpoint is a `directory` of finished chunks and the `fingerprint` of the call that they
# belong to: a named vector of hashes of its inputs. Each file stores the fingerprint and is named
# by its `round`, its task and its own checksum, so it can be validated alone.

open_checkpoint <- function(directory, fingerprint = NULL) {
  dir.create(directory, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(directory) || file.access(directory, mode = 2) != 0) {
    abort("file", "Cannot create or write to the directory {format_values(directory)}.")
  }
  list(directory = normalizePath(directory), fingerprint = fingerprint, round = "[a-z]+")
}

# The checkpoint that saves the chunks of `round`, and reads only those of the indices `tasks`.
select_checkpoint_round <- function(checkpoint, round, tasks) {
  if (!is.null(checkpoint)) replace(checkpoint, c("round", "tasks"), list(round, tasks))
}

list_chunk_files <- function(checkpoint) {
  if (is.null(checkpoint)) return(character())
  pattern <- sprintf("^chunk-%s-([0-9]+)-[0-9a-f]{32}$", checkpoint$round)
  names <- list.files(checkpoint$directory, pattern)
  tasks <- as.double(sub(pattern, "\\1", names))
  is_selected <- is.null(checkpoint$tasks) | tasks %in% checkpoint$tasks
  file.path(checkpoint$directory, names[is_selected])
}

save_chunk <- function(result, checkpoint) {
  saved <- list(fingerprint = checkpoint$fingerprint, result = result)
  bytes <- memCompress(serialize(saved, NULL), "gzip")
  name <- sprintf("chunk-%s-%d-%s", checkpoint$round, result$task, cli::hash_raw_md5(bytes))
  write_atomically(bytes, file.path(checkpoint$directory, name))
}

run_and_save_chunk <- function(payload, run_chunk, checkpoint) {
  result <- run_chunk(payload)
  if (!is.null(checkpoint)) save_chunk(result, checkpoint)
  result
}

# The saved chunk results. Corrupt files are deleted, so their genes are trained again.
read_chunks <- function(checkpoint) {
  paths <- list_chunk_files(checkpoint)
  results <- lapply(paths, read_chunk, checkpoint)
  is_corrupt <- lengths(results) == 0
  if (any(is_corrupt)) {
    inform("checkpoint", "The checkpoint's {sum(is_corrupt)} corrupt chunk{?s} will be redone.")
    unlink(paths[is_corrupt], expand = FALSE)
  }
  results[!is_corrupt]
}

# NULL if the file does not match its checksum.
read_chunk <- function(path, checkpoint) {
  bytes <- read_bytes(path)
  if (!endsWith(path, cli::hash_raw_md5(bytes))) return(NULL)
  saved <- unserialize(memDecompress(bytes, "gzip"))
  expected <- checkpoint$fingerprint
  is_changed <- function(input) !identical(expected[input], saved$fingerprint[input])
  changed_inputs <- Filter(is_changed, names(expected))
  if (length(changed_inputs)) {
    abort("checkpoint", c(
      "The checkpoint {format_values(checkpoint$directory)} belongs to another call, which differs
       in {changed_inputs}.",
      "Name another directory, or delete this one to start again."
    ))
  }
  saved$result
}
