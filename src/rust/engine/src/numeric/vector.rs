//! Operations on slices of `f64`.

use pulp::Simd;

use super::simd::{F64_LANES, F64x8, SimdFloat, arch};

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum.algebraic_add(a * b))
}

pub fn sum_of_squares(values: &[f64]) -> f64 {
    dot(values, values)
}

pub fn multiply_elements(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The nearest power of `2^(1 / steps_per_doubling)` to a positive `value`. Estimates from `f32`
/// products are rounded so, since their errors would let the unit of the data, or the order of the
/// samples, change the path of a later search.
pub fn round_on_log_scale(value: f64, steps_per_doubling: f64) -> f64 {
    ((value.log2() * steps_per_doubling).round() / steps_per_doubling).exp2()
}

/// The log of the sum of the numbers whose `logs` are given, without overflow.
pub fn compute_log_sum<const N: usize>(logs: [f64; N]) -> f64 {
    let largest = logs.into_iter().fold(f64::MIN, f64::max);
    largest + logs.into_iter().map(|log| (log - largest).exp()).sum::<f64>().ln()
}

/// Probabilities that are proportional to the exponentials of `logs`.
pub fn normalise_logs(logs: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = logs.collect();
    let largest = values.iter().copied().fold(f64::MIN, f64::max);
    values.iter_mut().for_each(|value| *value = (*value - largest).exp());
    let total: f64 = values.iter().sum();
    values.into_iter().map(|value| value / total).collect()
}

/// The sum of `a[i] * b[i] * weights[i]`.
#[pulp::with_simd(weighted_dot = arch())]
#[inline(always)]
pub fn weighted_dot_with<S: Simd>(simd: S, a: &[f64], b: &[f64], weights: &[f64]) -> f64 {
    let [sum] = weighted_dot_each(simd, [a], b, weights);
    sum
}

/// [`weighted_dot`] of each of `columns` with `other`. No slice is shorter than `weights`.
#[inline(always)]
pub fn weighted_dot_each<S: Simd, const N: usize>(
    simd: S,
    columns: [&[f64]; N],
    other: &[f64],
    weights: &[f64],
) -> [f64; N] {
    let weight_chunks = weights.as_chunks::<F64_LANES>().0;
    let chunk_count = weight_chunks.len();
    let mut column_chunks = [weight_chunks; N];
    for (chunks, column) in column_chunks.iter_mut().zip(columns) {
        *chunks = &column.as_chunks().0[..chunk_count];
    }
    let other_chunks = &other.as_chunks().0[..chunk_count];
    let mut sums = [F64x8::splat(simd, 0.0); N];
    for i in 0..chunk_count {
        let weighted = F64x8::new(simd, other_chunks[i]) * F64x8::new(simd, weight_chunks[i]);
        for (sum, chunks) in sums.iter_mut().zip(column_chunks) {
            *sum = F64x8::new(simd, chunks[i]).mul_add(weighted, *sum);
        }
    }
    let mut totals = [0.0; N];
    for ((total, sum), column) in totals.iter_mut().zip(sums).zip(columns) {
        let remainder = chunk_count * F64_LANES..weights.len();
        *total =
            remainder.fold(sum.reduce_sum(), |sum, i| sum + column[i] * (other[i] * weights[i]));
    }
    totals
}

/// `outcome - columns * coefficients`.
#[pulp::with_simd(compute_residuals = arch())]
#[inline(always)]
pub fn compute_residuals_with<S: Simd>(
    _simd: S,
    outcome: &[f64],
    columns: &[&[f64]],
    coefficients: &[f64],
) -> Vec<f64> {
    let mut residuals = outcome.to_vec();
    for (column, &coefficient) in columns.iter().zip(coefficients) {
        if coefficient != 0.0 {
            for (residual, value) in residuals.iter_mut().zip(*column) {
                *residual -= coefficient * value;
            }
        }
    }
    residuals
}

/// Sets `x` to `x_weight * x + y_weight * y`. The shorter vector is padded with zeros.
pub fn add_scaled(x: &mut Vec<f64>, x_weight: f64, y: &[f64], y_weight: f64) {
    x.resize(x.len().max(y.len()), 0.0);
    x.iter_mut().for_each(|x| *x *= x_weight);
    x.iter_mut().zip(y).for_each(|(x, y)| *x += y_weight * y);
}

#[cfg(test)]
mod tests;
