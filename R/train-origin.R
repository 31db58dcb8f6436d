# Recovers the recipe and the training data of models from their origin, and refuses other data.

# The slots that are equal in the models of one training call.
training_call_slots <- c(
  "time.step", "type.levels", "input.mean", "input.sd", "recipe", "training.samples",
  "design.fingerprint"
)

# The training data of `models`, as from make_training_data(), with their recipe, their genes and
# only the samples that they used. It comes from the study that they keep, or from the other
# arguments, of which `expression` may be a study. Other data than that of the training is an error.
# `has_response` matters only for models without an origin: it says whose responses need weather.
get_training_data <- function(models, expression = NULL, attribute = NULL, weather = NULL,
                              weight = NULL, has_response = TRUE) {
  if (is.null(expression) && is.null(attribute)) expression <- get_model_study(models)
  check_data_given(is.null(expression) || (!is_study(expression) && is.null(attribute)))
  models <- unname(as_flat_model_list(models))
  if (length(group_models(models, training_call_slots)) > 1) {
    abort("model", "The models come from training calls with different recipes or samples. Pass
                    those of one call at a time.")
  }
  recipe <- get_model_recipe(models[[1]])
  has_origin <- !is.null(recipe)
  if (has_origin) {
    lookback <- models[[1]]@training.samples[["lookback"]]
    # A manual recipe's initial values are not stored.
    if (recipe$init == "manual") recipe$init <- "gridsearch"
  } else {
    responding <- list_responding_models(models, has_response)
    recipe <- infer_recipe(models, responding)
    lookback <- max(as_param_matrix(get_slot_vector(responding, "params"))["env.period", ], 0)
  }
  data <- make_training_data(expression, attribute, weather, recipe, weight)
  data <- subset_genes(data, unique(get_slot_vector(models, "gene")))
  if (length(recipe$envs)) {
    coverage <- find_covered_samples(data$aligned, lookback, recipe$time.step)
    if (!has_origin) warn_uncovered_samples(coverage)
    data <- resample_samples(data, coverage$is_covered)
    data$max_period <- coverage$required_minutes
  }
  if (has_origin) check_fingerprints(models, data, lookback)
  data
}

list_responding_models <- function(models, has_response) {
  has_factor <- !get_slot_vector(models, "env") %in% non_factor_envs
  c(models[has_response & has_factor], list_second_models(models))
}

# The recipe that can be read from `models` of FIT 2.1.0 or earlier, or of make.model(): their
# covariates, and the factors of the `responding` ones.
infer_recipe <- function(models, responding) {
  labels <- get_coef_labels(flatten_coefs(models)$name)$covariate
  make.recipe(
    unique(as.character(get_slot_vector(responding, "env"))), time.step = models[[1]]@time.step,
    covariates = unique(get_covariate_names(labels))
  )
}

check_fingerprints <- function(models, data, lookback) {
  abort_other_data <- function(difference) {
    abort("data", c(paste("This is not the models' training data:", difference), "Pass the data
                     that they were trained on, or train from {.fn make.study}, which keeps it."),
          parent.frame())
  }
  sample_count <- nrow(data$expression)
  used_count <- models[[1]]@training.samples[["used"]]
  if (sample_count != used_count) {
    abort_other_data("it has {sample_count} sample{?s} with enough weather, and they used
                      {used_count}.")
  }
  is_different <- function(actual, expected) {
    is_close <- abs(actual - expected) <= fingerprint_tolerance * (abs(expected) + sample_count)
    actual != expected & !is_close %in% TRUE
  }
  keys <- compute_sample_keys(data, TRUE)
  design <- is_different(
    compute_design_fingerprint(data, keys, lookback), models[[1]]@design.fingerprint
  )
  if (design[1]) abort_other_data("the samples' times, ages, genotypes or covariates differ.")
  if (any(design)) {
    abort_other_data("the weather differs in {format_values(data$recipe$envs[design[-1]])}.")
  }
  genes <- get_slot_vector(models, "gene")
  actual <- compute_gene_fingerprints(data, keys)[, match(genes, colnames(data$expression))]
  differences <- is_different(matrix(actual, 2), get_slot_matrix(models, "fingerprint"))
  if (any(differences[2, ])) {
    abort_other_data(if (is.null(data$weight)) {
      "they were trained with weights, and {.arg weight} is missing."
    } else {
      "the weights of {format_values(unique(genes[differences[2, ]]))} differ."
    })
  }
  if (any(differences[1, ])) {
    abort_other_data("the expression of {format_values(unique(genes[differences[1, ]]))} differs.")
  }
}

# The recipe of `model`, or NULL if it has no origin.
get_model_recipe <- function(model) if (length(model$recipe)) decode_recipe(model@recipe)

# `recipe`, or by default that of the `models` that stood for a study in the call.
resolve_recipe <- function(recipe, models) {
  if (!is.null(recipe) || is.null(models)) return(recipe)
  models <- as_flat_model_list(models)
  recipe <- get_model_recipe(models[[1]])
  if (length(group_models(models, "recipe")) > 1 || identical(recipe$init, "manual")) {
    abort("argument", "{.arg recipe} is needed for models of several recipes, or of a manual one.")
  }
  recipe
}
