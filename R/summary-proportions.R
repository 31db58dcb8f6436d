# The variance proportions of ensembles, for tables, sentences and plots.

# Models x factors: each factor's proportion of the gene's weather-driven variance. A single model
# has 1 for its factor. Without any ensemble there are no columns.
get_variance_proportions <- function(models) {
  proportions <- get_slot_list(models, "shares")
  if (all(lengths(proportions) == 0)) return(matrix(0, length(models), 0))
  env <- get_selected_factors(models, get_term_matrix(models))
  singles <- which(lengths(proportions) == 0 & !env %in% non_factor_envs)
  proportions[singles] <- split_columns(matrix(1, 1, length(singles)), env[singles])
  values <- unlist(proportions)
  envs <- unique(names(values))
  table <- matrix(0, length(models), length(envs), dimnames = list(NULL, envs))
  model_index <- rep.int(seq_along(proportions), lengths(proportions))
  table[cbind(model_index, match(names(values), envs))] <- values
  table[env == "failed", ] <- NA
  table
}

make_proportion_names <- function(envs) sprintf("share.%s", envs)

add_proportion_columns <- function(table, models) {
  proportions <- get_variance_proportions(models)
  replace(table, make_proportion_names(colnames(proportions)), split_columns(proportions))
}

# Formats each row as "temperature 80%, radiation 20%", in decreasing order.
format_proportions <- function(proportions) {
  percent <- round(100 * proportions)
  shown <- which(percent > 0)
  shown <- shown[order(-proportions[shown])]
  labels <- sprintf("%s %.0f%%", colnames(proportions)[col(proportions)[shown]], percent[shown])
  labels_by_row <- split(labels, factor(row(proportions)[shown], seq_len(nrow(proportions))))
  vapply(labels_by_row, paste, "", collapse = ", ", USE.NAMES = FALSE)
}

# Prepends each ensemble's proportions to the `sentences` on its leading model. The
# surface may use the weather even if the test finds no response.
prepend_proportions <- function(sentences, models, has_response) {
  ensembles <- which(lengths(get_slot_list(models, "shares")) > 0)
  proportions <- format_proportions(get_variance_proportions(models[ensembles]))
  weather <- ifelse(
    nzchar(proportions) & has_response[ensembles], sprintf("follows the weather (%s)", proportions),
    "has no significant response to the weather"
  )
  replace(sentences, ensembles, paste0(weather, ". Its leading model ", sentences[ensembles]))
}

describe_members <- function(ensemble) {
  weights <- ensemble@members["share", ]
  percent <- round(100 * c(weights[[1]], sum(weights[-1]), 1 - sum(weights)))
  parts <- c("leading model", cli::pluralize("{sum(weights[-1] > 0)} other{?s}"), "surface")
  toString(sprintf("%s %.0f%%", parts, abs(percent))[c(TRUE, percent[-1] > 0)])
}
