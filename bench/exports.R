# The CPU seconds of every export on one thread, and how they grow with each size of a study.

# The calls on one study. Each may use the results that others assign.
study_calls <- alist(
  make.simulation(gene_count, attribute = design),
  load.attribute(csv$attribute), load.weather(csv$weather), load.counts(csv$counts),
  load.expression(csv$expression), load.weight(csv$weight), load.markers(csv$markers),
  load.annotation(csv$annotation), convert.attribute(attribute), convert.weather(weather),
  reads <- convert.counts(counts, attribute), convert.expression(expression),
  convert.weight(weight), convert.markers(markers), make.trivial.weights(nrow(counts), genes),
  study <- make.study(reads, attribute, weather), make.grid(weather, weather.entries),
  recipe <- make.recipe(c("temperature", "radiation")),
  models <- train(study, recipe), rank.genes(models), confint(models), test.terms(study, response),
  compare.groups(study, by = "treatment", recipe = recipe), cluster.genes(expression),
  print(models), show(models[[1]][[1]]), summary(models), summary(study), coef(models),
  model.table(models), latent.factors(models), tidy(models), glance(models), augment(models),
  plot(models), plot(models, genes[1]),
  predict(models, attribute, weather), prediction.matrix(models, attribute, weather),
  prediction.intervals(models, attribute, weather), extrapolated(models, attribute, weather),
  prediction.errors(models, study), scores <- prediction.scores(models, study), score.plot(scores),
  calibrate.models(models, study), check.samples(models, study), estimate.attributes(models, study),
  compare.scenarios(models, weathers, "2021-05-25", origin = "2021-04-17"),
  annotation.tests(models, annotation), find.programmes(models, annotation),
  qtl <- map.qtl(models, markers), add.qtl(models, qtl),
  file <- write.models(models, tempfile()), read.models(file)
)

# The calls that repeat the work of train() or of other `study_calls`, or that take no study.
other_calls <- alist(
  initial <- init(reads, NULL, attribute, weather, recipe),
  optimised <- optim(reads, NULL, attribute, weather, recipe, initial),
  fit.models(reads, NULL, attribute, weather, recipe, optimised),
  cross.validate(study, recipe, folds = 2), resample.models(study, recipe, runs = 2),
  run.placebo.test(study, recipe, runs = 2),
  estimate.power(list(design = design), site_weather, genes = gene_count),
  write.report(models, tempfile(fileext = ".html"), annotation, placebo = FALSE),
  example.data(),
  make.model("gene", "temperature", 10,
    params = c(180, 0, 0.5, 720, -5, -1), coefs = 1:9,
    input.mean = c(age = 60, temperature = 22), input.sd = c(age = 30, temperature = 5)
  )
)

check_all_exports_timed <- function() {
  exports <- grep("^[a-z]", getNamespaceExports("FIT"), value = TRUE)
  absent <- setdiff(exports, all.names(as.expression(c(study_calls, other_calls))))
  if (length(absent)) stop("bench/exports.R does not time ", toString(absent), ".", call. = FALSE)
}

is_assignment <- function(call) inherits(call, "<-")

get_function_name <- function(call) deparse(if (is_assignment(call)) call[[3]][[1]] else call[[1]])

# A study of which half the genes are constant. Its sites have the same weather but for a shift.
make_inputs <- function(gene_count, sample_count, site_count = 2, genotype_count = 2,
                        marker_count = 200) {
  set.seed(1)
  design <- draw_design(sample_count, 40, 110)
  simulation <- make.simulation(gene_count / 2, gene_count / 2, attribute = design)
  counts <- simulation$counts
  genes <- colnames(counts)
  draw_indices <- function(count) sample(rep_len(seq_len(count), sample_count))
  line_count <- genotype_count + 40
  lines <- draw_indices(line_count)
  attribute <- transform(design,
    type = paste0("type", lines %% genotype_count), site = paste0("site", draw_indices(site_count)),
    line = paste0("line", lines), treatment = paste0("treatment", draw_indices(2))
  )
  site_weather <- simulation$weather[c("time", weather.entries)]
  warm <- function(shift) replace(site_weather, "temperature", site_weather["temperature"] + shift)
  make_site_weather <- function(index) cbind(warm(index / site_count), site = paste0("site", index))
  markers <- matrix(2 * stats::rbinom(line_count * marker_count, 1, 0.5), line_count)
  dimnames(markers) <- list(paste0("line", 1:line_count), paste0("m", 1:marker_count))
  tables <- list(
    attribute = attribute, weather = do.call(rbind, lapply(1:site_count, make_site_weather)),
    markers = markers, counts = counts, expression = log2(counts + 0.5),
    weight = 1 / (0.05 + 3 / (counts + 1)),
    annotation = data.frame(gene = genes, term = sample(gene_count / 4, 5 * gene_count, TRUE))
  )
  write_csv <- function(table) {
    path <- tempfile(fileext = ".csv")
    data.table::fwrite(as.data.frame(table), path, row.names = is.matrix(table))
    path
  }
  list2env(c(tables, list(
    gene_count = gene_count, genes = genes, design = design, site_weather = site_weather,
    csv = lapply(replace(tables, "counts", list(t(counts))), write_csv),
    weathers = list(observed = site_weather, warmer = warm(2)),
    response = data.frame(env = "temperature", period = 120)
  )), parent = globalenv())
}

# The CPU seconds of those `calls` whose functions are in `selection`, or of all if it is empty.
# Drawing a plot is part of its time. `sizes` has the arguments of make_inputs().
time_calls <- function(sizes, calls, selection) {
  options(FIT.threads = 1)
  lapply(c("data.table", "ggplot2", "ggrepel", "vctrs"), loadNamespace)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  inputs <- do.call(make_inputs, as.list(sizes))
  for (call in Filter(is_assignment, calls)) {
    do.call(delayedAssign, list(deparse(call[[2]]), call[[3]], inputs, inputs))
  }
  names(calls) <- make.unique(vapply(calls, get_function_name, ""), " ")
  if (length(selection)) calls <- calls[names(calls) %in% selection]
  time_call <- function(call) {
    # The results of other calls are computed first, if they were not selected.
    mget(all.vars(if (is_assignment(call)) call[[3]] else call), inputs, ifnotfound = list(NULL))
    measure_seconds(utils::capture.output({
      value <- eval(call, inputs)
      if (inherits(value, "ggplot")) print(value)
    }))[["cpu"]]
  }
  suppressMessages(suppressWarnings(vapply(calls, time_call, 0)))
}

bench_exports <- function(selection) {
  sizes <- list("40 genes x 96" = c(40, 96), "1,000 genes x 400" = c(1000, 400))
  do.call(cbind, lapply(sizes, time_calls, c(study_calls, other_calls), selection))
}

# The seconds on a base study, and the ratio to them after one size has grown.
bench_scaling <- function(selection) {
  base <- c(
    gene_count = 40, sample_count = 300, site_count = 2, genotype_count = 2, marker_count = 200
  )
  grow <- function(name, factor = 10) replace(base, name, factor * base[[name]])
  sizes <- list(
    seconds = base, genes = grow("gene_count"), samples = grow("sample_count"),
    sites = grow("site_count"), genotypes = grow("genotype_count"),
    "genotypes x 100" = grow("genotype_count", 100), markers = grow("marker_count")
  )
  seconds <- do.call(cbind, lapply(sizes, time_calls, study_calls, selection))
  # Shorter times are mostly the clock's rounding.
  resolved <- pmax(seconds, 0.01)
  cbind(seconds[, 1, drop = FALSE], resolved[, -1, drop = FALSE] / resolved[, 1])
}
