//! The noise that genes share: latent factors, and each sample's precision.
//!
//! Both come from the residuals of control genes, which show no QTL. So a locus that regulates many
//! genes is neither removed as noise nor spread to the genes that it does not regulate. The factors'
//! loadings come from the differences within lines, so the genetic background is no factor either.

use faer::Mat;

use crate::numeric::matrix_product::multiply;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    /// The limits of the estimate.
    struct SharedNoiseSettings {
        /// The most latent factors. It bounds the time for each gene.
        max_factor_count: usize = 10,
        /// The degrees of freedom within lines, and the control genes, that each factor needs. The factors then take at
        /// most 5% of the degrees of freedom.
        min_count_per_factor: usize = 20,
        /// The passes of subspace iteration. A factor at twice the noise's eigenvalue converges to
        /// 0.1%.
        iteration_count: usize = 10,
        /// The weight of a variance of 1 in each sample's variance, as a number of genes.
        prior_gene_count: f64 = 50.0,
        /// The bound on a standardised residual, so that no outlier becomes a factor.
        max_residual: f64 = 4.0,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SharedNoise {
    /// Each factor's value at the samples.
    pub factors: Vec<Vec<f64>>,
    /// The multiplier of each sample's precision weights.
    pub sample_weights: Vec<f64>,
}

/// Each sample's variance among the columns of `residuals`, shrunk towards the mean of all.
fn estimate_sample_variances(residuals: &Mat<f64>) -> Vec<f64> {
    let sums: Vec<_> = residuals.row_iter().map(|row| row.squared_norm_l2()).collect();
    let gene_count = residuals.ncols() as f64;
    let mean = sums.iter().sum::<f64>() / (sums.len() as f64 * gene_count);
    let shrink = |sum: &f64| {
        (sum / mean + SETTINGS.prior_gene_count) / (gene_count + SETTINGS.prior_gene_count)
    };
    sums.iter().map(shrink).collect()
}

/// The leading right singular vectors of `residuals`, up to `max_count`, whose singular values
/// exceed the Marchenko-Pastur bound on those of independent noise of that `rank`.
fn find_loadings(
    residuals: &Mat<f64>,
    rank: usize,
    max_count: usize,
    progress: ProgressHandle,
) -> Result<Mat<f64>, Cancelled> {
    let gene_count = residuals.ncols();
    let mut basis = residuals.subcols(0, 2 * max_count).to_owned();
    for _ in 0..SETTINGS.iteration_count {
        progress.check_cancelled()?;
        let loadings = multiply(residuals.transpose(), basis.as_ref());
        basis = multiply(residuals.as_ref(), loadings.as_ref()).qr().compute_thin_Q();
    }
    let svd = multiply(basis.transpose(), residuals.as_ref()).thin_svd();
    let svd = svd.expect("the residuals are finite");
    let sd = residuals.norm_l2() / ((rank * gene_count) as f64).sqrt();
    let bound = sd * ((rank as f64).sqrt() + (gene_count as f64).sqrt());
    let count = svd.S().column_vector().iter().filter(|&&value| value > bound).count();
    Ok(svd.V().subcols(0, count.min(max_count)).to_owned())
}

impl SharedNoise {
    /// No factors, and equal precisions.
    pub fn empty(sample_count: usize) -> Self {
        Self { factors: Vec::new(), sample_weights: vec![1.0; sample_count] }
    }

    /// `residuals` has a column for each control gene: its residuals times the square roots of
    /// their weights, which is 0 for a sample that is left out but not for all. `within_lines` has
    /// those about the effects of the `line_count` lines.
    pub fn estimate(
        mut residuals: Mat<f64>,
        mut within_lines: Mat<f64>,
        line_count: usize,
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let (sample_count, gene_count) = residuals.shape();
        if gene_count < SETTINGS.min_count_per_factor {
            return Ok(Self::empty(sample_count));
        }
        let limit = SETTINGS.max_residual;
        for (column, within) in residuals.col_iter_mut().zip(within_lines.col_iter_mut()) {
            let sd = column.norm_l2() / (sample_count as f64).sqrt();
            let values = column.iter_mut().chain(within.iter_mut());
            values.for_each(|value| *value = (*value / sd).clamp(-limit, limit));
        }
        let rank = sample_count - line_count;
        let max_count =
            (rank.min(gene_count) / SETTINGS.min_count_per_factor).min(SETTINGS.max_factor_count);
        let mut factors = Vec::new();
        if max_count > 0 {
            let variances = estimate_sample_variances(&residuals);
            for (row, variance) in within_lines.row_iter_mut().zip(variances) {
                row.iter_mut().for_each(|value| *value /= variance.sqrt());
            }
            let loadings = find_loadings(&within_lines, rank, max_count, progress)?;
            let scores = multiply(residuals.as_ref(), loadings.as_ref());
            residuals -= multiply(scores.as_ref(), loadings.transpose());
            factors.extend((0..scores.ncols()).map(|index| scores.col_as_slice(index).to_vec()));
        }
        let variances = estimate_sample_variances(&residuals);
        Ok(Self { factors, sample_weights: variances.into_iter().map(f64::recip).collect() })
    }
}

#[cfg(test)]
mod tests;
