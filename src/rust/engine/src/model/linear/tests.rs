use super::{LinearModel, predict};
use crate::fixtures::{
    COEFFICIENTS, TRUE_RESPONSE, TestStudy, assert_all_close, make_rng, make_true_model,
};
use crate::{Cancelled, ClampRange, PredictionInput, PredictionType, Progress};

#[test]
fn predictions_match_the_formula_with_coefficients_in_the_released_order() {
    let study = TestStudy::new(1);
    let expected = study.simulate_expression(&TRUE_RESPONSE, &COEFFICIENTS, 0.0, &mut make_rng(0));
    assert_all_close(
        &study.predict(&make_true_model(), PredictionType::Expression),
        &expected,
        1e-10,
    );
}

#[test]
fn a_model_without_a_response_reads_no_weather() {
    let mut study = TestStudy::new(1);
    let mut coefficients = COEFFICIENTS;
    coefficients[7..9].fill(0.0);
    let expected = study.simulate_expression(&TRUE_RESPONSE, &coefficients, 0.0, &mut make_rng(0));
    study.series.clear();
    let model = LinearModel { response: None, ..make_true_model() };
    assert_all_close(&study.predict(&model, PredictionType::Expression), &expected, 1e-10);
}

#[test]
fn inputs_are_clamped_before_the_terms_and_the_output_after() {
    let study = TestStudy::new(2);
    let mut model = make_true_model();
    model.coefficients = vec![0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 10.0];
    model.limits.age = ClampRange::from_array([37.0, 40.0, 50.0, 53.0]);
    model.limits.response = ClampRange::from_array([0.05, 0.1, 0.5, 0.6]);
    model.limits.expression = ClampRange::from_array([-3.0, -1.0, 1.0, 3.0]);
    let (mut values, mut flags) = (Vec::new(), Vec::new());
    for (sample, r) in study.samples.iter().zip(study.compute_reference_responses(&TRUE_RESPONSE)) {
        let value = 10.0 * (sample.age.clamp(37.0, 53.0) - 45.0) / 8.0 * r.clamp(0.05, 0.6);
        let is_within =
            (40.0..=50.0).contains(&sample.age) && (0.1..=0.5).contains(&r) && value.abs() <= 1.0;
        values.push(value.clamp(-3.0, 3.0));
        flags.push(f64::from(!is_within));
    }
    assert!(flags.contains(&0.0) && values.contains(&3.0));
    assert_all_close(&study.predict(&model, PredictionType::Expression), &values, 1e-10);
    assert_eq!(study.predict(&model, PredictionType::Extrapolation), flags);
}

#[test]
fn cancellation_leaves_most_models_unevaluated() {
    let (study, progress) = (TestStudy::new(1), Progress::default());
    progress.cancel();
    let input = PredictionInput {
        samples: &study.samples,
        weather: &study.to_weather(),
        prediction_type: PredictionType::Expression,
        progress: progress.handle(),
    };
    let mut output = vec![0.0; 2000 * study.samples.len()];
    assert_eq!(predict(&vec![make_true_model(); 2000], input, &mut output), Err(Cancelled));
    assert!(output.iter().filter(|&&value| value != 0.0).count() < output.len() / 2);
}
