//! The stages of comparing groups: the test and the fit of all groups together, and then the tests
//! of their differences.

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::pipeline::GeneInput;
use super::stages::Trainer;
use crate::fit::method::FitInput;
use crate::inference::group_comparison::{GroupComparison, GroupTest};
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::group_design::GroupDesign;
use crate::search::context::Workspace;
use crate::search::covariate_residuals::PreparedGene;

/// Compares the genotypes of the samples, of which there are at least two, for each of `genes`.
/// The result is `None` for a gene that is unexpressed or cannot be fitted. Panics if the fit
/// method of `config` has no test.
pub fn compare_groups(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<Vec<Option<GroupComparison>>, Cancelled> {
    let trainer = Trainer::new(data, config);
    let weather_test = trainer.test.as_ref().expect("the fit method has a test");
    let context = &trainer.context;
    let design = GroupDesign::new(context.design(), context.regression.weather.data_step);
    let group_test = GroupTest::new(context, weather_test, &design);
    let compare = |workspace: &mut Workspace, gene| {
        let comparison = compare_gene(&trainer, &group_test, gene, workspace);
        progress.split_evenly(genes.len()).report_done().map(|()| comparison)
    };
    genes.par_iter().map_init(Workspace::default, compare).collect()
}

fn compare_gene(
    trainer: &Trainer,
    group_test: &GroupTest,
    input: &GeneInput,
    workspace: &mut Workspace,
) -> Option<GroupComparison> {
    let (context, config, weather_test) =
        (&trainer.context, trainer.config, trainer.test.as_ref()?);
    let gene = StandardisedGene::new(context.design(), input.observations)
        .ok()
        .filter(|gene| gene.is_expressed(config.min_expressed_rate))?;
    let pooled = weather_test.test_gene(context, &gene)?;
    let prepared_gene = PreparedGene::new(gene);
    let mut response = None;
    if pooled.is_significant {
        let input = FitInput {
            context,
            prepared_gene: &prepared_gene,
            response: pooled.get_best_response(),
            max_evaluations: config.max_refinement_evaluations,
            test: Some((&weather_test.design, &pooled)),
        };
        response = trainer.method.fit_gene(input, workspace)?.model.response.map(|(r, _)| r);
    }
    group_test.compare_gene(&prepared_gene.gene, &pooled, response, workspace)
}
