//! Restricted maximum likelihood (REML), by Fisher scoring with the average information.
//!
//! It minimises the deviance of a [`Factorisation`] plus the penalty of each variance's prior.

use std::ops::Range;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Col, Mat, Par};

use super::data::MixedData;
use super::design::MixedDesign;
use super::factorisation::Factorisation;
use super::kalman::COMPONENT_COUNT;
use super::scoring::{ScoringStep, VarianceScore};
use super::variance_likelihood::VarianceLikelihood;
use super::variances::{self, Variances, get_bounds};
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::gram::Gram;
use crate::numeric::vector::sum_of_squares;
use crate::settings::define_settings;

define_settings! {
    struct RemlSettings {
        /// The deviance tolerance of a fit that only supplies residuals.
        coarse_tolerance: f64 = 5.0,
        /// The deviance tolerance of a fit whose likelihood enters a test.
        fine_tolerance: f64 = 0.3,
        /// Trial steps. Real genes need about three, and copied replicates about ten.
        max_iterations: usize = 40,
    }
}

/// A factorisation with the quantities that variance estimates and score tests need.
pub struct MixedFit {
    pub factorisation: Factorisation,
    pub variances: Variances,
    /// The inverse of the Cholesky factor. Each row orthonormalises a row of the design against
    /// the earlier ones, so the last gives the residuals.
    pub inverse: Mat<f64>,
    /// The orthonormalised rows' whitened means: rows x time points.
    pub innovations: BlockMatrix<f32>,
    /// Times a function of the time point, it gives that function's generalised product with each
    /// orthonormalised row.
    pub projections: BlockMatrix<f32>,
    /// Rows x components: the quadratic forms of those projections in the time process.
    pub(super) forms: BlockMatrix<f32>,
    /// The effective degrees of freedom of each effect.
    pub effect_df: Vec<f64>,
    /// The deviance plus -2 log prior.
    pub objective: f64,
    /// For each positive variance: first of the time process, then of the effects.
    pub(super) scores: Vec<VarianceScore>,
    /// After [`Self::estimate`], the result of the step that was too small to take.
    pub next_variances: Variances,
}

impl MixedFit {
    pub fn new(data: &MixedData, variances: Variances) -> Option<Self> {
        Some(Self::from_factorisation(data, Factorisation::new(data, &variances)?, variances))
    }

    pub fn from_factorisation(
        data: &MixedData,
        factorisation: Factorisation,
        variances: Variances,
    ) -> Self {
        let Factorisation { filter, lower, whitened_means, .. } = &factorisation;
        let mut inverse = Mat::zeros(lower.nrows(), lower.nrows());
        invert_lower_triangular(inverse.as_mut(), lower.as_ref(), Par::Seq);
        let innovations = BlockMatrix::from_matrix(&inverse).multiply_triangular(whitened_means);
        let [projections, forms] = filter.whiten_transposed(&innovations);
        Self::from_parts(data, factorisation, variances, inverse, [innovations, projections, forms])
    }

    /// Computes the scores of the variances.
    pub(super) fn from_parts(
        data: &MixedData,
        factorisation: Factorisation,
        variances: Variances,
        inverse: Mat<f64>,
        [innovations, projections, forms]: [BlockMatrix<f32>; 3],
    ) -> Self {
        let Factorisation { filter, residual_df, .. } = &factorisation;
        let outcome = factorisation.outcome_index();
        let mut scores = Vec::with_capacity(COMPONENT_COUNT + variances.effects.len());
        for component in (0..COMPONENT_COUNT).filter(|&c| variances.process[c] > 0.0) {
            let variance = variances.process[component];
            let get_form = |row| variance * f64::from(forms[(row, component)]);
            scores.push(VarianceScore {
                variance,
                bounds: variances::SETTINGS.bounds,
                prior: data.design.priors[component],
                df: (filter.traces[component] - (0..outcome).map(get_form).sum::<f64>()).max(0.0),
                squared_norm: get_form(outcome).max(0.0) * residual_df,
            });
        }
        let mut effect_df = vec![0.0; variances.effects.len()];
        for (index, range) in factorisation.list_effect_ranges() {
            let variance = variances.effects[index];
            let sum_squares = |rows: Range<usize>| -> f64 {
                range.clone().map(|j| sum_of_squares(&inverse.col_as_slice(j)[rows.clone()])).sum()
            };
            let posterior_variance = sum_squares(range.start..outcome) / variance;
            effect_df[index] = (range.len() as f64 - posterior_variance).max(0.0);
            scores.push(VarianceScore {
                variance,
                bounds: get_bounds(&data.design.effects[index]),
                prior: data.design.priors[COMPONENT_COUNT + index],
                df: effect_df[index],
                squared_norm: sum_squares(outcome..outcome + 1) * residual_df / variance,
            });
        }
        let penalty: f64 = scores.iter().map(|score| score.compute_penalty(1.0)).sum();
        Self {
            objective: factorisation.deviance + penalty,
            next_variances: variances.clone(),
            factorisation,
            variances,
            inverse,
            innovations,
            projections,
            forms,
            effect_df,
            scores,
        }
    }

    /// Iterates from `variances` until a step would lower the objective by less than `tolerance`.
    pub fn estimate(data: &MixedData, variances: Variances, tolerance: f64) -> Option<Self> {
        Some(Self::new(data, variances)?.optimise(data, tolerance))
    }

    /// The same from this fit. A step that fails is halved on the log scale.
    pub fn optimise(mut self, data: &MixedData, tolerance: f64) -> Self {
        let mut step = self.compute_step();
        for _ in 0..SETTINGS.max_iterations {
            if step.expected_gain < tolerance {
                break;
            }
            let trial = Self::new(data, self.variances.scale(&step.ratios));
            if let Some(next) = trial.filter(|next| next.objective < self.objective) {
                self = next;
                step = self.compute_step();
            } else {
                step.ratios.iter_mut().for_each(|ratio| *ratio = ratio.sqrt());
                step.expected_gain /= 4.0;
            }
        }
        self.next_variances = self.variances.scale(&step.ratios);
        self
    }

    /// The variances after one step from this fit.
    pub fn take_step(&self) -> Variances {
        self.variances.scale(&self.compute_step().ratios)
    }

    /// The likelihood of each variance. It is `None` for one of 0, and for an offset's.
    pub fn list_variance_likelihoods(&self) -> Vec<Option<VarianceLikelihood>> {
        let variances: Vec<_> =
            self.variances.process.iter().chain(&self.variances.effects).collect();
        let indices: Vec<_> = (0..variances.len()).filter(|&i| *variances[i] > 0.0).collect();
        let information = self.compute_average_information();
        let mut all = vec![None; variances.len()];
        let likelihoods = VarianceLikelihood::list(&self.scores, &indices, &information);
        for ((&index, score), likelihood) in indices.iter().zip(&self.scores).zip(likelihoods) {
            all[index] = likelihood.filter(|_| score.bounds == variances::SETTINGS.bounds);
        }
        all
    }

    pub(super) fn compute_step(&self) -> ScoringStep {
        ScoringStep::new(&self.scores, &self.compute_average_information())
    }

    /// `df` times the generalised products of the predicted effects, one for each variance, after
    /// all rows of the fit are projected out, the outcome too.
    fn compute_average_information(&self) -> Gram {
        let Self { factorisation, variances, inverse, .. } = self;
        if self.scores.is_empty() {
            return Gram::from_fn(0, |_, _| 0.0);
        }
        let outcome = factorisation.outcome_index();
        let components: Vec<_> =
            (0..COMPONENT_COUNT).filter(|&c| variances.process[c] > 0.0).collect();
        // Each effect's products with the orthonormalised rows, and with the effects.
        let mut row_products = BlockMatrix::<f64>::zeros(self.scores.len(), outcome + 1);
        let mut totals = BlockMatrix::<f64>::zeros(self.scores.len(), self.scores.len());
        if !components.is_empty() {
            let residuals: Vec<_> = self.projections.row(outcome).collect();
            let mut effects =
                factorisation.filter.multiply_covariances(variances.process, &residuals);
            factorisation.filter.whiten(&mut effects);
            let (gram, products) =
                (effects.compute_lower_gram(), self.innovations.multiply_transposed(&effects));
            for (i, &component) in components.iter().enumerate() {
                row_products.set_row(i, (0..=outcome).map(|row| products[(row, component)].into()));
                (0..=i).for_each(|j| totals[(i, j)] = gram[(component, components[j])].into());
            }
        }
        // A shape is a combination of rows, so its residual is that of its prior's pseudo-data.
        let mut products = vec![0.0; outcome + 1];
        for ((index, range), i) in factorisation.list_effect_ranges().zip(components.len()..) {
            products.fill(0.0);
            for column in range.map(|j| inverse.col_as_slice(j)) {
                let weight = column[outcome] / variances.effects[index];
                products.iter_mut().zip(column).for_each(|(sum, value)| *sum += weight * value);
            }
            totals[(i, i)] = products[outcome];
            row_products.set_row(i, products.iter().copied());
        }
        let explained = row_products.compute_lower_gram();
        Gram::from_fn(self.scores.len(), |i, j| {
            factorisation.residual_df * (totals[(i, j)] - explained[(i, j)])
        })
    }

    /// For each row of the design, the coefficient with which the rows combine to the residuals:
    /// 1 for the outcome, and minus the estimate for the others.
    pub fn compute_residual_coefficients(&self, design: &MixedDesign) -> Col<f64> {
        let outcome = self.factorisation.outcome_index();
        let mut coefficients = Col::zeros(design.rows.nrows());
        for (&row, value) in self.factorisation.rows.iter().zip(self.inverse.row(outcome).iter()) {
            coefficients[row] = value / self.inverse[(outcome, outcome)];
        }
        coefficients
    }
}

#[cfg(test)]
mod tests;
