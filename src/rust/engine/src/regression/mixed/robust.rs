//! Weights that allow for unequal error variances and for outliers.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use pulp::Simd;

use super::data::MixedData;
use super::reml::MixedFit;
use crate::model::sample::TimePoint;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::arch;
use crate::numeric::vector::sum_of_squares;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::settings::define_settings;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY};

define_settings! {
    struct RobustSettings {
        /// In standard deviations. A larger residual is down-weighted to this size. Gaussian errors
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

/// The first two harmonics of the day, with a mean square of 1.
pub fn evaluate_daily_predictors(time_point: TimePoint) -> [f64; 4] {
    let [first, second] =
        [1, 2].map(|order| COS_SIN_TABLE[time_point.minute_of_day * order % MINUTES_PER_DAY]);
    [first[0], first[1], second[0], second[1]].map(|value| value * std::f64::consts::SQRT_2)
}

fn divide_elements(numerators: &[f64], denominators: &[f64]) -> Vec<f64> {
    numerators.iter().zip(denominators).map(|(a, b)| a / b).collect()
}

/// The mean of `squares`, with each capped at the outlier cutoff.
#[pulp::with_simd(compute_winsorised_mean = arch())]
#[inline(always)]
fn compute_winsorised_mean_with<S: Simd>(_simd: S, squares: &[f64]) -> f64 {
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
            shrinkage = 1.0 - SETTINGS.min_statistic * N as f64 / statistic;
            if shrinkage.is_nan() || shrinkage <= 0.0 {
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

/// The gene's own weights, divided by a variance function of the time of day, the age, the fitted
/// value and the weight itself, and lowered for outliers. The residuals are those of `fit`.
pub fn compute_robust_weights(
    problem: &LeastSquaresProblem,
    data: &MixedData,
    fit: &MixedFit,
) -> Vec<f64> {
    let LeastSquaresProblem { design, gene, .. } = problem;
    let residuals = data.combine_rows(&fit.compute_residual_coefficients(data.design));
    let fitted = |i: usize| gene.values[i] - residuals[i];
    let residual_scale = fit.factorisation.rss().sqrt();
    let count = gene.sample_count;
    let (mut indices, mut predictors, mut squares) =
        (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
    for (time, range) in data.design.time_point_ranges.iter().enumerate() {
        let precision = data.precisions()[time];
        let mean = range.clone().map(|i| data.weights[i] * residuals[i]).sum::<f64>() / precision;
        // The part of the mean residual that the time process leaves to the errors.
        let projection = fit.projections[(fit.factorisation.outcome_index(), time)];
        let mean_error = f64::from(projection) * residual_scale / precision;
        let scale = f64::from(fit.factorisation.filter.steps[time].scale);
        let process_leverage = 1.0 - scale * scale / precision;
        let [a, b, c, d] = evaluate_daily_predictors(data.design.time_points[time]);
        for i in range.clone().filter(|&i| gene.weights[i] > 0.0) {
            let leverage = process_leverage * data.weights[i] / precision;
            let error = residuals[i] - mean + mean_error;
            indices.push(i);
            predictors.push([a, b, c, d, design.ages[i], fitted(i), gene.weights[i].ln()]);
            squares.push(gene.weights[i] * error * error / (1.0 - leverage).max(f64::EPSILON));
        }
    }
    let variances = fit_variance_function(&predictors, &squares);
    let ratios = divide_elements(&squares, &variances);
    let cap = SETTINGS.outlier_cutoff.powi(2) * compute_winsorised_mean(&ratios);
    let mut weights = gene.weights.clone();
    for ((i, ratio), variance) in indices.into_iter().zip(ratios).zip(&variances) {
        weights[i] *= if ratio > cap && cap > 0.0 { cap / ratio } else { 1.0 } / variance;
    }
    weights
}

/// How far the plain mean of `residuals` is above their weighted mean, beyond chance.
///
/// Weights are informative when samples of low weight are also biased: the log of a small count is
/// too low on average, and so are most outliers. A weighted fit then describes the best samples,
/// and overestimates a typical one. This is Hausman's contrast, shrunk by James and Stein's factor.
pub fn estimate_weighting_bias(residuals: &[f64], weights: &[f64]) -> f64 {
    let observed = || residuals.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
    let count = observed().count() as f64;
    let total_weight: f64 = weights.iter().sum();
    let error_variance = observed().map(|(r, weight)| weight * r * r).sum::<f64>() / count;
    let (mut contrast, mut variance) = (0.0, 0.0);
    for (residual, weight) in observed() {
        let coefficient = count.recip() - weight / total_weight;
        contrast += coefficient * residual;
        variance += coefficient * coefficient * error_variance / weight;
    }
    contrast * (1.0 - SETTINGS.min_statistic * variance / (contrast * contrast)).max(0.0)
}

#[cfg(test)]
mod tests;
