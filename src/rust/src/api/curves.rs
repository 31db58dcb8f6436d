//! The parts of a model as curves, for tables and plots.

use extendr_api::prelude::*;
use fit_engine::{Gate, LinearModel, ResponseParams, TermLayout};

use crate::convert::linear_model::read_models;
use crate::r_list::ListReader;

/// `params` has a column of response parameters for each model.
fn read_gates(params: &[f64]) -> impl Iterator<Item = Gate> {
    params.as_chunks().0.iter().map(|&params| ResponseParams::from_array(0, 1.0, params).gate)
}

/// From a list of the table `models` and their `genotype_indicator_count`.
fn read_curve_models(arguments: &List) -> (Vec<LinearModel>, usize) {
    let arguments = ListReader::new(arguments);
    (read_models(&arguments.get_list("models")), arguments.get_usize("genotype_indicator_count"))
}

/// A matrix of each model's gate at each minute of the day.
#[extendr]
fn evaluate_gates(params: &[f64]) -> Vec<f64> {
    read_gates(params).flat_map(Gate::evaluate_by_minute).collect()
}

/// For each model, the number of minutes of a day at which its gate is at least 0.5.
#[extendr]
fn count_gate_open_minutes(params: &[f64]) -> Vec<f64> {
    read_gates(params).map(|gate| gate.count_open_minutes() as f64).collect()
}

/// A matrix of each model's daily rhythm at its one of `ages`, and at `minutes` since midnight.
#[extendr]
fn evaluate_clocks(models: List, ages: &[f64], minutes: &[i32]) -> Vec<f64> {
    let (models, genotype_count) = read_curve_models(&models);
    let minutes: Vec<_> = minutes.iter().map(|&minute| minute as usize).collect();
    let pairs = models.iter().zip(ages);
    pairs.flat_map(|(model, &age)| model.evaluate_clock(genotype_count, age, &minutes)).collect()
}

/// One model's trend at each of `ages`.
#[extendr]
fn evaluate_age_trend(model: List, ages: &[f64]) -> Vec<f64> {
    let (models, genotype_count) = read_curve_models(&model);
    models[0].evaluate_age_trend(genotype_count, ages)
}

/// The sum of a model's weather terms at `age`, after a whole period at each of `readings`.
#[extendr]
fn evaluate_dose_response(model: List, age: f64, readings: &[f64], time_step: f64) -> Vec<f64> {
    let (models, genotype_count) = read_curve_models(&model);
    models[0].evaluate_dose_response(
        &TermLayout::new(genotype_count),
        age,
        readings,
        time_step as usize,
    )
}

extendr_module! {
    mod curves;
    fn evaluate_gates;
    fn count_gate_open_minutes;
    fn evaluate_clocks;
    fn evaluate_age_trend;
    fn evaluate_dose_response;
}
