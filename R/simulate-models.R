# The true models of a simulation. `design_data` holds the converted `attribute` and `weather`, and
# `genes` is a table that specifies genes, as in make.simulation().

# `constant_counts` says how many constant models follow `models`, named by their genes' prefix.
build_true_models <- function(models, constant_counts, design_data, envs) {
  envs <- choose_simulated_factors(design_data$weather, envs)
  is_drawn <- is.numeric(models)
  gene_count <- if (is_drawn) {
    check_number(models, "models", min = 0, whole = TRUE)
  } else {
    NROW(models)
  }
  check_simulation_size(gene_count + sum(constant_counts), nrow(design_data$attribute$data))
  if (is_drawn) models <- sample_genes_with_rejection(gene_count, design_data, envs)
  models <- if (is.data.frame(models)) {
    build_models_from_spec(models, design_data, envs)
  } else {
    as_flat_model_list(models)
  }
  constant <- data.frame(
    gene = sprintf("%s%d", rep(names(constant_counts), constant_counts), sequence(constant_counts))
  )
  models <- c(models, build_models_from_spec(constant, design_data, envs))
  if (length(models) == 0) abort("model", "The simulation has no genes.")
  names(models) <- get_slot_vector(models, "gene")
  check_unique_genes(names(models), "simulation")
  new_model_list(models)
}

check_simulation_size <- function(gene_count, sample_count) {
  if (gene_count * as.double(sample_count) > 2e8) {
    abort("size", "FIT simulates up to 200 million counts. Use fewer genes or samples.")
  }
  check_table_memory(
    "Simulating", gene_count, sample_count, 72, 2 * bytes_per_model * gene_count,
    "Use fewer genes or samples."
  )
}

choose_simulated_factors <- function(weather, envs) {
  if (!is.null(envs)) return(vapply(check_envs(envs), check_choice, "", "envs", weather$entries))
  default_envs <- intersect(c("temperature", "radiation"), weather$entries)
  if (length(default_envs)) default_envs else weather$entries
}

# A response that few samples show, as to a shower, needs extreme values in those to reach its
# standard deviation. Rejection sampling redraws a response with any |z| > 5, and after 20 attempts
# removes it.
sample_genes_with_rejection <- function(n, design_data, envs) {
  genes <- draw_genes(n, design_data, envs)
  response_columns <- c("env", "threshold", "side", "shape", "period", "gate", "gate.phase")
  rejected <- which(genes$response != 0)
  for (attempt in 1:20) {
    if (length(rejected) == 0) return(genes)
    if (attempt > 1) {
      redrawn <- draw_genes(length(rejected), design_data, envs)
      genes[rejected, response_columns] <- redrawn[response_columns]
    }
    gene_spec <- fill_gene_defaults(genes[rejected, ], design_data$weather, envs)
    scores <- abs(scale(compute_gene_responses(gene_spec, design_data)))
    rejected <- rejected[colSums(scores > 5, na.rm = TRUE) > 0 | colSums(is.finite(scores)) == 0]
  }
  genes[rejected, c("response", "ageResponse")] <- 0
  genes
}

draw_genes <- function(n, design_data, envs) {
  draw_from <- function(x, ...) x[sample.int(length(x), n, replace = TRUE, ...)]
  draw_effect_size <- function(is_present) {
    is_present * stats::runif(n, 0.3, 0.7) * draw_from(c(-1, 1))
  }
  draw_bernoulli <- function() stats::runif(n) < 0.2
  # Each gene has one of the seven non-empty subsets of the three main terms.
  term_mask <- draw_from(1:7)
  has <- lapply(c(age = 1, clock = 2, response = 4), function(bit) bitwAnd(term_mask, bit) > 0)
  env <- unname(draw_from(envs))
  thresholds <- lapply(design_data$weather$data[envs], function(x) {
    x <- x[which(x > min(x, na.rm = TRUE))]
    stats::quantile(x, stats::runif(n, 0.25, 0.75), names = FALSE)
  })
  data.frame(
    age = draw_effect_size(has$age), clock = abs(draw_effect_size(has$clock)),
    response = draw_effect_size(has$response),
    genotype = draw_effect_size(
      draw_bernoulli() & length(unique(design_data$attribute$data$type)) > 1
    ),
    ageClock = draw_effect_size(has$age & has$clock & draw_bernoulli()),
    ageResponse = draw_effect_size(has$age & has$response & draw_bernoulli()),
    clock.phase = stats::runif(n, 0, 24), env = env,
    threshold = do.call(cbind, thresholds)[cbind(seq_len(n), match(env, envs))],
    side = draw_from(gene_choices$side), shape = draw_from(gene_choices$shape),
    period = exp(stats::runif(n, log(60), log(minutes_per_day))),
    gate = draw_from(gene_choices$gate, prob = c(2, 1, 1)),
    # A gate that opened only at night would hide the radiation.
    gate.phase = ifelse(env == "radiation", stats::runif(n, 8, 16), stats::runif(n, 0, 24))
  )
}

gene_choices <- list(
  side = c("above", "below"), shape = c("dose", "switch"), gate = c("none", "cosine", "rectangle")
)

# Checks the table, and fills its missing columns and values with defaults.
fill_gene_defaults <- function(genes, weather, envs) {
  n <- nrow(genes)
  defaults <- c(lapply(gene_choices, `[`, 1), list(
    gene = sprintf("gene%d", seq_len(n)), mean.count = NA_real_,
    age = 0, genotype = 0, clock = 0, ageClock = 0, response = 0, ageResponse = 0,
    clock.phase = 12, env = envs[[1]], threshold = NA_real_, period = 180,
    gate.phase = 12, gate.hours = 12
  ))
  for (name in names(genes)) check_choice(name, "names(models)", names(defaults))
  choices <- c(gene_choices, list(env = weather$entries))
  ranges <- list(mean.count = c(1e-6, 1e9), period = c(1, 1e8), gate.hours = c(0.1, 24))
  fill_column <- function(name, default) {
    input <- as.vector(genes[[name]])
    known <- which(!is.na(input) & input != "")
    label <- paste0("models$", name)
    if (is.numeric(default)) {
      limits <- c(ranges[[name]], -1e9, 1e9)
      for (x in unique(input[known])) check_number(x, label, limits[1], limits[2])
    } else if (name != "gene") {
      for (x in unique(input[known])) check_choice(x, label, choices[[name]])
    }
    if (length(known)) replace(rep_len(default, n), known, input[known]) else rep_len(default, n)
  }
  list2DF(Map(fill_column, names(defaults), defaults))
}

build_models_from_spec <- function(genes, design_data, envs) {
  if (nrow(genes) == 0) return(list())
  genes <- fill_gene_defaults(genes, design_data$weather, envs)
  mean_count <- data.table::fcoalesce(genes$mean.count, exp(stats::rnorm(nrow(genes), 5, 1)))
  response <- compute_gene_responses(genes, design_data)
  age <- design_data$attribute$data$age
  effect_to_coef <- function(effect_size, term) {
    term_sds <- sqrt(colMeans(scale(term, scale = FALSE)^2, na.rm = TRUE) / (1 - 1 / nrow(term)))
    is_constant <- effect_size != 0 & (is.na(term_sds) | term_sds < 1e-9)
    if (any(is_constant)) {
      warn("model", "A weather term of {format_values(genes$gene[is_constant])} is constant over the
                     samples, and is left out.")
    }
    ifelse(effect_size == 0 | is_constant, 0, effect_size / term_sds)
  }
  angle <- 2 * pi * genes$clock.phase / 24
  age_by_response <- response * (age - mean(age)) / compute_sd_or_one(age)
  coefs <- rbind(
    coef.age = genes$age, coef.genotype = genes$genotype,
    coef.clock.cos = genes$clock * cos(angle), coef.clock.sin = genes$clock * sin(angle),
    coef.ageClock.cos = genes$ageClock * cos(angle),
    coef.ageClock.sin = genes$ageClock * sin(angle),
    coef.env = effect_to_coef(genes$response, response),
    coef.ageEnv = effect_to_coef(genes$ageResponse, age_by_response)
  )
  relative_counts <- 2^predict_gene_values(genes, coefs, design_data)
  intercept <- log2(mean_count / colMeans(relative_counts, na.rm = TRUE))
  build_gene_models(genes, rbind(intercept, coefs), design_data)
}

# Samples x genes: the response, or 0 for a gene without a weather term.
compute_gene_responses <- function(genes, design_data) {
  responds <- genes$response != 0 | genes$ageResponse != 0
  values <- matrix(0, nrow(design_data$attribute$data), nrow(genes))
  if (!any(responds)) return(values)
  responses <- build_responses(genes[responds, ], design_data)
  responses$standardisers <- rbind(responses$means, responses$sds)[, responses$env]
  step <- responses$time.step
  aligned <- align_samples(design_data$attribute, design_data$weather, unique(responses$env), step)
  columns <- evaluate_responses(responses, aligned, step)
  check_coverage(columns, responses$params["env.period", ])
  values[, responds] <- unlist(columns)
  values
}

predict_gene_values <- function(genes, coefs, design_data) {
  models <- build_gene_models(genes, coefs, design_data)
  prediction.matrix(models, design_data$attribute, design_data$weather)
}

# The `env`, `sign` and `params` of each gene's response, and the scales and time step of all.
build_responses <- function(genes, design_data) {
  inputs <- c(design_data$attribute$data["age"], design_data$weather$data[unique(genes$env)])
  means <- vapply(inputs, mean, 0, na.rm = TRUE)
  sds <- vapply(inputs, compute_sd_or_one, 0)
  step <- choose_time_step(design_data$weather)
  sign <- ifelse(genes$side == "above", 1, -1)
  threshold <- sign * (genes$threshold - means[genes$env]) / sds[genes$env]
  params <- rbind(
    env.period = pmax(round(genes$period / step), 1) * step,
    env.amplitude = ifelse(genes$shape == "dose", -5, 5),
    env.threshold = replace(threshold, is.na(threshold), 0), build_gate_params(genes)
  )[param_base_names, , drop = FALSE]
  list(env = genes$env, sign = sign, params = params, means = means, sds = sds, time.step = step)
}

# `coefs` has a column for each gene, and rows named as by make_coef_names(). Absent rows are 0.
build_gene_models <- function(genes, coefs, design_data) {
  type <- design_data$attribute$data$type
  levels <- if (is.factor(type)) levels(droplevels(type)) else character()
  responses <- build_responses(genes, design_data)
  coef_names <- make_coef_names(levels = levels)
  all_coefs <- matrix(0, length(coef_names), nrow(genes), dimnames = list(coef_names, NULL))
  all_coefs[rownames(coefs), ] <- coefs
  labels <- lapply(stats::setNames(nm = unique(genes$env)), make_coef_names, levels)[genes$env]
  prototype <- make.model("", genes$env[1], responses$time.step,
    params = unname(responses$params[, 1]), coefs = numeric(length(coef_names)),
    input.mean = responses$means, input.sd = responses$sds, type.levels = levels
  )
  slots <- lapply(get_model_slots(prototype), list)
  slots[c("gene", "env", "response.type", "params", "coefs")] <- list(
    genes$gene, genes$env, responses$sign,
    split_columns(responses$params, make_param_names(genes$env)),
    split_columns(all_coefs, unlist(labels, use.names = FALSE))
  )
  assemble_models(slots)
}

# The gate's phase, amplitude and threshold. Even the widest gate shuts for the minute opposite its
# phase, so "none" puts that minute where readings seldom fall.
build_gate_params <- function(genes) {
  params <- rbind(
    gate.phase = round(60 * genes$gate.phase) %% minutes_per_day, gate.amplitude = 5,
    gate.threshold = cos(pi * genes$gate.hours / 24)
  )
  params[c("gate.amplitude", "gate.threshold"), genes$gate == "cosine"] <- c(-5, 0)
  params[, genes$gate == "none"] <- c(727, 20, -2)
  params
}
