# A study whose genes are named by their kind. "heat" genes rise with the last half hour's
# temperature and peak at noon, "cool" genes fall with it and peak at midnight, and "null" genes are
# noise. Each time point has `replicate_count` samples.
make_gene_set_study <- function(counts = c(heat = 12, cool = 12, null = 36), replicate_count = 2) {
  withr::local_seed(3)
  design <- make_small_design()
  samples <- design$attribute[rep(seq_len(nrow(design$attribute)), each = replicate_count), ]
  samples$type <- 0
  temperature <- design$weather$temperature[match(samples$time - 30, design$weather$time)]
  heat <- pmax(temperature - 22, 0) / 2 - cospi(samples$hour / 12)
  signals <- cbind(heat, cool = -heat, null = 0)[, rep(names(counts), counts)]
  expression <- 5 + signals + stats::rnorm(length(signals), 0, 0.3)
  dimnames(expression) <- list(NULL, paste0(colnames(signals), sequence(counts)))
  make.study(expression, `rownames<-`(samples, NULL), design$weather)
}

train_gene_set_study <- function(study = make_gene_set_study()) {
  train(study, make_fast_recipe(), threads = 1, verbose = FALSE)
}

# Each kind of gene as a set, and a set of every fourth gene.
list_kind_sets <- function(genes) {
  c(split(genes, sub("\\d+$", "", genes)), list(mixed = genes[c(TRUE, FALSE, FALSE, FALSE)]))
}
