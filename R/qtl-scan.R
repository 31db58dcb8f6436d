# Runs the engine's genome scan.
#
# A scan's `context` is a list of all that map.qtl() prepared, and its result keeps it:
#   models        a flat list without QTL, named by gene
#   data          from get_training_data()
#   markers, map  the imputed doses of all lines, and their positions or NULL
#   by, design    the column that names the lines, and the result of make_qtl_design()
#   shared_noise, estimates, covariances, is_selected: from scan_genes(), once it has run

# Samples x `models`. Training has given any warning about these samples.
predict_training_samples <- function(models, data, threads) {
  suppressMessages(suppressWarnings(
    prediction.matrix(models, data$attribute, data$weather, threads), classes = "FIT_warning"
  ))
}

# Samples x `genes`: the `residuals` about `models`, their `weights` or NULL, and the `responses`.
get_gene_samples <- function(models, data, threads) {
  data <- subset_genes(data, get_slot_vector(models, "gene"))
  list(
    residuals = data$expression - predict_training_samples(models, data, threads),
    weights = data$weight,
    responses = predict_training_samples(get_response_models(models), data, threads)
  )
}

# The engine's result for `genes`. Its `estimates` (columns x tested genes) and `covariances` are in
# the columns' own units, `is_selected` is terms x tested genes, and `response_sds` is added. With a
# `profile_level` it has the LOD scores of all markers.
scan_genes <- function(context, genes, threads, profile_level = NULL) {
  design <- context$design
  check_qtl_memory(design, ncol(context$markers), length(genes), threads)
  doses <- context$markers[design$lines, , drop = FALSE]
  check_informative_markers(design, doses)
  samples <- get_gene_samples(context$models[genes], context$data, threads)
  columns <- standardise_columns(design$columns)
  responses <- standardise_columns(samples$responses)
  chromosomes <- match(context$map$chromosome, context$map$chromosome)
  result <- wait_for_job(label = "Mapping", start_qtl_scan(c(
    design[c("line_indices", "time_indices", "sample_counts", "covariates")],
    list(
      residuals = samples$residuals, weights = samples$weights, responses = responses$values,
      age = columns$values[, "age"], cosine = columns$values[, "cos"],
      sine = columns$values[, "sin"], markers = doses, chromosomes = chromosomes,
      uses_kinship = ncol(doses) >= min_kinship_marker_count, shared_noise = context$shared_noise,
      profile_level = profile_level, threads = threads
    )
  )))
  result$response_sds <- unname(responses$scales[result$tested])
  label_qtl_effects(result, c(1, columns$scales[-1]), genes[result$tested])
}

# Gives the effects in `result` their dimensions, and undoes the standardisation of the columns.
label_qtl_effects <- function(result, shared_scales, genes) {
  size <- length(qtl_columns)
  scales <- rbind(outer(shared_scales, rep(1, length(genes))), result$response_sds)
  pair_scales <- scales[rep(seq_len(size), size), ] * scales[rep(seq_len(size), each = size), ]
  label <- function(values, ...) array(values, lengths(list(...)), list(...))
  result$estimates <- label(result$estimates / scales, qtl_columns, genes)
  result$covariances <- label(result$covariances / pair_scales, qtl_columns, qtl_columns, genes)
  result$is_selected <- label(result$is_selected, qtl_terms, genes)
  result
}
