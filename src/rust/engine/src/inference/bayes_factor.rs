//! The Bayes factor of one further column in a linear model.
//!
//! The coefficient's prior variance is `g` times its sampling variance, with the heavy-tailed hyper-g
//! prior of Liang et al. (2008) for `a = 3`. If the column has the partial correlation `r`, and the
//! model has `df` residual degrees of freedom without it, the factor is
//! `((1 - r^2)^(1 - df / 2) - 1) / ((df - 2) r^2)`: at least 1/2, with a mean of 1 under the null.

/// The largest squared correlation that `f32` products resolve.
const MAX_R_SQUARED: f64 = 1.0 - 1e-6;

/// The `g` that the prior exceeds with this `probability`.
pub fn get_effect_variance(probability: f64) -> f64 {
    probability.powi(-2) - 1.0
}

/// The Bayes factor is `expm1(exponent) / denominator`.
fn expand_bayes_factor(correlation: f64, df: f64) -> (f64, f64) {
    let r_squared = (correlation * correlation).clamp(1e-9, MAX_R_SQUARED);
    let df = (df - 2.0).max(1.0);
    (-df / 2.0 * (1.0 - r_squared).ln(), df * r_squared)
}

/// The Bayes factors of some alternative columns, each times its prior probability.
#[derive(Clone)]
pub struct Evidence {
    /// Each is relative to `exp(log_scale)`, so that it cannot overflow.
    pub terms: Vec<f64>,
    pub log_scale: f64,
}

impl Evidence {
    /// For columns with partial `correlations` and prior probabilities `weights`.
    pub fn new(correlations: &[f64], weights: &[f64], df: f64) -> Self {
        let largest = correlations.iter().fold(0.0, |largest: f64, r| largest.max(r.abs()));
        let (log_scale, _) = expand_bayes_factor(largest, df);
        let unit = (-log_scale).exp();
        let compute_term = |(&correlation, weight): (&f64, &f64)| {
            let (exponent, denominator) = expand_bayes_factor(correlation, df);
            weight * ((exponent - log_scale).exp() - unit) / denominator
        };
        Self { terms: correlations.iter().zip(weights).map(compute_term).collect(), log_scale }
    }

    /// The log of the sum of the terms.
    pub fn compute_log_total(&self) -> f64 {
        self.terms.iter().sum::<f64>().ln() + self.log_scale
    }
}

#[cfg(test)]
mod tests;
