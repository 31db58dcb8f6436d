//! The caller's choice of a fit method.

use super::ensemble::{EnsembleMethod, PooledState};
use super::lasso::LassoMethod;
use super::least_squares::LeastSquaresMethod;
use super::likelihood_ratio::LikelihoodRatioMethod;
use super::method::FitMethod;
use super::paper_lasso::PaperLassoMethod;
use crate::search::context::SearchContext;

/// A fit method and its arguments. A response enters a model at p-values up to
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
    /// Model averaging, stacked with a smooth surface. `pooled_state` is from
    /// [`estimate_pooled_state`](crate::estimate_pooled_state), on the same samples and weather.
    Ensemble { significance_level: f64, pooled_state: PooledState },
}

impl FitConfig {
    /// Builds the method, with its state for the study of `context`.
    pub(crate) fn build_method(&self, context: &SearchContext) -> Box<dyn FitMethod> {
        match self.clone() {
            Self::LeastSquares => Box::new(LeastSquaresMethod),
            Self::Lasso { significance_level } => Box::new(LassoMethod { significance_level }),
            Self::PaperLasso => Box::new(PaperLassoMethod),
            Self::LikelihoodRatio { significance_level, critical_values } => {
                Box::new(LikelihoodRatioMethod::new(significance_level, critical_values))
            }
            Self::Ensemble { significance_level, pooled_state } => {
                Box::new(EnsembleMethod::new(context, significance_level, pooled_state))
            }
        }
    }
}
