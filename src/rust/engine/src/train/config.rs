//! The configuration of one call to `train`.

use std::sync::Arc;

use crate::fit::config::FitConfig;
use crate::fit::ensemble::EnsemblePrior;
use crate::inference::test_state::TestState;
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::gene::{Observations, StandardisedGene};
use crate::search::context::SearchContext;
use crate::search::grid::GridSpec;
use crate::search::multistart::OptimisationStage;

#[derive(Clone, Debug)]
pub struct TrainingConfig {
    /// One for each weather factor.
    pub grids: Vec<GridSpec>,
    /// The minimum number of minutes of a day for which a gate is open.
    pub min_gate_open_minutes: f64,
    /// The stages that this call runs. Without any, each initial response gets a model.
    pub stages: Vec<OptimisationStage>,
    /// For each refinement of the response by the fit. With 0, the response stays as it is.
    pub max_refinement_evaluations: usize,
    pub fit: FitConfig,
    /// Whether a model may have two responses. `fit` must then use the mixed model.
    pub allows_second_response: bool,
    /// A gene is unexpressed if a smaller proportion of its samples differs from its median.
    pub min_expressed_rate: f64,
    /// The most latent factors that [`estimate_pooled_state`](crate::estimate_pooled_state) finds.
    pub max_latent_factor_count: usize,
    /// The result of that function on the same samples and weather, if `fit` has a test.
    pub pooled_state: PooledState,
}

/// What training learns from all the genes of a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PooledState {
    pub test: TestState,
    pub ensemble: EnsemblePrior,
}

impl TrainingConfig {
    pub(crate) fn build_context(&self, data: TrainingData) -> SearchContext {
        SearchContext::new(Arc::new(RegressionContext::new(data)), self.min_gate_open_minutes)
    }

    /// `None` if the gene is invalid or unexpressed.
    pub(crate) fn standardise_if_expressed(
        &self,
        context: &SearchContext,
        observations: Observations,
    ) -> Option<StandardisedGene> {
        let gene = StandardisedGene::new(context.design(), observations).ok();
        gene.filter(|gene| gene.is_expressed(self.min_expressed_rate))
    }

    /// The longest period of the grids, in minutes.
    pub(crate) fn find_max_period(&self) -> f64 {
        self.grids.iter().flat_map(|spec| spec.periods.iter().copied()).fold(0.0, f64::max)
    }
}
