use super::*;

/// 60 x 40, with rank 4.
fn make_templates() -> Mat<f64> {
    Mat::from_fn(60, 40, |k, gene| {
        let angle = k as f64 * std::f64::consts::TAU / 60.0;
        (angle + gene as f64).cos() + 0.3 * (2.0 * angle + (gene * gene) as f64).cos()
    })
}

#[test]
fn components_are_orthonormal_and_reconstruct_the_templates() {
    let templates = make_templates();
    let components = find_principal_components(templates.as_ref(), 10);
    assert_eq!(components.ncols(), 4);
    assert!((components.transpose() * &components - Mat::<f64>::identity(4, 4)).norm_max() < 1e-9);
    assert!((&templates * &components * components.transpose() - &templates).norm_max() < 1e-9);
}

#[test]
fn robust_fit_imputes_missing_values_and_limits_outliers() {
    let templates = make_templates();
    let basis = find_principal_components(templates.as_ref(), 4);
    let mut expression = templates.subrows(0, 2).to_owned();
    let expected = &expression * &basis;
    expression[(1, 7)] += 30.0;
    let least_squares_error = ((&expression * &basis) - &expected).norm_l2();
    expression[(0, 3)] = f64::NAN;
    let errors = RobustFit::new(expression.as_ref(), basis.as_ref()).coefficients - expected;
    assert!(errors.row(0).norm_l2() < 1e-3);
    assert!(errors.row(1).norm_l2() < least_squares_error / 3.0);
}
