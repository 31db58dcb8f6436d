//! The distribution of the test's Bayes factor under the null hypothesis, by importance sampling.
//!
//! A draw is Gaussian noise plus a multiple of one candidate, from the prior of an effect. The mean
//! Bayes factor of the candidates is the likelihood ratio of such data, so its reciprocal weights the
//! draw back to the null. That resolves p-values far below the reciprocal of the number of draws. The
//! candidates take turns, so the result is continuous in their prior probabilities.

use std::f64::consts::GOLDEN_RATIO;

use faer::{Mat, MatRef};
use rand::distr::Distribution;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};
use rayon::prelude::*;

use super::bayes_factor::{Evidence, get_effect_variance};
use crate::numeric::matrix_product::clear_upper_lanes;
use crate::numeric::vector::normalise_logs;
use crate::settings::define_settings;

define_settings! {
    struct NullDistributionSettings {
        /// Batches of draws, which threads take in turn.
        batch_count: usize = 48,
        /// Draws in a batch. In all, they give a p-value a standard error of about 5% of it.
        batch_size: usize = 256,
        /// The proportion of the draws with the largest statistics, whose z scores exceed about 6.
        /// They are too far apart to estimate the tail among them.
        skipped_proportion: f64 = 0.125,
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
    /// the null, in some of the `df` dimensions of the residuals. `weights` are positive, and sum to 1.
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
        let skipped_count = (SETTINGS.skipped_proportion * draws.len() as f64) as usize - 1;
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
    let NullDistributionSettings { batch_size, .. } = SETTINGS;
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(index as u64);
    let mut draws = Mat::<f32>::zeros(directions.ncols(), batch_size);
    for (draw, column) in (index * batch_size..).zip(draws.col_iter_mut()) {
        // A low-discrepancy sequence gives each candidate the quantiles of the prior in proportion.
        let quantile = ((draw + 1) as f64 * GOLDEN_RATIO).fract();
        let signal =
            get_effect_variance(quantile).sqrt() as f32 * rng.sample::<f32, _>(StandardNormal);
        for (slot, direction) in column.iter_mut().zip(directions.row(draw % weights.len()).iter())
        {
            *slot = rng.sample::<f32, _>(StandardNormal) + signal * direction;
        }
    }
    let scores = directions * &draws;
    clear_upper_lanes();
    let other_dimensions = ChiSquared::new(df - directions.ncols() as f64).ok();
    let weigh_draw = |draw: usize| {
        let rss = f64::from(draws.col(draw).squared_norm_l2())
            + other_dimensions.map_or(0.0, |distribution| distribution.sample(rng));
        let correlations: Vec<_> =
            scores.col(draw).iter().map(|&score| f64::from(score) / rss.sqrt()).collect();
        let evidence = Evidence::new(&correlations, weights, df);
        let factors = evidence.terms.iter().zip(weights).map(|(term, weight)| term / weight);
        let log_ratio = (factors.sum::<f64>() / weights.len() as f64).ln() + evidence.log_scale;
        [evidence.compute_log_total(), -log_ratio]
    };
    (0..batch_size).map(weigh_draw).collect()
}

#[cfg(test)]
mod tests;
