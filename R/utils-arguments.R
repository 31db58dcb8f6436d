# Checks of single arguments. Each returns the value that it accepts.

check_number <- function(x, name, min = -Inf, max = Inf, whole = FALSE) {
  is_number <- is.numeric(x) && length(x) == 1 && !is.na(x)
  if (!is_number || any(x < min, x > max, whole && !isTRUE(x %% 1 == 0))) {
    bounds <- c(if (min > -Inf) paste("at least", min), if (max < Inf) paste("at most", max))
    expected <- c(if (whole) "a whole number" else "a number", bounds)
    abort_invalid_argument(x, name, toString(expected))
  }
  x
}

# The probability of an interval.
check_level <- function(level) {
  if (check_number(level, "level", min = 0, max = 1) %in% 0:1) {
    abort_invalid_argument(level, "level", "a number between 0 and 1")
  }
}

check_flag <- function(x, name) {
  if (!isTRUE(x) && !isFALSE(x)) abort_invalid_argument(x, name, "TRUE or FALSE")
  x
}

check_string <- function(x, name) {
  if (!is.character(x) || length(x) != 1 || is.na(x)) abort_invalid_argument(x, name, "one string")
  x
}

check_choice <- function(x, name, choices) {
  if (!check_string(x, name) %in% choices) {
    abort_invalid_argument(x, name, paste("one of", format_values(choices, Inf)))
  }
  x
}

# For a function whose dots take no argument, so that a misspelt name is an error.
check_dots_empty <- function(...) {
  dots <- substitute(c(...))
  if (length(dots) > 1) abort("argument", "Unused argument {substring(deparse1(dots), 2)}.")
}

abort_invalid_argument <- function(x, name, expected) {
  abort("argument", "{.arg {name}} must be {expected}, not {describe_value(x)}.")
}

describe_value <- function(x) {
  if (is.null(x) || (is.atomic(x) && length(x) <= 3)) {
    deparse1(as.vector(x))
  } else {
    sprintf("a %s of length %d", class(x)[1], length(x))
  }
}

are_positive <- function(x, or_zero = FALSE) {
  is.numeric(x) && all(is.finite(x) & (x > 0 | (or_zero & x == 0)))
}
