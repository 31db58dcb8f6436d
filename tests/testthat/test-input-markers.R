marker_table <- data.frame(
  marker = c("m3", "m1", "m2", "m4"), chromosome = c("10", "2", "2", "X"), Mb = c(1.5, 9, 0.25, 4),
  L1 = c("A", "B", "H", "A"), L2 = c("B", "-", "A", "A"), L3 = c("B", "B", "A", "B")
)

expected_doses <- matrix(
  c(1, 0, 0, 2, NA, 2, 0, 2, 2, 0, 0, 2), 3,
  dimnames = list(c("L1", "L2", "L3"), c("m2", "m1", "m3", "m4"))
)

expect_marker_table <- function(markers, unit = "Mb") {
  expect_s3_class(markers, "FIT_markers")
  expect_identical(array(markers, dim(markers), dimnames(markers)), expected_doses)
  expect_identical(attr(markers, "map"), structure(unit = unit, data.frame(
    marker = colnames(expected_doses), chromosome = c("2", "2", "10", "X"),
    position = c(0.25, 9, 1.5, 4)
  )))
}

load_marker_lines <- function(lines, ...) load.markers(withr::local_tempfile(lines = lines), ...)

join_cells <- function(cells, sep = ",") unname(apply(cells, 1, paste, collapse = sep))

test_that("a file gives the same markers either way round, in letters or numbers", {
  cells <- rbind(names(marker_table), sapply(marker_table, as.character))
  numbers <- cells
  numbers[-1, 4:6] <- c(A = "0", H = "1", B = "2", "-" = "NA")[cells[-1, 4:6]]
  for (table in list(cells, numbers, t(cells), t(numbers))) {
    expect_marker_table(load_marker_lines(join_cells(table)))
    expect_marker_table(load_marker_lines(join_cells(table, "\t")))
  }
})

test_that("R/qtl's files and crosses are read, without their phenotypes", {
  cells <- rbind(
    c("height", "", "", 71, 80.5, 66), c("id", "", "", "L1", "L2", "L3"),
    sapply(marker_table, as.character)
  )
  expect_marker_table(load_marker_lines(join_cells(t(cells))), "cM")
  expect_marker_table(load_marker_lines(join_cells(cells)), "cM")
  expect_marker_table(load_marker_lines(join_cells(cells[c(2, 1, 3:6), ])), "cM")
  codes <- replace(expected_doses + 1, is.na(expected_doses), 4)
  make_chromosome <- function(map) list(data = codes[, names(map), drop = FALSE], map = map)
  maps <- list("2" = c(m2 = 0.25, m1 = 9), "10" = c(m3 = 1.5), X = c(m4 = 4))
  cross <- structure(
    list(geno = lapply(maps, make_chromosome), pheno = data.frame(y = 1:3, ID = rownames(codes))),
    class = c("f2", "cross")
  )
  expect_marker_table(convert.markers(cross), "cM")
  inbred <- convert.markers(`class<-`(cross, c("riself", "cross")))
  expect_identical(inbred[, "m2"], c(L1 = 2, L2 = 0, L3 = 0))
  expect_error(convert.markers(`class<-`(cross, c("4way", "cross"))), "4way")
  cross$pheno$ID <- NULL
  expect_error(convert.markers(cross), "names each line", class = "FIT_marker_error")
})

test_that("a separate map, or the lines' names, tell which way round a matrix is", {
  for (doses in list(expected_doses, t(expected_doses), as.data.frame(t(expected_doses)))) {
    expect_marker_table(convert.markers(doses, map = marker_table[1:3]))
    expect_identical(unclass(as_markers(doses, NULL, c("L1", "L3"))), expected_doses)
  }
  expect_marker_table(convert.markers(convert.markers(marker_table)[, 4:1]))
})

test_that("numbered lines and other codes are read", {
  markers <- convert.markers(
    data.frame(line = c(1e5, 7), m1 = c("0/1", "bb"), m2 = c("x", "./.")), missing = "x"
  )
  expect_identical(markers[, "m1"], c("100000" = 1, "7" = 2))
  expect_true(all(is.na(markers[, "m2"])))
  coded <- replace(expected_doses, is.na(expected_doses), -9)
  expect_identical(unclass(convert.markers(coded, missing = -9)), expected_doses)
  expect_error(convert.markers(coded), "-9 to 2.*\"L2\" and \"m1\"", class = "FIT_marker_error")
})

test_that("a column of notes is left out, with a message", {
  expect_message(markers <- convert.markers(cbind(marker_table, note = "SSR")), "\"note\"")
  expect_marker_table(markers)
})

test_that("invalid marker tables name the cause", {
  expect_invalid <- function(data, message, ...) {
    expect_error(convert.markers(data, ...), message, class = "FIT_error")
  }
  expect_invalid(transform(marker_table, L2 = c("A", "{G}", "A", "A")), "\"m1\" and \"L2\" is")
  expect_invalid(transform(marker_table, L2 = 0), "all A, H and B, or all numbers")
  expect_invalid(marker_table[c(1, 1, 2), ], "named \"m3\"")
  expect_invalid(marker_table[1:3], "no genotypes")
  expect_invalid(unname(expected_doses), "must name its lines")
  expect_invalid(expected_doses, "no chromosome and position for \"m3\"", map = marker_table[-1, ])
  expect_invalid(expected_doses * NA, "Every genotype")
  expect_invalid(list(1), "must be a matrix")
})
