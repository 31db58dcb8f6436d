//! A gene's model, which is linear in the design terms, and prediction from it.

use super::limits::PredictionLimits;
use super::prediction::{PredictionInput, predict_columns};
use super::response::ResponseParams;
use super::response_evaluator::{EvaluatorWorkspace, ResponseEvaluator};
use super::sample::Sample;
use super::shape::ShapeDesign;
use super::standardiser::Standardiser;
use super::term::{Basis, Column, TermLayout};
use crate::progress::Cancelled;

#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    /// In the model order of [`TermLayout`], then those of the shapes, and last each genotype's
    /// deviation from the coefficient of the response. Omitted trailing coefficients are 0.
    pub coefficients: Vec<f64>,
    pub age_standardiser: Standardiser,
    /// The response, and the standardiser of its factor. Without one, `r` is 0.
    pub response: Option<(ResponseParams, Standardiser)>,
    pub limits: PredictionLimits,
}

/// Fills the column-major `output` with a row for each sample and a column for each model. A
/// sample whose window has a missing reading gets NaN.
pub fn predict(
    models: &[LinearModel],
    input: PredictionInput,
    output: &mut [f64],
) -> Result<(), Cancelled> {
    let PredictionInput { samples, weather, prediction_type, progress } = input;
    let evaluator = ResponseEvaluator::new(weather, samples);
    let design = PredictionDesign::new(samples);
    predict_columns(output, models, progress, |model, column, workspace| {
        let response_values = model.compute_response_values(&evaluator, workspace);
        let linear_predictors = design.compute_linear_predictors(model, &response_values);
        for (i, (slot, value)) in column.iter_mut().zip(linear_predictors).enumerate() {
            let is_extrapolated = || model.has_extrapolated_input(&samples[i], response_values[i]);
            *slot = prediction_type.finalise_value(value, model.limits.expression, is_extrapolated);
        }
    })
}

impl LinearModel {
    pub(crate) fn compute_response_values(
        &self,
        evaluator: &ResponseEvaluator,
        workspace: &mut EvaluatorWorkspace,
    ) -> Vec<f64> {
        match &self.response {
            Some((response, standardiser)) => {
                evaluator.compute_response_values(response, *standardiser, workspace)
            }
            None => vec![0.0; evaluator.sample_count()],
        }
    }

    pub(crate) fn has_extrapolated_input(&self, sample: &Sample, response_value: f64) -> bool {
        self.limits.age.is_extrapolated(sample.age)
            || (self.response.is_some() && self.limits.response.is_extrapolated(response_value))
    }
}

/// The values of a column's basis function at the samples.
enum BasisValues {
    Dense(Vec<f64>),
    /// The indices and values that are not 0, so that the cost of all genotypes is that of one.
    Sparse(Vec<(usize, f64)>),
    /// The response, which depends on the model.
    Response,
}

impl BasisValues {
    fn new(column: Column, samples: &[Sample]) -> Self {
        match column.evaluate_basis(samples) {
            Some(values) if column.term.spec().basis == Basis::Genotype => {
                Self::Sparse(values.into_iter().enumerate().filter(|&(_, x)| x != 0.0).collect())
            }
            values => values.map_or(Self::Response, Self::Dense),
        }
    }
}

/// The part of the design matrix of some samples that is the same for every model.
pub struct PredictionDesign<'a> {
    samples: &'a [Sample],
    ages: Vec<f64>,
    columns: Vec<(Column, BasisValues)>,
    first_shape_index: usize,
    shapes: ShapeDesign<'a>,
}

impl<'a> PredictionDesign<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let layout = TermLayout::from_samples(samples);
        let columns = layout.columns().iter().map(|&c| (c, BasisValues::new(c, samples))).collect();
        Self {
            samples,
            ages: samples.iter().map(|sample| sample.age).collect(),
            columns,
            first_shape_index: layout.coefficient_count(),
            shapes: ShapeDesign::new(samples),
        }
    }

    /// The linear predictor of each sample. The inputs are clamped, and the result is not.
    pub fn compute_linear_predictors(
        &self,
        model: &LinearModel,
        response_values: &[f64],
    ) -> Vec<f64> {
        let LinearModel { coefficients, age_standardiser, limits, .. } = model;
        let standardise_age = |&age: &f64| age_standardiser.standardise(limits.age.clamp(age));
        let ages: Vec<_> = self.ages.iter().map(standardise_age).collect();
        let responses: Vec<_> = response_values.iter().map(|&r| limits.response.clamp(r)).collect();

        // Addition is not associative, and stored models must predict the same to the last bit. So
        // the columns before the genotypes, the genotypes and the rest are summed separately.
        let is_genotype = |column: &Column| column.term.spec().basis == Basis::Genotype;
        let mut totals = vec![-0.0; ages.len()];
        let mut subtotals = totals.clone();
        for block in self.columns.chunk_by(|a, b| is_genotype(&a.0) == is_genotype(&b.0)) {
            subtotals.fill(-0.0);
            for (column, basis_values) in block {
                let Some(coefficient) = coefficients.get(column.coefficient_index) else {
                    continue;
                };
                let interacts_with_age = column.term.spec().interacts_with_age;
                let values = match basis_values {
                    BasisValues::Dense(values) => values,
                    BasisValues::Response => &responses,
                    BasisValues::Sparse(entries) => {
                        for &(i, x) in entries {
                            let x = if interacts_with_age { x * ages[i] } else { x };
                            subtotals[i] += x * coefficient;
                        }
                        continue;
                    }
                };
                let terms = subtotals.iter_mut().zip(values);
                if interacts_with_age {
                    terms.zip(&ages).for_each(|((sum, x), age)| *sum += x * age * coefficient);
                } else {
                    terms.for_each(|(sum, x)| *sum += x * coefficient);
                }
            }
            totals.iter_mut().zip(&subtotals).for_each(|(total, subtotal)| *total += subtotal);
        }
        let shape_coefficients = coefficients.get(self.first_shape_index..).unwrap_or_default();
        self.shapes.add_shapes(shape_coefficients, &ages, &mut totals);
        if let Some([first, others @ ..]) =
            shape_coefficients.get(self.shapes.coefficient_count()..)
        {
            for ((total, sample), response) in totals.iter_mut().zip(self.samples).zip(responses) {
                let terms = sample.genotype_indicators.iter().zip(others);
                *total +=
                    response * terms.fold(*first, |sum, (x, other)| sum + x * (other - first));
            }
        }
        totals
    }
}

#[cfg(test)]
mod tests;
