//! The configuration of one call to `train`.

use crate::fit::config::FitConfig;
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
    /// Whether a model may have responses to two factors. `fit` must then use the mixed model.
    pub allows_second_response: bool,
    /// A gene is unexpressed if a smaller proportion of its samples differs from its median.
    pub min_expressed_rate: f64,
}
