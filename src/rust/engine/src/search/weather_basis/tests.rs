use super::count_estimable_columns;
use crate::Sample;
use crate::fixtures::{AGE_STANDARDISER, TRUE_RESPONSE, TestStudy};
use crate::regression::design::Design;
use crate::search::collapsed_design::CollapsedDesign;

fn count_columns(samples: &[Sample], response_values: impl IntoIterator<Item = f64>) -> usize {
    let design = CollapsedDesign::new(&Design::new(samples, AGE_STANDARDISER));
    count_estimable_columns(&design, &Vec::from_iter(response_values))
}

#[test]
fn a_response_that_is_nearly_constant_or_collinear_is_not_estimable() {
    let study = TestStudy::new(1);
    let columns = study.build_reference_columns(&TRUE_RESPONSE);
    let (cosines, responses) = (&columns[3], &columns[7]);
    assert_eq!(count_columns(&study.samples, responses.iter().copied()), 2);
    assert_eq!(count_columns(&study.samples, responses.iter().map(|r| 1e-3 * r)), 0);
    let collinear = cosines.iter().zip(responses).map(|(cos, r)| 100.0 * cos + r);
    assert_eq!(count_columns(&study.samples, collinear), 0);
}

#[test]
fn a_response_in_few_samples_is_not_estimable() {
    let samples = TestStudy::new(1).samples;
    let indicate =
        |modulus| samples.iter().map(move |s| f64::from(s.time_point.weather_index % modulus == 0));
    assert_ne!(count_columns(&samples, indicate(4)), 0);
    let last = samples.last().unwrap().time_point;
    assert_eq!(count_columns(&samples, samples.iter().map(|s| f64::from(s.time_point == last))), 0);
}

#[test]
fn the_age_interaction_is_not_estimable_at_a_single_age() {
    let mut study = TestStudy::new(1);
    study.samples.iter_mut().for_each(|sample| sample.age = 50.0);
    assert_eq!(count_columns(&study.samples, study.compute_reference_responses(&TRUE_RESPONSE)), 1);
}
