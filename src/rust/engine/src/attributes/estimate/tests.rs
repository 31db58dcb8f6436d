use super::*;

#[test]
fn linear_quantiles_interpolate_within_bins() {
    let [median, lower, upper] = summarise_linear(&[0.0, 0.5, 0.5, 0.0], 0.9);
    assert!((median - 1.5).abs() + (lower - 0.6).abs() + (upper - 2.4).abs() < 1e-12);
}

#[test]
fn circular_interval_spans_midnight() {
    let [median, lower, upper] = summarise_circular(&[0.5, 0.0, 0.0, 0.0, 0.0, 0.5], 0.9);
    assert!((median - 5.5).abs() + (lower - 4.6).abs() + (upper - 6.4).abs() < 1e-12);
}

#[test]
fn flat_marginal_has_no_estimate() {
    assert!(summarise_circular(&[0.25; 4], 0.9).iter().all(|position| position.is_nan()));
}

#[test]
fn marginals_follow_the_grid_order() {
    let grid = TemplateGrid { time_count: 2, age_count: 2, genotype_count: 2 };
    let marginals = grid.marginalise(&[1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0]);
    assert_eq!(marginals, [[85.0, 170.0], [51.0, 204.0], [15.0, 240.0]]);
}
