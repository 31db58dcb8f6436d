# Initial values: the responses from which genes start in place of a grid search. They are a list:
#   gene, env, sign       an element for each response
#   params                a column for each response, from as_param_matrix()
#   input.mean, input.sd  the scales of all the responses, or NULL for those of the training data

check_manual_init <- function(init.data) {
  if (!is.list(init.data) || length(init.data[["params"]]) == 0) {
    abort_invalid_argument(init.data, "init.data", "a list with the params to start from")
  }
}

# The initial values of `init = "manual"`.
parse_initial_values <- function(init.data, genes, envs) {
  params <- init.data[["params"]]
  is_shared <- is_shared_initial_value(params)
  if (!is_shared) {
    if (is.null(names(params)) && length(params) == length(genes)) names(params) <- genes
    absent <- setdiff(genes, names(params))
    if (length(absent)) abort("gene", "The recipe has no params for gene {format_values(absent)}.")
  }
  params <- if (is_shared) rep(list(params), length(genes)) else unname(params[genes])
  # A run of genes with identical params is validated once.
  is_first <- c(TRUE, !as.logical(mapply(identical, params[-1], params[-length(params)])))
  responses <- Map(split_params_by_factor, params[is_first], genes[is_first], list(envs))
  responses <- responses[cumsum(is_first)]
  gene <- rep(genes, lengths(responses))
  env <- unlist(lapply(responses, names), use.names = FALSE)
  list(
    gene = gene, env = env, sign = parse_manual_signs(init.data[["response.type"]], gene, env),
    params = as_param_matrix(unlist(responses, use.names = FALSE)),
    input.mean = parse_manual_scale(init.data, "input.mean", unique(env)),
    input.sd = parse_manual_scale(init.data, "input.sd", unique(env))
  )
}

is_shared_initial_value <- function(params) !is.list(params) || all(lengths(params) == 1)

# The periods of all the recipe's genes, so that the included samples do not depend on which of
# those genes are trained.
get_manual_periods <- function(recipe) {
  params <- recipe$init.data[["params"]]
  if (is_shared_initial_value(params)) params <- list(params)
  period_names <- make_param_names(recipe$envs, "env.period")
  period_index <- match("env.period", param_base_names)
  get_periods <- function(values) {
    values[if (is.null(names(values))) period_index else names(values) %in% period_names]
  }
  Filter(is.finite, unlist(lapply(params, get_periods)))
}

# One gene's validated params for each factor that they name. Unnamed params serve all of `envs`.
split_params_by_factor <- function(params, gene, envs) {
  named_envs <- Filter(function(env) all(make_param_names(env) %in% names(params)), envs)
  if (length(named_envs) == 0 && !is.null(names(params))) {
    abort("argument", "The params of gene {format_values(gene)} must be named
                       {format_values(make_param_names(envs[1]), Inf)}, or likewise for another of
                       the factors.")
  }
  check_factor_params <- function(env) check_params(list(params), env, paste0("params$", gene))[[1]]
  sapply(if (length(named_envs)) named_envs else envs, check_factor_params, simplify = FALSE)
}

parse_manual_signs <- function(response.type, gene, env) {
  signs <- if (is.null(response.type)) 1 else unlist(response.type)
  key_candidates <- list(env, gene, paste(gene, env, sep = "."))
  keys <- Find(function(keys) all(keys %in% names(signs)), key_candidates)
  if (is.null(keys) && length(signs) != 1) {
    expected <- "one number, or one for each factor or gene, by name"
    abort_invalid_argument(signs, "response.type", expected)
  }
  lapply(unique(signs), check_response_type)
  as.double(if (is.null(keys)) rep(signs, length(gene)) else signs[keys])
}

parse_manual_scale <- function(init.data, name, envs) {
  if (is.null(init.data[[name]])) return(NULL)
  scale <- unlist(init.data[[name]])
  # In some saved models, the standard deviation of a single age is NA.
  if (name == "input.sd" && is.numeric(scale)) scale[is.na(scale)] <- 1
  check_scale(scale, name, c("age", envs))
}

# The responses of trained `models` that have the same scales.
extract_initial_values <- function(models) {
  list(
    gene = get_slot_vector(models, "gene"), env = get_slot_vector(models, "env"),
    sign = get_slot_vector(models, "response.type"),
    params = as_param_matrix(get_slot_vector(models, "params")),
    input.mean = models[[1]]@input.mean, input.sd = models[[1]]@input.sd
  )
}

# Selects responses by index or by mask.
subset_initial_values <- function(initial_values, indices) {
  vectors <- c("gene", "env", "sign")
  initial_values[vectors] <- lapply(initial_values[vectors], `[`, indices)
  initial_values$params <- initial_values$params[, indices, drop = FALSE]
  initial_values
}

# Makes four responses of each: with either side of the threshold, and the gate's phase or its
# opposite. Correlated genes share a factor and a period but often not these, and Nelder-Mead
# seldom moves between them.
add_mirrored_initial_values <- function(initial_values) {
  response_count <- length(initial_values$gene)
  mirrored <- subset_initial_values(initial_values, rep(seq_len(response_count), each = 4))
  signs <- rep(c(1, 1, -1, -1), response_count)
  phases <- mirrored$params["gate.phase", ] + c(0, minutes_per_day / 2)
  mirrored$sign <- signs * mirrored$sign
  mirrored$params["env.threshold", ] <- signs * mirrored$params["env.threshold", ]
  mirrored$params["gate.phase", ] <- phases %% minutes_per_day
  mirrored
}
