models <- train_gene_set_study()
sets <- list_kind_sets(names(models))
programmes <- find.programmes(models, sets, threads = 1)
members <- split(programmes$genes$gene, programmes$genes$programme)
find_programme <- function(gene) programmes$genes$programme[programmes$genes$gene == gene]

test_that("genes with one response and rhythm form one programme, with a true sentence", {
  expect_setequal(programmes$genes$gene, with(model.table(models), gene[env == "temperature"]))
  is_null <- function(genes) startsWith(genes, "null")
  for (kind in c("heat", "cool")) {
    genes <- members[[find_programme(paste0(kind, 1))]]
    expect_setequal(genes[!is_null(genes)], sets[[kind]])
  }
  sentences <- programmes$programmes$sentence
  expect_match(sentences[find_programme("heat1")], "rise with temperature.*of 1[123]:00")
  expect_match(sentences[find_programme("cool1")], "fall with temperature.*of (23|00|01):00")
})

test_that("a programme's mean profile follows its genes' expression", {
  study <- get_model_study(models)
  observed <- tapply(rowMeans(study$expression[, sets$heat]), study$attribute$data$time, mean)
  expect_equal(programmes$times$time, as.double(names(observed)))
  expect_gt(cor(programmes$means[, find_programme("heat1")], observed), 0.99)
  expect_equal(unname(apply(programmes$profiles, 2, sd)), rep(1, nrow(programmes$genes)))
})

test_that("each programme is enriched for its own term alone", {
  enriched <- programmes$terms[programmes$terms$p.adjusted <= 0.05, ]
  expect_equal(enriched$term[enriched$programme == find_programme("heat1")], "heat")
  expect_equal(enriched$term[enriched$programme == find_programme("cool1")], "cool")
  expect_output(print(programmes), "Enriched:\\s+heat")
})

test_that("clusters beyond the maximum are merged as Ward's method merges their genes", {
  withr::local_seed(1)
  centres <- matrix(rnorm(40 * 6), 40)
  sizes <- c(40, 25, 18, 14, 11, 9)
  features <- normalise_columns(centre_columns(
    centres[, rep(1:6, sizes)] + rnorm(40 * sum(sizes), 0, 0.05)
  ))
  expect_equal(cluster_features(features, 6, 1), rep(1:6, sizes))
  clusters <- cluster_features(features, 3, 1)
  expected <- cutree(hclust(dist(t(features)), "ward.D2"), 3)
  expect_equal(match(clusters, unique(clusters)), unname(expected))
})

test_that("the plots have every gene's profile or each mean, and the weather", {
  plot <- plot(programmes)
  expect_equal(plot$layers[[4]]$data$value, c(t(programmes$profiles)))
  expect_gt(nrow(get_layer_data(plot, "Path")), nrow(programmes$times))
  lines <- get_layer_data(plot(programmes, "profiles"), "Line")
  expect_equal(sort(lines$y), sort(c(programmes$means)))
  expect_error(plot(programmes, envs = "wind"), class = "FIT_argument_error")
})

test_that("one responding gene is a programme, and none or no data is a classed error", {
  expect_equal(find.programmes(models["heat1"])$programmes$exemplar, "heat1")
  silent <- with(model.table(models), gene[env == "none"])
  expect_error(find.programmes(models[silent]), "No gene responds", class = "FIT_model_error")
  bare <- as_flat_model_list(models)
  expect_error(find.programmes(bare), "study", class = "FIT_argument_error")
  expect_equal(find.programmes(bare, study = get_model_study(models))$genes, programmes$genes)
})

test_that("a response that changes with age brings no age trend into a profile", {
  data <- get_training_data(models)
  model <- models[["heat1"]][[1]]
  model$coefs[8:9] <- c(0, 1)
  parts <- predict_response_and_rhythm(list(model), data, index_time_points(data), 1)
  expect_gt(sd(parts$response), 0.01)
  expect_equal(cor(c(parts$response), programmes$times$age), 0)
})
