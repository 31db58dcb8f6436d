# The lines and the samples of a genome scan, as the engine takes them.

# A likelihood ratio needs some residual degrees of freedom among the lines.
min_residual_line_count <- 5

# The time to decompose the kinship grows with the cube of the lines.
max_line_count <- 5000

# A kinship of fewer markers is mostly the tested marker itself, whose effect it would absorb.
min_kinship_marker_count <- 20

# `markers` without the lines that have no genotype, and with the missing ones imputed.
impute_markers <- function(markers, threads) {
  if (!anyNA(markers)) return(markers)
  markers <- markers[rowSums(is.na(markers)) < ncol(markers), , drop = FALSE]
  markers[] <- wait_for_job(start_marker_imputation(list(
    markers = markers, line_count = as.double(nrow(markers)), threads = threads
  )))
  markers
}

# What all genes share. `lines` has each sample's line, `data` is from get_training_data(), and
# `levels` are the models' genotypes. The result has:
#   lines, line_indices, sample_counts  the sampled lines, and their samples
#   genotypes                           samples x the intercept and the genotypes' indicators
#   covariates                          lines x the independent columns of their mean `genotypes`
#   time_indices, columns               each sample's time point, and its make_qtl_columns()
make_qtl_design <- function(lines, data, levels) {
  samples <- data$attribute$data
  distinct <- index_unique(lines)
  sample_counts <- tabulate(distinct$index)
  genotypes <- cbind(1, encode_genotypes(samples$type, levels))
  covariates <- rowsum(genotypes, distinct$index) / sample_counts
  columns <- make_qtl_columns(samples$age, data$aligned$clock)
  # Samples at two times of day cannot tell the cosine from the sine.
  clock <- centre_columns(columns[, c("cos", "sin")])
  is_collinear <- min(svd(clock, 0, 0)$d) < 1e-6 * sqrt(nrow(clock))
  if (is_collinear) columns[, names(which.min(colSums(clock^2)))] <- 0
  list(
    lines = distinct$values, line_indices = distinct$index, sample_counts = sample_counts + 0,
    time_indices = c(vctrs::vec_group_id(data.frame(samples$time, get_sample_sites(samples)))),
    genotypes = genotypes, covariates = drop_dependent_columns(covariates), columns = columns
  )
}

drop_dependent_columns <- function(x) {
  decomposition <- qr(x)
  x[, sort(decomposition$pivot[seq_len(decomposition$rank)]), drop = FALSE]
}

# The `values` of each column of `x` less its mean and over its `scale`, its standard deviation.
# They are 0 where they are missing, and throughout a column that is constant.
standardise_columns <- function(x) {
  x <- centre_columns(x)
  if (anyNA(x)) x[is.na(x)] <- 0
  scales <- sqrt(colMeans(x^2))
  scales[scales < 1e-8] <- Inf
  list(values = x / rep(scales, each = nrow(x)), scales = scales)
}

check_qtl_lines <- function(design, markers, by) {
  unknown <- setdiff(design$lines, rownames(markers))
  if (length(unknown)) {
    abort("line", c(
      "There are no markers for {length(unknown)} of the {length(design$lines)} lines in the column
       {format_values(by)}: {format_values(unknown)}.",
      "The markers' lines are {format_values(rownames(markers))}. Correct the names, or train
       without those samples."
    ))
  }
  line_count <- length(design$lines)
  if (line_count > max_line_count) {
    abort("size", "A scan takes up to {max_line_count} lines, not {line_count}.")
  }
  background_count <- ncol(design$covariates)
  if (line_count < background_count + min_residual_line_count) {
    abort("line", c(
      "A scan needs at least {min_residual_line_count} more lines than values of {.field type}. The
       samples have {line_count} line{?s} and {background_count} type{?s}.",
      if (background_count > 2) {
        "{.field type} is the genetic background that lines share, such as a recurrent parent.
         Train with the lines in a column of their own."
      }
    ))
  }
}

# `doses` are those of the sampled lines.
check_informative_markers <- function(design, doses) {
  decomposition <- qr(design$covariates)
  for (marker in seq_len(ncol(doses))) {
    if (mean(qr.resid(decomposition, doses[, marker])^2) > 1e-4) return()
  }
  abort("marker", "No marker differs between sampled lines of the same {.field type}.")
}

check_qtl_memory <- function(design, marker_count, gene_count, threads) {
  line_count <- length(design$lines)
  check_table_memory(
    "Mapping", gene_count, length(design$line_indices), bytes_per_value = 112,
    other_bytes = 200 * line_count^2 + marker_count * (24 * line_count + 400 + 1300 * threads),
    remedy = "Use fewer genes or markers at a time.", thread_count = threads
  )
}
