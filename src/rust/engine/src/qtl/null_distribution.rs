//! The null distribution of the largest statistic among correlated markers.
//!
//! If each of `M` markers exceeds a threshold with probability `p`, some marker does with
//! probability `M p E[1 / N]`. `N` is the number that exceed it, given that a random one does
//! (Owen, Maximov and Chertkov's importance sampling of a union). Its relative error does not grow
//! in the tail, where permutations would need millions of draws. The result is stored as an
//! effective number of independent markers at each threshold.

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::population::{Covariance, Population};
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

const THRESHOLD_COUNT: usize = 16;

define_settings! {
    /// The size of the simulation.
    struct NullSettings {
        /// The draws. The p-values get a relative standard error of about 5%.
        draw_count: usize = 512,
        /// The draws that are multiplied by the markers at a time, which bounds the memory.
        batch_size: usize = 16,
        /// The statistics at which the distribution is estimated, up to a pointwise p of 1e-13.
        thresholds: [f64; THRESHOLD_COUNT] =
            [1., 3., 5., 7., 9., 11., 13., 15., 17., 19., 22., 25., 29., 34., 42., 60.],
        /// The largest genome-wide p-value that is converted to a number of markers. Nearer to 1,
        /// the conversion magnifies the simulation's error.
        max_p_value: f64 = 0.7,
    }
}

/// The upper tail of the chi-squared distribution with a `column_count` of 1 or 2.
pub fn compute_pointwise_p(statistic: f64, column_count: usize) -> f64 {
    let half = statistic.max(0.0) / 2.0;
    if column_count == 1 { libm::erfc(half.sqrt()) } else { (-half).exp() }
}

pub struct NullDistribution {
    /// For a term of 1 and of 2 columns: pairs of a threshold and an effective number of markers.
    effective_counts: [Vec<(f64, f64)>; 2],
}

/// A random vector of unit norm under `covariance`, orthogonal to the unit vector `direction`.
fn draw_orthogonal(
    covariance: &Covariance,
    direction: &[f64],
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<f64> {
    let mut vector = vec![0.0; direction.len()];
    for (row, precision) in covariance.rows.clone().zip(&covariance.precisions) {
        let radius = (draw_chi_squared(rng) / precision).sqrt();
        vector[row] = radius * (TAU * rng.random::<f64>()).cos();
    }
    let projection = covariance.compute_product(&vector, direction);
    vector.iter_mut().zip(direction).for_each(|(value, x)| *value -= projection * x);
    normalise(covariance, vector)
}

/// A chi-squared value with 2 degrees of freedom.
fn draw_chi_squared(rng: &mut Xoshiro256PlusPlus) -> f64 {
    -2.0 * (1.0 - rng.random::<f64>()).ln()
}

fn normalise(covariance: &Covariance, vector: Vec<f64>) -> Vec<f64> {
    let norm = covariance.compute_product(&vector, &vector).sqrt();
    vector.into_iter().map(|value| value / norm).collect()
}

/// The number of markers whose statistic exceeds `threshold`, if the two columns have `statistics`
/// at the chosen marker. `correlations` are each marker's with that marker and with each column's
/// remaining noise. A column whose statistic is `None` is absent.
fn count_exceedances(
    correlations: [&[f64]; 3],
    statistics: [Option<f64>; 2],
    threshold: f64,
    scale: f64,
) -> usize {
    let [first, second] = statistics.map(|statistic| {
        let unexplained = statistic.map(|statistic| (-statistic / scale).exp());
        unexplained.map_or((0.0, 0.0), |value| ((1.0 - value).sqrt(), value.sqrt()))
    });
    let limit = (-threshold / scale).exp();
    let [marker, first_noise, second_noise] = correlations;
    let is_exceeded = |((marker, a), b): &((&f64, &f64), &f64)| {
        let (a, b) = (first.0 * *marker + first.1 * *a, second.0 * *marker + second.1 * *b);
        (1.0 - a * a) * (1.0 - b * b) < limit
    };
    marker.iter().zip(first_noise).zip(second_noise).filter(is_exceeded).count().max(1)
}

impl NullDistribution {
    pub fn simulate(
        population: &Population,
        covariance: &Covariance,
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let NullSettings { draw_count, batch_size, thresholds, max_p_value } = SETTINGS;
        let norms: Vec<_> = covariance.inverse_informations.iter().map(|x| x.sqrt()).collect();
        let testable: Vec<_> = (0..norms.len()).filter(|&marker| norms[marker] > 0.0).collect();
        let scale = population.get_statistic_scale();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        // The sums of the importance weights, and of those over `N`.
        let mut sums = [[(0.0, 0.0); THRESHOLD_COUNT]; 2];
        for start in (0..draw_count).step_by(batch_size) {
            progress.check_cancelled()?;
            let mut vectors = Vec::new();
            for draw in start..start + batch_size {
                let marker = testable[(2 * draw + 1) * testable.len() / (2 * draw_count)];
                let direction = normalise(covariance, population.rotate_marker(marker));
                let [a, b] = [(); 2].map(|()| draw_orthogonal(covariance, &direction, &mut rng));
                vectors.extend([direction, a, b].map(|vector| covariance.apply_inverse(&vector)));
            }
            let mut products = population.multiply_markers(&vectors);
            for index in 0..vectors.len() {
                let column = products.col_as_slice_mut(index);
                column.iter_mut().zip(&norms).for_each(|(product, norm)| *product *= norm);
            }
            for draw in 0..batch_size {
                let correlations = [0, 1, 2].map(|index| products.col_as_slice(3 * draw + index));
                let excess = draw_chi_squared(&mut rng);
                let proportion = (TAU * rng.random::<f64>()).cos().powi(2);
                for (index, threshold) in thresholds.into_iter().enumerate() {
                    let statistic = threshold + excess;
                    // The tail with 1 degree of freedom is that with 2, times 1 / sqrt(statistic).
                    let cases = [
                        ([Some(statistic), None], statistic.sqrt().recip()),
                        ([proportion, 1.0 - proportion].map(|x| Some(x * statistic)), 1.0),
                    ];
                    for (sums, (statistics, weight)) in sums.iter_mut().zip(cases) {
                        let count = count_exceedances(correlations, statistics, threshold, scale);
                        sums[index].0 += weight;
                        sums[index].1 += weight / count as f64;
                    }
                }
            }
        }
        let effective_counts = [1, 2].map(|column_count| {
            let convert = |(threshold, (total, share)): (f64, (f64, f64))| {
                let pointwise = compute_pointwise_p(threshold, column_count);
                let p_value = testable.len() as f64 * pointwise * share / total;
                let count = (-p_value).ln_1p() / (-pointwise).ln_1p();
                (p_value <= max_p_value).then_some((threshold, count))
            };
            thresholds.into_iter().zip(sums[column_count - 1]).filter_map(convert).collect()
        });
        Ok(Self { effective_counts })
    }

    /// `-ln(1 - p)`, for the genome-wide p-value of the `statistic` of `column_count` columns.
    pub fn compute_cumulative_hazard(&self, statistic: f64, column_count: usize) -> f64 {
        let counts = &self.effective_counts[column_count - 1];
        let index = counts.partition_point(|&(threshold, _)| threshold < statistic);
        let (low, high) = (counts[index.saturating_sub(1)], counts[index.min(counts.len() - 1)]);
        let fraction = if high.0 > low.0 { (statistic - low.0) / (high.0 - low.0) } else { 0.0 };
        let count = low.1 + fraction * (high.1 - low.1);
        -count * (-compute_pointwise_p(statistic, column_count)).ln_1p()
    }
}

#[cfg(test)]
mod tests;
