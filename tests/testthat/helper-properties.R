# Whatever a public function is given, it has a finite result or a classed error. FIT_TEST_SEEDS
# sets how many cases each test draws.

# `case` gives values that must be finite, or NA after a warning. An engine error is a caught panic.
# At least the proportion `min_completed` of the cases must run to the end, without any error.
expect_finite_or_classed_error <- function(case, min_completed = 0.6) {
  run_case <- function(seed) {
    withr::local_seed(seed)
    is_warned <- FALSE
    record_warning <- function(warning) {
      is_warned <<- TRUE
      invokeRestart("muffleWarning")
    }
    tryCatch(
      {
        values <- unlist(
          withCallingHandlers(suppressMessages(case()), FIT_warning = record_warning)
        )
        is_allowed_na <- is_warned & is.na(values) & !is.nan(values)
        if (all(is.finite(values) | is_allowed_na)) "completed" else "a value is not finite"
      },
      FIT_engine_error = conditionMessage, FIT_error = function(error) "rejected",
      error = conditionMessage, warning = conditionMessage
    )
  }
  seeds <- seq_len(Sys.getenv("FIT_TEST_SEEDS", "20"))
  outcomes <- vapply(seeds, run_case, "")
  expect_identical(
    paste("seed", seeds, outcomes)[!outcomes %in% c("completed", "rejected")], character()
  )
  expect_gte(mean(outcomes == "completed"), min_completed)
}

sample_one <- function(...) ...elt(sample.int(...length(), 1))

# Each makes the data degenerate in one way.
data_mutations <- expression(
  rows <- sample(rows, sample(min(length(rows), 9), 1)),
  rows <- rep(rows[1], 12),
  attribute$age <- sample_one(30, 1e9 + attribute$age, 1e-9 * attribute$age, attribute$time),
  attribute$type <- sample_one(0, 1, "a", attribute$age, paste0("t", seq_along(attribute$age))),
  attribute$type <- c("rare", rep("usual", nrow(attribute) - 1)),
  rows <- which(attribute$hour == 2),
  rows <- which(attribute$age == 34),
  weather$temperature <- sample_one(20, 1e100, 1e-200, 1e-12) *
    weather$temperature^sample_one(0, 1),
  weather$temperature <- replace(0 * weather$time, sample(nrow(weather), 1), 1e6),
  weather$temperature[sample(nrow(weather), sample_one(50, 1000, nrow(weather) - 1), TRUE)] <- NA,
  weather <- weather[seq_len(sample_one(1, 2, 200, 400)), ],
  expression[, 1] <- sample_one(0, 1e-300, 1e-30, 1e30, 1e150, 1e300) * expression[, 1],
  expression[, 1] <- expression[, 1] + 1e15,
  expression[, 2] <- sample_one(
    test_data$attribute$age, test_data$attribute$type, c(1e6, numeric(71))
  ),
  expression[sample(length(expression), sample_one(20, 200, 216))] <- NA,
  weight <- array(10^stats::runif(216, -9, 9), dim(expression)),
  weight <- array(10^stats::runif(216, -150, 150), dim(expression)),
  weight <- array(
    sample_one(1e-320, 1, 1e308) * (stats::runif(216) < sample_one(0.05, 0.5)), c(72, 3)
  )
)

# `test_data` is from make_small_data(3).
make_degenerate_data <- function(test_data) {
  mutated <- list2env(c(test_data, list(test_data = test_data, rows = 1:72, weight = NULL)))
  for (mutation in sample(data_mutations, sample(3, 1))) eval(mutation, mutated)
  mutated <- subset_test_samples(as.list(mutated), mutated$rows)
  mutated["weight"] <- list(mutated$weight[mutated$rows, , drop = FALSE])
  mutated
}
