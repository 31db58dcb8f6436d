//! The search for a response under the mixed model: it minimises the generalised residual sum of
//! squares, in which a response gains nothing by imitating a shape or correlated noise.

use pulp::Simd;

use super::context::{SearchContext, Workspace};
use super::local_search::{self, LocalSearch};
use super::objective::{self, fill_response_values};
use super::prefix_sums::Resolution;
use super::weather_basis::count_estimable_columns_in_place;
use crate::model::response::ResponseParams;
use crate::model::term::Term;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::order_statistics::min_by_cost;
use crate::numeric::simd::{
    AlignedF32x16, F32_LANES, F32x16, SimdFloat, arch, as_flattened, as_flattened_mut, dot_each,
};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::kalman::Whitening;
use crate::regression::mixed::products::ModifierProjections;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;
use crate::regression::modifier::Modifier;
use crate::settings::define_settings;

define_settings! {
    struct GeneralisedSettings {
        /// In initial step sizes: about the distance from a start to its optimum. The two passes
        /// step in opposite directions.
        step_scale: f64 = 0.6,
        /// The minimum of `1 - R²` of a weather column on the other effects. Below it, `f32`
        /// rounding dominates.
        collinearity_tolerance: f64 = 1e-4,
    }
}

/// `1 - partial R²` of `r`, and optionally `m r`, at fixed variances, plus the cost offset.
pub struct GeneralisedObjective<'a> {
    context: &'a SearchContext,
    fit: MixedFit,
    /// The column `m` that multiplies `r` in the second column, if there is one.
    modifier: Option<Modifier>,
    /// The generalised products of `m r` with the orthonormalised rows of the fit are this matrix
    /// times `r`.
    modified_projections: Option<BlockMatrix<f32>>,
    /// Whether `r` may be centred, against cancellation. `m r` allows it only beside `m`.
    is_centred: bool,
    /// For each time point, 1 in the lower lanes and the weighted mean of `m` in the upper.
    modifier_means: Vec<AlignedF32x16>,
    /// The products `r r`, `r (m r)` and `(m r) (m r)` are these weights times the squares of `r`,
    /// plus the products of the whitened means if those are correlated.
    moment_weights: [Vec<AlignedF32x16>; 3],
    /// `r` of the last response at each time point, centred.
    centred_values: Vec<AlignedF32x16>,
}

/// The first of the upper lanes of [`GeneralisedObjective::modifier_means`].
const UPPER_LANE: usize = F32_LANES / 2;

/// The generalised products of an estimable response's columns, after the other effects. Those
/// with the outcome are relative to the root of its residual sum of squares.
#[derive(Clone, Copy)]
pub struct WeatherProducts {
    /// Of `r` with the outcome.
    pub score: f64,
    /// Of `r` with itself.
    pub information: f64,
    /// `None` if `m r` is excluded or not estimable.
    pub modified: Option<ModifiedProducts>,
}

#[derive(Clone, Copy)]
pub struct ModifiedProducts {
    /// Of `m r` with the outcome.
    pub score: f64,
    /// Of `m r` with `r`.
    pub cross_product: f64,
    /// Of `m r` with itself, after `r` too.
    pub residual_information: f64,
}

impl WeatherProducts {
    /// From the generalised products of `r` and `m r` with each other, and with the orthonormalised
    /// rows of a fit, of which the outcome is last. `None` if `r` is collinear with those rows.
    fn from_moments([xx, xy, yy]: [f64; 3], first: &[f32], second: Option<&[f32]>) -> Option<Self> {
        let outcome = first.len() - 1;
        let explain = |a: &[f32], b: &[f32]| {
            a[..outcome].iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
        };
        let information = xx - explain(first, first);
        let modified = second.map(|second| {
            let cross_product = xy - explain(first, second);
            let explained = explain(second, second) + cross_product * cross_product / information;
            let score = second[outcome].into();
            ModifiedProducts { score, cross_product, residual_information: yy - explained }
        });
        let tolerance = SETTINGS.collinearity_tolerance;
        let modified = modified.filter(|age| age.residual_information > tolerance * yy);
        let score = first[outcome].into();
        (information > tolerance * xx).then_some(Self { score, information, modified })
    }

    /// Without the products of a column that is not estimable. `column_count` counts those of `r` and the age times `r`.
    fn keep_columns(self, column_count: usize, modifier: Option<Modifier>) -> Option<Self> {
        let modified =
            self.modified.filter(|_| column_count > 1 || modifier != Some(Modifier::Age));
        (column_count > 0).then_some(Self { modified, ..self })
    }

    fn compute_partial_r_squared(&self) -> f64 {
        let Self { score, information, .. } = *self;
        let modified = self.modified.map_or(0.0, |age| {
            (age.score - score * age.cross_product / information).powi(2) / age.residual_information
        });
        score * score / information + modified
    }
}

impl<'a> GeneralisedObjective<'a> {
    /// The fixed effects of `data` are covariates alone. `None` if they cannot be fitted.
    pub fn new(
        context: &'a SearchContext,
        data: &MixedData<'a>,
        variances: &Variances,
        modifier: Option<Modifier>,
    ) -> Option<Self> {
        let fit = MixedFit::new(data, variances.clone())?;
        let project = |modifier: Modifier| {
            let values = modifier.evaluate(context.design());
            let ModifierProjections { projections, moments } =
                ModifierProjections::new(data, &fit, &values);
            (projections, moments)
        };
        let (modified_projections, moments) = modifier.map(project).unzip();
        let moments = moments.unwrap_or_else(|| vec![[0.0; 2]; data.precisions().len()]);
        let filter = &fit.factorisation.filter;
        let moment_weights = [0, 1, 2].map(|power| {
            AlignedF32x16::pack(filter.steps.iter().zip(&moments).map(|(step, [mean, within])| {
                let precision =
                    if filter.is_correlated { 0.0 } else { f64::from(step.scale).powi(2) };
                precision * mean.powi(power) + if power == 2 { *within } else { 0.0 }
            }))
        });
        let has_term =
            |term| data.fixed_rows.iter().any(|&row| context.design().column_terms[row] == term);
        let to_lanes = |mean: f64| {
            AlignedF32x16(std::array::from_fn(
                |lane| if lane < UPPER_LANE { 1.0 } else { mean as f32 },
            ))
        };
        Some(Self {
            context,
            modified_projections,
            is_centred: match modifier {
                None => true,
                Some(Modifier::Age) => has_term(Term::Age),
                Some(Modifier::Genotype(_)) => has_term(Term::Genotype),
            },
            modifier,
            modifier_means: moments.iter().map(|&[mean, _]| to_lanes(mean)).collect(),
            centred_values: vec![AlignedF32x16::default(); moment_weights[0].len()],
            moment_weights,
            fit,
        })
    }

    /// The cost of a `response` within the bounds. It is that of no response if not estimable.
    pub fn evaluate(
        &mut self,
        response: &ResponseParams,
        resolution: Resolution,
        workspace: &mut Workspace,
    ) -> f64 {
        self.evaluate_below(response, resolution, f64::INFINITY, workspace)
    }

    /// The same, but a cost of `max_checked_cost` or more may be that of a response that is not
    /// estimable. The check takes a quarter of the time.
    fn evaluate_below(
        &mut self,
        response: &ResponseParams,
        resolution: Resolution,
        max_checked_cost: f64,
        workspace: &mut Workspace,
    ) -> f64 {
        let products = compute_weather_products(self, response, resolution, workspace);
        let to_cost = |products: Option<WeatherProducts>| {
            let r_squared = products.map_or(0.0, |products| products.compute_partial_r_squared());
            objective::SETTINGS.cost_offset + (1.0 - r_squared).max(0.0)
        };
        if to_cost(products) >= max_checked_cost {
            return to_cost(products);
        }
        let design = &self.context.collapsed_design;
        let storage = &mut workspace.basis[..2 * design.vector_count()];
        let column_count = count_estimable_columns_in_place(design, storage);
        to_cost(products.and_then(|products| products.keep_columns(column_count, self.modifier)))
    }

    /// The cost for one pass of Nelder-Mead, in which only the best response must be estimable.
    fn make_cost_function(
        &mut self,
        resolution: Resolution,
        workspace: &mut Workspace,
    ) -> impl FnMut(&ResponseParams) -> f64 {
        let mut lowest = f64::INFINITY;
        move |response| {
            let cost = self.evaluate_below(response, resolution, lowest, workspace);
            lowest = lowest.min(cost);
            cost
        }
    }

    /// Converts a cost to a deviance, up to a constant.
    pub fn to_deviance(&self, cost: f64) -> f64 {
        self.fit.factorisation.residual_df * cost.ln()
    }

    /// Converts a generalised residual sum of squares to a cost.
    pub fn to_cost(&self, rss: f64) -> f64 {
        rss / self.fit.factorisation.rss() + objective::SETTINGS.cost_offset
    }

    /// A search at the best of `starts`.
    pub fn start_search(
        &mut self,
        starts: impl IntoIterator<Item = ResponseParams>,
        max_evaluations: usize,
        workspace: &mut Workspace,
    ) -> LocalSearch<'a> {
        let bounds = &self.context.bounds;
        let searches = starts.into_iter().map(|start| {
            let start = bounds.clamp(start);
            let cost = self.evaluate(&start, Resolution::Coarse, workspace);
            LocalSearch::new(bounds, start, cost, max_evaluations)
        });
        min_by_cost(searches, LocalSearch::cost)
    }

    /// A pass of Nelder-Mead that is accurate enough to rank searches.
    pub fn minimise_coarsely(&mut self, search: &mut LocalSearch, workspace: &mut Workspace) {
        let tolerance =
            local_search::SETTINGS.coarse_tolerance / self.fit.factorisation.residual_df;
        let cost = &mut self.make_cost_function(Resolution::Coarse, workspace);
        search.minimise(-SETTINGS.step_scale, tolerance, cost);
    }

    /// The pass that follows [`Self::minimise_coarsely`].
    pub fn minimise_finely(&mut self, search: &mut LocalSearch, workspace: &mut Workspace) {
        let tolerance = local_search::SETTINGS.fine_tolerance / self.fit.factorisation.residual_df;
        let cost = &mut self.make_cost_function(Resolution::Coarse, workspace);
        search.minimise(SETTINGS.step_scale, tolerance, cost);
    }

    /// The last pass of a search whose result is final.
    pub fn refine_at_full_resolution(
        &mut self,
        search: LocalSearch,
        workspace: &mut Workspace,
    ) -> ResponseParams {
        let (context, inverse_df) = (self.context, self.fit.factorisation.residual_df.recip());
        let cost = &mut self.make_cost_function(Resolution::Full, workspace);
        search.refine_at_full_resolution(context, inverse_df, cost)
    }
}

/// It does not check which columns are estimable. The last `r` stays in `workspace.basis`.
#[pulp::with_simd(compute_weather_products = arch())]
#[inline(always)]
fn compute_weather_products_with<S: Simd>(
    simd: S,
    objective: &mut GeneralisedObjective<'_>,
    response: &ResponseParams,
    resolution: Resolution,
    workspace: &mut Workspace,
) -> Option<WeatherProducts> {
    let GeneralisedObjective { context, fit, centred_values, .. } = objective;
    let (design, filter) = (&context.collapsed_design, &fit.factorisation.filter);
    let time_count = design.time_point_rows.len();
    let storage = fill_response_values(simd, context, response, resolution, workspace);
    let row_values = as_flattened(storage);
    let centred = &mut as_flattened_mut(centred_values)[..time_count];
    for (slot, &row) in centred.iter_mut().zip(&design.time_point_rows) {
        *slot = row_values[row];
    }
    if objective.is_centred {
        let sum = centred.iter().fold(0.0_f32, |sum, &value| sum.algebraic_add(value));
        centred.iter_mut().for_each(|value| *value -= sum / time_count as f32);
    }
    let first = fit.projections.multiply_vector(centred);
    let second = objective.modified_projections.as_ref().map(|m| m.multiply_vector(centred));

    let mut squares = F32x16::splat(simd, 0.0);
    let mut cross_products = squares;
    if filter.is_correlated {
        let mut whitening = Whitening::new(simd);
        for ((&value, means), step) in
            centred.iter().zip(&objective.modifier_means).zip(&filter.steps)
        {
            let innovations =
                whitening.advance(step, F32x16::load(simd, means) * F32x16::splat(simd, value));
            let [lower, upper]: [[f32; UPPER_LANE]; 2] = bytemuck::cast(innovations.lanes);
            let swapped = F32x16::new(simd, bytemuck::cast([upper, lower]));
            squares = innovations.mul_add(innovations, squares);
            cross_products = innovations.mul_add(swapped, cross_products);
        }
    }
    centred.iter_mut().for_each(|value| *value *= *value);
    let [xx, xy, yy] = &objective.moment_weights;
    let [xx, xy, yy] = dot_each(simd, [xx, xy, yy], centred_values);
    let moments =
        [xx + squares.lanes[0], xy + cross_products.lanes[0], yy + squares.lanes[UPPER_LANE]];
    WeatherProducts::from_moments(moments.map(f64::from), &first, second.as_deref())
}

#[cfg(test)]
mod tests;
