# Stops the installation with a plain message when Rust is missing, too old or incomplete.

requirements <- read.dcf("DESCRIPTION", "SystemRequirements")
min_version <- sub(".*rustc >= ([0-9.]+).*", "\\1", requirements)
cargo_directory <- file.path(Sys.getenv(c("HOME", "USERPROFILE")), ".cargo", "bin")
Sys.setenv(PATH = paste(c(Sys.getenv("PATH"), cargo_directory), collapse = .Platform$path.sep))

exit_with_error <- function(problem, remedy) {
  message("\nFIT needs Rust ", min_version, " or newer to install, but ", problem, ".")
  message(remedy, "\n")
  quit(status = 1)
}

read_program_version <- function(program) {
  output <- try(suppressWarnings(system2(program, "--version", stdout = TRUE)), silent = TRUE)
  if (!isTRUE(startsWith(output[1], program))) {
    exit_with_error(
      paste(program, "was not found"), "Install Rust from https://rustup.rs and try again."
    )
  }
  message("Using ", output[1])
  invisible(numeric_version(sub("^[a-z]+ ([0-9.]+).*", "\\1", output[1])))
}

read_program_version("cargo")
rust_version <- read_program_version("rustc")
if (rust_version < min_version) {
  exit_with_error(
    paste("this is Rust", rust_version),
    "Run `rustup update`, or install it from https://rustup.rs."
  )
}

# Cargo links build scripts for Rust's host. On Windows, the default host needs Microsoft's linker.
can_link_program <- function() {
  source_path <- tempfile("main", fileext = ".rs")
  writeLines("fn main() {}", source_path)
  system2("rustc", shQuote(c(source_path, "--out-dir", tempdir()))) == 0
}

host <- system2("rustc", "--print=host-tuple", stdout = TRUE)
if (endsWith(host, "-msvc") && !can_link_program()) {
  exit_with_error(paste("Rust cannot link programs for", host), paste0(
    "Install the Visual Studio Build Tools with \"Desktop development with C++\"",
    if (startsWith(host, "x86_64")) ", or run `rustup default stable-x86_64-pc-windows-gnu`", "."
  ))
}

if (.Platform$OS.type == "windows") {
  is_arm <- R.version$arch == "aarch64"
  target <- if (is_arm) "aarch64-pc-windows-gnullvm" else "x86_64-pc-windows-gnu"
  library_directory <-
    system2("rustc", c("--print=target-libdir", "--target", target), stdout = TRUE)
  if (!dir.exists(library_directory)) {
    exit_with_error(
      "its target for Rtools is missing", paste0("Run `rustup target add ", target, "`.")
    )
  }
} else {
  target <- Sys.getenv("CARGO_BUILD_TARGET")
  if (!nzchar(target)) target <- host
  # R and Rust spell other architectures in different ways.
  architectures <- c(sub("-.*", "", target), R.version$arch)
  if (setequal(architectures, c("x86_64", "aarch64"))) {
    r_target <- sub("^[^-]+", R.version$arch, target)
    exit_with_error(
      paste("Rust builds for", target, "and R runs on", R.version$arch),
      paste0("Run `rustup target add ", r_target, "`, and set CARGO_BUILD_TARGET=", r_target, ".")
    )
  }
}
