//! The stages of comparing groups after the test of weather: the fit of all groups together, and then
//! the tests of their differences.

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::pipeline::GeneInput;
use super::stages::Trainer;
use crate::fit::method::FitInput;
use crate::fit::tested_gene::TestedGene;
use crate::inference::group_comparison::{GroupComparison, GroupTest};
use crate::inference::weather_test::WeatherTest;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::mixed::group_design::GroupDesign;
use crate::search::context::Workspace;
use crate::search::covariate_residuals::PreparedGene;

/// Compares the genotypes of the samples, of which there are at least two, for each of `genes`.
/// The result is `None` for a gene that is unexpressed, lacks a test or cannot be fitted. Panics
/// if the fit method of `config` has no test.
pub fn compare_groups(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<Vec<Option<GroupComparison>>, Cancelled> {
    let trainer = Trainer::new(data, config);
    let (context, state) = (&trainer.context, &config.pooled_state.test);
    let null_model = trainer.null_model.as_ref().expect("the fit method has a test");
    let weather_test =
        WeatherTest::new(context, null_model, &state.candidates, &state.null_distribution);
    let significance_level = config.fit.significance_level().expect("the fit method has a test");
    let mut design = GroupDesign::new(context.design(), context.regression.weather.data_step);
    design.adopt_priors(&null_model.design);
    let group_test =
        GroupTest { context, weather_test: &weather_test, design: &design, significance_level };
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
    let (context, config, null_model) =
        (&trainer.context, trainer.config, trainer.null_model.as_ref()?);
    let gene = config.standardise_if_expressed(context, input.observations)?;
    let result = input.test.as_ref()?;
    let pooled =
        TestedGene::new(context, null_model, &gene, result, input.is_responsive, workspace)?;
    let prepared_gene = PreparedGene::new(gene);
    let mut response = None;
    if pooled.is_responsive {
        let input = FitInput {
            context,
            prepared_gene: &prepared_gene,
            response: result.get_best_response(),
            max_evaluations: config.max_refinement_evaluations,
            test: Some(&pooled),
        };
        response = trainer.method.fit_gene(input, workspace)?.model.response.map(|(r, _)| r);
    }
    group_test.compare_gene(&prepared_gene.gene, &pooled.weights, response, workspace)
}
