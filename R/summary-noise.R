# What the models leave unexplained in their training `data`, which is from get_training_data().

# Samples x genes: the residuals about `fitted`, times the square roots of their weights.
compute_weighted_residuals <- function(data, fitted) {
  genes <- colnames(fitted)
  residuals <- data$expression[, genes, drop = FALSE] - fitted
  if (is.null(data$weight)) return(residuals)
  weight <- data$weight[, genes, drop = FALSE]
  replace(residuals * sqrt(weight), which(weight == 0), NA)
}

# Samples of `data` x latent factors.
select_latent_factors <- function(models, data) {
  factors <- get_training_attribute(models)$latent_factors
  if (is.null(factors)) return(matrix(0, length(data$study_rows), 0))
  factors[data$study_rows, , drop = FALSE]
}
