//! The prior of each variance of the mixed model.
//!
//! The density of `ln v` is proportional to `(v / (v + mode)^2)^(df / 2)`. It is symmetric about
//! the mode, and its exponential tails let a gene that is unlike the others keep its own variance.

use crate::numeric::vector::normalise_logs;

/// The prior before any gene is seen. It is nearly flat, and keeps an estimate off 0.
pub const DEFAULT_PRIOR: VariancePrior =
    VariancePrior { mode: 0.1, df: 0.2, initial_variance: 0.02 };

/// Variances are relative to that of an error of weight 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VariancePrior {
    pub mode: f64,
    /// The prior's weight, in degrees of freedom.
    pub df: f64,
    /// A typical estimate, at which the iteration starts.
    pub initial_variance: f64,
}

impl VariancePrior {
    /// -2 log density of `ln variance`, up to a constant.
    pub fn compute_penalty(&self, variance: f64) -> f64 {
        self.df * ((variance + self.mode).powi(2) / variance).ln()
    }

    /// The probability of each of `variances`, which are evenly spaced on the log scale.
    pub fn tabulate(&self, variances: &[f64]) -> Vec<f64> {
        normalise_logs(variances.iter().map(|&variance| -self.compute_penalty(variance) / 2.0))
    }
}
