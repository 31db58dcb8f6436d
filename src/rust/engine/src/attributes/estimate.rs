//! Estimates and intervals of the attributes of samples.

use std::f64::consts::TAU;

use faer::MatRef;

use super::posterior::Posterior;
use super::projection::Projection;
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct EstimateSettings {
        /// Principal components, beside one for each genotype. Later ones are mostly noise.
        component_count: usize = 22,
        /// A marginal posterior whose probabilities differ by less holds no information.
        flatness_tolerance: f64 = 1e-12,
    }
}

/// The attributes of the templates. The time of day varies fastest, and the genotype slowest.
#[derive(Clone, Copy, Debug)]
pub struct TemplateGrid {
    /// Evenly spaced times of day, from midnight.
    pub time_count: usize,
    /// Evenly spaced ages.
    pub age_count: usize,
    pub genotype_count: usize,
}

pub struct AttributeInput<'a> {
    pub grid: TemplateGrid,
    /// The predicted expression: templates x genes, column-major and finite.
    pub templates: &'a [f64],
    /// Samples x genes, column-major, with NaN for a missing value.
    pub expression: &'a [f64],
    /// The positive standard deviation of each gene about its template.
    pub gene_sds: &'a [f64],
    /// The probability of the intervals.
    pub level: f64,
}

/// A position is a posterior median and the bounds of an equal-tailed interval, in steps of the
/// grid from its first point. It is NaN if the templates do not depend on that attribute.
#[derive(Clone, Debug)]
pub struct AttributeEstimate {
    /// Not reduced to one day, so that the bounds enclose the median.
    pub time_position: [f64; 3],
    pub age_position: [f64; 3],
    pub genotype_probabilities: Vec<f64>,
    /// The residual standard deviation of the least noisy genes, relative to `gene_sds`.
    pub noise: f64,
}

/// An estimate for each sample. All its values are NaN if the sample has no expression value.
pub fn estimate_attributes(
    input: &AttributeInput,
    progress: ProgressHandle,
) -> Result<Vec<AttributeEstimate>, Cancelled> {
    let AttributeInput { grid, gene_sds, level, .. } = *input;
    let [templates, expression] = [input.templates, input.expression].map(|values| {
        MatRef::from_column_major_slice(values, values.len() / gene_sds.len(), gene_sds.len())
    });
    let component_count = SETTINGS.component_count + grid.genotype_count;
    let progress = progress.subdivide(0.5);
    let projection = Projection::new(templates, expression, gene_sds, component_count, progress)?;
    let grid_variances = grid.compute_spacing_variances(projection.templates.as_ref());
    let posterior = Posterior::fit(&projection, grid_variances, progress)?;
    let marginals = posterior.summarise_samples(|probabilities| grid.marginalise(probabilities));
    let summarise =
        |([times, ages, genotypes], noise_variance): ([Vec<f64>; 3], &f64)| AttributeEstimate {
            time_position: summarise_circular(&times, level),
            age_position: summarise_linear(&ages, level),
            genotype_probabilities: genotypes,
            noise: noise_variance.sqrt(),
        };
    Ok(marginals.into_iter().zip(&projection.noise_variances).map(summarise).collect())
}

impl TemplateGrid {
    /// The probabilities of the times, the ages and the genotypes.
    fn marginalise(self, probabilities: &[f64]) -> [Vec<f64>; 3] {
        let [mut times, mut ages, mut genotypes] =
            [self.time_count, self.age_count, self.genotype_count].map(|count| vec![0.0; count]);
        for (index, day) in probabilities.chunks(self.time_count).enumerate() {
            times.iter_mut().zip(day).for_each(|(total, probability)| *total += probability);
            let total: f64 = day.iter().sum();
            ages[index % self.age_count] += total;
            genotypes[index / self.age_count] += total;
        }
        [times, ages, genotypes]
    }

    /// For each column of `templates`, the variance of a point that is uniform in a grid cell.
    fn compute_spacing_variances(self, templates: MatRef<f64>) -> Vec<f64> {
        let compute_variance = |j| {
            let sum_squared_steps = |k: usize| {
                let (time, age) = (k % self.time_count, k / self.time_count % self.age_count);
                let later = k - time + (time + 1) % self.time_count;
                let older = if age + 1 < self.age_count { k + self.time_count } else { k };
                [later, older].map(|next| (templates[(next, j)] - templates[(k, j)]).powi(2))
            };
            let total: f64 = (0..templates.nrows()).flat_map(sum_squared_steps).sum();
            total / (12 * templates.nrows()) as f64
        };
        (0..templates.ncols()).map(compute_variance).collect()
    }
}

/// The median and the interval of a histogram whose bins are centred on 0, 1, 2 and so on.
fn summarise_linear(probabilities: &[f64], level: f64) -> [f64; 3] {
    let differs = |p: &f64| (p - probabilities[0]).abs() > SETTINGS.flatness_tolerance;
    if !probabilities.iter().any(differs) {
        return [f64::NAN; 3];
    }
    [0.5, (1.0 - level) / 2.0, (1.0 + level) / 2.0].map(|mut remaining| {
        for (index, &probability) in probabilities.iter().enumerate() {
            if remaining < probability {
                return index as f64 - 0.5 + remaining / probability;
            }
            remaining -= probability;
        }
        probabilities.len() as f64 - 0.5
    })
}

/// As [`summarise_linear`], on a circle that is cut opposite the circular mean.
fn summarise_circular(probabilities: &[f64], level: f64) -> [f64; 3] {
    let count = probabilities.len() as f64;
    let [sine, cosine] = [f64::sin, f64::cos].map(|function| {
        let terms = probabilities.iter().enumerate();
        terms.map(|(index, p)| p * function(TAU * index as f64 / count)).sum::<f64>()
    });
    let cut = ((sine.atan2(cosine) / TAU + 0.5) * count).round() as usize % probabilities.len();
    let rotated = [&probabilities[cut..], &probabilities[..cut]].concat();
    summarise_linear(&rotated, level).map(|position| position + cut as f64)
}

#[cfg(test)]
mod tests;
