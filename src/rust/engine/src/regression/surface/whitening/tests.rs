use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::SampleWhitener;
use crate::fixtures::{TestStudy, draw_weights, make_rng};

#[test]
fn whitening_inverts_the_dense_covariance_and_ignores_samples_without_weight() {
    let design = TestStudy::new(1).to_regression_context().design;
    let n = design.samples.len();
    let weights = draw_weights(&mut make_rng(1), n);
    let whitened = SampleWhitener::new(&design, &weights, 0.7).whiten(Mat::identity(n, n));

    let covariance = Mat::from_fn(n, n, |i, j| {
        let is_replicate = design.samples[i].time_point == design.samples[j].time_point;
        0.7 * f64::from(is_replicate) + f64::from(i == j) / weights[i].max(1e-12)
    });
    let expected = covariance.partial_piv_lu().inverse();
    assert!((&whitened * whitened.transpose() - expected).norm_max() < 1e-9);
}
