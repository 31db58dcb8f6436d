# Times one job in a process of its own, with whichever FIT comes first in R_LIBS.
# Usage: Rscript bench/time-job.R JOB.rds RESULT.rds

source("bench/measure.R")
files <- commandArgs(trailingOnly = TRUE)
job <- readRDS(files[1])
options(FIT.threads = job$threads)

expression <- FIT::convert.expression(job$expression, colnames(job$expression))
weight <- if (!is.null(job$weight)) FIT::convert.weight(job$weight, colnames(job$weight))
attribute <- FIT::convert.attribute(job$attribute)
weather <- FIT::convert.weather(job$weather, job$envs)
recipe <- FIT::make.recipe(job$envs, "gridsearch", "lm", c(job$fit, "fit.lasso")[1], job$grid,
  time.step = job$time.step
)
training <- measure_seconds(
  models <- unlist(FIT::train(expression, attribute, weather, recipe, weight))
)

test_attribute <- FIT::convert.attribute(utils::tail(job$attribute, 108))
recycled_models <- rep_len(models, 17616)
predicting <- replicate(
  job$predictions, measure_seconds(FIT::predict(recycled_models, test_attribute, weather))[["cpu"]]
)
saveRDS(c(training, predict = stats::median(unlist(predicting))), files[2])
