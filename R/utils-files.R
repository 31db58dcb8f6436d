# Whole files as bytes.

read_bytes <- function(path) with_read_errors(path, readBin(path, "raw", file.size(path)))

# Whatever happens, `path` has either its old content or all of the new. An existing file keeps its
# permissions, and a symbolic link its target.
write_atomically <- function(bytes, path) {
  target <- resolve_symlinks(path)
  temp_path <- tempfile(".draft-", dirname(target))
  on.exit(unlink(temp_path, expand = FALSE))
  check_step <- function(code) with_file_errors("write", path, code)
  check_step(with_connection(file(temp_path, "wb"), function(connection) {
    if (file.exists(target)) Sys.chmod(temp_path, file.mode(target), use_umask = FALSE)
    writeBin(bytes, connection)
  }))
  check_step(file.rename(temp_path, target))
}

# Unlike normalizePath(), it follows a link to a file that does not exist yet.
resolve_symlinks <- function(path, max_depth = 40) {
  target <- path
  for (depth in seq_len(max_depth)) {
    link <- Sys.readlink(target)
    if (link %in% c("", NA)) return(target)
    target <- if (startsWith(link, "/")) link else file.path(dirname(target), link)
  }
  abort("file", "Cannot write {format_values(path)}: its symbolic links form a loop.")
}

check_file <- function(path) {
  if (!utils::file_test("-f", check_string(path, "path"))) {
    abort("file", "There is no file {format_values(path)}.")
  }
  normalizePath(path)
}

with_connection <- function(connection, f, ...) {
  force(connection)
  on.exit(close(connection))
  f(connection, ...)
}

# A reader that warns has lost data, so its warnings stop the load as its errors do. It runs to
# completion first, because an interrupted fread() corrupts the state of the next call.
with_read_errors <- function(path, code) with_file_errors("read", path, code)

with_file_errors <- function(verb, path, code) {
  messages <- character()
  record_condition <- function(condition) {
    messages <<- c(messages, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  result <- tryCatch(
    withCallingHandlers(code, warning = record_condition),
    error = record_condition
  )
  if (length(messages)) {
    abort("file", "Cannot {verb} {format_values(path)}: {strtrim(messages[1], 300)}")
  }
  result
}
