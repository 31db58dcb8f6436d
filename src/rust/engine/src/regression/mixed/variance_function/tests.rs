use super::{fit_group_variances, fit_variance_function};
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::regression::design::Groups;

#[test]
fn the_variance_function_finds_a_real_slope_and_no_other() {
    let rng = &mut make_rng(1);
    let predictors: Vec<_> =
        (0..4000).map(|i| [f64::from(i).sin(), f64::from(3 * i).cos()]).collect();
    let mut fit = |slope: f64| {
        let errors = draw_normals(rng, predictors.len()).into_iter().zip(&predictors);
        let squares: Vec<_> = errors.map(|(e, x)| e * e * (slope * x[0]).exp()).collect();
        fit_variance_function(&predictors, &squares)
    };
    let variances = fit(0.8);
    let log_ratio = (variances[11] / variances[14]).ln();
    assert_close(log_ratio, 0.8 * (predictors[11][0] - predictors[14][0]), 0.2);
    let constant_count = (0..20).filter(|_| fit(0.0).iter().all(|&v| v == 1.0)).count();
    assert!(constant_count >= 14, "{constant_count}");
}

#[test]
fn group_variances_differ_only_beyond_chance() {
    let groups = Groups { group_indices: (0..2000).map(|i| i % 2).collect(), group_count: 2 };
    let (indices, errors) = (Vec::from_iter(0..2000), draw_normals(&mut make_rng(1), 2000));
    let estimate_ratio = |ratio: f64| {
        let to_square = |&i: &usize| errors[i].powi(2) * ratio.powi(i as i32 % 2);
        let squares: Vec<_> = indices.iter().map(to_square).collect();
        let variances = fit_group_variances(&groups, &indices, &squares);
        variances[1] / variances[0]
    };
    assert_close(estimate_ratio(9.0), 9.0, 1.5);
    assert_close(estimate_ratio(1.0), 1.0, 0.05);
}
