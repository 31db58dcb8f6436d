# Models of 120 genes with daily rhythms, trends and genotype effects, of which 30 also follow the
# temperature, and a function that draws their expression. They are trained once for all tests.
get_attribute_fixture <- local({
  fixture <- NULL
  function() {
    if (is.null(fixture)) fixture <<- make_attribute_fixture()
    fixture
  }
})

make_attribute_fixture <- function(gene_count = 120) {
  withr::local_seed(5)
  fixture <- make_small_design()
  fixture$attribute$type <- sample(rep(c("indica", "japonica"), 36))
  fixture$attribute$time <- fixture$attribute$time + c(0, 60, 120, 180)[rep(1:4, each = 6)] - 120
  fixture$attribute$hour <- fixture$attribute$time %% 1440 / 60
  coefs <- matrix(stats::rnorm(5 * gene_count, sd = 0.5), 5)
  coefs[5, -(1:30)] <- 0
  means <- stats::runif(gene_count, 3, 9)
  fixture$draw_expression <- function(samples, noise_sd = 0.3) {
    temperature <- fixture$weather$temperature[match(samples$time - 30, fixture$weather$time)]
    design <- cbind(
      cospi(samples$hour / 12), sinpi(samples$hour / 12), (samples$age - 50) / 15,
      samples$type == "japonica", (temperature - 22) / 3
    )
    values <- design %*% coefs + rep(means, each = nrow(samples)) +
      stats::rnorm(nrow(samples) * gene_count, sd = noise_sd)
    `colnames<-`(values, paste0("gene", seq_len(gene_count)))
  }
  fixture$expression <- fixture$draw_expression(fixture$attribute)
  fixture$models <- call_with_data(fixture)
  fixture
}

compute_hour_errors <- function(estimates, hours) abs((estimates - hours + 12) %% 24 - 12)
