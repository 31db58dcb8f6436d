# Simulated populations and their studies. scripts/qtl-calibration.R and bench/qtl.R use them too.

# Lines x markers of 0 and 2, along which the allele switches with the probability `switch_rate`.
draw_linked_doses <- function(line_count, map, switch_rate) {
  rates <- ifelse(duplicated(map$chromosome), switch_rate, 0.5)
  switches <- matrix(stats::runif(nrow(map) * line_count) < rates, nrow(map))
  2 * t(apply(switches, 2, cumsum) %% 2)
}

# A list of the `markers`, their `map` and each line's `type`. The `kind` is one of:
#   inbred        recombinant inbred lines
#   substitution  lines of two backgrounds, each with one segment of the other
#   panel         accessions of three diverged subpopulations, in families of about three
draw_population <- function(kind = "inbred", line_count = 60, marker_count = 100) {
  indices <- seq_len(marker_count) - 1
  size <- ceiling(marker_count / 10)
  map <- data.frame(
    marker = paste0("m", indices + 1), chromosome = indices %/% size + 1,
    Mb = 30 * (indices %% size) / size
  )
  type <- if (kind == "substitution") seq_len(line_count) %% 2 else numeric(line_count)
  markers <- switch(kind,
    inbred = draw_linked_doses(line_count, map, min(1 / size, 0.5)),
    substitution = {
      centres <- round(seq(1, marker_count, length.out = line_count))
      is_segment <- abs(outer(centres, indices + 1, "-")) <= 2 * marker_count / line_count &
        outer(map$chromosome[centres], map$chromosome, "==")
      2 * xor(is_segment, type == 1)
    },
    panel = {
      frequencies <- matrix(stats::rbeta(3 * marker_count, 0.7, 0.7), 3)
      families <- sample(line_count %/% 3, line_count, replace = TRUE)
      draw_doses <- function() {
        2 * (stats::runif(line_count * marker_count) < frequencies[families %% 3 + 1, ])
      }
      is_inherited <- stats::runif(line_count * marker_count) < 0.7
      family_doses <- draw_doses()[match(families, families), ]
      matrix(ifelse(is_inherited, family_doses, draw_doses()), line_count)
    }
  )
  dimnames(markers) <- list(paste0("line", seq_len(line_count)), map$marker)
  list(markers = markers, map = map, type = type)
}

# Samples at random times of 10 days, of which each line has `sample_counts`. The result has the
# `attribute`, the `weather`, each sample's `line_indices`, and the `columns` of the effects.
draw_line_samples <- function(population, sample_counts = 6) {
  line_count <- nrow(population$markers)
  line_indices <- rep(seq_len(line_count), rep_len(sample_counts, line_count))
  draw_choices <- function(values) sample(values, length(line_indices), replace = TRUE)
  day <- draw_choices(seq(10, 73, 7))
  hour <- draw_choices(seq(0, 21, 3))
  hours <- seq_len(24 * 75) - 1
  temperature <- 22 - 2 * cospi(hours / 12) +
    c(stats::filter(stats::rnorm(length(hours)), 0.95, "recursive"))
  start <- as.POSIXct("2024-05-01", "UTC")
  list(
    attribute = data.frame(
      time = start + 3600 * (24 * day + hour), age = 20 + day, type = population$type[line_indices],
      line = rownames(population$markers)[line_indices]
    ),
    weather = data.frame(time = start + 3600 * hours, temperature), line_indices = line_indices,
    columns = cbind(
      level = 1, age = (day - mean(day)) / stats::sd(day), cos = cospi(hour / 12),
      sin = sinpi(hour / 12), weather = c(scale(temperature[24 * day + hour + 1]))
    )
  )
}

# Samples x genes without a QTL, with noise of standard deviation 0.4. On the level, and at half the
# size on the other columns, the lines have a polygenic effect and one of their own.
draw_null_genes <- function(population, samples, gene_count, polygenic_sd = 0, line_sd = 0,
                            draw_noise = stats::rnorm) {
  draw_matrix <- function(row_count) matrix(stats::rnorm(row_count * gene_count), row_count)
  doses <- qr.resid(qr(cbind(1, population$type)), population$markers)
  doses <- doses / sqrt(mean(rowSums(doses^2)))
  columns <- samples$columns
  expression <- 8 + columns %*% (0.3 * draw_matrix(5)) +
    0.4 * draw_noise(nrow(columns) * gene_count)
  for (column in seq_len(if (polygenic_sd + line_sd > 0) ncol(columns) else 0)) {
    effects <- polygenic_sd * doses %*% draw_matrix(ncol(doses)) +
      line_sd * draw_matrix(nrow(doses))
    size <- if (column == 1) 1 else 0.5
    expression <- expression +
      size * columns[, column] * effects[samples$line_indices, , drop = FALSE]
  }
  `dimnames<-`(expression, list(NULL, paste0("gene", seq_len(gene_count))))
}

# The effect on each sample of `size` for each unit of dose at `marker`, on a `column`.
make_qtl_effect <- function(population, samples, marker, column, size) {
  size * samples$columns[, column] * unname(population$markers[samples$line_indices, marker])
}

train_lines <- function(expression, samples, ...) {
  suppressWarnings(suppressMessages({
    study <- make.study(expression, samples$attribute, samples$weather)
    train(study, make.recipe("temperature", ...), verbose = FALSE)
  }))
}

# A study of 60 lines, in which each of the first four of 12 genes has a QTL on one term. Its
# `models` and `qtl` are computed once.
get_qtl_case <- local({
  case <- NULL
  function() {
    if (is.null(case)) case <<- withr::with_seed(1, make_qtl_case())
    case
  }
})

make_qtl_case <- function() {
  population <- draw_population()
  samples <- draw_line_samples(population, 10)
  truth <- data.frame(
    marker = c("m5", "m22", "m47", "m76"), column = c("level", "age", "sin", "weather")
  )
  draw_effects <- function(population, samples) {
    mapply(make_qtl_effect, truth$marker, truth$column, MoreArgs = list(
      population = population, samples = samples, size = 0.4
    ))
  }
  expression <- draw_null_genes(population, samples, 12, line_sd = 0.05)
  expression[, 1:4] <- 8 + draw_effects(population, samples) + stats::rnorm(4 * 600, 0, 0.4)
  models <- train_lines(expression, samples)
  list(
    population = population, samples = samples, truth = truth, expression = expression,
    draw_effects = draw_effects, models = models,
    qtl = map.qtl(models, population$markers, map = population$map)
  )
}
