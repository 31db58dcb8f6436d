use super::{ScoringStep, VarianceScore};
use crate::fixtures::assert_close;
use crate::numeric::gram::Gram;
use crate::regression::mixed::prior::VariancePrior;

/// The next variance of 20 group effects whose means have a sampling variance of 1, and the
/// `mean_square` about 0. The maximum likelihood estimate is `mean_square - 1`.
fn step_one_way_layout(variance: f64, mean_square: f64, bounds: [f64; 2]) -> f64 {
    let shrinkage = variance / (1.0 + variance);
    let (df, squared_norm) = (20.0 * shrinkage, 20.0 * shrinkage * mean_square / (1.0 + variance));
    let prior = VariancePrior { mode: 0.1, df: 1e-6, initial_variance: variance };
    let score = VarianceScore { variance, bounds, prior, df, squared_norm };
    let step = ScoringStep::new(&[score], &Gram::from_fn(1, |_, _| shrinkage * squared_norm));
    assert!(step.expected_gain > 0.0);
    variance * step.ratios[0]
}

#[test]
fn one_step_solves_a_balanced_layout_within_the_bounds() {
    for start in [0.1, 1.0, 20.0] {
        assert_close(step_one_way_layout(start, 4.0, [1e-7, 1e6]), 3.0, 1e-3);
    }
    assert_close(step_one_way_layout(1.0, 4.0, [1e-7, 2.0]), 2.0, 1e-12);
    assert_close(step_one_way_layout(1.0, 0.5, [0.3, 2.0]), 0.3, 1e-12);
}
