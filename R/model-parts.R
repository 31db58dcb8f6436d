# Models that predict a part of another model.

# The model with no intercept and only `terms`, so that it predicts their contribution.
keep_terms <- function(model, terms) {
  is_included <- get_coef_terms(names(model@coefs)) %in% terms
  model@coefs[!is_included] <- 0
  model@calibration <- numeric()
  model@limits[, "expression"] <- unbounded_limits[, "expression"]
  model
}
