//! The matrix of correlations between genes, in `f32`.

use faer::{Mat, MatMut};
use rayon::prelude::*;

use crate::numeric::matrix_product::multiply_into;
use crate::progress::{Cancelled, ProgressHandle};

/// The number of rows in one task of a thread.
const ROWS_PER_BLOCK: usize = 96;

pub struct Similarities {
    /// In row-major order.
    values: Vec<f32>,
    column_count: usize,
}

impl Similarities {
    /// The dot product of each of `rows` with each of `columns`, or its absolute value.
    pub fn new(
        rows: &[&[f64]],
        columns: &[&[f64]],
        is_absolute: bool,
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let to_matrix =
            |genes: &[&[f64]]| Mat::from_fn(rows[0].len(), genes.len(), |i, j| genes[j][i] as f32);
        let column_profiles = to_matrix(columns);
        let column_count = columns.len();
        let mut values = vec![0.0; rows.len() * column_count];
        let outputs = values.par_chunks_mut(ROWS_PER_BLOCK * column_count);
        outputs.zip(rows.par_chunks(ROWS_PER_BLOCK)).try_for_each(|(values, profiles)| {
            let product = MatMut::from_column_major_slice_mut(values, column_count, profiles.len());
            multiply_into(product, column_profiles.transpose(), to_matrix(profiles).as_ref());
            if is_absolute {
                values.iter_mut().for_each(|value| *value = value.abs());
            }
            progress.subdivide(profiles.len() as f64 / rows.len() as f64).report_done()
        })?;
        Ok(Self { values, column_count })
    }

    pub fn row(&self, gene: usize) -> &[f32] {
        &self.values[gene * self.column_count..][..self.column_count]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.values.chunks(self.column_count)
    }

    /// The type 7 quantile (R's default) of the off-diagonal entries of a symmetric matrix.
    pub fn quantile(&self, probability: f64) -> f64 {
        let lower_triangle: Vec<_> = self.rows().enumerate().map(|(i, row)| &row[..i]).collect();
        let mut pairs = lower_triangle.concat();
        // Each pair occurs twice in the matrix.
        let rank = probability * (2 * pairs.len() - 1) as f64;
        let (low, high) = (rank as usize / 2, rank.ceil() as usize / 2);
        let (_, &mut lower, above) = pairs.select_nth_unstable_by(low, f32::total_cmp);
        let upper = if high > low { above.iter().copied().fold(f32::MAX, f32::min) } else { lower };
        f64::from(lower) + rank.fract() * (f64::from(upper) - f64::from(lower))
    }
}

#[cfg(test)]
mod tests;
