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
    /// Whether the recipe starts with the grid search, in this call or in an earlier one.
    pub starts_from_grid: bool,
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
    /// The least mode of the priors that it finds: for noise in time, and for any other effect.
    pub min_prior_modes: [f64; 2],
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

    /// Whether the fit has a search of its own, in place of the recipe's grid search and stages. It
    /// starts from the test's candidates and from a thinned grid, and finds as good an optimum.
    pub(crate) fn has_own_search(&self) -> bool {
        self.starts_from_grid
            && self.max_refinement_evaluations > 0
            && self.fit.significance_level().is_some()
    }

    /// The longest period of the grids, in minutes.
    pub(crate) fn find_max_period(&self) -> f64 {
        self.grids.iter().flat_map(|spec| spec.periods.iter().copied()).fold(0.0, f64::max)
    }
}
