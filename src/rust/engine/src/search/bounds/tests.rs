use rand::RngExt;

use super::ParameterBounds;
use crate::fixtures::{FACTOR_STANDARDISERS, TestStudy, make_rng};
use crate::time::COS_SIN_TABLE;
use crate::{Gate, ResponseParams};

#[test]
fn any_response_is_projected_onto_a_feasible_fixed_point() {
    let study = TestStudy::with_steps(1, 10, 30);
    let bounds = ParameterBounds::new(&study.to_regression_context(), 240.0);
    let lookback_minutes = 10.0 * study.samples[0].time_point.weather_index as f64;
    let rng = &mut make_rng(1);
    for sign in [1.0, -1.0].repeat(100) {
        let values =
            [1e4, 5.0, 8.0, 1e4, 5.0, 2.0].map(|scale| scale * rng.random_range(-1.0..1.0));
        let clamped = bounds.clamp(ResponseParams::from_array(1, sign, values));
        let ResponseParams { period, stimulus, gate, .. } = clamped;
        assert_eq!(bounds.clamp(clamped), clamped);
        assert!(period % 30.0 == 0.0 && (30.0..=lookback_minutes).contains(&period));
        assert!((0.0..1440.0).contains(&gate.phase));
        assert!(Gate { log_steepness: 20.0, ..gate }.count_open_minutes() >= 240);
        let readings =
            || study.series[1].iter().map(|&x| sign * FACTOR_STANDARDISERS[1].standardise(x));
        assert!(
            readings().any(|z| z <= stimulus.threshold)
                && readings().any(|z| z >= stimulus.threshold)
        );
    }
}

#[test]
fn a_gate_threshold_never_equals_the_cosine_of_a_minute() {
    let bounds = ParameterBounds::new(&TestStudy::new(1).to_regression_context(), 0.0);
    for &[cosine, _] in COS_SIN_TABLE.iter() {
        let gate = bounds.clamp_gate(Gate { phase: 0.0, log_steepness: 0.0, threshold: cosine });
        assert!((1e-10..1e-8).contains(&(gate.threshold - cosine).abs()), "{cosine}");
    }
}

#[test]
fn a_gate_needs_several_times_of_day_and_weather_that_resolves_them() {
    let is_identifiable = |study: &TestStudy, min_open_minutes| {
        ParameterBounds::new(&study.to_regression_context(), min_open_minutes).is_gate_identifiable
    };
    let mut study = TestStudy::new(1);
    assert!(is_identifiable(&study, 0.0) && !is_identifiable(&study, 1440.0));
    assert!(!is_identifiable(&TestStudy::with_steps(1, 10, 1440), 0.0));
    study.samples.retain(|sample| (600..840).contains(&sample.time_point.minute_of_day));
    assert!(!is_identifiable(&study, 0.0));
}
