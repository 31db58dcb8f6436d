//! A Metropolis sampler of the responses to one factor: both signs, with and without a gate.
//!
//! The prior is uniform on a unit cube of the six parameters, and gives equal probability to each
//! sign, and to a gate and none. Every proposal is symmetric under that prior, so the acceptance
//! ratio is that of the likelihoods. Most proposals are differences of earlier states (ter Braak
//! and Vrugt 2008), which take the posterior's scale and correlation without tuning.
//!
//! The chains run on a flattened likelihood, so that they cross between its modes and visit its
//! tails. Importance resampling of their visits then gives a sample of the posterior itself.

use std::f64::consts::GOLDEN_RATIO;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::model::gate::Gate;
use crate::model::response::{Parameter, ResponseParams};
use crate::numeric::order_statistics::argmax;
use crate::numeric::vector::normalise_logs;
use crate::search::bounds::ParameterBounds;
use crate::search::context::SearchContext;
use crate::settings::define_settings;
use crate::time::MINUTES_PER_DAY;

define_settings! {
    /// Step sizes are proportions of a parameter's range.
    struct MetropolisSettings {
        /// From a stimulus that is proportional to the dose to a switch, and from a cosine gate to
        /// a rectangle. The likelihood is flat beyond them.
        log_steepness_bounds: [f64; 2] = [-4.0, 7.0],
        /// In minutes. The prior of the period reaches this far, if the weather does.
        min_longest_period: f64 = 10080.0,
        /// It also reaches this multiple of the initial period.
        period_headroom: f64 = 4.0,
        /// The proportion of the iterations that is discarded.
        burn_in_fraction: f64 = 0.25,
        /// The burn-in cools from this divisor of the deviance, which disperses the chains.
        initial_temperature: f64 = 12.0,
        /// The divisor after the burn-in. It affects the efficiency, and not the limit of the sample.
        sampling_temperature: f64 = 2.0,
        /// In deviance, after that division. In the burn-in, a chain may trail the best by this.
        max_deviance_lag: f64 = 10.0,
        /// The probability of a proposal that changes the sign.
        sign_probability: f64 = 0.08,
        /// That of one that draws the sign and the steepness from their prior.
        stimulus_probability: f64 = 0.16,
        /// The proportion of those proposals that draws the midpoint too.
        midpoint_probability: f64 = 0.25,
        /// That of one that adds or removes the gate.
        gate_probability: f64 = 0.08,
        /// That of a step in one parameter. Its size is log-uniform, so it crosses between modes.
        single_step_probability: f64 = 0.25,
        /// The smallest such step: the resolution of a very strong response.
        min_step_size: f64 = 0.001,
        /// The probability that a difference of states moves every parameter, and not a random half.
        joint_step_probability: f64 = 0.3,
        /// The range of the multiplier of a difference of states, before division by the root of
        /// the dimension. The optimum for a normal distribution is 1.7, and less for a curved one.
        difference_scales: [f64; 2] = [0.3, 2.0],
    }
}

/// Chains that advance together, so that their responses are evaluated in SIMD lanes.
pub const CHAIN_COUNT: usize = 8;
/// The parameters before those of the gate.
const UNGATED_PARAMETER_COUNT: usize = Parameter::GatePhase.index();
const THRESHOLD_INDEX: usize = Parameter::Threshold.index();

/// The support of the prior.
pub struct ResponseSpace<'a> {
    bounds: &'a ParameterBounds,
    factor: usize,
    /// Of each parameter. The period is on the log scale, and the threshold is without its sign.
    ranges: [[f64; 2]; Parameter::COUNT],
}

/// A chain's response at one step.
#[derive(Clone, Copy)]
pub struct Visit<T> {
    pub response: ResponseParams,
    pub deviance: f64,
    pub value: T,
}

/// The visits of all chains.
pub struct Chains<T> {
    /// All visits, with the burn-in. They are more dispersed than the posterior.
    pub visits: Vec<Visit<T>>,
    /// Visits that are distributed as the posterior.
    pub sample: Vec<Visit<T>>,
}

#[derive(Clone, Copy)]
struct State {
    /// Each parameter as a proportion of its range. The threshold is replaced by the midpoint of the
    /// stimulus, modulo 1, which the data determine for any sign and steepness.
    point: [f64; Parameter::COUNT],
    sign: f64,
    is_gated: bool,
}

impl<'a> ResponseSpace<'a> {
    /// The responses to the factor of `start`.
    pub fn new(context: &'a SearchContext, start: &ResponseParams) -> Self {
        let bounds = &context.bounds;
        let longest = SETTINGS.min_longest_period.max(SETTINGS.period_headroom * start.period);
        let half_step = bounds.time_step / 2.0;
        let ranges = Parameter::ALL.map(|parameter| match parameter {
            Parameter::Period => [half_step, bounds.clamp_period(longest) + half_step].map(f64::ln),
            Parameter::LogSteepness | Parameter::GateLogSteepness => SETTINGS.log_steepness_bounds,
            Parameter::Threshold => find_recent_range(context, start),
            Parameter::GatePhase => [0.0, MINUTES_PER_DAY as f64],
            Parameter::GateThreshold => bounds.gate_threshold_bounds,
        });
        Self { bounds, factor: start.factor, ranges }
    }

    /// The shortest and the longest period, in minutes.
    pub fn period_range(&self) -> [f64; 2] {
        let [_, log_longest] = self.ranges[Parameter::Period.index()];
        let step = self.bounds.time_step;
        [step, self.bounds.clamp_period(log_longest.exp() - step / 2.0)]
    }

    /// Standardised, without the sign.
    pub fn threshold_range(&self) -> [f64; 2] {
        self.ranges[THRESHOLD_INDEX]
    }

    fn to_state(&self, response: &ResponseParams) -> State {
        let mut values = response.to_array();
        values[Parameter::Period.index()] = response.period.ln();
        values[THRESHOLD_INDEX] *= response.stimulus.sign;
        let mut point = std::array::from_fn(|i| {
            let [lower, upper] = self.ranges[i];
            ((values[i] - lower) / (upper - lower).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        });
        // A proportion of 1 would wrap to the opposite end of the range.
        let threshold = f64::min(point[THRESHOLD_INDEX], 1.0 - 1e-9);
        point[THRESHOLD_INDEX] = (threshold
            + self.compute_midpoint_offset(&point, response.stimulus.sign))
        .rem_euclid(1.0);
        let is_gated = self.bounds.is_gate_identifiable && !response.gate.is_open();
        State { point, sign: response.stimulus.sign, is_gated }
    }

    /// From the threshold to the midpoint of the stimulus, as a proportion of the threshold's range.
    /// `tanh(a x)` is 1/2 at `x = atanh(1/2) / a`. A stimulus that does not saturate has its midpoint
    /// about a standard deviation beyond its threshold. The shift keeps the prior uniform.
    fn compute_midpoint_offset(&self, point: &[f64; Parameter::COUNT], sign: f64) -> f64 {
        let [lowest, highest] = SETTINGS.log_steepness_bounds;
        let steepness =
            (lowest + point[Parameter::LogSteepness.index()] * (highest - lowest)).exp();
        let [lower, upper] = self.threshold_range();
        sign / (1.0 + steepness / 0.5_f64.atanh()) / (upper - lower).max(f64::EPSILON)
    }

    fn to_response(&self, state: &State) -> ResponseParams {
        let mut point = state.point;
        point[THRESHOLD_INDEX] = (point[THRESHOLD_INDEX]
            - self.compute_midpoint_offset(&point, state.sign))
        .rem_euclid(1.0);
        let mut values: [f64; Parameter::COUNT] = std::array::from_fn(|i| {
            let [lower, upper] = self.ranges[i];
            lower + point[i] * (upper - lower)
        });
        values[Parameter::Period.index()] = values[Parameter::Period.index()].exp();
        values[THRESHOLD_INDEX] *= state.sign;
        let response = ResponseParams::from_array(self.factor, state.sign, values);
        let gate = if state.is_gated { response.gate } else { Gate::OPEN };
        self.bounds.clamp(ResponseParams { gate, ..response })
    }

    /// Runs the chains for `iteration_count` evaluations in all. `evaluate` gives
    /// each response's deviance and a value to keep with it, or `None` for a likelihood of 0.
    pub fn sample<T: Copy>(
        &self,
        start: &ResponseParams,
        iteration_count: usize,
        rng: &mut Xoshiro256PlusPlus,
        mut evaluate: impl FnMut(&[ResponseParams; CHAIN_COUNT]) -> [Option<(f64, T)>; CHAIN_COUNT],
    ) -> Chains<T> {
        let mut states = [self.to_state(start); CHAIN_COUNT];
        let mut visits = [None::<Visit<T>>; CHAIN_COUNT];
        let mut history = Vec::new();
        let (mut all_visits, mut burn_in_count) = (Vec::new(), 0);
        let MetropolisSettings { initial_temperature, sampling_temperature, .. } = SETTINGS;
        let step_count = iteration_count / CHAIN_COUNT;
        let burn_in_steps = SETTINGS.burn_in_fraction * step_count as f64;
        for step in 0..step_count {
            let proposals: [_; CHAIN_COUNT] = std::array::from_fn(|chain| {
                // A low-discrepancy sequence gives even a short chain each kind of move in proportion.
                let move_quantile = ((chain * step_count + step) as f64 * GOLDEN_RATIO).fract();
                let state = states[chain];
                if step == 0 { state } else { self.propose(state, move_quantile, &history, rng) }
            });
            let responses = proposals.map(|proposal| self.to_response(&proposal));
            let temperature = sampling_temperature
                * (initial_temperature / sampling_temperature)
                    .powf((1.0 - step as f64 / burn_in_steps).max(0.0));
            for (chain, trial) in evaluate(&responses).into_iter().enumerate() {
                let tolerance = -2.0 * temperature * rng.random::<f64>().ln();
                if let Some((deviance, value)) = trial
                    && visits[chain].is_none_or(|current| deviance < current.deviance + tolerance)
                {
                    states[chain] = proposals[chain];
                    visits[chain] = Some(Visit { response: responses[chain], deviance, value });
                }
            }
            all_visits.extend(visits.iter().flatten());
            if (step as f64) < burn_in_steps {
                restart_lost_chains(&mut states, &mut visits, temperature);
                burn_in_count = all_visits.len();
            }
            history.extend(states);
        }
        let sample = resample_visits(&all_visits[burn_in_count..], sampling_temperature);
        Chains { visits: all_visits, sample }
    }

    /// `move_quantile`, from 0 to 1, selects the kind of proposal.
    fn propose(
        &self,
        mut state: State,
        move_quantile: f64,
        history: &[State],
        rng: &mut Xoshiro256PlusPlus,
    ) -> State {
        let count = if state.is_gated { Parameter::COUNT } else { UNGATED_PARAMETER_COUNT };
        let mut cumulative_probability = 0.0;
        let mut is_selected = |probability: f64| {
            cumulative_probability += probability;
            move_quantile < cumulative_probability
        };
        if is_selected(SETTINGS.sign_probability) {
            // A switch is the same on either side of its midpoint. A line starts at the other end.
            state.sign = -state.sign;
            if rng.random() {
                state.point[THRESHOLD_INDEX] = 1.0 - state.point[THRESHOLD_INDEX];
            }
            return state;
        }
        if is_selected(SETTINGS.stimulus_probability) {
            state.sign = if rng.random() { 1.0 } else { -1.0 };
            if rng.random_bool(SETTINGS.midpoint_probability) {
                state.point[THRESHOLD_INDEX] = rng.random();
            }
            state.point[Parameter::LogSteepness.index()] = rng.random();
            return state;
        }
        if self.bounds.is_gate_identifiable && is_selected(SETTINGS.gate_probability) {
            state.is_gated = !state.is_gated;
            if state.is_gated {
                state.point[UNGATED_PARAMETER_COUNT..].fill_with(|| rng.random());
            }
            return state;
        }
        let recent = &history[history.len() / 4..];
        let [a, b] = [(); 2].map(|()| recent[rng.random_range(0..recent.len())].point);
        let mut steps = [0.0; Parameter::COUNT];
        if a != b && !is_selected(SETTINGS.single_step_probability) {
            let is_joint = rng.random_bool(SETTINGS.joint_step_probability);
            let indices: Vec<_> = (0..count).filter(|_| is_joint || rng.random()).collect();
            let [min_scale, max_scale] = SETTINGS.difference_scales;
            let scale = rng.random_range(min_scale..max_scale) / (indices.len() as f64).sqrt();
            for i in indices {
                let difference = a[i] - b[i];
                let is_circular = i == Parameter::GatePhase.index();
                steps[i] =
                    scale * (difference - if is_circular { difference.round() } else { 0.0 });
            }
        }
        if steps == [0.0; _] {
            let size = SETTINGS.min_step_size.powf(rng.random());
            steps[rng.random_range(0..count)] = if rng.random() { size } else { -size };
        }
        // Wrapping keeps a correlated step symmetric, which reflection would not.
        for (coordinate, step) in state.point.iter_mut().zip(steps).filter(|(_, s)| *s != 0.0) {
            *coordinate = (*coordinate + step).rem_euclid(1.0);
        }
        state
    }
}

/// Systematic resampling of `visits` at `temperature`, to as many at a temperature of 1.
fn resample_visits<T: Copy>(visits: &[Visit<T>], temperature: f64) -> Vec<Visit<T>> {
    let exponent = (temperature.recip() - 1.0) / 2.0;
    let weights = normalise_logs(visits.iter().map(|visit| exponent * visit.deviance));
    let (mut sample, mut total) = (Vec::with_capacity(visits.len()), 0.0);
    for (visit, weight) in visits.iter().zip(weights) {
        total += weight * visits.len() as f64;
        sample.resize(total.round() as usize, *visit);
    }
    sample
}

/// Moves each chain that trails the best by too much to the best one's state. The likelihood is flat
/// far from its modes, so such a chain would not return.
fn restart_lost_chains<T: Copy>(
    states: &mut [State; CHAIN_COUNT],
    visits: &mut [Option<Visit<T>>; CHAIN_COUNT],
    temperature: f64,
) {
    let deviances = visits.map(|visit| visit.map_or(f64::INFINITY, |visit| visit.deviance));
    let best = argmax(deviances.map(|deviance| -deviance));
    let max_deviance = deviances[best] + SETTINGS.max_deviance_lag * temperature;
    for chain in (0..CHAIN_COUNT).filter(|&chain| deviances[chain] > max_deviance) {
        (states[chain], visits[chain]) = (states[best], visits[best]);
    }
}

/// The standardised range of the factor in the day or the period of `response` before any sample.
/// The samples cannot distinguish between thresholds beyond it.
fn find_recent_range(context: &SearchContext, response: &ResponseParams) -> [f64; 2] {
    let weather = &context.regression.weather;
    let step_count = context.bounds.period_to_steps(response.period.max(MINUTES_PER_DAY as f64));
    let readings = context.collapsed_design.time_points.iter().flat_map(|time_point| {
        let first_row = time_point.weather_index as usize - step_count * weather.stride;
        &weather.readings(response.factor)[weather.to_strided_index(first_row)..][..step_count]
    });
    let range = readings.fold([f64::MAX, f64::MIN], |[min, max], &x| [min.min(x), max.max(x)]);
    range.map(|x| context.regression.factor_standardisers[response.factor].standardise(x))
}

#[cfg(test)]
mod tests;
