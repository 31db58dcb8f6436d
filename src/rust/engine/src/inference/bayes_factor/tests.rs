use super::{Evidence, get_effect_variance};
use crate::fixtures::assert_close;

fn compute_log_bayes_factor(correlation: f64, df: f64) -> f64 {
    Evidence::new(&[correlation], &[1.0], df).compute_log_total()
}

#[test]
fn the_closed_form_is_the_integral_over_the_prior_of_g() {
    for (correlation, df) in [(0.0_f64, 10.0), (0.3, 10.0), (-0.8, 25.0), (0.2, 400.0)] {
        let integrand = |probability: f64| {
            let g = get_effect_variance(probability);
            (1.0 - correlation.powi(2) * g / (1.0 + g)).powf(-df / 2.0) / (1.0 + g).sqrt()
        };
        let integral: f64 = (0..10_000).map(|i| integrand((f64::from(i) + 0.5) / 1e4) / 1e4).sum();
        assert_close(compute_log_bayes_factor(correlation, df), integral.ln(), 1e-5);
    }
}

#[test]
fn the_evidence_is_the_weighted_sum_and_does_not_overflow() {
    let total = Evidence::new(&[0.1, -0.4], &[0.25, 0.75], 50.0).compute_log_total();
    let [first, second] = [0.1, -0.4].map(|r| compute_log_bayes_factor(r, 50.0).exp());
    assert_close(total, (0.25 * first + 0.75 * second).ln(), 1e-9);
    let total = Evidence::new(&[0.0, 0.99], &[0.5, 0.5], 1e4).compute_log_total();
    assert_close(total, compute_log_bayes_factor(0.99, 1e4) + 0.5_f64.ln(), 1e-6);
}
