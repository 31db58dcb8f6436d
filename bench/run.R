# Run by scripts/bench, from the repository's root.

library(FIT, warn.conflicts = FALSE)
for (file in c("measure", "jobs", "training", "exports")) source(sprintf("bench/%s.R", file))
check_all_exports_timed()

arguments <- commandArgs(trailingOnly = TRUE)
functions <- vapply(c(study_calls, other_calls), get_function_name, "")
selection <- intersect(arguments, functions)
sections <- list(
  peer = bench_peer, variants = bench_variants, exports = function() bench_exports(selection),
  scaling = function() bench_scaling(selection), memory = bench_memory
)
chosen <- setdiff(arguments, selection)
if (length(chosen) == 0) chosen <- c("variants", "exports", "scaling")
for (name in vapply(chosen, match.arg, "", names(sections))) {
  cat("\n==", name, "\n")
  print(round(sections[[name]](), 2))
}
