//! The noise that genes share: latent factors, such as a leaf's stage, and each library's quality.
//!
//! The loadings are principal components of the genes' errors: the differences between replicates,
//! or without those, all that is not smooth in time. A sample's scores are its regression on those
//! loadings over the genes that show no response. With the others, a response that is aligned with
//! the loadings would enter the scores, and through them every gene.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::numeric::vector::sum_of_squares;
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::prior::VariancePrior;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::Residuals;
use crate::settings::define_settings;

define_settings! {
    struct PooledNoiseSettings {
        /// The most factors. It bounds the time for each gene.
        max_factor_count: usize = 24,
        /// The control genes, and the degrees of freedom, that each factor needs. A gene's own noise
        /// is then a small part of the scores.
        min_count_per_factor: usize = 12,
        /// A factor's eigenvalue exceeds the largest one of independent noise (Marchenko and Pastur)
        /// by this ratio, which allows for chance. A weak factor has little prior variance.
        min_eigenvalue_ratio: f64 = 1.05,
        /// Steps of subspace iteration, on twice as many vectors as factors.
        iteration_count: usize = 4,
        /// Steps for the proportion of controls, within which it settles.
        em_iteration_count: usize = 30,
    }
}

/// The part of the mixed model that is estimated from all genes. The default has learned nothing.
/// Samples are in their input order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PooledNoise {
    /// Samples x factors, column-major, in the unit of a typical gene's error.
    pub latent_factors: Vec<f64>,
    /// The relative precision of each sample, or none.
    pub sample_weights: Vec<f64>,
    /// A prior for each variance, in the order of `Variances::iter_mut`, or none.
    pub variance_priors: Vec<VariancePrior>,
}

/// One gene at each sample, in units of its errors' standard deviation, and 0 if missing.
pub struct GeneNoise {
    /// The errors, divided by their own standard deviations.
    pub errors: Vec<f64>,
    pub values: Vec<f64>,
    /// The degrees of freedom of the errors.
    pub df: f64,
    /// The evidence for a response.
    pub bayes_factor: f64,
}

impl GeneNoise {
    /// A gene without evidence for a response, from its null `fit` of `data`. `None` if the fit is exact.
    pub fn new(gene: &StandardisedGene, data: &MixedData, fit: &MixedFit) -> Option<Self> {
        let Residuals { mut errors, mut leverages, .. } = Residuals::new(data, fit);
        let weights = &gene.weights;
        for range in &data.design.time_point_ranges {
            let observed = || range.clone().filter(|&i| weights[i] > 0.0);
            if observed().count() > 1 {
                let precision: f64 = weights[range.clone()].iter().sum();
                let mean = observed().map(|i| weights[i] * errors[i]).sum::<f64>() / precision;
                for i in observed() {
                    (errors[i], leverages[i]) = (errors[i] - mean, weights[i] / precision);
                }
            }
        }
        for ((error, weight), leverage) in errors.iter_mut().zip(weights).zip(&leverages) {
            *error *= (weight / (1.0 - leverage).max(f64::EPSILON)).sqrt();
        }
        let sd = (sum_of_squares(&errors) / gene.sample_count as f64).sqrt();
        let standardise = |values: &[f64]| values.iter().map(|value| value / sd).collect();
        (sd > 0.0).then(|| Self {
            errors: standardise(&errors),
            values: standardise(&gene.values),
            df: fit.factorisation.residual_df - leverages.iter().chain(&fit.effect_df).sum::<f64>(),
            bayes_factor: 0.0,
        })
    }
}

impl PooledNoise {
    /// Up to `max_factor_count` factors that stand out from the noise of `genes`, from the strongest,
    /// and the samples' weights beside them. It has no priors.
    pub(crate) fn estimate(design: &Design, genes: &[&GeneNoise], max_factor_count: usize) -> Self {
        let to_matrix = |get_values: fn(&GeneNoise) -> &Vec<f64>| {
            Mat::from_fn(design.samples.len(), genes.len(), |i, gene| get_values(genes[gene])[i])
        };
        let df = genes.iter().map(|gene| gene.df).sum::<f64>() / genes.len() as f64;
        let control_weights = estimate_control_weights(genes);
        let supported_count =
            control_weights.sum().min(df) as usize / SETTINGS.min_count_per_factor;
        let max_count = max_factor_count.min(SETTINGS.max_factor_count).min(supported_count);
        if max_count == 0 {
            return Self::default();
        }
        let mut errors = to_matrix(|gene| &gene.errors);
        let Some(loadings) = find_loadings(&errors, df, max_count) else { return Self::default() };
        let weighted = control_weights.as_diagonal() * &loadings;
        let Ok(gram) = (loadings.transpose() * &weighted).llt(Side::Lower) else {
            return Self::default();
        };
        let products = to_matrix(|gene| &gene.values) * weighted / (genes.len() as f64).sqrt();
        errors -= &errors * &loadings * loadings.transpose();
        let weights = estimate_sample_weights(&errors, genes, df);
        Self {
            latent_factors: to_input_order(design, gram.solve(products.transpose()).transpose()),
            sample_weights: to_input_order(design, weights.as_mat()),
            variance_priors: Vec::new(),
        }
    }
}

/// Each gene's posterior probability of no response. The prior odds of a response are estimated by the
/// EM algorithm, but are at least 1. So there are no controls where all genes respond weakly.
///
/// Half of the prior of an effect is indistinguishable from none, since a Bayes factor `B` is at least
/// 1/2. That half counts as no response, which leaves `2 B - 1`.
fn estimate_control_weights(genes: &[&GeneNoise]) -> Col<f64> {
    let factors = genes.iter().map(|gene| (2.0 * gene.bayes_factor - 1.0).max(0.0));
    let compute_weights =
        |odds: f64| Col::from_iter(factors.clone().map(|factor| (1.0 + odds * factor).recip()));
    (0..SETTINGS.em_iteration_count).fold(compute_weights(1.0), |weights, _| {
        let control_count = weights.sum();
        compute_weights(((genes.len() as f64 - control_count) / (control_count + 1.0)).max(1.0))
    })
}

/// Genes x factors: the principal directions of `errors`, which is samples x genes with a rank of
/// about `df`. `None` if the decomposition fails.
fn find_loadings(errors: &Mat<f64>, df: f64, max_count: usize) -> Option<Mat<f64>> {
    let (sample_count, gene_count) = errors.shape();
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    let mut basis = Mat::from_fn(gene_count, 2 * max_count, |_, _| rng.random_range(-1.0..1.0));
    for _ in 0..SETTINGS.iteration_count {
        basis = (errors.transpose() * (errors * &basis)).qr().compute_thin_Q();
    }
    let svd = (errors * &basis).thin_svd().ok()?;
    let noise_edge = (df.sqrt() + (gene_count as f64).sqrt()).powi(2) * sample_count as f64 / df;
    let is_factor = |value: &&f64| value.powi(2) > SETTINGS.min_eigenvalue_ratio * noise_edge;
    let count = svd.S().column_vector().iter().take(max_count).take_while(is_factor).count();
    Some(basis * svd.V().subcols(0, count))
}

/// The reciprocal of each sample's mean square in `errors`, over those of `genes` that have it. The
/// logs are shrunk to their mean as far as sampling and unequal leverages could explain their spread.
fn estimate_sample_weights(errors: &Mat<f64>, genes: &[&GeneNoise], df: f64) -> Col<f64> {
    let sample_count = errors.nrows() as f64;
    // One more gene of unit variance keeps the estimate finite.
    let (mut sums, mut counts) = (vec![1.0; errors.nrows()], vec![1.0; errors.nrows()]);
    for (column, gene) in errors.col_iter().zip(genes) {
        for i in (0..errors.nrows()).filter(|&i| gene.errors[i] != 0.0) {
            (sums[i], counts[i]) = (sums[i] + column[i].powi(2), counts[i] + 1.0);
        }
    }
    let logs = Col::from_fn(errors.nrows(), |i| f64::ln(sums[i] / counts[i]));
    let mean = logs.sum() / sample_count;
    let spread = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / sample_count;
    let chance = 2.0 / genes.len() as f64 + (1.0 - df / sample_count).powi(2);
    let shrinkage = (1.0 - chance / spread).max(0.0);
    Col::from_fn(errors.nrows(), |i| (shrinkage * (mean - logs[i])).exp())
}

/// `columns`, whose rows are the samples of `design`, end to end in the input order.
fn to_input_order(design: &Design, columns: MatRef<f64>) -> Vec<f64> {
    let mut values = vec![0.0; columns.nrows() * columns.ncols()];
    for (slots, column) in values.chunks_mut(columns.nrows()).zip(columns.col_iter()) {
        design.input_indices.iter().zip(column.iter()).for_each(|(&i, &value)| slots[i] = value);
    }
    values
}

#[cfg(test)]
mod tests;
