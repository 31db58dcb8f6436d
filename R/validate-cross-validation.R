#' Cross-validation of recipes
#'
#' Holds out groups of samples in turn, repeats all of [train()] on the rest, and predicts them.
#' Several recipes are compared on the same folds.
#'
#' Hold out what predictions will have to bridge: days, sites or years. The samples of one day share
#' noise, so `by = "sample"` favours models that overfit.
#'
#' @param expression,attribute,weather,weight,min.expressed.rate As for [train()].
#' @param threads,verbose,BPPARAM,checkpoint As for [train()].
#' @param recipe A [recipe][make.recipe], or a named list of them.
#' @param by What is held out together: `"day"` (a date at a site, or a round of up to 24 hours),
#'   `"sample"`, columns such as `"site"` or `"year"`, or a label for each sample.
#' @param folds The maximum number of folds, to which the sorted groups are assigned round-robin.
#'   `Inf` holds out each group alone.
#' @returns A list of class `FIT_validation`:
#' * `scores`: the [prediction.scores()] of each `recipe` and `gene`.
#' * `group.scores`: the `mse` and `mae` over all genes, by `recipe` and `group`.
#' * `predictions`, by recipe, and `observed`: samples x genes.
#' * `samples`: each one's `group` and `fold`. `by`: what the groups are.
#'
#' Scores are unweighted, over the values that every recipe predicts and whose weight is not 0.
#' `c()` combines results for different genes.
#' @concept model comparison
#' @order 1
#' @examples
#' field <- example.data()
#' study <- make.study(field$expression, field$attribute, field$weather)
#' recipes <- list(weather = make.recipe("temperature"), none = make.recipe(character()))
#' result <- cross.validate(study, recipes, folds = 3)
#' result
#' plot(result)
#' @export
cross.validate <- function(expression, attribute, weather, recipe = NULL, weight = NULL,
                           by = "day", folds = 10, min.expressed.rate = 0.01, threads = NULL,
                           verbose = TRUE,
                           BPPARAM = NULL, checkpoint = NULL) { # nolint: object_name_linter.
  source_models <- bind_study_arguments()
  recipe <- resolve_recipe(recipe, source_models)
  config <- make_training_config(min.expressed.rate, threads, verbose, BPPARAM, checkpoint)
  if (!identical(folds, Inf)) check_number(folds, "folds", min = 2, whole = TRUE)
  datasets <- make_training_data_by_recipe(
    expression, attribute, weather, name_recipes(recipe), weight
  )
  group <- group_samples(datasets[[1]], by)
  fold <- as.integer((as.integer(group) - 1) %% folds + 1)
  check_validation_memory(datasets, max(fold))
  lapply(datasets, report_training_data)

  held_out <- split(seq_along(fold), fold)
  make_fold_task <- function(rows, data) {
    make_training_task(data, as.integer(!seq_along(fold) %in% rows))
  }
  tasks <- do.call(c, lapply(datasets, function(data) lapply(held_out, make_fold_task, data)))
  values <- train_tasks(tasks, config, function(models, index) {
    task <- tasks[[index]]
    attribute <- convert.attribute(task$data$attribute, task$frequency_weights == 0)
    predict_fold(as_flat_model_list(models), attribute, task$data$weather, config$threads)
  })
  observed <- mask_zero_weights(datasets[[1]])
  combine_folds <- function(fold_predictions) {
    structure(do.call(rbind, fold_predictions)[order(unlist(held_out)), ], dim = dim(observed),
              dimnames = dimnames(observed))
  }
  predictions <- lapply(
    split(values, rep(seq_along(datasets), each = length(held_out))), combine_folds
  )
  names(predictions) <- names(datasets)
  warn_missing_predictions(predictions)
  new_validation(predictions, observed, data.frame(group, fold), describe_grouping(by, group))
}

name_recipes <- function(recipe) {
  if (is.null(recipe)) return(list(default = NULL))
  is_recipe_list <- is.list(recipe) && !is.object(recipe) && length(recipe) > 0
  recipes <- lapply(if (is_recipe_list) recipe else list(recipe), check_recipe)
  labels <- vapply(recipes, `[[`, "", "fit")
  named_indices <- which(nzchar(names(recipes)) & !is.na(names(recipes)))
  stats::setNames(
    recipes, make.unique(replace(labels, named_indices, names(recipes)[named_indices]))
  )
}

# The inputs are converted once, however many recipes there are.
make_training_data_by_recipe <- function(expression, attribute, weather, recipes, weight) {
  envs <- unique(unlist(lapply(recipes, `[[`, "envs")))
  study <- as_study(expression, attribute, weather, weight, envs)
  lapply(recipes, function(recipe) make_training_data(study, NULL, NULL, recipe, NULL))
}

# NA where a sample lacks weather, or has a genotype that training did not see.
predict_fold <- function(models, attribute, weather, threads) {
  type <- attribute$data$type
  is_known <- !is.factor(type) | type %in% models[[1]]@type.levels
  predicted <- matrix(NA_real_, length(type), length(models))
  if (!any(is_known)) return(predicted)
  attribute <- convert.attribute(attribute, is_known)
  fill_predictions <- function(model_indices) {
    predicted[is_known, model_indices] <<-
      prediction.matrix(models[model_indices], attribute, weather, threads)
  }
  # A fold without weather is an error only for the models that need some.
  has_response <- !get_selected_factors(models) %in% non_factor_envs
  for (model_indices in split(seq_along(models), has_response)) {
    tryCatch(
      fill_predictions(model_indices) |>
        suppressWarnings(classes = "FIT_warning") |>
        suppressMessages(classes = "FIT_message"),
      FIT_coverage_error = function(error) NULL
    )
  }
  predicted
}

mask_zero_weights <- function(data) {
  if (is.null(data$weight)) return(data$expression)
  replace(data$expression, is.na(data$weight) | data$weight == 0, NA)
}

warn_missing_predictions <- function(predictions) {
  is_missing <- Reduce(`|`, lapply(predictions, is.na))
  reason <- "A held-out sample needs weather before it, and its {.field type} in the other folds."
  if (all(is_missing)) abort("coverage", c("No held-out sample could be predicted.", reason))
  # A gene that failed has a separate warning.
  rows <- which(rowSums(is_missing[, colSums(!is_missing) > 0, drop = FALSE]) > 0)
  if (length(rows)) {
    warn("coverage", c(
      "{length(rows)} sample{?s} {?has/have} no prediction for some genes
       ({format_row_numbers(rows)}).",
      reason
    ))
  }
}

new_validation <- function(predictions, observed, samples, by) {
  scored <- replace(observed, Reduce(`|`, lapply(predictions, is.na)), NA)
  score_recipes <- function(score) {
    tables <- Map(data.frame, recipe = names(predictions), lapply(predictions, score))
    do.call(rbind, unname(tables))
  }
  score_by_gene <- function(predicted) {
    data.frame(gene = colnames(observed), score_columns(scored, predicted))
  }
  score_by_group <- function(predicted) score_groups(scored - predicted, samples$group)
  structure(
    list(
      scores = score_recipes(score_by_gene), group.scores = score_recipes(score_by_group),
      predictions = predictions,
      observed = observed, samples = samples, by = by
    ),
    class = "FIT_validation"
  )
}

score_groups <- function(errors, group) {
  sum_by_group <- function(x) c(rowsum(rowSums(x, na.rm = TRUE), group))
  n <- sum_by_group(!is.na(errors))
  average_by_group <- function(x) replace(sum_by_group(x) / n, n == 0, NA)
  data.frame(
    group = factor(levels(group), levels(group)), n, mse = average_by_group(errors * errors),
    mae = average_by_group(abs(errors))
  )
}

#' @export
c.FIT_validation <- function(...) {
  parts <- check_all_inherit(list(...), "FIT_validation")
  get_design <- function(part) list(names(part$predictions), part$samples)
  if (length(unique(lapply(parts, get_design))) > 1) {
    abort("argument", "Cross-validations combine only if they have the same recipes and folds.")
  }
  observed <- do.call(cbind, lapply(parts, `[[`, "observed"))
  check_unique_genes(colnames(observed), "combined result")
  predictions <- do.call(Map, c(cbind, lapply(parts, `[[`, "predictions")))
  new_validation(predictions, observed, parts[[1]]$samples, parts[[1]]$by)
}

check_all_inherit <- function(parts, class) {
  invalid_index <- Position(function(part) !inherits(part, class), parts)
  if (!is.na(invalid_index)) {
    abort_invalid_argument(parts[[invalid_index]], paste("part", invalid_index), paste("a", class))
  }
  unname(parts)
}

#' @export
print.FIT_validation <- function(x, ...) {
  get_score_matrix <- function(score) matrix(x$scores[[score]], ncol(x$observed))
  mse <- get_score_matrix("mse")
  overview <- data.frame(
    "mean mse" = colMeans(mse, na.rm = TRUE),
    "median r.squared" = apply(get_score_matrix("r.squared"), 2, stats::median, na.rm = TRUE),
    row.names = paste0("  ", names(x$predictions)), check.names = FALSE
  )
  if (ncol(mse) > 1) {
    is_lowest <- mse == apply(mse, 1, min)
    overview[["genes best"]] <- colSums(is_lowest & rowSums(is_lowest) == 1, na.rm = TRUE)
  }
  writeLines(cli::pluralize(
    "FIT cross-validation of {nrow(mse)} gene{?s}: {nlevels(x$samples$group)} groups by {x$by}, ",
    "in {max(x$samples$fold)} folds"
  ))
  print(overview, digits = 3)
  invisible(x)
}
