genes <- c("g1", "g2", "g3")

# The pairs as sorted text: "gene | term | name".
format_pairs <- function(annotation, model_genes = genes) {
  pairs <- parse_annotation(annotation, model_genes)
  sort(paste(model_genes[pairs$gene], pairs$term, pairs$name[pairs$term], sep = " | "))
}

write_temp_lines <- function(lines, extension, env = parent.frame()) {
  withr::local_tempfile(lines = lines, fileext = extension, .local_envir = env)
}

named_pairs <- c(
  "g1 | GO:0006412 | translation", "g1 | GO:0016747 | transferase activity, (S)-acyl",
  "g3 | GO:0006412 | translation"
)

test_that("each GO number of a cell is a term, with its name", {
  formats <- list(
    c("Biological Process: %2$s (%1$s)", ", "), c("%2$s [%1$s]", "; "), c("%s~%s", ","),
    c("%s - %s", ", "), c("%s^molecular_function^%s", "`")
  )
  for (format in formats) {
    entries <- sprintf(
      format[1], c("GO:0006412", "GO:0016747"), c("translation", "transferase activity, (S)-acyl")
    )
    table <- data.frame(
      gene = genes, symbol = c("A", "-", "C"), description = "A protein",
      go = c(paste(entries, collapse = format[2]), "-", entries[1])
    )
    expect_equal(format_pairs(table), named_pairs)
  }
})

test_that("GO numbers without names have none", {
  for (cell in c("GO:1,GO:2", "P:GO:1; C:GO:2", "GO:1(InterPro)|GO:2(PANTHER)", "GO:1 GO:2")) {
    expect_equal(
      format_pairs(data.frame(gene = " g2", go = cell)), c("g2 | GO:1 | NA", "g2 | GO:2 | NA")
    )
  }
})

test_that("a term's name may have its own column, and genes may be numbers", {
  table <- data.frame(entrez = c(1e5, 7), go_id = "GO:0006412", name_1006 = "translation")
  expect_equal(
    format_pairs(table, c("100000", "7")), paste(c("100000", "7"), "| GO:0006412 | translation")
  )
})

test_that("sets that share a GO number stay distinct", {
  expect_equal(
    format_pairs(list("GO:1 up" = "g1", "GO:1 down" = "g2")),
    c("g1 | GO:1 up | NA", "g2 | GO:1 down | NA")
  )
})

test_that("a GMT file has a set on each line", {
  lines <- c("HEAT\t\"heat, acute\"\tg1\tg2\t\t", "", "COLD\thttp://a.example\tg3", "EMPTY\tna")
  expected <- data.frame(
    gene = genes, term = c("HEAT", "HEAT", "COLD"), name = c("heat, acute", "heat, acute", NA)
  )
  path <- write_temp_lines(paste0(lines, "\r"), ".GMT")
  expect_equal(load.annotation(path), expected)
  expect_equal(format_pairs(path), format_pairs(expected))
  compressed <- withr::local_tempfile(fileext = ".gmt.gz")
  with_connection(gzfile(compressed, "w"), function(connection) writeLines(lines, connection))
  expect_equal(load.annotation(compressed), expected)
  expect_error(
    load.annotation(write_temp_lines(c(lines, "WET,na,g1"), ".gmt")), "Line 5",
    class = "FIT_file_error"
  )
})

test_that("a table of text is read with or without a header", {
  rows <- c(
    "g1\ttranslation (GO:0006412), transferase activity, (S)-acyl (GO:0016747)", "g2\t-",
    "g3\ttranslation (GO:0006412)"
  )
  expect_equal(format_pairs(write_temp_lines(c("gene\tgo", rows), ".tsv")), named_pairs)
  expect_equal(format_pairs(write_temp_lines(rows, ".tsv")), named_pairs)
})
