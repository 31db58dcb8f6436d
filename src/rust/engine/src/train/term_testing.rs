//! The tests of stated terms over some genes.

use super::config::TrainingConfig;
use super::pipeline::GeneInput;
use crate::inference::term_test::{TermEstimate, TermTest};
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;

/// For each of `genes`, the clock, the age, the genotype, and then each of `responses`, which have a
/// standardised value for each sample. `None` is a term that is not estimable for that gene.
pub fn test_terms(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    responses: &[&[f64]],
    progress: ProgressHandle,
) -> Result<Vec<Vec<Option<TermEstimate>>>, Cancelled> {
    let test = TermTest::new(data, &config.pooled_state.test.noise, responses);
    progress
        .map_in_parallel(genes, |gene| test.test_gene(gene.observations, config.min_expressed_rate))
}
