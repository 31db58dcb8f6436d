# The CPU seconds of everything else that users call, on a small job and a large one.

export_calls <- alist(
  make.simulation = simulation <- make.simulation(genes, attribute = attribute, weather = weather),
  convert.counts = convert.counts(simulation$counts, attribute),
  load.attribute = load.attribute(csv$attribute),
  load.weather = load.weather(csv$weather),
  load.expression = load.expression(csv$expression),
  load.weight = load.weight(csv$weight),
  convert.attribute = convert.attribute(attribute),
  convert.weather = convert.weather(weather),
  convert.expression = convert.expression(expression),
  make.trivial.weights = make.trivial.weights(nrow(expression), colnames(expression)),
  make.grid = make.grid(weather),
  train = models <- train(expression, attribute, weather, recipe),
  init = initial_models <- init(expression, NULL, attribute, weather, recipe),
  optim = optimised_models <- optim(expression, NULL, attribute, weather, recipe, initial_models),
  fit.models = fit.models(expression, NULL, attribute, weather, recipe, optimised_models),
  manual = train(expression, attribute, weather, manual),
  "optim = lasso, 100 genes" = train(first_genes, attribute, weather, by_lasso),
  "cross.validate, 100 genes" = cross.validate(first_genes, attribute, weather, recipe),
  "resample.models, 100 genes" = resample.models(first_genes, attribute, weather, recipe),
  cluster.genes = cluster.genes(expression),
  unlist = unlist(models),
  print = utils::capture.output(print(models)),
  summary = summary(models),
  coef = coef(models),
  model.table = model.table(models),
  tidy = tidy(models),
  glance = glance(models),
  augment = augment(models, expression, attribute, weather),
  plot = render_plot(plot(models)),
  "plot, one gene" = render_plot(plot(models[[1]], expression, attribute, weather)),
  prediction.matrix = prediction.matrix(models, attribute, weather),
  prediction.intervals = prediction.intervals(models, attribute, weather),
  extrapolated = extrapolated(models, attribute, weather),
  prediction.errors = prediction.errors(models, expression, attribute, weather),
  prediction.scores = prediction.scores(models, expression, attribute, weather),
  annotation.tests = annotation.tests(models, annotation),
  write.models = write.models(models, file),
  read.models = read.models(file),
  saveRDS = saveRDS(models, file)
)

render_plot <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

make_export_inputs <- function(genes) {
  job <- jobs$weighted(genes)
  write_csv <- function(table) {
    file <- tempfile(fileext = ".csv")
    data.table::fwrite(as.data.frame(table), file)
    file
  }
  start <- list(params = c(360, 0, 0, 720, 0, 0))
  list2env(c(job, list(
    genes = genes, file = tempfile(), first_genes = job$expression[, 1:100],
    csv = lapply(job[c("attribute", "weather", "expression", "weight")], write_csv),
    recipe = FIT::make.recipe(job$envs), by_lasso = FIT::make.recipe(job$envs, optim = "lasso"),
    manual = FIT::make.recipe("temperature", "manual", init.data = start),
    annotation = data.frame(
      gene = rep(colnames(job$expression), 5), term = sample(genes %/% 20, 5 * genes, TRUE)
    )
  )))
}

bench_exports <- function() {
  options(FIT.threads = 1)
  time_calls <- function(genes) {
    inputs <- make_export_inputs(genes)
    vapply(export_calls, function(call) {
      sum(system.time(suppressMessages(eval(call, inputs)))[c("user.self", "sys.self")])
    }, 0)
  }
  data.frame(genes.100 = time_calls(100), genes.17616 = time_calls(17616))
}
