//! The test of weather over some genes, which precedes the caller's decision and the fit.

use super::config::TrainingConfig;
use super::pipeline::GeneInput;
use crate::inference::null_model::NullModel;
use crate::inference::pair_test::ConditionalTest;
use crate::inference::test_result::TestResult;
use crate::inference::weather_test::WeatherTest;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::mixed::robust::RobustFit;

pub struct TestResults {
    /// `None` for a gene that is unexpressed or cannot be fitted.
    pub genes: Vec<Option<TestResult>>,
    /// The number of weather factors.
    pub factor_count: usize,
    /// The number of variances in each result.
    pub variance_count: usize,
}

/// Tests each of `genes`. Its result depends on the others only through the pooled state.
pub fn test_genes(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<TestResults, Cancelled> {
    let (context, state) = (&config.build_context(data), &config.pooled_state.test);
    let null_model = NullModel::new(&context.regression, &state.noise);
    let test = WeatherTest::new(context, &null_model, &state.candidates, &state.null_distribution);
    let genes = progress.map_in_parallel(genes, |input| {
        let gene = config.standardise_if_expressed(context, input.observations)?;
        let RobustFit { mut data, fit: null, reweighting_count } =
            null_model.fit_gene(context.design(), &gene)?;
        let mut single = test.test_gene(context, &gene, &mut data, null)?;
        single.has_typical_residuals = reweighting_count == 1;
        if !config.allows_second_response || single.p_value <= config.fit.significance_level() {
            return Some(single);
        }
        let (design, weights) = (&null_model.design, &data.weights);
        let conditional = ConditionalTest { context, test: &test, design, gene: &gene, weights };
        let pair = conditional.test_pair(&single);
        Some(pair.filter(|pair| pair.p_value <= config.fit.significance_level()).unwrap_or(single))
    })?;
    let factor_count = context.regression.weather.factor_count();
    Ok(TestResults { genes, factor_count, variance_count: null_model.design.priors.len() })
}
