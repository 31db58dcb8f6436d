//! The test of weather over some genes, which precedes the caller's decision and the fit.

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::pipeline::GeneInput;
use super::stages::Trainer;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::gene::StandardisedGene;

/// For each of `genes`, its p-value and the index of its most probable factor, if it was tested.
pub fn test_genes(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<Vec<Option<(f64, Option<usize>)>>, Cancelled> {
    let Trainer { context, test, .. } = Trainer::new(data, config);
    let test_gene = |input: &GeneInput| {
        let gene = StandardisedGene::new(context.design(), input.observations).ok();
        let gene = gene.filter(|gene| gene.is_expressed(config.min_expressed_rate))?;
        let result = test.as_ref()?.test_gene(&context, &gene)?;
        Some((result.p_value?, result.get_best_response().map(|response| response.factor)))
    };
    let report = |result| progress.split_evenly(genes.len()).report_done().map(|()| result);
    genes.par_iter().map(test_gene).map(report).collect()
}
