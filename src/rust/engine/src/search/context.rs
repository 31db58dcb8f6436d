//! The state of the search that all genes of a study have in common, and a thread's buffers.

use std::sync::Arc;

use super::bounds::ParameterBounds;
use super::collapsed_design::CollapsedDesign;
use super::prefix_sums::PackedSeriesCache;
use super::weather_basis::count_estimable_columns;
use crate::model::response::ResponseParams;
use crate::model::response_evaluator::EvaluatorWorkspace;
use crate::numeric::simd::AlignedF32x16;
use crate::regression::context::RegressionContext;
use crate::regression::design::{Design, WeatherColumns};

pub struct SearchContext {
    pub regression: Arc<RegressionContext>,
    pub bounds: ParameterBounds,
    pub collapsed_design: CollapsedDesign,
    pub series_cache: PackedSeriesCache,
}

/// Buffers that one thread reuses between genes.
#[derive(Default)]
pub struct Workspace {
    pub evaluator: EvaluatorWorkspace,
    pub lookup_tables: Vec<AlignedF32x16>,
    pub prefix_sums: Vec<AlignedF32x16>,
    pub basis: Vec<AlignedF32x16>,
}

impl SearchContext {
    /// Every gate is open for at least `min_gate_open_minutes` of a day.
    pub fn new(regression: Arc<RegressionContext>, min_gate_open_minutes: f64) -> Self {
        let bounds = ParameterBounds::new(&regression, min_gate_open_minutes);
        let collapsed_design = CollapsedDesign::new(&regression.design);
        let series_cache = PackedSeriesCache::new(
            Arc::clone(&regression),
            collapsed_design.time_points.clone(),
            bounds.max_period_steps,
        );
        Self { regression, bounds, collapsed_design, series_cache }
    }

    pub fn design(&self) -> &Design {
        &self.regression.design
    }

    /// The `f64` design columns of `response` that are estimable from the samples.
    pub fn build_weather_columns(
        &self,
        response: &ResponseParams,
        workspace: &mut Workspace,
    ) -> WeatherColumns {
        let values = self.regression.compute_response_values(response, &mut workspace.evaluator);
        let column_count = count_estimable_columns(&self.collapsed_design, &values);
        self.design().build_weather_columns(&values, column_count)
    }
}
