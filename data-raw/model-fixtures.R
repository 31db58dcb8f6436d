# Writes this version's models to tests/testthat/fixtures, with their predictions. Run it from the
# repository's root before a release, and keep the files of earlier releases: all must still open.

library(FIT, warn.conflicts = FALSE)

training <- example.data()
genotypes <- c("Nipponbare", "Koshihikari", "Takanari")
training$attribute$type <- rep_len(genotypes, nrow(training$attribute))
curved <- training$expression[, 1] +
  with(training$attribute, cospi(hour / 6) + 2 * exp(-((age - mean(age)) / 10)^2))
expression <- cbind(training$expression[, 1:2], curved, flat = 2, empty = NA)

train_with_fit <- function(fit) {
  colnames(expression) <- paste(colnames(expression), fit, sep = "\u00b7")
  recipe <- make.recipe(c("temperature", "radiation"), fit = fit)
  suppressWarnings(
    train(expression, training$attribute, training$weather, recipe), "FIT_gene_warning"
  )
}
models <- do.call(c, lapply(FIT:::fit_methods, train_with_fit))

time <- seq(0, 12 * 1440, 10)
weather <- data.frame(
  time, temperature = round(22 - 5 * cospi(time / 720) + 3 * sinpi(time / 3000)),
  radiation = round(pmax(-35 * cospi(time / 720), 0))
)
hour <- seq(0, 22, 2)
attribute <- data.frame(
  time = 10 * 1440 + 60 * hour, year = 2008, month = 7, day = 1, hour, min = 0, age = 40 + 2 * hour,
  type = genotypes
)
predicted <- prediction.matrix(models, attribute, weather)

directory <- file.path("tests/testthat/fixtures", packageVersion("FIT"))
dir.create(directory, showWarnings = FALSE, recursive = TRUE)
write.models(models, file.path(directory, "models.json"))
saveRDS(models, file.path(directory, "models.rds"))
saveRDS(
  list(attribute = attribute, weather = weather, predicted = predicted),
  file.path(directory, "predictions.rds")
)
