//! Regressions of squared residuals, by which a gene's errors get unequal variances.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use pulp::Simd;

use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::arch;
use crate::numeric::vector::sum_of_squares;
use crate::regression::design::Groups;
use crate::settings::define_settings;

define_settings! {
    struct VarianceFunctionSettings {
        /// In standard deviations. A larger residual counts as one of this size. Gaussian errors
        /// seldom reach it.
        outlier_cutoff: f64 = 3.5,
        /// Iterations of the winsorised variance and of the gamma regression. Both converge fast.
        iterations: usize = 4,
        /// A ridge penalty on the variance function, in samples, for collinear predictors.
        ridge_samples: f64 = 10.0,
        /// For each predictor. The variance function is shrunk by James and Stein's factor, and is
        /// constant unless the score statistic exceeds this. Noisy weights would inflate the test.
        min_statistic: f64 = 2.0,
    }
}

/// James and Stein's factor, for a chi-squared `statistic` of `count` predictors.
pub fn compute_shrinkage(statistic: f64, count: usize) -> f64 {
    (1.0 - SETTINGS.min_statistic * count as f64 / statistic).max(0.0)
}

/// The relative variance of each of `groups`, from the `squares` of the items at `indices`. Each has
/// one more item of the average size, which keeps the variance of a constant group positive.
pub fn fit_group_variances(groups: &Groups, indices: &[usize], squares: &[f64]) -> Vec<f64> {
    let mut members = vec![Vec::new(); groups.group_count];
    for (&index, &square) in indices.iter().zip(squares) {
        members[groups.group_indices[index]].push(square);
    }
    let sum_squares = |squares: &Vec<f64>| match squares.len() {
        0 => 0.0,
        count => count as f64 * compute_winsorised_mean(squares),
    };
    let sums: Vec<_> = members.iter().map(sum_squares).collect();
    let mean = (sums.iter().sum::<f64>() / squares.len() as f64).max(f64::MIN_POSITIVE);
    let counts = || members.iter().map(|squares| squares.len() as f64);
    let ratios: Vec<_> =
        sums.iter().zip(counts()).map(|(sum, count)| (sum / mean + 1.0) / (count + 1.0)).collect();
    // Bartlett's statistic, whose mean is the number of groups less 1 under equal variances.
    let statistic = ratios.iter().zip(counts()).map(|(r, count)| count * (r - 1.0 - r.ln())).sum();
    let shrinkage = compute_shrinkage(statistic, groups.group_count);
    ratios.iter().map(|ratio| ratio.powf(shrinkage)).collect()
}

pub fn divide_elements(numerators: &[f64], denominators: &[f64]) -> Vec<f64> {
    numerators.iter().zip(denominators).map(|(a, b)| a / b).collect()
}

/// The mean of `squares`, with each capped at the outlier cutoff.
#[pulp::with_simd(compute_winsorised_mean = arch())]
#[inline(always)]
pub fn compute_winsorised_mean_with<S: Simd>(_simd: S, squares: &[f64]) -> f64 {
    let mut mean = f64::INFINITY;
    for _ in 0..=SETTINGS.iterations {
        let cap = SETTINGS.outlier_cutoff.powi(2) * mean;
        let add_capped = |sum: f64, &x: &f64| sum.algebraic_add(if x < cap { x } else { cap });
        let next = squares.iter().fold(0.0, add_capped) / squares.len() as f64;
        if std::mem::replace(&mut mean, next) == next {
            break;
        }
    }
    mean
}

/// The relative variance at each of some squared residuals, by a robust gamma regression with a log
/// link on `predictors`, which are of order 1.
pub fn fit_variance_function<const N: usize>(predictors: &[[f64; N]], squares: &[f64]) -> Vec<f64> {
    let count = squares.len();
    let mut means = [0.0; N];
    for values in predictors {
        means.iter_mut().zip(values).for_each(|(mean, value)| *mean += value);
    }
    let means = means.map(|sum| sum / count as f64);
    let matrix = BlockMatrix::from_fn(N, count, |row, i| predictors[i][row] - means[row]);
    let ridge = Mat::<f64>::identity(N, N) * SETTINGS.ridge_samples;
    let mut variances = vec![1.0; count];
    let Ok(information) = (matrix.compute_lower_gram().to_matrix() + &ridge).llt(Side::Lower)
    else {
        return variances;
    };
    let (mut coefficients, mut shrinkage) = (Col::zeros(N), 1.0);
    for iteration in 1..=SETTINGS.iterations {
        let ratios = divide_elements(squares, &variances);
        let scale = compute_winsorised_mean(&ratios).max(f64::MIN_POSITIVE);
        let cap = SETTINGS.outlier_cutoff.powi(2);
        let factor = scale.recip();
        let residuals: Vec<_> =
            ratios.iter().map(|ratio| (ratio * factor).min(cap) - 1.0).collect();
        let score = Col::from_iter(matrix.multiply_vector(&residuals)) - &ridge * &coefficients;
        let step = information.solve(&score);
        if iteration == 1 {
            let statistic = score.transpose() * &step * count as f64 / sum_of_squares(&residuals);
            shrinkage = compute_shrinkage(statistic, N);
            if shrinkage == 0.0 {
                break;
            }
        }
        coefficients += step;
        let exponent = if iteration == SETTINGS.iterations { shrinkage } else { 1.0 };
        let logs = matrix.combine_rows(&Vec::from_iter(coefficients.iter().map(|c| exponent * c)));
        variances = logs.into_iter().map(|log| f64::from((log as f32).exp())).collect();
    }
    let mean = variances.iter().sum::<f64>() / count as f64;
    variances.into_iter().map(|variance| variance / mean).collect()
}

#[cfg(test)]
mod tests;
