test_that("an atomic write keeps the file's mode, and writes through symbolic links", {
  skip_on_os("windows")
  directory <- withr::local_tempdir()
  paths <- file.path(directory, c("target", "link", "loop"))
  file.symlink(c("target", "loop"), paths[2:3])
  write_atomically(as.raw(1), paths[2])
  Sys.chmod(paths[1], "600")
  for (index in 1:2) {
    write_atomically(as.raw(index + 1), paths[index])
    expect_identical(read_bytes(paths[1]), as.raw(index + 1))
    expect_identical(format(file.mode(paths[1])), "600")
  }
  expect_identical(Sys.readlink(paths[2]), "target")
  expect_error(write_atomically(as.raw(1), paths[3]), "loop", class = "FIT_file_error")
  expect_setequal(dir(directory, all.files = TRUE, no.. = TRUE), basename(paths))
})
