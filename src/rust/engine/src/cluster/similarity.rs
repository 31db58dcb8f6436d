//! The matrix of correlations between genes, in `f32`.

use pulp::Simd;
use rayon::prelude::*;

use crate::numeric::gemm::{BLOCK_COLUMNS, PANEL_WIDTH, PanelRow, multiply_panel, pack_panel};
use crate::numeric::simd::{AlignedF32x16, arch, as_flattened};
use crate::progress::{Cancelled, ProgressHandle};

/// The number of rows that are multiplied with a panel while it is in the cache.
const ROWS_PER_BLOCK: usize = 16 * BLOCK_COLUMNS;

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
        let pack = |genes| pack_panel(genes, rows[0].len(), |gene: &&[f64], i| gene[i] as f32);
        let panels: Vec<_> = columns.par_chunks(PANEL_WIDTH).map(pack).collect();
        let column_count = columns.len();
        let mut values = vec![0.0; rows.len() * column_count];
        let outputs = values.par_chunks_mut(ROWS_PER_BLOCK * column_count);
        outputs.zip(rows.par_chunks(ROWS_PER_BLOCK)).try_for_each(|(values, profiles)| {
            fill_block(profiles, &panels, values);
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

#[pulp::with_simd(fill_block = arch())]
#[inline(always)]
fn fill_block_with<S: Simd>(
    simd: S,
    profiles: &[&[f64]],
    panels: &[Vec<PanelRow>],
    values: &mut [f32],
) {
    let column_count = values.len() / profiles.len();
    let mut packed: Vec<_> =
        profiles.iter().flat_map(|profile| AlignedF32x16::pack(profile.iter().copied())).collect();
    let mut products = vec![PanelRow::default(); profiles.len().next_multiple_of(BLOCK_COLUMNS)];
    packed.resize(packed.len() / profiles.len() * products.len(), AlignedF32x16::default());
    for (index, panel) in panels.iter().enumerate() {
        multiply_panel(simd, &packed, panel, PANEL_WIDTH, &mut products);
        let columns = index * PANEL_WIDTH..column_count.min((index + 1) * PANEL_WIDTH);
        for (row, product) in values.chunks_mut(column_count).zip(&products) {
            row[columns.clone()].copy_from_slice(&as_flattened(product)[..columns.len()]);
        }
    }
}

#[cfg(test)]
mod tests;
