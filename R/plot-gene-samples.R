# The samples in the plots of one gene.

select_plot_rows <- function(data, samples) {
  rows <- stats::setNames(seq_len(nrow(data)), rownames(data))
  if (is.null(samples)) return(unname(rows))
  selected_rows <- if (is.atomic(samples)) unname(rows[samples])
  if (length(selected_rows) == 0 || anyNA(selected_rows)) {
    abort_invalid_argument(
      samples, "samples", sprintf("some of the %d rows of attribute", nrow(data))
    )
  }
  selected_rows
}

# The samples' positions in the weather of the model's factor, as in its prediction.
align_model_weather <- function(model, attribute, weather) {
  row_shift <- c(model$alignment, NA, NA)[[2]]
  align_samples(attribute, as_weather(weather, model@env), model@env, model@time.step, row_shift)
}

# Colours from Okabe and Ito's palette, and symbols that differ in print too.
genotype_colours <- c("grey15", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
genotype_shapes <- c(1, 2, 0, 5, 3, 4)

# With more samples, the marks are smaller.
max_sparse_sample_count <- 200

# Points that are marked by their `genotype`, if there are few enough genotypes. `points` may have
# an `opacity`, from 0 to 1.
make_sample_layers <- function(points, legend_title, is_dense) {
  genotype_count <- nlevels(points$genotype)
  if (!genotype_count %in% seq(2, length(genotype_shapes))) points$genotype <- factor(" ")
  points$opacity <- (if (is_dense) 0.7 else 1) * if (is.null(points$opacity)) 1 else points$opacity
  make_guide <- function(...) ggplot2::guide_legend(legend_title, order = 1, ...)
  list(
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$genotype, shape = .data$genotype, alpha = .data$opacity), points,
      size = if (is_dense) 0.9 else 1.5, stroke = if (is_dense) 0.35 else 0.5, na.rm = TRUE
    ),
    ggplot2::scale_colour_manual(values = genotype_colours, guide = make_guide()),
    ggplot2::scale_shape_manual(
      values = genotype_shapes, guide = make_guide(override.aes = list(size = 2))
    ),
    ggplot2::scale_alpha_identity()
  )
}
