# Decides from the samples alone which terms a design can test.

# Cosine and sine columns have a variance of 1 when the samples cover the day evenly. A direction
# with a variance inflation above 10, the usual limit for collinearity, is not estimable.
min_clock_variance <- 0.1

# A term is confounded if the others explain all but this proportion of its variance.
min_unexplained_proportion <- 0.01

# The terms that need no weather, in the order of the engine's tests.
main_terms <- c("clock", "age", "genotype")

# The names of find_untestable_terms().
reserved_term_names <- c(main_terms, "phase")

# The distinct statuses of a term in a gene.
term_statuses <- c(supported = "supported", absent = "no evidence", untestable = "not testable")

# A named list with the matrix of each term that every model adjusts for: the clock, age, genotype
# and site, and `covariates` from read_covariates(). `minutes` is each sample's minute of the day.
build_term_columns <- function(samples, minutes, covariates = list()) {
  encode <- function(x) if (is.numeric(x)) matrix(x) else outer(x, unique(x), "==") + 0
  columns <- c(
    list(age = samples$age, genotype = samples$type, site = get_sample_sites(samples)), covariates
  )
  c(list(clock = build_clock_columns(minutes)), lapply(columns, encode))
}

build_clock_columns <- function(minutes) {
  angles <- 2 * pi * minutes / minutes_per_day
  sqrt(2) * cbind(cos(angles), sin(angles))
}

# Why samples at `minutes` of the day cannot test the `clock`, or cannot tell its `phase`, by that
# name. NULL if they can.
describe_clock_limit <- function(minutes) {
  columns <- centre_columns(build_clock_columns(minutes))
  direction_count <- sum(svd(columns, 0, 0)$d^2 >= min_clock_variance * length(minutes))
  list(c(clock = "one time of day"), c(phase = "too few times of day"), NULL)[[1 + direction_count]]
}

# Why the clock, the age or the genotype cannot be tested, named by term. The arguments are those of
# build_term_columns(). The element `phase` says that only the clock's phase is not estimable.
find_untestable_terms <- function(samples, minutes, covariates = list()) {
  columns <- build_term_columns(samples, minutes, covariates)
  # Within one round of sampling, the age differs only by the time of day.
  is_one_day <- diff(range(samples$time)) <= minutes_per_day && diff(range(samples$age)) <= 1
  reasons <- c(
    character(), describe_clock_limit(minutes),
    age = if (is_one_day || is_constant_term(columns$age)) "one age",
    genotype = if (is_constant_term(columns$genotype)) "one genotype"
  )
  for (index in which(!names(columns)[1:3] %in% names(reasons))) {
    reasons <- c(reasons, describe_confounding(columns[index], columns[-index]))
  }
  reasons
}

is_constant_term <- function(columns) all(columns == rep(columns[1, ], each = nrow(columns)))

# If `others` explain `term`, a minimal set of them as text, named by the term. Otherwise NULL. Both
# are named lists of matrices, and `term` has one, which is not constant.
describe_confounding <- function(term, others) {
  decomposition <- qr(cbind(1, term[[1]]))
  basis <- qr.Q(decomposition)[, seq_len(decomposition$rank)[-1], drop = FALSE]
  is_explained_by <- function(terms) {
    residuals <- qr.resid(qr(do.call(cbind, c(list(rep(1, nrow(basis))), unname(terms)))), basis)
    sum(residuals^2) < min_unexplained_proportion
  }
  if (!is_explained_by(others)) return(NULL)
  for (index in rev(seq_along(others))) {
    if (is_explained_by(others[-index])) others <- others[-index]
  }
  stats::setNames(paste("confounded with", format_series(names(others))), names(term))
}

# The arguments of build_term_columns() for the samples at `rows` of `data`, which has a converted
# `attribute`, the samples' alignment `aligned`, and a `recipe` that names the covariates.
select_design_samples <- function(data, rows) {
  samples <- data$attribute$data
  list(
    samples = samples[rows, , drop = FALSE], minutes = data$aligned$clock[rows],
    covariates = lapply(read_covariates(samples, data$recipe$covariates), `[`, rows)
  )
}
