use faer::{Mat, Side};

use super::Gram;
use crate::fixtures::{
    as_slices, assert_all_close, assert_close, draw_normals, draw_weights, fit_by_qr, make_rng,
};

/// An intercept, four correlated predictors and an outcome, and their weights.
fn draw_problem(seed: u64) -> (Vec<Vec<f64>>, Vec<f64>) {
    let rng = &mut make_rng(seed);
    let mut columns = vec![vec![1.0; 43]];
    for j in 0..5 {
        columns.push(draw_normals(rng, 43).iter().zip(&columns[j]).map(|(a, b)| a + b).collect());
    }
    (columns, draw_weights(rng, 43))
}

#[test]
fn a_subset_of_columns_matches_qr() {
    for seed in 0..20 {
        let (columns, weights) = draw_problem(seed);
        let gram = Gram::from_columns(&columns, &weights);
        let cholesky = gram.cholesky([0, 4, 2]);
        let expected = fit_by_qr(&[0, 4, 2].map(|j| &columns[j]), &columns[5], &weights);
        let b = &expected.coefficients;
        assert_all_close(
            &cholesky.solve_coefficients(&gram, 5),
            &[b[0], 0.0, b[2], 0.0, b[1]],
            1e-10,
        );
        assert_close(cholesky.compute_rss(&gram, 5), expected.rss, 1e-9);
    }
}

#[test]
fn a_column_is_dropped_only_if_it_is_collinear_with_earlier_ones() {
    for (perturbation, expected) in
        [(0.0, &[0, 1, 2, 4][..]), (1e-5, &[0, 1, 2, 4]), (1e-2, &[0, 1, 2, 3, 4])]
    {
        let (mut columns, weights) = draw_problem(1);
        columns[3] = (0..43)
            .map(|i| columns[1][i] - 2.0 * columns[2][i] + perturbation * columns[3][i])
            .collect();
        assert_eq!(Gram::from_columns(&columns, &weights).cholesky(0..5).columns, expected);
    }
}

#[test]
fn orthonormalised_columns_are_orthonormal_and_span_the_original_ones() {
    let (columns, weights) = draw_problem(2);
    let cholesky = Gram::from_columns(&columns, &weights).cholesky(0..5);
    let basis = cholesky.orthonormalise_columns(&as_slices(&columns));
    for (j, a) in basis.iter().enumerate() {
        for (k, b) in basis.iter().enumerate() {
            assert_close((0..43).map(|i| a[i] * b[i] * weights[i]).sum(), f64::from(j == k), 1e-12);
        }
        assert_close(fit_by_qr(&basis[..=j], &columns[j], &weights).rss, 0.0, 1e-20);
    }
}

#[test]
fn the_eigenvalue_bound_is_an_upper_bound_and_nearly_tight() {
    for seed in 0..50 {
        let rng = &mut make_rng(seed);
        let columns: Vec<_> = (0..6).map(|_| draw_normals(rng, 43)).collect();
        let gram = Gram::from_columns(&columns, &draw_weights(rng, 43));
        let matrix = Mat::from_fn(6, 6, |i, j| gram[(i, j)]);
        let largest = matrix.self_adjoint_eigenvalues(Side::Lower).unwrap()[5];
        let ratio = gram.bound_max_eigenvalue() / largest;
        assert!((1.0..=6.0_f64.powf(0.125)).contains(&ratio), "{ratio} for seed {seed}");
    }
}
