//! The contribution of a model's clock, age and weather terms as curves, for tables and plots.

use super::linear::{LinearModel, PredictionDesign};
use super::response::ResponseParams;
use super::sample::{Sample, TimePoint};
use super::shape::{Shape, ShapeBasis, list_shape_ranges};
use super::standardiser::Standardiser;
use super::term::{Basis, Column, Term, TermLayout};
use crate::numeric::simd::F64x8;
use crate::time::{MINUTES_PER_DAY, round_to_minute, to_minute_of_day};

impl LinearModel {
    /// The daily rhythm of the reference genotype at `age` and each of `minutes` since midnight,
    /// averaged over the season of the training.
    pub fn evaluate_clock(&self, genotype_count: usize, age: f64, minutes: &[usize]) -> Vec<f64> {
        let points = minutes.iter().map(|&minute| (age, minute));
        let is_daily = |term: Term| matches!(term.spec().basis, Basis::Harmonic(_));
        let is_daily_shape =
            |shape: Shape| matches!(shape.spec().bases[0].0, ShapeBasis::Daily { .. });
        self.evaluate_part(genotype_count, points, is_daily, is_daily_shape)
    }

    /// The trend of the reference genotype at each of `ages`.
    pub fn evaluate_age_trend(&self, genotype_count: usize, ages: &[f64]) -> Vec<f64> {
        let points = ages.iter().map(|&age| (age, 0));
        self.evaluate_part(genotype_count, points, |t| t == Term::Age, |s| s == Shape::Age)
    }

    /// The sum of some terms and shapes at `points` of an age and a minute of the day, for a model
    /// with `genotype_count` genotype indicators.
    fn evaluate_part(
        &self,
        genotype_count: usize,
        points: impl Iterator<Item = (f64, usize)>,
        includes_term: impl Fn(Term) -> bool,
        includes_shape: impl Fn(Shape) -> bool,
    ) -> Vec<f64> {
        let template =
            Sample { genotype_indicators: vec![0.0; genotype_count], ..Sample::default() };
        let layout = TermLayout::new(genotype_count);
        let columns = layout.columns().iter().filter(|column| includes_term(column.term));
        let shapes = list_shape_ranges(&template).into_iter().filter(|(s, _)| includes_shape(*s));
        let shape_indices =
            shapes.flat_map(|(_, range)| range).map(|i| i + layout.coefficient_count());
        let mut part = Self { coefficients: vec![0.0; self.coefficients.len()], ..*self };
        for index in columns.map(|column| column.coefficient_index).chain(shape_indices) {
            if let Some(slot) = part.coefficients.get_mut(index) {
                *slot = self.coefficients[index];
            }
        }
        let to_sample = |(age, minute_of_day)| {
            let time_point = TimePoint { weather_index: 0, minute_of_day };
            Sample { time_point, age, ..template.clone() }
        };
        let samples: Vec<_> = points.map(to_sample).collect();
        PredictionDesign::new(&samples).compute_linear_predictors(&part, &vec![0.0; samples.len()])
    }

    /// The dose-response curve: the sum of the weather terms at `age`, after a whole period at each
    /// of the constant `readings`. The window is centred on the gate's phase, and the response is
    /// not clamped. `time_step` is in minutes.
    pub fn evaluate_dose_response(
        &self,
        layout: &TermLayout,
        age: f64,
        readings: &[f64],
        time_step: usize,
    ) -> Vec<f64> {
        let Some((response, standardiser)) = self.response else {
            return vec![0.0; readings.len()];
        };
        let slope = self.compute_weather_slope(layout, age);
        let mean_gate = compute_centred_gate_mean(&response, time_step);
        let evaluate =
            |&reading| slope * mean_gate * evaluate_stimulus(&response, standardiser, reading);
        readings.iter().map(evaluate).collect()
    }

    /// The coefficient of `r` at `age`, which is clamped.
    fn compute_weather_slope(&self, layout: &TermLayout, age: f64) -> f64 {
        let age = self.age_standardiser.standardise(self.limits.age.clamp(age));
        let evaluate_column = |column: &Column| {
            let multiplier = if column.term.spec().interacts_with_age { age } else { 1.0 };
            multiplier * self.coefficients[column.coefficient_index]
        };
        layout.columns().iter().filter(|column| column.term.is_weather()).map(evaluate_column).sum()
    }
}

fn evaluate_stimulus(response: &ResponseParams, standardiser: Standardiser, reading: f64) -> f64 {
    let readings = F64x8::splat(pulp::Scalar, standardiser.standardise(reading));
    let [value, ..] = response.stimulus.vectorise(readings).evaluate(readings).lanes;
    value * response.stimulus.normalising_constant()
}

/// The gate's mean over the readings of a window that is centred on its phase.
fn compute_centred_gate_mean(response: &ResponseParams, time_step: usize) -> f64 {
    let period = round_to_minute(response.period).max(1);
    let window_end = response.gate.phase + (response.period + time_step as f64) / 2.0;
    let first_minute = to_minute_of_day(round_to_minute(window_end) - period);
    let gate_values = response.gate.evaluate_by_minute();
    let offsets = (0..period as usize).step_by(time_step);
    let sum: f64 =
        offsets.map(|offset| gate_values[(first_minute + offset) % MINUTES_PER_DAY]).sum();
    sum * time_step as f64 / period as f64
}

#[cfg(test)]
mod tests;
