//! The caller's choice of a fit method.

use super::ensemble::{EnsembleMethod, EnsemblePrior};
use super::lasso::LassoMethod;
use super::least_squares::LeastSquaresMethod;
use super::likelihood_ratio::LikelihoodRatioMethod;
use super::method::FitMethod;
use super::paper_lasso::PaperLassoMethod;
use crate::search::context::SearchContext;

/// A fit method and its arguments. A further factor enters a model at p-values up to
/// `significance_level`.
#[derive(Clone, Debug, PartialEq)]
pub enum FitConfig {
    /// Weighted least squares on every estimable column.
    LeastSquares,
    /// Selection by the adaptive group lasso, in the mixed model.
    Lasso { significance_level: f64 },
    /// The paper's selection by the adaptive group lasso, without a test.
    PaperLasso,
    /// The model of Nagano et al. (2012). `critical_values` are indexed by degrees of freedom.
    LikelihoodRatio { significance_level: f64, critical_values: Vec<f64> },
    /// Model averaging, stacked with a smooth surface.
    Ensemble { significance_level: f64 },
}

impl FitConfig {
    /// `None` if the method has no test of weather.
    pub(crate) fn significance_level(&self) -> Option<f64> {
        match *self {
            Self::LeastSquares | Self::PaperLasso => None,
            Self::Lasso { significance_level }
            | Self::LikelihoodRatio { significance_level, .. }
            | Self::Ensemble { significance_level } => Some(significance_level),
        }
    }

    /// Builds the method, with its state for the study of `context`.
    pub(crate) fn build_method(
        &self,
        context: &SearchContext,
        prior: &EnsemblePrior,
    ) -> Box<dyn FitMethod> {
        match self.clone() {
            Self::LeastSquares => Box::new(LeastSquaresMethod),
            Self::Lasso { .. } => Box::new(LassoMethod),
            Self::PaperLasso => Box::new(PaperLassoMethod),
            Self::LikelihoodRatio { critical_values, .. } => {
                Box::new(LikelihoodRatioMethod::new(critical_values))
            }
            Self::Ensemble { significance_level } => {
                Box::new(EnsembleMethod::new(context, significance_level, prior))
            }
        }
    }
}
