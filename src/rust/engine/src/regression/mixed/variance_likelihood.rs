//! An approximation of a gene's likelihood of its variances, for the estimation of their prior.
//!
//! Given the others, each variance has the likelihood of a balanced design with the same score and
//! information: that of a chi-squared sum of squares, whose scale is the variance plus that of
//! sampling. The other variances add to the latter in proportion to their confounding with it.

use super::scoring::{VarianceScore, compute_expected_information};
use crate::numeric::gram::Gram;

/// The likelihood of one variance.
#[derive(Clone, Debug)]
pub struct VarianceLikelihood {
    pub estimate: f64,
    pub(super) df: f64,
    /// It holds with the other variances at their estimates.
    pub(super) sampling_variance: f64,
    pub(super) sum_of_squares: f64,
    /// The index of each other variance, and the derivative of `sampling_variance` by it.
    pub(super) slopes: Vec<(usize, f64)>,
}

impl VarianceLikelihood {
    /// The likelihood of each of `scores`, which have the `indices` among all variances. It is `None`
    /// if the data say nothing about that variance.
    pub(super) fn list(
        scores: &[VarianceScore],
        indices: &[usize],
        average_information: &Gram,
    ) -> impl Iterator<Item = Option<Self>> {
        let information = compute_expected_information(scores, average_information);
        scores.iter().enumerate().map(move |(i, score)| {
            let shrinkage = (information[(i, i)] / score.df).min(1.0);
            let compute_slope = |j: usize| {
                let slope = information[(i, j)] / information[(i, i)];
                (indices[j], slope * score.variance / scores[j].variance)
            };
            (information[(i, i)] > 0.0).then(|| Self {
                estimate: score.variance,
                df: score.df / shrinkage,
                sampling_variance: score.variance * (1.0 - shrinkage) / shrinkage,
                sum_of_squares: score.squared_norm * score.variance / shrinkage.powi(2),
                slopes: (0..scores.len()).filter(|&j| j != i).map(compute_slope).collect(),
            })
        })
    }

    /// -2 log likelihood of each of `variances`, up to a constant, when every other variance differs
    /// from its estimate by its element of `changes`.
    pub fn compute_deviances(&self, variances: &[f64], changes: &[f64]) -> Vec<f64> {
        let change: f64 = self.slopes.iter().map(|&(index, slope)| slope * changes[index]).sum();
        // To first order this is the sum, and it stays positive.
        let ratio = change / self.sampling_variance.max(f64::MIN_POSITIVE);
        let sampling_variance = match ratio > 0.0 {
            true => self.sampling_variance + change,
            false => self.sampling_variance / (1.0 - ratio),
        };
        let totals = variances.iter().map(|variance| variance + sampling_variance);
        totals.map(|total| self.df * total.ln() + self.sum_of_squares / total).collect()
    }
}
