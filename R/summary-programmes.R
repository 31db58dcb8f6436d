#' Group the responding genes into programmes of expression
#'
#' Clusters the responding genes by the fitted values of their weather and clock terms. The rhythm
#' weighs at most as much as the response. [cluster.genes()] finds the clusters, and Ward's method
#' merges them down to `max.programmes`. Terms are tested as for `responds` in [annotation.tests()].
#'
#' @param models,study The models of all genes, and their [study][make.study] if they do not keep
#'   it.
#' @param annotation,min.size As for [annotation.tests()]. `annotation` may be `NULL`.
#' @param max.programmes The maximum number of programmes.
#' @inheritParams train
#' @returns A list of class `FIT_programmes`:
#' * `programmes`: each `programme`, from the largest, its `n` genes, `exemplar` and `sentence`.
#' * `genes`: each responding `gene`, its `programme`, and its `correlation` with that one's mean.
#' * `times`: a row of the sample table for each sampled time and site.
#' * `profiles` and `means`: the standardised sum of weather and clock terms at those times, by gene
#'   and by programme.
#' * `terms`: for each `programme` and `term`, its `name`, `n` genes, their `count` in the
#'   programme, `p.value` and `p.adjusted`.
#' * `weather`, and its factors `envs`, from the one with the most genes.
#' @concept clustering
#' @concept co-expression modules
#' @concept heat map
#' @order 1
#' @examples
#' set.seed(1)
#' field <- make.simulation(40, interval = 2)
#' study <- make.study(log2(field$counts + 0.5), field$attribute, field$weather)
#' programmes <- find.programmes(train(study, make.recipe(c("temperature", "radiation"))))
#' programmes
#' plot(programmes)
#' @export
find.programmes <- function(models, annotation = NULL, ..., study = NULL, max.programmes = 8,
                            min.size = 11, threads = NULL) {
  check_dots_empty(...)
  check_number(max.programmes, "max.programmes", min = 1, max = 100, whole = TRUE)
  check_number(min.size, "min.size", min = 1, whole = TRUE)
  data <- get_study_data(models, study)
  table <- model.table(models)
  check_unique_genes(table$gene, "list of models")
  pairs <- if (!is.null(annotation)) parse_annotation(annotation, table$gene)
  result <- build_programmes(as_flat_model_list(models), table, data, max.programmes, threads)
  if (is.null(pairs)) return(result)
  add_programme_terms(result, table, pairs, estimate_noise(models, data, threads), min.size)
}

# The result of find.programmes() without its `terms`. `table` is the model.table() of `models`.
build_programmes <- function(models, table, data, max_count, threads) {
  is_responding <- !table$env %in% non_factor_envs
  if (!any(is_responding)) abort("model", "No gene responds to the weather, so none is grouped.")
  table <- table[is_responding, ]
  time_points <- index_time_points(data)
  parts <- predict_response_and_rhythm(models[is_responding], data, time_points, threads)
  features <- normalise_columns(rbind(
    normalise_columns(parts$response),
    normalise_columns(parts$rhythm, colSums(parts$rhythm^2) + colSums(parts$response^2))
  ))
  programme <- cluster_features(features, max_count, threads)
  compute_means <- function(values) unname(t(average_rows(t(values), programme)))
  correlation <- unname(colSums(features * normalise_columns(compute_means(features))[, programme]))
  profiles <- normalise_columns(parts$response + parts$rhythm) * sqrt(max(time_points) - 1)
  ranked <- order(programme, -correlation)
  genes <- data.frame(gene = table$gene[ranked], programme = programme[ranked],
                      correlation = correlation[ranked])
  sentences <- vapply(split(table, programme), describe_programme, "", USE.NAMES = FALSE)
  structure(class = "FIT_programmes", list(
    programmes = data.frame(
      programme = seq_along(sentences), n = tabulate(programme),
      exemplar = genes$gene[!duplicated(genes$programme)], sentence = sentences
    ),
    genes = genes, times = data$attribute$data[match(seq_len(max(time_points)), time_points), ],
    profiles = profiles[, ranked, drop = FALSE], means = compute_means(profiles), terms = NULL,
    weather = data$weather, envs = names(sort(table(table$env), decreasing = TRUE))
  ))
}

# The centred contributions of the `response` and of the `rhythm`, each as time points x genes.
predict_response_and_rhythm <- function(models, data, time_points, threads) {
  predict_means <- function(parts) {
    values <- prediction.matrix(parts, data$attribute, data$weather, threads)
    centre_and_impute(`rownames<-`(average_rows(values, time_points), NULL))
  }
  predict_terms <- function(terms) {
    predict_means(lapply(models, function(model) keep_terms(get_top_member(model), terms)))
  }
  # A response is not centred, so its product with age holds a plain age trend.
  ages <- average_rows(data$attribute$data$age, time_points)
  response <- predict_terms(c("env", "genotypeEnv")) +
    qr.resid(qr(cbind(1, ages)), predict_terms("ageEnv"))
  has_second <- has_second_response(models)
  if (any(has_second)) {
    response[, has_second] <- response[, has_second] + predict_means(list_second_models(models))
  }
  list(response = response, rhythm = predict_terms(c("clock", "ageClock", rhythm_shape_terms)))
}

# Each column's cluster, numbered from the largest.
cluster_features <- function(features, max_count, threads) {
  colnames(features) <- paste0("gene", seq_len(ncol(features)))
  clusters <- cluster.genes(features, quantile = 0, threads = threads, verbose = FALSE)$cluster
  clusters[is.na(clusters)] <- max(0, clusters, na.rm = TRUE) + 1
  sizes <- tabulate(clusters)
  if (length(sizes) > max_count) {
    # Ward's distance between clusters: twice the sum of squares that their union adds, as a root.
    weights <- sqrt(2 * outer(sizes, sizes) / outer(sizes, sizes, `+`))
    distances <- stats::dist(average_rows(t(features), clusters)) * stats::as.dist(weights)
    clusters <- stats::cutree(stats::hclust(distances, "ward.D2", sizes), max_count)[clusters]
  }
  match(clusters, order(-tabulate(clusters)))
}

# `table` has the programme's rows of model.table().
describe_programme <- function(table) {
  gene_count <- nrow(table)
  format_share <- function(count) {
    if (count == gene_count) "all" else format_percent(round(count / gene_count, 2))
  }
  is_rising <- (table$direction == "rises") == (table$side == "above")
  verbs <- replace(ifelse(is_rising, "rise", "fall"), table$direction %in% c("both", NA), "vary")
  periods <- split(table$period, paste(verbs, "with", table$env))
  periods <- periods[order(-lengths(periods))]
  # The commonest responses that together have half of the genes, up to three.
  periods <- utils::head(periods, min(match(TRUE, cumsum(lengths(periods)) > gene_count / 2), 3))
  responses <- sprintf(
    "%s %s (typically over the last %s)", vapply(lengths(periods), format_share, ""),
    names(periods), describe_minutes(vapply(periods, stats::median, 0))
  )
  sprintf(
    "%s: %s; %s.", cli::pluralize("{gene_count} gene{?s}"), toString(responses),
    describe_phases(table$clock.phase, format_share)
  )
}

# The peak of the genes whose `phases`, in hours or NA, are within 3 hours of the circular mean.
describe_phases <- function(phases, format_share) {
  phases <- phases[!is.na(phases)]
  if (length(phases) == 0) return("none has a clock")
  peak <- day_fraction_to_hours(Arg(mean(complex(argument = pi * phases / 12))) / (2 * pi))
  near_count <- sum(cospi((phases - peak) / 12) >= cospi(3 / 12))
  if (near_count <= length(phases) / 2) {
    return(sprintf("%s have a clock, with no common peak", format_share(length(phases))))
  }
  sprintf(
    "%s have a clock that peaks within 3 hours of %s", format_share(near_count),
    describe_hour(round(peak))
  )
}

add_programme_terms <- function(result, table, pairs, noise, min_size) {
  test_values <- make_term_tester(pairs, min_size, noise)
  test_programme <- function(programme) {
    is_member <- table$gene %in% result$genes$gene[result$genes$programme == programme]
    values <- replace(as.double(is_member), table$env %in% status_envs, NA)
    tests <- test_values(values, run_over_representation_tests)
    if (is.null(tests)) return(NULL)
    data.frame(
      programme, tests[c("term", "name", "n")], count = tests$statistic, p.value = tests$p.value,
      p.adjusted = adjust_by_fdr(tests$p.value)
    )[order(tests$p.value), ]
  }
  terms <- do.call(rbind, lapply(result$programmes$programme, test_programme))
  replace(result, "terms", list(if (!is.null(terms)) `rownames<-`(terms, NULL)))
}

# For each programme, a sentence with its first terms at a 5% FDR. NULL if no term was tested.
describe_programme_terms <- function(x, max_count = 5) {
  if (is.null(x$terms)) return(NULL)
  enriched <- x$terms[x$terms$p.adjusted <= 0.05, ]
  labels <- split(
    format_term_labels(enriched$term, enriched$name),
    factor(enriched$programme, x$programmes$programme)
  )
  vapply(labels, USE.NAMES = FALSE, FUN.VALUE = "", function(labels) {
    if (length(labels) == 0) return("No term is enriched at a 5% FDR.")
    rest <- if (length(labels) > max_count) paste("and", length(labels) - max_count, "more")
    paste0("Enriched: ", paste(c(utils::head(labels, max_count), rest), collapse = "; "), ".")
  })
}

#' @export
print.FIT_programmes <- function(x, ...) {
  writeLines(c(
    cli::pluralize("{nrow(x$programmes)} programme{?s} of {nrow(x$genes)} responding gene{?s}"),
    strwrap(exdent = 3, paste(
      paste0(x$programmes$programme, "."), x$programmes$sentence, describe_programme_terms(x)
    ))
  ))
  invisible(x)
}
