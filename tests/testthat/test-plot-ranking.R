ranking <- structure(class = c("FIT_ranking", "data.frame"), data.frame(
  gene = c("a", "{b}", "c"), env = c("temperature", "wind", "temperature"),
  p.value = c(1e-10, 1e-5, 1e-4),
  effect = c(2, -1, 1), effect.lower = c(1, -3, 0.5), effect.upper = c(3, -0.5, 4),
  threshold = c(25, 1, 20), threshold.lower = c(24, 0, 5), threshold.upper = c(26, 2, 35),
  threshold.status = c("determined", "edge", "undetermined"),
  period = 100, period.lower = 10, period.upper = 1000
))

test_that("the volcano plot has each effect and its interval against the p-value", {
  expect_equal(10^get_layer_data(plot(ranking), "Point")$y, c(10, 5, 4))
  segments <- get_layer_data(plot(ranking), "Linerange")
  expect_equal(c(segments$xmin, segments$xmax), c(ranking$effect.lower, ranking$effect.upper))
  expect_equal(get_layer_data(plot(ranking, n = 1), "TextRepel")$label, c("a", "{b}"))
})

test_that("the volcano plot's labels do not overlap, even for coincident points", {
  crowded <- ranking[rep(1, 5), ]
  crowded$gene <- sprintf("Os01g%07d", 1:5)
  withr::local_pdf(NULL, width = 4, height = 3)
  print(plot(crowded))
  grid::grid.force()
  labels <- grid::grid.get("textrepelgrob", grep = TRUE, global = TRUE)
  # A label's last child is its text, and the others are its outline.
  texts <- Filter(function(grob) identical(grob$gp$col, "#000000FF"), labels)
  expect_setequal(vapply(texts, `[[`, "", "label"), crowded$gene)
  panel <- grid::grid.grep("^panel-1-1", grep = TRUE, viewports = TRUE, vpPath = TRUE)
  grid::seekViewport(panel$name)
  y <- vapply(texts, function(grob) grid::convertY(grob$y, "points", TRUE), 0)
  expect_gt(min(diff(sort(y))), 0.8 * texts[[1]]$gp$fontsize)
})

test_that("the forest plot marks the status of each threshold", {
  segments <- get_layer_data(plot(ranking, "intervals"), "Linerange")
  expect_equal(segments$xmax[1:6], c(ranking$effect.upper, 3, 3, 3))
  expect_equal(
    get_layer_data(plot(ranking, "intervals"), "Text")$label,
    c("25 (24 to 26)", "1 (0 to 2)", "20 (5 to 35)")
  )
  expect_equal(get_layer_data(plot(ranking[-2, ], "intervals"), "Linerange")$xmax[5:6], c(26, 35))
  expect_length(unique(segments$colour[7:9]), 3)
})

test_that("an empty or incomplete ranking gives a classed error", {
  expect_error(plot(ranking[0, ]), class = "FIT_plot_error")
  expect_error(plot(ranking[1:4]), "effect.lower", class = "FIT_column_error")
})
