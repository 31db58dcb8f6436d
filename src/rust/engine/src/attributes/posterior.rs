//! The posterior distribution of each sample over the templates.
//!
//! In component `j`, a sample's score is its template's, plus a batch offset, plus Gaussian noise
//! of variance `v[i, j] + s d[j]`. `v` is the variance under independent genes. Genes that share a
//! rhythm or a trend also share their noise, so the variance of that noise follows the templates'
//! own: `d[j] = sqrt(l[0] l[j])` for their variances `l`. EM estimates the scale `s` and the offset.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::projection::{Projection, compute_mean_squares};
use crate::numeric::matrix_product::multiply;
use crate::numeric::order_statistics::min_by_cost;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    /// The scales were chosen on held-out sampling rounds of one season of field rice.
    struct PosteriorSettings {
        /// The median of the log-normal prior of `s`.
        prior_scale: f64 = 0.06,
        /// That of the same scale in the variance of the batch offset.
        prior_offset_scale: f64 = 0.01,
        /// The standard deviation of the logarithm of either.
        prior_log_sd: f64 = 1.5,
        /// Multiplies `s` in the final posterior. Noise that mimics another time or age leaves no
        /// residual, so the residuals understate it.
        scale_inflation: f64 = 3.0,
        /// Steps of EM. More would move the offset only along directions that the data hardly fix.
        em_iteration_count: usize = 8,
        /// Samples in one matrix product.
        chunk_size: usize = 32,
        /// A template whose log likelihood is this far below the best has a probability of 0.
        max_log_likelihood_deficit: f64 = 30.0,
    }
}

pub struct Posterior<'a> {
    projection: &'a Projection,
    /// Templates x (components, then their squares).
    template_powers: Mat<f64>,
    /// `d`, for each component.
    shared_variances: Vec<f64>,
    /// For each component: the variance from the spacing of the templates.
    grid_variances: Vec<f64>,
    scale: f64,
    /// Samples x components. A sample's offset is estimated from the other samples.
    offsets: Mat<f64>,
}

/// The posterior mean and variance of a sample's score minus its template's, in one component.
#[derive(Clone, Copy)]
struct Residual {
    mean: f64,
    variance: f64,
}

impl<'a> Posterior<'a> {
    pub fn fit(
        projection: &'a Projection,
        grid_variances: Vec<f64>,
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let templates = &projection.templates;
        let (template_count, count) = templates.shape();
        let variances = compute_mean_squares(templates.as_ref());
        let get_power = |k, j| templates[(k, j % count)].powi(if j < count { 1 } else { 2 });
        let mut posterior = Self {
            projection,
            template_powers: Mat::from_fn(template_count, 2 * count, get_power),
            shared_variances: variances.iter().map(|v| (v * variances[0]).sqrt()).collect(),
            grid_variances,
            scale: SETTINGS.prior_scale,
            offsets: Mat::zeros(projection.scores.nrows(), count),
        };
        let is_observed = |&i: &usize| !projection.noise_variances[i].is_nan();
        let samples: Vec<_> = (0..projection.scores.nrows()).filter(is_observed).collect();
        for _ in 0..SETTINGS.em_iteration_count {
            let residuals = posterior.compute_residuals();
            posterior.update_offsets(&samples, &residuals);
            posterior.update_scale(&samples, &residuals);
            progress.split_evenly(SETTINGS.em_iteration_count).report_done()?;
        }
        posterior.scale *= SETTINGS.scale_inflation;
        Ok(posterior)
    }

    /// The result of `summarise` on each sample's probabilities of the templates.
    pub fn summarise_samples<T: Send>(&self, summarise: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        self.map_chunks(|_, probabilities| {
            (0..probabilities.ncols()).map(|i| summarise(probabilities.col_as_slice(i))).collect()
        })
    }

    fn compute_variance(&self, sample: usize, component: usize, scale: f64) -> f64 {
        self.projection.score_variances[(sample, component)]
            + self.grid_variances[component]
            + scale * self.shared_variances[component]
    }

    /// Calls `map_chunk` on chunks of samples, and their probabilities as templates x samples.
    fn map_chunks<T: Send>(
        &self,
        map_chunk: impl Fn(&[usize], &Mat<f64>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let (sample_count, count) = self.projection.scores.shape();
        let samples: Vec<_> = (0..sample_count).collect();
        let evaluate_chunk = |samples: &[usize]| {
            let natural_parameters = Mat::from_fn(2 * count, samples.len(), |row, column| {
                let (i, j) = (samples[column], row % count);
                let score = self.projection.scores[(i, j)] - self.offsets[(i, j)];
                (if row < count { score } else { -0.5 }) / self.compute_variance(i, j, self.scale)
            });
            let mut values = multiply(self.template_powers.as_ref(), natural_parameters.as_ref());
            (0..samples.len()).for_each(|i| apply_softmax(values.col_as_slice_mut(i)));
            map_chunk(samples, &values)
        };
        samples.par_chunks(SETTINGS.chunk_size).flat_map_iter(evaluate_chunk).collect()
    }

    /// The E step, by sample and component.
    fn compute_residuals(&self) -> Vec<Vec<Residual>> {
        let scores: MatRef<f64> = self.projection.scores.as_ref();
        self.map_chunks(|samples, probabilities| {
            let moments = multiply(self.template_powers.transpose(), probabilities.as_ref());
            let compute_sample = |(column, &i): (usize, &usize)| {
                let (means, squares) = moments.col_as_slice(column).split_at(scores.ncols());
                let compute_component = |j: usize| Residual {
                    mean: scores[(i, j)] - means[j],
                    variance: squares[j] - means[j] * means[j],
                };
                (0..scores.ncols()).map(compute_component).collect()
            };
            samples.iter().enumerate().map(compute_sample).collect()
        })
    }

    fn update_offsets(&mut self, samples: &[usize], residuals: &[Vec<Residual>]) {
        let get_precision = |i, j| self.compute_variance(i, j, self.scale).recip();
        let sum_component = |j: usize| {
            let terms = samples.iter().map(|&i| (get_precision(i, j), residuals[i][j].mean));
            terms.fold((0.0, 0.0), |(total, sum), (w, mean)| (total + w, sum + w * mean))
        };
        let sums: Vec<(f64, f64)> = (0..self.offsets.ncols()).map(sum_component).collect();
        let get_prior_variance = |j: usize, scale: f64| {
            self.projection.offset_variance + scale * self.shared_variances[j]
        };
        let scale = estimate_scale(SETTINGS.prior_offset_scale, |scale| {
            let compute_term = |(j, &(total, sum)): (usize, &(f64, f64))| {
                compute_deviance((sum / total).powi(2), get_prior_variance(j, scale) + 1.0 / total)
            };
            sums.iter().enumerate().map(compute_term).sum()
        });
        self.offsets = Mat::from_fn(self.offsets.nrows(), sums.len(), |i, j| {
            let (precision, (total, sum)) = (get_precision(i, j), sums[j]);
            (sum - precision * residuals[i][j].mean)
                / (total - precision + get_prior_variance(j, scale).recip())
        });
    }

    fn update_scale(&mut self, samples: &[usize], residuals: &[Vec<Residual>]) {
        self.scale = estimate_scale(SETTINGS.prior_scale, |scale| {
            let compute_sample = |&i: &usize| -> f64 {
                let compute_term = |(j, residual): (usize, &Residual)| {
                    let square = (residual.mean - self.offsets[(i, j)]).powi(2) + residual.variance;
                    compute_deviance(square, self.compute_variance(i, j, scale))
                };
                residuals[i].iter().enumerate().map(compute_term).sum()
            };
            samples.iter().map(compute_sample).sum()
        });
    }
}

/// Of a Gaussian value with the given `square`, up to a constant.
fn compute_deviance(square: f64, variance: f64) -> f64 {
    variance.ln() + square / variance
}

/// The posterior mode of a scale, on a geometric grid about the median of its prior.
fn estimate_scale(prior_median: f64, compute_deviance: impl Fn(f64) -> f64) -> f64 {
    let z_scores = (-24..=16).map(|step| f64::from(step) / 4.0);
    let to_scale = |z: f64| prior_median * (z * SETTINGS.prior_log_sd).exp();
    to_scale(min_by_cost(z_scores, |&z| compute_deviance(to_scale(z)) + z * z))
}

/// Turns log likelihoods into probabilities.
fn apply_softmax(values: &mut [f64]) {
    let max = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for value in values.iter_mut() {
        let is_negligible = max - *value > SETTINGS.max_log_likelihood_deficit;
        *value = if is_negligible { 0.0 } else { (*value - max).exp() };
    }
    let reciprocal = values.iter().sum::<f64>().recip();
    values.iter_mut().for_each(|value| *value *= reciprocal);
}

#[cfg(test)]
mod tests;
