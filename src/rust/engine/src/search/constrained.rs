//! The six response forms of Nagano et al. (2012), as limits of the general one (section 2.1).

use super::context::SearchContext;
use super::local_search::{self, FixedParams, LocalSearch};
use super::prefix_sums::Resolution;
use crate::model::response::{Parameter, ResponseParams};
use crate::numeric::order_statistics::min_by_cost;
use crate::settings::define_settings;

define_settings! {
    struct ConstrainedSettings {
        /// The log steepness at which a `tanh` is practically linear.
        linear_log_steepness: f64 = -5.0,
        /// The log steepness at which a `tanh` is practically a step.
        step_log_steepness: f64 = 7.0,
        /// Evaluations for each form. It has at most four free parameters.
        max_evaluations: usize = 400,
        /// In units of `cost / n`. A form that trails the best by more cannot be selected.
        prune_margin: f64 = 25.0,
        /// Offsets from a start's threshold, in standard deviations, which another form only
        /// approximates.
        threshold_offsets: [f64; 3] = [0.0, -0.5, 0.5],
        /// Gate phases to try, in minutes. The general optimum may have had no gate.
        phase_grid: [f64; 6] = [120.0, 360.0, 600.0, 840.0, 1080.0, 1320.0],
        /// The simplex of the coarse pass, in initial step sizes.
        coarse_step_scale: f64 = 0.6,
        /// The simplex of the fine pass. It is mirrored, to explore the other side.
        fine_step_scale: f64 = -0.4,
    }
}

#[derive(Clone, Copy)]
enum DoseResponseType {
    DoseDependent,
    Switch,
}

#[derive(Clone, Copy)]
enum GateType {
    None,
    Cosine,
    Rectangle,
}

fn list_fixed_params(dose_response: DoseResponseType, gate: GateType) -> FixedParams {
    use Parameter::{GateLogSteepness, GateThreshold, LogSteepness};
    const WIDEST_GATE_THRESHOLD: f64 = -1.0;
    let log_steepness = match dose_response {
        DoseResponseType::DoseDependent => SETTINGS.linear_log_steepness,
        DoseResponseType::Switch => SETTINGS.step_log_steepness,
    };
    let fixed = FixedParams::default().with(LogSteepness, log_steepness);
    match gate {
        GateType::None => fixed.with_open_gate(),
        GateType::Cosine => fixed
            .with(GateLogSteepness, SETTINGS.linear_log_steepness)
            .with(GateThreshold, WIDEST_GATE_THRESHOLD),
        GateType::Rectangle => fixed.with(GateLogSteepness, SETTINGS.step_log_steepness),
    }
}

#[derive(Clone, Copy)]
pub struct ConstrainedResponse {
    pub response: ResponseParams,
    /// The number of optimised gate parameters.
    pub gate_parameter_count: usize,
}

impl ConstrainedResponse {
    /// The period and the stimulus threshold are optimised in every form.
    const COMMON_PARAMETER_COUNT: usize = 2;

    pub fn nonlinear_parameter_count(&self) -> usize {
        Self::COMMON_PARAMETER_COUNT + self.gate_parameter_count
    }
}

/// Minimises `objective`, a relative residual sum of squares of `sample_count` samples, under each form, from the general optimum `start`, and returns the forms
/// that are not pruned.
pub fn fit_constrained_responses(
    context: &SearchContext,
    sample_count: usize,
    start: ResponseParams,
    mut objective: impl FnMut(&ResponseParams, Resolution) -> f64,
) -> Vec<ConstrainedResponse> {
    let inverse_sample_count = (sample_count as f64).recip();
    let gate_types = match context.bounds.is_gate_identifiable {
        true => &[GateType::None, GateType::Cosine, GateType::Rectangle][..],
        false => &[GateType::None],
    };
    let coarse_tolerance = local_search::SETTINGS.coarse_tolerance * inverse_sample_count;
    let fine_tolerance = local_search::SETTINGS.fine_tolerance * inverse_sample_count;
    let mut searches = Vec::new();
    for dose_response in [DoseResponseType::DoseDependent, DoseResponseType::Switch] {
        let mut previous_optimum = None;
        for &gate in gate_types {
            let fixed = list_fixed_params(dose_response, gate);
            let starts = [start, start.with_flipped_sign()].into_iter().chain(previous_optimum);
            let cost = &mut |response: &ResponseParams| objective(response, Resolution::Coarse);
            let mut search = initialise_search(context, starts, fixed, cost);
            search.minimise(SETTINGS.coarse_step_scale, coarse_tolerance, cost);
            previous_optimum = Some(search.response());
            searches
                .push((search, fixed.count_free() - ConstrainedResponse::COMMON_PARAMETER_COUNT));
        }
    }
    let best_cost = searches.iter().map(|(search, _)| search.cost()).fold(f64::INFINITY, f64::min);
    let cutoff = best_cost * (1.0 + SETTINGS.prune_margin * inverse_sample_count);
    searches.retain(|(search, _)| search.cost() <= cutoff);
    let refine = |(mut search, gate_parameter_count): (LocalSearch, usize)| {
        let cost = &mut |response: &ResponseParams| objective(response, Resolution::Coarse);
        search.minimise(SETTINGS.fine_step_scale, fine_tolerance, cost);
        let cost = &mut |response: &ResponseParams| objective(response, Resolution::Full);
        let response = search.refine_at_full_resolution(context, inverse_sample_count, cost);
        ConstrainedResponse { response, gate_parameter_count }
    };
    searches.into_iter().map(refine).collect()
}

/// Chooses the best of `starts` under `fixed`, by coordinate searches over the thresholds and phase.
fn initialise_search<'a>(
    context: &'a SearchContext,
    starts: impl Iterator<Item = ResponseParams>,
    fixed: FixedParams,
    cost: &mut impl FnMut(&ResponseParams) -> f64,
) -> LocalSearch<'a> {
    let search_threshold = |start: ResponseParams| {
        let mut search =
            LocalSearch::new(&context.bounds, start, f64::INFINITY, SETTINGS.max_evaluations)
                .with_fixed_params(fixed);
        let thresholds = SETTINGS.threshold_offsets.map(|offset| start.stimulus.threshold + offset);
        search.search_coordinate(Parameter::Threshold, &thresholds, cost);
        search
    };
    let mut search = min_by_cost(starts.map(search_threshold), LocalSearch::cost);
    search.search_coordinate(Parameter::GatePhase, &SETTINGS.phase_grid, cost);
    search.search_gate_threshold(cost);
    search
}

#[cfg(test)]
mod tests;
