#' Predict any line from its markers
#'
#' Adds to each gene's model the effects of its QTL's `terms`. The models then predict by the sample
#' table's column of lines, for any line with markers, sampled or not. Samples without that column
#' count as an average line of their `type`. `vignette("qtl")` has an example.
#'
#' `sigma` falls by the variance that the effects explain, and [prediction.intervals()] add that of
#' their estimates. A model gains these fields, which [write.models()] saves:
#' * `qtl.marker`: the `marker`, and the column `by` that names the lines.
#' * `qtl.doses`: each line's allele dose.
#' * `qtl.baseline`: the regression of the dose on `type` in training. Effects are relative to it.
#' * `qtl.effects`: the `estimate` for the level, the age, the clock's cosine and sine and the
#'   response, their `mean`, `min` and `max` in training, and the estimates' covariances.
#' * `qtl.offsets`: the effects of `type` on those terms that the model lacked, at the baseline.
#'
#' @param models The models that were mapped, or others of the same study. An effect on the weather
#'   response needs a model with the same response.
#' @param qtl The result of [map.qtl()], or some of its rows.
#' @param ... Not used.
#' @param fdr Genes above this false discovery rate get no QTL.
#' @param markers The [genotypes][convert.markers] of further lines, coded as those that were
#'   mapped.
#' @inheritParams predict
#' @returns The models, in the same order.
#' @concept genomic prediction
#' @export
add.qtl <- function(models, qtl, ..., fdr = 0.05, markers = NULL, threads = NULL) {
  check_dots_empty(...)
  threads <- resolve_thread_count(threads)
  context <- get_qtl_context(qtl)
  flat_models <- as_flat_model_list(models)
  layout <- detect_layout(models, flat_models)
  genes <- get_slot_vector(flat_models, "gene")
  if (any(has_qtl(flat_models))) {
    abort("model", "These models have their QTL already. Add the QTL to those of {.fn train}.")
  }
  if (!any(genes %in% names(context$models))) {
    abort("gene", "{.arg qtl} has none of the models' genes, {format_values(genes)}.")
  }
  qtl <- select_significant_qtl(qtl, fdr)
  indices <- which(genes %in% qtl$gene & get_statuses(flat_models) == "trained")
  peaks <- qtl$marker[match(genes[indices], qtl$gene)]
  if (!is.null(markers)) {
    context$markers <- add_marker_lines(context$markers, markers, peaks, threads)
  }
  if (length(indices)) {
    flat_models[indices] <- attach_qtl(flat_models[indices], peaks, context, threads)
  }
  new_model_list(apply_layout(flat_models, layout), get_training_attribute(models))
}

# `models` with the QTL at their `peaks`, and with the `sigma` that remains.
attach_qtl <- function(models, peaks, context, threads) {
  design <- context$design
  if (length(group_models(c(models, context$models[1]), "type.levels")) > 1) {
    abort("model", "The models have other genotypes than those that were mapped.")
  }
  samples <- get_gene_samples(models, context$data, threads)
  line_indices <- match(design$lines, rownames(context$markers))[design$line_indices]
  lapply(seq_along(models), function(index) {
    model <- models[[index]]
    response <- samples$responses[, index]
    residuals <- samples$residuals[, index]
    weights <- if (is.null(samples$weights)) rep(1, length(residuals)) else samples$weights[, index]
    doses <- context$markers[, peaks[index]]
    qtl <- list(
      qtl.marker = c(marker = peaks[index], by = context$by), qtl.doses = doses,
      qtl.baseline = fit_coefficients(design$genotypes, doses[line_indices], 1),
      qtl.effects = make_qtl_effects(model, context, response),
      qtl.offsets = matrix(0, ncol(design$genotypes), length(qtl_columns))
    )
    compute_remainder <- function(qtl) {
      residuals - evaluate_qtl(qtl, line_indices, design$genotypes, design$columns, response)
    }
    columns <- centre_qtl_columns(qtl$qtl.effects, design$columns, response)
    # Every model has a level for each genotype, but it may have one rhythm or slope for all.
    columns[, qtl_columns == "level"] <- 0
    products <- design$genotypes[, row(qtl$qtl.offsets)] * columns[, col(qtl$qtl.offsets)]
    qtl$qtl.offsets[] <- fit_coefficients(products, compute_remainder(qtl), weights)
    model@sigma <- reduce_sigma(model@sigma, residuals, compute_remainder(qtl), weights)
    set_qtl_fields(model, qtl)
  })
}

# Weighted least squares over the complete samples. A coefficient that is not determined is 0.
fit_coefficients <- function(x, y, weights) {
  weights <- rep_len(weights, length(y))
  rows <- which(is.finite(y) & weights > 0)
  coefficients <- stats::lm.wfit(x[rows, , drop = FALSE], y[rows], weights[rows])$coefficients
  unname(replace(coefficients, is.na(coefficients), 0))
}

# The field `qtl.effects`. `response` is the model's at the training samples.
make_qtl_effects <- function(model, context, response) {
  gene <- model@gene
  pair <- list(model, context$models[[gene]])
  is_same_response <- length(group_models(pair, c("params", "response.type"))) == 1
  is_used <- context$is_selected[qtl_column_terms, gene] & is.finite(context$estimates[, gene]) &
    (is_same_response | qtl_columns != "response")
  columns <- cbind(context$design$columns, response)
  means <- replace(colMeans(columns, na.rm = TRUE), "level", 0)
  covariance <- context$covariances[, , gene]
  covariance[!is_used, ] <- 0
  effects <- rbind(context$estimates[, gene], means, apply(columns, 2, compute_range), covariance)
  effects[, !is_used] <- 0
  `dimnames<-`(effects, list(qtl_effect_rows, qtl_columns))
}

# `sigma` less the variance of `residuals` that is not in their `remainder`.
reduce_sigma <- function(sigma, residuals, remainder, weights) {
  is_used <- which(is.finite(remainder) & weights > 0)
  compute_variance <- function(x) stats::weighted.mean(x[is_used]^2, weights[is_used])
  before <- compute_variance(residuals)
  # `sigma` also holds the error of the model's estimates, which the QTL does not explain.
  explained <- before - compute_variance(remainder)
  proportion <- 1 - explained / max(before, sigma[["typical"]]^2)
  scaled <- c("typical", "unit.weight")
  replace(sigma, scaled, sigma[scaled] * sqrt(min(proportion, 1)))
}

# Two tables of a line's genotypes that differ more often than this are coded differently.
max_discordance <- 0.1

# The imputed doses `known`, with the further lines of `markers`, which must have the `peaks`.
add_marker_lines <- function(known, markers, peaks, threads) {
  markers <- unclass(as_markers(markers, NULL, character()))
  if (!any(colnames(markers) %in% colnames(known))) markers <- t(markers)
  absent <- setdiff(peaks, colnames(markers))
  if (length(absent)) {
    abort("marker", "{.arg markers} lacks {length(absent)} marker{?s} with a QTL:
                     {format_values(absent)}.")
  }
  markers <- markers[, match(colnames(known), colnames(markers)), drop = FALSE]
  is_known <- rownames(markers) %in% rownames(known)
  known_lines <- rownames(markers)[is_known]
  is_different <- abs(markers[known_lines, ] - known[known_lines, ]) > 0.5
  limits <- compute_range(known)
  is_recoded <- isTRUE(mean(is_different, na.rm = TRUE) > max_discordance)
  if (is_recoded || !is_within(markers, limits[1], limits[2])) {
    abort("marker", "{.arg markers} must be coded as the markers that were mapped, whose allele
                     doses are from {limits[1]} to {limits[2]}.")
  }
  impute_markers(rbind(known, markers[!is_known, , drop = FALSE]), threads)
}
