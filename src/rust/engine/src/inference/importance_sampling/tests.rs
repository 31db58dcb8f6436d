use super::*;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close, make_rng};
use crate::inference::response_space::{self, ResponseSpace, SpaceKey};
use crate::model::response::ResponseParams;

/// The weights and the responses of a sample from the posterior with `compute_deviance`.
fn sample_posterior(
    iteration_count: usize,
    compute_deviance: impl Fn(&ResponseParams) -> f64,
) -> Vec<(f64, ResponseParams)> {
    let context = TestStudy::new(1).to_search_context();
    let space = ResponseSpace::new(&context, SpaceKey::new(&TRUE_RESPONSE));
    let mut responses = Vec::new();
    let mut evaluate = |points: &[Point]| -> Vec<f64> {
        responses.extend(points.iter().map(|point| space.to_response(point)));
        responses[responses.len() - points.len()..].iter().map(&compute_deviance).collect()
    };
    let prior = PriorSample::new();
    let mut deviances = evaluate(&Vec::from_iter(prior.list_points()));
    let (start, rng) = (space.to_point(&TRUE_RESPONSE), &mut make_rng(2));
    let weights = prior.sample_posterior(&mut deviances, &start, iteration_count, rng, evaluate);
    weights.into_iter().zip(responses).collect()
}

fn compute_mean(
    sample: &[(f64, ResponseParams)],
    get_value: impl Fn(&ResponseParams) -> f64,
) -> f64 {
    sample.iter().map(|(weight, response)| weight * get_value(response)).sum()
}

#[test]
fn a_flat_likelihood_gives_the_prior() {
    let sample = sample_posterior(500_000, |_| 0.0);
    assert_close(compute_mean(&sample, |r| r.stimulus.sign), 0.0, 0.03);
    assert_close(compute_mean(&sample, |r| r.gate.is_open().into()), 0.5, 0.02);
    let [lower, upper] = response_space::SETTINGS.log_steepness_bounds;
    let first_quartile = lower + (upper - lower) / 4.0;
    let is_below = |r: &ResponseParams| f64::from(r.stimulus.log_steepness < first_quartile);
    assert_close(compute_mean(&sample, is_below), 0.25, 0.02);
}

#[test]
fn a_correlated_normal_likelihood_gives_its_moments() {
    let get_threshold = |r: &ResponseParams| r.stimulus.sign * r.stimulus.threshold;
    let sample = sample_posterior(500_000, |r| {
        let (x, y) = (get_threshold(r) - 0.3, r.stimulus.log_steepness - 1.0);
        (x / 0.1).powi(2) + ((y - 5.0 * x) / 0.2).powi(2)
    });
    assert_close(compute_mean(&sample, get_threshold), 0.3, 0.005);
    assert_close(compute_mean(&sample, |r| (get_threshold(r) - 0.3).powi(2)), 0.01, 0.001);
    assert_close(compute_mean(&sample, |r| (r.stimulus.log_steepness - 1.0).powi(2)), 0.29, 0.03);
}

#[test]
fn a_gate_gets_its_marginal_likelihood() {
    // A gate triples the likelihood at half of the phases, and makes it 0 at the others.
    let sample = sample_posterior(500_000, |r| match r.gate {
        gate if gate.is_open() => 0.0,
        gate if gate.phase < 720.0 => -2.0 * 3.0_f64.ln(),
        _ => 1e9,
    });
    assert_close(compute_mean(&sample, |r| r.gate.is_open().into()), 1.0 / 2.5, 0.02);
}

#[test]
fn a_narrow_mode_at_the_start_gets_its_spread() {
    let (own, sd) = (TRUE_RESPONSE.stimulus, 0.02);
    let sample = sample_posterior(3000, |ResponseParams { stimulus, .. }| {
        let differences =
            [stimulus.threshold - own.threshold, stimulus.log_steepness - own.log_steepness];
        // Beyond the mode the likelihood is flat, and gives no direction.
        f64::min(sum_of_squares(&differences) / (sd * sd), 60.0)
    });
    let variance =
        compute_mean(&sample, |r| (r.stimulus.log_steepness - own.log_steepness).powi(2));
    assert_close(variance.sqrt() / sd, 1.0, 0.3);
}
