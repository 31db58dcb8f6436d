//! The prior of the surface, estimated from many genes at once (empirical Bayes).
//!
//! Each gene, standardised, is a draw from one Gaussian process. REML estimates a variance for each
//! block of coefficients and for the effect of a time point, by the iteration of Fellner and
//! Schall. One factorisation serves all genes. A last step moves the covariance of the coefficients
//! towards that among the genes, so that a pattern which co-expressed genes share is shrunk less.

use std::ops::Range;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Col, Mat, Par, Side};

use super::basis::SurfaceBasis;
use super::whitening::SampleWhitener;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::settings::define_settings;

define_settings! {
    /// Variances are relative to that of an error of weight 1.
    struct PriorSettings {
        /// The iteration is slow only where the data say little, and predictions hardly depend on that.
        iterations: usize = 15,
        /// The multiplier of each block's typical variance at the start.
        initial_block_variance: f64 = 0.02,
        /// The start of the variance of time points, and the centre of its hyperprior.
        typical_time_point_variance: f64 = 0.2,
        /// The weight, in degrees of freedom, of the hyperprior that draws the blocks' multipliers
        /// to their geometric mean. It is that of some tens of genes, because real genes
        /// share their noise: a few of them overfit.
        block_prior_df: f64 = 150.0,
        /// That of the hyperprior of that variance.
        time_point_prior_df: f64 = 0.5,
        /// The multiplier of an offset, which is hardly shrunk.
        offset_variance: f64 = 1e3,
        /// The range of the other variances. The upper end keeps the factorisation stable.
        variance_bounds: [f64; 2] = [1e-7, 1e3],
        /// For each sample, on the standardised scale. It bounds the likelihood of an exact fit.
        min_error_variance: f64 = 1e-5,
        /// The greatest weight of the covariance among the genes. Genes share their noise too, and
        /// held-out rounds of real samples gain nothing beyond a half.
        max_coexpression_weight: f64 = 0.5,
        /// The number of genes at which the weight is half of that.
        half_coexpression_gene_count: f64 = 100.0,
        /// A component with a lower ratio of signal to noise, over all samples, is left out.
        min_component_information: f64 = 0.01,
        /// Components besides the offsets. The cost of a gene grows with their square.
        max_components: usize = 112,
    }
}

/// The covariance of a gene's coefficients and of its noise, up to a scale for each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SurfacePrior {
    /// Of the features' windows, in minutes.
    pub window_periods: Vec<f64>,
    /// Column-major: the surface's coefficients x independent standard effects.
    pub loadings: Vec<f64>,
    /// The number of leading effects that are offsets.
    pub offset_count: usize,
    pub time_point_variance: f64,
}

/// The genes and the blocks that are pooled.
struct Pool<'a> {
    design: &'a Design,
    /// The mean weight of each sample.
    weights: Vec<f64>,
    /// Genes x samples. A missing value is the gene's mean.
    outcomes: Mat<f64>,
    /// The surface's coefficients x the effects of all blocks, the offsets first.
    loadings: Mat<f64>,
    /// Effects x samples.
    rows: Mat<f64>,
    offset_count: usize,
    /// The effects of each block but the offsets.
    block_ranges: Vec<Range<usize>>,
}

struct Variances {
    blocks: Vec<f64>,
    time_point: f64,
}

/// The effects, in units of their prior standard deviations, given all genes.
struct Posterior<'a> {
    whitener: SampleWhitener<'a>,
    prior_sds: Col<f64>,
    /// Whitened: effects x samples.
    rows: Mat<f64>,
    /// The posterior covariance, relative to the error variance, is its transpose times itself.
    inverse_factor: Mat<f64>,
    /// The posterior means over the errors' standard deviation: effects x genes.
    means: Mat<f64>,
    /// Whitened, and on the same scale: genes x samples.
    residuals: Mat<f64>,
}

impl SurfacePrior {
    /// Without any of `genes`, it is the hyperprior's centre.
    pub(crate) fn estimate(
        basis: &SurfaceBasis,
        genes: &[StandardisedGene],
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let pool = Pool::new(basis, genes);
        let variances = Variances {
            blocks: vec![SETTINGS.initial_block_variance; pool.block_ranges.len()],
            time_point: SETTINGS.typical_time_point_variance,
        };
        let posterior = pool.compute_posterior(&variances).expect("the start is well conditioned");
        let mut state = (variances, posterior);
        for _ in 0..SETTINGS.iterations {
            progress.split_evenly(SETTINGS.iterations).report_done()?;
            let variances = pool.update_variances(&state.0, &state.1);
            let Some(posterior) = pool.compute_posterior(&variances) else { break };
            state = (variances, posterior);
        }
        let loadings = pool.compute_loadings(&state.1);
        let windows = basis.feature_spec.windows.iter().filter(|window| window.factor == 0);
        Ok(Self {
            window_periods: windows.map(|window| window.period).collect(),
            loadings: loadings.col_iter().flat_map(|column| column.iter().copied()).collect(),
            offset_count: pool.offset_count,
            time_point_variance: state.0.time_point,
        })
    }
}

impl<'a> Pool<'a> {
    fn new(basis: &SurfaceBasis<'a>, genes: &[StandardisedGene]) -> Self {
        let mut blocks = basis.list_blocks();
        blocks.sort_by_key(|block| !block.is_offset);
        let mut loadings = Mat::zeros(basis.coefficient_count(), 0);
        let mut block_ranges = Vec::new();
        for block in &blocks {
            let range = loadings.ncols()..loadings.ncols() + block.loadings.ncols();
            loadings.resize_with(basis.coefficient_count(), range.end, |i, j| {
                block.loadings[(i, j - range.start)]
            });
            block_ranges.extend((!block.is_offset).then_some(range));
        }
        let rows = basis.evaluate(loadings.as_ref());
        let average_weight = |i: usize| match genes.len() {
            0 => 1.0,
            count => genes.iter().map(|gene| gene.weights[i]).sum::<f64>() / count as f64,
        };
        Self {
            design: &basis.context.design,
            weights: (0..rows.ncols()).map(average_weight).collect(),
            outcomes: Mat::from_fn(genes.len(), rows.ncols(), |gene, i| genes[gene].values[i]),
            offset_count: block_ranges.first().map_or(rows.nrows(), |range| range.start),
            loadings,
            rows,
            block_ranges,
        }
    }

    /// `None` if rounding errors make the equations indefinite.
    fn compute_posterior(&self, variances: &Variances) -> Option<Posterior<'a>> {
        let effect_count = self.rows.nrows();
        let mut prior_sds = Col::full(effect_count, SETTINGS.offset_variance.sqrt());
        for (range, variance) in self.block_ranges.iter().zip(&variances.blocks) {
            prior_sds.get_mut(range.clone()).fill(variance.sqrt());
        }
        let whitener = SampleWhitener::new(self.design, &self.weights, variances.time_point);
        let rows = whitener.whiten(prior_sds.as_diagonal() * &self.rows);
        let outcomes = whitener.whiten(self.outcomes.clone());
        let precision = &rows * rows.transpose() + Mat::<f64>::identity(effect_count, effect_count);
        let mut inverse_factor = Mat::zeros(effect_count, effect_count);
        let cholesky = precision.llt(Side::Lower).ok()?;
        invert_lower_triangular(inverse_factor.as_mut(), cholesky.L(), Par::Seq);
        let means = inverse_factor.transpose() * (&inverse_factor * (&rows * outcomes.transpose()));
        let residuals = outcomes - means.transpose() * &rows;

        let sample_count = self.weights.iter().filter(|&&weight| weight > 0.0).count();
        let df = means.ncols() * sample_count.saturating_sub(self.offset_count);
        let rss = residuals.squared_norm_l2() + means.squared_norm_l2();
        let error_sd = (rss / df.max(1) as f64).max(SETTINGS.min_error_variance).sqrt();
        let (means, residuals) = (means / error_sd, residuals / error_sd);
        Some(Posterior { whitener, prior_sds, rows, inverse_factor, means, residuals })
    }

    /// At the optimum, each part's squared norm in units of its variance equals its df.
    fn update_variances(&self, variances: &Variances, posterior: &Posterior) -> Variances {
        let Posterior { whitener, rows, inverse_factor, means, residuals, .. } = posterior;
        let [min_variance, max_variance] = SETTINGS.variance_bounds;
        let update = |variance: f64, squared_norm: f64, df: f64, centre: f64, prior_df: f64| {
            let total_df = means.ncols() as f64 * df.max(0.0) + prior_df;
            let estimate = (variance * squared_norm + prior_df * centre) / total_df;
            estimate.clamp(min_variance, max_variance)
        };

        let log_sum: f64 = variances.blocks.iter().map(|variance| variance.ln()).sum();
        let centre = (log_sum / variances.blocks.len() as f64).exp();
        let update_block = |(range, &variance): (&Range<usize>, &f64)| {
            let squared_norm = means.get(range.clone(), ..).squared_norm_l2();
            let df = range.len() as f64 - inverse_factor.get(.., range.clone()).squared_norm_l2();
            update(variance, squared_norm, df, centre, SETTINGS.block_prior_df)
        };
        let blocks = self.block_ranges.iter().zip(&variances.blocks).map(update_block).collect();

        let [explained, unexplained] = [
            inverse_factor * whitener.project_on_time_points(rows),
            whitener.project_on_time_points(residuals),
        ];
        let (mut squared_norm, mut df) = (0.0, 0.0);
        for (time, [_, error_proportion]) in whitener.time_points.iter().enumerate() {
            squared_norm += (1.0 - error_proportion) * unexplained.col(time).squared_norm_l2();
            df += (1.0 - error_proportion) * (1.0 - explained.col(time).squared_norm_l2());
        }
        let PriorSettings { typical_time_point_variance: centre, time_point_prior_df, .. } =
            SETTINGS;
        let time_point =
            update(variances.time_point, squared_norm, df, centre, time_point_prior_df);
        Variances { blocks, time_point }
    }

    /// The offsets, and then the best determined directions of the other effects.
    fn compute_loadings(&self, posterior: &Posterior) -> Mat<f64> {
        let Posterior { prior_sds, rows, inverse_factor, means, .. } = posterior;
        let shrunk = self.offset_count..rows.nrows();
        let (factor, means) =
            (inverse_factor.get(.., shrunk.clone()), means.get(shrunk.clone(), ..));
        let gene_count = means.ncols() as f64;
        let weight = SETTINGS.max_coexpression_weight * gene_count
            / (gene_count + SETTINGS.half_coexpression_gene_count);
        let second_moments =
            factor.transpose() * factor + means * means.transpose() / gene_count.max(1.0);
        let covariance = Mat::<f64>::identity(shrunk.len(), shrunk.len()) * (1.0 - weight)
            + second_moments * weight;
        let root = covariance.llt(Side::Lower).expect("it is at least half of the identity");

        let rows = root.L().transpose() * rows.get(shrunk.clone(), ..);
        let eigen = (&rows * rows.transpose()).self_adjoint_eigen(Side::Lower);
        let eigen = eigen.expect("the rows are finite");
        let values = eigen.S().column_vector().iter().rev().take(SETTINGS.max_components);
        let count = values.filter(|&&value| value > SETTINGS.min_component_information).count();
        let mut rotation = Mat::identity(prior_sds.nrows(), self.offset_count + count);
        let directions = root.L() * eigen.U().reverse_cols().subcols(0, count);
        rotation.get_mut(shrunk, self.offset_count..).copy_from(directions);
        &self.loadings * (prior_sds.as_diagonal() * rotation)
    }
}

#[cfg(test)]
mod tests;
