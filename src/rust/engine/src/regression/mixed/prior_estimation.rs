//! The estimation of the variances' priors from many genes (empirical Bayes).

use faer::Mat;
use rayon::prelude::*;

use super::prior::{DEFAULT_PRIOR, VariancePrior};
use super::variance_likelihood::VarianceLikelihood;
use crate::numeric::matrix_product::multiply;
use crate::numeric::vector::{dot, normalise_logs, round_on_log_scale};
use crate::settings::define_settings;

define_settings! {
    /// Variances are relative to that of an error of weight 1.
    struct PriorSettings {
        /// The standard deviations of the log-normal hyperpriors of `mode` and of `df`, about their
        /// defaults. One gene then moves neither by more than a fraction.
        hyperprior_sds: [f64; 2] = [1.0, 0.5],
        /// From a variance that no study resolves to one beside which the errors are negligible.
        mode_bounds: [f64; 2] = [1e-5, 10.0],
        /// The range of `df`. With 1, the standard deviation has a half-Cauchy prior, whose tail
        /// spares a gene with far more correlated noise than the others (Gelman 2006).
        df_bounds: [f64; 2] = [0.1, 1.0],
        /// The range of variances over which a likelihood is integrated.
        quadrature_bounds: [f64; 2] = [1e-6, 1e4],
        /// Passes over the variances, within which confounded ones settle.
        sweep_count: usize = 4,
        /// Estimates are rounded to this many values for each doubling, which is finer than their
        /// standard errors.
        steps_per_doubling: f64 = 4.0,
    }
}

/// The points of each grid on the log scale.
const GRID_SIZE: usize = 48;

/// The prior of each variance, from each gene's `likelihoods` of them. Its log `mode` and log `df` are
/// their posterior means, with each gene's other variances at theirs (a mean-field approximation).
/// Without any likelihood, it is the default.
///
/// Each mode is at least its element of `min_modes`. Genes with few reads resolve no smaller variance,
/// and would leave the others too little of it.
pub fn estimate_priors(
    likelihoods: &[&[Option<VarianceLikelihood>]],
    min_modes: &[f64],
) -> Vec<VariancePrior> {
    let variance_count = min_modes.len();
    let variances = make_log_grid(SETTINGS.quadrature_bounds, GRID_SIZE);
    let hyperprior = Hyperprior::new(&variances);
    let mut priors = vec![DEFAULT_PRIOR; variance_count];
    // For each gene, the posterior mean of each variance less its estimate.
    let mut changes = vec![vec![0.0; variance_count]; likelihoods.len()];
    for index in (0..variance_count).cycle().take(SETTINGS.sweep_count * variance_count) {
        let tabulate = |(gene, changes): (&&[Option<VarianceLikelihood>], &'_ mut Vec<f64>)| {
            let likelihood = gene[index].as_ref()?;
            let deviances = likelihood.compute_deviances(&variances, changes);
            Some(normalise_logs(deviances.into_iter().map(|deviance| -deviance / 2.0)))
        };
        let curves: Vec<_> = likelihoods.par_iter().zip(&mut changes).map(tabulate).collect();
        let observed: Vec<_> = curves.iter().flatten().collect();
        if observed.is_empty() {
            continue;
        }
        priors[index] = hyperprior.estimate_prior(&observed);
        let densities = priors[index].tabulate(&variances);
        let moments: Vec<_> = densities.iter().zip(&variances).map(|(p, v)| p * v).collect();
        let mut log_sum = 0.0;
        for ((curve, gene), changes) in curves.iter().zip(likelihoods).zip(&mut changes) {
            if let (Some(curve), Some(likelihood)) = (curve, &gene[index]) {
                let mean = dot(curve, &moments) / dot(curve, &densities);
                changes[index] = mean - likelihood.estimate;
                log_sum += mean.ln();
            }
        }
        priors[index].initial_variance = (log_sum / observed.len() as f64).exp();
    }
    let pairs = priors.iter_mut().zip(min_modes);
    for (prior, &min_mode) in pairs.filter(|(prior, _)| **prior != DEFAULT_PRIOR) {
        prior.mode = prior.mode.max(min_mode);
        prior.initial_variance = prior.initial_variance.max(min_mode);
        for value in [&mut prior.mode, &mut prior.df, &mut prior.initial_variance] {
            *value = round_on_log_scale(*value, SETTINGS.steps_per_doubling);
        }
    }
    priors
}

/// A grid of priors.
struct Hyperprior {
    priors: Vec<VariancePrior>,
    /// Priors x the variances of the quadrature.
    densities: Mat<f64>,
}

impl Hyperprior {
    fn new(variances: &[f64]) -> Self {
        let mut priors = Vec::new();
        for mode in make_log_grid(SETTINGS.mode_bounds, GRID_SIZE / 2) {
            let dfs = make_log_grid(SETTINGS.df_bounds, GRID_SIZE / 6).into_iter();
            priors.extend(dfs.map(|df| VariancePrior { mode, df, ..DEFAULT_PRIOR }));
        }
        let rows: Vec<_> = priors.iter().map(|prior| prior.tabulate(variances)).collect();
        Self { densities: Mat::from_fn(rows.len(), variances.len(), |i, j| rows[i][j]), priors }
    }

    /// `curves` has each gene's likelihood at the variances of the quadrature.
    fn estimate_prior(&self, curves: &[&Vec<f64>]) -> VariancePrior {
        let default = DEFAULT_PRIOR;
        let curves = Mat::from_fn(curves.len(), self.densities.ncols(), |i, j| curves[i][j]);
        let likelihoods = multiply(curves.as_ref(), self.densities.transpose());
        let compute_log_posterior = |(index, prior): (usize, &VariancePrior)| {
            let log_ratios = [prior.mode / default.mode, prior.df / default.df].map(f64::ln);
            let scores = log_ratios.iter().zip(SETTINGS.hyperprior_sds).map(|(x, sd)| x / sd);
            // One logarithm serves several genes, whose product cannot underflow.
            let products = likelihoods.col_as_slice(index).chunks(8).map(|x| x.iter().product());
            products.map(f64::ln).sum::<f64>() - scores.map(|x| x * x / 2.0).sum::<f64>()
        };
        let posterior = normalise_logs(self.priors.iter().enumerate().map(compute_log_posterior));
        let average = |get_value: fn(&VariancePrior) -> f64| {
            let terms = self.priors.iter().zip(&posterior);
            terms.map(|(prior, p)| p * get_value(prior).ln()).sum::<f64>().exp()
        };
        VariancePrior {
            mode: average(|prior| prior.mode),
            df: average(|prior| prior.df),
            ..default
        }
    }
}

fn make_log_grid([lower, upper]: [f64; 2], size: usize) -> Vec<f64> {
    (0..size).map(|index| lower * (upper / lower).powf(index as f64 / (size - 1) as f64)).collect()
}

#[cfg(test)]
mod tests;
