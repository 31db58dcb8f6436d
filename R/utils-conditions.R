# Every error, warning and message of the package is raised here, with the classes
# `FIT_<kind>_<type>` and `FIT_<type>`. `text` is a cli template: users' text goes in through
# `{}` and is never pasted into it, so it stays text.

abort <- function(kind, text, env = parent.frame()) {
  stop(new_condition(kind, "error", text, env))
}

warn <- function(kind, text, env = parent.frame()) {
  warning(new_condition(kind, "warning", text, env))
}

inform <- function(kind, text, env = parent.frame()) {
  condition <- new_condition(kind, "message", text, env)
  condition$message <- paste0(condition$message, "\n")
  message(condition)
}

new_condition <- function(kind, type, text, env) {
  text <- gsub("\n +", " ", text)
  lines <- vapply(text, cli::format_inline, "", .envir = env, USE.NAMES = FALSE)
  structure(
    list(message = paste(lines, collapse = "\n"), call = NULL),
    class = c(paste("FIT", kind, type, sep = "_"), paste0("FIT_", type), type, "condition")
  )
}

# Quotes the first `max_count` values of `x`, for a message.
format_values <- function(x, max_count = 5) {
  formatted <- toString(encodeString(as.character(utils::head(x, max_count)), quote = "\""))
  if (length(x) <= max_count) return(formatted)
  paste(formatted, "and", length(x) - max_count, "more")
}

format_row_numbers <- function(rows) gsub("\"", "", format_values(rows))
