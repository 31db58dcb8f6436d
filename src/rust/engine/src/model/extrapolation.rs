//! The variance of a prediction's error beyond the training ranges of the age and the response.
//!
//! The trend may go on there, level off or turn back. So the standard deviation of the error grows
//! with the distance as fast as the prediction varies within the range.

use super::limits::{ClampRange, PredictionLimits};
use super::linear::{LinearModel, PredictionDesign};
use super::prediction::{PredictionInput, predict_columns};
use super::response_evaluator::ResponseEvaluator;
use crate::progress::Cancelled;

/// The values across a range at which a model is evaluated. They resolve a peak at mid-range.
const PROBE_COUNT: u32 = 5;

/// As [`predict`](crate::predict), but ignoring the prediction type. It is 0 within the ranges.
pub fn predict_extrapolation_variance(
    models: &[LinearModel],
    input: PredictionInput,
    output: &mut [f64],
) -> Result<(), Cancelled> {
    let evaluator = ResponseEvaluator::new(input.weather, input.samples);
    let design = PredictionDesign::new(input.samples);
    let ages: Vec<_> = input.samples.iter().map(|sample| sample.age).collect();
    predict_columns(output, models, input.progress, |model, column, workspace| {
        let responses = model.compute_response_values(&evaluator, workspace);
        let predict = |limits| {
            design.compute_linear_predictors(&LinearModel { limits, ..model.clone() }, &responses)
        };
        let limits = model.limits;
        column.fill(0.0);
        add_variance(column, &ages, limits.age, |age| predict(PredictionLimits { age, ..limits }));
        add_variance(column, &responses, limits.response, |response| {
            predict(PredictionLimits { response, ..limits })
        });
    })
}

/// For an input with `values` and a training `range`. `predict` clamps that input to its argument.
fn add_variance(
    variances: &mut [f64],
    values: &[f64],
    range: ClampRange,
    predict: impl Fn(ClampRange) -> Vec<f64>,
) {
    let width = range.max - range.min;
    if width == 0.0 || !values.iter().any(|&value| range.is_extrapolated(value)) {
        return;
    }
    let to_probe = |index| range.min + width * f64::from(index) / f64::from(PROBE_COUNT - 1);
    let probes: Vec<_> = (0..PROBE_COUNT)
        .map(|index| predict(ClampRange::from_array([to_probe(index); _])))
        .collect();
    for (i, (variance, value)) in variances.iter_mut().zip(values).enumerate() {
        let predicted = ClampRange::from_values(probes.iter().map(|probe| probe[i]), 0.0);
        let distance = (range.min - value).max(value - range.max).max(0.0);
        *variance += ((predicted.max - predicted.min) * distance / width).powi(2);
    }
}

#[cfg(test)]
mod tests;
