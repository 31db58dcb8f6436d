//! The objective functions that the local search minimises.

use pulp::Simd;

use super::context::{SearchContext, Workspace};
use super::covariate_residuals::{CovariateResiduals, PreparedGene};
use super::prefix_sums::{Resolution, ResponseTables, Stimuli, ensure_length};
use super::weather_basis::WeatherBasis;
use crate::model::response::ResponseParams;
use crate::numeric::simd::{AlignedF32x16, arch};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::leave_one_out::compute_min_lasso_loo_error;
use crate::settings::define_settings;

define_settings! {
    struct ObjectiveSettings {
        /// Added to every cost, which is about 1 without a response. It gives the relative
        /// tolerance a floor, so that a perfect fit does not chase `f32` rounding errors.
        cost_offset: f64 = 1e-3,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectiveKind {
    /// The weighted residual sum of squares, with every estimable term.
    Deviance,
    /// The lowest leave-one-out error on the group lasso's path.
    LassoLoo,
}

/// The objective function of one gene.
pub struct CostFunction<'a> {
    pub kind: ObjectiveKind,
    pub context: &'a SearchContext,
    pub gene: &'a PreparedGene,
    pub workspace: &'a mut Workspace,
}

impl CostFunction<'_> {
    /// The cost relative to the model without weather. The deviance is computed in `f32`.
    pub fn evaluate(&mut self, response: &ResponseParams, resolution: Resolution) -> f64 {
        let (context, residuals) = (self.context, self.gene.get_residuals(self.context));
        match self.kind {
            ObjectiveKind::Deviance => {
                let r_squared = compute_partial_r_squared(
                    context,
                    residuals,
                    response,
                    resolution,
                    self.workspace,
                );
                SETTINGS.cost_offset + (1.0 - f64::from(r_squared)).max(0.0)
            }
            ObjectiveKind::LassoLoo => {
                SETTINGS.cost_offset + self.evaluate_f64(response) / residuals.variance
            }
        }
    }

    /// The cost in `f64`. Its scale differs from that of [`Self::evaluate`].
    pub fn evaluate_f64(&mut self, response: &ResponseParams) -> f64 {
        let columns = self.context.build_weather_columns(response, self.workspace);
        let problem = LeastSquaresProblem::new(self.context.design(), &self.gene.gene, &columns);
        match self.kind {
            ObjectiveKind::Deviance => problem.compute_rss(),
            ObjectiveKind::LassoLoo => compute_min_lasso_loo_error(&problem),
        }
    }
}

/// It is 0 if the response is not estimable.
#[pulp::with_simd(compute_partial_r_squared = arch())]
#[inline(always)]
pub fn compute_partial_r_squared_with<S: Simd>(
    simd: S,
    context: &SearchContext,
    residuals: &CovariateResiduals,
    response: &ResponseParams,
    resolution: Resolution,
    workspace: &mut Workspace,
) -> f32 {
    let storage = fill_response_values(simd, context, response, resolution, workspace);
    match WeatherBasis::orthonormalise(simd, &context.collapsed_design, storage) {
        Some(basis) => residuals.partial_r_squared(simd, basis),
        None => 0.0,
    }
}

/// Storage for two columns of the collapsed design, of which the first has each row's response.
#[inline(always)]
pub fn fill_response_values<'w, S: Simd>(
    simd: S,
    context: &SearchContext,
    response: &ResponseParams,
    resolution: Resolution,
    workspace: &'w mut Workspace,
) -> &'w mut [AlignedF32x16] {
    let Workspace { lookup_tables, prefix_sums, basis, .. } = workspace;
    let period_steps = context.bounds.period_to_steps(response.period);
    let series = context.series_cache.get_series(period_steps, resolution);
    let gate_values = ensure_length(lookup_tables, series.vector_count());
    series.fill_gate_values(simd, response.gate, gate_values);
    let stimuli = Stimuli::Computed { factor: response.factor, stimulus: response.stimulus };
    let normalising_constant = response.stimulus.normalising_constant();
    let tables = ResponseTables { period_steps, normalising_constant, stimuli, gate_values };
    let storage = ensure_length(basis, 2 * context.collapsed_design.vector_count());
    series.sum_windows(simd, tables, prefix_sums, storage);
    storage
}

#[cfg(test)]
mod tests;
