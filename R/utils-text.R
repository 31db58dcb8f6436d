# String helpers.

trim_whitespace <- function(text, whitespace = "[\\h\\v]") {
  gsub(sprintf("^%s+|%s+$", whitespace, whitespace), "", text, perl = TRUE)
}

matches_pattern <- function(pattern, text) grepl(pattern, text, ignore.case = TRUE, perl = TRUE)

# A character matrix with a row for each string and a column for each named group of `pattern`.
# A row is NA where the string does not match, and a group that matches nothing is "".
capture_groups <- function(pattern, text) {
  match <- regexpr(pattern, text, perl = TRUE)
  start <- attr(match, "capture.start")
  groups <- substring(text, start, start + attr(match, "capture.length") - 1)
  groups <- array(groups, dim(start), dimnames(start))
  groups[which(match < 0), ] <- NA
  groups
}

# `read.csv()` leaves the encoding of its strings undeclared, whatever the locale.
declare_utf8 <- function(x) {
  x <- as.character(x)
  if (length(x)) Encoding(x)[Encoding(x) == "unknown" & validUTF8(x)] <- "UTF-8"
  enc2utf8(x)
}

# Trims `x`, and replaces tabs and no-break spaces with ordinary spaces.
normalise_whitespace <- function(x) trim_whitespace(gsub("\\h", " ", declare_utf8(x), perl = TRUE))

# Unicode's NFKC form, which equates full-width with ASCII letters, and both encodings of an accent.
normalise_unicode <- function(x) utf8::utf8_normalize(declare_utf8(x), map_compat = TRUE)

# Cleans a column of values, with NA for `na_strings` and the codes in `missing`.
as_clean_character <- function(x, missing = NULL, na_strings = value_na_strings) {
  x <- normalise_whitespace(x)
  replace(x, x %in% c(na_strings, missing), NA)
}

# Cleans a column of labels, such as genotypes. Strings with one NFKC form become one label.
as_labels <- function(x, missing = NULL) {
  map_unique(x, function(x) {
    labels <- as_clean_character(x, missing, label_na_strings)
    keys <- normalise_unicode(labels)
    has_variants <- keys %in% keys[duplicated(keys) & !duplicated(labels)]
    replace(labels, has_variants, keys[has_variants])
  })
}

# Names of samples or genes as text. as.character() would write 100000 as "1e+05".
as_identifiers <- function(x) {
  if (is.numeric(x)) replace(sprintf("%.15g", x + 0), is.na(x), NA) else normalise_whitespace(x)
}

# "null" names a null mutant, and "nan" a gene.
label_na_strings <- c("", "NA", "N/A", "n/a", "#N/A")
value_na_strings <- c(label_na_strings, "NaN", "NAN", "nan", "NULL", "null")

format_percent <- function(proportions) paste0(100 * proportions, "%")

is_blank <- function(x) if (is.character(x)) is.na(x) | x == "" else is.na(x)

# "a", "a and b", or "a, b and c".
format_series <- function(x) {
  if (length(x) < 2) return(toString(x))
  paste(toString(x[-length(x)]), "and", x[length(x)])
}
