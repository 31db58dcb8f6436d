# The noise that all genes share, which the posterior takes from the test of weather.

# The `training` attribute of models of the prepared `data`, without their study.
summarise_pooled_state <- function(data) {
  noise <- extract_pooled_noise(data$pooled_state)
  list(
    latent_factors = get_latent_factors(data),
    pooled_noise = list(noise = noise, samples = identify_samples(data))
  )
}

# The engine's `PooledNoise`. It is empty if `pooled_state` is NULL.
extract_pooled_noise <- function(pooled_state) {
  names <- c("latent_factors", "sample_weights", "variance_priors")
  sapply(names, function(name) as.double(pooled_state[["test"]][[name]]), simplify = FALSE)
}

# The attributes and the names of the included samples of the prepared `data`, in their order.
identify_samples <- function(data) {
  list(data$sample_keys[data$is_included], rownames(data$expression)[data$is_included])
}
