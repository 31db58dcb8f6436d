//! One gene's surface: a ridge regression on the effects of the prior, by generalised least squares.

use std::ops::Range;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Col, ColRef, Mat, MatRef, Par};

use super::basis::SurfaceBasis;
use super::prior::SurfacePrior;
use super::whitening::SampleWhitener;
use crate::model::feature_spec::FeatureSpec;
use crate::numeric::cholesky::factorise_in_place;
use crate::numeric::vector::weighted_dot;
use crate::regression::context::RegressionContext;
use crate::regression::design::Design;
use crate::regression::folds::Folds;
use crate::regression::gene::StandardisedGene;
use crate::settings::define_settings;

define_settings! {
    /// A gene multiplies the prior's variances by a scale, which cross-validation chooses.
    struct SurfaceFitSettings {
        /// Between successive log scales. The error is flat near its minimum.
        log_scale_step: f64 = 1.0,
        /// Of the normal hyperprior of the log scale, which also ends the search.
        log_scale_sd: f64 = 1.0,
        /// Folds with data. With fewer, cross-validation cannot estimate the surface's error.
        min_folds: usize = 3,
    }
}

/// The state that the surfaces of all genes have in common.
pub struct SurfaceRegression {
    pub feature_spec: FeatureSpec,
    feature_count: usize,
    /// The surface's coefficients x the effects.
    loadings: Mat<f64>,
    /// Effects x samples.
    rows: Mat<f64>,
    /// For each factor, the change in `rows` when only that factor leaves its mean.
    factor_rows: Vec<Mat<f64>>,
    offset_count: usize,
    time_point_variance: f64,
}

pub struct SurfaceFit {
    pub feature_coefficients: Vec<f64>,
    pub shape_coefficients: Vec<f64>,
    pub residuals: Vec<f64>,
    /// Each sample's residual under the fit without its fold.
    pub cv_residuals: Vec<f64>,
    /// For each factor, its contribution to each sample with the other factors at their means.
    pub factor_effects: Vec<Vec<f64>>,
}

/// The cross-validation of one scale.
struct Trial {
    log_scale: f64,
    criterion: f64,
    residuals: Vec<f64>,
}

impl SurfaceRegression {
    pub fn new(context: &RegressionContext, prior: &SurfacePrior) -> Self {
        let basis = SurfaceBasis::new(context, &prior.window_periods);
        let size = basis.coefficient_count();
        let loadings =
            MatRef::from_column_major_slice(&prior.loadings, size, prior.loadings.len() / size);
        let factors = 0..basis.feature_spec.factor_count();
        Self {
            feature_count: basis.feature_count(),
            loadings: loadings.to_owned(),
            rows: basis.evaluate(loadings),
            factor_rows: factors.map(|f| basis.evaluate_factor_effect(loadings, f)).collect(),
            offset_count: prior.offset_count,
            time_point_variance: prior.time_point_variance,
            feature_spec: basis.feature_spec,
        }
    }

    /// `None` if too few `folds` have a positive weight, or if the equations are singular.
    pub fn fit(
        &self,
        design: &Design,
        folds: &Folds,
        gene: &StandardisedGene,
    ) -> Option<SurfaceFit> {
        let StandardisedGene { values, weights, .. } = gene;
        let is_observed = |fold: &&[usize]| fold.iter().any(|&i| weights[i] > 0.0);
        if folds.iter().filter(is_observed).count() < SETTINGS.min_folds {
            return None;
        }
        let (effect_count, size) = (self.rows.nrows(), self.rows.nrows() + 1);
        let mut rows = Mat::zeros(size, values.len());
        rows.subrows_mut(0, effect_count).copy_from(&self.rows);
        rows.row_mut(effect_count).copy_from(faer::RowRef::from_slice(values));
        let rows = SampleWhitener::new(design, weights, self.time_point_variance).whiten(rows);
        let compute_gram = |fold: &[usize]| {
            let mut gram = Mat::zeros(size, size);
            for run in list_runs(fold) {
                let (lower, dense) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                let run = rows.get(.., run);
                matmul(
                    &mut gram,
                    lower,
                    Accum::Add,
                    run,
                    dense,
                    run.transpose(),
                    dense,
                    1.0,
                    Par::Seq,
                );
            }
            gram
        };
        let fold_grams: Vec<_> = folds.iter().map(compute_gram).collect();
        let mut gram = Mat::zeros(size, size);
        fold_grams.iter().for_each(|fold_gram| gram += fold_gram);
        let sample_count = gene.sample_count as f64;
        let cross_validate = |log_scale: f64| {
            let mut residuals = values.to_vec();
            for (fold, fold_gram) in folds.iter().zip(&fold_grams) {
                let effects = self.solve(&gram - fold_gram, log_scale)?;
                for run in list_runs(fold) {
                    let fitted = self.rows.get(.., run.clone()).transpose() * &effects;
                    residuals[run].iter_mut().zip(fitted.iter()).for_each(|(slot, x)| *slot -= x);
                }
            }
            let rss = weighted_dot(&residuals, &residuals, weights).max(f64::EPSILON);
            let penalty = (log_scale / SETTINGS.log_scale_sd).powi(2);
            Some(Trial { log_scale, criterion: sample_count * rss.ln() + penalty, residuals })
        };
        let mut best = cross_validate(0.0)?;
        for step in [-SETTINGS.log_scale_step, SETTINGS.log_scale_step] {
            while best.log_scale * step >= 0.0
                && let Some(trial) = cross_validate(best.log_scale + step)
                && trial.criterion < best.criterion
            {
                best = trial;
            }
        }
        let effects = self.solve(gram, best.log_scale)?;
        let to_vec = |column: Col<f64>| Vec::from_iter(column.iter().copied());
        let mut coefficients = to_vec(&self.loadings * &effects);
        let evaluate = |rows: &Mat<f64>| rows.transpose() * &effects;
        Some(SurfaceFit {
            shape_coefficients: coefficients.split_off(self.feature_count),
            feature_coefficients: coefficients,
            residuals: to_vec(ColRef::from_slice(values) - evaluate(&self.rows)),
            cv_residuals: best.residuals,
            factor_effects: self.factor_rows.iter().map(evaluate).map(to_vec).collect(),
        })
    }

    /// The posterior mean of the effects, from the lower triangle of `gram`, with the outcome last.
    fn solve(&self, gram: Mat<f64>, log_scale: f64) -> Option<Col<f64>> {
        let effect_count = self.rows.nrows();
        let mut lower = gram;
        let penalty = (-log_scale).exp();
        // The outcome's pivot is not used, and its penalty keeps it positive.
        for i in 0..=effect_count {
            lower[(i, i)] += if i < self.offset_count { 1.0 } else { penalty };
        }
        factorise_in_place(&mut lower)?;
        let (factor, _, products, _) = lower.split_at(effect_count, effect_count);
        let mut effects = products.row(0).transpose().to_owned();
        factor.transpose().solve_upper_triangular_in_place(effects.as_mat_mut());
        Some(effects)
    }
}

/// The ranges of consecutive samples in a `fold`.
fn list_runs(fold: &[usize]) -> impl Iterator<Item = Range<usize>> {
    fold.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len())
}

#[cfg(test)]
mod tests;
