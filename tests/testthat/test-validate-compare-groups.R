design <- make_group_design()
samples <- design$attribute
is_drought <- samples$group == "drought"
recipe <- make.recipe("temperature")

compare_on_design <- function(expression, ..., by = "group", data = design) {
  run_on_design(data, expression, by, ..., run_fn = compare.groups)
}

get_rates <- function(comparison, level) {
  c(tapply(comparison$p.value <= level, comparison$term, mean))[comparison_terms]
}

clock <- cospi((samples$hour - 6) / 12)
differences <- cbind(1, (samples$age - mean(samples$age)) / 20, -2 * clock, -design$heat / 2)
expression <- simulate_genes(design$heat + clock + differences * is_drought, 4)
comparison <- compare_on_design(expression, recipe)

test_that("each difference is found in its own term alone", {
  expect_identical(matrix(comparison$p.value < 0.001, 4), diag(4) == 1)
  expect_equal(comparison$fdr, ave(comparison$p.value, comparison$term, FUN = adjust_by_fdr))
})

test_that("the estimates are those of a regression for each group", {
  age <- samples$age - mean(samples$age)
  angle <- pi * samples$hour / 12
  for (group in levels(samples$group)) {
    rows <- samples$group == group
    coefs <- coef(lm(expression ~ age + cos(angle) + sin(angle) + design$heat, subset = rows))
    expected <- rbind(coefs[1:2, ], sqrt(coefs[3, ]^2 + coefs[4, ]^2), coefs[5, ])
    errors <- abs(comparison[[paste0("estimate.", group)]] - expected)
    expect_lt(max(errors / c(0.05, 0.005, 0.15, 0.1)), 1)
  }
  phases <- unlist(comparison[11, c("phase.control", "phase.drought")])
  expect_lt(max(abs(phases - c(6, 18))), 1)
})

test_that("responses of opposite sign are a difference in weather alone", {
  opposite <- compare_on_design(simulate_genes(design$heat * (1 - 2 * is_drought), 3), recipe)
  expect_identical(unname(get_rates(opposite, 0.001)), c(0, 0, 0, 1))
  expect_identical(unique(opposite$env[opposite$term == "weather"]), "temperature")
})

test_that("the level holds when each group has noise of its own", {
  withr::local_seed(3)
  simulate_noise <- function(unit) 0.4 * matrix(rnorm(max(unit) * 80), ncol = 80)[unit, ]
  index_cells <- function(...) as.integer(interaction(...))
  noise <- simulate_noise(index_cells(samples$group, samples$round)) +
    simulate_noise(index_cells(samples$group, samples$time))
  genes <- simulate_genes(noise + outer(design$heat, rep(0:1, 40)), 80)
  rates <- get_rates(compare_on_design(genes, recipe), 0.05)
  expect_lt(mean(rates), 0.085)
  expect_gt(mean(rates), 0.015)
})

test_that("the level holds for three groups that are sampled on different days", {
  withr::local_seed(4)
  design$attribute$field <- samples$round %% 3
  noise <- 0.4 * matrix(rnorm(12 * 60), 12)[samples$round, ]
  result <- compare_on_design(simulate_genes(noise, 60), recipe, by = "field", data = design)
  expect_lt(mean(get_rates(result, 0.05)), 0.09)
})

test_that("a genotype that is unevenly spread over the groups is adjusted for", {
  design$attribute$type <- as.integer(samples$plant == 1 & (is_drought | samples$round %% 4 == 0))
  genes <- simulate_genes(design$attribute$type * (2 + clock), 4)
  expect_gt(min(compare_on_design(genes, recipe, data = design)$p.value), 0.002)
})

test_that("the level holds for a small group with more noise", {
  withr::local_seed(6)
  design$attribute$field <- runif(nrow(samples)) < 0.15
  noise <- 1.5 * design$attribute$field * matrix(rnorm(nrow(samples) * 150), ncol = 150)
  result <- compare_on_design(simulate_genes(noise, 150), recipe, by = "field", data = design)
  expect_lt(max(get_rates(result, 0.05)), 0.1)
})

test_that("plants that are measured repeatedly are the units of replication", {
  withr::local_seed(7)
  plants <- as.integer(interaction(samples$group, samples$plant, samples$round %% 2))
  design$attribute[c("unit", "age")] <- list(paste0("plant", plants), 30 + samples$round)
  differences <- outer(is_drought, rep(c(0, 2), c(140, 20)))
  signal <- matrix(rnorm(8 * 160, sd = 0.4), 8)[plants, ] + differences
  by_plant <- make.recipe("temperature", covariates = "unit")
  result <- compare_on_design(simulate_genes(signal, 160), by_plant, data = design)
  p_values <- result$p.value[result$term == "mean"]
  expect_lt(mean(p_values[1:140] <= 0.05), 0.1)
  expect_gt(mean(p_values[1:140] <= 0.5), 0.35)
  expect_gt(mean(p_values[-(1:140)] <= 0.05), 0.85)
})

test_that("a response that differs by genotype is no difference between correlated groups", {
  withr::local_seed(8)
  design$attribute$type <- as.integer(xor(is_drought, runif(nrow(samples)) < 0.15))
  signal <- design$attribute$type * (design$heat + cospi(samples$hour / 6))
  result <- compare_on_design(simulate_genes(signal, 40), recipe, data = design)
  expect_lt(max(get_rates(result, 0.05)), 0.16)
})

test_that("what cannot be estimated is NA", {
  design$attribute[c("age", "tray")] <- list(50, paste("tray", samples$group))
  genes <- cbind(expression[, 1, drop = FALSE], flat = 1)
  by_tray <- make.recipe("temperature", covariates = "tray")
  result <- compare_on_design(genes, by_tray, data = design)
  expect_identical(is.na(result$p.value), c(TRUE, TRUE, FALSE, FALSE, rep(TRUE, 4)))
  expect_identical(is.na(compare_on_design(genes, make.recipe(character()))$p.value[3:4]), 0:1 == 1)
})

test_that("chunks and a checkpoint give the same table, which train() cannot resume", {
  withr::local_options(FIT.chunk.size = 3)
  directory <- withr::local_tempdir()
  for (run in 1:2) {
    expect_identical(compare_on_design(expression, recipe, checkpoint = directory), comparison)
  }
  design$attribute$type <- samples$group
  expect_error(
    run_on_design(design, expression, recipe, checkpoint = directory),
    class = "FIT_checkpoint_error"
  )
})

test_that("invalid groups and recipes are refused", {
  expect_error(compare_on_design(expression, by = "line"), class = "FIT_column_error")
  expect_error(compare_on_design(expression, by = "min"), "has 1", class = "FIT_group_error")
  expect_error(compare_on_design(expression, by = "time"), "has 72", class = "FIT_group_error")
  least_squares <- make.recipe("temperature", fit = "fit.lm")
  expect_error(compare_on_design(expression, least_squares), class = "FIT_argument_error")
})

test_that("the plot draws each group's estimates and observed means", {
  plot <- plot(comparison, "gene3", expression, samples)
  lines <- get_layer_data(plot, "Line")
  clocks <- split(lines[lines$PANEL == 2, ], ~group)
  expect_equal(
    vapply(clocks, function(curve) diff(range(curve$y)) / 2, 0),
    unlist(comparison[11, c("estimate.control", "estimate.drought")]),
    tolerance = 0.01, ignore_attr = TRUE
  )
  points <- get_layer_data(plot, "Point")
  expected <- tapply(expression[, 3], samples[c("group", "hour")], mean)
  expect_equal(sort(points$y[points$PANEL == 2]), sort(expected))
  expect_error(plot(comparison, "absent"), class = "FIT_gene_error")
})

test_that("without a response, the p-values of the weather are close to uniform", {
  noise <- simulate_genes(numeric(nrow(samples)), 500, seed = 4)
  result <- run_on_design(design, noise, "group", run_fn = compare.groups)
  levels <- c(0.25, 0.5)
  expect_lt(max(abs(ecdf(result$p.value[result$term == "weather"])(levels) - levels)), 0.1)
})

test_that("opposite responses of two genotypes are found, and noise gets none", {
  design$attribute$type <- samples$group
  signs <- 1 - 2 * is_drought
  models <- run_on_design(design, simulate_genes(design$heat * signs, 20), recipe)
  table <- model.table(models)
  expect_gte(mean(table$direction %in% "both" & table$fdr < 0.003), 0.9)
  expect_match(summary(models), "rises in some genotypes, and falls in others", all = FALSE)
  predicted <- prediction.matrix(models, design$attribute, design$weather)
  slopes <- coef(lm(predicted ~ samples$group / design$heat))[3:4, ]
  expect_lt(max(abs(apply(slopes, 1, median) - c(1, -1))), 0.12)
  expect_identical(c(read.models(write.models(models, withr::local_tempfile()))), c(models))

  withr::local_seed(2)
  round_effects <- matrix(rnorm(12 * 300, sd = 0.4), 12)[samples$round, ]
  noise <- simulate_genes(signs * (round_effects + cospi(samples$hour / 12)), 300)
  expect_lt(mean(grepl("env", model.table(run_on_design(design, noise, recipe))$terms)), 0.02)
})

test_that("a model predicts each genotype's own size of response", {
  design$attribute$type <- samples$group
  signal <- design$heat * (1 - is_drought / 2)
  models <- run_on_design(design, simulate_genes(cbind(signal, design$heat), 2), recipe)
  expect_identical(grepl("genotypeEnv", model.table(models)$terms), c(TRUE, FALSE))
  predicted <- prediction.matrix(models, design$attribute, design$weather)[, 1]
  slopes <- coef(lm(predicted ~ samples$group / design$heat))[3:4]
  expect_lt(max(abs(slopes - c(1, 0.5))), 0.12)
  expect_identical(read.models(write.models(models, withr::local_tempfile())), models)
})
