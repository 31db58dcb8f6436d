# The report's page: its sections, its data as JSON, and the scripts that show that data.

# The page as one string. `results` is from run_report_analyses().
render_report <- function(results, title, night, threads) {
  tags <- htmltools::tags
  genes <- tabulate_report_genes(results)
  terms <- tabulate_report_terms(results$enrichment)
  sections <- Filter(Negate(is.null), list(
    Design = render_design(results), Genes = render_genes(results, genes),
    Programmes = render_analysis(results$programmes, render_programmes, night),
    Enrichment = render_analysis(results$enrichment, render_enrichment),
    Checks = render_checks(results), Methods = render_methods(results)
  ))
  ids <- tolower(names(sections))
  envs <- intersect(results$data$recipe$envs, c(genes$env, genes[["second.env"]]))
  page <- tags$html(
    lang = "en",
    tags$head(
      tags$meta(charset = "utf-8"),
      tags$meta(name = "viewport", content = "width=device-width, initial-scale=1"),
      tags$meta(`http-equiv` = "Content-Security-Policy", content = content_security_policy),
      tags$title(title), tags$link(rel = "icon", href = "data:,"),
      tags$style(read_asset(system.file("report", "report.css", package = "FIT")))
    ),
    tags$body(
      tags$header(tags$h1(title), tags$p(class = "lead", describe_discoveries(results$table))),
      tags$nav(unname(Map(tags$a, href = paste0("#", ids), names(sections)))),
      tags$main(unname(Map(
        function(id, heading, content) tags$section(id = id, tags$h2(heading), content),
        ids, names(sections), sections
      ))),
      render_gene_dialog(),
      embed_json("gene-data", genes[intersect(page_gene_columns, names(genes))]),
      embed_json("term-data", terms),
      embed_json(
        "time-course-data", encode_time_courses(results$models, results$data, envs, night, threads)
      ),
      embed_json("workbook-data", jsonlite::unbox(encode_base64(build_workbook(genes, terms)))),
      lapply(list_script_paths(), function(path) tags$script(read_asset(path)))
    )
  )
  paste0("<!DOCTYPE html>\n", htmltools::doRenderTags(page, indent = FALSE), "\n")
}

# The page may load nothing but its own content.
content_security_policy <- paste(
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)

# The columns of tabulate_report_genes() that the script shows.
page_gene_columns <- c(
  "gene", "symbol", "description", "env", "second.env", "p.value", "fdr", "effect", "effect.lower",
  "effect.upper", "threshold", "threshold.status", "programme", "sentence"
)

# jQuery and DataTables, as the package DT bundles them, and then the report's own script.
list_script_paths <- function() {
  dependencies <- DT::datatable(data.frame(x = 0))$dependencies
  dependency_names <- vapply(dependencies, `[[`, "", "name")
  paths <- lapply(dependencies[match(c("jquery", "dt-core"), dependency_names)], function(x) {
    path <- file.path(x[["src"]][["file"]], x[["script"]])
    if (is.null(x[["package"]])) path else system.file(path, package = x[["package"]])
  })
  c(unlist(paths), system.file("report", c("time-course.js", "report.js"), package = "FIT"))
}
