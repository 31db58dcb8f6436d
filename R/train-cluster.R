#' Cluster co-expressed genes by affinity propagation
#'
#' Finds clusters of correlated genes, their number, and an exemplar of each (Frey and Dueck 2007).
#' The settings are apcluster's: a damping of 0.9, and up to 1,000 iterations, of which the last 100
#' must agree. Nothing is random. A missing value counts as the gene's mean.
#'
#' With `make.recipe(init = "cluster")`, only exemplars search the grid, as in Iwayama et al.
#' (2017). They are those of `absolute = TRUE`, on the residuals after age, genotype and clock. Each
#' gene starts from its exemplar's best point, and from the opposite gate and side. That saves
#' little time, except on very fine grids.
#'
#' @param expression Log expression, samples x genes (see [convert.expression()]), or a study.
#' @param quantile The quantile of the correlations that is each gene's preference for being an
#'   exemplar. A higher one gives more clusters.
#' @param absolute Whether genes with opposite profiles are alike.
#' @param max.genes The number of most variable genes that can be exemplars, up to 50,000. The rest
#'   join the nearest. Time and memory grow with its square: 6 bytes for each pair, or 2.4 GB by
#'   default.
#' @inheritParams train
#' @returns A data frame with a row for each `gene`: its `cluster`, numbered from the largest, its
#'   `exemplar`, and its `correlation` with that. They are `NA` for a constant gene.
#' @concept co-expression modules
#' @examples
#' cluster.genes(example.data()$expression)
#' @export
cluster.genes <- function(expression, quantile = 0.5, absolute = FALSE, max.genes = 20000,
                          threads = NULL, verbose = TRUE) {
  settings <- list(
    quantile = check_number(quantile, "quantile", min = 0, max = 1),
    absolute = check_flag(absolute, "absolute"),
    max_genes = check_number(max.genes, "max.genes", min = 2, max = 50000, whole = TRUE),
    threads = resolve_thread_count(threads)
  )
  progress_label <- if (check_flag(verbose, "verbose")) "Clustering"
  if (is_study(expression)) expression <- get_study_expression(expression)
  values <- convert.expression(expression)$rawdata
  genes <- colnames(values)
  check_gene_names(genes, "expression")
  check_finite_values(values, "expression", -.Machine$double.xmax)
  check_clustering_memory(values, max.genes, settings$threads)

  centred <- centre_and_impute(values)
  norms <- sqrt(colSums(centred * centred))
  varying <- which(norms > 0 & norms < Inf)
  # The engine chooses the exemplars among the first `max.genes`, so those vary most.
  varying <- varying[order(rank(-norms[varying], ties.method = "first") > max.genes)]
  profiles <- centred[, varying, drop = FALSE] / rep(norms[varying], each = nrow(values))
  exemplars <- find_exemplars(profiles, settings, progress_label)
  clusters <- list(
    cluster = match(exemplars, order(-tabulate(exemplars))), exemplar = genes[varying][exemplars],
    correlation = unname(colSums(profiles * profiles[, exemplars, drop = FALSE]))
  )
  data.frame(gene = genes, lapply(clusters, `[`, match(seq_along(genes), varying)))
}

centre_and_impute <- function(values) {
  centred <- centre_columns(values)
  if (anyNA(centred)) replace(centred, is.na(centred), 0) else centred
}

# The index of each column's exemplar.
find_exemplars <- function(profiles, settings, progress_label) {
  if (ncol(profiles) < 2) return(seq_len(ncol(profiles)))
  job <- start_clustering(c(settings, list(profiles = profiles, sample_count = nrow(profiles))))
  result <- wait_for_job(job, progress_label)
  if (!result$converged) {
    warn("cluster", "Affinity propagation did not converge in 1,000 iterations. The exemplars are
                     those of the last iteration.")
  }
  result$exemplar
}

# The initial values of `init = "cluster"`: for each gene, its exemplar's best grid point for each
# factor. A gene whose exemplar has none gets none. `data` is from prepare_training_data().
compute_cluster_initial_values <- function(data, config) {
  clusters <- cluster.genes(
    compute_covariate_residuals(data), absolute = TRUE, threads = config$threads,
    verbose = config$verbose
  )
  exemplars <- unique(stats::na.omit(clusters$exemplar))
  if (length(exemplars) == 0) return(NULL)
  config <- set_stages(config, make_stages("gridsearch", data$recipe))
  models <- as_flat_model_list(run_stages(subset_genes(data, exemplars), config))
  models <- models[get_statuses(models) == "trained"]
  if (length(models) == 0) return(NULL)
  exemplar_values <- extract_initial_values(models)
  indices <- split(seq_along(models), exemplar_values$gene)[clusters$exemplar]
  initial_values <- subset_initial_values(exemplar_values, unlist(indices, use.names = FALSE))
  replace(initial_values, "gene", list(rep(clusters$gene, lengths(indices))))
}

# Each gene's residuals after age, genotype and clock, which are what a response has to explain.
compute_covariate_residuals <- function(data) {
  values <- select_included_rows(data$expression, data)
  if (!is.null(data$weight)) {
    weight <- select_included_rows(data$weight, data)
    values[is.na(weight) | weight == 0] <- NA
  }
  samples <- data$arrays$samples
  angle <- 2 * pi * samples$minute_of_day / minutes_per_day
  clock <- cbind(1, cos(angle), sin(angle))
  covariates <- cbind(clock, samples$age * clock, samples$genotype_indicators)
  qr.resid(qr(covariates), centre_and_impute(values))
}
