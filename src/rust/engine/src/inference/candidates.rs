//! The responses that the test of weather tries. They are the same for every gene.

use pulp::Simd;
use rayon::prelude::*;

use crate::model::gate::Gate;
use crate::model::response::ResponseParams;
use crate::model::stimulus::Stimulus;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{arch, as_flattened};
use crate::search::context::{SearchContext, Workspace};
use crate::search::objective::fill_response_values;
use crate::search::prefix_sums::Resolution;
use crate::search::weather_basis::count_estimable_columns_in_place;
use crate::settings::define_settings;
use crate::time::MINUTES_PER_DAY;

define_settings! {
    /// The spacing is such that any response has a candidate with nearly its power. Weights are
    /// relative prior probabilities.
    struct CandidateSettings {
        /// In minutes. Beyond the last, they double up to the longest period of the grid.
        periods: [f64; 7] = [10.0, 30.0, 90.0, 270.0, 720.0, 1440.0, 4320.0],
        /// Quantiles of the readings on the day before a sample, above the factor's minimum.
        threshold_quantiles: [f64; 4] = [0.125, 0.375, 0.625, 0.875],
        /// The proportion of those readings that is beyond the threshold of a response to extremes.
        /// The high and the low one share a weight of 1.
        extreme_quantile: f64 = 0.04,
        /// The log steepness of a stimulus that is proportional to the dose.
        dose_log_steepness: f64 = -2.0,
        /// The log steepness of a switch.
        switch_log_steepness: f64 = 3.0,
        /// The weight of the stimulus without a threshold, beside 1 for each of the others.
        linear_weight: f64 = 3.0,
        /// Phases of a gate that is open for half of the day.
        gate_count: usize = 6,
        /// Of those gates: between a cosine and a rectangle.
        gate_log_steepness: f64 = 1.1,
        /// The weight of no gate, beside 1 for all gates together. Four in five responding genes of
        /// field rice have their best candidate among those without a gate.
        ungated_weight: f64 = 4.0,
        /// In time points, as the reciprocal of the sum of squared leverages. A response at fewer
        /// cannot be distinguished from an outlying time point.
        min_effective_time_points: f64 = 4.0,
    }
}

/// A response, with its prior probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub response: ResponseParams,
    pub weight: f64,
}

pub struct Candidates {
    /// Ordered by factor.
    pub members: Vec<Candidate>,
    /// Candidates x time points. Each row has a mean of 0 and a mean square of 1.
    pub values: BlockMatrix<f32>,
}

impl Candidates {
    /// The estimable ones of `candidates`.
    pub fn new(context: &SearchContext, candidates: &[Candidate]) -> Self {
        let evaluate = |workspace: &mut Workspace, candidate: &Candidate| {
            let values = compute_estimable_values(context, &candidate.response, workspace)?;
            Some((*candidate, standardise(values)?))
        };
        let evaluated = candidates.par_iter().map_init(Default::default, evaluate);
        let (members, rows): (_, Vec<_>) = evaluated.flatten().unzip();
        let time_count = context.collapsed_design.time_point_rows.len();
        Self {
            members,
            values: BlockMatrix::from_fn(rows.len(), time_count, |i, time| rows[i][time]),
        }
    }

    pub fn list_weights(&self) -> Vec<f64> {
        self.members.iter().map(|candidate| candidate.weight).collect()
    }
}

/// The candidates with periods up to three days or `max_period` minutes, with relative weights.
pub fn list_candidates(context: &SearchContext, max_period: f64) -> Vec<Candidate> {
    let mut periods = SETTINGS.periods.to_vec();
    while let Some(&last) = periods.last().filter(|&&last| last < max_period) {
        periods.push(max_period.min(2.0 * last));
    }
    periods.iter_mut().for_each(|period| *period = context.bounds.clamp_period(*period));
    periods.dedup();
    let mut candidates = Vec::new();
    for factor in 0..context.regression.weather.factor_count() {
        let stimuli = list_stimuli(context, factor);
        for &period in &periods {
            for (gate, gate_weight) in list_gates(context) {
                candidates.extend(stimuli.iter().map(|&(stimulus, stimulus_weight)| Candidate {
                    response: context.bounds.clamp(ResponseParams {
                        factor,
                        period,
                        stimulus,
                        gate,
                    }),
                    weight: stimulus_weight * gate_weight,
                }));
            }
        }
    }
    candidates
}

/// The response at each time point. `None` if it is not estimable.
#[pulp::with_simd(compute_estimable_values = arch())]
#[inline(always)]
fn compute_estimable_values_with<S: Simd>(
    simd: S,
    context: &SearchContext,
    response: &ResponseParams,
    workspace: &mut Workspace,
) -> Option<Vec<f64>> {
    let design = &context.collapsed_design;
    let storage = fill_response_values(simd, context, response, Resolution::Full, workspace);
    let values = design.time_point_rows.iter().map(|&row| as_flattened(storage)[row].into());
    let values = values.collect();
    (count_estimable_columns_in_place(design, storage) > 0).then_some(values)
}

/// `None` if too few of the time points differ from the others.
fn standardise(values: Vec<f64>) -> Option<Vec<f32>> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let centred_squares = values.iter().map(|value| (value - mean).powi(2));
    let squares: f64 = centred_squares.clone().sum();
    let fourth_powers: f64 = centred_squares.map(|square| square * square).sum();
    let min_effective_count = SETTINGS.min_effective_time_points.min(count / 4.0);
    let sd = (squares / count).sqrt();
    (squares * squares > min_effective_count * fourth_powers)
        .then(|| values.iter().map(|value| ((value - mean) / sd) as f32).collect())
}

fn list_gates(context: &SearchContext) -> Vec<(Gate, f64)> {
    let count = if context.bounds.is_gate_identifiable { SETTINGS.gate_count } else { 0 };
    let to_gate = |index: usize| {
        let phase = (index * MINUTES_PER_DAY / count) as f64;
        let gate = Gate { phase, log_steepness: SETTINGS.gate_log_steepness, threshold: 0.0 };
        (gate, (count as f64).recip())
    };
    (0..count).map(to_gate).chain([(Gate::OPEN, SETTINGS.ungated_weight)]).collect()
}

/// A switch needs only one sign, since the other differs from it by a daily rhythm.
fn list_stimuli(context: &SearchContext, factor: usize) -> Vec<(Stimulus, f64)> {
    let weather = &context.regression.weather;
    let step_count = context.bounds.period_to_steps(MINUTES_PER_DAY as f64);
    let [min, _] = context.bounds.threshold_bounds(factor, 1.0);
    let mut readings = Vec::new();
    for time_point in context.collapsed_design.list_distinct_time_points() {
        let first_row = time_point.weather_index as usize - step_count * weather.stride;
        let window = &weather.readings(factor)[weather.to_strided_index(first_row)..][..step_count];
        let standardiser = context.regression.factor_standardisers[factor];
        readings.extend(window.iter().map(|&x| standardiser.standardise(x)).filter(|&x| x > min));
    }
    readings.sort_unstable_by(f64::total_cmp);
    let get_quantile = |p: &f64| readings.get((p * readings.len() as f64) as usize).copied();
    let mut thresholds: Vec<_> =
        SETTINGS.threshold_quantiles.iter().filter_map(get_quantile).collect();
    thresholds.dedup();

    let to_dose =
        |threshold| Stimulus { sign: 1.0, log_steepness: SETTINGS.dose_log_steepness, threshold };
    let mut stimuli = vec![(to_dose(min), SETTINGS.linear_weight)];
    for dose in thresholds.into_iter().map(to_dose) {
        let switch = Stimulus { log_steepness: SETTINGS.switch_log_steepness, ..dose };
        stimuli.extend([dose, dose.with_flipped_sign(), switch].map(|stimulus| (stimulus, 1.0)));
    }
    let rare = SETTINGS.extreme_quantile;
    let extremes =
        [(1.0 - rare, false), (rare, true)].into_iter().filter_map(|(probability, is_low)| {
            let dose = to_dose(get_quantile(&probability)?);
            Some((if is_low { dose.with_flipped_sign() } else { dose }, 0.5))
        });
    stimuli.extend(extremes);
    stimuli
}
