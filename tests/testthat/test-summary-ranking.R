heat_model <- make_test_model(
  "heat", params = c(240, 0, 0.2, 727, 20, -2), coefs = c(6, 0, 0, 1, 0, 0, 0, 2, 0)
)
shade_model <- make_test_model(
  "shade", env = "radiation", params = c(120, 0, 0, 727, 20, -2), response.type = -1,
  coefs = c(6, 0, 0, 0, 0, 0, 0, 2, 0)
)
flat_model <- make_test_model("flat", coefs = c(6, 0, 0, 1, numeric(5)))
test_data <- simulate_test_data(list(heat_model, shade_model, flat_model), samples = 150)
train_test_data <- function(data, ...) {
  call_with_data(data, recipe = make.recipe(c("temperature", "radiation"), ...))
}
models <- train_test_data(test_data)
rank_test_data <- function(models, data = test_data, ..., fdr = 0.01, threads = 1) {
  rank.genes(
    models, data$expression, data$attribute, data$weather, fdr = fdr, ..., threads = threads,
    verbose = FALSE
  )
}
ranking <- rank_test_data(models)

predict_term <- function(model, data) {
  c(prediction.matrix(keep_terms(model, "env"), data$attribute, data$weather))
}

compute_term_range <- function(model, data) diff(range(predict_term(model, data)))

test_that("the responses that pass the FDR are listed from the lowest p-value", {
  p_values <- vapply(unlist(models), function(model) model$p.value, 0, USE.NAMES = FALSE)
  listed <- order(p_values)[1:2]
  expect_equal(ranking$gene, names(models)[listed])
  expect_setequal(paste(ranking$gene, ranking$env), c("heat temperature", "shade radiation"))
  expect_equal(ranking$fdr, p.adjust(p_values, "BH")[listed])
  expect_equal(rank_test_data(models, env = "radiation")$gene, "shade")
  empty <- rank_test_data(models["flat"])
  expect_equal(empty, ranking[0, ])
})

test_that("the effect is the term's range, and is positive if expression rises with the factor", {
  rows <- match(c("heat", "shade"), ranking$gene)
  expected <- c(
    compute_term_range(heat_model, test_data), -compute_term_range(shade_model, test_data)
  )
  expect_equal(ranking$effect[rows], expected, tolerance = 0.1)
  term <- predict_term(heat_model, test_data)
  expect_equal(
    ranking$variance.explained[rows[1]], var(term) / var(test_data$expression[, "heat"]),
    tolerance = 0.1
  )
})

test_that("intervals cover the truth of genes with curved clocks and correlated noise", {
  withr::local_seed(1)
  gene_count <- 390
  genes <- data.frame(
    response = 0.5, threshold = runif(gene_count, 20, 25), shape = c("dose", "switch"),
    period = 10 * sample(6:72, gene_count, TRUE), gate = c("none", "none", "cosine")
  )
  data <- make.simulation(
    genes, attribute = test_data$attribute, weather = test_data$weather, envs = "temperature",
    patterns = c("daily.peak", "autocorrelation")
  )
  data$expression <- log2(data$counts + 0.5)
  result <- rank_test_data(call_with_data(data, recipe = make.recipe("temperature")), data)
  expect_gt(nrow(result), 0.75 * gene_count)
  truth <- genes[match(result$gene, names(data$models)), ]
  truth$effect <- vapply(data$models[result$gene], compute_term_range, 0, data)
  for (measure in c("effect", "threshold", "period")) {
    bounds <- result[make_interval_names(measure)]
    expect_gt(mean(bounds[[2]] <= truth[[measure]] & truth[[measure]] <= bounds[[3]]), 0.85)
    expect_true(all(bounds[[2]] <= bounds[[1]] & bounds[[1]] <= bounds[[3]]))
  }
  expect_lt(median(result$period.upper / result$period.lower), 6)
  expect_lt(median(result$effect.upper / result$effect.lower), 2.5)
})

test_that("models without an origin are ranked by the FDR over their list", {
  strict <- train_test_data(test_data, opts = list(fit.lasso = list(level = 0, fdr = 0)))
  strict <- drop_origin(strict)
  expect_equal(unname(coef(strict)[, "coef.env"]), numeric(3))
  result <- rank_test_data(strict)
  expect_equal(result[c("gene", "effect")], ranking[c("gene", "effect")], tolerance = 0.1)
})

test_that("the side, the threshold and the period are those of model.table()", {
  columns <- c("side", "threshold", "period")
  table <- model.table(models)
  expect_equal(
    as.data.frame(ranking)[columns], table[match(ranking$gene, table$gene), columns],
    ignore_attr = TRUE
  )
})

test_that("the default FDR is that of the recipe", {
  strict <- train_test_data(test_data, opts = list(fit.lasso = list(level = 0, fdr = 0)))
  expect_equal(nrow(rank_test_data(strict, fdr = NULL)), 0)
  expect_equal(rank_test_data(strict)$gene, ranking$gene)
})

test_that("a gene's intervals depend on that gene alone", {
  reversed <- within(test_data, {
    expression <- expression[150:1, ]
    attribute <- attribute[150:1, ]
  })
  withr::local_seed(1)
  seed <- .Random.seed
  expect_equal(rank_test_data(models, reversed, threads = 2), ranking)
  expect_identical(.Random.seed, seed)
  expect_equal(
    rank_test_data(models["heat"])$period.upper, ranking$period.upper[ranking$gene == "heat"]
  )
})

test_that("the noise that genes share is adjusted for, with or without the list that stores it", {
  withr::local_seed(1)
  gene_count <- 60
  noise <- outer(rnorm(150), rnorm(gene_count, 1, 0.5)) + rnorm(150 * gene_count, sd = 0.3)
  data <- replace(test_data, "expression", list(`colnames<-`(6 + noise, seq_len(gene_count))))
  term <- predict_term(heat_model, data)
  data$expression[, 1:5] <- data$expression[, 1:5] + 3 * term
  rank_by_gene <- function(models, data) {
    ranking <- rank_test_data(models, data)
    ranking[match(1:5, ranking$gene), ]
  }
  get_widths <- function(ranking) ranking$effect.upper - ranking$effect.lower
  pooled <- train_test_data(data)
  ranking <- rank_by_gene(pooled, data)
  unadjusted <- rank_by_gene(train_test_data(data, latent.factors = FALSE), data)
  expect_lt(median(get_widths(ranking) / get_widths(unadjusted)), 0.6)
  expect_equal(rank_by_gene(pooled[1:5], subset_test_genes(data, 1:5)), ranking, ignore_attr = TRUE)
  expect_equal(rank_by_gene(as_flat_model_list(pooled), data), ranking)
  expect_equal(rank_by_gene(pooled, subset_test_samples(data, 150:1)), ranking, tolerance = 1e-3)
})

test_that("a sample of weight 0 has no influence", {
  weight <- replace(array(1, dim(test_data$expression), dimnames(test_data$expression)), 7, 0)
  corrupted <- within(test_data, expression[7] <- 15)
  models <- call_with_data(test_data, weight = weight)
  expect_equal(
    rank_test_data(models, corrupted, weight = weight), rank_test_data(models, weight = weight)
  )
})

test_that("the models' covariates are adjusted for", {
  batched <- within(test_data, {
    attribute$batch <- ifelse(expression[, "heat"] > median(expression[, "heat"]), "b", "a")
    expression <- expression + 3 * (attribute$batch == "b")
  })
  result <- suppressMessages(
    rank_test_data(train_test_data(batched, covariates = "batch"), batched)
  )
  expect_equal(result$effect[match(ranking$gene, result$gene)], ranking$effect, tolerance = 0.15)
})

test_that("a gene with two factors has a row and a plot for each, given the other", {
  data <- within(test_data, {
    expression <- cbind(both = expression[, "heat"] + predict_term(shade_model, test_data))
  })
  two_factor <- train_test_data(data, max.factors = 2)
  result <- rank_test_data(two_factor, data)
  expect_setequal(result$env, c("temperature", "radiation"))
  expect_equal(result$effect[match(ranking$env, result$env)], ranking$effect, tolerance = 0.15)
  expect_equal(rank_test_data(two_factor, data, env = result$env[2])$effect, result$effect[2])
  plot_gene <- function(...) plot(two_factor, data$expression, data$attribute, data$weather, ...)
  for (true_model in list(heat_model, shade_model)) {
    points <- get_layer_data(plot_gene(type = "response", env = true_model$env), "Point")
    expect_gt(cor(points$y[points$PANEL == 2], predict_term(true_model, data)), 0.9)
  }
  expect_length(unique(get_layer_data(plot_gene(), "Path")$PANEL), 2)
})

test_that("a linear response has no determined threshold", {
  linear <- make_test_model(
    "line", params = c(240, -5, -5, 727, 20, -2), coefs = c(6, numeric(6), 1, 0)
  )
  data <- simulate_test_data(list(linear), samples = 150)
  result <- rank_test_data(train_test_data(data), data)
  expect_true(result$threshold.status %in% c("edge", "undetermined"))
  expect_equal(result$period.status, "determined")
  expect_equal(ranking$threshold.status[ranking$gene == "heat"], "determined")
})

test_that("a status says whether an interval reaches the ends of the data", {
  intervals <- rbind(c(50, 40, 60), c(5, 0, 20), c(90, 80, 100), c(50, 4, 96))
  expect_equal(
    classify_thresholds(intervals, c(numeric(900), 1:100)),
    c("determined", "edge", "edge", "undetermined")
  )
  periods <- rbind(c(60, 30, 90), c(20, 10, 60), c(300, 20, 2000), c(1440, 1440, 2880))
  limits <- cbind(c(10, 10, 10, 1440), c(1e4, 1e4, 1e4, 2880))
  expect_equal(
    classify_periods(periods, limits), c("determined", "edge", "undetermined", "undetermined")
  )
})

test_that("a gene without values gets NA, and the others their intervals", {
  result <- rank_test_data(drop_origin(models), within(test_data, expression[, "shade"] <- NA))
  expect_equal(is.na(result$effect), result$gene == "shade")
})

test_that("invalid arguments give classed errors", {
  expect_error(rank.genes(models), "training data", class = "FIT_argument_error")
  expect_error(rank_test_data(models, env = "wind"), "wind", class = "FIT_argument_error")
  expect_error(rank_test_data(models, fdr = 5), class = "FIT_argument_error")
  expect_error(rank_test_data(models, level = 1), class = "FIT_argument_error")
  expect_error(rank_test_data(heat_model), "p-value", class = "FIT_model_error")
  expect_error(rank_test_data(c(models, models)), class = "FIT_gene_error")
  expect_error(rank_test_data(models, within(test_data, expression <- expression[, -1])), "heat")
})
