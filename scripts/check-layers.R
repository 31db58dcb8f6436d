# Fails if a file of R/ uses a higher layer, or if files form a cycle.
# Usage: Rscript scripts/check-layers.R

# A file's prefix is its layer, which may use only itself and those before it.
layers <- c(
  "FIT", "extendr", "utils", "time", "read", "input", "model", "engine", "predict", "parallel",
  "train", "summary", "validate", "qtl", "plot", "simulate", "report"
)

get_layer_index <- function(files) match(sub("-.*", "", files), layers)

get_defined_names <- function(code) {
  assignments <- Filter(function(call) inherits(call, "<-"), code)
  vapply(assignments, function(call) as.character(call[[2]]), "")
}

# The global names that `code` uses, and the functions that its message templates call.
get_used_names <- function(code) {
  globals <- lapply(code, function(call) codetools::findGlobals(as.function(list(call))))
  tokens <- utils::getParseData(code)
  templates <- tokens$text[tokens$token == "STR_CONST" & grepl("{", tokens$text, fixed = TRUE)]
  calls <- regmatches(templates, gregexpr("(?<=[{( ])\\w+_\\w+(?=[(})])", templates, perl = TRUE))
  unique(unlist(c(globals, calls)))
}

# A row for each `name` that the file `from` uses and another file, `to`, defines.
find_dependencies <- function(code, definitions) {
  do.call(rbind, lapply(names(code), function(file) {
    is_used <- definitions$name %in% get_used_names(code[[file]]) & definitions$to != file
    data.frame(from = rep(file, sum(is_used)), definitions[is_used, ])
  }))
}

# Whether each dependency lies on a cycle, by Warshall's transitive closure.
is_on_cycle <- function(dependencies, files) {
  is_reachable <- matrix(FALSE, length(files), length(files), dimnames = list(files, files))
  is_reachable[cbind(dependencies$from, dependencies$to)] <- TRUE
  for (file in files) {
    is_reachable <- is_reachable | outer(is_reachable[, file], is_reachable[file, ], `&`)
  }
  is_reachable[cbind(dependencies$to, dependencies$from)]
}

format_dependencies <- function(dependencies, problem) {
  sprintf("%s: %s uses %s of %s", problem, dependencies$from, dependencies$name, dependencies$to)
}

files <- list.files("R", "[.]R$")
code <- lapply(stats::setNames(file.path("R", files), files), parse, keep.source = TRUE)
defined_names <- lapply(code, get_defined_names)
definitions <- data.frame(to = rep(files, lengths(defined_names)), name = unlist(defined_names))
dependencies <- find_dependencies(code, definitions)
is_upward <- get_layer_index(dependencies$from) < get_layer_index(dependencies$to)

problems <- c(
  sprintf("No layer prefix: %s", files[is.na(get_layer_index(files))]),
  # In a package, a later file's object silently replaces an earlier one of its name.
  sprintf("Defined twice: %s", unique(definitions$name[duplicated(definitions$name)])),
  format_dependencies(dependencies[which(is_upward), ], "Higher layer"),
  format_dependencies(dependencies[is_on_cycle(dependencies, files), ], "Cycle")
)
writeLines(c(problems, sprintf("%d layer problems in %d files", length(problems), length(files))))
quit(status = length(problems) > 0)
