//! The order of the training stages, and the division of the genes into batches.

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::stages::{GeneState, Trainer};
use crate::fit::fitted_gene::FittedGene;
use crate::inference::predictive_sd::PredictiveSd;
use crate::inference::test_result::TestResult;
use crate::model::feature_spec::FeatureSpec;
use crate::model::response::ResponseParams;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::gene::{GeneError, Observations, StandardisedGene};
use crate::search::context::Workspace;
use crate::settings::define_settings;

define_settings! {
    struct PipelineSettings {
        /// Samples times genes in a batch. It bounds the memory, at about 120 bytes each.
        max_batch_elements: usize = 1_000_000,
        /// Genes. A batch recomputes the grid's bases, which smaller ones would not amortise.
        min_batch_size: usize = 256,
        /// The most genes in one rayon task. Their costs vary, so small tasks balance the threads.
        genes_per_task: usize = 32,
        /// The typical proportion of the time in the grid search. It affects only the progress.
        grid_progress_fraction: f64 = 0.3,
    }
}

/// One gene to train.
#[derive(Clone)]
pub struct GeneInput<'a> {
    pub observations: Observations<'a>,
    /// Without any, the grid is searched.
    pub initial_responses: Vec<ResponseParams>,
    /// The gene's result of [`test_genes`](crate::test_genes), which a fit with a test needs.
    pub test: Option<TestResult>,
    /// The caller's decision, from the p-values of all genes.
    pub is_responsive: bool,
}

impl<'a> GeneInput<'a> {
    pub fn new(observations: Observations<'a>) -> Self {
        Self { observations, initial_responses: Vec::new(), test: None, is_responsive: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum GeneResult {
    Trained(Vec<FittedGene>),
    /// The gene is modelled by the constant `median`.
    Unexpressed {
        median: f64,
        deviance: f64,
        predictive_sd: PredictiveSd,
    },
    Failed(GeneError),
}

pub struct TrainingResult {
    /// In the order of the input.
    pub genes: Vec<GeneResult>,
    /// The features of the ensembles, if the method fits any.
    pub feature_spec: Option<FeatureSpec>,
}

/// Trains a model for each of `genes`. A gene's result depends on the others only through the pooled
/// state and the caller's decision, and not on the order of the samples or the number of threads.
pub fn train(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<TrainingResult, Cancelled> {
    let batch_size =
        (SETTINGS.max_batch_elements / data.samples.len()).max(SETTINGS.min_batch_size);
    train_in_batches(&Trainer::new(data, config), genes, batch_size, progress)
}

fn train_in_batches(
    trainer: &Trainer,
    genes: &[GeneInput],
    batch_size: usize,
    progress: ProgressHandle,
) -> Result<TrainingResult, Cancelled> {
    let gene_progress = progress.split_evenly(genes.len());
    let mut results = Vec::with_capacity(genes.len());
    for batch in genes.chunks(batch_size) {
        results.extend(train_batch(trainer, batch, gene_progress)?);
    }
    Ok(TrainingResult { genes: results, feature_spec: trainer.method.feature_spec().cloned() })
}

/// Searches the grid for all of `genes` that need it at once, and fits them.
fn train_batch(
    trainer: &Trainer,
    genes: &[GeneInput],
    gene_progress: ProgressHandle,
) -> Result<Vec<GeneResult>, Cancelled> {
    let grid_progress_fraction = SETTINGS.grid_progress_fraction;
    let mut entries: Vec<_> = genes.par_iter().map(|gene| prepare_entry(trainer, gene)).collect();
    let grid_progress = gene_progress.subdivide(grid_progress_fraction * genes.len() as f64);
    trainer.search_grid(entries.iter_mut().flatten(), grid_progress)?;

    let fit_progress = gene_progress.subdivide(1.0 - grid_progress_fraction);
    let fit_entry = |workspace: &mut Workspace, entry| {
        let result = match entry {
            Ok(state) => (trainer.optimise_and_fit(&state, workspace, fit_progress))
                .map_or_else(GeneResult::Failed, GeneResult::Trained),
            Err(result) => result,
        };
        fit_progress.report_done().map(|()| result)
    };
    let entries = entries.into_par_iter().with_max_len(SETTINGS.genes_per_task);
    entries.map_init(Workspace::default, fit_entry).collect()
}

/// The gene's initial state, or its final result if it is invalid or unexpressed.
fn prepare_entry<'a>(trainer: &Trainer, input: &'a GeneInput) -> Result<GeneState<'a>, GeneResult> {
    let gene = StandardisedGene::new(trainer.context.design(), input.observations)
        .map_err(GeneResult::Failed)?;
    if gene.is_expressed(trainer.config.min_expressed_rate) {
        return trainer
            .prepare_gene(gene, input.test.as_ref(), input.is_responsive, &input.initial_responses)
            .map_err(GeneResult::Failed);
    }
    let standardised_median = (gene.median - gene.mean) / gene.scale;
    let residuals: Vec<_> = gene.values.iter().map(|value| value - standardised_median).collect();
    Err(GeneResult::Unexpressed {
        median: gene.median,
        deviance: gene.compute_rss(&residuals),
        predictive_sd: PredictiveSd::new(trainer.context.design(), &gene, &residuals, 1.0),
    })
}

#[cfg(test)]
mod tests;
