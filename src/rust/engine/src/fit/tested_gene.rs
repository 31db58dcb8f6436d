//! A gene after the test of weather and the caller's decision.

use crate::inference::null_model::NullModel;
use crate::inference::test_result::TestResult;
use crate::model::term::Term;
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::compute_robust_weights;
use crate::search::context::{SearchContext, Workspace};

#[derive(Clone)]
pub struct TestedGene<'a> {
    pub design: &'a MixedDesign,
    pub result: TestResult,
    /// Whether the model gets a response.
    pub is_responsive: bool,
    /// The robust weights, with the best candidate if the gene is responsive.
    pub weights: Vec<f64>,
    /// Further fixed effects of the fit: another response, or this one times some modifiers.
    pub given_columns: WeatherColumns,
    /// The terms that those columns modify, which no selection drops.
    pub required_terms: &'static [Term],
}

impl<'a> TestedGene<'a> {
    /// `None` if the gene's covariance cannot be factorised.
    pub fn new(
        context: &SearchContext,
        null_model: &'a NullModel,
        gene: &StandardisedGene,
        result: &TestResult,
        is_responsive: bool,
        workspace: &mut Workspace,
    ) -> Option<Self> {
        let response = result.get_best_response().filter(|_| is_responsive);
        let columns =
            response.map(|r| context.build_weather_columns(&r, workspace)).unwrap_or_default();
        let problem = LeastSquaresProblem::new(context.design(), gene, &columns);
        let design = &null_model.design;
        let is_typical = result.has_typical_residuals && response.is_none();
        let (data, fit) =
            is_typical.then(|| null_model.refit_typical(&problem)).flatten().or_else(|| {
                let data = MixedData::new(design, &problem, gene.weights.clone());
                let fit = MixedFit::new(&data, result.variances.clone())?;
                Some((data, fit))
            })?;
        Some(Self {
            design,
            result: result.clone(),
            is_responsive: response.is_some(),
            weights: compute_robust_weights(&problem, &data, &fit),
            given_columns: WeatherColumns::default(),
            required_terms: &[],
        })
    }

    /// The mixed model's data, with the columns of `problem` and the given ones.
    pub fn build_data(&self, problem: &LeastSquaresProblem) -> MixedData<'a> {
        let mut data = MixedData::new(self.design, problem, self.weights.clone());
        data.adjust_for_response(&self.given_columns);
        data
    }
}
