# Writes the simulated files of inst/extdata. Run it from the repository's root, with FIT installed.

set.seed(2008)

# The rice names are those that scripts for FIT 0.0.6 ask for. The behaviour is made up.
rice <- read.table(header = TRUE, text = "
  gene          age clock clock.phase response env         side  threshold shape  period
  Os12g0189300 -0.4   1.5           8      0.9 temperature below        22 dose      240
  Os02g0724000  0     1.2          22      0   NA          NA           NA NA         NA
  Os02g0139700  0     0             0      1.1 radiation   above        10 dose      120
  Os06g0133200  0.9   0.6          15      0   NA          NA           NA NA         NA
  Os03g0197000  0     0             0      1.0 temperature above        25 dose      360
  Os01g0892600  0     0.7           3     -0.8 temperature above        21 switch    720
  Os07g0630800  0.5   0.8          18      0.7 radiation   above        20 dose     1440
  Os01g0700100  0.4   0             0      0.9 temperature below        23 dose     1440
")
rice$genotype <- c(-0.8, 0, 0, 0.6, 0, 0, 0, 0)
rice$mean.count <- 2^c(11, 9, 10, 8, 7, 9, 6, 8)
rice$gate <- c(rep("none", 7), "rectangle")
rice$gate.phase <- 0

# The vignette of FIT 0.0.6 simulates five genes of its own, and tests them on `gene1` to `gene5`.
# These are like them, so that its plots show a fair prediction.
numbered <- read.table(header = TRUE, text = "
  gene    age clock clock.phase response side  threshold shape  period mean.count
  gene1  0     1.02           0     0    NA           NA NA         NA        190
  gene2  0     0              0     0.55 above        20 switch    180        340
  gene3  0     0.51           6     0.30 above        25 dose      180        180
  gene4  0.44  0.51          12     0.50 above        20 switch    360        240
  gene5 -2.19  0.51          18    -0.35 below        25 dose      360        100
")

# Weekly samples in pairs, one of each genotype. Older files name the genotype `N8`.
add_genotypes <- function(season_data) {
  season_data$attribute$type <- rep_len(0:1, nrow(season_data$attribute))
  season_data
}
simulate_season <- function(models, season_data, ...) {
  FIT::make.simulation(
    models, attribute = season_data$attribute, weather = season_data$weather, ...
  )
}
seasons <- list(
  train = add_genotypes(FIT::make.simulation(year = 2008)),
  prediction = add_genotypes(FIT::make.simulation(year = 2009))
)
seasons$prediction$attribute <- subset(seasons$prediction$attribute, age >= 53, drop = FALSE)
seasons$prediction$weather <- subset(seasons$prediction$weather, month >= 7)

genes <- data.table::rbindlist(list(rice, numbered), fill = TRUE)
train <- simulate_season(as.data.frame(genes), seasons$train, constant.genes = 10000)
prediction <- simulate_season(train$models, seasons$prediction)

save_objects <- function(name, ...) {
  objects <- list2env(list(...))
  path <- file.path("inst", "extdata", name)
  save(list = ...names(), envir = objects, file = path, compress = "xz", version = 2)
}
save_season <- function(season, simulation, factors, ...) {
  attribute <- data.frame(simulation$attribute[names(simulation$attribute) != "type"], ...,
    N8 = simulation$attribute$type, row.names = NULL
  )
  dput(attribute, file.path("inst", "extdata", paste0(season, ".attribute")))
  weather <- data.frame(simulation$weather["time"], no = seq_len(nrow(simulation$weather)),
    simulation$weather[c("year", "month", "day", "hour", "min", factors)], row.names = NULL
  )
  save_objects(paste0(season, ".weather"), weather = weather)
}
save_season("train", train, c("temperature", "radiation"))
save_season("prediction", prediction, FIT::weather.entries, file = "simulated")

reads <- FIT::convert.counts(train$counts, train$attribute)
log_cpm <- round(reads$expression$rawdata[, rice$gene], 3)
test_log_cpm <- round(
  FIT::convert.counts(prediction$counts, prediction$attribute)$expression$rawdata, 3
)
save_objects("train.expression", ex = log_cpm)
save_objects(
  "prediction.expression", ex = test_log_cpm[, rice$gene], log.cpm = test_log_cpm[, numbered$gene]
)
save_objects("rna-seq",
  rawcnt = `storage.mode<-`(train$counts[, rice$gene], "integer"), log.cpm = log_cpm,
  weights = signif(reads$weight$rawdata[, rice$gene], 4)
)
