use super::select_terms;
use crate::Term::{self, *};
use crate::fixtures::{TRUE_RESPONSE, TestStudy, make_rng};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;

/// The number of 40 simulated genes for which exactly `expected` is selected.
fn count_exact_selections(
    coefficients: &[f64],
    is_weather_significant: bool,
    expected: &[Term],
) -> usize {
    let study = TestStudy::new(1);
    let design = study.to_regression_context().design;
    let columns =
        design.build_weather_columns(&study.compute_reference_responses(&TRUE_RESPONSE), 2);
    let is_exact = |&seed: &u64| {
        let values =
            study.simulate_expression(&TRUE_RESPONSE, coefficients, 0.3, &mut make_rng(seed));
        let gene = StandardisedGene::from_values(values, vec![1.0; study.samples.len()]).unwrap();
        let problem = LeastSquaresProblem::new(&design, &gene, &columns);
        let selected = select_terms(&problem, is_weather_significant);
        let mut terms: Vec<_> =
            selected.columns.iter().map(|&column| problem.term(column)).collect();
        terms.dedup();
        terms == expected
    };
    (0..40).filter(is_exact).count()
}

#[test]
fn noise_selects_only_the_intercept() {
    assert!(count_exact_selections(&[5.0], false, &[Intercept]) >= 38);
}

#[test]
fn strong_terms_are_selected_without_the_others() {
    let coefficients = [5.0, 0.0, 1.0, 0.5, -0.5, 0.0, 0.0, 2.0];
    assert!(
        count_exact_selections(&coefficients, true, &[Intercept, Genotype, Clock, Weather]) >= 37
    );
}

#[test]
fn the_age_interaction_of_the_response_keeps_both_main_effects() {
    let coefficients = [5.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0];
    assert!(
        count_exact_selections(&coefficients, true, &[Intercept, Age, Weather, AgeWeather]) >= 37
    );
}
