test_that("each term's QTL is found, with its effect, its term and its support interval", {
  case <- get_qtl_case()
  qtl <- case$qtl[1:4, ]
  expect_identical(qtl$marker, case$truth$marker)
  expect_identical(qtl$term, c("level", "age", "clock", "weather"))
  expect_identical(qtl$terms, qtl$term)
  expect_true(all(qtl$fdr < 1e-4 & qtl$lower <= qtl$position & qtl$position <= qtl$upper))
  expect_equal(qtl$level[1], 0.4, tolerance = 0.15)
  expect_equal(qtl$age[2], 0.4 / sd(case$samples$attribute$age), tolerance = 0.15)
  expect_equal(c(qtl$clock[3], qtl$clock.peak[3]), c(0.4, 6), tolerance = 0.1)
  expect_equal(qtl$weather[4], 0.4, tolerance = 0.15)
  expect_gt(min(case$qtl$fdr[-(1:4)]), 0.05)
})

test_that("the effect on the level and its error are those of lm() on the lines' means", {
  withr::local_seed(2)
  population <- draw_population("inbred", 80, 10)
  samples <- draw_line_samples(population, 8)
  expression <- draw_null_genes(population, samples, 1) + rnorm(80, 0, 0.5)[samples$line_indices] +
    make_qtl_effect(population, samples, "m3", "level", 0.4)
  models <- train_lines(expression, samples)
  expect_message(qtl <- map.qtl(models, population$markers), "fewer than 20 markers")
  means <- tapply(residuals(models), samples$line_indices, mean)
  expected <- summary(lm(means ~ population$markers[, "m3"]))$coefficients[2, ]
  expect_equal(qtl$level, expected[["Estimate"]], tolerance = 0.05)
  expect_equal(qtl$level.se, expected[["Std. Error"]], tolerance = 0.05)
  expect_equal(qtl$lod, 40 * log10(1 + expected[["t value"]]^2 / 78), tolerance = 0.1)
})

test_that("p-values are nominal under a polygenic background and effects of lines", {
  withr::local_seed(3)
  designs <- list(substitution = c(2, 5, 10), inbred = 5, panel = 4)
  for (kind in names(designs)) {
    population <- draw_population(kind, 60, 150)
    samples <- draw_line_samples(population, designs[[kind]])
    expression <- draw_null_genes(population, samples, 400, polygenic_sd = 0.4, line_sd = 0.15)
    p_values <- map.qtl(train_lines(expression, samples), population$markers)$p.value
    expect_gt(mean(p_values <= 0.05), 0.025, label = kind)
    expect_lt(mean(p_values <= 0.05), 0.1, label = kind)
    expect_lt(abs(mean(p_values <= 0.5) - 0.5), 0.15, label = kind)
  }
})

test_that("a locus of many genes is found, and does not spread through the noise that they share", {
  withr::local_seed(4)
  population <- draw_population()
  samples <- draw_line_samples(population)
  expression <- draw_null_genes(population, samples, 200) + rnorm(360, 0, 0.5)
  expression[, 1:60] <- expression[, 1:60] + make_qtl_effect(population, samples, 5, "level", 0.3)
  qtl <- map.qtl(train_lines(expression, samples), population$markers)
  expect_gt(mean(qtl$fdr[1:60] <= 0.05), 0.9)
  expect_lt(mean(qtl$p.value[-(1:60)] <= 0.05), 0.1)
})

test_that("the result does not depend on threads, the tables' order or the alleles' labels", {
  case <- get_qtl_case()
  recoded <- t(2 - case$population$markers[60:1, 100:1])
  qtl <- map.qtl(case$models, recoded, map = case$population$map, threads = 1)
  expect_equal(qtl$p.value, case$qtl$p.value, tolerance = 0.2)
  expect_equal(qtl$lod, case$qtl$lod, tolerance = 1e-6)
  expect_equal(qtl$level, -case$qtl$level, tolerance = 1e-6)
  expect_identical(
    as.data.frame(map.qtl(case$models, recoded, map = case$population$map, threads = 2)),
    as.data.frame(qtl)
  )
})

test_that("missing genotypes, missing values and constant genes do not end the scan", {
  case <- get_qtl_case()
  withr::local_seed(5)
  markers <- replace(case$population$markers, runif(6000) < 0.1, NA)
  markers[, "m100"] <- NA
  expression <- case$expression[, 1:7]
  expression[case$samples$line_indices <= 10, 1] <- NA
  expression[case$samples$line_indices <= 40, 6] <- NA
  expression[, 7] <- 3
  qtl <- map.qtl(train_lines(expression, case$samples), markers)
  expect_identical(qtl$marker[1:4], case$truth$marker)
  expect_identical(is.na(qtl$p.value), rep(c(FALSE, TRUE), c(5, 2)))
})

test_that("a term that the samples cannot test is NA", {
  case <- get_qtl_case()
  samples <- case$samples
  samples$attribute$time <- trunc(samples$attribute$time, "days") + 12 * 3600
  samples$attribute$age <- 30
  models <- suppressMessages(train(
    make.study(case$expression[, 1:2], samples$attribute, NULL), verbose = FALSE
  ))
  qtl <- map.qtl(models, case$population$markers)
  expect_identical(qtl$marker[1], case$truth$marker[1])
  expect_true(all(is.na(as.data.frame(qtl)[c("age", "clock", "clock.peak", "weather", "env")])))
})

test_that("genes' positions tell cis from trans, in any unit and spelling of chromosomes", {
  case <- get_qtl_case()
  positions <- data.frame(
    gene = paste0("gene", 1:3), chr = c("Chr01", "Chr03", "Chr09"), start = c(12e6, 29e6, 12e6)
  )
  map_with <- function(map) {
    map.qtl(case$models, case$population$markers, map = map, positions = positions)
  }
  qtl <- map_with(case$population$map)
  expect_identical(qtl$regulation[1:4], c("cis", "trans", "trans", NA))
  expect_identical(qtl$gene.position[1:3], c(12, 29, 12))
  genetic_map <- setNames(case$population$map, c("marker", "chromosome", "cM"))
  expect_error(map_with(genetic_map), "not in the unit", class = "FIT_value_error")
  expect_error(map_with(NULL), "positions too", class = "FIT_argument_error")
})

test_that("invalid lines, markers and models are errors that name the cause", {
  case <- get_qtl_case()
  markers <- case$population$markers
  expect_error(map.qtl(case$models, markers[-7, ]), "\"line7\"", class = "FIT_line_error")
  expect_error(map.qtl(case$models, replace(markers, row(markers) == 7, NA)), "\"line7\"")
  expect_error(map.qtl(case$models, markers, "strain"), "\"strain\"", class = "FIT_column_error")
  expect_error(map.qtl(case$models, markers * 0), "No marker differs", class = "FIT_marker_error")
  expect_error(map.qtl(case$models[[1]], markers), "training data", class = "FIT_argument_error")
  samples <- case$samples
  samples$attribute$type <- samples$attribute$line
  models <- train_lines(case$expression[, 1, drop = FALSE], samples)
  expect_error(map.qtl(models, markers), "column of their own", class = "FIT_line_error")
})

test_that("a subset of rows prints and plots", {
  case <- get_qtl_case()
  qtl <- subset(case$qtl, fdr <= 0.05)
  expect_output(print(qtl), "4 at 5% FDR, by main term: 1 level, 1 age, 1 clock, 1 weather")
  expect_identical(class(qtl[c("gene", "lod")]), "data.frame")
  expect_identical(plot(qtl)$data$gene, qtl$gene)
  scan <- plot(qtl, "gene3")$data
  expect_equal(max(scan$lod[scan$term == "clock"]), qtl$lod[3])
  expect_identical(nrow(scan), 400L)
  alleles <- plot(qtl, "gene1", "alleles")
  expect_equal(diff(tapply(alleles$data$y, alleles$data$dose, mean))[[1]], 0.8, tolerance = 0.2)
  for (figure in list(plot(qtl), plot(qtl, 3), alleles)) {
    expect_no_warning(ggplot2::ggplot_build(figure))
  }
  expect_error(plot(qtl, "gene9"), "gene9", class = "FIT_gene_error")
  expect_error(plot(qtl[0, ]), class = "FIT_plot_error")
})
