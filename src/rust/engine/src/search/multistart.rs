//! Multi-start optimisation: a local search from each start, with poor starts pruned early.

use super::context::{SearchContext, Workspace};
use super::covariate_residuals::PreparedGene;
use super::local_search::{self, LocalSearch};
use super::objective::{CostFunction, ObjectiveKind};
use super::prefix_sums::Resolution;
use crate::model::response::ResponseParams;
use crate::numeric::order_statistics::{argmin, min_by_cost};
use crate::progress::ProgressHandle;
use crate::settings::define_settings;

define_settings! {
    /// Margins are in units of `cost / n`, which is about the residual variance of one sample.
    struct MultistartSettings {
        /// A start is pruned if it trails the best by more than this, which six parameters gain
        /// by chance, plus the following fraction.
        initial_prune_margin: f64 = 6.0,
        /// A proportion of the best start's partial R², since a grid misses more of a strong signal.
        initial_prune_r_squared_fraction: f64 = 0.3,
        /// After the coarse pass. It equals that pass's tolerance.
        coarse_prune_margin: f64 = 4.0,
        /// The simplex of the coarse pass, in initial step sizes: about the grid's spacing.
        coarse_step_scale: f64 = 0.8,
        /// The simplex of the fine pass. It is mirrored, to explore the other side.
        fine_step_scale: f64 = -1.0,
        /// The simplex of the pass on the lasso's error, which starts at the least-squares optimum.
        lasso_step_scale: f64 = 0.5,
        /// The tolerance of that pass. A term that enters the lasso changes its error by about 1.
        lasso_tolerance: f64 = 0.5,
        /// In units of cost. A larger gain over the start needs no confirmation in `f64`.
        max_f32_cost_error: f64 = 1e-3,
    }
}

/// One stage of a recipe's optimisation.
#[derive(Clone, Copy, Debug)]
pub struct OptimisationStage {
    pub objective: ObjectiveKind,
    /// For each start. With 0, the stage only chooses the best start.
    pub max_evaluations: usize,
}

impl OptimisationStage {
    /// Minimises the objective from `starts`. In `f64`, the result is no worse than the start that
    /// is best in the search's precision. On cancellation it returns early with a feasible point.
    pub(crate) fn optimise_response(
        self,
        context: &SearchContext,
        gene: &PreparedGene,
        starts: &[ResponseParams],
        workspace: &mut Workspace,
        progress: ProgressHandle,
    ) -> ResponseParams {
        let mut objective = CostFunction { kind: self.objective, context, gene, workspace };
        let mut costs: Vec<_> =
            starts.iter().map(|s| objective.evaluate(s, Resolution::Full)).collect();
        let best_index = argmin(costs.iter().copied());
        let (best_start, start_cost) = (starts[best_index], costs[best_index]);
        if self.max_evaluations == 0 {
            return best_start;
        }
        // An evaluation of the lasso's error costs some thirty of the deviance, which has nearly the
        // same optimum. So the deviance always finds the neighbourhood.
        objective.kind = ObjectiveKind::Deviance;
        if self.objective != objective.kind {
            costs = starts.iter().map(|s| objective.evaluate(s, Resolution::Full)).collect();
        }
        let start_search =
            |(&start, cost)| LocalSearch::new(&context.bounds, start, cost, self.max_evaluations);
        // A constant cost makes every search converge at once.
        let evaluate = |objective: &mut CostFunction, response: &ResponseParams, resolution| {
            progress.check_cancelled().map_or(1.0, |()| objective.evaluate(response, resolution))
        };
        let inverse_sample_count = (gene.gene.sample_count as f64).recip();
        let searches = starts.iter().zip(costs).map(start_search).collect();
        let cost = |response: &_, resolution| evaluate(&mut objective, response, resolution);
        let mut optimum = minimise_multistart(context, searches, inverse_sample_count, cost);
        if self.objective != objective.kind {
            objective.kind = self.objective;
            let mut search =
                LocalSearch::new(&context.bounds, optimum, f64::INFINITY, self.max_evaluations);
            let tolerance = SETTINGS.lasso_tolerance * inverse_sample_count;
            let cost = &mut |response: &_| evaluate(&mut objective, response, Resolution::Full);
            search.minimise(SETTINGS.lasso_step_scale, tolerance, cost);
            optimum = search.response();
        }
        let gain = start_cost - objective.evaluate(&optimum, Resolution::Full);
        let is_better = gain > SETTINGS.max_f32_cost_error
            || objective.evaluate_f64(&optimum) < objective.evaluate_f64(&best_start);
        if is_better { optimum } else { best_start }
    }
}

fn minimise_multistart<'a>(
    context: &SearchContext,
    mut searches: Vec<LocalSearch<'a>>,
    inverse_sample_count: f64,
    mut cost: impl FnMut(&ResponseParams, Resolution) -> f64,
) -> ResponseParams {
    let find_best = |searches: &[LocalSearch<'a>]| *min_by_cost(searches, |search| search.cost());
    let coarse_cost = &mut |response: &ResponseParams| cost(response, Resolution::Coarse);

    let best_cost = find_best(&searches).cost();
    let cutoff = best_cost * (1.0 + SETTINGS.initial_prune_margin * inverse_sample_count)
        + SETTINGS.initial_prune_r_squared_fraction * (1.0 - best_cost).max(0.0);
    searches.retain(|search| search.cost() <= cutoff);
    let alternatives: Vec<_> =
        searches.iter_mut().map(|search| search.split_alternative_start(coarse_cost)).collect();
    searches.extend(alternatives);
    let mut minimise_each = |searches: &mut [LocalSearch<'a>], step_scale, tolerance: f64| {
        searches.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
        let mut best_cost = f64::INFINITY;
        for search in searches {
            search.target_cost = best_cost;
            search.minimise(step_scale, tolerance * inverse_sample_count, coarse_cost);
            search.target_cost = f64::INFINITY;
            best_cost = best_cost.min(search.cost());
        }
        best_cost
    };
    let coarse_tolerance = local_search::SETTINGS.coarse_tolerance;
    let best_cost = minimise_each(&mut searches, SETTINGS.coarse_step_scale, coarse_tolerance);
    let cutoff = best_cost * (1.0 + SETTINGS.coarse_prune_margin * inverse_sample_count);
    searches.retain(|search| search.cost() <= cutoff);
    minimise_each(&mut searches, SETTINGS.fine_step_scale, local_search::SETTINGS.fine_tolerance);

    let full_cost = &mut |response: &ResponseParams| cost(response, Resolution::Full);
    find_best(&searches).refine_at_full_resolution(context, inverse_sample_count, full_cost)
}

#[cfg(test)]
mod tests;
