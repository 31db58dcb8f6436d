# Assigns roles to the columns of a sample table or of weather. `roles` is a named vector of column
# indices. time-columns.R has the roles that give the time.

# Normalised column names for each of the other roles, in order of precedence.
list_column_aliases <- function() {
  plantings <- c("planting", "planted", "sowing", "sown", "transplanting", "transplanted")
  list(
    site = "site",
    sample = sample_column_names,
    age = c("age", "agedays"),
    type = c("type", "n8", "genotype", "cultivar", "variety", "ecotype"),
    planting = paste0(rep(plantings, each = 2), c("", "date"))
  )
}

# `columns` is the user's argument, and `options` is as in time-axis.R.
find_roles <- function(data, columns, options, is_series) {
  aliases <- list_column_aliases()
  time_roles <- setdiff(names(time_column_aliases), "sec")
  if (sum(c(time_roles, names(aliases)) %in% names(columns)) != length(columns)) {
    expected <- paste("named by", format_values(c(time_roles, names(aliases)), Inf))
    abort_invalid_argument(columns, "columns", expected)
  }
  explicit <- vapply(columns, find_column, 0L, names(data))
  roles <- explicit[names(explicit) %in% names(aliases)]
  keys <- replace(normalise_column_name(names(data)), c(explicit, options$factor_indices), NA)
  for (role in setdiff(if (is_series) "site" else names(aliases), names(roles))) {
    # An explicit planting date replaces a guessed age, and any age a guessed planting date.
    if (role %in% c("age", "planting") && any(c("age", "planting") %in% names(roles))) next
    candidates <- order(match(keys, aliases[[role]]), names(data) != role, na.last = NA)
    if (length(candidates)) roles[role] <- choose_role_column(data, role, candidates)
  }
  reserved <- c(roles, options$factor_indices, if (!is_series) which(keys %in% aliases$planting))
  explicit <- explicit[names(explicit) %in% time_roles]
  c(find_time_columns(data, explicit, reserved, options, is_series), roles)
}

# Of several `candidates` the first is taken only where that cannot be wrong.
choose_role_column <- function(data, role, candidates) {
  if (length(candidates) == 1 || role == "sample" || has_standard_layout(data)) {
    return(candidates[1])
  }
  # Two columns of genotypes are equivalent if they group the samples alike.
  values <- as.list(data)[candidates]
  if (role == "type") values <- lapply(values, function(x) match(x, unique(x)))
  if (length(unique(values)) > 1) abort_ambiguous_role(role, names(data)[candidates])
  candidates[1]
}

# The layout of FIT 0.0.6 and of converted data, whose column names are fixed.
has_standard_layout <- function(data) {
  all(c("time", "hour") %in% names(data)) && is.numeric(data$time)
}

# One line that says which columns took the `roles`, which are weather `factors` and which are
# `unused`. A sample table keeps those, for covariates, groups and lines.
# A table in memory gets none if its columns are all named by their roles.
inform_roles <- function(description, data, roles, unused, factors = integer()) {
  labels <- sub("^elapsed$", "time", names(roles))
  column_names <- names(data)[roles]
  keys <- tolower(column_names)
  has_time_column <- any(c("time", "hour") %in% labels)
  labels[labels == "date" & (keys == "time" | (keys != "date" & !has_time_column))] <- "time"
  factor_names <- names(data)[factors]
  is_renamed <- c(keys != labels & keys != "n8", tolower(factor_names) != tolower(names(factors)))
  unused <- setdiff(names(data)[unused], "")
  is_from_file <- !is.null(attr(data, "has_header"))
  has_unused <- length(unused) > 0 && !"elapsed" %in% names(roles)
  if (!is_from_file && !any(is_renamed) && !has_unused) return()
  labels[names(roles) == "elapsed"] <- "time in minutes"
  quote <- function(x) encodeString(x, quote = "\"")
  is_same <- names(factors) == factor_names
  factors <- paste0(ifelse(is_same, "", paste(names(factors), "= ")), quote(factor_names))
  inform("column", paste0(
    "{description}: {toString(paste(labels, '=', quote(column_names)))}.",
    if (length(factors)) " Factors: {toString(utils::head(factors, 10))}",
    if (length(factors) > 10) " and {length(factors) - 10} more",
    if (length(factors)) ".",
    if (length(unused)) {
      paste(if (length(factors)) " Not used:" else " Also kept:", "{format_values(unused, 10)}.")
    }
  ))
}
