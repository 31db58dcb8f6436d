//! The prior of the responses to one factor: both signs, with and without a gate.
//!
//! It is uniform on a unit cube of the six parameters, and gives equal probability to each sign, and
//! to a gate and none.

use crate::model::gate::Gate;
use crate::model::response::{Parameter, ResponseParams};
use crate::search::bounds::ParameterBounds;
use crate::search::context::SearchContext;
use crate::settings::define_settings;
use crate::time::MINUTES_PER_DAY;

define_settings! {
    struct ResponseSpaceSettings {
        /// From a stimulus that is proportional to the dose to a switch, and from a cosine gate to
        /// a rectangle. The likelihood is flat beyond them.
        log_steepness_bounds: [f64; 2] = [-4.0, 7.0],
        /// In minutes. The prior of the period reaches this far, if the weather does.
        min_longest_period: f64 = 10080.0,
        /// It also reaches this multiple of [`SpaceKey::day_count`].
        period_headroom: f64 = 4.0,
    }
}

const THRESHOLD_INDEX: usize = Parameter::Threshold.index();

/// All that a prior takes from a gene's own response. Many genes have the same key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpaceKey {
    factor: usize,
    /// The response's period in days, rounded up to a power of 2.
    day_count: usize,
}

impl SpaceKey {
    pub fn new(response: &ResponseParams) -> Self {
        let day_count = (response.period / MINUTES_PER_DAY as f64).ceil() as usize;
        Self { factor: response.factor, day_count: day_count.next_power_of_two() }
    }
}

/// The support of the prior.
pub struct ResponseSpace<'a> {
    bounds: &'a ParameterBounds,
    factor: usize,
    /// Of each parameter. The period is on the log scale, and the threshold is without its sign.
    ranges: [[f64; 2]; Parameter::COUNT],
}

/// A response, in the coordinates in which the prior is uniform.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// Each parameter as a proportion of its range. The threshold is replaced by the midpoint of the
    /// stimulus, modulo 1, which the data determine for any sign and steepness.
    pub coordinates: [f64; Parameter::COUNT],
    pub is_positive: bool,
    /// If false, or if the design cannot identify a gate, the gate's coordinates have no effect.
    pub is_gated: bool,
}

impl<'a> ResponseSpace<'a> {
    pub fn new(context: &'a SearchContext, SpaceKey { factor, day_count }: SpaceKey) -> Self {
        let bounds = &context.bounds;
        let minutes = (day_count * MINUTES_PER_DAY) as f64;
        let longest = SETTINGS.min_longest_period.max(SETTINGS.period_headroom * minutes);
        let half_step = bounds.time_step / 2.0;
        let ranges = Parameter::ALL.map(|parameter| match parameter {
            Parameter::Period => [half_step, bounds.clamp_period(longest) + half_step].map(f64::ln),
            Parameter::LogSteepness | Parameter::GateLogSteepness => SETTINGS.log_steepness_bounds,
            Parameter::Threshold => find_recent_range(context, factor, minutes),
            Parameter::GatePhase => [0.0, MINUTES_PER_DAY as f64],
            Parameter::GateThreshold => bounds.gate_threshold_bounds,
        });
        Self { bounds, factor, ranges }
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

    /// The nearest point to `response`.
    pub fn to_point(&self, response: &ResponseParams) -> Point {
        let sign = response.stimulus.sign;
        let mut values = response.to_array();
        values[Parameter::Period.index()] = response.period.ln();
        values[THRESHOLD_INDEX] *= sign;
        let mut coordinates = std::array::from_fn(|i| {
            let [lower, upper] = self.ranges[i];
            // A proportion of 1 would wrap to the opposite end of the range.
            ((values[i] - lower) / (upper - lower).max(f64::MIN_POSITIVE)).clamp(1e-9, 1.0 - 1e-9)
        });
        let offset = self.compute_midpoint_offset(&coordinates, sign);
        coordinates[THRESHOLD_INDEX] = (coordinates[THRESHOLD_INDEX] + offset).rem_euclid(1.0);
        Point { coordinates, is_positive: sign > 0.0, is_gated: !response.gate.is_open() }
    }

    pub fn to_response(&self, point: &Point) -> ResponseParams {
        let (mut coordinates, sign) =
            (point.coordinates, if point.is_positive { 1.0 } else { -1.0 });
        let offset = self.compute_midpoint_offset(&coordinates, sign);
        coordinates[THRESHOLD_INDEX] = (coordinates[THRESHOLD_INDEX] - offset).rem_euclid(1.0);
        let mut values: [f64; Parameter::COUNT] = std::array::from_fn(|i| {
            let [lower, upper] = self.ranges[i];
            lower + coordinates[i] * (upper - lower)
        });
        values[Parameter::Period.index()] = values[Parameter::Period.index()].exp();
        values[THRESHOLD_INDEX] *= sign;
        let response = ResponseParams::from_array(self.factor, sign, values);
        let is_gated = point.is_gated && self.bounds.is_gate_identifiable;
        let gate = if is_gated { response.gate } else { Gate::OPEN };
        self.bounds.clamp(ResponseParams { gate, ..response })
    }

    /// From the threshold to the midpoint of the stimulus, as a proportion of the threshold's range.
    /// `tanh(a x)` is 1/2 at `x = atanh(1/2) / a`. A stimulus that does not saturate has its midpoint
    /// about a standard deviation beyond its threshold. The shift keeps the prior uniform.
    fn compute_midpoint_offset(&self, coordinates: &[f64; Parameter::COUNT], sign: f64) -> f64 {
        let [lowest, highest] = SETTINGS.log_steepness_bounds;
        let steepness =
            (lowest + coordinates[Parameter::LogSteepness.index()] * (highest - lowest)).exp();
        let [lower, upper] = self.threshold_range();
        sign / (1.0 + steepness / 0.5_f64.atanh()) / (upper - lower).max(f64::EPSILON)
    }
}

/// The standardised range of `factor` in the `minutes` before any sample. The samples cannot
/// distinguish between thresholds beyond it.
fn find_recent_range(context: &SearchContext, factor: usize, minutes: f64) -> [f64; 2] {
    let weather = &context.regression.weather;
    let step_count = context.bounds.period_to_steps(minutes);
    let readings = context.collapsed_design.time_points.iter().flat_map(|time_point| {
        let first_row = time_point.weather_index as usize - step_count * weather.stride;
        &weather.readings(factor)[weather.to_strided_index(first_row)..][..step_count]
    });
    let range = readings.fold([f64::MAX, f64::MIN], |[min, max], &x| [min.min(x), max.max(x)]);
    range.map(|x| context.regression.factor_standardisers[factor].standardise(x))
}
