use faer::Mat;

use super::NullDistribution;
use crate::fixtures::assert_close;
use crate::inference::bayes_factor::Evidence;

/// The p-value at the z score of one of `count` independent candidates, in a large study.
fn compute_p_value(count: usize, z_score: f64) -> f64 {
    let (df, weight) = (1e5, (count as f64).recip());
    let distribution =
        NullDistribution::simulate(Mat::identity(count, count).as_ref(), &vec![weight; count], df);
    distribution
        .compute_p_value(Evidence::new(&[z_score / df.sqrt()], &[weight], df).compute_log_total())
}

#[test]
fn one_candidate_has_the_p_value_of_a_z_test() {
    for z_score in [0.7, 2.0, 3.0, 5.0] {
        let expected = libm::erfc(z_score / 2_f64.sqrt());
        assert_close(compute_p_value(1, z_score) / expected, 1.0, 0.15);
    }
}

#[test]
fn the_far_tail_of_independent_candidates_is_bonferronis() {
    for z_score in [5.0, 6.0] {
        let expected = 20.0 * libm::erfc(z_score / 2_f64.sqrt());
        assert_close(compute_p_value(20, z_score) / expected, 1.0, 0.25);
    }
}
