use super::{Ensemble, EnsembleMember, predict_ensembles};
use crate::fixtures::{TestStudy, assert_all_close, make_true_model};
use crate::{ClampRange, LinearModel, PredictionType};

#[test]
fn members_are_weighted_before_the_sum_is_clamped() {
    let study = TestStudy::new(1);
    let true_values = study.predict(&make_true_model(), PredictionType::Expression);
    let mut limited = make_true_model();
    limited.limits.expression = ClampRange::from_array([0.0; 4]);
    let constant = LinearModel { coefficients: vec![8.0], response: None, ..make_true_model() };
    let invalid = LinearModel { coefficients: vec![f64::NAN], ..make_true_model() };
    let members = [(0.75, limited), (0.25, constant), (0.0, invalid)];
    let ensembles = [Ensemble {
        members: members.map(|(weight, model)| EnsembleMember { weight, model }).into(),
        ridge_coefficients: Vec::new(),
        expression_range: ClampRange::from_array([5.0, 5.5, 6.5, 7.0]),
    }];
    let predicted = study.run_prediction(PredictionType::Expression, |input, output| {
        predict_ensembles(&ensembles, None, input, output)
    });
    let expected: Vec<_> = true_values.iter().map(|y| (0.75 * y + 2.0).clamp(5.0, 7.0)).collect();
    assert_all_close(&predicted, &expected, 1e-12);
}
