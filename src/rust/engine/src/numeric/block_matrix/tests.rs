use faer::{Mat, MatRef};

use super::BlockMatrix;
use crate::fixtures::{draw_normals, make_rng};
use crate::numeric::simd::Element;

fn draw_matrix(row_count: usize, column_count: usize) -> BlockMatrix<f64> {
    let values = draw_normals(&mut make_rng(row_count as u64), row_count * column_count);
    BlockMatrix::from_fn(row_count, column_count, |i, j| values[i * column_count + j])
}

/// Compares each operation with faer's. `left` and `right` have the same number of columns.
fn check_operations<F: Element>(left: &BlockMatrix<F>, right: &BlockMatrix<F>, tolerance: f64) {
    let assert_near = |actual: Mat<f64>, expected: Mat<f64>| {
        assert!((actual - expected).norm_max() < tolerance, "{} rows", left.nrows());
    };
    let to_column = |values: Vec<F>| Mat::from_fn(values.len(), 1, |i, _| values[i].into());
    let to_lower =
        |m: MatRef<f64>| Mat::from_fn(m.nrows(), m.ncols(), |i, j| m[(i, j)] * f64::from(j <= i));
    let (a, b) = (left.to_matrix(), right.to_matrix());
    let gram = &a * a.transpose();
    assert_near(left.multiply_transposed(right).to_matrix(), &a * b.transpose());
    assert_near(to_lower(left.compute_lower_gram().to_matrix().as_ref()), to_lower(gram.as_ref()));
    assert_near(to_column(left.sum_row_squares()), Mat::from_fn(a.nrows(), 1, |i, _| gram[(i, i)]));

    let get_entry = |i, j| if j <= i { left[(i, j % left.ncols())] } else { F::zero() };
    let lower = BlockMatrix::from_fn(left.nrows(), left.nrows(), get_entry);
    assert_near(lower.multiply_triangular(left).to_matrix(), lower.to_matrix() * &a);
    let vector: Vec<_> = right.row(0).collect();
    assert_near(to_column(left.multiply_vector(&vector)), &a * to_column(vector));
    let coefficients: Vec<_> = lower.row(left.nrows() / 2).collect();
    assert_near(
        to_column(left.combine_rows(&coefficients)),
        a.transpose() * to_column(coefficients),
    );
    let squares = Mat::from_fn(a.ncols(), 1, |j, _| a.col(j).squared_norm_l2());
    assert_near(to_column(left.sum_column_squares()), squares);
    let (ranges, factors) = ([0..1, 1..a.ncols()], Vec::from_iter(right.row(1)));
    let selector = Mat::from_fn(a.ncols(), 2, |j, k| b[(1, j)] * f64::from(ranges[k].contains(&j)));
    assert_near(left.sum_columns(&ranges, &factors).to_matrix(), &a * selector);
    assert_near(BlockMatrix::<F>::from_matrix(&a).to_matrix(), a.clone());
    for first_row in 0..a.nrows() {
        let rows: Vec<_> = (first_row..a.nrows()).chain(0..a.nrows()).chain([0, 0]).collect();
        let expected = Mat::from_fn(rows.len(), a.ncols(), |i, j| a[(rows[i], j)]);
        assert_near(left.select_rows(&rows).to_matrix(), expected);
    }
}

#[test]
fn products_match_faer_for_whole_and_partial_blocks_in_both_precisions() {
    for (row_count, column_count) in [(1, 1), (7, 3), (8, 4), (16, 9), (17, 30), (43, 23)] {
        let [left, right] = [row_count, 19].map(|count| draw_matrix(count, column_count));
        check_operations(&left, &right, 1e-12);
        check_operations(&left.clone().into_f32(), &right.clone().into_f32(), 1e-4);
        assert!((left.clone().into_f32().to_matrix() - left.to_matrix()).norm_max() < 1e-6);
    }
}
