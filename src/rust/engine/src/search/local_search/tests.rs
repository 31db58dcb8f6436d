use super::{FixedParams, LocalSearch};
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close};
use crate::numeric::nelder_mead::Termination;
use crate::{Parameter, ResponseParams};

/// A quadratic whose minimum is at a period of 1,000, a threshold of 0.7 and a gate threshold of 2.
fn compute_cost(response: &ResponseParams) -> f64 {
    1.0 + (response.period / 1000.0).ln().powi(2)
        + (response.stimulus.threshold - 0.7).powi(2)
        + (response.gate.threshold - 2.0).powi(2)
}

#[test]
fn the_constrained_minimum_is_found_through_feasible_points() {
    let bounds = TestStudy::new(1).to_search_context().bounds;
    let mut search = LocalSearch::new(&bounds, TRUE_RESPONSE, f64::INFINITY, 5000);
    let cost = &mut |response: &ResponseParams| {
        assert_eq!(bounds.clamp(*response), *response);
        compute_cost(response)
    };
    assert_eq!(search.minimise(1.0, 1e-9, cost), Termination::Converged);
    let optimum = search.response();
    assert_close(optimum.period, 1000.0, 10.0);
    assert_close(optimum.stimulus.threshold, 0.7, 0.01);
    assert_close(optimum.gate.threshold, 1.0, 1e-6);
}

#[test]
fn fixed_parameters_never_change() {
    let bounds = TestStudy::new(1).to_search_context().bounds;
    let fixed =
        FixedParams::default().with(Parameter::Threshold, 0.2).with(Parameter::LogSteepness, -5.0);
    let mut search = LocalSearch::new(&bounds, TRUE_RESPONSE, 0.0, 500).with_fixed_params(fixed);
    let cost = &mut |response: &ResponseParams| {
        assert_eq!((response.stimulus.threshold, response.stimulus.log_steepness), (0.2, -5.0));
        compute_cost(response)
    };
    search.search_coordinate(Parameter::Threshold, &[0.7], cost);
    search.minimise(1.0, 1e-9, cost);
    assert_close(search.cost(), 2.25, 1e-3);
}

#[test]
fn an_alternative_start_divides_the_evaluation_limit() {
    let bounds = TestStudy::new(1).to_search_context().bounds;
    let mut search = LocalSearch::new(&bounds, TRUE_RESPONSE, f64::INFINITY, 41);
    let mut call_count = 0;
    let cost = &mut |response: &ResponseParams| {
        call_count += 1;
        compute_cost(response)
    };
    let mut alternative = search.split_alternative_start(cost);
    assert!(alternative.response().gate.log_steepness > 1.0);
    assert_eq!(alternative.minimise(1.0, 0.0, cost), Termination::EvaluationLimit);
    assert_eq!(search.minimise(1.0, 0.0, cost), Termination::EvaluationLimit);
    assert_eq!(call_count, 41);
}
