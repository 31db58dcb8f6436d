//! The conversion of standardised regression coefficients into a gene's model.

use faer::Col;

use super::fitted_gene::FittedGene;
use crate::inference::predictive_sd::PredictiveSd;
use crate::model::limits::PredictionLimits;
use crate::model::linear::LinearModel;
use crate::model::response::{Parameter, ResponseParams};
use crate::model::term::INTERCEPT_INDEX;
use crate::numeric::gram::Cholesky;
use crate::regression::context::RegressionContext;
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;

pub struct LinearFit {
    /// On the original scale.
    pub model: LinearModel,
    /// On the standardised scale.
    pub residuals: Vec<f64>,
    /// The nonzero coefficients, plus the response's parameters if it is used, plus the shapes' df.
    pub parameter_count: f64,
}

/// A gene's shapes, on the standardised scale.
pub struct FittedShapes {
    /// In a model's order.
    pub coefficients: Vec<f64>,
    /// Their sum at each sample.
    pub values: Col<f64>,
    /// Their effective degrees of freedom.
    pub df: f64,
}

impl LinearFit {
    /// The least-squares fit of `submodel`.
    pub fn from_submodel(
        context: &RegressionContext,
        response: Option<ResponseParams>,
        problem: &LeastSquaresProblem,
        submodel: &Cholesky,
    ) -> Self {
        Self::from_coefficients(
            context,
            response,
            problem,
            &problem.solve_coefficients(submodel),
            None,
        )
    }

    /// `coefficients` are standardised, with one for each predictor of `problem`.
    pub fn from_coefficients(
        context: &RegressionContext,
        response: Option<ResponseParams>,
        problem: &LeastSquaresProblem,
        coefficients: &[f64],
        shapes: Option<FittedShapes>,
    ) -> Self {
        let gene = problem.gene;
        let mut residuals = problem.compute_residuals(coefficients);
        let is_used = |&column: &usize| column == INTERCEPT_INDEX || coefficients[column] != 0.0;
        let used_columns = (0..coefficients.len()).filter(is_used);
        let has_weather = used_columns.clone().any(|column| problem.is_weather(column));
        let response_parameter_count = if has_weather { Parameter::COUNT } else { 0 };
        let mut parameter_count = (used_columns.count() + response_parameter_count) as f64;

        let mut coefficients = context.design.layout.to_model_order(coefficients);
        if let Some(shapes) = shapes {
            coefficients.extend(shapes.coefficients);
            residuals.iter_mut().zip(shapes.values.iter()).for_each(|(slot, value)| *slot -= value);
            parameter_count += shapes.df;
        }
        coefficients.iter_mut().for_each(|coefficient| *coefficient *= gene.scale);
        coefficients[INTERCEPT_INDEX] += gene.mean;
        let response_values = problem.response_values().filter(|_| has_weather).unwrap_or(&[]);
        let model = LinearModel {
            coefficients,
            age_standardiser: context.age_standardiser,
            response: response.map(|r| (r, context.factor_standardisers[r.factor])),
            limits: PredictionLimits::from_values(
                context.design.samples.iter().map(|sample| sample.age),
                response_values.iter().copied(),
                gene.list_fitted_and_observed(&residuals),
            ),
        };
        Self { model, residuals, parameter_count }
    }

    pub fn into_fitted_gene(self, design: &Design, gene: &StandardisedGene) -> FittedGene {
        FittedGene {
            model: self.model,
            ensemble: None,
            second_response: None,
            deviance: gene.compute_rss(&self.residuals),
            predictive_sd: PredictiveSd::new(design, gene, &self.residuals, self.parameter_count),
            p_value: None,
            factor_probabilities: Vec::new(),
            factor_scores: Vec::new(),
            expression_sd: gene.sd(),
        }
    }
}
