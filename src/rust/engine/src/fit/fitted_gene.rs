//! The result of a fit method for one gene.

use super::stacking_weight::WeightEvidence;
use crate::inference::predictive_sd::PredictiveSd;
use crate::model::ensemble::Ensemble;
use crate::model::linear::LinearModel;

#[derive(Clone, Debug, PartialEq)]
pub struct FittedGene {
    /// For an ensemble, its leading member, with its shapes.
    pub model: LinearModel,
    pub ensemble: Option<FittedEnsemble>,
    pub second_response: Option<SecondResponse>,
    /// The weighted residual sum of squares, on the original scale.
    pub deviance: f64,
    pub predictive_sd: PredictiveSd,
    /// Of the weather response, if the method tests it.
    pub p_value: Option<f64>,
    /// The probability of each factor, given a response to one. Empty without a test.
    pub factor_probabilities: Vec<f64>,
    /// Each factor's signed evidence, as a z score. Empty without a test.
    pub factor_scores: Vec<f64>,
    /// The weighted standard deviation of the observations.
    pub expression_sd: f64,
}

/// A response to another factor, which adds to a gene's model.
#[derive(Clone, Debug, PartialEq)]
pub struct SecondResponse {
    /// Only its weather coefficients differ from 0.
    pub model: LinearModel,
    /// Of the first response and of this one, each given the other.
    pub p_values: [f64; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct FittedEnsemble {
    /// Its members have no shapes.
    pub ensemble: Ensemble,
    /// The coefficients of the shapes, in a model's order. They add to the `ensemble`.
    pub shape_coefficients: Vec<f64>,
    /// What cross-validation says about the weight of the surface.
    pub surface_evidence: WeightEvidence,
    /// Each factor's proportion of the variance of the weather effects. All 0 if there is none.
    pub factor_proportions: Vec<f64>,
}
