# Runs the R `code` in a new process, after the shell has run `setup`. Returns its output.
run_r_process <- function(code, setup = ":", env = character()) {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("processx")
  command <- c(file.path(R.home("bin"), "Rscript"), withr::local_tempfile(lines = code))
  processx::run(
    "sh", c("-c", paste(setup, '; exec "$@"'), "sh", command), error_on_status = FALSE,
    stderr_to_stdout = TRUE, env = c("current", R_LIBS = paste(.libPaths(), collapse = ":"), env)
  )$stdout
}
