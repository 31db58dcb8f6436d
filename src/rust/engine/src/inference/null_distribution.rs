//! The distribution of the test's Bayes factor under the null hypothesis, by importance sampling.
//!
//! A draw is Gaussian noise plus a multiple of one candidate. The Bayes factor is the likelihood
//! ratio of such data, so its reciprocal weights the draw back to the null. That resolves p-values
//! far below the reciprocal of the number of draws.

use faer::{Mat, MatRef};
use rand::distr::Distribution;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};
use rayon::prelude::*;

use super::bayes_factor::{Evidence, compute_log_bayes_factor};
use crate::numeric::vector::{compute_log_sum, normalise_logs};
use crate::settings::define_settings;

define_settings! {
    struct NullDistributionSettings {
        /// Batches of draws, each of which gives one knot of the distribution.
        batch_count: usize = 48,
        /// Draws in a batch. In all, they give a p-value a standard error of about a tenth of it.
        batch_size: usize = 64,
        /// The variances of the added multiple, in squared standard errors, with equal
        /// probability. They cover the bulk, and z scores up to about 8.
        signal_variances: [f64; 4] = [0.0, 0.0, 10.0, 40.0],
    }
}

/// The survival function of the log Bayes factor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NullDistribution {
    /// Increasing log Bayes factors, each with its log p-value.
    pub knots: Vec<[f64; 2]>,
}

impl NullDistribution {
    /// `directions` has a unit row for each candidate, whose products are their correlations under
    /// the null, in some of the `df` dimensions of the residuals. `weights` sum to 1.
    pub fn simulate(directions: MatRef<f32>, weights: &[f64], df: f64) -> Self {
        let simulate_batch = |batch| simulate_batch(directions, weights, df, batch);
        let mut draws: Vec<_> =
            (0..SETTINGS.batch_count).into_par_iter().flat_map_iter(simulate_batch).collect();
        draws.sort_by(|a, b| b[0].total_cmp(&a[0]));
        let probabilities = normalise_logs(draws.iter().map(|&[_, log_weight]| log_weight));
        let accumulate = |sum: &mut f64, (&[statistic, _], probability): (&[f64; 2], f64)| {
            *sum += probability;
            Some([statistic, sum.ln()])
        };
        let survival = draws.iter().zip(probabilities).scan(0.0, accumulate);
        // The largest draws are too far apart to estimate the tail beyond them.
        let skipped_count = 4 * SETTINGS.batch_size - 1;
        let mut knots: Vec<_> = survival.skip(skipped_count).step_by(SETTINGS.batch_size).collect();
        knots.reverse();
        Self { knots }
    }

    /// Beyond the last knot the p-value falls as the reciprocal of the Bayes factor, which bounds
    /// the tail of any likelihood ratio.
    pub fn compute_p_value(&self, log_bayes_factor: f64) -> f64 {
        let index = self.knots.partition_point(|&[statistic, _]| statistic <= log_bayes_factor);
        let Some(&[x, y]) = self.knots[..index].last() else { return 1.0 };
        let slope =
            self.knots.get(index).map_or(-1.0, |&[next_x, next_y]| (next_y - y) / (next_x - x));
        (y + slope * (log_bayes_factor - x)).exp().clamp(f64::MIN_POSITIVE, 1.0)
    }
}

/// The log Bayes factor and the log importance weight of each draw of the batch with this `index`.
fn simulate_batch(
    directions: MatRef<f32>,
    weights: &[f64],
    df: f64,
    index: usize,
) -> Vec<[f64; 2]> {
    let NullDistributionSettings { batch_size, signal_variances, .. } = SETTINGS;
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(index as u64);
    let mut draws = Mat::<f32>::zeros(directions.ncols(), batch_size);
    let mut candidates = Vec::with_capacity(batch_size);
    for (draw, variance) in (0..batch_size).zip(signal_variances.iter().cycle()) {
        let mut remainder: f64 = rng.random();
        let is_drawn = |weight: &f64| {
            remainder -= weight;
            remainder < 0.0
        };
        let candidate = weights.iter().position(is_drawn).unwrap_or(0);
        let signal = variance.sqrt() as f32 * rng.sample::<f32, _>(StandardNormal);
        for (slot, direction) in
            draws.col_mut(draw).iter_mut().zip(directions.row(candidate).iter())
        {
            *slot = rng.sample::<f32, _>(StandardNormal) + signal * direction;
        }
        candidates.push(candidate);
    }
    let scores = directions * &draws;
    let other_dimensions = ChiSquared::new(df - directions.ncols() as f64).ok();
    let weigh_draw = |(draw, candidate): (usize, usize)| {
        let rss = f64::from(draws.col(draw).squared_norm_l2())
            + other_dimensions.map_or(0.0, |distribution| distribution.sample(rng));
        let correlations: Vec<_> =
            scores.col(draw).iter().map(|&score| f64::from(score) / rss.sqrt()).collect();
        let statistic = Evidence::new(&correlations, weights, df).compute_log_total();
        let correlation = correlations[candidate];
        let log_proposal = compute_log_sum(signal_variances.map(|g| {
            -(g.ln_1p() + df * (-correlation * correlation * g / (1.0 + g)).ln_1p()) / 2.0
        }));
        [statistic, compute_log_bayes_factor(correlation, df) - log_proposal - statistic]
    };
    candidates.into_iter().enumerate().map(weigh_draw).collect()
}

#[cfg(test)]
mod tests;
