test_data <- make_small_data(8)
serial_models <- call_with_data(test_data)
withr::local_options(FIT.chunk.size = 2)

list_fit_files <- function(directory) dir(directory, "^chunk-fit-", full.names = TRUE)

# Trains `test_data` into `directory` in a new R process, which first runs the R code `preamble`.
# `...` goes to run_r_process(). Returns the output.
train_in_process <- function(test_data, directory, preamble = NULL, ...) {
  arguments_path <- withr::local_tempfile()
  arguments <- list(
    recipe = make_fast_recipe(), threads = 1, verbose = FALSE, checkpoint = directory
  )
  saveRDS(c(test_data, arguments), arguments_path)
  run_r_process(..., code = c(
    preamble, "options(FIT.chunk.size = 2)",
    sprintf("arguments <- readRDS(%s)", deparse(arguments_path)),
    "tryCatch(do.call(FIT::train, arguments), FIT_file_error = print)"
  ))
}

test_that("a run that is killed resumes, in chunks of another size", {
  directory <- withr::local_tempfile()
  train_in_process(test_data, directory, '
    kill_after_two_fits <- quote(
      if (length(dir(checkpoint$directory)) == 7) tools::pskill(Sys.getpid(), tools::SIGKILL)
    )
    trace("save_chunk", kill_after_two_fits, where = asNamespace("FIT"))
  ')
  saved <- list_fit_files(directory)
  expect_length(saved, 2)

  withr::local_options(FIT.chunk.size = NULL)
  expect_message(
    resumed <- call_with_data(test_data, checkpoint = directory, verbose = TRUE), "Resuming.*7 "
  )
  expect_identical(resumed, serial_models)
  expect_length(setdiff(list_fit_files(directory), saved), 1)
})

test_that("a full disk stops the run, and leaves no partial chunk", {
  directory <- withr::local_tempfile()
  output <- train_in_process(test_data, directory, setup = "trap '' XFSZ; ulimit -f 1")
  expect_match(output, "FIT_file_error: Cannot write")
  expect_length(list_fit_files(directory), 0)
  expect_true(all(grepl("^chunk-(pool|test)-", dir(directory, all.files = TRUE, no.. = TRUE))))
})

test_that("corrupt chunks are redone, and other files are untouched", {
  directory <- withr::local_tempdir()
  writeLines("mine", file.path(directory, "notes.txt"))
  expect_identical(call_with_data(test_data, checkpoint = directory), serial_models)
  paths <- list_fit_files(directory)
  bytes <- read_bytes(paths[1])
  writeBin(replace(bytes, 100, !bytes[100]), paths[1])
  writeBin(bytes[1:50], paths[2])
  file.create(paths[3])
  expect_message(resumed <- call_with_data(test_data, checkpoint = directory), "3 corrupt")
  expect_identical(resumed, serial_models)
  expect_length(dir(directory), 10)
})

test_that("chunks that overlap count once", {
  directories <- c(withr::local_tempdir(), withr::local_tempdir())
  call_with_data(test_data, checkpoint = directories[1])
  withr::with_options(
    list(FIT.chunk.size = 3), call_with_data(test_data, checkpoint = directories[2])
  )
  file.copy(list_fit_files(directories[2]), directories[1])
  expect_identical(call_with_data(test_data, checkpoint = directories[1]), serial_models)
})

test_that("the checkpoint of another call is rejected, naming the input that differs", {
  directory <- withr::local_tempdir()
  call_with_data(test_data, checkpoint = directory)
  saved <- list_fit_files(directory)
  expect_mismatch <- function(input, ...) {
    expect_error(call_with_data(..., checkpoint = directory), input, class = "FIT_checkpoint_error")
  }
  expect_mismatch("in the expression\\.", within(test_data, expression[9, 8] <- 0))
  expect_mismatch("in the genes\\.", within(test_data, colnames(expression)[1] <- "other"))
  expect_mismatch("in the samples\\.", within(test_data, attribute$age[1] <- 1))
  expect_mismatch("in the weather", within(test_data, weather$temperature[500] <- 20))
  expect_mismatch("in the weights\\.", test_data, weight = test_data$expression)
  expect_mismatch("in the recipe's fit\\.", test_data, recipe = make_fast_recipe(fit = "fit.lm"))
  expect_mismatch("in min.expressed.rate\\.", test_data, min.expressed.rate = 0.5)
  expect_mismatch("in the folds or draws\\.", test_data, cross.validate)
  expect_identical(list_fit_files(directory), saved)
  expect_error(call_with_data(test_data, checkpoint = saved[1]), class = "FIT_file_error")
})

test_that("resampling resumes too, and a failed gene is reported again", {
  test_data$expression[, 2] <- NA
  directory <- withr::local_tempdir()
  resample <- function() {
    call_with_data(test_data, resample.models, runs = 2, checkpoint = directory)
  }
  expect_warning(first <- resample(), "night2")
  unlink(list_fit_files(directory)[1])
  expect_warning(expect_identical(resample(), first), "night2")
})

test_that("initial values are split into chunks with their genes", {
  params <- lapply(unlist(serial_models), attr, "params")
  names(params) <- names(serial_models)
  manual <- make.recipe("temperature", "manual", "none", init.data = list(params = params))
  for (recipe in list(manual, make_fast_recipe(init = "cluster"))) {
    unchunked <- withr::with_options(
      list(FIT.chunk.size = NULL), call_with_data(test_data, recipe = recipe)
    )
    expect_identical(call_with_data(test_data, recipe = recipe), unchunked)
  }
})

test_that("the results of a job array combine with c(), and show their failures", {
  study <- with(test_data, make.study(expression, attribute, weather))
  recipe <- make_fast_recipe()
  for (checkpoint in list(NULL, withr::local_tempdir())) {
    parts <- lapply(list(1:3, colnames(study$expression)[4:8]), function(genes) {
      train(study, recipe, genes = genes, checkpoint = checkpoint, verbose = FALSE)
    })
    expect_identical(do.call(c, parts), train(study, recipe))
  }
  expect_error(train(study, recipe, genes = "absent"), "absent", class = "FIT_gene_error")
  test_data$expression[, 2] <- NA
  expect_warning(models <- call_with_data(test_data), class = "FIT_gene_warning")
  expect_output(print(models), 'failed: +"night2": no sample has')
  expect_match(model.table(models)$failure[2], "no sample has")
})

test_that("a checkpoint belongs to each task's recipe, samples and weather", {
  make_task <- function(test_data, fit = "fit.lasso") {
    make_training_task(with(test_data, make_training_data(
      expression, attribute, weather, make_fast_recipe(fit = fit), NULL
    )))
  }
  config <- make_training_config(0.01, 1, FALSE, checkpoint = withr::local_tempdir())
  first <- make_task(test_data)
  second <- make_task(test_data, "fit.lm")
  values <- train_tasks(list(first, first, second), config)
  expect_identical(train_tasks(list(first, first, second), config), values)
  expect_mismatch <- function(task, input) {
    tasks <- list(first, task, second)
    expect_error(train_tasks(tasks, config), input, class = "FIT_checkpoint_error")
  }
  expect_mismatch(second, "in the recipe's fit\\.")
  expect_mismatch(make_task(within(test_data, attribute$year <- 2009)), "in the samples\\.")
  expect_mismatch(make_task(within(test_data, attribute$site <- c("a", "b"))), "in the samples")
  expect_mismatch(make_task(within(test_data, weather$temperature[500] <- 20)), "in the weather")
  expect_mismatch(make_task(within(test_data, expression[1] <- 0)), "in the expression\\.")
})
