//! The state of the regression layer that all genes of a study have in common.

use super::design::Design;
use crate::model::response::ResponseParams;
use crate::model::response_evaluator::{EvaluatorWorkspace, ResponseEvaluator};
use crate::model::sample::Sample;
use crate::model::standardiser::Standardiser;
use crate::model::weather::Weather;

/// The inputs of training, apart from the expression.
#[derive(Clone)]
pub struct TrainingData {
    /// At least one, each with at least one time step of weather before it.
    pub samples: Vec<Sample>,
    pub weather: Weather,
    pub age_standardiser: Standardiser,
    /// One for each weather factor.
    pub factor_standardisers: Vec<Standardiser>,
}

pub struct RegressionContext {
    pub design: Design,
    /// For the design's samples, in the design's order.
    pub evaluator: ResponseEvaluator,
    pub weather: Weather,
    pub age_standardiser: Standardiser,
    pub factor_standardisers: Vec<Standardiser>,
}

impl RegressionContext {
    pub fn new(data: TrainingData) -> Self {
        let TrainingData { samples, weather, age_standardiser, factor_standardisers } = data;
        let design = Design::new(&samples, age_standardiser);
        let evaluator = ResponseEvaluator::new(&weather, &design.samples);
        Self { design, evaluator, weather, age_standardiser, factor_standardisers }
    }

    /// The response `r` of each of the design's samples.
    pub fn compute_response_values(
        &self,
        response: &ResponseParams,
        workspace: &mut EvaluatorWorkspace,
    ) -> Vec<f64> {
        let standardiser = self.factor_standardisers[response.factor];
        self.evaluator.compute_response_values(response, standardiser, workspace)
    }
}
