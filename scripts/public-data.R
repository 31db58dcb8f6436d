# Reads the public data of docs/accuracy.md, which has their sources and their layout.

field_envs <- c("temperature", "radiation")

# The one object of an RData file.
read_rdata <- function(path) get(load(path))

convert_reads <- function(counts, samples, library_sizes = samples$library_size) {
  FIT::convert.counts(counts, samples, library_sizes, min.count = 0)
}

# The seasons `train` and `test` of field rice. Their `counts` are those of the first `gene_count`
# genes with a mean count of at least `min_mean_count` in training.
read_rice_seasons <- function(data_directory, gene_count = Inf, min_mean_count = 20) {
  seasons <- readRDS(file.path(data_directory, "rice-kashima", "kashima.rds"))
  indices <- utils::head(which(colMeans(seasons$train$counts) >= min_mean_count), gene_count)
  lapply(seasons, function(season) replace(season, "counts", list(season$counts[, indices])))
}

# The study of some `rows` of a season. `...` goes to convert_reads().
make_season_study <- function(season, rows = TRUE, weather = season$weather, ...) {
  samples <- season$attribute[rows, ]
  FIT::make.study(convert_reads(season$counts[rows, ], samples, ...), samples, weather)
}

# Another station's weather from 1 April of `year` plus `day_offset`, on the time axis of the rice
# `season`, which starts on that date. Both have a row every 10 minutes.
read_placebo_weather <- function(data_directory, season, year, day_offset = 0) {
  station <- read_rdata(file.path(data_directory, "rice-multiyear", "weather.01"))
  dates <- as.Date(ISOdate(station$year, station$month, station$day))
  later <- station[dates >= as.Date(ISOdate(year, 4, 1)) + day_offset, field_envs]
  cbind(season$weather["time"], utils::head(later, nrow(season$weather)))
}
