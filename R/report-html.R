# Elements of the report's page. htmltools escapes all text.

read_asset <- function(path) htmltools::HTML(paste(read_lines(path), collapse = "\n"))

# Data frames become objects of columns. No "<" is left to end the element or to start a comment.
embed_json <- function(id, value) {
  json <- jsonlite::toJSON(
    value, dataframe = "columns", rownames = FALSE, na = "null", null = "null", digits = I(6)
  )
  htmltools::tags$script(
    type = "application/json", id = id, htmltools::HTML(gsub("<", "\\u003c", json, fixed = TRUE))
  )
}

# A ggplot as an embedded PNG. Sizes are in inches.
render_figure <- function(plot, caption, height, width = 8) {
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path))
  ggplot2::ggsave(path, plot, width = width, height = height, dpi = 170)
  tags <- htmltools::tags
  source <- paste0("data:image/png;base64,", encode_base64(read_bytes(path)))
  tags$figure(
    tags$div(class = "scroll", tags$img(src = source, alt = plot$labels[["title"]])),
    tags$figcaption(caption)
  )
}

render_table <- function(table) {
  tags <- htmltools::tags
  rows <- .mapply(function(...) tags$tr(lapply(c(...), tags$td)), unname(as.list(table)), NULL)
  tags$div(class = "scroll", tags$table(
    tags$thead(tags$tr(lapply(names(table), tags$th))), tags$tbody(rows)
  ))
}

# `render(result, ...)`, or the reason why there is no result or figure. NULL if `result` is.
render_analysis <- function(result, render, ...) {
  content <- if (is_result(result)) try_analysis(render(result, ...)) else result
  if (is.null(content)) return(NULL)
  render_note <- function(text) htmltools::tags$p(class = "note", cli::ansi_strip(text))
  if (!is_result(content)) return(render_note(paste("Not available.", conditionMessage(content))))
  list(lapply(sprintf("Warning: %s", attr(result, "warnings")), render_note), content)
}

format_count <- function(counts) format(counts, big.mark = ",", trim = TRUE, scientific = FALSE)

encode_base64 <- function(bytes) gsub("\n", "", jsonlite::base64_enc(bytes), fixed = TRUE)
