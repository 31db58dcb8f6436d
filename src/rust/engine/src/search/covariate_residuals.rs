//! A gene's residuals on the covariates, and the partial R² of a weather basis on them.

use std::sync::OnceLock;

use pulp::Simd;

use super::collapsed_design::{CollapsedDesign, ColumnPair};
use super::context::SearchContext;
use super::weather_basis::WeatherBasis;
use crate::numeric::gram::{Cholesky, Gram};
use crate::numeric::simd::{
    AlignedF32x16, F32x16, SimdFloat, as_flattened, as_flattened_mut, dot_each,
};
use crate::numeric::vector::weighted_dot;
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::settings::define_settings;

define_settings! {
    /// All are on a gene's standardised scale, where the weights average 1.
    struct ResidualSettings {
        /// A unit basis vector with a lower weighted squared norm lies in samples of almost no
        /// weight, and is ignored.
        min_weighted_squared_norm: f32 = 0.01,
        /// A smaller RSS is rounding error, which no response should be fitted to.
        min_rss: f64 = 1e-20,
        /// A floor on a weight before it is inverted, which keeps the upper bound finite.
        min_inverted_weight: f32 = 1e-4,
    }
}

/// A gene that is ready for the search.
pub struct PreparedGene {
    pub gene: StandardisedGene,
    residuals: OnceLock<CovariateResiduals>,
}

impl PreparedGene {
    pub fn new(gene: StandardisedGene) -> Self {
        Self { gene, residuals: OnceLock::new() }
    }

    /// They are computed on first use, since most real genes are never searched.
    pub fn get_residuals(&self, context: &SearchContext) -> &CovariateResiduals {
        self.residuals.get_or_init(|| {
            let no_weather = WeatherColumns::default();
            let problem = LeastSquaresProblem::new(context.design(), &self.gene, &no_weather);
            CovariateResiduals::from_covariates(
                &context.collapsed_design,
                &problem,
                &problem.full_model,
            )
        })
    }
}

pub struct CovariateResiduals {
    /// The collapsed residuals times the weights, scaled to a weighted RSS of 1.
    pub values: Vec<AlignedF32x16>,
    /// The residuals' weighted mean square before that scaling.
    pub variance: f64,
    /// `None` if all weights are equal.
    pub weight_correction: Option<WeightCorrection>,
}

/// A weather basis is orthonormal under equal weights. This corrects it for a gene's weights.
pub struct WeightCorrection {
    weights: Vec<AlignedF32x16>,
    /// The tighter of the two bounds for these weights.
    pub upper_bound: UpperBound,
    /// The diagonal matrix `M` of that bound.
    pub bound_diagonal: Vec<AlignedF32x16>,
    /// The covariates, orthonormalised under the weights and then multiplied by them.
    weighted_covariate_basis: Vec<ColumnPair>,
}

/// An upper bound on the partial R² of a basis `Q` on residuals `v`. It needs no product with the
/// covariates, so it can be computed for many genes by one matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpperBound {
    /// `v'Q (Q'MQ) Q'v` with `M = W^-1`, by Cauchy-Schwarz. It is loose if a weight is near 0.
    InverseWeights,
    /// `v'Q (Q'MQ)^-1 Q'v`, where `M` is `W` less the most that the covariates can explain.
    DeflatedWeights,
}

impl CovariateResiduals {
    /// The residuals on `covariates`, which have the terms that `design` includes.
    pub fn from_covariates(
        design: &CollapsedDesign,
        problem: &LeastSquaresProblem,
        covariates: &Cholesky,
    ) -> Self {
        let gene = problem.gene;
        let residuals = problem.compute_residuals(&problem.solve_coefficients(covariates));
        let rss = weighted_dot(&residuals, &residuals, &gene.weights);
        let scale = if rss > SETTINGS.min_rss { rss.sqrt().recip() } else { 0.0 };
        Self {
            values: design.collapse_replicates(|i| residuals[i] * gene.weights[i] * scale),
            variance: rss.max(SETTINGS.min_rss) / gene.sample_count as f64,
            weight_correction: (gene.is_weighted())
                .then(|| WeightCorrection::new(design, problem, covariates)),
        }
    }

    /// `None` for equal weights, where the partial R² itself costs no more than a bound.
    pub fn upper_bound(&self) -> Option<UpperBound> {
        self.weight_correction.as_ref().map(|correction| correction.upper_bound)
    }

    /// The proportion of the weighted RSS that the weather columns explain.
    #[inline(always)]
    pub fn partial_r_squared<S: Simd>(&self, simd: S, basis: WeatherBasis) -> f32 {
        let [x, y] = dot_each(simd, [basis.first, basis.second], &self.values);
        let Some(correction) = &self.weight_correction else { return x * x + y * y };
        let [xx, xy, yy] = correction.compute_gram(simd, basis);
        if xx < SETTINGS.min_weighted_squared_norm {
            return 0.0;
        }
        let (y, yy) = (y - x * xy / xx, yy - xy * xy / xx);
        x * x / xx + if yy < SETTINGS.min_weighted_squared_norm { 0.0 } else { y * y / yy }
    }
}

impl UpperBound {
    /// Positive in the lanes where the bound exceeds `threshold`, given `Q'v` and `Q'MQ`.
    #[inline(always)]
    pub fn compute_margin<V: SimdFloat>(
        self,
        [x, y]: [V; 2],
        [xx, xy, yy]: [V; 3],
        threshold: V,
    ) -> V {
        match self {
            Self::InverseWeights => x.mul_add(x.mul_add(xx, (y + y) * xy), y * y * yy) - threshold,
            Self::DeflatedWeights => {
                // The bound is at most `threshold` if this 2 x 2 matrix is negative semidefinite.
                let a = x * x - threshold * xx;
                let b = x * y - threshold * xy;
                let d = y * y - threshold * yy;
                a.max(d).max(b * b - a * d)
            }
        }
    }
}

impl WeightCorrection {
    fn new(design: &CollapsedDesign, problem: &LeastSquaresProblem, covariates: &Cholesky) -> Self {
        let weights = &problem.gene.weights;
        let basis = covariates.orthonormalise_columns(&problem.columns);
        // `Q` is orthogonal to the covariate basis `B`, so `B'WQ = B'(W - 1)Q`. By Cauchy-Schwarz
        // its square is at most `Q'|W - 1|Q` times the largest eigenvalue of `B'|W - 1|B`.
        let weight_deviations: Vec<_> = weights.iter().map(|weight| (weight - 1.0).abs()).collect();
        let max_eigenvalue = Gram::from_columns(&basis, &weight_deviations).bound_max_eigenvalue();
        let deflated =
            design.average_replicates(|i| weights[i] - max_eigenvalue * weight_deviations[i]);
        let row_weights = design.average_replicates(|i| weights[i]);
        let mut inverse = row_weights.clone();
        for weight in &mut as_flattened_mut(&mut inverse)[..design.row_count()] {
            *weight = weight.max(SETTINGS.min_inverted_weight).recip();
        }
        let mean = |diagonal: &[AlignedF32x16]| {
            as_flattened(diagonal).iter().sum::<f32>() / design.row_count() as f32
        };
        let (upper_bound, bound_diagonal) = if mean(&inverse) * mean(&deflated) > 1.0 {
            (UpperBound::DeflatedWeights, deflated)
        } else {
            (UpperBound::InverseWeights, inverse)
        };
        let weighted_covariate_basis = design.collapse_in_pairs(&basis, |i| weights[i]);
        Self { weights: row_weights, upper_bound, bound_diagonal, weighted_covariate_basis }
    }

    /// The weighted Gram matrix of `basis`, after the covariates are projected out.
    #[inline(always)]
    fn compute_gram<S: Simd>(&self, simd: S, basis: WeatherBasis) -> [f32; 3] {
        let zero = F32x16::splat(simd, 0.0);
        let (mut xx, mut xy, mut yy) = (zero, zero, zero);
        for ((x, y), weight) in basis.first.iter().zip(basis.second).zip(&self.weights) {
            let (x, y) = (F32x16::load(simd, x), F32x16::load(simd, y));
            let weight = F32x16::load(simd, weight);
            xx = (x * weight).mul_add(x, xx);
            xy = (x * weight).mul_add(y, xy);
            yy = (y * weight).mul_add(y, yy);
        }
        let (mut xx, mut xy, mut yy) = (xx.reduce_sum(), xy.reduce_sum(), yy.reduce_sum());
        for pair in &self.weighted_covariate_basis {
            for [x, y] in basis.multiply_pair(simd, pair) {
                (xx, xy, yy) = (xx - x * x, xy - x * y, yy - y * y);
            }
        }
        [xx, xy, yy]
    }
}

#[cfg(test)]
mod tests;
