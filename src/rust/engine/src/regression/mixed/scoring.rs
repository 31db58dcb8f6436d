//! One step of Fisher scoring for the variances, with their prior and their bounds.
//!
//! The unknowns are the ratios of the next variances to the current ones. The deviance is modelled
//! as a quadratic in them, and the prior, which is a barrier at 0, is exact.

use super::prior::VariancePrior;
use crate::numeric::gram::Gram;
use crate::numeric::vector::dot;
use crate::settings::define_settings;

define_settings! {
    struct ScoringSettings {
        /// The most that one step may divide and multiply a variance by. Beyond that the quadratic
        /// model is poor.
        ratio_bounds: [f64; 2] = [0.05, 100.0],
        /// Passes of coordinate descent on that model.
        sweep_count: usize = 8,
        /// They end when no ratio changes by more than this proportion, below the estimates'
        /// rounding.
        sweep_tolerance: f64 = 0.01,
    }
}

/// One variance of a fit, with the terms of its score.
pub struct VarianceScore {
    pub variance: f64,
    pub bounds: [f64; 2],
    pub prior: VariancePrior,
    /// The effective degrees of freedom of its effect.
    pub df: f64,
    /// Of the predicted effect, in units of the variance. Without a prior it equals `df` at the
    /// optimum.
    pub squared_norm: f64,
}

impl VarianceScore {
    /// -2 log prior, at `ratio` times the variance.
    pub fn compute_penalty(&self, ratio: f64) -> f64 {
        self.prior.compute_penalty(ratio * self.variance)
    }
}

pub struct ScoringStep {
    pub ratios: Vec<f64>,
    /// The fall in the objective under the quadratic model.
    pub expected_gain: f64,
}

/// `average_information` is that of Gilmour et al. (1995), for the ratios. It is proportional to the
/// squared norms, so it is rescaled to their expectations: far from the optimum, that approximates
/// Fisher's information, and gives better steps.
pub fn compute_expected_information(scores: &[VarianceScore], average_information: &Gram) -> Gram {
    let to_scale = |score: &VarianceScore| (score.df / score.squared_norm.max(1e-12)).sqrt();
    let scales: Vec<_> = scores.iter().map(to_scale).collect();
    Gram::from_fn(scores.len(), |i, j| average_information[(i, j)] * scales[i] * scales[j])
}

impl ScoringStep {
    pub fn new(scores: &[VarianceScore], average_information: &Gram) -> Self {
        let information = compute_expected_information(scores, average_information);
        let mut changes = vec![0.0; scores.len()];
        for _ in 0..SETTINGS.sweep_count {
            let mut is_converged = true;
            for (i, score) in scores.iter().enumerate() {
                let &VarianceScore { variance, bounds: [lower, upper], prior, .. } = score;
                let prior_df = prior.df;
                // The derivative is `curvature * ratio + slope - prior_df / ratio`.
                let (ratio, curvature) = (1.0 + changes[i], information[(i, i)].max(0.0));
                let slope = score.df - score.squared_norm + dot(information.row(i), &changes)
                    - curvature * ratio
                    + 2.0 * prior_df * variance / (ratio * variance + prior.mode);
                let root = (slope * slope + 4.0 * curvature * prior_df).sqrt();
                let [min_ratio, max_ratio] = SETTINGS.ratio_bounds;
                let ratio = (2.0 * prior_df / (slope + root)).clamp(min_ratio, max_ratio);
                let ratio = ratio.clamp(lower / variance, upper / variance);
                is_converged &=
                    (ratio - 1.0 - changes[i]).abs() <= SETTINGS.sweep_tolerance * ratio;
                changes[i] = ratio - 1.0;
            }
            if is_converged {
                break;
            }
        }
        let compute_gain = |(i, score): (usize, &VarianceScore)| {
            let slope = score.df - score.squared_norm + dot(information.row(i), &changes) / 2.0;
            score.compute_penalty(1.0)
                - score.compute_penalty(1.0 + changes[i])
                - slope * changes[i]
        };
        Self {
            expected_gain: scores.iter().enumerate().map(compute_gain).sum(),
            ratios: changes.iter().map(|change| 1.0 + change).collect(),
        }
    }
}

#[cfg(test)]
mod tests;
