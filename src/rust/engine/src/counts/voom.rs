//! Log-cpm and its precision weights: equations 16 to 18, after voom (Law et al. 2014).
//!
//! With the count `r` and the library size `R`, the log-cpm is
//! `y = log2(r + 0.5) - log2((R + 1) / 1e6)`. A gene's fit is `U diag(s) U' y`, for the orthonormal
//! basis `U` and the candidate shrinkage `s` that generalised cross-validation prefers. The caller
//! fits a trend of the square root of the residual SD on the mean log2 count. A weight is that
//! trend, at the fitted log2 count, to the power -4.

use std::borrow::Cow;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::table::CountTable;
use crate::numeric::matrix_product::multiply;
use crate::numeric::order_statistics::argmin;
use crate::numeric::vector::{dot, multiply_elements, sum_of_squares};
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct VoomSettings {
        /// The cost of a degree of freedom in generalised cross-validation. At 1 the fit often
        /// follows the noise, which weights must not do, and 1.4 is the usual remedy.
        degree_of_freedom_cost: f64 = 1.4,
    }
}

/// The genes of one matrix product.
const BATCH_SIZE: usize = 64;

pub struct VoomInput<'a> {
    pub table: CountTable<'a>,
    /// A library size for each row of the table, or for each of its counts.
    pub library_sizes: &'a [f64],
    /// The column-major matrix `U` of selected samples x directions.
    pub basis: &'a [f64],
}

/// The smoothed log-cpm of one gene.
pub struct SmoothedGene {
    /// The coefficient of each direction of the basis.
    pub coefficients: Vec<f64>,
    /// The SD of the residuals, or 0 for a gene without reads.
    pub residual_sd: f64,
    /// The mean of `log2(r + 0.5)`.
    pub mean_log_count: f64,
}

/// A piecewise linear function, which is constant beyond its knots.
pub struct VarianceTrend<'a> {
    /// The knots, in ascending order. There is at least one.
    pub log_counts: &'a [f64],
    /// The square root of the SD at each knot.
    pub sqrt_sds: &'a [f64],
}

impl VarianceTrend<'_> {
    fn compute_weight(&self, log_count: f64) -> f64 {
        let Self { log_counts: x, sqrt_sds: y } = *self;
        let upper = x.partition_point(|&knot| knot <= log_count);
        let lower = upper.saturating_sub(1);
        let sqrt_sd = if upper == 0 || upper == x.len() {
            y[lower]
        } else {
            y[lower] + (y[upper] - y[lower]) * ((log_count - x[lower]) / (x[upper] - x[lower]))
        };
        sqrt_sd.powi(4).recip()
    }
}

/// One candidate fit.
struct Candidate<'a> {
    shrinkage: &'a [f64],
    /// The proportion `2 s - s^2` of each squared score that the fit removes from the residuals.
    explained_proportions: Vec<f64>,
    /// The factor of the residual sum of squares in generalised cross-validation.
    penalty: f64,
    residual_df: f64,
}

impl<'a> Candidate<'a> {
    fn new(shrinkage: &'a [f64], sample_count: f64) -> Self {
        let explained_proportions: Vec<_> = shrinkage.iter().map(|s| 2.0 * s - s * s).collect();
        let cost = SETTINGS.degree_of_freedom_cost * shrinkage.iter().sum::<f64>();
        Self {
            shrinkage,
            penalty: (sample_count - cost).max(0.1).powi(-2),
            residual_df: sample_count - explained_proportions.iter().sum::<f64>(),
            explained_proportions,
        }
    }
}

/// The coefficients and the residual SD under the best of `candidates`. `scores` is `U' y`.
fn fit_best_candidate(candidates: &[Candidate], values: &[f64], scores: &[f64]) -> (Vec<f64>, f64) {
    let total = sum_of_squares(values);
    let squared_scores = multiply_elements(scores, scores);
    let compute_rss =
        |fit: &Candidate| (total - dot(&squared_scores, &fit.explained_proportions)).max(0.0);
    let best = &candidates[argmin(candidates.iter().map(|fit| compute_rss(fit) * fit.penalty))];
    (multiply_elements(scores, best.shrinkage), (compute_rss(best) / best.residual_df).sqrt())
}

impl VoomInput<'_> {
    /// Smooths each selected gene, and writes its log-cpm to the selected rows of `log_cpm`, which
    /// has a column for each selected gene. `shrinkage` has a column `s` for each candidate fit.
    pub fn smooth_genes(
        &self,
        shrinkage: &[f64],
        log_cpm: &mut [f64],
        progress: ProgressHandle,
    ) -> Result<Vec<SmoothedGene>, Cancelled> {
        let Self { table, .. } = self;
        let basis = self.get_basis();
        let sample_count = basis.nrows() as f64;
        let candidates: Vec<_> =
            shrinkage.chunks(basis.ncols()).map(|s| Candidate::new(s, sample_count)).collect();
        let batches = self.map_batches(log_cpm, progress, |_, genes, log_sizes, output| {
            let mut values = Mat::zeros(basis.nrows(), genes.len());
            let mut log_count_sums = vec![0.0; genes.len()];
            for (index, output) in output.chunks_mut(table.row_count).enumerate() {
                let (counts, column) =
                    (table.get_column(genes[index]), values.col_as_slice_mut(index));
                for ((&sample, log_size), value) in
                    table.samples.iter().zip(&*log_sizes[index]).zip(column)
                {
                    let log_count = (counts[sample] + 0.5).log2();
                    log_count_sums[index] += log_count;
                    *value = log_count - log_size;
                    output[sample] = *value;
                }
            }
            let scores = multiply(basis.transpose(), values.as_ref());
            let smooth_gene = |index: usize| {
                let (values, scores) = (values.col_as_slice(index), scores.col_as_slice(index));
                let (coefficients, sd) = fit_best_candidate(&candidates, values, scores);
                let counts = table.get_column(genes[index]);
                let has_reads = table.samples.iter().any(|&sample| counts[sample] > 0.0);
                SmoothedGene {
                    coefficients,
                    residual_sd: if has_reads { sd } else { 0.0 },
                    mean_log_count: log_count_sums[index] / sample_count,
                }
            };
            (0..genes.len()).map(smooth_gene).collect::<Vec<_>>()
        })?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// Writes the precision weights to the selected rows of `weights`. It and `coefficients`, from
    /// [`Self::smooth_genes`], have a column for each selected gene.
    pub fn compute_weights(
        &self,
        coefficients: &[f64],
        trend: &VarianceTrend,
        weights: &mut [f64],
        progress: ProgressHandle,
    ) -> Result<(), Cancelled> {
        let Self { table, .. } = self;
        let basis = self.get_basis();
        let coefficients =
            MatRef::from_column_major_slice(coefficients, basis.ncols(), table.genes.len());
        self.map_batches(weights, progress, |start, genes, log_sizes, output| {
            let fitted = multiply(basis, coefficients.subcols(start, genes.len()));
            for (index, output) in output.chunks_mut(table.row_count).enumerate() {
                for ((&sample, log_size), value) in
                    table.samples.iter().zip(&*log_sizes[index]).zip(fitted.col_as_slice(index))
                {
                    output[sample] = trend.compute_weight(value + log_size);
                }
            }
        })?;
        Ok(())
    }

    fn get_basis(&self) -> MatRef<'_, f64> {
        let sample_count = self.table.samples.len();
        MatRef::from_column_major_slice(self.basis, sample_count, self.basis.len() / sample_count)
    }

    /// `compute` of each batch of selected genes: the index of its first gene in the selection, its
    /// genes, each gene's `log2((R + 1) / 1e6)` in the selected samples, and its part of `output`.
    fn map_batches<R: Send>(
        &self,
        output: &mut [f64],
        progress: ProgressHandle,
        compute: impl Fn(usize, &[usize], &[Cow<[f64]>], &mut [f64]) -> R + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let Self { table, library_sizes, .. } = self;
        let compute_log_sizes = |gene: usize| -> Vec<_> {
            let sizes = &library_sizes[gene * table.row_count..];
            table.samples.iter().map(|&sample| ((sizes[sample] + 1.0) / 1e6).log2()).collect()
        };
        let shared = (library_sizes.len() == table.row_count).then(|| compute_log_sizes(0));
        let get_log_sizes = |&gene: &usize| {
            shared.as_deref().map_or_else(|| compute_log_sizes(gene).into(), Cow::Borrowed)
        };
        let batches = table.genes.par_chunks(BATCH_SIZE);
        let part = progress.split_evenly(batches.len());
        (batches.zip(output.par_chunks_mut(BATCH_SIZE * table.row_count)).enumerate())
            .map(|(index, (genes, output))| {
                let log_sizes: Vec<_> = genes.iter().map(get_log_sizes).collect();
                let result = compute(index * BATCH_SIZE, genes, &log_sizes, output);
                part.report_done().map(|()| result)
            })
            .collect()
    }
}
