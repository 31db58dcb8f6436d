describe_test_model <- function(...) unname(unclass(summary(make_test_model(...))))

test_that("a sentence describes the model's terms", {
  expect_equal(describe_test_model(), paste(
    "a falls when temperature in the last 4 hours was above 24.5, mostly in the evening;",
    "and has a clock that peaks at 06:00."
  ))
  expect_equal(
    describe_test_model(
      params = c(4320, 0, 1, 0, 6, -1.5), coefs = c(numeric(7), 1, 0), response.type = -1
    ),
    "a rises when temperature in the last 3 days was below 17."
  )
  expect_match(
    describe_test_model(params = c(30, 0, 0, 0, 6, -0.8)), "30 min .*, but less so around midday"
  )
  expect_match(
    describe_test_model(coefs = c(numeric(7), 0.1, 1)), "falls in young plants, and rises in old"
  )
  expect_equal(
    describe_test_model(coefs = c(0, -1, 1, 1, -1e-4, 1, 0, 0, 0)),
    paste("a has a clock that peaks at 00:00, changing with age; falls with age;",
          "and differs by genotype.")
  )
})

test_that("constant, unexpressed and failed models have their own sentences", {
  expect_equal(describe_test_model(coefs = c(1, numeric(8))), "a has no supported term.")
  expect_equal(
    describe_test_model(env = "unexpressed", coefs = c(1, numeric(8))), "a is unexpressed."
  )
  expect_output(show(make_failed_model()), "could not be fitted: no sample has a value")
})

test_that("a summary is named by gene, and prints only its first sentences", {
  genes <- c("{x} %s \\1", letters)
  sentences <- summary(new_model_list(lapply(genes, make_test_model)))
  expect_named(sentences, genes)
  expect_output(print(sentences), "{x} %s \\1 falls", fixed = TRUE)
  expect_output(print(sentences), "and 7 more")
  expect_output(print(sentences[c("y", "z")]), "^y falls")
})

test_that("a threshold outside the sampled weather, and a weak response's gate, are not stated", {
  ranges <- c(temperature.lower = 25, temperature.upper = 33)
  expect_match(
    describe_test_model(sampled.range = ranges, p.value = 0.001),
    "^a falls with temperature in the last 4 hours; and has"
  )
  expect_match(
    describe_test_model(sampled.range = ranges, response.type = -1, p.value = 1e-20),
    "^a rises with temperature in the last 4 hours, mostly in the evening;"
  )
  expect_match(describe_test_model(sampled.range = ranges - 5), "was above 24.5")
})

# One gene with `signal(samples)` and a little noise, at each of `hours` on 12 days.
train_design_gene <- function(hours, types, signal, covariates = NULL) {
  withr::local_seed(1)
  samples <- expand.grid(type = types, hour = hours, age = seq(40, 117, 7))
  time <- 1440 * samples$age + 60 * samples$hour
  samples <- data.frame(samples, time, min = 0, batch = tolower(samples$type))
  expression <- cbind(g = 8 + signal(samples) + rnorm(nrow(samples), 0, 0.2))
  recipe <- make.recipe("temperature", covariates = covariates)
  suppressMessages(train(expression, samples, make.simulation(1)$weather, recipe))
}

test_that("a term that the design cannot test is not one without evidence", {
  models <- train_design_gene(12, c("A", "A"), function(samples) 0)
  expect_match(summary(models), paste0(
    "^g has no supported term. No evidence: weather \\(.* above about 0.\\d log2 SD\\), age. ",
    "Not testable: clock \\(one time of day\\), genotype \\(one genotype\\).$"
  ))
  expect_equal(
    as.list(model.table(models)[c("no.evidence", "not.testable")]),
    list(no.evidence = "weather, age", not.testable = "clock, genotype")
  )
  expect_equal(summary(read.models(write.models(models, withr::local_tempfile()))), summary(models))
})

test_that("two times of day give no phase", {
  models <- train_design_gene(c(6, 18), "A", function(samples) cospi((samples$hour - 10) / 12))
  expect_match(summary(models), "^g differs between the sampled times of day")
  expect_equal(model.table(models)$clock.phase, NA_real_)
})

test_that("a genotype that equals a batch is named as confounded, and not claimed", {
  models <- train_design_gene(c(4, 12, 20), c("A", "B"), function(x) 2 * (x$type == "B"), "batch")
  expect_match(summary(models), "Not testable: genotype (confounded with batch)", fixed = TRUE)
  expect_no_match(summary(models), "differs by")
})
