//! A gene's ensemble: a weighted sum of linear models, plus a ridge regression on features.

use super::feature_spec::FeatureSpec;
use super::limits::ClampRange;
use super::linear::{LinearModel, PredictionDesign};
use super::prediction::{PredictionInput, predict_columns};
use super::response_evaluator::ResponseEvaluator;
use crate::numeric::vector::compute_residuals;
use crate::progress::Cancelled;

#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    pub members: Vec<EnsembleMember>,
    /// One for each feature of the [`FeatureSpec`], already weighted. Empty if there is no ridge.
    pub ridge_coefficients: Vec<f64>,
    /// Applies to the sum. The members' own expression limits are not used.
    pub expression_range: ClampRange,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EnsembleMember {
    pub weight: f64,
    pub model: LinearModel,
}

/// As [`predict`](crate::predict), for ensembles with a common `feature_spec`.
pub fn predict_ensembles(
    ensembles: &[Ensemble],
    feature_spec: Option<&FeatureSpec>,
    input: PredictionInput,
    output: &mut [f64],
) -> Result<(), Cancelled> {
    let PredictionInput { samples, weather, prediction_type, progress } = input;
    let evaluator = ResponseEvaluator::new(weather, samples);
    let design = PredictionDesign::new(samples);
    let feature_rows =
        feature_spec.map_or_else(Vec::new, |spec| spec.compute_rows(samples, &evaluator, |_| true));
    let feature_count = feature_rows.first().map_or(0, |row| row.features.len());
    let feature_columns: Vec<Vec<_>> = (0..feature_count)
        .map(|j| feature_rows.iter().map(|row| row.features[j]).collect())
        .collect();
    let feature_columns: Vec<_> = feature_columns.iter().map(Vec::as_slice).collect();
    predict_columns(output, ensembles, progress, |ensemble, column, workspace| {
        let mut is_extrapolated = vec![false; samples.len()];
        column.fill(0.0);
        for EnsembleMember { weight, model } in ensemble.members.iter().filter(|m| m.weight > 0.0) {
            let response_values = model.compute_response_values(&evaluator, workspace);
            let linear_predictors = design.compute_linear_predictors(model, &response_values);
            for (i, sample) in samples.iter().enumerate() {
                column[i] += weight * linear_predictors[i];
                is_extrapolated[i] |= model.has_extrapolated_input(sample, response_values[i]);
            }
        }
        if !ensemble.ridge_coefficients.is_empty() {
            let zeros = vec![0.0; samples.len()];
            let negated = compute_residuals(&zeros, &feature_columns, &ensemble.ridge_coefficients);
            for (i, row) in feature_rows.iter().enumerate() {
                column[i] -= negated[i];
                is_extrapolated[i] |= row.is_extrapolated;
            }
        }
        let range = ensemble.expression_range;
        for (value, is_extrapolated) in column.iter_mut().zip(is_extrapolated) {
            *value = prediction_type.finalise_value(*value, range, || is_extrapolated);
        }
    })
}

#[cfg(test)]
mod tests;
