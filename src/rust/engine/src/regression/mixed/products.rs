//! The generalised products of further columns with a fit, after all of its effects.
//!
//! A column is a function of the time point, alone or times a modifier. In the notation of the
//! parent module, its *score* is `x'P y / sqrt(y'P y)` and its *information* is `x'P x`.

use std::ops::Range;

use pulp::Simd;

use super::data::MixedData;
use super::kalman::{KalmanFilter, Whitening};
use super::reml::MixedFit;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{Element, F32x16, SimdFloat, arch};

/// The least information after the fit's effects, relative to that before. It is far above the
/// rounding error of `f32`.
pub const MIN_RELATIVE_INFORMATION: f32 = 1e-4;

/// The state that the products of a modifier with any functions of the time point have in common.
pub struct ModifierProjections {
    /// Rows x time points. Times a function of the time point, it gives the generalised products of
    /// the modified function with the orthonormalised rows of the fit.
    pub projections: BlockMatrix<f32>,
    /// The modifier's weighted mean at each time point, and its sum of squares about that mean.
    pub moments: Vec<[f64; 2]>,
}

impl ModifierProjections {
    /// `values` has the modifier at each sample.
    pub fn new(data: &MixedData, fit: &MixedFit, values: &[f64]) -> Self {
        let compute_moments = |(range, &precision): (&Range<usize>, &f64)| {
            let pairs = || values[range.clone()].iter().zip(&data.weights[range.clone()]);
            let mean = pairs().map(|(x, w)| w * x).sum::<f64>() / precision.max(f64::MIN_POSITIVE);
            [mean, pairs().map(|(x, w)| w * (x - mean).powi(2)).sum()]
        };
        let ranges = data.design.time_point_ranges.iter();
        let moments: Vec<_> = ranges.zip(data.precisions()).map(compute_moments).collect();
        let varies_within =
            |range: &Range<usize>| range.clone().any(|i| values[i] != values[range.start]);
        let rows = &fit.factorisation.rows;
        let mut projections = if data.design.time_point_ranges.iter().any(varies_within) {
            let within_products = data.multiply_deviations(rows, values);
            BlockMatrix::from_matrix(&fit.inverse).multiply_triangular(&within_products)
        } else {
            BlockMatrix::zeros(rows.len(), moments.len())
        };
        for (sums, between) in projections.blocks_mut().zip(fit.projections.blocks()) {
            for ((sum, between), &[mean, _]) in sums.iter_mut().zip(between).zip(&moments) {
                sum.0.iter_mut().zip(between.0).for_each(|(sum, x)| *sum += mean as f32 * x);
            }
        }
        Self { projections, moments }
    }
}

/// The partial correlation of the outcome of `fit` with each of `rows`, which are functions of the
/// time point, times any `modifier`. It is 0 for a row that the fit's effects explain.
pub fn compute_partial_correlations(
    rows: &BlockMatrix<f32>,
    fit: &MixedFit,
    modifier: Option<&ModifierProjections>,
) -> Vec<f64> {
    compute_scores_and_scales(rows, fit, modifier).map(|[score, scale]| score * scale).collect()
}

/// The score of each of `rows` times any `modifier`.
pub fn compute_scores(
    rows: &BlockMatrix<f32>,
    fit: &MixedFit,
    modifier: Option<&ModifierProjections>,
) -> Vec<f64> {
    let projections = modifier.map_or(&fit.projections, |modifier| &modifier.projections);
    let residuals: Vec<_> = projections.row(fit.factorisation.outcome_index()).collect();
    rows.multiply_vector(&residuals).into_iter().map(f64::from).collect()
}

/// The same, each with the reciprocal root of its information, or 0 if the fit's effects explain it.
pub fn compute_scores_and_scales(
    rows: &BlockMatrix<f32>,
    fit: &MixedFit,
    modifier: Option<&ModifierProjections>,
) -> impl Iterator<Item = [f64; 2]> + use<> {
    let filter = &fit.factorisation.filter;
    let (projections, totals) = match modifier {
        Some(modifier) => {
            (&modifier.projections, sum_modified_squares(filter, rows, &modifier.moments))
        }
        None => (&fit.projections, filter.sum_whitened_squares(rows)),
    };
    let mut products = rows.multiply_transposed(projections);
    let outcome = fit.factorisation.outcome_index();
    let take_score = |row| std::mem::take(&mut products[(row, outcome)]);
    let scores: Vec<f32> = (0..rows.nrows()).map(take_score).collect();
    let add_scale = |((score, total), explained): ((f32, f32), f32)| {
        let information = total - explained;
        let is_estimable = information > MIN_RELATIVE_INFORMATION * total;
        [score, if is_estimable { information.sqrt().recip() } else { 0.0 }].map(f64::from)
    };
    scores.into_iter().zip(totals).zip(products.sum_row_squares()).map(add_scale)
}

/// The generalised sum of squares of each of `rows` times a modifier with `moments`.
#[pulp::with_simd(sum_modified_squares = arch())]
#[inline(always)]
fn sum_modified_squares_with<S: Simd>(
    simd: S,
    filter: &KalmanFilter<f32>,
    rows: &BlockMatrix<f32>,
    moments: &[[f64; 2]],
) -> Vec<f32> {
    rows.reduce_blocks(
        #[inline(always)]
        |block| {
            let (mut whitening, mut sums) = (Whitening::new(simd), F32x16::splat(simd, 0.0));
            for ((column, step), &[mean, within]) in block.iter().zip(&filter.steps).zip(moments) {
                let values = F32x16::load(simd, column);
                let innovations = whitening.advance(step, values * (mean as f32).splat(simd));
                sums = (values * values).mul_add((within as f32).splat(simd), sums);
                sums = innovations.mul_add(innovations, sums);
            }
            sums.store()
        },
    )
}

#[cfg(test)]
mod tests;
