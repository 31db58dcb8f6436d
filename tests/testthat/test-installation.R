# The sources are in the checkout, or where R CMD check unpacked them.
roots <- file.path(normalizePath(test_path("..", "..")), c(".", "00_pkg_src/FIT"))
root <- roots[file.exists(file.path(roots, "tools", "check-rust.R"))][1]
skip_if(is.na(root))
linux_target <- paste0(R.version$arch, "-unknown-linux-gnu")

# Runs R `code` in `directory`, with a rustc and a cargo that run the shell `command` to compile.
run_with_mock_rust <- function(code, directory, host, target = "", command = ":") {
  mock_directory <- withr::local_tempdir()
  for (path in file.path(mock_directory, c("rustc", "cargo"))) {
    writeLines(c(
      "#!/bin/sh", 'case "$1" in', sprintf("--version) echo %s 1.100.0;;", basename(path)),
      sprintf("--print=host-tuple) echo %s;;", host), sprintf("*) %s;;", command), "esac"
    ), path)
    Sys.chmod(path, "755")
  }
  run_r_process(code, paste("cd", shQuote(directory)), c(
    PATH = paste(mock_directory, Sys.getenv("PATH"), sep = ":"), CARGO_BUILD_TARGET = target,
    CARGO_TARGET_DIR = mock_directory
  ))
}

run_configure <- function(...) {
  run_with_mock_rust('source("tools/check-rust.R"); cat("accepted")', root, ...)
}

test_that("configure names what to install when Rust's Windows host has no linker", {
  expect_match(
    run_configure("x86_64-pc-windows-msvc", linux_target, "exit 1"),
    "Build Tools.*rustup default stable-x86_64-pc-windows-gnu`.\\s*$"
  )
  expect_match(run_configure("x86_64-pc-windows-msvc", linux_target), "accepted")
})

test_that("configure names a Rust for another architecture than R's", {
  other <- setdiff(paste0(c("x86_64", "aarch64"), "-unknown-linux-gnu"), linux_target)
  skip_if(length(other) != 1)
  expected <- paste0("builds for ", other, ".*CARGO_BUILD_TARGET=", linux_target, ".\\s*$")
  expect_match(run_configure(other), expected)
  expect_match(run_configure(linux_target, other), expected)
  expect_match(run_configure(other, linux_target), "accepted")
})

test_that("the library is taken from the directory of CARGO_BUILD_TARGET", {
  command <- paste(
    'output="$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/release"; mkdir -p "$output";',
    'echo "built $CARGO_BUILD_TARGET" >"$output/libFIT.a"'
  )
  code <- sprintf('system2("sh", %s)', deparse(shQuote(file.path(root, "tools/build-engine.sh"))))
  for (target in c("", linux_target)) {
    directory <- withr::local_tempdir()
    dir.create(file.path(directory, "rust"))
    run_with_mock_rust(code, directory, linux_target, target, command)
    expect_equal(readLines(file.path(directory, "rust", "libFIT.a")), paste("built", target))
  }
})
