//! Grid search for all genes at once, as a matrix product with bound-based pruning.
//!
//! The product gives an upper bound on each point's partial R², and the exact value is computed
//! only where that bound exceeds the gene's incumbent. With equal weights the bound is exact:
//! `|Q'v|²` for the basis `Q` and the residuals `v`. Otherwise it is the gene's [`UpperBound`].

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use faer::{Mat, MatMut, MatRef};
use pulp::Simd;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::context::SearchContext;
use super::covariate_residuals::{CovariateResiduals, UpperBound};
use super::grid::{Grid, WeatherBasisBlock};
use super::weather_basis::WeatherBasis;
use crate::model::response::ResponseParams;
use crate::numeric::matrix_product::multiply_into;
use crate::numeric::simd::{
    AlignedF32x16, F32_LANES, F32x16, SimdFloat, arch, as_flattened, as_flattened_mut,
};
use crate::progress::{Cancelled, ProgressHandle};
use crate::settings::define_settings;

define_settings! {
    struct GridSearchSettings {
        /// The ratio by which bounds are raised, so that `f32` rounding never prunes the optimum.
        bound_safety_factor: f32 = 1.001,
    }
}

/// The number of genes that are multiplied with a block of the grid at once.
const PANEL_WIDTH: usize = 4 * F32_LANES;

/// A value for each gene of a panel.
type PanelRow = [AlignedF32x16; PANEL_WIDTH / F32_LANES];

/// A gene's residuals, and its incumbent on each factor's grid.
type GeneEntry<'a> = (&'a CovariateResiduals, &'a [AtomicArgmax]);

/// Genes that have the same kind of upper bound. Each matrix has a row for each.
struct GenePanel<'a> {
    genes: Vec<GeneEntry<'a>>,
    residuals: Mat<f32>,
    bound_diagonals: Option<(UpperBound, Mat<f32>)>,
}

/// A running maximum of non-negative values with its index, packed so that integer order is value
/// order. Ties go to the lowest index, so the result is independent of thread scheduling.
struct AtomicArgmax(AtomicU64);

impl AtomicArgmax {
    /// Starts at the value 0 and the index 0.
    fn new() -> Self {
        Self(AtomicU64::new(u32::MAX.into()))
    }

    fn update(&self, value: f32, index: u32) {
        self.0.fetch_max(u64::from(value.to_bits()) << 32 | u64::from(!index), Relaxed);
    }

    fn value(&self) -> f32 {
        f32::from_bits((self.0.load(Relaxed) >> 32) as u32)
    }

    fn index(&self) -> u32 {
        !(self.0.load(Relaxed) as u32)
    }
}

/// For each gene and grid, the point that maximises the partial R², or the first point if none is
/// estimable. `grids[i]` is the grid of factor `i`.
pub fn search_grid(
    context: &SearchContext,
    grids: &[Grid],
    genes: &[&CovariateResiduals],
    progress: ProgressHandle,
) -> Result<Vec<Vec<ResponseParams>>, Cancelled> {
    if genes.is_empty() {
        return progress.report_done().map(|()| Vec::new());
    }
    let design = &context.collapsed_design;
    let incumbents: Vec<_> = (0..genes.len() * grids.len()).map(|_| AtomicArgmax::new()).collect();
    let mut genes: Vec<_> = genes.iter().copied().zip(incumbents.chunks(grids.len())).collect();
    genes.sort_by_key(|gene| gene.0.upper_bound());
    let panels = make_panels(&genes, design.row_count());

    // In random order, a good incumbent is found early, and prunes most later points.
    let mut blocks: Vec<_> = grids.iter().flat_map(Grid::blocks).collect();
    blocks.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let panel_progress = progress.split_evenly(blocks.len() * panels.len());
    let make_buffers = || (WeatherBasisBlock::default(), Vec::new());
    blocks.par_iter().try_for_each_init(make_buffers, |(bases, pairwise_products), block| {
        bases.fill(context, block);
        if panels.iter().any(|panel| panel.bound_diagonals.is_some()) {
            compute_pairwise_products(&bases.columns, design.vector_count(), pairwise_products);
        }
        panels.iter().try_for_each(|panel| {
            evaluate_block(panel, block.grid.factor, bases, pairwise_products);
            panel_progress.report_done()
        })
    })?;
    let to_points = |incumbents: &[AtomicArgmax]| {
        grids.iter().zip(incumbents).map(|(grid, best)| grid.point(best.index())).collect()
    };
    Ok(incumbents.chunks(grids.len()).map(to_points).collect())
}

/// `genes` are sorted by their kind of upper bound.
fn make_panels<'a>(genes: &[GeneEntry<'a>], row_count: usize) -> Vec<GenePanel<'a>> {
    let bound_groups = genes.chunk_by(|a, b| a.0.upper_bound() == b.0.upper_bound());
    let panels = bound_groups.flat_map(|genes| genes.chunks(PANEL_WIDTH));
    panels.map(|genes| GenePanel::new(genes, row_count)).collect()
}

impl<'a> GenePanel<'a> {
    fn new(genes: &[GeneEntry<'a>], row_count: usize) -> Self {
        let pack = |columns: Vec<&[f32]>| {
            Mat::from_fn(columns.len(), row_count, |gene, row| columns[gene][row])
        };
        let corrections = genes.iter().filter_map(|gene| gene.0.weight_correction.as_ref());
        let diagonals = corrections.map(|correction| as_flattened(&correction.bound_diagonal));
        Self {
            genes: genes.to_vec(),
            residuals: pack(genes.iter().map(|gene| as_flattened(&gene.0.values)).collect()),
            bound_diagonals: genes[0]
                .0
                .upper_bound()
                .map(|bound| (bound, pack(diagonals.collect()))),
        }
    }
}

/// The products of the rows of `genes` with each of `columns`, which are padded to whole vectors.
fn multiply_panel(genes: &Mat<f32>, columns: &[AlignedF32x16]) -> Vec<PanelRow> {
    let (values, stride) = (as_flattened(columns), genes.ncols().next_multiple_of(F32_LANES));
    let column_count = values.len() / stride;
    let columns = MatRef::from_column_major_slice(values, stride, column_count);
    let mut products = vec![PanelRow::default(); column_count];
    let slots = as_flattened_mut(products.as_flattened_mut());
    let product = MatMut::from_column_major_slice_mut(slots, PANEL_WIDTH, column_count);
    multiply_into(
        product.subrows_mut(0, genes.nrows()),
        genes.as_ref(),
        columns.subrows(0, genes.ncols()),
    );
    products
}

/// For each basis with columns `x` and `y`, the elementwise products `x x`, `x y` and `y y`.
#[pulp::with_simd(compute_pairwise_products = arch())]
#[inline(always)]
fn compute_pairwise_products_with<S: Simd>(
    simd: S,
    bases: &[AlignedF32x16],
    vector_count: usize,
    products: &mut Vec<AlignedF32x16>,
) {
    products.resize(bases.len() / 2 * 3, AlignedF32x16::default());
    let outputs = products.chunks_mut(3 * vector_count);
    for (basis, products) in bases.chunks(2 * vector_count).zip(outputs) {
        for i in 0..vector_count {
            let x = F32x16::load(simd, &basis[i]);
            let y = F32x16::load(simd, &basis[vector_count + i]);
            products[i] = (x * x).store();
            products[vector_count + i] = (x * y).store();
            products[2 * vector_count + i] = (y * y).store();
        }
    }
}

/// Updates the incumbents of a panel's genes with the points of one block.
#[pulp::with_simd(evaluate_block = arch())]
#[inline(always)]
fn evaluate_block_with<S: Simd>(
    simd: S,
    panel: &GenePanel<'_>,
    factor: usize,
    bases: &WeatherBasisBlock,
    pairwise_products: &[AlignedF32x16],
) {
    let vector_count = panel.residuals.ncols().div_ceil(F32_LANES);
    let mut thresholds = PanelRow::default();
    let to_threshold = |incumbent: &AtomicArgmax| incumbent.value() / SETTINGS.bound_safety_factor;
    for (threshold, (_, incumbents)) in
        as_flattened_mut(&mut thresholds).iter_mut().zip(&panel.genes)
    {
        *threshold = to_threshold(&incumbents[factor]);
    }
    let projections = multiply_panel(&panel.residuals, &bases.columns);
    let grams = (panel.bound_diagonals.as_ref())
        .map_or_else(Vec::new, |(_, diagonals)| multiply_panel(diagonals, pairwise_products));
    for (i, &point_index) in bases.point_indices.iter().enumerate() {
        let gene_vectors = thresholds.iter_mut().zip(panel.genes.chunks(F32_LANES));
        for (vector_index, (thresholds, genes)) in gene_vectors.enumerate() {
            let load = |row: &PanelRow| F32x16::load(simd, &row[vector_index]);
            let (x, y) = (load(&projections[2 * i]), load(&projections[2 * i + 1]));
            let threshold = F32x16::load(simd, thresholds);
            let margins = match panel.bound_diagonals {
                None => x.mul_add(x, y * y) - threshold,
                Some((bound, _)) => {
                    let [xx, xy, yy] = &grams.as_chunks().0[i];
                    bound.compute_margin([x, y], [load(xx), load(xy), load(yy)], threshold)
                }
            };
            if margins.reduce_max() <= 0.0 {
                continue;
            }
            let storage = &bases.columns[2 * i * vector_count..][..2 * vector_count];
            let basis = WeatherBasis::from_storage(storage);
            let lanes = thresholds.0.iter_mut().zip(margins.lanes).zip(genes);
            for ((threshold, margin), (residuals, incumbents)) in lanes {
                if margin > 0.0 {
                    let r_squared = residuals.partial_r_squared(simd, basis);
                    if r_squared > *threshold {
                        incumbents[factor].update(r_squared, point_index);
                        *threshold = to_threshold(&incumbents[factor]);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
