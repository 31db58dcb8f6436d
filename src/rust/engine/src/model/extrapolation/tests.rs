use super::predict_extrapolation_variance;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_all_close, make_true_model};
use crate::model::limits::ClampRange;
use crate::model::prediction::PredictionType;

#[test]
fn the_variance_is_the_squared_slope_times_the_squared_distance() {
    let (study, mut model) = (TestStudy::new(1), make_true_model());
    model.coefficients = vec![5.0, 0.8, 0.0, 0.6, 0.0, 0.0, 0.0, -3.0];
    let predict_variance = |model: &_| {
        study.run_prediction(PredictionType::Expression, |input, output| {
            predict_extrapolation_variance(std::slice::from_ref(model), input, output)
        })
    };
    assert!(predict_variance(&model).iter().all(|&variance| variance == 0.0));

    model.limits.age = ClampRange::from_array([38.0, 40.0, 50.0, 52.0]);
    model.limits.response = ClampRange::from_array([0.0, 0.05, 0.2, 0.25]);
    let responses = study.compute_reference_responses(&TRUE_RESPONSE);
    let compute_expected = |(sample, response): (&crate::Sample, f64)| {
        let age_distance = (sample.age - sample.age.clamp(40.0, 50.0)) / model.age_standardiser.sd;
        (0.8 * age_distance).powi(2) + (3.0 * (response - response.clamp(0.05, 0.2))).powi(2)
    };
    let expected: Vec<_> = study.samples.iter().zip(responses).map(compute_expected).collect();
    assert_all_close(&predict_variance(&model), &expected, 1e-9);
}
