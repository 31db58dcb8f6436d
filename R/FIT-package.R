#' FIT: transcriptome dynamics under field weather
#'
#' FIT explains each gene's expression in the field by age, genotype, the circadian clock and recent
#' weather. Start with `vignette("FIT")`.
#'
#' | Step | Functions |
#' |---|---|
#' | Plan | [estimate.power()], [make.simulation()] |
#' | Read | [load.counts()], [convert.counts()], [load.attribute()], [load.weather()] |
#' | Train | [make.study()], [train()], [make.recipe()], [write.models()] |
#' | List genes | [rank.genes()], [model.table()], [plot()][plot.FIT_model], [write.report()] |
#' | Test | [test.terms()], [compare.groups()], [annotation.tests()], [map.qtl()] |
#' | Cluster | [find.programmes()], [cluster.genes()] |
#' | Check | [run.placebo.test()], [check.samples()], [cross.validate()], [resample.models()] |
#' | Predict | [predict()], [prediction.intervals()], [compare.scenarios()], [calibrate.models()] |
#'
#' @section Options:
#' `FIT.threads` is the default number of threads. Without it, FIT uses all cores, up to any limit
#' in `SLURM_CPUS_PER_TASK`, `SLURM_CPUS_ON_NODE`, `NSLOTS`, `NCPUS`, `PBS_NUM_PPN`,
#' `LSB_DJOB_NUMPROC` or `OMP_THREAD_LIMIT`. Under `R CMD check` it uses two.
#'
#' `FIT.chunk.size` is the maximum number of genes that go to a worker or a checkpoint at once.
#'
#' @section Conditions:
#' Every error has the class `FIT_error` and one for its cause, such as `FIT_argument_error`, or
#' `FIT_size_error` for a call that would exhaust the memory. Warnings and messages follow the same
#' pattern.
#' @concept RNA-Seq
#' @concept circadian
#' @concept diurnal
#' @concept time series
#' @importFrom methods new show
#' @useDynLib FIT, .registration = TRUE
"_PACKAGE"
