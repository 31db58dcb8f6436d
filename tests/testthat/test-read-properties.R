# A random table, written in an ordinary way, gives its values or a classed error.

# `values` with 0 to 4 decimals and perhaps blank cells, and their `text`.
draw_values <- function(row_count, blank_rate) {
  columns <- replicate(sample(2:4, 1), simplify = FALSE, {
    x <- stats::runif(row_count, sample_one(0, -0.2), 1) * sample_one(9, 40, 900, 2000)
    text <- sprintf("%.*f", sample(0:4, 1), x)
    if (sample_one(TRUE, FALSE)) text <- as.character(as.numeric(text))
    replace(text, stats::runif(row_count) < blank_rate, "")
  })
  text <- do.call(cbind, columns)
  text[rowSums(text != "") == 0 | seq_len(row_count) %in% c(2, row_count), ] <- "1"
  colnames(text) <- c("Temp", "RH", "Light", "Rainfall")[seq_along(columns)]
  list(text = text, values = array(as.numeric(text), dim(text), dimnames(text)))
}

# Writes the columns `keys` and `text` with a header, in a random style.
write_random_table <- function(keys, text, env) {
  style <- sample_one(",", ";", "\t", "|", " ", "left", "right", "excel")
  if (!style %in% c(",", "excel") && sample(3, 1) == 1) text[] <- chartr(".", ",", text)
  cells <- cbind(keys, text)
  cells <- rbind(colnames(cells), cells)
  title <- sample_one(
    NULL, NULL, "North field", c("Trial 7, plot 2; 2024", ""), c("site\tnorth", "tav = 15.0\t(oC)")
  )
  comment <- sample_one(NULL, "# checked, twice; by 2 people", "!2024 1 2 3", "# a\tb\tc\td\te")
  position <- sample(0:nrow(cells), 1)
  if (style == "excel") {
    pad <- function(lines) cbind(as.character(lines), matrix("", length(lines), ncol(cells) - 1))
    order <- append(seq_len(nrow(cells)), nrow(cells) + seq_along(comment), position)
    return(local_workbook(rbind(pad(title), rbind(cells, pad(comment))[order, ]), env))
  }
  if (style %in% c("left", "right")) cells <- apply(cells, 2, format, justify = style)
  sep <- if (nchar(style) > 1) strrep(" ", sample(3, 1)) else style
  lines <- append(apply(cells, 1, paste, collapse = sep), comment, position)
  local_text_file(c(title, lines), sample_one("\n", "\r\n"), env)
}

# `load_random_table` returns whether the values are the table's.
expect_same_values_or_error <- function(load_random_table) {
  seeds <- seq_len(3 * as.integer(Sys.getenv("FIT_TEST_SEEDS", "20")))
  is_same <- vapply(seeds, function(seed) {
    withr::local_seed(seed)
    tryCatch(suppressMessages(load_random_table()), FIT_error = function(error) NA)
  }, NA)
  expect_identical(seeds[is_same %in% FALSE], integer())
  expect_gte(mean(!is.na(is_same)), 0.85)
}

test_that("random weather keeps its times and values", {
  expect_same_values_or_error(function() {
    row_count <- sample_one(3, 12, 250)
    table <- draw_values(row_count, sample_one(0, 0.2))
    time <- to_epoch_minutes("2024-06-13") + 60 * seq_len(row_count)
    keys <- cbind(Date = format(as_date_time(time), "%F"), Time = format(as_date_time(time), "%R"))
    if (sample_one(TRUE, FALSE)) keys <- cbind(No = sample_one(0, 99) + seq_len(row_count), keys)
    path <- write_random_table(keys, table$text, environment())
    data <- load.weather(path, max.gap = 0, missing = NA)$data
    isTRUE(all.equal(as.matrix(data), cbind(table$values, time)))
  })
})

test_that("random expression keeps its names and values", {
  expect_same_values_or_error(function() {
    row_count <- sample_one(3, 12, 250)
    table <- draw_values(row_count, sample_one(0, 0.2))
    rownames(table$values) <- paste0("g", seq_len(row_count))
    path <- write_random_table(cbind(gene = rownames(table$values)), table$text, environment())
    isTRUE(all.equal(load.expression(path, missing = NA)$rawdata, t(table$values)))
  })
})

test_that("random sample tables keep their times and values", {
  expect_same_values_or_error(function() {
    row_count <- sample_one(3, 12)
    table <- draw_values(row_count, sample_one(0, 0.2))
    time <- to_epoch_minutes("2024-06-13") + sample(1e5, row_count)
    keys <- cbind(
      sample = paste0("s", seq_len(row_count)), time = format(as_date_time(time), "%FT%R"), age = 30
    )
    data <- load.attribute(write_random_table(keys, table$text, environment()))$data
    values <- Map(as_numbers, data[intersect(names(data), colnames(table$values))], "value")
    isTRUE(all.equal(cbind(time = data$time, do.call(cbind, values)), cbind(time, table$values)))
  })
})
