# The report's Methods paragraph, written from the models' recipe and the analyses that ran.

render_methods <- function(results) {
  tags <- htmltools::tags
  text <- paste(collapse = " ", c(
    describe_data_methods(results), describe_model_methods(results),
    describe_analysis_methods(results)
  ))
  is_cited <- vapply(names(method_references), grepl, NA, text, fixed = TRUE)
  list(
    tags$p(id = "methods-text", text), tags$h3("References"),
    tags$ul(lapply(unname(method_references[is_cited]), tags$li))
  )
}

# By their citation in the text.
method_references <- c(
  "Benjamini and Hochberg 1995" = paste(
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and",
    "powerful approach to multiple testing. Journal of the Royal Statistical Society Series B 57,",
    "289-300."
  ),
  "Frey and Dueck 2007" = paste(
    "Frey BJ, Dueck D (2007). Clustering by passing messages between data points. Science 315,",
    "972-976."
  ),
  "Iwayama et al. 2017" = paste(
    "Iwayama K, Aisaka Y, Kutsuna N, Nagano AJ (2017). FIT: statistical modeling tool for",
    "transcriptome dynamics under fluctuating field conditions. Bioinformatics 33, 1672-1680.",
    "doi:10.1093/bioinformatics/btx049"
  ),
  "Nagano et al. 2012" = paste(
    "Nagano AJ, Sato Y, Mihara M, Antonio BA, Motoyama R, Itoh H, Nagamura Y, Izawa T (2012).",
    "Deciphering and prediction of transcriptome dynamics under fluctuating field conditions.",
    "Cell 151, 1358-1369. doi:10.1016/j.cell.2012.10.048"
  ),
  "Wu and Smyth 2012" = paste(
    "Wu D, Smyth GK (2012). Camera: a competitive gene set test accounting for inter-gene",
    "correlation. Nucleic Acids Research 40, e133."
  )
)

join_words <- function(words, conjunction = "and") {
  if (length(words) < 2) return(words)
  paste(toString(utils::head(words, -1)), conjunction, utils::tail(words, 1))
}

describe_data_methods <- function(results) {
  study <- get_model_study(results$models)
  sample_count <- nrow(results$data$expression)
  omitted_count <- nrow(study$expression) - sample_count
  versions <- unique(unlist(get_slot_list(results$models, "package.version")))
  c(
    sprintf(
      "The %s of %s genes in %s samples were analysed%s with %s (Iwayama et al. 2017).",
      if (is.null(study$library.size)) "log expression values" else "log2 counts per million",
      format_count(length(results$models)), format_count(sample_count),
      if (is.null(results$data$weight)) "" else ", using precision weights,",
      paste(c("the R package FIT", join_words(versions)), collapse = " ")
    ),
    if (omitted_count > 0) {
      cli::pluralize("Another {omitted_count} sample{?s} {?was/were} left out for lack of weather.")
    }
  )
}

describe_model_methods <- function(results) {
  recipe <- get_model_recipe(results$models[[1]])
  # Models of FIT 2.1.0 or earlier do not record how they were trained.
  if (is.null(recipe)) return(NULL)
  samples <- results$data$attribute$data
  terms <- c(
    if (length(unique(samples$age)) > 1) "age", if (length(unique(samples$type)) > 1) "genotype",
    if (length(unique(results$data$aligned$clock)) > 1) "the time of day",
    if (length(unique(get_sample_sites(samples))) > 1) "site"
  )
  has_weather <- length(recipe$envs) > 0
  response <- if (has_weather) {
    sprintf(
      "%s to %s, read every %d minutes",
      c("a response", "up to two responses")[recipe$max.factors],
      join_words(recipe$envs, "or"), results$models[[1]]@time.step
    )
  }
  c(
    sprintf("Each gene's model had terms for %s.", join_words(c("the mean", terms, response))),
    if (has_weather) describe_search_methods(recipe),
    sprintf("The models were adjusted for %s.", join_words(recipe$covariates)),
    if (has_weather && has_test(recipe)) describe_test_methods(recipe, results),
    describe_fit_methods(recipe)
  )
}

describe_search_methods <- function(recipe) {
  starts <- c(
    gridsearch = "a grid search", cluster = "a grid search on the exemplars of gene clusters",
    manual = "given initial values"
  )
  if (has_test(recipe) && utils::tail(recipe$optim, 1) != "none") {
    starts[["gridsearch"]] <- "a thinned grid and the test's best candidates"
  }
  c(
    paste0(
      "A response is the mean, over a period before sampling, of a stimulus that begins at a ",
      "threshold of the factor, weighted by a gate in the time of day",
      if (recipe$gate.open.min > 0) {
        sprintf(" that is open for at least %g minutes a day", recipe$gate.open.min)
      },
      " (Nagano et al. 2012)."
    ),
    paste0(
      "Its parameters came from ", starts[[recipe$init]],
      if (any(recipe$optim != "none")) ", refined by the Nelder-Mead method", "."
    )
  )
}

describe_test_methods <- function(recipe, results) {
  options <- get_method_options(recipe, recipe$fit)
  factor_count <- ncol(select_latent_factors(results$models, results$data))
  c(
    paste0(
      "Each gene was tested for a response in a linear mixed model that allows for smooth daily ",
      "and seasonal curves and for noise that is correlated in time",
      if (factor_count > 0) {
        cli::pluralize(", with {factor_count} latent factor{?s} of the noise that genes share")
      },
      "."
    ),
    paste(
      "The statistic was a Bayes factor over candidate responses, with priors estimated from all",
      "genes, and its p-value came from its simulated null distribution."
    ),
    sprintf(paste(
      "A gene was taken to respond at a false discovery rate of at most %g (Benjamini and",
      "Hochberg 1995), or a p-value of at most %g."
    ), options[["fdr"]], options[["level"]])
  )
}

describe_fit_methods <- function(recipe) {
  options <- get_method_options(recipe, recipe$fit)
  if (identical(options[["selection"]], "paper")) {
    return("Terms were selected by the adaptive group lasso and leave-one-out cross-validation.")
  }
  switch(recipe$fit,
    fit.lasso = "Terms were selected by the adaptive group lasso and a penalised likelihood.",
    fit.ensemble = paste(
      "Predictions averaged the selected model with other forms of its response and with a",
      "Gaussian process."
    ),
    fit.lrt = sprintf(
      "Terms were selected by likelihood-ratio tests at a level of %g.", options[["level"]]
    ),
    fit.lm = "All terms were fitted by least squares, without a test."
  )
}

describe_analysis_methods <- function(results) {
  c(
    if (is_result(results$ranking) && nrow(results$ranking) > 0) {
      "Effects are posterior medians, with 95% credible intervals."
    },
    if (is_result(results$programmes)) {
      cli::pluralize(
        "The responding genes were grouped into {nrow(results$programmes$programmes)} ",
        "programme{?s} by affinity propagation (Frey and Dueck 2007) on their fitted responses ",
        "and rhythms."
      )
    },
    if (is_result(results$enrichment)) {
      sprintf(paste(
        "Gene sets of at least %d genes were compared with all other genes by competitive tests",
        "that allow for the correlation between genes (Wu and Smyth 2012), which was estimated",
        "from their mean residuals over intervals of time. False discovery rates are within each",
        "test and factor (Benjamini and Hochberg 1995)."
      ), default_min_term_size)
    },
    if (is_result(results$placebo)) {
      rates <- results$placebo$rates[-1, ]
      sprintf(
        "Under %s of placebo weather, %.1f%% of the p-values were at most 0.05.",
        cli::pluralize("{nrow(rates)} set{?s}"), 100 * mean(rates$p.05)
      )
    }
  )
}
