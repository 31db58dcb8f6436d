# Packs the crates into src/rust/vendor.tar.xz, and lists their licences in inst/COPYRIGHTS.
# scripts/release runs this in a copy of the sources.

run_cargo <- function(...) {
  output <- system2("cargo", c(..., "--locked", "--quiet"), stdout = TRUE)
  stopifnot(is.null(attr(output, "status")))
  output
}

# Keeps what a build reads, and the licences. Some crates compile their README into their docs.
prune_crate <- function(crate) {
  unused <- c("benches", "ci", "doc", "docs", "etc", "examples", "tests", "Cargo.lock")
  unused_files <- list.files(
    crate, "^[.]|[.]orig$|^(CHANGELOG|RELEASES)", all.files = TRUE, no.. = TRUE
  )
  checksums <- file.path(crate, ".cargo-checksum.json")
  package <- jsonlite::read_json(checksums)$package
  unlink(file.path(crate, c(unused, unused_files)), recursive = TRUE)
  writeLines(sprintf('{"files":{},"package":"%s"}', package), checksums)
}

format_crate_licence <- function(crate) {
  authors <- toString(sub(" *<.*", "", unlist(crate$authors)))
  c(
    "", paste(crate$name, crate$version), paste("  Licence:", crate$license),
    paste("  Authors:", if (nzchar(authors)) authors else paste("the developers of", crate$name)),
    paste("  Source: ", c(crate$repository, paste0("https://crates.io/crates/", crate$name))[1])
  )
}

setwd("src/rust")
invisible(run_cargo("vendor"))
for (crate in list.dirs("vendor", recursive = FALSE)) prune_crate(crate)
tar("vendor.tar.xz", "vendor", compression = "xz", compression_level = 9, tar = "internal")
unlink("vendor", recursive = TRUE)

crates <- jsonlite::parse_json(run_cargo("metadata", "--format-version=1"))$packages
setwd("../..")
writeLines(con = "inst/COPYRIGHTS", c(
  "FIT is built with the Rust crates below. Their sources, with the licence files that they",
  "ship, are in src/rust/vendor.tar.xz in FIT's source package.",
  unlist(lapply(Filter(function(crate) !is.null(crate$source), crates), format_crate_licence))
))
cat("Copyright: The FIT authors, and see file COPYRIGHTS\n", file = "DESCRIPTION", append = TRUE)
