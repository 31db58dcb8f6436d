//! The quasi-likelihood, and the information criterion by which submodels are compared.

use super::least_squares::LeastSquaresProblem;
use crate::model::term::INTERCEPT_INDEX;
use crate::numeric::gram::Cholesky;
use crate::numeric::vector::weighted_dot;
use crate::settings::define_settings;

define_settings! {
    /// Penalties are in units of -2 log quasi-likelihood. With them, a term without an effect is
    /// selected about once in 200 times.
    struct CriterionSettings {
        /// For each term but the intercept.
        penalty_per_term: f64 = 5.5,
        /// For each coefficient but the intercept.
        penalty_per_coefficient: f64 = 2.5,
        /// For any model but the constant. It allows for the multiplicity of terms.
        non_null_penalty: f64 = 5.0,
        /// A variance ratio. Errors that are correlated within a day only partly affect the terms
        /// that vary within a day. The cap rises to the mean number of replicates, because errors
        /// that are common to replicates affect every term.
        max_dispersion: f64 = 4.0,
        /// In days of independent errors. They stabilise the dispersion of a study with few days.
        dispersion_prior_days: f64 = 2.0,
        /// For each sample, on the standardised scale. A smaller RSS is rounding error.
        min_rss_per_sample: f64 = 1e-12,
    }
}

/// The Gaussian likelihood, tempered by the overdispersion of the residuals between days.
#[derive(Clone, Copy)]
pub struct QuasiLikelihood {
    residual_df: f64,
    /// The between-day variance of the residuals, relative to independent errors. At least 1.
    pub dispersion: f64,
    min_rss: f64,
}

impl QuasiLikelihood {
    /// Estimates the dispersion from `largest_model`, which contains all that are compared.
    pub fn new(problem: &LeastSquaresProblem, largest_model: &Cholesky) -> Self {
        let LeastSquaresProblem { design, gene, .. } = problem;
        let residual_df = (gene.sample_count - largest_model.columns.len()) as f64;
        let residuals = problem.compute_residuals(&problem.solve_coefficients(largest_model));
        let variance = weighted_dot(&residuals, &residuals, &gene.weights) / residual_df;
        let day_weights = design.day_groups.sum_by_group(|i| gene.weights[i]);
        let compute_between_day_ss = |column: &[f64]| {
            let sums = design.day_groups.sum_by_group(|i| column[i] * gene.weights[i]);
            let days = sums.into_iter().zip(&day_weights).filter(|day| *day.1 > 0.0);
            days.map(|(sum, weight)| sum * sum / weight).sum::<f64>()
        };
        let day_count = day_weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let basis = largest_model.orthonormalise_columns(&problem.columns);
        let between_day_df =
            day_count - basis.iter().map(|column| compute_between_day_ss(column)).sum::<f64>();
        let prior_days = SETTINGS.dispersion_prior_days;
        let ratio = (compute_between_day_ss(&residuals) / variance + prior_days)
            / (between_day_df + prior_days);
        let mean_replicates =
            gene.sample_count as f64 / design.time_point_groups.group_count as f64;
        let max_dispersion = SETTINGS.max_dispersion.max(mean_replicates);
        Self {
            residual_df,
            dispersion: if ratio > 1.0 { ratio.min(max_dispersion) } else { 1.0 },
            min_rss: SETTINGS.min_rss_per_sample * gene.sample_count as f64,
        }
    }

    /// With a known `dispersion`. That of generalised least squares is 1.
    pub fn with_dispersion(sample_count: usize, column_count: usize, dispersion: f64) -> Self {
        Self {
            residual_df: sample_count.saturating_sub(column_count).max(1) as f64,
            dispersion,
            min_rss: SETTINGS.min_rss_per_sample * sample_count as f64,
        }
    }

    /// `df * ln(RSS) / dispersion`: -2 log quasi-likelihood, up to an additive constant.
    pub fn neg2_log_likelihood(self, standardised_rss: f64) -> f64 {
        self.residual_df * standardised_rss.max(self.min_rss).ln() / self.dispersion
    }

    /// The inverse of [`Self::neg2_log_likelihood`].
    pub fn to_rss(self, neg2_log_likelihood: f64) -> f64 {
        (neg2_log_likelihood * self.dispersion / self.residual_df).exp()
    }

    /// A QAIC-like criterion: -2 log quasi-likelihood plus the penalties of [`CriterionSettings`].
    pub fn information_criterion(self, problem: &LeastSquaresProblem, submodel: &Cholesky) -> f64 {
        let columns = &submodel.columns[INTERCEPT_INDEX + 1..];
        let term_count = columns.chunk_by(|&a, &b| problem.term(a) == problem.term(b)).count();
        let penalty = SETTINGS.penalty_per_term * term_count as f64
            + SETTINGS.penalty_per_coefficient * columns.len() as f64
            + if columns.is_empty() { 0.0 } else { SETTINGS.non_null_penalty };
        self.neg2_log_likelihood(problem.compute_standardised_rss(submodel)) + penalty
    }
}
