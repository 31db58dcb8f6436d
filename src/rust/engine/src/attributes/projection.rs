//! Reduces templates and samples from genes to the templates' leading principal components.
//!
//! A template is the predicted transcriptome at one time of day, age and genotype. All genes are
//! centred on the mean template, and divided by their noise standard deviation.

use std::f64::consts::GOLDEN_RATIO;

use faer::{Col, Mat, MatRef, Side};

use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct ProjectionSettings {
        /// Further columns in the subspace iteration, which make the last components accurate.
        oversampling: usize = 8,
        /// Steps of the subspace iteration. The templates' spectrum falls quickly.
        subspace_iteration_count: usize = 2,
        /// A component with less variance over the templates, in units of the noise, is dropped.
        min_component_variance: f64 = 1e-6,
        /// With fewer genes, a sample's normalisation cannot be told from its signal.
        min_normalised_genes: usize = 100,
        /// With fewer samples, the mean residual of a gene is no estimate of its batch offset.
        min_batch_samples: usize = 10,
        /// Huber's threshold, in units of the sample's root mean square residual.
        huber_threshold: f64 = 1.345,
        /// Steps of the robust regression, which also imputes the missing values.
        regression_iteration_count: usize = 6,
        /// The weight, in genes, of the training's noise level in that of a sample.
        noise_prior_df: f64 = 10.0,
        /// The proportion of the genes, the least noisy, whose residuals measure a library's
        /// quality. In the others, the noise of counting hides damage.
        quality_gene_proportion: f64 = 0.1,
        /// The least number of those genes.
        min_quality_genes: usize = 100,
    }
}

pub struct Projection {
    /// Templates x components.
    pub templates: Mat<f64>,
    /// Samples x components.
    pub scores: Mat<f64>,
    /// Samples x components: the variance of a score if genes are independent.
    pub score_variances: Mat<f64>,
    /// Each sample's residual variance in the least noisy genes, relative to the training's. NaN
    /// if it has no value for them.
    pub noise_variances: Vec<f64>,
    /// The variance of the genes' batch offsets, or 0 with too few samples.
    pub offset_variance: f64,
}

impl Projection {
    /// `templates` and `expression` have a column for each of `gene_sds`. NaN in `expression` is a
    /// missing value.
    pub fn new(
        templates: MatRef<f64>,
        expression: MatRef<f64>,
        gene_sds: &[f64],
        max_component_count: usize,
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let means: Vec<_> = templates.col_iter().map(|c| c.sum() / c.nrows() as f64).collect();
        let standardise = |values: MatRef<f64>| {
            let get_value = |i, gene: usize| (values[(i, gene)] - means[gene]) / gene_sds[gene];
            Mat::from_fn(values.nrows(), values.ncols(), get_value)
        };
        let nuisance = build_nuisance_basis(&means, gene_sds);
        let mut templates = standardise(templates);
        templates -= (&templates * &nuisance) * nuisance.transpose();
        let components = find_principal_components(templates.as_ref(), max_component_count);
        progress.subdivide(0.5).report_done()?;

        let expression = standardise(expression);
        let basis = faer::concat![[components, nuisance]];
        let fit = RobustFit::new(expression.as_ref(), basis.as_ref());
        progress.subdivide(0.5).report_done()?;

        // The imputation of a missing gene can be wrong by as much as the gene varies.
        let gene_variances: Vec<_> = compute_mean_squares(templates.as_ref());
        let missing_variances = Mat::from_fn(expression.nrows(), means.len(), |i, gene| {
            if expression[(i, gene)].is_nan() { 1.0 + gene_variances[gene] } else { 0.0 }
        });
        let squared_loadings =
            Mat::from_fn(means.len(), components.ncols(), |gene, j| components[(gene, j)].powi(2));
        let mut score_variances = missing_variances * squared_loadings;
        for (row, noise_variance) in score_variances.row_iter_mut().zip(&fit.noise_variances) {
            row.iter_mut().for_each(|variance| *variance += noise_variance);
        }
        let residuals = fit.compute_residuals(expression.as_ref(), basis.as_ref());
        let quality_genes = select_quality_genes(gene_sds).into_iter();
        Ok(Self {
            templates: &templates * &components,
            scores: fit.coefficients.subcols(0, components.ncols()).to_owned(),
            score_variances,
            noise_variances: estimate_noise_variances(&residuals, basis.as_ref(), quality_genes),
            offset_variance: fit.offsets.squared_norm_l2() / means.len() as f64,
        })
    }
}

fn select_quality_genes(gene_sds: &[f64]) -> Vec<usize> {
    let mut genes: Vec<_> = (0..gene_sds.len()).collect();
    genes.sort_by(|&a, &b| gene_sds[a].total_cmp(&gene_sds[b]));
    let count = (SETTINGS.quality_gene_proportion * genes.len() as f64) as usize;
    genes.truncate(count.max(SETTINGS.min_quality_genes));
    genes
}

/// The mean square of each column.
pub fn compute_mean_squares(values: MatRef<f64>) -> Vec<f64> {
    values.col_iter().map(|column| column.squared_norm_l2() / column.nrows() as f64).collect()
}

/// An orthonormal basis of the changes that library preparation makes to a whole sample: a shift,
/// a shift in proportion to each gene's noise, and a shift in proportion to its mean.
fn build_nuisance_basis(means: &[f64], gene_sds: &[f64]) -> Mat<f64> {
    if means.len() < SETTINGS.min_normalised_genes {
        return Mat::zeros(means.len(), 0);
    }
    let get_value = |gene: usize, j: usize| [1.0, gene_sds[gene], means[gene]][j] / gene_sds[gene];
    Mat::from_fn(means.len(), 3, get_value).qr().compute_thin_Q()
}

/// Genes x components: the leading right singular vectors of `templates`, by subspace iteration.
fn find_principal_components(templates: MatRef<f64>, max_count: usize) -> Mat<f64> {
    let (template_count, gene_count) = templates.shape();
    let width = (max_count + SETTINGS.oversampling).min(gene_count).min(template_count);
    // A low-discrepancy sequence of templates is a start that needs no random numbers.
    let get_start_row = |j| ((j as f64 * GOLDEN_RATIO).fract() * template_count as f64) as usize;
    let start = Mat::from_fn(gene_count, width, |gene, j| templates[(get_start_row(j), gene)]);
    let mut basis = start.qr().compute_thin_Q();
    for _ in 0..SETTINGS.subspace_iteration_count {
        basis = (templates.transpose() * (templates * &basis)).qr().compute_thin_Q();
    }
    let scores = templates * &basis;
    let eigen = (scores.transpose() * &scores).self_adjoint_eigen(Side::Lower);
    let eigen = eigen.expect("`templates` is finite");
    let min_eigenvalue = SETTINGS.min_component_variance * template_count as f64;
    let count = (0..width).filter(|&j| eigen.S()[j] > min_eigenvalue).count().min(max_count);
    basis * eigen.U().reverse_cols().subcols(0, count)
}

/// Huber's regression of each sample on an orthonormal basis, with an offset for each gene.
struct RobustFit {
    /// Samples x basis columns.
    coefficients: Mat<f64>,
    noise_variances: Vec<f64>,
    /// For each gene. They are orthogonal to the basis.
    offsets: Col<f64>,
}

impl RobustFit {
    /// By the method of modified residuals, which needs no factorisation for each sample.
    fn new(expression: MatRef<f64>, basis: MatRef<f64>) -> Self {
        let (sample_count, gene_count) = expression.shape();
        let mut fit = Self {
            coefficients: Mat::zeros(sample_count, basis.ncols()),
            noise_variances: vec![f64::INFINITY; sample_count],
            offsets: Col::zeros(gene_count),
        };
        let mut residuals = fit.compute_residuals(expression, basis);
        for _ in 0..SETTINGS.regression_iteration_count {
            let to_bound = |variance: &f64| SETTINGS.huber_threshold * variance.sqrt();
            let bounds: Vec<_> = fit.noise_variances.iter().map(to_bound).collect();
            for gene in 0..gene_count {
                for (value, &bound) in residuals.col_as_slice_mut(gene).iter_mut().zip(&bounds) {
                    *value = if value.is_nan() { 0.0 } else { value.max(-bound).min(bound) };
                }
            }
            fit.coefficients += &residuals * basis;
            if sample_count >= SETTINGS.min_batch_samples {
                let means =
                    residuals.transpose() * Col::full(sample_count, 1.0 / sample_count as f64);
                fit.offsets += &means - basis * (basis.transpose() * &means);
            }
            residuals = fit.compute_residuals(expression, basis);
            fit.noise_variances = estimate_noise_variances(&residuals, basis, 0..gene_count);
        }
        fit
    }

    fn compute_residuals(&self, expression: MatRef<f64>, basis: MatRef<f64>) -> Mat<f64> {
        let mut residuals = expression - &self.coefficients * basis.transpose();
        for (gene, offset) in self.offsets.iter().enumerate() {
            residuals.col_as_slice_mut(gene).iter_mut().for_each(|value| *value -= offset);
        }
        residuals
    }
}

/// For each row of `residuals` from a regression on `basis`, over `genes`, and shrunk towards 1.
/// NaN for a row whose `genes` are all NaN.
fn estimate_noise_variances(
    residuals: &Mat<f64>,
    basis: MatRef<f64>,
    genes: impl Iterator<Item = usize>,
) -> Vec<f64> {
    let prior_df = SETTINGS.noise_prior_df;
    let mut totals = vec![None; residuals.nrows()];
    for gene in genes {
        let residual_df = 1.0 - basis.row(gene).squared_norm_l2();
        for (total, value) in totals.iter_mut().zip(residuals.col_as_slice(gene)) {
            if !value.is_nan() {
                let (sum, df) = total.get_or_insert((prior_df, prior_df));
                *sum += value * value;
                *df += residual_df;
            }
        }
    }
    totals.into_iter().map(|total| total.map_or(f64::NAN, |(sum, df)| sum / df)).collect()
}

#[cfg(test)]
mod tests;
