# Writes simulated samples, and nlme's REML estimates of their variance components, for the engine's
# test of its own. Run it from the repository's root.

set.seed(1)
minutes <- sort(sample(seq(3 * 1440, 29 * 1440, 120), 120))
samples <- expand.grid(type = 0:1, minute = minutes)
lag <- abs(outer(minutes, minutes, "-"))
correlations <- list(
  point = 1 * (lag == 0), short = exp(-lag / 240), rhythm = exp(-lag / 2880) * cospi(lag / 720)
)
# Columns whose independent coefficients have that correlation among the samples.
roots <- lapply(correlations, function(x) t(chol(x))[match(samples$minute, minutes), ])
effects <- sapply(roots, function(root) root %*% stats::rnorm(ncol(root)))
samples$value <- round(rowSums(effects) + stats::rnorm(nrow(samples)), 3)

data <- transform(samples, age = minute %/% 1440, study = 1)
data[names(roots)] <- roots
fit <- nlme::lme(
  value ~ type + age * (cospi(minute / 720) + sinpi(minute / 720)), data, method = "REML",
  control = list(allow.n.lt.q = TRUE),
  random = list(study = nlme::pdBlocked(list(
    nlme::pdIdent(~ point - 1), nlme::pdIdent(~ short - 1), nlme::pdIdent(~ rhythm - 1)
  )))
)
variances <- diag(as.matrix(fit$modelStruct$reStruct$study))[1 + length(minutes) * 0:2]

# The first line has the variances relative to the error's, and each other line a sample.
writeLines(
  c(paste(signif(variances, 5), collapse = " "), do.call(paste, samples)),
  "src/rust/engine/src/fixtures/nlme.txt"
)
