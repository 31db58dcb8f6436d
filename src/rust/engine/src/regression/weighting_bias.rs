//! The bias of weighted least squares when the weights are informative.
//!
//! Samples of low weight may also be biased: the log of a small count is too low on average. A
//! weighted fit then describes the best samples, and mispredicts a typical one.

use super::mixed::variance_function::{compute_shrinkage, compute_winsorised_mean};
use crate::numeric::gram::Gram;
use crate::numeric::vector::{dot, multiply_elements};
use crate::settings::define_settings;

define_settings! {
    struct WeightingBiasSettings {
        /// In standard errors of the mean: the most by which one sample moves the unweighted fit. So
        /// frequent outliers count there, as zero counts do in a large study, and a wild one does not.
        max_influence: f64 = 0.5,
    }
}

/// How far the unweighted coefficients of `residuals` on `columns` are above the weighted ones,
/// beyond chance. The first column is 1. Most of the bias is in the mean, so that is shrunk apart
/// from the slopes.
pub fn estimate_weighting_bias(columns: &[&[f64]], residuals: &[f64], weights: &[f64]) -> Vec<f64> {
    let is_observed: Vec<_> = weights.iter().map(|&weight| f64::from(weight > 0.0)).collect();
    let sums: Vec<_> = columns.iter().map(|column| dot(column, &is_observed)).collect();
    let mut biases = shrink_contrast(columns, residuals, weights);
    biases[0] = shrink_contrast(&columns[..1], residuals, weights)[0]
        - dot(&biases[1..], &sums[1..]) / sums[0];
    biases
}

/// Hausman's contrast of the unweighted and the weighted fit, shrunk by James and Stein's factor.
fn shrink_contrast(columns: &[&[f64]], residuals: &[f64], weights: &[f64]) -> Vec<f64> {
    let observed = residuals.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
    let squares: Vec<_> = observed.map(|(residual, _)| residual * residual).collect();
    let cap =
        SETTINGS.max_influence.powi(2) * squares.len() as f64 * compute_winsorised_mean(&squares);
    let (equal_weights, ratios): (Vec<_>, Vec<_>) = (residuals.iter().zip(weights))
        .map(|(residual, &weight)| {
            let equal_weight = f64::from(weight > 0.0) / (residual * residual / cap).max(1.0);
            (equal_weight, equal_weight / weight.max(f64::MIN_POSITIVE))
        })
        .unzip();

    // The contrast's statistic is that of the columns times `ratios`, beside the columns.
    let count = columns.len();
    let products: Vec<_> =
        columns.iter().map(|column| multiply_elements(column, &ratios)).collect();
    let mut all_columns = [columns, &[residuals]].concat();
    let unweighted = Gram::from_columns(&all_columns, &equal_weights);
    all_columns.extend(products.iter().map(Vec::as_slice));
    let weighted = Gram::from_columns(&all_columns, weights);
    let [reduced, full] =
        [0, count].map(|n| weighted.cholesky((0..count).chain((count + 1..).take(n))));
    let rss = reduced.compute_rss(&weighted, count);
    let statistic = (1.0 - full.compute_rss(&weighted, count) / rss) * squares.len() as f64;
    let df = full.columns.len() - reduced.columns.len();
    let shrinkage = if df > 0 && statistic > 0.0 { compute_shrinkage(statistic, df) } else { 0.0 };

    let unweighted = unweighted.cholesky(0..count).solve_coefficients(&unweighted, count);
    let pairs = unweighted.into_iter().zip(reduced.solve_coefficients(&weighted, count));
    pairs.map(|(unweighted, weighted)| shrinkage * (unweighted - weighted)).collect()
}

#[cfg(test)]
mod tests;
