markup <- "</script><!-- <img src=x onerror=\"alert(1)\"> &amp; {x} 100%s \u6e29\u5ea6"
study <- make_gene_set_study()
colnames(study$expression)[2] <- "=1+1<b>"
models <- train_gene_set_study(study)
table <- model.table(models)
annotation <- data.frame(
  gene = table$gene, symbol = c("SEPT2", "@SUM(A1)", rep("-", 58)),
  description = c("=HYPERLINK(\"x\")", markup, "A chaperone", rep("A protein", 57)),
  go = rep(c("response to <i>heat (GO:0009408)", "-"), c(12, 48))
)
placebo <- run.placebo.test(models, runs = 1, threads = 1, verbose = FALSE)
path <- write.report(
  models, withr::local_tempfile(fileext = ".html"), annotation, title = markup, placebo = placebo,
  threads = 1, verbose = FALSE
)

read_report <- function(path) paste(read_lines(path), collapse = "\n")

test_that("in a browser, genes can be searched, sorted, opened and downloaded, offline", {
  skip_on_cran()
  downloads <- withr::local_tempdir()
  browser <- local_browser(downloads)
  open_page(browser, path)
  get_texts <- function(selector) get_element_texts(browser, selector)
  click <- function(selector) act_on_element(browser, selector, "click")
  list_genes <- function() get_texts("#gene-table tbody button")
  search_genes <- function(text) {
    act_on_element(browser, "#gene-search", "clear")
    act_on_element(browser, "#gene-search", "value", text = text)
    list_genes()
  }
  expect_equal(get_texts("h1"), markup)
  expect_equal(
    get_texts("h2"), c("Design", "Genes", "Programmes", "Enrichment", "Checks", "Methods")
  )
  expect_length(get_texts("p.note"), 0)
  expect_equal(get_texts("#design p, #design li"), format(summary(study)))
  expect_true(evaluate_script(browser, "[...document.images].every((x) => x.naturalWidth > 0)"))
  expect_equal(get_texts("#term-table tbody td")[2], "response to <i>heat")

  expect_equal(list_genes()[1], table$gene[which.min(table$p.value)])
  click("#gene-table th:nth-child(5)")
  expect_match(list_genes()[1:12], "^cool")
  click("#gene-table th:nth-child(5)")
  expect_match(list_genes()[1:12], "^heat|^=")
  click("[data-programme='1']")
  expect_setequal(list_genes(), with(find.programmes(models)$genes, gene[programme == 1]))
  click("#gene-filter option[value=all]")
  expect_equal(search_genes("null17"), "null17")
  expect_equal(search_genes("sept2"), "heat1")
  expect_equal(search_genes("chaperone"), "heat3")
  expect_equal(search_genes("<img"), "=1+1<b>")
  expect_equal(get_texts("#gene-table tbody td")[3], markup)

  click("#gene-table tbody button")
  expect_equal(get_texts("dialog[open] #gene-description"), markup)
  expect_equal(get_texts("#gene-sentence"), summary(models)[[2]])
  expect_true("Weather: temperature" %in% get_texts("#gene-figure text"))
  y <- evaluate_script(
    browser, "Array.from(document.querySelectorAll('circle'), (x) => x.cy.baseVal.value)"
  )
  expect_lt(cor(y, tapply(study$expression[, 2], study$attribute$data$time, mean)), -0.9999)
  click("dialog button")

  click("#download")
  workbook <- file.path(downloads, "genes.xlsx")
  wait_until(function() file.exists(workbook))
  browser("goog/cdp/execute", cmd = "Emulation.setDeviceMetricsOverride", params = list(
    width = 360, height = 740, deviceScaleFactor = 1, mobile = TRUE
  ))
  expect_equal(evaluate_script(browser, "document.documentElement.scrollWidth"), 360)
  expect_length(browser("se/log", type = "browser"), 0)
  urls <- list_requested_urls(browser, path)
  expect_equal(basename(urls[!startsWith(urls, "data:")]), basename(path))

  skip_if_not_installed("readxl")
  genes <- readxl::read_excel(workbook, "Genes")
  rows <- match(table$gene, genes$Gene)
  expect_equal(genes$Symbol[rows[1:3]], c("SEPT2", "@SUM(A1)", NA))
  expect_equal(genes$Description[rows], annotation$description)
  expect_equal(log(genes$FDR[rows]), log(table$fdr), tolerance = 1e-5)
  expect_equal(genes[["Period (minutes)"]][rows], table$period)
  legend <- readxl::read_excel(workbook, "Legend")
  expect_equal(legend$Column[legend$Sheet == "Genes"], names(genes))
})

test_that("the Methods follow the recipe, and cite only what was used", {
  recipe <- make_fast_recipe(fit = "fit.lrt", gate.open.min = 90)
  recipe$opts$fit.lrt <- list(level = 0.002)
  few <- train(select_study_genes(study, 1:3), recipe, threads = 1, verbose = FALSE)
  page <- read_report(write.report(
    few, withr::local_tempfile(), sample.check = FALSE, placebo = FALSE, programmes = FALSE,
    verbose = FALSE
  ))
  phrases <- c(
    "3 genes in 144 samples", paste("FIT", packageVersion("FIT")), "at least 90 minutes",
    "likelihood-ratio tests at a level of 0.002", "temperature, read every 30 minutes", "btx049"
  )
  for (phrase in phrases) expect_match(page, phrase, fixed = TRUE)
  expect_false(grepl("Dueck|Smyth|lasso|Placebo check", page))
  expect_match(read_report(path), "Frey and Dueck 2007.*Wu and Smyth 2012.*Frey BJ.*Wu D")
})

test_that("an analysis that the data do not allow is replaced by its reason", {
  silent <- table$gene[table$env == "none"][1:3]
  page <- read_report(write.report(
    as_flat_model_list(models[silent]), withr::local_tempfile(), list(set = silent), study = study,
    sample.check = FALSE, placebo = FALSE, verbose = FALSE
  ))
  expect_match(page, "Not available.\\s+No gene responds.*Not available.\\s+No term can be tested")
})

test_that("time courses are pooled to their size limit, within rounds", {
  axis <- lay_out_time_axis(study$attribute$data)
  for (max_count in c(2, 10, 30, 71, 72)) {
    index <- group_axis_samples(axis, max_count)$index
    expect_setequal(index, seq_len(max(index)))
    expect_lte(max(index), max_count)
    expect_false(is.unsorted(index[order(axis$samples$x)]))
    if (max_count >= 30) expect_equal(nrow(unique(cbind(index, axis$samples$segment))), max(index))
  }
})

test_that("invalid arguments are classed errors, and no file is written", {
  path <- withr::local_tempfile()
  expect_error(write.report(models, file.path(path, "a.html")), class = "FIT_file_error")
  expect_error(write.report(models, path, placebo = 3), "placebo", class = "FIT_argument_error")
  expect_error(write.report(models, path, list(a = "b")), class = "FIT_gene_error")
  expect_error(write.report(as_flat_model_list(models), path), class = "FIT_argument_error")
  expect_false(file.exists(path))
})
