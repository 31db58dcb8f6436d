//! Weighted least squares by the normal equations: a Gram matrix and its Cholesky factors.

use std::ops::Index;

use pulp::Simd;

use super::simd::arch;
use super::vector::{compute_residuals, dot, sum_of_squares, weighted_dot_each};
use crate::settings::define_settings;

define_settings! {
    /// When the Cholesky decomposition drops a column as collinear.
    struct CholeskySettings {
        /// The minimum root mean square of a column after the earlier ones are projected out.
        /// Columns are of order 1, so a smaller remainder would need a huge coefficient.
        rank_tolerance: f64 = 3e-4,
        /// The rounding error of a squared pivot, as a proportion of the column's sum of squares.
        rounding_tolerance: f64 = 1e-12,
    }
}

/// A symmetric matrix of weighted cross-products, `X'WX`.
#[derive(Clone)]
pub struct Gram {
    size: usize,
    entries: Vec<f64>,
}

impl Index<(usize, usize)> for Gram {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.entries[row * self.size + column]
    }
}

impl Gram {
    /// Evaluates `entry` on the lower triangle.
    pub fn from_fn(size: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut entries = vec![0.0; size * size];
        for i in 0..size {
            for j in 0..=i {
                let value = entry(i, j);
                entries[i * size + j] = value;
                entries[j * size + i] = value;
            }
        }
        Self { size, entries }
    }

    pub fn from_columns(columns: &[impl AsRef<[f64]>], weights: &[f64]) -> Self {
        multiply_columns(&Vec::from_iter(columns.iter().map(AsRef::as_ref)), weights)
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.entries[index * self.size..][..self.size]
    }

    /// An upper bound on the largest eigenvalue: `trace(G^8)^(1/8)`.
    pub fn bound_max_eigenvalue(&self) -> f64 {
        let square = |gram: &Self| Self::from_fn(gram.size, |i, j| dot(gram.row(i), gram.row(j)));
        sum_of_squares(&square(&square(self)).entries).powf(1.0 / 8.0)
    }

    /// The Cholesky factor of `column_indices`, in that order, without the columns that are
    /// collinear with earlier ones. Column 0 must be constant 1: its entry is the total weight.
    pub fn cholesky(&self, column_indices: impl IntoIterator<Item = usize>) -> Cholesky {
        let mut cholesky = Cholesky {
            columns: Vec::with_capacity(self.size),
            lower: Vec::with_capacity(self.size * (self.size + 1) / 2),
        };
        let mut row = Vec::with_capacity(self.size);
        for column in column_indices {
            cholesky.forward_substitute_into(self, column, &mut row);
            let pivot = self[(column, column)] - sum_of_squares(&row);
            let min_pivot = SETTINGS.rank_tolerance.powi(2) * self[(0, 0)]
                + SETTINGS.rounding_tolerance * self[(column, column)];
            if pivot > min_pivot {
                cholesky.lower.extend(&row);
                cholesky.lower.push(pivot.sqrt());
                cholesky.columns.push(column);
            }
        }
        cholesky
    }
}

#[pulp::with_simd(multiply_columns = arch())]
#[inline(always)]
fn multiply_columns_with<S: Simd>(simd: S, columns: &[&[f64]], weights: &[f64]) -> Gram {
    /// The dot products of one pass, whose accumulators fit in the registers.
    const BATCH_SIZE: usize = 4;
    let size = columns.len();
    let mut entries = vec![0.0; size * size];
    for (i, column) in columns.iter().enumerate() {
        for first in (0..=i).step_by(BATCH_SIZE) {
            let batch: [_; BATCH_SIZE] = std::array::from_fn(|k| columns[i.min(first + k)]);
            for (j, sum) in (first..=i).zip(weighted_dot_each(simd, batch, column, weights)) {
                (entries[i * size + j], entries[j * size + i]) = (sum, sum);
            }
        }
    }
    Gram { size, entries }
}

/// The Cholesky factor `L` of a principal submatrix of a [`Gram`] matrix.
#[derive(Clone, Default)]
pub struct Cholesky {
    /// The indices of the factorised columns in the Gram matrix.
    pub columns: Vec<usize>,
    /// The lower triangle, packed by rows.
    lower: Vec<f64>,
}

impl Cholesky {
    /// The entries of a row left of the diagonal, and its diagonal entry.
    fn row(&self, index: usize) -> (&[f64], f64) {
        let start = index * (index + 1) / 2;
        (&self.lower[start..start + index], self.lower[start + index])
    }

    /// `L^-1 X'Wy`, where `y` is the column `outcome_index` of `gram`.
    pub fn forward_substitute(&self, gram: &Gram, outcome_index: usize) -> Vec<f64> {
        let mut solution = Vec::with_capacity(self.columns.len());
        self.forward_substitute_into(gram, outcome_index, &mut solution);
        solution
    }

    fn forward_substitute_into(&self, gram: &Gram, outcome_index: usize, solution: &mut Vec<f64>) {
        solution.clear();
        for (index, &column) in self.columns.iter().enumerate() {
            let (row, diagonal) = self.row(index);
            solution.push((gram[(column, outcome_index)] - dot(row, solution)) / diagonal);
        }
    }

    /// The residual sum of squares of the column `outcome_index` on the factorised columns.
    pub fn compute_rss(&self, gram: &Gram, outcome_index: usize) -> f64 {
        gram[(outcome_index, outcome_index)]
            - sum_of_squares(&self.forward_substitute(gram, outcome_index))
    }

    /// A coefficient for each column before `outcome_index`: 0 if it is not factorised.
    pub fn solve_coefficients(&self, gram: &Gram, outcome_index: usize) -> Vec<f64> {
        let mut rhs = self.forward_substitute(gram, outcome_index);
        let mut coefficients = vec![0.0; outcome_index];
        for (index, &column) in self.columns.iter().enumerate().rev() {
            let (row, diagonal) = self.row(index);
            coefficients[column] = rhs[index] / diagonal;
            rhs.iter_mut().zip(row).for_each(|(rhs, entry)| *rhs -= entry * coefficients[column]);
        }
        coefficients
    }

    /// The columns of `Q = X L^-T`, which are orthonormal under the Gram matrix's weights.
    pub fn orthonormalise_columns(&self, columns: &[&[f64]]) -> Vec<Vec<f64>> {
        let mut basis: Vec<Vec<f64>> = Vec::with_capacity(self.columns.len());
        for (index, &column) in self.columns.iter().enumerate() {
            let (row, diagonal) = self.row(index);
            let earlier: Vec<_> = basis.iter().map(Vec::as_slice).collect();
            let mut next = compute_residuals(columns[column], &earlier, row);
            next.iter_mut().for_each(|value| *value *= diagonal.recip());
            basis.push(next);
        }
        basis
    }
}

#[cfg(test)]
mod tests;
