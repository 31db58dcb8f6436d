# Run by scripts/paper-study, from the repository's root.

library(FIT, warn.conflicts = FALSE)
threads <- commandArgs(trailingOnly = TRUE)
if (length(threads)) options(FIT.threads = as.integer(threads))

variable <- read.csv("inst/paper/true-models.csv")

# A simulation with its counts converted, as `reads`. No gene is filtered, so that all are scored.
simulate_counts <- function(...) {
  simulation <- make.simulation(...)
  simulation$reads <- convert.counts(simulation$counts, simulation$attribute, min.count = 0)
  simulation
}

simulate_test_year <- function(simulation) {
  simulate_counts(simulation$models, interval = 2, year = 2009)
}

train_simulation <- function(simulation, genes = NULL, ...) {
  recipe <- make.recipe(weather.entries, ...)
  reads <- convert.expression(simulation$reads, genes)
  train(reads, simulation$attribute, simulation$weather, recipe, verbose = FALSE)
}

score_simulation <- function(simulation, models, by = "gene") {
  prediction.scores(
    models, simulation$reads$expression, simulation$attribute, simulation$weather, by
  )
}

# Compares each gene's fitted and true model. An interaction counts for both its parts, and the
# error of a term that was missed is infinite.
compare_models <- function(models, simulation) {
  found <- transform(model.table(models), env = glance(models)$env)
  true <- model.table(simulation$models[found$gene])
  agrees_on <- function(term) {
    has_term <- function(table) grepl(term, table$terms, ignore.case = TRUE)
    has_term(found) == has_term(true)
  }
  phase <- abs((found$clock.phase - true$clock.phase + 12) %% 24 - 12)
  period <- abs(found$period / true$period - 1)
  data.frame(
    gene = found$gene, true.terms = true$terms, terms = found$terms,
    true.env = true$env, env = found$env,
    is.correct = agrees_on("age") & agrees_on("clock") & found$env == true$env,
    is.exact = found$terms == true$terms & found$env == true$env,
    true.phase = true$clock.phase, phase = found$clock.phase,
    phase.error = replace(phase, is.na(phase) & !is.na(true$clock.phase), Inf),
    true.period = true$period, period = found$period,
    period.error = replace(period, true$env != "none" & found$env != true$env, Inf)
  )
}

paper_selection <- list(fit.lasso = list(selection = "paper"))

# One row of figures for `genes` from compare_models(). Without constant genes their count is NA.
summarise_genes <- function(genes) {
  is_variable <- genes$gene %in% variable$gene
  found <- genes[is_variable, ]
  data.frame(
    variable = sum(found$is.correct), exact = sum(found$is.exact),
    constant = if (all(is_variable)) NA else sum(genes$is.correct[!is_variable]),
    phase.error = median(found$phase.error, na.rm = TRUE),
    period.error = median(found$period.error, na.rm = TRUE)
  )
}

# Section 4.1. The five designs share their weather, their true models and the next year's samples.
# The constant genes of one seed already determine their rate precisely.
run_seed <- function(seed) {
  message("Seed ", seed)
  set.seed(seed)
  simulation <- simulate_counts(variable, constant.genes = 9969, interval = 4)
  test_year <- simulate_test_year(simulation)
  trained_genes <- if (seed > 1) variable$gene
  models <- train(
    simulation$reads, simulation$attribute, simulation$weather, make.recipe(weather.entries),
    genes = trained_genes, verbose = FALSE
  )
  genes <- compare_models(models, simulation)
  paper_models <- train_simulation(simulation, trained_genes, opts = paper_selection)
  evaluate_design <- function(interval) {
    if (interval != 4) {
      simulation <- simulate_counts(
        simulation$models, interval = interval, weather = simulation$weather
      )
    }
    models <- train_simulation(simulation, variable$gene)
    scores <- score_simulation(test_year, models)
    is_correct <- compare_models(models, simulation)$is.correct
    data.frame(seed, interval, scores[c("gene", "mse", "correlation")], is.correct = is_correct)
  }
  summaries <- lapply(list(genes, compare_models(paper_models, simulation)), summarise_genes)
  list(
    genes = data.frame(seed, genes[genes$gene %in% variable$gene, ]),
    seeds = data.frame(seed, selection = c("test", "paper"), do.call(rbind, summaries)),
    designs = do.call(rbind, lapply(c(2, 4, 6, 8, 12), evaluate_design))
  )
}

# Section 4.2, on drawn genes in place of the paper's microarrays.
compare_methods <- function(methods) {
  set.seed(6)
  simulation <- simulate_counts(1000, constant.genes = 4000, envs = weather.entries)
  test_year <- simulate_test_year(simulation)
  genes <- names(simulation$models)[1:1000]
  evaluate_method <- function(method) {
    message("Method ", method)
    time <- system.time(
      models <- do.call(train_simulation, c(list(simulation, genes), methods[[method]]))
    )
    data.frame(
      method, compare_models(models, simulation)[c("true.env", "env", "is.correct")],
      r.squared = signif(score_simulation(simulation, models)$r.squared, 4),
      mse = signif(score_simulation(test_year, models)$mse, 4),
      seconds = (time[["user.self"]] + time[["sys.self"]]) / length(genes)
    )
  }
  do.call(rbind, lapply(names(methods), evaluate_method))
}

started <- proc.time()
seeds <- lapply(1:5, run_seed)
results <- lapply(setNames(nm = names(seeds[[1]])), function(part) {
  do.call(rbind, lapply(seeds, `[[`, part))
})
print(results$seeds, digits = 3, row.names = FALSE)
results$methods <- compare_methods(list(
  full = list(), cluster = list(init = "cluster"), earlier = list(fit = "fit.lrt")
))
results$cpu.minutes <- sum((proc.time() - started)[c("user.self", "sys.self")]) / 60
saveRDS(results, "vignettes/paper-results.rds", compress = "xz")
