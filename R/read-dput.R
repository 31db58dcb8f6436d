# What dput() wrote, rebuilt from its syntax tree. The file is never evaluated.

is_dput <- function(lines) {
  first <- lines[!matches_pattern("^\\s*(#|$)", lines)][1]
  grepl("^\\s*((structure|list|c|data.frame|matrix)\\(|\\{)", first)
}

read_dput <- function(file, path) {
  text <- read_lines(file)
  # In a multibyte locale, parse() translates the text, and warns of an `encoding` that differs.
  encoding <- if (l10n_info()$MBCS) "unknown" else "UTF-8"
  code <- with_read_errors(path, parse(text = text, keep.source = FALSE, encoding = encoding))
  if (length(code) != 1) {
    abort("file", "{format_values(path)} holds {length(code)} expressions, not one object from
                   dput().")
  }
  evaluate_literal(code[[1]], path)
}

evaluate_literal <- function(node, path) {
  if (is.atomic(node) || is.null(node)) return(node)
  name <- if (is.call(node)) deparse1(node[[1]]) else ""
  if (name %in% names(dput_constructors)) {
    arguments <- as.list(node)[-1]
    is_call <- !vapply(arguments, is.atomic, NA)
    arguments[is_call] <- lapply(arguments[is_call], evaluate_literal, path)
    return(with_read_errors(path, do.call(dput_constructors[[name]], arguments)))
  }
  abort("file", "{format_values(path)} holds code,
                 {format_values(strtrim(deparse(node, nlines = 1), 60))}, and only data is read.")
}

dput_constructors <- c(
  list(c = c, list = list, structure = structure, `-` = `-`, `:` = function(from, to) {
    if (abs(to - from) > max_weather_rows) stop("a sequence is too long")
    from:to
  }),
  lapply(
    list(logical = logical(), integer = integer(), numeric = numeric(), character = character()),
    function(empty) function(length) if (length == 0) empty else stop("a vector has no values")
  )
)
