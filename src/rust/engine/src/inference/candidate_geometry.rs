//! The correlations among the candidates' scores under the null model of a typical gene.

use faer::{Mat, Side};

use super::candidates::{Candidate, Candidates};
use super::null_distribution::NullDistribution;
use crate::regression::mixed::products::MIN_RELATIVE_INFORMATION;
use crate::regression::mixed::reml::MixedFit;
use crate::settings::define_settings;

define_settings! {
    struct GeometrySettings {
        /// The variance of a typical response, relative to the error variance. A candidate keeps its
        /// prior probability as far as the samples could detect one of that size.
        effect_variance: f64 = 0.05,
        /// A candidate that has this squared correlation with another is merged into that one, at
        /// the loss of at most the remaining proportion of a chi-squared statistic.
        min_merged_r_squared: f32 = 0.92,
    }
}

pub struct CandidateGeometry {
    /// A unit row for each candidate. Their products are the correlations.
    directions: Mat<f32>,
    /// Each candidate's generalised sum of squares after the other effects.
    informations: Vec<f64>,
    residual_df: f64,
}

impl CandidateGeometry {
    /// `fit` has no weather column. `None` if an eigendecomposition fails.
    pub fn new(candidates: &Candidates, fit: &MixedFit) -> Option<Self> {
        let mut whitened = candidates.values.clone();
        fit.factorisation.filter.whiten(&mut whitened);
        let whitened = whitened.to_matrix();
        // The whitened residuals have the covariance `I - M'M`, whose root is `I - M'U D U'M`.
        let effects = fit.innovations.to_matrix();
        let effects = effects.subrows(0, fit.factorisation.outcome_index());
        let eigen = (effects * effects.transpose()).self_adjoint_eigen(Side::Lower).ok()?;
        let components = eigen.U().transpose() * effects;
        let mut products = &whitened * components.transpose();
        for (mut column, leverage) in products.col_iter_mut().zip(eigen.S().column_vector().iter())
        {
            column /= 1.0 + (1.0 - leverage).max(0.0).sqrt();
        }
        let residuals = &whitened - products * &components;
        let compute_information = |row| {
            let information = residuals.row(row).squared_norm_l2();
            let total = whitened.row(row).squared_norm_l2();
            information * f64::from(information > f64::from(MIN_RELATIVE_INFORMATION) * total)
        };
        let informations: Vec<_> = (0..residuals.nrows()).map(compute_information).collect();
        let scales: Vec<_> =
            informations.iter().map(|&x| if x > 0.0 { x.sqrt().recip() } else { 0.0 }).collect();
        let directions = Mat::from_fn(residuals.nrows(), residuals.ncols(), |i, j| {
            (residuals[(i, j)] * scales[i]) as f32
        });
        Some(Self { directions, informations, residual_df: fit.factorisation.residual_df })
    }

    /// The detectable ones of `candidates`, of which near duplicates are merged. Their weights sum
    /// to 1.
    pub fn select_distinct(&self, candidates: &[Candidate]) -> Vec<Candidate> {
        let weigh = |(candidate, information): (&Candidate, &f64)| {
            let signal = SETTINGS.effect_variance * information;
            Candidate { weight: candidate.weight * signal / (1.0 + signal), ..*candidate }
        };
        let mut selected: Vec<_> = candidates.iter().zip(&self.informations).map(weigh).collect();
        let total_weight: f64 = selected.iter().map(|candidate| candidate.weight).sum();
        let threshold = SETTINGS.min_merged_r_squared;
        let mut start = 0;
        for group in selected.chunk_by_mut(|a, b| a.response.factor == b.response.factor) {
            let directions = self.directions.subrows(start, group.len());
            let correlations = directions * directions.transpose();
            // The simplest candidates have the largest initial weights, and represent the others.
            let mut order: Vec<_> = (0..group.len()).filter(|&i| group[i].weight > 0.0).collect();
            order.sort_by(|&a, &b| {
                candidates[start + b].weight.total_cmp(&candidates[start + a].weight)
            });
            let mut kept: Vec<usize> = Vec::new();
            for index in order {
                let get_r_squared = |other: usize| correlations[(other, index)].powi(2);
                let nearest = kept
                    .iter()
                    .copied()
                    .max_by(|&a, &b| get_r_squared(a).total_cmp(&get_r_squared(b)));
                match nearest.filter(|&other| get_r_squared(other) >= threshold) {
                    Some(other) => group[other].weight += std::mem::take(&mut group[index].weight),
                    None => kept.push(index),
                }
            }
            start += group.len();
        }
        selected.retain(|candidate| candidate.weight > 0.0);
        selected.iter_mut().for_each(|candidate| candidate.weight /= total_weight);
        selected
    }

    /// The null distribution of the Bayes factor of candidates with prior probabilities `weights`.
    pub fn simulate_null_distribution(&self, weights: &[f64]) -> NullDistribution {
        let df = self.residual_df.max(self.directions.ncols() as f64);
        NullDistribution::simulate(self.directions.as_ref(), weights, df)
    }
}
