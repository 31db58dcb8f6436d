#' Stability selection and confidence intervals by subsampling or bootstrap
#'
#' Repeats all of [train()] on random subsets of the samples. For each gene it gives the selection
#' frequency of each factor and term, and percentile intervals of the parameters.
#'
#' By default a run takes half of the days, without replacement. Drawing single samples would make a
#' chance fit to a few odd days look stable. An estimate from half of the data varies about as much
#' as the full one does around the truth, though weak terms are chosen less often. The bootstrap's
#' repeated days find more responses in noise.
#'
#' @param expression,attribute,weather,recipe,weight,min.expressed.rate As for [train()].
#' @param threads,verbose,BPPARAM,checkpoint As for [train()].
#' @param runs The number of runs, up to 10,000.
#' @param by What is drawn together: see [cross.validate()].
#' @param method `"subsample"` draws without replacement, and `"bootstrap"` with it.
#' @param fraction The proportion of the groups drawn: by default 0.5, or 1 for the bootstrap.
#' @param level The proportion of the runs that an interval contains.
#' @param seed A whole number that sets the draws, in place of R's random numbers. `c()` combines
#'   different seeds or genes.
#' @returns A list of class `FIT_resamples`:
#' * `factors` (with `none`) and `terms`: for each gene, the proportion of its fitted runs that have
#'   each.
#' * `intervals`: for each `gene`, the most frequent `env`, its `share` and its most frequent
#'   `side`. `period`, `threshold`, `gate.phase` and `clock.phase` are medians, with `.lower` and
#'   `.upper`. The response's are over the runs with that factor, and the threshold's also with that
#'   side. Phases are circular: 23 to 1 is two hours.
#' * `runs`: every run's model of every gene, as a data frame.
#' * `draws`: samples x runs, how often each sample was drawn.
#' * `settings`: the factors (`envs`), `by`, `method`, `fraction` and `level`.
#' @order 1
#' @examples
#' training <- example.data()
#' result <- resample.models(training$expression, training$attribute, training$weather, runs = 4)
#' result
#' plot(result)
#' @export
resample.models <- function(expression, attribute, weather, recipe = NULL, weight = NULL,
                            runs = 100, by = "day", method = "subsample", fraction = NULL,
                            level = 0.9, seed = 1, min.expressed.rate = 0.01, threads = NULL,
                            verbose = TRUE,
                            BPPARAM = NULL, checkpoint = NULL) { # nolint: object_name_linter.
  source_models <- bind_study_arguments()
  recipe <- resolve_recipe(recipe, source_models)
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  check_choice(method, "method", c("subsample", "bootstrap"))
  if (is.null(fraction)) fraction <- if (method == "subsample") 0.5 else 1
  check_number(fraction, "fraction", min = 0, max = 1)
  check_number(level, "level", min = 0, max = 1)
  data <- make_training_data(expression, attribute, weather, recipe, weight)
  group <- group_samples(data, by)
  check_number(runs, "runs", min = 1, max = 10000, whole = TRUE)
  check_resampling_memory(data, runs)
  draws <- draw_samples(group, runs, method, fraction, seed)
  rownames(draws) <- rownames(data$expression)
  report_training_data(data)

  envs <- data$recipe$envs
  tasks <- lapply(seq_len(runs), function(run) make_training_task(data, unname(draws[, run])))
  tables <- train_tasks(tasks, config, tabulate_run)
  table <- data.table::setDF(data.table::rbindlist(tables))
  settings <- list(
    envs = envs, by = describe_grouping(by, group), method = method, fraction = fraction,
    level = level
  )
  new_resamples(table, draws, settings)
}

check_seed <- function(seed) {
  check_number(seed, "seed", min = 0, max = .Machine$integer.max, whole = TRUE)
}

# Samples x runs: the frequency weights. A column's name identifies its seed and run.
draw_samples <- function(group, runs, method, fraction, seed) {
  check_seed(seed)
  group_count <- nlevels(group)
  draw_count <- floor(fraction * group_count + 0.5)
  if (draw_count == 0 || (draw_count == group_count && method == "subsample")) {
    abort("argument", "{.arg fraction} = {fraction} draws {draw_count} of {group_count} groups.")
  }
  counts <- draw_group_counts(list(
    group_count = group_count, draw_count = draw_count, with_replacement = method == "bootstrap",
    seed = seed, replicate_count = runs
  ))
  labels <- sprintf("seed%d.run%d", as.integer(seed), seq_len(runs))
  matrix(counts, group_count, dimnames = list(NULL, labels))[as.integer(group), , drop = FALSE]
}

# The rows of `runs` for the models of one run.
tabulate_run <- function(models, run) {
  models <- as_flat_model_list(models)
  data.frame(
    run, tabulate_models(models)[c("gene", "env", "side", resampled_parameters)],
    has = get_term_matrix(models)[, core_terms, drop = FALSE]
  )
}

new_resamples <- function(runs, draws, settings) {
  summaries <- summarise_runs(runs, settings$envs, settings$level)
  parts <- c(summaries, list(runs = runs, draws = draws, settings = settings))
  structure(parts, class = "FIT_resamples")
}

#' @export
c.FIT_resamples <- function(...) {
  parts <- check_all_inherit(list(...), "FIT_resamples")
  get_design <- function(part) list(part$settings, nrow(part$draws))
  if (length(unique(lapply(parts, get_design))) > 1) {
    abort("argument", "Resamples combine only if they have the same samples and settings.")
  }
  draws <- do.call(cbind, lapply(parts, `[[`, "draws"))
  draws <- draws[, unique(colnames(draws)), drop = FALSE]
  renumber_runs <- function(part) {
    replace(part$runs, "run", match(colnames(part$draws), colnames(draws))[part$runs$run])
  }
  runs <- data.table::rbindlist(lapply(parts, renumber_runs))
  duplicate_row <- anyDuplicated(runs, by = c("run", "gene"))
  if (duplicate_row) {
    abort("gene", "Gene {format_values(runs$gene[duplicate_row])} has the same draws twice. Give
                   each part other genes, or another {.arg seed}.")
  }
  new_resamples(data.table::setDF(runs), draws, parts[[1]]$settings)
}

#' @export
print.FIT_resamples <- function(x, ...) {
  format_stable_counts <- function(frequencies) {
    toString(paste(colnames(frequencies), colSums(frequencies >= 0.8, na.rm = TRUE)))
  }
  settings <- x$settings
  writeLines(c(
    cli::pluralize("FIT resamples: {ncol(x$draws)} run{?s} of {nrow(x$terms)} gene{?s}"),
    sprintf("  each a %s of %g%%, by %s", settings$method, 100 * settings$fraction, settings$by),
    "Genes with the same choice in at least 80% of the runs:",
    paste("  weather:", format_stable_counts(x$factors)),
    paste("  terms:  ", format_stable_counts(x$terms))
  ))
  invisible(x)
}
