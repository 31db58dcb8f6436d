use super::*;

#[test]
fn an_interval_is_the_median_and_the_tail_quantiles() {
    let values = (0..=1000).rev().map(f64::from);
    assert_eq!(compute_interval(values, 0.9), [500.0, 50.0, 950.0]);
    assert_eq!(compute_interval([3.0].into_iter(), 0.95), [3.0; 3]);
}

#[test]
fn only_an_end_near_or_beyond_its_limit_is_moved() {
    let identity = |value| value;
    assert_eq!(extend_to_limits([3.0, -4.0, 14.0], [0.0, 10.0], identity), [3.0, 0.0, 10.0]);
    assert_eq!(extend_to_limits([3.0, 0.4, 6.0], [0.0, 10.0], identity), [3.0, 0.0, 6.0]);
    assert_eq!(extend_to_limits([0.5, 0.4, 0.6], [0.0, 10.0], identity), [0.5, 0.4, 0.6]);
    assert_eq!(extend_to_limits([90.0, 20.0, 800.0], [10.0, 1e3], f64::ln), [90.0, 20.0, 1e3]);
}
