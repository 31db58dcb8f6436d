//! Box constraints on the response parameters.

use std::f64::consts::PI;

use crate::model::gate::Gate;
use crate::model::response::ResponseParams;
use crate::model::stimulus::Stimulus;
use crate::regression::context::RegressionContext;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY};

/// The distance that a gate's threshold keeps from the cosine of any minute. The gate is
/// discontinuous where the two are equal.
const GATE_THRESHOLD_EPSILON: f64 = 1e-9;

/// The longest time step, in minutes, at which the readings resolve a gate.
const MAX_GATED_TIME_STEP: usize = 360;
/// The mean resultant length of the sampling times of day above which they are practically one
/// time: a standard deviation of about two hours.
const MAX_GATED_CONCENTRATION: f64 = 0.87;

pub struct ParameterBounds {
    /// In minutes.
    pub time_step: f64,
    /// The longest period, in time steps, for which no sample lacks weather.
    pub max_period_steps: usize,
    /// The standardised range of each factor.
    factor_ranges: Vec<[f64; 2]>,
    pub gate_threshold_bounds: [f64; 2],
    /// False if the weather or the samples do not resolve the day, or no gate may ever close.
    pub is_gate_identifiable: bool,
}

impl ParameterBounds {
    pub fn new(context: &RegressionContext, min_gate_open_minutes: f64) -> Self {
        let RegressionContext { design, weather, factor_standardisers, .. } = context;
        let rows = design.samples.iter().map(|sample| sample.time_point.weather_index);
        let lookback_minutes = rows.map(|row| weather.available_lookback_minutes(row)).min();
        let max_period_steps = match weather.factor_count() {
            0 => 1,
            _ => lookback_minutes.unwrap_or(0) / weather.time_step,
        };
        assert!(max_period_steps > 0, "a sample has less than one time step of weather before it");
        let factor_ranges = (factor_standardisers.iter().enumerate())
            .map(|(factor, scale)| weather.range(factor).map(|value| scale.standardise(value)))
            .collect();
        let lower = -1.0 + GATE_THRESHOLD_EPSILON;
        let upper = (PI * min_gate_open_minutes / MINUTES_PER_DAY as f64).min(PI).cos().max(lower);
        let minutes = design.samples.iter().map(|sample| sample.time_point.minute_of_day);
        let [cos, sin] = [0, 1].map(|i| minutes.clone().map(|m| COS_SIN_TABLE[m][i]).sum::<f64>());
        let is_gate_identifiable = weather.time_step <= MAX_GATED_TIME_STEP
            && cos.hypot(sin) <= MAX_GATED_CONCENTRATION * design.samples.len() as f64
            && min_gate_open_minutes < MINUTES_PER_DAY as f64;
        Self {
            is_gate_identifiable,
            time_step: weather.time_step as f64,
            max_period_steps,
            factor_ranges,
            gate_threshold_bounds: [lower, upper],
        }
    }

    /// The projection of `response` onto the constraints.
    pub fn clamp(&self, response: ResponseParams) -> ResponseParams {
        ResponseParams {
            period: self.clamp_period(response.period),
            stimulus: self.clamp_stimulus(response.factor, response.stimulus),
            gate: self.clamp_gate(response.gate),
            ..response
        }
    }

    /// The nearest feasible number of time steps.
    pub fn period_to_steps(&self, period: f64) -> usize {
        ((period / self.time_step + 0.5) as usize).clamp(1, self.max_period_steps)
    }

    pub fn clamp_period(&self, period: f64) -> f64 {
        self.period_to_steps(period) as f64 * self.time_step
    }

    /// A stimulus threshold lies within the observed range of its factor.
    pub fn threshold_bounds(&self, factor: usize, sign: f64) -> [f64; 2] {
        let [min, max] = self.factor_ranges[factor];
        if sign > 0.0 { [min, max] } else { [-max, -min] }
    }

    pub fn clamp_stimulus(&self, factor: usize, stimulus: Stimulus) -> Stimulus {
        let [lower, upper] = self.threshold_bounds(factor, stimulus.sign);
        Stimulus { threshold: stimulus.threshold.clamp(lower, upper), ..stimulus }
    }

    pub fn clamp_gate(&self, gate: Gate) -> Gate {
        const EPSILON: f64 = GATE_THRESHOLD_EPSILON;
        if gate.is_open() {
            return Gate::OPEN;
        }
        let [lower, upper] = self.gate_threshold_bounds;
        let mut threshold = gate.threshold.clamp(lower, upper);
        let nearest_minute = (threshold.acos() / PI * (MINUTES_PER_DAY / 2) as f64 + 0.5) as usize;
        let [cosine, _] = COS_SIN_TABLE[nearest_minute];
        if (threshold - cosine).abs() < EPSILON / 2.0 {
            threshold = cosine + if cosine + EPSILON <= upper { EPSILON } else { -EPSILON };
        }
        Gate { phase: gate.phase_minute() as f64, threshold, ..gate }
    }
}

#[cfg(test)]
mod tests;
