use super::LeastSquaresProblem;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close, draw_weights, fit_by_qr, make_rng};

#[test]
fn the_rss_on_the_original_scale_matches_qr() {
    for seed in 0..5 {
        let (study, rng) = (TestStudy::new(seed), &mut make_rng(seed));
        let weights = draw_weights(rng, study.samples.len());
        let gene = study.simulate_gene(&TRUE_RESPONSE, Some(weights.clone()), rng);
        let design = study.to_regression_context().design;
        let columns =
            design.build_weather_columns(&study.compute_reference_responses(&TRUE_RESPONSE), 2);
        let problem = LeastSquaresProblem::new(&design, &gene, &columns);
        let values: Vec<_> = gene.values.iter().map(|z| gene.mean + gene.scale * z).collect();
        let predictors = &problem.columns[..problem.outcome_index()];
        assert_close(problem.compute_rss(), fit_by_qr(predictors, &values, &weights).rss, 1e-9);
    }
}

#[test]
fn small_samples_keep_residual_degrees_of_freedom_and_whole_terms() {
    let study = TestStudy::new(1);
    let design = study.to_regression_context().design;
    let columns =
        design.build_weather_columns(&study.compute_reference_responses(&TRUE_RESPONSE), 2);
    for sample_count in 1..14 {
        let is_observed = |i| f64::from(i % 11 == 0 && i / 11 < sample_count);
        let weights = (0..study.samples.len()).map(is_observed).collect();
        let gene = study.simulate_gene(&TRUE_RESPONSE, Some(weights), &mut make_rng(1));
        let problem = LeastSquaresProblem::new(&design, &gene, &columns);
        let terms: Vec<_> = problem.full_model.columns.iter().map(|&c| problem.term(c)).collect();
        let limit = if sample_count < 10 { (sample_count / 2).max(1) } else { sample_count - 3 };
        assert!((limit.max(2) - 1..=limit).contains(&terms.len()), "{terms:?} for {sample_count}");
        for clock_term in [crate::Term::Clock, crate::Term::AgeClock] {
            assert_ne!(terms.iter().filter(|&&term| term == clock_term).count(), 1);
        }
    }
}
