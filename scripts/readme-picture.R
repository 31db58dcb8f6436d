# Draws the picture in README.md. Run it from the repository's root, with FIT installed.

library(FIT, warn.conflicts = FALSE)
set.seed(1)
study <- make.simulation(40, constant.genes = 200)
reads <- convert.counts(study$counts, study$attribute)
models <- train(reads, study$attribute, study$weather)
ranking <- rank.genes(models, reads, study$attribute, study$weather)
figure <- plot(models[[ranking$gene[1]]], reads, study$attribute, study$weather)

dir.create("man/figures", showWarnings = FALSE)
ggplot2::ggsave("man/figures/gene.png", figure, width = 8.5, height = 5.5, dpi = 110)
