# Prints tables of docs/accuracy.md, with FIT installed. Run it from the repository's root.
# Usage: Rscript scripts/accuracy.R DATA_DIRECTORY [SECTION...] [GENE_COUNT]
# The default is all `sections`, and all genes. The sections `peer` and `speed` need FIT 0.0.6 in
# the library FIT_PEER_LIB, and `terms` and `speed` need limma.

library(FIT, warn.conflicts = FALSE)
source("scripts/public-data.R")

arguments <- commandArgs(trailingOnly = TRUE)
data_directory <- normalizePath(arguments[1], mustWork = TRUE)
is_count <- grepl("^[0-9]+$", arguments[-1])
gene_count <- as.numeric(c(arguments[-1][is_count], Inf)[1])
recipe <- make.recipe(field_envs)
fits <- c("fit.lasso", "fit.ensemble")

get_data_path <- function(...) file.path(data_directory, ...)
rice <- read_rice_seasons(data_directory, gene_count)
study <- suppressMessages(make_season_study(rice$train))
next_year <- suppressMessages(make_season_study(rice$test))
factorial <- readRDS(get_data_path("rice-factorial", "factorial.rds"))

train_fit <- function(fit, study) train(study, make.recipe(field_envs, fit = fit))

# The models of `study`, which are trained once for all sections.
model_cache <- new.env()
get_models <- function(fit = "fit.lasso") {
  if (is.null(model_cache[[fit]])) model_cache[[fit]] <- train_fit(fit, study)
  model_cache[[fit]]
}

get_placebo <- function(...) read_placebo_weather(data_directory, rice$train, ...)
limit_genes <- function(values) values[, seq_len(min(ncol(values), gene_count)), drop = FALSE]
draw_rows <- function(row_count) sort(sample(nrow(study$expression), row_count))
format_percent <- function(x, digits = 0) sprintf("%.*f%%", digits, 100 * mean(x, na.rm = TRUE))
format_ratio <- function(x) sprintf("%.2f", x)

list_discoveries <- function(models) {
  table <- model.table(models)
  table$gene[which(table$fdr <= 0.05)]
}

# Prints a Markdown table. Each element of `rows` is a row, and its name is the first cell.
print_table <- function(header, rows) {
  format_row <- function(...) paste("|", paste(c(...), collapse = " | "), "|")
  rule <- paste0(strrep("|---", length(header)), "|")
  writeLines(c(format_row(header), rule, mapply(format_row, names(rows), rows), ""))
}

# A sampling round ends where no sample follows within a day.
index_rounds <- function(study) {
  minutes <- study$attribute$data$time
  times <- sort(unique(minutes))
  findInterval(minutes, times[c(TRUE, diff(times) > 1440)])
}

# Whether each listed response has the sign of the chambers' t statistic, where that exceeds 2.
compare_signs <- function(models) {
  ranking <- rank.genes(models)
  effects <- factorial$effects[match(ranking$gene, factorial$effects$gene), ]
  t_values <- ifelse(ranking$env == "temperature", effects$temperature, effects$radiation)
  (ranking$effect * t_values > 0)[which(abs(t_values) > 2)]
}

# The rows of run.placebo.test()'s `genes` that are of a placebo.
test_placebos <- function(study, recipe, ...) {
  genes <- run.placebo.test(study, recipe, ...)$genes
  genes[genes$weather != "real", ]
}

measure_placebos <- function() {
  summarise_tests <- function(tests) {
    c(format_percent(tests$p.value <= 0.003, 2), format_percent(tests$p.value <= 0.05, 1))
  }
  placebos <- Map(get_placebo, rep(c(2013, 2016, 2017), 2), rep(c(0, 9), each = 3))
  subset <- make_season_study(read_rice_seasons(data_directory, min(gene_count, 1000))$train)
  print_table(c("Genes with", "p <= 0.003", "p <= 0.05"), list(
    "The true weather" = summarise_tests(model.table(get_models())),
    "Six placebos (1,000 genes)" =
      summarise_tests(test_placebos(subset, recipe, placebo = placebos))
  ))
}

# Adds a response to a placebo weather to a quarter of the real genes, of 0.2 to 0.7 times their
# noise. If `is_aligned`, one response follows the first principal component of that noise.
spike_genes <- function(is_aligned) {
  weather <- get_placebo(2013)
  samples <- study$attribute$data
  shapes <- data.frame(
    env = rep(field_envs, each = 2), side = c("above", "below", "above", "above"),
    threshold = c(22, 24, 2, 1), period = c(180, 720, 120, 600), response = 1
  )
  responses <- scale(make.simulation(shapes, attribute = samples, weather = weather)$truth)
  noise <- residuals(lm(study$expression ~ factor(time) + type * poly(age, 3), samples))
  loadings <- if (is_aligned) prcomp(scale(noise), rank. = 1)$rotation[, 1] else rnorm(ncol(noise))
  spiked <- head(order(-abs(loadings)), ncol(noise) / 4)
  sizes <- runif(length(spiked), 0.2, 0.7) * apply(noise[, spiked], 2, sd) * sign(loadings[spiked])
  columns <- sample(if (is_aligned) 1 else 4, length(spiked), replace = TRUE)
  expression <- study$expression
  expression[, spiked] <- expression[, spiked] + sweep(responses[, columns], 2, sizes, "*")
  found <- list_discoveries(train(make.study(expression, samples, weather, study$weight), recipe))
  genes <- colnames(expression)[spiked]
  sprintf("%s found, %s false", format_percent(genes %in% found), format_percent(!found %in% genes))
}

measure_discoveries <- function() {
  models <- get_models()
  found <- list_discoveries(models)
  find_in_season <- function(..., envs = field_envs) {
    list_discoveries(train(make_season_study(rice$train, ...), make.recipe(envs)))
  }
  found_by_tmm <- find_in_season(library_sizes = "TMM")
  subsets <- lapply(c(427, 200, 96), draw_rows)
  print_table(c("Discoveries at an FDR of 5%", "Result"), list(
    "Of all genes" = format_percent(names(models) %in% found, 1),
    "Signs that a chamber experiment confirms" = format_percent(compare_signs(models)),
    "With six factors, over those with two" =
      format_ratio(length(find_in_season(envs = weather.entries)) / length(found)),
    "In common between TMM and total reads (Jaccard index)" =
      format_ratio(mean(union(found, found_by_tmm) %in% intersect(found, found_by_tmm))),
    "In 427, 200 and 96 random samples" = toString(lengths(lapply(subsets, find_in_season))),
    "Responses spiked into real genes" = spike_genes(FALSE),
    "The same along the shared noise" = spike_genes(TRUE)
  ))
}

measure_studies <- function() {
  summarise_study <- function(study, recipe, runs = 5) {
    result <- run.placebo.test(study, recipe, runs = runs)
    p_values <- result$genes$p.value[result$genes$weather != "real"]
    c(
      sprintf("%d of %d", result$rates$discoveries[1], ncol(study$expression)),
      format_percent(p_values <= 0.003, 2), format_percent(p_values <= 0.05, 1)
    )
  }
  halleri <- readRDS(get_data_path("halleri-seasonal", "halleri.rds"))
  meerkat <- readRDS(get_data_path("meerkat", "meerkat.rds"))
  meerkat$counts <- limit_genes(meerkat$counts)
  flc <- make.study(
    load.expression(get_data_path("halleri-flc", "expression.csv")),
    load.attribute(get_data_path("halleri-flc", "samples.csv")),
    load.weather(get_data_path("halleri-flc", "weather.csv"))
  )
  print_table(c("Study", "Discoveries", "Placebo p <= 0.003", "Placebo p <= 0.05"), list(
    "*Arabidopsis halleri*: 835 samples over two years" = summarise_study(
      make.study(limit_genes(halleri$expression), halleri$attribute, halleri$weather),
      make.recipe("temperature")
    ),
    "Its FLC by qPCR, against two reference genes: 50 dates" =
      summarise_study(flc, make.recipe("temperature"), runs = 30),
    "Meerkat gut taxa, with many zeros: 1,142 samples over 22 years" = summarise_study(
      make_season_study(meerkat),
      make.recipe(c("max.temperature", "rain"), covariates = c("batch", "storage"))
    )
  ))
}

measure_chambers <- function() {
  seedlings <- list(
    counts = limit_genes(factorial$counts), attribute = cbind(factorial$attribute, age = 0),
    weather = factorial$weather
  )
  models <- train(make_season_study(seedlings), make.recipe(c("temperature", "ppfd")))
  envs <- model.table(models)$env
  print_table(c("Rice seedlings, one day in a field and in chambers", "Result"), list(
    "Genes that respond to light, and to temperature" =
      sprintf("%d and %d of %d", sum(envs == "ppfd"), sum(envs == "temperature"), length(envs)),
    "Signs that a linear model of the same chambers confirms" =
      format_percent(compare_signs(models))
  ))
}

# Each gene's sum of squared errors on `testing`: a row for each of the named `predictions`, and
# one each for the mean and for a cosinor of `training`.
sum_errors <- function(training, testing, predictions) {
  predict_baseline <- function(formula) {
    columns <- lapply(list(training, testing), function(x) model.matrix(formula, x$attribute$data))
    columns[[2]] %*% lm.fit(columns[[1]], training$expression)$coefficients
  }
  predictions$mean <- predict_baseline(~ 1)
  predictions$cosinor <-
    predict_baseline(~ age + type + cospi(times.of.day / 720) + sinpi(times.of.day / 720))
  t(sapply(predictions, function(predicted) colSums((predicted - testing$expression)^2)))
}

# Out-of-sample R-squared for each row of sum_errors(), averaged over the genes.
compute_skills <- function(errors) 1 - rowMeans(sweep(errors, 2, errors["mean", ], "/"))

select_samples <- function(study, rows) {
  make.study(study$expression[rows, ], study$attribute$data[rows, ], study$weather)
}

# The `errors` of a named list of sets of models, and their numbers of values `covered` by 90%
# prediction intervals.
score_models <- function(model_sets, training, testing) {
  intervals <- lapply(model_sets, prediction.intervals, testing)
  observed <- testing$expression
  list(
    errors = sum_errors(training, testing, lapply(intervals, `[[`, "fit")),
    covered = sapply(intervals, function(x) sum(x$lower <= observed & observed <= x$upper))
  )
}

measure_prediction <- function() {
  summarise_scores <- function(scores, study) {
    skills <- compute_skills(scores$errors)
    coverages <- sapply(scores$covered / length(study$expression), format_percent)
    c(format_ratio(skills[fits] / skills[["cosinor"]]), coverages)
  }
  folds <- lapply(split(seq_len(nrow(study$expression)), index_rounds(study) %% 4), function(rows) {
    training <- make_season_study(rice$train, -rows)
    model_sets <- sapply(fits, train_fit, training, simplify = FALSE)
    score_models(model_sets, training, select_samples(study, rows))
  })
  held_out <- Reduce(function(total, fold) Map(`+`, total, fold), folds)
  later <- score_models(sapply(fits, get_models, simplify = FALSE), study, next_year)
  header <- c("", paste0(rep(c("Skill", "Coverage"), each = 2), ", `", fits, "`"))
  print_table(header, list(
    "Held-out sampling rounds, in four folds" = summarise_scores(held_out, study),
    "135 samples of the next year, at another site" = summarise_scores(later, next_year)
  ))
}

measure_calibration <- function() {
  ensembles <- get_models("fit.ensemble")
  rounds <- index_rounds(next_year)
  skills <- sapply(rep(unique(rounds), 2), function(round) {
    samples <- select_samples(next_year, sample(which(rounds == round), 6))
    testing <- select_samples(next_year, rounds != round)
    model_sets <- list(before = ensembles, after = calibrate.models(ensembles, samples))
    compute_skills(sum_errors(study, testing, lapply(model_sets, prediction.matrix, testing)))
  })
  print_table(c("The next year, with `fit.ensemble`", "Gain in skill"), list(
    "`calibrate.models()` on six samples of another round" =
      format_ratio(sum(skills["after", ]) / sum(skills["before", ]))
  ))
}

# Trains on `job$train` and predicts `job$test`, by the interface that all releases have.
predict_job <- function(job, fit = "fit.lasso") {
  seasons <- lapply(job[c("train", "test")], function(season) {
    list(FIT::convert.attribute(season$attribute), FIT::convert.weather(season$weather, job$envs))
  })
  recipe <- FIT::make.recipe(job$envs, "gridsearch", "lm", fit, job$grid, 10, job$gate_minutes)
  expression <- FIT::convert.expression(job$train$expression)
  models <- FIT::train(expression, seasons$train[[1]], seasons$train[[2]], recipe)
  predictions <- FIT::predict(unlist(models), seasons$test[[1]], seasons$test[[2]])
  sapply(predictions, rep_len, nrow(job$test$attribute))
}

# The grid of 0.0.6's vignette, with gates that are open for `open_hours`.
make_peer_grid <- function(open_hours) {
  grid <- list(
    env.temperature.threshold = 5 * 2:6, env.temperature.amplitude = c(-100, -1, 1, 100) / 30,
    env.radiation.threshold = c(1, 10 * 1:4), env.radiation.amplitude = c(-100, -1, 1, 100) / 80
  )
  common_axes <- list(
    "env.%s.period" = c(10, 30, 90, 270, 720, 1440, 4320), "gate.%s.phase" = 60 * 0:23,
    "gate.%s.threshold" = cospi(open_hours / 24), "gate.%s.amplitude" = c(-5, 5)
  )
  for (env in field_envs) grid[sprintf(names(common_axes), env)] <- common_axes
  grid
}

compare_with_peer <- function(train, test, open_hours = seq(4, 24, 4), gate_minutes = 0) {
  train$expression <- limit_genes(train$expression)
  grid <- make_peer_grid(open_hours)
  job <- list(
    train = train, test = test, envs = field_envs, grid = grid, gate_minutes = gate_minutes
  )
  compute_log_error <- function(predicted) {
    mean(log(colMeans((predicted - limit_genes(test$expression))^2)))
  }
  peer <- callr::r(predict_job, list(job), libpath = c(Sys.getenv("FIT_PEER_LIB"), .libPaths()))
  errors <- sapply(fits, function(fit) compute_log_error(predict_job(job, fit)))
  c(ncol(peer), format_ratio(exp(errors - compute_log_error(peer))))
}

measure_peer <- function() {
  stopifnot(packageVersion("FIT", Sys.getenv("FIT_PEER_LIB")) == "0.0.6")
  field <- lapply(c("train.", "prediction."), function(prefix) {
    get_path <- function(table) get_data_path("rice-2008", paste0(prefix, table))
    attribute <- dget(get_path("attribute"))
    list(
      attribute = setNames(attribute, sub("N8", "type", names(attribute))),
      weather = read_rdata(get_path("weather"))[c("time", field_envs)],
      expression = load.expression(get_path("expression"), "ex")$rawdata
    )
  })
  chamber <- readRDS(get_data_path("rice-chamber", "chamber.rds"))
  select_conditions <- function(rows) {
    list(
      attribute = chamber$attribute[rows, ], weather = chamber$weather,
      expression = chamber$expression[rows, ]
    )
  }
  print_table(c("Data", "Genes", sprintf("`%s`", fits)), list(
    "A rice field, and the next year" = compare_with_peer(field[[1]], field[[2]]),
    "Growth chambers, 17 of 73 conditions held out" =
      compare_with_peer(select_conditions(!chamber$test), select_conditions(chamber$test), 24, 479)
  ))
}

count_cpu_seconds <- function(code) sum(system.time(code)[c("user.self", "sys.self")])

# limma-voom with each factor's mean over 1, 6 and 24 hours, beside curves in age and time of day.
rank_by_limma <- function(season) {
  samples <- season$attribute
  rows <- findInterval(samples$time, season$weather$time)
  windows <- mapply(rep(field_envs, 3), rep(c(6, 36, 144), each = 2), FUN = function(env, count) {
    stats::filter(season$weather[[env]], rep(1 / count, count), sides = 1)[rows]
  })
  clock <- cbind(cospi(outer(samples$hour / 12, 1:2)), sinpi(outer(samples$hour / 12, 1:2)))
  curves <- cbind(clock[, c(1, 3)], splines::ns(samples$age, 3))
  design <- cbind(windows, 1, clock[, c(2, 4)], curves, samples$type * cbind(1, curves))
  reads <- limma::voom(edgeR::calcNormFactors(edgeR::DGEList(t(season$counts))), design)
  limma::topTable(limma::eBayes(limma::lmFit(reads, design)), seq_len(ncol(windows)), Inf)
}

# FIT 0.0.6 is charged for a further gene, without its set-up.
measure_speed <- function() {
  season <- read_rice_seasons(data_directory, gene_count, min_mean_count = 0)$train
  lapply(c("edgeR", "limma", "splines"), loadNamespace)
  limma_ratio <- count_cpu_seconds(rank.genes(train_fit(fits[1], make.study(
    convert.counts(season$counts, season$attribute), season$attribute, season$weather
  )))) / count_cpu_seconds(rank_by_limma(season))
  make_job <- function(genes) {
    season <- list(
      attribute = rice$train$attribute[1:8], weather = rice$train$weather,
      expression = study$expression[, genes]
    )
    list(
      train = season, test = season, envs = field_envs, grid = make_peer_grid(4 * 1:6),
      gate_minutes = 0
    )
  }
  peer_seconds <- sapply(list(1:2, 1:6), function(genes) {
    callr::r(
      function(time, run, job) time(run(job)),
      list(count_cpu_seconds, predict_job, make_job(genes)),
      libpath = c(Sys.getenv("FIT_PEER_LIB"), .libPaths())
    )
  })
  seconds_per_gene <- count_cpu_seconds(predict_job(make_job(TRUE))) / ncol(study$expression)
  print_table(c("Field rice", "Ratio of CPU times"), list(
    "FIT over limma-voom, from counts to a ranked list of all genes" = format_ratio(limma_ratio),
    "FIT 0.0.6 over FIT, to train and predict" =
      sprintf("%.0f", signif(diff(peer_seconds) / 4 / seconds_per_gene, 2))
  ))
}

measure_attributes <- function() {
  models <- get_models()
  samples <- next_year$attribute$data
  hours <- samples$times.of.day / 60
  estimates <- estimate.attributes(models, next_year$expression)
  hour_errors <- (estimates$time.of.day - hours + 12) %% 24 - 12
  true_hours <- estimates$time.of.day - hour_errors
  format_error <- function(errors, unit, truth, column) {
    bounds <- estimates[paste0(column, c(".lower", ".upper"))]
    coverage <- format_percent(bounds[[1]] <= truth & truth <= bounds[[2]])
    sprintf("%.2g %s (%s)", median(abs(errors)), unit, coverage)
  }
  # Five samples swap with one from 8 hours later or earlier, and five with another cultivar's.
  rows <- seq_along(hours)
  for (is_time_swap in rep(c(TRUE, FALSE), 5)) {
    is_free <- outer(rows == seq_along(rows), rows == seq_along(rows), "&")
    is_pair <- abs(outer(hours, hours, "-")) == 8 * is_time_swap &
      outer(samples$type, samples$type, "==") == is_time_swap
    pairs <- which(is_free & is_pair, arr.ind = TRUE)
    pair <- pairs[sample(nrow(pairs), 1), ]
    rows[pair] <- rev(pair)
  }
  swapped <- unname(next_year$expression[rows, ])
  colnames(swapped) <- names(models)
  is_suspect <- check.samples(models, swapped, samples, next_year$weather)$is.suspect
  counts <- tapply(is_suspect, rows != seq_along(rows), function(x) paste(sum(x), "of", length(x)))
  print_table(c("The next year", "Result"), list(
    "Time of day: median error (coverage of 90% intervals)" =
      format_error(60 * hour_errors, "minutes", true_hours, "time.of.day"),
    "Age: the same" = format_error(estimates$age - samples$age, "days", samples$age, "age"),
    "Samples swapped across 8 hours or cultivars that are flagged" = counts[["TRUE"]],
    "Other samples that are flagged" = counts[["FALSE"]]
  ))
}

measure_terms <- function() {
  test_season <- function(terms, ...) {
    tests <- test.terms(make_season_study(...), data.frame(env = field_envs, period = 120))
    as.data.frame(tests)[tests$term %in% terms, ]
  }
  count_supported <- function(tests) length(unique(tests$gene[tests$status == "supported"]))
  small <- draw_rows(48)
  half <- draw_rows(427)
  samples <- study$attribute$data[small, ]
  design <- model.matrix(~ cospi(hour / 12) + sinpi(hour / 12) + age + type, samples)
  cosinor <- limma::eBayes(limma::lmFit(t(study$expression[small, ]), design), trend = TRUE)
  permuted <- replicate(3, {
    season <- rice$train
    hours <- sample(samples$hour)
    season$attribute$hour[small] <- hours
    season$attribute$time[small] <- samples$time + 60 * (hours - samples$hour)
    test_season("clock", season, small)$p.value
  })
  placebos <- sapply(c(2013, 2016, 2017), function(year) {
    test_season(field_envs, rice$train, half, get_placebo(year))$p.value
  })
  print_table(c("`test.terms()`, at an FDR of 5%", "Result"), list(
    "Rhythmic genes in 48 random samples" =
      count_supported(test_season("clock", rice$train, small)),
    "The same by limma's cosinor" = nrow(limma::topTable(cosinor, 2:3, Inf, p.value = 0.05)),
    "Their p <= 0.05, with the times of day permuted" = format_percent(permuted <= 0.05, 1),
    "Responders to two hours of temperature or radiation, in 427 samples" =
      count_supported(test_season(field_envs, rice$train, half)),
    "Their p <= 0.05 under three placebos" = format_percent(placebos <= 0.05, 1)
  ))
}

measure_groups <- function() {
  compute_rates <- function(expression, samples, weather, is_first_group) {
    samples$group <- ifelse(is_first_group, "first", "second")
    tests <- compare.groups(expression, samples, weather, "group", recipe)
    terms <- factor(tests$term, c("mean", "age", "clock", "weather"))
    tapply(tests$p.value <= 0.05, terms, format_percent)
  }
  field <- make.simulation(data.frame(response = rep(0.5, min(gene_count, 300))))
  sample_count <- nrow(field$truth)
  noise <- replace(field$truth, TRUE, rnorm(length(field$truth), 0, 0.3))
  compare_simulated <- function(values, ...) {
    compute_rates(8 + values, field$attribute, field$weather, ...)
  }
  is_noisy <- runif(sample_count) < 0.2
  responds <- seq_len(sample_count) %% 2 == 0
  season <- read_rice_seasons(data_directory, min(gene_count, 300))$train
  samples <- season$attribute
  print_table(c("Groups", "Mean", "Age", "Clock", "Weather"), list(
    "Simulated: a fifth of the samples has thrice the noise" =
      compare_simulated(noise * (1 + 2 * is_noisy), is_noisy),
    "Simulated: only one group responds" =
      compare_simulated(noise + scale(field$truth, scale = FALSE) * responds, responds),
    "Real genes: random groups that follow the cultivar in 90% of the samples" = compute_rates(
      convert_reads(season$counts, samples), samples, season$weather,
      runif(nrow(samples)) < 0.1 + 0.8 * samples$type
    )
  ))
}

measure_gene_sets <- function() {
  season <- read_rice_seasons(data_directory, gene_count, min_mean_count = 0)$train
  models <- train(make_season_study(season), recipe)
  effects <- factorial$effects[factorial$effects$gene %in% names(models), ]
  by_effect <- effects$gene[order(effects$temperature)]
  annotation <- read.csv(get_data_path("rice-kashima", "annotation.csv"))
  is_heat_shock <- grepl("(?i)heat shock|hsp", paste(annotation$symbol, annotation$description))
  sets <- list(
    "The 50 genes that heat most induces in chambers: rises" = tail(by_effect, 50),
    "The 50 that it most represses: falls" = head(by_effect, 50),
    "Genes described as \"heat shock\" or \"HSP\": rises" = annotation$gene[is_heat_shock]
  )
  tests <- annotation.tests(models, sets, min.size = 2)
  tests <- tests[tests$env %in% "temperature" & endsWith(tests$term, tests$measure), ]
  p_values <- sprintf("%.1g", tests$p.value[match(names(sets), tests$term)])
  print_table(c("With temperature, among 4,000 genes", "p"), setNames(p_values, names(sets)))
}

measure_qtl <- function() {
  models <- get_models()
  markers <- load.markers(get_data_path("rice-kashima", "markers.csv"))
  published <- read.csv(get_data_path("rice-kashima", "published-edqtl.csv"))$gene
  published <- intersect(published, names(models))
  qtl <- map.qtl(models, markers)
  found <- qtl[which(qtl$fdr <= 0.05), ]
  # A locus identifier such as Os01g0100700 has the gene's chromosome.
  is_on_own_chromosome <- as.integer(substr(found$gene, 3, 4)) == found$chromosome
  permuted <- do.call(rbind, replicate(10, simplify = FALSE, {
    samples <- study$attribute$data
    samples$line <- ave(samples$line, samples$type, FUN = sample)
    relabelled <- make.study(study$expression, samples, study$weather, study$weight)
    qtl <- map.qtl(models, markers, study = relabelled)
    c(sum(qtl$fdr <= 0.05, na.rm = TRUE), mean(qtl$p.value <= 0.05, na.rm = TRUE))
  }))
  ensembles <- get_models("fit.ensemble")
  model_sets <- list(before = ensembles, after = add.qtl(ensembles, map.qtl(ensembles, markers)))
  errors <- sum_errors(study, next_year, lapply(model_sets, prediction.matrix, next_year))
  skills <- compute_skills(errors[, published])
  print_table(c("`map.qtl()`, at an FDR of 5%", "Result"), list(
    "Published genes that are found" = format_percent(published %in% found$gene),
    "Genes with a QTL, over those published" = format_ratio(nrow(found) / length(published)),
    "QTL on the gene's own chromosome" = format_percent(is_on_own_chromosome),
    "Genes with a QTL in ten permutations of the lines within each cultivar" =
      paste(range(permuted[, 1]), collapse = " to "),
    "Their p <= 0.05" = paste(sapply(range(permuted[, 2]), format_percent), collapse = " to "),
    "Gain in the ensemble's next-year skill on the published genes, by `add.qtl()`" =
      format_ratio(skills[["after"]] / skills[["before"]])
  ))
}

sections <- list(
  discoveries = measure_discoveries, placebos = measure_placebos, studies = measure_studies,
  chambers = measure_chambers, prediction = measure_prediction, calibration = measure_calibration,
  peer = measure_peer, terms = measure_terms, groups = measure_groups,
  attributes = measure_attributes, "gene-sets" = measure_gene_sets, qtl = measure_qtl,
  speed = measure_speed
)
section_names <- arguments[-1][!is_count]
if (length(section_names) == 0) section_names <- names(sections)
for (name in match.arg(section_names, names(sections), several.ok = TRUE)) {
  set.seed(1)
  writeLines(c(paste("##", name), ""))
  time <- summary(system.time(suppressMessages(sections[[name]]())))
  message(sprintf("%s took %.0f s of CPU time.\n", name, sum(time[c("user", "system")])))
}
