#' Map differences in expression dynamics to markers (eQTL, edQTL)
#'
#' Finds each gene's best marker for a change in its level, age trend, daily rhythm or weather
#' response. It suits substitution lines, recombinant inbred lines and panels of accessions, of up
#' to 5,000 lines. See `vignette("qtl")`.
#'
#' The scan is of the models' residuals. It allows for random effects of each line, for `type` and
#' kinship, for time points and outliers, and for sample quality and up to 10 latent factors from
#' the genes without a QTL. So map all genes at once, with markers of the whole genome: fewer than
#' 20 give no kinship.
#'
#' Alleles are additive. A missing genotype is predicted from the most closely linked of the 10
#' nearest markers. The weather term is the model's response, or else its best candidate. The level
#' gets two thirds of the significance level, and each other term a ninth.
#'
#' @param models,study Models of all lines together, and their [study][make.study] if they do not
#'   keep it.
#' @param markers,map The genotypes of all sampled lines and of any others, and their map: see
#'   [convert.markers()].
#' @param by The column of the sample table that names each sample's line.
#' @param ... Not used.
#' @param positions The genes' positions, to tell cis from trans: a data frame or a file with
#'   `gene`, `chromosome`, and `position` or `start` and `end`. They are in the map's unit. If that
#'   is `Mb`, `kb` or `bp`, they may be in base pairs or the unit of their header.
#' @param cis.window How far outside the support interval a gene is still cis, in the map's unit. By
#'   default 5% of the chromosome.
#' @inheritParams predict
#' @returns A data frame of class `FIT_qtl`, with a row for each model. It is `NA` for a gene that
#'   is unexpressed, failed, or missing in half of the lines.
#'
#' | Column | Meaning |
#' |---|---|
#' | `gene`, `marker`, `chromosome`, `position` | The best marker |
#' | `p.value`, `fdr` | Genome-wide, over all terms; and by Benjamini-Hochberg over the genes |
#' | `lod`, `term` | The LOD score, and its term: `"level"`, `"age"`, `"clock"` or `"weather"` |
#' | `terms` | `term`, and those that forward selection adds at this marker, at p <= 0.01 |
#' | `left`, `right`, `lower`, `upper` | The 1.5-LOD support interval's markers and positions |
#' | `level`, `age` | The change in mean log expression, and in the slope per day |
#' | `clock`, `clock.peak` | The amplitude of the change in the rhythm, and the hour of its peak |
#' | `weather`, `env` | The change in the rise with `env`, for one SD of the response |
#' | `level.se`, `age.se`, `clock.se`, `weather.se` | Their standard errors |
#' | `gene.chromosome`, `gene.position`, `regulation` | With `positions`: `"cis"` or `"trans"` |
#'
#' Effects are per unit of allele dose, so lines coded A and B differ by twice as much. Each is
#' adjusted for the `terms`. The result keeps the study and the markers, for [add.qtl()] and
#' `plot()`.
#' @concept GWAS
#' @concept linkage mapping
#' @concept genotype by environment interaction
#' @order 1
#' @references Kashima et al., Genomic basis of transcriptome dynamics in rice under field
#'   conditions. \doi{10.1101/451609}
#' @examples
#' field <- example.data()
#' set.seed(1)
#' lines <- paste0("line", 1:40)
#' markers <- matrix(sample(c(0, 2), 40 * 30, TRUE), 40, dimnames = list(lines, paste0("m", 1:30)))
#' samples <- cbind(field$attribute, line = sample(lines, nrow(field$attribute), TRUE))
#' expression <- field$expression[, 1:3]
#' expression[, 1] <- expression[, 1] + 0.5 * markers[samples$line, "m7"]
#' models <- train(make.study(expression, samples, field$weather))
#' qtl <- map.qtl(models, markers)
#' qtl
#' plot(qtl, 1)
#' prediction.matrix(add.qtl(models, qtl), samples, field$weather)[1:3, ]
#' @export
map.qtl <- function(models, markers, by = "line", ..., map = NULL, positions = NULL,
                    cis.window = NULL, study = NULL, threads = NULL) {
  check_dots_empty(...)
  threads <- resolve_thread_count(threads)
  if (!is.null(cis.window)) check_number(cis.window, "cis.window", min = 0)
  context <- prepare_qtl_scan(models, markers, check_string(by, "by"), map, study, threads)
  genes <- names(context$models)
  if (!is.null(positions)) positions <- match_gene_positions(positions, genes, context$map)
  trained_genes <- genes[get_statuses(context$models) == "trained"]
  if (length(trained_genes) == 0) abort("model", "No gene has a trained model.")
  result <- scan_genes(context, trained_genes, threads)
  kept <- c("shared_noise", "estimates", "covariances", "is_selected")
  context[kept] <- result[kept]
  table <- tabulate_qtl(result, context)
  if (!is.null(positions)) table <- add_regulation(table, positions, context$map, cis.window)
  # An environment keeps the study out of the output of str().
  context <- list2env(context, parent = emptyenv())
  structure(table, context = context, class = c("FIT_qtl", "data.frame"))
}

# The `context` of qtl-scan.R.
prepare_qtl_scan <- function(models, markers, by, map, study, threads) {
  flat_models <- remove_qtl(as_flat_model_list(models))
  names(flat_models) <- get_slot_vector(flat_models, "gene")
  check_unique_genes(names(flat_models), "list of models")
  data <- get_study_data(models, study)
  lines <- get_sample_lines(data$attribute$data, by)
  design <- make_qtl_design(lines, data, flat_models[[1]]@type.levels)
  markers <- as_markers(markers, map, design$lines)
  map <- get_marker_map(markers)
  markers <- impute_markers(`attr<-`(unclass(markers), "map", NULL), threads)
  check_qtl_lines(design, markers, by)
  if (ncol(markers) < min_kinship_marker_count) {
    inform("marker", "With fewer than {min_kinship_marker_count} markers, the scan cannot allow for
                      the kinship of the lines.")
  }
  list(
    models = flat_models, data = data[c("attribute", "weather", "expression", "weight")],
    markers = markers, map = map, by = by, design = design
  )
}

tabulate_qtl <- function(result, context) {
  genes <- as.character(colnames(result$estimates))
  markers <- colnames(context$markers)
  support <- matrix(as.integer(result$support), 2)
  map <- context$map
  list_terms <- function(index) toString(qtl_terms[result$is_selected[, index]])
  columns <- c(
    list(
      marker = markers[result$marker], chromosome = map$chromosome[result$marker],
      position = map$position[result$marker], p.value = result$p_value,
      fdr = adjust_by_fdr(result$p_value), lod = result$lod, term = qtl_terms[result$term],
      terms = vapply(seq_along(genes), list_terms, ""),
      left = markers[support[1, ]], right = markers[support[2, ]],
      lower = map$position[support[1, ]], upper = map$position[support[2, ]]
    ),
    tabulate_qtl_effects(result, context$models[genes])
  )
  rows <- match(names(context$models), genes)
  list2DF(c(
    list(gene = names(context$models)),
    lapply(Filter(Negate(is.null), columns), function(x) unname(replace(x, is.na(x), NA)[rows]))
  ))
}

tabulate_qtl_effects <- function(result, models) {
  get_estimate <- function(column) result$estimates[column, ]
  get_covariance <- function(a, b = a) result$covariances[a, b, ]
  # The engine leaves out a cosine or a sine that the times of day do not determine.
  add_terms <- function(...) {
    terms <- cbind(...)
    replace(rowSums(terms, na.rm = TRUE), rowSums(!is.na(terms)) == 0, NA)
  }
  cosine <- get_estimate("cos")
  sine <- get_estimate("sin")
  amplitude <- sqrt(add_terms(cosine^2, sine^2))
  amplitude_variance <- add_terms(
    cosine^2 * get_covariance("cos"), 2 * cosine * sine * get_covariance("cos", "sin"),
    sine^2 * get_covariance("sin")
  ) / amplitude^2
  response_scale <- result$response_sds * as.double(get_slot_vector(models, "response.type"))
  envs <- as.character(get_slot_vector(models, "env"))
  list(
    level = get_estimate("level"), level.se = sqrt(get_covariance("level")),
    age = get_estimate("age"), age.se = sqrt(get_covariance("age")),
    clock = amplitude, clock.se = sqrt(amplitude_variance),
    clock.peak = (12 / pi * atan2(sine, cosine)) %% 24,
    weather = get_estimate("response") * response_scale,
    weather.se = sqrt(get_covariance("response")) * abs(response_scale),
    env = replace(envs, is.na(get_estimate("response")), NA)
  )
}

is_qtl_table <- function(x) {
  is.data.frame(x) && is.environment(attr(x, "context", exact = TRUE)) &&
    all(c("gene", "marker", "p.value", "fdr", "term", "terms", "left", "right") %in% names(x))
}

get_qtl_context <- function(qtl) {
  if (!is_qtl_table(qtl)) {
    abort("argument", "{.arg qtl} must be the result of {.fn map.qtl}, or some of its rows.")
  }
  as.list(attr(qtl, "context"))
}

# The rows at an `fdr` or below.
select_significant_qtl <- function(qtl, fdr) {
  qtl[which(qtl$fdr <= check_number(fdr, "fdr", min = 0, max = 1)), ]
}

# A selection of columns is a plain data frame.
#' @export
`[.FIT_qtl` <- function(x, ...) {
  selection <- NextMethod()
  if (!is.data.frame(selection)) return(selection)
  attr(selection, "context") <- attr(x, "context", exact = TRUE)
  if (all(names(x) %in% names(selection))) selection else as.data.frame(selection)
}

#' @export
as.data.frame.FIT_qtl <- function(x, ...) structure(x, context = NULL, class = "data.frame")

#' @export
print.FIT_qtl <- function(x, n = 10, ...) {
  if (!is_qtl_table(x)) return(NextMethod())
  context <- get_qtl_context(x)
  significant <- select_significant_qtl(x, 0.05)
  format_counts <- function(values, levels) {
    paste(table(factor(values, levels)), levels, collapse = ", ")
  }
  writeLines(c(
    sprintf(
      "QTL of %s: %s in %d sampled lines", cli::pluralize("{nrow(x)} gene{?s}"),
      cli::pluralize("{ncol(context$markers)} marker{?s}"), length(context$design$lines)
    ),
    sprintf(
      "  %d at 5%% FDR, by main term: %s", nrow(significant),
      format_counts(significant$term, qtl_terms)
    ),
    if ("regulation" %in% names(x)) {
      paste("  of those with a position:", format_counts(significant$regulation, c("cis", "trans")))
    }
  ))
  shown <- c("gene", "marker", "chromosome", "position", "lod", "fdr", "terms", "regulation")
  rows <- utils::head(order(x$p.value), check_number(n, "n", min = 0))
  if (length(rows)) {
    print(as.data.frame(x)[rows, intersect(shown, names(x))], digits = 3, row.names = FALSE)
    writeLines("These rows have the lowest p-values. as.data.frame() has all rows and columns.")
  }
  invisible(x)
}
