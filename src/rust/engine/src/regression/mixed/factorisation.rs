//! The mixed-model equations at given variances, in Cholesky form.

use std::ops::Range;

use faer::Mat;

use super::data::{MixedData, RowStatistics};
use super::kalman::KalmanFilter;
use super::variances::Variances;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::cholesky::factorise_in_place;
use crate::numeric::matrix_product::multiply;
use crate::numeric::simd::Element;
use crate::settings::define_settings;

define_settings! {
    struct FactorisationSettings {
        /// A component with less variance, summed over the samples and relative to all of their
        /// noise, changes the deviance by about as little, and is left out of the computation.
        min_component_information: f64 = 0.1,
        /// The components of an effect that are never left out, so that its variance can grow.
        min_component_count: usize = 2,
        /// For each sample, on the standardised scale. It bounds the likelihood when the fit is
        /// exact or replicates are copies.
        min_error_variance: f64 = 1e-5,
        /// Added to the diagonal for a fixed effect, for each sample, against rounding errors.
        fixed_effect_ridge: f64 = 1e-12,
        /// The relative rounding error of a sum of products in `f32`.
        f32_product_error: f64 = 4e-7,
        /// The largest rounding error of the deviance for which `f32` suffices. It is far below the
        /// tolerance of any estimate.
        max_f32_deviance_error: f64 = 0.03,
    }
}

pub struct Factorisation {
    pub filter: KalmanFilter<f32>,
    /// The rows of the design in use: random components, adjustments, the other fixed effects,
    /// and last the outcome.
    pub rows: Vec<usize>,
    /// For each effect, the number of its components among them.
    pub(super) component_counts: Vec<usize>,
    /// Of the penalised generalised Gram matrix of those rows.
    pub lower: Mat<f64>,
    pub(super) whitened_means: BlockMatrix<f32>,
    /// The samples less the fixed effects other than the weather columns.
    pub residual_df: f64,
    /// -2 log restricted likelihood, up to a constant that depends on the weights.
    pub deviance: f64,
    /// The error of the deviance for a relative error of 1 in the products.
    pub(super) condition: f64,
}

impl Factorisation {
    /// From products in `f32`, or in `f64` if the equations are too ill-conditioned for that, as
    /// they are for a gene with almost no noise. `None` if rounding errors make them indefinite.
    pub fn new(data: &MixedData, variances: &Variances) -> Option<Self> {
        Self::factorise(data, variances, MixedData::select_statistics)
            .filter(|factorisation| is_f32_sufficient(factorisation.condition))
            .or_else(|| Self::new_f64(data, variances))
    }

    /// From products in `f64`, for coefficients.
    pub fn new_f64(data: &MixedData, variances: &Variances) -> Option<Self> {
        Self::factorise(data, variances, MixedData::compute_statistics)
    }

    fn factorise<'a, F: Element>(
        data: &MixedData<'a>,
        variances: &Variances,
        get_statistics: fn(&MixedData<'a>, &[usize]) -> RowStatistics<F>,
    ) -> Option<Self> {
        let (design, sample_count) = (data.design, data.sample_count as f64);
        let mut rows = Vec::with_capacity(design.rows.nrows());
        let mut penalties = Vec::with_capacity(design.rows.nrows());
        let mut component_counts = Vec::with_capacity(design.effects.len());
        let mut log_prior_determinant = 0.0;
        let noise_variance = 1.0 + variances.process.iter().sum::<f64>();
        for (effect, &variance) in design.effects.iter().zip(&variances.effects) {
            let is_informative = |strength: &f64| {
                variance * strength * sample_count
                    >= SETTINGS.min_component_information * noise_variance
            };
            let mut count = 0;
            if variance > 0.0 {
                count = effect.strengths.partition_point(is_informative);
                count = count.max(SETTINGS.min_component_count).min(effect.rows.len());
                log_prior_determinant += count as f64 * variance.ln();
            }
            rows.extend(effect.rows.clone().take(count));
            penalties.resize(rows.len(), variance.recip());
            component_counts.push(count);
        }
        rows.extend(&data.adjustment_rows);
        rows.extend(&data.fixed_rows);
        rows.push(design.outcome_row);
        penalties.extend(get_fixed_penalties(data, rows.len() - penalties.len()));

        let filter =
            design.process.filter::<F>(data.precisions(), &data.process_sds, variances.process);
        let RowStatistics { means: mut whitened_means, within_gram } = get_statistics(data, &rows);
        filter.whiten(&mut whitened_means);
        let mut lower = whitened_means.add_lower_gram(within_gram).to_lower_matrix();
        let mut diagonal = penalties;
        for (index, entry) in diagonal.iter_mut().enumerate() {
            *entry += lower[(index, index)];
            lower[(index, index)] = *entry;
        }
        factorise_in_place(&mut lower)?;

        let fixed_count =
            data.covariate_count + data.adjustment_rows.len() + design.count_covariate_components();
        let residual_df = (sample_count - fixed_count as f64).max(1.0);
        let outcome = rows.len() - 1;
        let deviance = sum_log_pivots(data, &lower, residual_df)
            + filter.log_determinant
            + log_prior_determinant;
        let cancellation = |index: usize| diagonal[index] / lower[(index, index)].powi(2);
        let condition = residual_df * cancellation(outcome)
            + (0..outcome).map(cancellation).sum::<f64>()
            + sample_count * variances.process.iter().sum::<f64>();
        let (filter, whitened_means) = (filter.into_f32(), whitened_means.into_f32());
        let factorisation = Self {
            filter,
            rows,
            component_counts,
            lower,
            whitened_means,
            residual_df,
            deviance,
            condition,
        };
        deviance.is_finite().then_some(factorisation)
    }

    /// The equations for the `reduced` variances. These are at `variances`, of the same `data`. If the
    /// only change is that some effects are excluded, it takes a fraction of the time of [`Self::new`].
    pub fn reduce(
        &self,
        data: &MixedData,
        variances: &Variances,
        reduced: &Variances,
    ) -> Option<Self> {
        let mut pairs = variances.effects.iter().zip(&reduced.effects);
        if reduced.process != variances.process || pairs.any(|(&old, &new)| new != old && new > 0.0)
        {
            return Self::new(data, reduced);
        }
        let (mut indices, mut component_counts) = (Vec::new(), self.component_counts.clone());
        let mut deviance = self.deviance - sum_log_pivots(data, &self.lower, self.residual_df);
        for (effect, range) in self.list_effect_ranges() {
            if reduced.effects[effect] > 0.0 {
                indices.extend(range);
            } else {
                component_counts[effect] = 0;
                deviance -= range.len() as f64 * variances.effects[effect].ln();
            }
        }
        indices.extend(self.random_row_count()..self.rows.len());
        let roots =
            Mat::from_fn(indices.len(), self.rows.len(), |i, j| self.lower[(indices[i], j)]);
        let mut lower = multiply(roots.as_ref(), roots.transpose());
        factorise_in_place(&mut lower)?;
        Some(Self {
            filter: self.filter.clone(),
            rows: indices.iter().map(|&index| self.rows[index]).collect(),
            component_counts,
            deviance: deviance + sum_log_pivots(data, &lower, self.residual_df),
            lower,
            whitened_means: self.whitened_means.select_rows(&indices),
            ..*self
        })
    }

    pub fn random_row_count(&self) -> usize {
        self.component_counts.iter().sum()
    }

    /// The index of each effect that has components, and their range among [`Self::rows`].
    pub(super) fn list_effect_ranges(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let extend = |end: &mut usize, count| Some(std::mem::replace(end, *end + count)..*end);
        self.component_counts
            .iter()
            .scan(0, extend)
            .enumerate()
            .filter(|(_, range)| !range.is_empty())
    }

    /// The index of the outcome among [`Self::rows`].
    pub fn outcome_index(&self) -> usize {
        self.rows.len() - 1
    }

    /// The penalised generalised residual sum of squares, `y'P y`.
    pub fn rss(&self) -> f64 {
        self.lower[(self.outcome_index(), self.outcome_index())].powi(2)
    }
}

/// The part of the deviance that depends on the Cholesky factor `lower`.
fn sum_log_pivots(data: &MixedData, lower: &Mat<f64>, residual_df: f64) -> f64 {
    let outcome = lower.nrows() - 1;
    let integrated_count = outcome - (data.fixed_rows.len() - data.covariate_count);
    let log_pivot = |index: usize| 2.0 * lower[(index, index)].ln();
    residual_df * log_pivot(outcome) + (0..integrated_count).map(log_pivot).sum::<f64>()
}

/// The additions to the diagonal for the last `count` rows: fixed effects, and then the outcome.
pub(super) fn get_fixed_penalties(data: &MixedData, count: usize) -> impl Iterator<Item = f64> {
    let penalties = std::iter::repeat_n(SETTINGS.fixed_effect_ridge, count - 1);
    penalties.chain([SETTINGS.min_error_variance]).map(|penalty| penalty * data.sample_count as f64)
}

/// For a [`Factorisation::condition`].
pub(super) fn is_f32_sufficient(condition: f64) -> bool {
    condition * SETTINGS.f32_product_error <= SETTINGS.max_f32_deviance_error
}

#[cfg(test)]
mod tests;
