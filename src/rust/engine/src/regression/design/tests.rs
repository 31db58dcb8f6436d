use rand::seq::SliceRandom;

use super::Design;
use crate::fixtures::{AGE_STANDARDISER, TRUE_RESPONSE, TestStudy, assert_all_close, make_rng};

#[test]
fn columns_match_the_formula_whatever_the_input_order() {
    let study = TestStudy::new(1);
    let mut shuffled = study.samples.clone();
    shuffled.shuffle(&mut make_rng(1));
    let design = Design::new(&shuffled, AGE_STANDARDISER);
    assert!(design.input_indices.iter().map(|&i| &shuffled[i]).eq(&study.samples));
    let weather_columns =
        design.build_weather_columns(&study.compute_reference_responses(&TRUE_RESPONSE), 2);
    let columns: Vec<_> = design.covariates().into_iter().chain(weather_columns.iter()).collect();
    for (index, expected) in study.build_reference_columns(&TRUE_RESPONSE).iter().enumerate() {
        let column = design.layout.columns().iter().position(|c| c.coefficient_index == index);
        assert_all_close(columns[column.unwrap()], expected, 1e-12);
    }
}

#[test]
fn samples_are_grouped_by_time_point_and_by_day() {
    let study = TestStudy::new(2);
    let design = Design::new(&study.samples, AGE_STANDARDISER);
    let replicate_counts = design.time_point_groups.sum_by_group(|_| 1.0);
    let count_samples = |day| study.samples.iter().filter(|s| s.day_index == day).count() as f64;
    let expected: Vec<_> = (0..design.day_groups.group_count).map(count_samples).collect();
    assert!(replicate_counts.contains(&3.0));
    assert_eq!(design.day_groups.sum_by_group(|_| 1.0), expected);
}
