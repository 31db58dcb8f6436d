term_weather <- withr::with_seed(1, make.simulation(1)$weather)
term_weather <- term_weather[c("time", "temperature", "radiation")]
stated_response <- data.frame(env = "temperature", period = 120)

# Two genotypes at each of `hours` on each of `days`.
make_term_samples <- function(hours = seq(2, 22, 4), days = seq(40, 110, 10)) {
  samples <- expand.grid(type = c("A", "B"), hour = hours, age = days)
  data.frame(time = 1440 * samples$age + 60 * samples$hour, samples, min = 0)
}

get_window_means <- function(samples, transform = identity) {
  vapply(samples$time, function(time) {
    mean(transform(term_weather$temperature[term_weather$time <= time &
                                              term_weather$time > time - 120]))
  }, 0)
}

make_term_study <- function(samples, signal = 0, gene_count = 100, sd = 0.3) {
  noise <- withr::with_seed(2, rnorm(nrow(samples) * gene_count, 8, sd))
  expression <- matrix(signal + noise, nrow(samples))
  colnames(expression) <- paste0("g", seq_len(gene_count))
  make.study(expression, samples, term_weather)
}

split_terms <- function(tests) split(as.data.frame(tests), tests$term)

test_that("estimates are in the user's units, agree with lm, and their intervals cover", {
  samples <- make_term_samples()
  angle <- 2 * pi * samples$hour / 24
  signal <- 0.7 * cos(angle - 2 * pi * 23.5 / 24) + 0.01 * samples$age - 0.5 * (samples$type == "B")
  study <- make_term_study(samples, signal)
  terms <- split_terms(test.terms(study))
  fit <- coef(lm(study$expression ~ cos(angle) + sin(angle) + samples$age + samples$type))
  expect_equal(terms$clock$estimate, unname(sqrt(fit[2, ]^2 + fit[3, ]^2)), tolerance = 0.02)
  expect_equal(terms$age$estimate, unname(fit[4, ]), tolerance = 0.05)
  expect_equal(terms$genotype$estimate, unname(fit[5, ]), tolerance = 0.02)
  expect_equal(unique(terms$genotype$note), "B minus A")
  truth <- c(clock = 0.7, age = 0.01, genotype = -0.5)
  for (term in names(truth)) {
    expect_gte(mean(terms[[term]]$lower < truth[term] & truth[term] < terms[[term]]$upper), 0.89)
  }
  expect_gte(with(terms$clock, mean((23.5 - phase.lower) %% 24 < phase.upper - phase.lower)), 0.93)
  expect_lt(with(terms$clock, median(phase.upper - phase.lower)), 1.5)
})

test_that("a response's slope is for one unit of its factor, on either side of a threshold", {
  samples <- make_term_samples()
  transforms <- list(identity, function(x) pmax(x - 24, 0), function(x) pmin(x - 24, 0))
  responses <- cbind(stated_response, threshold = c(NA, 24, 24), side = c(NA, NA, "below"))
  for (row in 1:3) {
    study <- make_term_study(samples, 0.3 * get_window_means(samples, transforms[[row]]), 10, 0.02)
    result <- split_terms(test.terms(study, responses[row, ]))$temperature
    expect_equal(result$estimate, rep(0.3, 10), tolerance = 0.01)
    expect_equal(unique(result$status), "supported")
  }
})

test_that("null p-values keep their level under noise that a day's samples share", {
  samples <- make_term_samples()
  day_noise <- withr::with_seed(3, matrix(rnorm(8 * 400, 0, 0.3), 8))[factor(samples$age), ]
  terms <- split_terms(test.terms(make_term_study(samples, day_noise, 400), stated_response))
  for (table in terms) {
    expect_lt(mean(table$p.value <= 0.05), 0.09)
    expect_gt(mean(table$p.value <= 0.05), 0.005)
    expect_equal(table$fdr, p.adjust(table$p.value, "BH"))
    expect_equal(table$lower > 0 | table$upper < 0, table$p.value < 0.05)
  }
})

test_that("terms that a design cannot tell are not testable, with the reason", {
  noon <- make_term_samples(12)
  tests <- test.terms(make_term_study(noon[noon$type == "A", ], gene_count = 2))
  expect_equal(tests$status, rep(c("not testable", "no evidence", "not testable"), each = 2))
  expect_output(print(tests), "clock: not testable \\(one time of day\\)")

  samples <- make_term_samples(c(6, 18))
  clock <- split_terms(test.terms(make_term_study(samples, samples$hour / 6, 2)))$clock
  expect_equal(clock$status, rep("supported", 2))
  expect_true(all(is.na(clock[c("estimate", "phase", "phase.lower")])))

  study <- make_term_study(transform(make_term_samples(), batch = tolower(type)), gene_count = 2)
  responses <- cbind(stated_response, threshold = c(NA, 99), name = c("warm", "hot"))
  terms <- split_terms(suppressMessages(test.terms(study, responses, covariates = "batch")))
  expect_equal(terms$genotype$note, rep("confounded with batch", 2))
  expect_equal(terms$hot$note, rep("the same at every sample", 2))
  expect_false(anyNA(terms$warm$p.value))
})

test_that("a constant or missing gene is not testable, and the others are tested", {
  study <- make_term_study(make_term_samples(), gene_count = 3)
  study$expression[, 1:2] <- rep(c(1, NA), each = nrow(study$expression))
  tests <- test.terms(study, stated_response)
  expect_equal(tests$status == "not testable", tests$gene != "g3")
})

test_that("invalid responses are errors that name the cell", {
  study <- make_term_study(make_term_samples(), gene_count = 1)
  expect_invalid <- function(pattern, ...) {
    expect_error(test.terms(study, data.frame(...)), pattern, class = "FIT_argument_error")
  }
  expect_invalid("`env` and `period`", env = "temperature")
  expect_invalid("env\\[2\\]", env = c("temperature", "rain"), period = 60)
  expect_invalid("period\\[1\\]", env = "temperature", period = 2)
  expect_invalid("threshold\\[1\\]", env = "temperature", period = 60, side = "below")
  expect_invalid("its own name", env = "temperature", period = c(60, 120))
  expect_error(test.terms(study$expression), "make.study", class = "FIT_argument_error")
})

test_that("each plot draws the tests", {
  samples <- make_term_samples()
  tests <- test.terms(make_term_study(samples, cos(2 * pi * samples$hour / 24), 5))
  expect_equal(sort(ggplot2::layer_data(plot(tests), 2)$x), sort(tests$estimate))
  expect_equal(ggplot2::layer_data(plot(tests, "phases"), 2)$x, tests$phase[1:5])
  expect_equal(sum(ggplot2::layer_data(plot(tests, "p.values"))$count), 15)
})

test_that("a study's summary counts days, names confounding, and gives sizes of 80% power", {
  samples <- transform(make_term_samples(days = c(40, 41, 60, 80)), batch = tolower(type))
  result <- summary(make_term_study(samples))
  expect_equal(result[c("days", "independent.days")], list(days = 4, independent.days = 3))
  expect_equal(result$confounded, data.frame(column = "batch", term = "genotype"))
  expect_output(print(result), "\"batch\" is confounded with genotype")
  size <- result$terms$detectable[result$terms$term == "genotype"]
  tests <- test.terms(make_term_study(samples, size * (samples$type == "B"), 300))
  expect_equal(mean(split_terms(tests)$genotype$p.value <= 0.05), 0.8, tolerance = 0.12)
})

test_that("an empty ranking points to test.terms()", {
  models <- train(make_term_study(make_term_samples(), gene_count = 2))
  expect_output(print(rank.genes(models)), "test.terms()", fixed = TRUE)
})
