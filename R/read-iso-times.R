# fread() parses ISO date-times several times faster than it reads them as text, but it takes those
# without an offset for UTC, and forgets the offsets of the others. These functions recover them.

iso_time_pattern <- "^\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d:[\\d.]+(Z|[+-]\\d\\d(:?\\d\\d)?)?$"

# The smallest offset in `file`, NA if no time has one, or NULL if only some have. `time` is what
# fread() parsed.
find_iso_time_zone <- function(file, time) {
  bytes <- if (may_have_shifted_rows(time)) read_bytes(file) else read_excerpts(file)
  text <- tryCatch(rawToChar(bytes), error = function(error) NULL)
  if (is.null(text)) return(NULL)
  suffixes <- character()
  # Each search finds a time whose suffix is new.
  while (length(suffixes) <= max_offset_count) {
    is_new <- paste0("(?!\\Q", suffixes, "\\E(?![Z+\\d:-]))", collapse = "", recycle0 = TRUE)
    pattern <- paste0(":\\d\\d:\\d\\d(?:\\.\\d+)?+", is_new, "\\K(?:Z|[+-][\\d:]+)?+")
    match <- regexpr(pattern, text, perl = TRUE, useBytes = TRUE)
    if (match < 0) {
      offsets <- parse_offset(suffixes)
      is_consistent <- any(length(offsets) > 0 & !anyNA(offsets), identical(suffixes, ""))
      return(if (is_consistent) min(offsets))
    }
    suffixes <- c(suffixes, rawToChar(bytes[match - 1 + seq_len(attr(match, "match.length"))]))
  }
  NULL
}

max_offset_count <- 4

# A few rows with another offset make a short step near another uneven one. Gaps and daylight saving
# time do not, and excerpts find the offsets of a long block.
may_have_shifted_rows <- function(time) {
  if (is_evenly_spaced(time)) return(FALSE)
  steps <- time - data.table::shift(time)
  deviations <- steps - stats::median(utils::head(steps, 100), na.rm = TRUE)
  rows <- which(deviations != 0)
  is_short <- deviations[rows] < 0
  anyNA(time) || any(diff(rows) < length(time) / 50 & (is_short[-1] | utils::head(is_short, -1)))
}

# `count` blocks of up to `size` bytes, spread over the file, each ending with a line.
read_excerpts <- function(file, count = 100, size = 8192) {
  if (file.size(file) <= count * size) return(read_bytes(file))
  with_connection(file(file, "rb"), function(source) {
    unlist(lapply(seq(0, file.size(file) - size, length.out = count), function(position) {
      seek(source, floor(position))
      bytes <- readBin(source, "raw", size)
      bytes[seq_len(max(0, which(bytes == charToRaw("\n"))))]
    }))
  })
}
