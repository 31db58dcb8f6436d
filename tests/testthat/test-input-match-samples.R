values <- matrix(1:6 + 0.5, 3, dimnames = list(c("s1", "s2", "s3"), c("a", "b")))
unnamed <- `rownames<-`(values, NULL)
samples <- cbind(make_numeric_time_samples(), sample = rownames(values))

test_that("data that is in order is passed on as it is", {
  expect_identical(match_samples(values, samples), list(expression = values, weight = NULL))
  expect_identical(match_samples(unnamed, samples)$expression, unnamed)
  expect_identical(match_samples(values, make_numeric_time_samples())$expression, values)
})

test_that("samples and genes are matched by name", {
  tables <- list(
    samples,
    `rownames<-`(make_numeric_time_samples(), rownames(values)),
    cbind(make_numeric_time_samples(), library = rownames(values))
  )
  for (table in tables) {
    matched <- match_samples(values[3:1, ], table, 2 * values[c(2, 3, 1), 2:1])
    expect_identical(matched, list(expression = values, weight = 2 * values))
  }
  expect_identical(match_samples(values, samples[c(3, 1), ])$expression, values[c(3, 1), ])
  resampled <- c(3, 1, 1)
  expect_identical(
    match_samples(values[resampled, ], samples[resampled, ])$expression, values[resampled, ]
  )
  expect_identical(match_samples(values, make_numeric_time_samples(), values[3:1, ])$weight, values)
})

test_that("weights without names are laid out as the expression is", {
  expect_equal(match_samples(values[3:1, ], samples, unname(values[3:1, ]))$weight, unnamed)
  expect_equal(match_samples(t(values), samples, unname(t(values)))$weight, unnamed)
})

test_that("genes x samples is transposed only when names make it certain", {
  matched <- match_samples(t(values), samples, t(values))
  expect_identical(matched, list(expression = values, weight = values))
  expect_error(
    match_samples(t(values), make_numeric_time_samples()), "t\\(\\)", class = "FIT_size_error"
  )
})

test_that("row numbers left by subsetting are not taken for names", {
  frame <- as.data.frame(unnamed)
  shuffled <- make_numeric_time_samples()[3:1, ]
  expect_equal(unname(match_samples(frame, shuffled)$expression), unname(values))
  expect_equal(
    unname(match_samples(frame[3:1, ], make_numeric_time_samples())$expression[, 1]), 3:1 + 0.5
  )
})

test_that("samples that do not match are reported", {
  expect_error(match_samples(unnamed[1:2, ], samples), "2 rows.*3 samp", class = "FIT_size_error")
  expect_error(match_samples(values[1:2, ], samples), "\"s3\"", class = "FIT_sample_error")
  expect_error(match_samples(values[c(1:3, 1), ], samples), "\"s1\"", class = "FIT_sample_error")
  expect_error(match_samples(values, samples, unnamed[1:2, ]), class = "FIT_size_error")
  expect_error(match_samples(values, samples[c(1, 1, 2), ]), "repeats", class = "FIT_sample_error")
  renamed <- `rownames<-`(values, c("x", "y", "z"))
  expect_error(match_samples(renamed, samples), "\"s1\".*\"x\"", class = "FIT_sample_error")
})

test_that("genes need distinct names", {
  expect_error(match_samples(values[, c(1, 2, 2)], samples), "\"b\"", class = "FIT_gene_error")
  expect_error(match_samples(unname(values), samples), class = "FIT_gene_error")
  expect_error(match_samples(values, samples, values[, "a", drop = FALSE]), "\"b\"")
})

test_that("NA passes, but infinite values and negative weights name their location", {
  with_na <- replace(values, 2, NA)
  expect_identical(
    match_samples(with_na, samples, with_na), list(expression = with_na, weight = with_na)
  )
  location <- "gene \"b\" in sample \"s2\""
  for (bad in c(Inf, -Inf)) {
    expect_error(
      match_samples(replace(values, 5, bad), samples), location, class = "FIT_value_error"
    )
  }
  for (bad in c(Inf, -1)) {
    expect_error(match_samples(values, samples, replace(values, 5, bad)), location)
  }
})

test_that("names that differ are an error that shows them, whichever column holds them", {
  sheet <- "sheet-run-column.csv"
  changed <- read.delim(get_input_fixture("counts-hyphen-names.tsv"))
  expect_error(
    recover_counts(changed, sheet), "R-03.*R.01.*check.names", class = "FIT_sample_error"
  )
  for (name in c("counts-one-name-differs.tsv", "counts-bam-names.tsv")) {
    counts <- load_expression_fixture(name)
    expect_error(recover_counts(counts, sheet), "no sample \"R-03\"", class = "FIT_sample_error")
  }
  counts <- load_expression_fixture("counts-zero-padded.csv")
  expect_error(recover_counts(counts, "sheet-numbers.csv"), "\"01\"", class = "FIT_sample_error")
})

test_that("numbers name samples too", {
  ids <- c(20003, 20001, 20002)
  plain <- make_numeric_time_samples()
  tables <- list(cbind(plain, sample = ids), cbind(plain, plant = ids), `rownames<-`(plain, ids))
  for (table in tables) {
    match_names <- function(names) unname(match_samples(`rownames<-`(values, names), table)[[1]])
    expect_equal(match_names(20001:20003), unname(values[c(3, 1, 2), ]))
    for (names in list(c(20001, 20002, 20030), paste0("X", 20001:20003),
                       sprintf("bam/%d.sorted.bam", 20001:20003))) {
      expect_error(match_names(names), "no sample", class = "FIT_sample_error")
    }
  }
  numbered <- match_samples(`rownames<-`(values, 1:3), cbind(plain, sample = c(3, 1, 2)))
  expect_equal(rownames(numbered$expression), c("3", "1", "2"))
})

test_that("a column with the data's names maps them, and other text does not count as names", {
  files <- `rownames<-`(values, c("x", "y", "z"))
  mapped <- match_samples(files, cbind(samples, file = c("z", "x", "y")))
  expect_equal(mapped$expression, files[c(3, 1, 2), ])
  unnamed_samples <- data.frame(
    time = sprintf("2024-06-1%d 10:00", 1:3), age = 1, genotype = c("a", "b", "c"), note = "wet"
  )
  expect_equal(suppressMessages(match_samples(files, unnamed_samples))$expression, files)
})

test_that("a sample that a genes x samples table lacks is named", {
  expect_error(match_samples(t(values[1:2, ]), samples), "no sample \"s3\"")
})

test_that("counts and TPM are an error unless `any.scale` accepts them", {
  for (linear in list(round(2^(2 * values)), 2^(2 * values))) {
    expect_error(match_samples(linear, samples), "convert.counts", class = "FIT_scale_error")
    accepted <- convert.expression(convert.expression(linear, any.scale = TRUE), "b")
    expect_equal(match_samples(accepted, samples)$expression, linear[, "b", drop = FALSE])
  }
  expect_no_error(match_samples(values + 1000, samples))
  expect_no_error(match_samples(replace(values, 1, 1e6), samples))
})

test_that("samples that the table does not list are counted", {
  expect_message(
    match_samples(values, samples[2, ]), "2 samples .*\"s1\", \"s3\"", class = "FIT_sample_message"
  )
})
