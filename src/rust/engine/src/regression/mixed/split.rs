//! The split of rows over the samples into weighted means at each time point, and contrasts within
//! the time points. Only the means are subject to the time process.

use std::ops::Range;

use pulp::Simd;

use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{Element, SimdFloat, arch};

/// Helmert's contrasts under given weights: each sample against the mean of the earlier ones at its
/// time point. Their Gram matrix is that of the weighted deviations from the means.
#[derive(Clone)]
pub struct RowSplitter {
    /// One for each sample.
    updates: Vec<MeanUpdate>,
    /// The sum of the weights at each time point.
    pub precisions: Vec<f64>,
}

#[derive(Clone)]
struct MeanUpdate {
    time: usize,
    /// The proportions of the earlier samples and of this one in the running mean.
    proportions: [f64; 2],
    /// It gives the contrast a variance of 1.
    contrast_scale: f64,
}

#[derive(Clone)]
pub struct SplitRows<F: Element> {
    /// Rows x time points.
    pub means: BlockMatrix<F>,
    /// The rows that vary within time points x contrasts. The first contrast is 0.
    pub contrasts: BlockMatrix<F>,
}

impl RowSplitter {
    /// `time_point_ranges` partition the indices of `weights`.
    pub fn new(time_point_ranges: &[Range<usize>], weights: &[f64]) -> Self {
        let mut updates = Vec::with_capacity(weights.len());
        let mut precisions = vec![0.0; time_point_ranges.len()];
        for (time, (range, sum)) in time_point_ranges.iter().zip(&mut precisions).enumerate() {
            for &weight in &weights[range.clone()] {
                let earlier_sum = std::mem::replace(sum, *sum + weight);
                let proportions = [earlier_sum, weight].map(|w| w / sum.max(f64::MIN_POSITIVE));
                let contrast_scale = (weight * proportions[0]).sqrt();
                updates.push(MeanUpdate { time, proportions, contrast_scale });
            }
        }
        Self { updates, precisions }
    }

    /// `rows` has a column for each sample. From `varying_row_count` on, they are constant within
    /// every time point.
    pub fn split<F: Element>(
        &self,
        rows: &BlockMatrix<F>,
        varying_row_count: usize,
    ) -> SplitRows<F> {
        split_rows(self, rows, varying_row_count)
    }
}

#[pulp::with_simd(split_rows = arch())]
#[inline(always)]
fn split_rows_with<S: Simd, F: Element>(
    simd: S,
    splitter: &RowSplitter,
    rows: &BlockMatrix<F>,
    varying_row_count: usize,
) -> SplitRows<F> {
    let time_count = splitter.precisions.len();
    let mut means = BlockMatrix::zeros(rows.nrows(), time_count);
    // Whole blocks are split, so some of the constant rows are too.
    let row_count = varying_row_count.next_multiple_of(F::LANES).min(rows.nrows());
    let mut contrasts = BlockMatrix::zeros(row_count, rows.ncols() - time_count + 1);
    let mut contrast_blocks = contrasts.blocks_mut();
    let zero = F::zero().splat(simd);
    for (means, values) in means.blocks_mut().zip(rows.blocks()) {
        let (mut contrasts, mut mean) = (contrast_blocks.next(), zero);
        for (sample, (values, update)) in values.iter().zip(&splitter.updates).enumerate() {
            let (values, [earlier, current]) = (F::load(simd, values), update.proportions);
            if let Some(contrasts) = &mut contrasts {
                // A time point's first sample has no contrast, and adds 0 to the previous one.
                let slot = &mut contrasts[sample - update.time];
                let scale = zero.splat_like(update.contrast_scale);
                *slot = F::store((values - mean).mul_add(scale, F::load(simd, slot)));
            }
            mean = mean.mul_add(zero.splat_like(earlier), values * zero.splat_like(current));
            means[update.time] = F::store(mean);
        }
    }
    SplitRows { means, contrasts }
}
