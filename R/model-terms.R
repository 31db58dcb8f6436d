# The terms of the linear model and the parameters of the weather response. Other files address
# coefficients and parameters by these names, never by position.

# A coefficient is named `coef.<term>`, followed by a suffix if the term has several columns, or by
# the weather factor if `is_weather`. `suffixes` may be a function of the genotype `levels`, or NULL
# if the samples supply them, as the names of sites do.
#
# Every model has the coefficients of the terms without a `shape_of`. The others are shapes: smooth
# curves and offsets, which only the models that need them store. Plots add a shape to the term, or
# show it under the name, that `shape_of` gives.
new_term <- function(suffixes = character(), is_weather = FALSE, shape_of = NULL) {
  list(suffixes = suffixes, is_weather = is_weather, shape_of = shape_of)
}

make_harmonic_suffixes <- function(orders) paste0(c("cos", "sin"), rep(orders, each = 2))

make_season_suffixes <- function(count) c(make_harmonic_suffixes(seq_len(count)), "undated")

cross_suffixes <- function(first, second) c(outer(first, second, paste, sep = "."))

# With more genotypes, each has too few samples for curves of its own.
max_curved_genotype_count <- 8

cross_with_genotypes <- function(suffixes) {
  function(levels) {
    genotypes <- if (length(levels) < 2) "1" else levels[-1]
    if (length(levels) > max_curved_genotype_count) NULL else cross_suffixes(suffixes, genotypes)
  }
}

list_genotype_suffixes <- function(levels) {
  if (length(levels) < 2) 0:1 else if (length(levels) <= max_curved_genotype_count) levels
}

# The order and the sizes are those of the engine's tables of terms and of shapes.
design_terms <- list(
  age = new_term(),
  genotype = new_term(),
  clock = new_term(c("cos", "sin")),
  ageClock = new_term(c("cos", "sin")),
  env = new_term(is_weather = TRUE),
  ageEnv = new_term(is_weather = TRUE),
  clockShape = new_term(make_harmonic_suffixes(2:12), shape_of = "clock"),
  ageShape = new_term(1:16, shape_of = "age"),
  ageClockShape = new_term(cross_suffixes(make_harmonic_suffixes(1:4), 1:4), shape_of = "ageClock"),
  genotypeClock = new_term(
    cross_with_genotypes(make_harmonic_suffixes(1:3)), shape_of = "genotype"
  ),
  genotypeAge = new_term(cross_with_genotypes(1:4), shape_of = "genotype"),
  season = new_term(make_season_suffixes(8), shape_of = "season"),
  seasonClock = new_term(
    cross_suffixes(make_harmonic_suffixes(1:4), make_season_suffixes(2)), shape_of = "seasonClock"
  ),
  site = new_term(NULL, shape_of = "site"),
  covariate = new_term(NULL, shape_of = "covariate"),
  genotypeEnv = new_term(list_genotype_suffixes, shape_of = "env")
)

select_terms <- function(is_selected) names(Filter(is_selected, design_terms))

term_names <- names(design_terms)
weather_terms <- select_terms(function(term) term$is_weather)
core_terms <- select_terms(function(term) is.null(term$shape_of))
shape_terms <- setdiff(term_names, core_terms)
genotype_terms <- c(
  "genotype", "genotypeEnv", select_terms(function(term) identical(term$shape_of, "genotype"))
)
labelled_terms <- select_terms(function(term) is.null(term$suffixes))

# The coefficient names of one term. With `env = NULL` they omit the weather factor. `labels` has
# the suffixes of the `labelled_terms`, by name.
make_term_coef_names <- function(term, env = NULL, levels = character(), labels = list()) {
  suffixes <- if (term %in% weather_terms) env else design_terms[[term]]$suffixes
  if (is.function(suffixes)) suffixes <- suffixes(levels)
  if (term %in% labelled_terms) suffixes <- labels[[term]]
  if (term %in% core_terms && length(suffixes) == 0) return(paste0("coef.", term))
  sprintf("coef.%s.%s", term, suffixes)
}

# A model's coefficient names in storage order: the intercept, the core terms, the third and further
# genotype `levels`, and the shapes that are among `terms`.
make_coef_names <- function(env = NULL, levels = character(), terms = character(),
                            labels = list()) {
  expand_terms <- function(terms) unlist(lapply(terms, make_term_coef_names, env, levels, labels))
  c(
    "intercept", expand_terms(core_terms), sprintf("coef.genotype.%s", utils::tail(levels, -2)),
    expand_terms(intersect(shape_terms, terms))
  )
}

# The `labels` of make_coef_names() that `coef_names` have.
get_coef_labels <- function(coef_names) {
  coef_names <- unique(as.character(coef_names))
  terms <- get_coef_terms(coef_names)
  sapply(labelled_terms, simplify = FALSE, function(term) {
    substring(coef_names[which(terms == term)], nchar(paste0("coef.", term, ".")) + 1)
  })
}

# The term of each coefficient, or NA for the intercept.
get_coef_terms <- function(coef_names) {
  map_unique(as.character(coef_names), function(coef_names) {
    prefixes <- sub("(?s)^coef[.]([^.]+).*", "\\1", coef_names, perl = TRUE, useBytes = TRUE)
    term_names[match(prefixes, term_names)]
  })
}

# Coefficient names without the weather factor, so that models of different factors line up.
drop_factor_suffix <- function(coef_names) {
  terms <- get_coef_terms(coef_names)
  for (term in weather_terms) coef_names[which(terms == term)] <- make_term_coef_names(term)
  coef_names
}

max_finite <- .Machine$double.xmax

# The response parameters in storage order, with the range that a model may have. The period (the
# memory window) and the phase are in minutes. An amplitude is the log steepness of a tanh. A gate
# threshold of -Inf means no gate.
response_params <- list(
  env.period = c(min = 0.5, max = 1e8),
  env.amplitude = c(min = -max_finite, max = max_finite),
  env.threshold = c(min = -max_finite, max = max_finite),
  gate.phase = c(min = -1e8, max = 1e8),
  gate.amplitude = c(min = -max_finite, max = max_finite),
  gate.threshold = c(min = -Inf, max = max_finite)
)

param_base_names <- names(response_params)

# The names of `params` for each of `envs` in turn, such as "env.temperature.period".
make_param_names <- function(envs, params = param_base_names) {
  sprintf(sub(".", ".%s.", params, fixed = TRUE), rep(envs, each = length(params)))
}

# Parameter vectors, end to end, as a matrix of parameters x responses with named rows.
as_param_matrix <- function(values) {
  matrix(as.double(values), length(param_base_names), dimnames = list(param_base_names, NULL))
}
