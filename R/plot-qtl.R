#' @rdname map.qtl
#' @param x,gene The result, and a gene's name or row in it.
#' @param type `"map"` draws all genes against their markers, with cis QTL on the diagonal if
#'   `positions` were given. `"scan"` draws a gene's LOD scores, with dashed lines at a genome-wide
#'   p-value of 0.05. `"alleles"` draws its time course by allele dose.
#' @param fdr The highest false discovery rate on the map.
#' @inheritParams plot.FIT_model
#' @concept Manhattan plot
#' @export
plot.FIT_qtl <- function(x, gene = NULL, type = if (is.null(gene)) "map" else "scan", ...,
                         fdr = 0.05, night = c(18, 6)) {
  check_dots_empty(...)
  context <- get_qtl_context(x)
  if (check_choice(type, "type", c("map", "scan", "alleles")) == "map") {
    return(plot_qtl_map(select_significant_qtl(x, fdr), context))
  }
  if (length(gene) != 1) abort_invalid_argument(gene, "gene", "one gene's name or row")
  row <- x[match(resolve_genes(gene, x$gene), x$gene), ]
  check_plot_data(row[!is.na(row$marker), ], "the gene could not be mapped")
  plot <- if (type == "scan") plot_qtl_scan(row, context) else plot_qtl_alleles(row, context, night)
  plot + ggplot2::labs(title = row$gene, subtitle = sprintf(
    "Best marker: %s (%s); genome-wide p = %.2g, FDR = %.2g", row$marker, row$terms, row$p.value,
    row$fdr
  ))
}

qtl_term_colours <- stats::setNames(c("#0072B2", "#009E73", "#CC79A7", "#D55E00"), qtl_terms)

qtl_term_shapes <- stats::setNames(c(16, 17, 15, 18), qtl_terms)

# Lays the chromosomes end to end. The result has each marker's `x`, by name; the `chromosomes`,
# with their `start`, `end` and the `offset` of a position; the `borders` between them; and
# `has_map`. `genes` has further positions that must fit.
lay_out_genome <- function(context, genes = NULL) {
  map <- context$map
  markers <- colnames(context$markers)
  if (is.null(map)) map <- data.frame(chromosome = "", position = seq_along(markers))
  points <- stats::na.omit(rbind(map[c("chromosome", "position")], genes))
  positions <- split(points$position, as_factor_in_order(points$chromosome))
  firsts <- vapply(positions, min, 0)
  spans <- vapply(positions, max, 0) - firsts
  widths <- spans + max(sum(spans) / 100, 1e-6)
  ends <- cumsum(widths)
  chromosomes <- data.frame(
    name = names(positions), start = ends - widths, end = ends,
    offset = ends - (widths + spans) / 2 - firsts
  )
  genome <- list(
    chromosomes = chromosomes, borders = chromosomes$start[-1], has_map = !is.null(context$map)
  )
  c(genome, list(x = stats::setNames(to_genome_position(genome, map), markers)))
}

to_genome_position <- function(genome, table) {
  table$position + genome$chromosomes$offset[match(table$chromosome, genome$chromosomes$name)]
}

# `scale` is ggplot2's continuous scale of x or y.
scale_genome <- function(scale, genome, title) {
  if (!genome$has_map) return(scale("Marker, in the order of the table"))
  chromosomes <- genome$chromosomes
  scale(
    title, breaks = (chromosomes$start + chromosomes$end) / 2, labels = chromosomes$name,
    limits = c(0, max(chromosomes$end)), expand = c(0, 0),
    guide = ggplot2::guide_axis(check.overlap = TRUE)
  )
}

make_genome_layers <- function(genome, title) {
  list(
    ggplot2::geom_vline(xintercept = genome$borders, colour = "grey85", linewidth = 0.3),
    scale_genome(ggplot2::scale_x_continuous, genome, title), theme_fit(),
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
  )
}

plot_qtl_map <- function(qtl, context) {
  data <- check_plot_data(as.data.frame(qtl), "no gene has a QTL at this false discovery rate")
  has_positions <- any(!is.na(data[["gene.position"]]))
  genes <- if (has_positions) {
    data.frame(chromosome = data$gene.chromosome, position = data$gene.position)
  }
  genome <- lay_out_genome(context, genes)
  data[c("x", "xmin", "xmax")] <- lapply(data[c("marker", "left", "right")], function(markers) {
    unname(genome$x[markers])
  })
  data$y <- if (has_positions) to_genome_position(genome, genes) else order(order(data$x))
  data$term <- factor(data$term, qtl_terms)
  data <- data[!is.na(data$y), ]
  point_size <- if (nrow(data) > 500) 0.8 else 1.6
  y_layers <- if (has_positions) {
    list(
      ggplot2::geom_hline(yintercept = genome$borders, colour = "grey85", linewidth = 0.3),
      scale_genome(ggplot2::scale_y_continuous, genome, "Chromosome of the gene")
    )
  } else {
    ggplot2::scale_y_continuous("Genes, by their marker", breaks = compute_integer_breaks)
  }
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$y, colour = .data$term)) +
    make_genome_layers(genome, "Chromosome of the marker") +
    y_layers +
    ggplot2::geom_linerange(ggplot2::aes(xmin = .data$xmin, xmax = .data$xmax), alpha = 0.35) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$term), size = point_size) +
    ggplot2::scale_colour_manual("Main term", values = qtl_term_colours) +
    ggplot2::scale_shape_manual("Main term", values = qtl_term_shapes) +
    ggplot2::labs(title = cli::pluralize("QTL of {nrow(data)} gene{?s}")) +
    ggplot2::theme(panel.grid.major.y = ggplot2::element_blank())
}

plot_qtl_scan <- function(row, context) {
  profiles <- scan_genes(context, row$gene, resolve_thread_count(NULL), 0.05)$profiles
  genome <- lay_out_genome(context)
  data <- vctrs::vec_rbind(!!!lapply(profiles, function(profile) {
    data.frame(
      x = unname(genome$x), lod = profile$lod, threshold = profile$threshold,
      term = factor(qtl_terms[profile$term], qtl_terms),
      chromosome = if (genome$has_map) context$map$chromosome else ""
    )
  }))
  terms <- data[!duplicated(data$term), ]
  is_joined <- stats::ave(data$x, data$chromosome, data$term, FUN = length) > 1
  support <- data.frame(
    xmin = genome$x[[row$left]], xmax = genome$x[[row$right]], term = factor(row$term, qtl_terms)
  )
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$lod, colour = .data$term)) +
    ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$xmin, xmax = .data$xmax, ymin = -Inf, ymax = Inf), support,
      fill = "grey80", inherit.aes = FALSE
    ) +
    make_genome_layers(genome, "Chromosome") +
    ggplot2::geom_hline(ggplot2::aes(yintercept = .data$threshold), terms, linetype = "dashed") +
    ggplot2::geom_line(ggplot2::aes(group = .data$chromosome), data[is_joined, ]) +
    ggplot2::geom_point(data = data[!is_joined, ], size = 0.8) +
    ggplot2::facet_grid(term ~ .) +
    ggplot2::scale_colour_manual(values = qtl_term_colours, guide = "none") +
    ggplot2::scale_y_continuous("LOD score", limits = c(0, NA), n.breaks = 4)
}

# With more backgrounds, their panels would be too flat to read.
max_allele_panel_count <- 4

plot_qtl_alleles <- function(row, context, night) {
  check_night(night)
  data <- context$data
  model <- attach_qtl(context$models[row$gene], row$marker, context, threads = 1)[[1]]
  doses <- unname(model$qtl.doses[context$design$lines][context$design$line_indices])
  limits <- range(doses)
  predict_dose <- function(dose) {
    attr(model, "qtl.doses")[] <- dose
    c(predict_training_samples(list(model), data, threads = 1))
  }
  legible <- select_legible_samples(data$attribute, data$weather)
  rows <- legible$rows
  axis <- lay_out_time_axis(shift_to_weather_zone(data$attribute, data$weather)[rows, ])
  has_panels <- nlevels(axis$samples$genotype) %in% 2:max_allele_panel_count
  axis$samples$panel <- if (has_panels) paste("type", axis$samples$genotype) else ""
  observed <- data.frame(axis$samples, y = data$expression[rows, row$gene], dose = doses[rows])
  predicted <- data.frame(
    axis$samples, y = c(vapply(limits, predict_dose, doses)[rows, ]),
    dose = rep(limits, each = length(rows)), row.names = NULL
  )
  predicted <- stats::aggregate(y ~ x + run + dose + panel, predicted, mean)
  ggplot2::ggplot(observed, ggplot2::aes(.data$x, .data$y, colour = .data$dose)) +
    make_time_axis_layers(axis, night) +
    ggplot2::geom_point(size = 0.9, alpha = 0.6, na.rm = TRUE) +
    ggplot2::geom_line(ggplot2::aes(group = paste(.data$run, .data$dose)), predicted) +
    (if (has_panels) ggplot2::facet_grid(panel ~ .)) +
    ggplot2::scale_colour_gradientn(
      "Allele dose", colours = unname(plot_colours[c("blue", "grey", "red")]), guide = "legend",
      breaks = unique(c(limits[1], intersect(mean(limits), doses), limits[2]))
    ) +
    ggplot2::labs(y = "Expression", caption = legible$caption) +
    theme_fit() +
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
}
