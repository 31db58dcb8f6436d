test_that("configure names what to install when Rust's Windows host has no linker", {
  # The sources are in the checkout, or where R CMD check unpacked them.
  roots <- file.path(normalizePath(test_path("..", "..")), c(".", "00_pkg_src/FIT"))
  root <- roots[file.exists(file.path(roots, "tools", "check-rust.R"))][1]
  skip_if(is.na(root))
  directory <- withr::local_tempdir()
  configure_with <- function(link_status) {
    for (path in file.path(directory, c("rustc", "cargo"))) {
      writeLines(c(
        "#!/bin/sh", 'case "$1" in', sprintf("--version) echo %s 1.100.0;;", basename(path)),
        "--print=host-tuple) echo x86_64-pc-windows-msvc;;",
        sprintf("*) exit %d;;", link_status), "esac"
      ), path)
      Sys.chmod(path, "755")
    }
    run_r_process(
      'source("tools/check-rust.R"); cat("accepted")', paste("cd", shQuote(root)),
      c(PATH = paste(directory, Sys.getenv("PATH"), sep = ":"))
    )
  }
  expect_match(configure_with(1), "Build Tools.*rustup default stable-x86_64-pc-windows-gnu`.\\s*$")
  expect_match(configure_with(0), "accepted")
})
