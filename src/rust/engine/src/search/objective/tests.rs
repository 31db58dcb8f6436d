use super::compute_partial_r_squared_with;
use crate::fixtures::{
    TRUE_RESPONSE, TestStudy, assert_close, draw_response, draw_weights, fit_by_qr,
    for_each_instruction_set, make_rng,
};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::search::context::Workspace;
use crate::search::covariate_residuals::CovariateResiduals;
use crate::search::prefix_sums::Resolution;

/// Compares the `f32` partial R² on collapsed rows with two QR fits on all samples.
fn check_against_qr(is_weighted: bool) {
    let (study, rng) = (TestStudy::new(1), &mut make_rng(1));
    let (context, workspace) = (study.to_search_context(), &mut Workspace::default());
    let design = &context.collapsed_design;
    assert!(design.row_count() < study.samples.len());
    let weights = is_weighted.then(|| draw_weights(rng, study.samples.len()));
    let gene = study.simulate_gene(&TRUE_RESPONSE, weights, rng);
    for response in (0..15).map(|_| draw_response(rng)).chain([TRUE_RESPONSE]) {
        let columns = context
            .design()
            .build_weather_columns(&study.compute_reference_responses(&response), 2);
        let problem = LeastSquaresProblem::new(context.design(), &gene, &columns);
        let included = 0..problem.outcome_index();
        let covariates =
            problem.gram.cholesky(included.clone().filter(|&c| !problem.is_weather(c)));
        let compute_rss = |indices: &[usize]| {
            let columns: Vec<_> = indices.iter().map(|&c| problem.columns[c]).collect();
            fit_by_qr(&columns, &gene.values, &gene.weights).rss
        };
        let expected =
            1.0 - compute_rss(&Vec::from_iter(included)) / compute_rss(&covariates.columns);
        let residuals = CovariateResiduals::from_covariates(design, &problem, &covariates);
        for_each_instruction_set!(|simd| {
            let r_squared = compute_partial_r_squared_with(
                simd,
                &context,
                &residuals,
                &response,
                Resolution::Full,
                workspace,
            );
            assert_close(r_squared.into(), expected, 2e-4);
        });
    }
}

#[test]
fn the_unweighted_partial_r_squared_matches_qr() {
    check_against_qr(false);
}

#[test]
fn the_weighted_partial_r_squared_matches_qr() {
    check_against_qr(true);
}
