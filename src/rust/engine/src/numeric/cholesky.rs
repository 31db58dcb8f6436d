//! faer's Cholesky decomposition, without the copies that its solvers make.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{Mat, Par};

use super::matrix_product::clear_upper_lanes;

/// Replaces a symmetric `matrix`, of which only the lower triangle is read, by its lower Cholesky
/// factor. `None` if it is not positive definite.
pub fn factorise_in_place(matrix: &mut Mat<f64>) -> Option<()> {
    let scratch = cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default());
    let (regularisation, mut buffer) = (Default::default(), MemBuffer::new(scratch));
    let stack = MemStack::new(&mut buffer);
    cholesky_in_place(matrix.as_mut(), regularisation, Par::Seq, stack, Default::default()).ok()?;
    clear_upper_lanes();
    (0..matrix.ncols()).for_each(|column| matrix.col_as_slice_mut(column)[..column].fill(0.0));
    Some(())
}
