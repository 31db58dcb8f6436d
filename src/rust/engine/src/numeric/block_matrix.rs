//! A matrix whose rows lie in SIMD lanes, for recursions along many rows at once and for the
//! products of matrices with a few dozen rows.

use std::ops::{Index, IndexMut, Range};

use bytemuck::Zeroable;
use faer::Mat;
use pulp::Simd;

use super::recycled::RecycledBuffer;
use super::simd::{Element, SimdFloat, arch};

/// The columns of a product that are computed at once. Their accumulators hide the latency of a
/// multiply-add, and fit in the registers.
const TILE_WIDTH: usize = 4;

/// A *block* is `F::LANES` rows, stored as one vector for each column. Rows that pad the last block
/// are 0.
#[derive(Clone)]
pub struct BlockMatrix<F: Element> {
    vectors: RecycledBuffer<F::Aligned>,
    row_count: usize,
    column_count: usize,
}

impl<F: Element> BlockMatrix<F> {
    /// `column_count` is positive.
    #[inline(always)]
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        let vectors = RecycledBuffer::zeros(row_count.div_ceil(F::LANES) * column_count);
        Self { vectors, row_count, column_count }
    }

    #[inline(always)]
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        get_entry: impl Fn(usize, usize) -> F,
    ) -> Self {
        let mut matrix = Self::zeros(row_count, column_count);
        for (block, first_row) in matrix.blocks_mut().zip((0..).step_by(F::LANES)) {
            for (column, vector) in block.iter_mut().enumerate() {
                let slots = F::lanes_mut(vector).iter_mut().zip(first_row..row_count);
                slots.for_each(|(slot, row)| *slot = get_entry(row, column));
            }
        }
        matrix
    }

    pub fn nrows(&self) -> usize {
        self.row_count
    }

    pub fn ncols(&self) -> usize {
        self.column_count
    }

    #[inline(always)]
    pub fn blocks(&self) -> std::slice::ChunksExact<'_, F::Aligned> {
        self.vectors.chunks_exact(self.column_count)
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> std::slice::ChunksExactMut<'_, F::Aligned> {
        self.vectors.chunks_exact_mut(self.column_count)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = F> {
        let block = &self.vectors[row / F::LANES * self.column_count..][..self.column_count];
        block.iter().map(move |vector| F::lanes(vector)[row % F::LANES])
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> impl Iterator<Item = &mut F> {
        let block = &mut self.vectors[row / F::LANES * self.column_count..][..self.column_count];
        block.iter_mut().map(move |vector| &mut F::lanes_mut(vector)[row % F::LANES])
    }

    #[inline(always)]
    pub fn set_row(&mut self, row: usize, values: impl Iterator<Item = F>) {
        self.row_mut(row).zip(values).for_each(|(slot, value)| *slot = value);
    }

    /// The matrix of the given `rows`, in that order. Every entry of `self` is finite.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        select_rows(self, rows)
    }

    /// The first `kept_count` rows, followed by `new_rows`.
    pub fn replace_rows(&self, kept_count: usize, new_rows: &Self) -> Self {
        let mut matrix = Self::zeros(kept_count + new_rows.row_count, self.column_count);
        let block_count = kept_count.div_ceil(F::LANES);
        let length = block_count * self.column_count;
        matrix.vectors[..length].copy_from_slice(&self.vectors[..length]);
        for row in matrix.row_count..self.row_count.min(block_count * F::LANES) {
            matrix.set_row(row, std::iter::repeat(F::zero()));
        }
        (0..new_rows.row_count).for_each(|row| matrix.set_row(kept_count + row, new_rows.row(row)));
        matrix
    }

    pub fn to_matrix(&self) -> Mat<f64> {
        Mat::from_fn(self.row_count, self.column_count, |i, j| self[(i, j)].into())
    }

    /// The same for a square matrix, of which only the lower triangle is needed.
    pub fn to_lower_matrix(&self) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.row_count, self.column_count);
        for (index, block) in self.blocks().enumerate() {
            for (column, vector) in block.iter().enumerate().take((index + 1) * F::LANES) {
                let slots = &mut matrix.col_as_slice_mut(column)[index * F::LANES..];
                slots.iter_mut().zip(F::lanes(vector)).for_each(|(slot, &x)| *slot = x.into());
            }
        }
        matrix
    }

    /// Rounds the entries of `matrix`.
    pub fn from_matrix(matrix: &Mat<f64>) -> Self {
        let get_entry = |row, column| F::from_f64(matrix.col_as_slice(column)[row]);
        Self::from_fn(matrix.nrows(), matrix.ncols(), get_entry)
    }

    pub fn into_f32(self) -> BlockMatrix<f32> {
        let Self { vectors, row_count, column_count } = self;
        if F::LANES == f32::LANES {
            return BlockMatrix { vectors: vectors.cast(), row_count, column_count };
        }
        let mut converted = BlockMatrix::<f32>::zeros(row_count, column_count);
        let mut sources = vectors.chunks_exact(column_count);
        for block in converted.blocks_mut() {
            for (start, source) in (0..f32::LANES).step_by(F::LANES).zip(&mut sources) {
                for (target, source) in block.iter_mut().zip(source) {
                    let slots = target.0[start..][..F::LANES].iter_mut().zip(F::lanes(source));
                    slots.for_each(|(slot, &value)| *slot = value.into() as f32);
                }
            }
        }
        converted
    }

    /// `self * other'`.
    pub fn multiply_transposed(&self, other: &Self) -> Self {
        add_product(Self::zeros(self.row_count, other.row_count), self, other, false)
    }

    /// `self * self'`, of which only the lower triangle is valid.
    pub fn compute_lower_gram(&self) -> Self {
        self.add_lower_gram(Self::zeros(self.row_count, self.row_count))
    }

    /// The same plus `addend`.
    pub fn add_lower_gram(&self, addend: Self) -> Self {
        add_product(addend, self, self, true)
    }

    /// `self * other`, where `self` is lower triangular.
    pub fn multiply_triangular(&self, other: &Self) -> Self {
        multiply_triangular(self, other)
    }

    /// `self * vector`.
    pub fn multiply_vector(&self, vector: &[F]) -> Vec<F> {
        multiply_vector(self, vector)
    }

    /// `self' * coefficients`.
    pub fn combine_rows(&self, coefficients: &[F]) -> Vec<F> {
        combine_rows(self, coefficients)
    }

    /// A column for each of `ranges`: the sum of its columns, each times its element of `factors`.
    pub fn sum_columns(&self, ranges: &[Range<usize>], factors: &[F]) -> Self {
        sum_columns(self, ranges, factors)
    }

    /// The sum of squares of each column.
    pub fn sum_column_squares(&self) -> Vec<F> {
        sum_column_squares(self)
    }

    /// The sum of squares of each row.
    pub fn sum_row_squares(&self) -> Vec<F> {
        sum_row_squares(self)
    }

    /// One value for each row, from `reduce_block`, which returns a vector for a block.
    #[inline(always)]
    pub fn reduce_blocks(
        &self,
        mut reduce_block: impl FnMut(&[F::Aligned]) -> F::Aligned,
    ) -> Vec<F> {
        let mut values = Vec::with_capacity(self.row_count.next_multiple_of(F::LANES));
        for block in self.blocks() {
            values.extend_from_slice(F::lanes(&reduce_block(block)));
        }
        values.truncate(self.row_count);
        values
    }
}

impl<F: Element> Index<(usize, usize)> for BlockMatrix<F> {
    type Output = F;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &F {
        &F::lanes(&self.vectors[row / F::LANES * self.column_count + column])[row % F::LANES]
    }
}

impl<F: Element> IndexMut<(usize, usize)> for BlockMatrix<F> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut F {
        let vector = &mut self.vectors[row / F::LANES * self.column_count + column];
        &mut F::lanes_mut(vector)[row % F::LANES]
    }
}

#[pulp::with_simd(select_rows = arch())]
#[inline(always)]
fn select_rows_with<S: Simd, F: Element>(
    simd: S,
    matrix: &BlockMatrix<F>,
    rows: &[usize],
) -> BlockMatrix<F> {
    let column_count = matrix.column_count;
    let mut selected = BlockMatrix::<F>::zeros(rows.len(), column_count);
    let source: &[F] = bytemuck::cast_slice(&matrix.vectors);
    for (block, rows) in selected.blocks_mut().zip(rows.chunks(F::LANES)) {
        // Consecutive rows of one block move at once, by an unaligned load and a mask. In the first
        // and the last column, that load could leave the matrix.
        for column in [0, column_count - 1] {
            let slots = F::lanes_mut(&mut block[column]).iter_mut().zip(rows);
            slots.for_each(|(slot, &row)| *slot = matrix[(row, column)]);
        }
        let Some(inner_columns) = block.get_mut(1..column_count - 1) else { continue };
        let mut first_lane = 0;
        for run in rows.chunk_by(|&a, &b| b == a + 1 && !b.is_multiple_of(F::LANES)) {
            let mut mask = F::Aligned::zeroed();
            F::lanes_mut(&mut mask)[first_lane..][..run.len()].fill(F::one());
            let second_column = (run[0] / F::LANES * column_count + 1) * F::LANES;
            let start = second_column + run[0] % F::LANES - first_lane;
            let (mask, values) = (F::load(simd, &mask), source[start..].chunks_exact(F::LANES));
            for (slot, values) in inner_columns.iter_mut().zip(values) {
                let values = bytemuck::pod_read_unaligned(bytemuck::cast_slice(values));
                *slot = F::store(F::load(simd, &values).mul_add(mask, F::load(simd, slot)));
            }
            first_lane += run.len();
        }
    }
    selected
}

/// `product + left * right'`.
#[pulp::with_simd(add_product = arch())]
#[inline(always)]
fn add_product_with<S: Simd, F: Element>(
    simd: S,
    product: BlockMatrix<F>,
    left: &BlockMatrix<F>,
    right: &BlockMatrix<F>,
    is_lower_only: bool,
) -> BlockMatrix<F> {
    let mut product = product;
    for (index, (left, slots)) in left.blocks().zip(product.blocks_mut()).enumerate() {
        let block_count = if is_lower_only { index + 1 } else { usize::MAX };
        for (right, slots) in right.blocks().zip(slots.chunks_mut(F::LANES)).take(block_count) {
            for (tile, slots) in slots.chunks_mut(TILE_WIDTH).enumerate() {
                let mut sums = [F::zero().splat(simd); TILE_WIDTH];
                for (left, right) in left.iter().zip(right) {
                    let factors = &F::lanes(right).as_chunks::<TILE_WIDTH>().0[tile];
                    for (sum, factor) in sums.iter_mut().zip(factors) {
                        *sum = F::load(simd, left).mul_add(factor.splat(simd), *sum);
                    }
                }
                for (slot, sum) in slots.iter_mut().zip(store_tile::<S, F>(sums)) {
                    *slot = F::store(F::load(simd, slot) + F::load(simd, &sum));
                }
            }
        }
    }
    product
}

#[pulp::with_simd(multiply_triangular = arch())]
#[inline(always)]
fn multiply_triangular_with<S: Simd, F: Element>(
    simd: S,
    left: &BlockMatrix<F>,
    right: &BlockMatrix<F>,
) -> BlockMatrix<F> {
    let mut product = BlockMatrix::zeros(left.row_count, right.column_count);
    for (index, (left, slots)) in left.blocks().zip(product.blocks_mut()).enumerate() {
        let left = &left[..left.len().min((index + 1) * F::LANES)];
        for (tile, slots) in slots.chunks_mut(TILE_WIDTH).enumerate() {
            let mut sums = [F::zero().splat(simd); TILE_WIDTH];
            for (left, right) in left.chunks(F::LANES).zip(right.blocks()) {
                // The last tile repeats its last column as necessary.
                let get_column = |j| F::lanes(&right[(right.len() - 1).min(tile * TILE_WIDTH + j)]);
                let columns: [_; TILE_WIDTH] = std::array::from_fn(get_column);
                for (lane, left) in (0..F::LANES).zip(left) {
                    for (sum, column) in sums.iter_mut().zip(columns) {
                        *sum = F::load(simd, left).mul_add(column[lane].splat(simd), *sum);
                    }
                }
            }
            match slots.as_mut_array() {
                Some(slots) => *slots = store_tile::<S, F>(sums),
                None => slots.copy_from_slice(&store_tile::<S, F>(sums)[..slots.len()]),
            }
        }
    }
    product
}

#[inline(always)]
fn store_tile<S: Simd, F: Element>(
    [a, b, c, d]: [F::Vector<S>; TILE_WIDTH],
) -> [F::Aligned; TILE_WIDTH] {
    [F::store(a), F::store(b), F::store(c), F::store(d)]
}

#[pulp::with_simd(multiply_vector = arch())]
#[inline(always)]
fn multiply_vector_with<S: Simd, F: Element>(
    simd: S,
    matrix: &BlockMatrix<F>,
    vector: &[F],
) -> Vec<F> {
    let (factors, last_factors) = vector.as_chunks::<TILE_WIDTH>();
    matrix.reduce_blocks(
        #[inline(always)]
        |block| {
            let (tiles, last_columns) = block.as_chunks::<TILE_WIDTH>();
            let mut sums = [F::zero().splat(simd); TILE_WIDTH];
            for (tile, factors) in tiles.iter().zip(factors) {
                for ((sum, column), factor) in sums.iter_mut().zip(tile).zip(factors) {
                    *sum = F::load(simd, column).mul_add(factor.splat(simd), *sum);
                }
            }
            let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            for (column, factor) in last_columns.iter().zip(last_factors) {
                sum = F::load(simd, column).mul_add(factor.splat(simd), sum);
            }
            F::store(sum)
        },
    )
}

#[pulp::with_simd(combine_rows = arch())]
#[inline(always)]
fn combine_rows_with<S: Simd, F: Element>(
    simd: S,
    matrix: &BlockMatrix<F>,
    coefficients: &[F],
) -> Vec<F> {
    let mut sums = vec![F::zero(); matrix.column_count];
    let factors = BlockMatrix::from_fn(coefficients.len(), 1, |row, _| coefficients[row]);
    let is_used = |(_, factors): &(_, &F::Aligned)| F::lanes(factors).iter().any(|x| !x.is_zero());
    let blocks: Vec<_> = matrix.blocks().zip(factors.vectors.iter()).filter(is_used).collect();
    for (column, slot) in sums.iter_mut().enumerate() {
        let mut sum = F::zero().splat(simd);
        for (block, factors) in &blocks {
            sum = F::load(simd, &block[column]).mul_add(F::load(simd, factors), sum);
        }
        *slot = F::reduce_sum(sum);
    }
    sums
}

#[pulp::with_simd(sum_columns = arch())]
#[inline(always)]
fn sum_columns_with<S: Simd, F: Element>(
    simd: S,
    matrix: &BlockMatrix<F>,
    ranges: &[Range<usize>],
    factors: &[F],
) -> BlockMatrix<F> {
    let mut sums = BlockMatrix::zeros(matrix.row_count, ranges.len());
    for (slots, block) in sums.blocks_mut().zip(matrix.blocks()) {
        for (slot, range) in slots.iter_mut().zip(ranges) {
            let mut sum = F::zero().splat(simd);
            for (column, factor) in block[range.clone()].iter().zip(&factors[range.clone()]) {
                sum = F::load(simd, column).mul_add(factor.splat(simd), sum);
            }
            *slot = F::store(sum);
        }
    }
    sums
}

#[pulp::with_simd(sum_row_squares = arch())]
#[inline(always)]
fn sum_row_squares_with<S: Simd, F: Element>(simd: S, matrix: &BlockMatrix<F>) -> Vec<F> {
    matrix.reduce_blocks(
        #[inline(always)]
        |block| {
            let mut sum = F::zero().splat(simd);
            for column in block {
                sum = F::load(simd, column).mul_add(F::load(simd, column), sum);
            }
            F::store(sum)
        },
    )
}

#[pulp::with_simd(sum_column_squares = arch())]
#[inline(always)]
fn sum_column_squares_with<S: Simd, F: Element>(simd: S, matrix: &BlockMatrix<F>) -> Vec<F> {
    let mut sums = vec![F::zero(); matrix.column_count];
    for block in matrix.blocks() {
        for (sum, column) in sums.iter_mut().zip(block) {
            *sum = *sum + F::reduce_sum(F::load(simd, column) * F::load(simd, column));
        }
    }
    sums
}

#[cfg(test)]
mod tests;
