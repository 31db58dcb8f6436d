# Lints all R code. FIT must be installed, so that the linter knows its functions.
# Usage: Rscript scripts/lint.R [FILE...]

library(testthat)
helpers <- attach(NULL, name = "helpers")
invisible(source_test_helpers("tests/testthat", env = helpers))
shared_scripts <- c("bench/jobs.R", "bench/measure.R", "scripts/public-data.R")
for (path in shared_scripts) sys.source(path, helpers)

directories <- list.dirs(recursive = FALSE, full.names = FALSE)
directories <- setdiff(directories, c(".build", ".git", "src"))
files <- list.files(directories, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
if (length(commandArgs(TRUE))) files <- commandArgs(TRUE)
lints <- unlist(lapply(files, lintr::lint), recursive = FALSE)
for (lint in lints) print(lint)
cat(length(lints), "lints in", length(files), "files\n")
quit(status = length(lints) > 0)
