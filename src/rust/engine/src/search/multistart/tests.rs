use super::OptimisationStage;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, draw_response, fit_by_qr, make_rng};
use crate::search::covariate_residuals::PreparedGene;
use crate::{ObjectiveKind, Progress, ResponseParams};

const NEARBY_START: ResponseParams = ResponseParams { period: 200.0, ..TRUE_RESPONSE };

/// The RSS, by QR, at each of `starts` and at the stage's result, relative to that at the truth.
fn optimise(
    stage: OptimisationStage,
    starts: &[ResponseParams],
    progress: &Progress,
) -> (Vec<f64>, f64) {
    let study = TestStudy::new(1);
    let context = study.to_search_context();
    let gene = PreparedGene::new(study.simulate_gene(&TRUE_RESPONSE, None, &mut make_rng(1)));
    let optimum = stage.optimise_response(
        &context,
        &gene,
        starts,
        &mut Default::default(),
        progress.handle(),
    );
    let compute_rss = |response: &ResponseParams| {
        fit_by_qr(&study.build_reference_columns(response), &gene.gene.values, &gene.gene.weights)
            .rss
    };
    let true_rss = compute_rss(&TRUE_RESPONSE);
    (
        starts.iter().map(|start| compute_rss(start) / true_rss).collect(),
        compute_rss(&optimum) / true_rss,
    )
}

#[test]
fn both_objectives_reach_the_rss_of_the_true_response() {
    for objective in [ObjectiveKind::Deviance, ObjectiveKind::LassoLoo] {
        let starts = [ResponseParams { factor: 0, ..TRUE_RESPONSE }, NEARBY_START];
        let stage = OptimisationStage { objective, max_evaluations: 1000 };
        let (start_rss, rss) = optimise(stage, &starts, &Progress::default());
        assert!(start_rss.iter().all(|&rss| rss > 1.5) && rss < 1.02, "{start_rss:?} to {rss}");
    }
}

#[test]
fn a_small_evaluation_limit_is_never_worse_than_the_best_start() {
    for max_evaluations in [0, 1, 5, 20] {
        let rng = &mut make_rng(max_evaluations as u64);
        let stage = OptimisationStage { objective: ObjectiveKind::Deviance, max_evaluations };
        let (start_rss, rss) =
            optimise(stage, &[(); 3].map(|()| draw_response(rng)), &Progress::default());
        assert!(start_rss.iter().all(|&start| rss <= start), "{start_rss:?} to {rss}");
        assert!(max_evaluations > 0 || start_rss.contains(&rss));
    }
}

#[test]
fn cancellation_stops_the_search_before_it_converges() {
    let progress = Progress::default();
    progress.cancel();
    let stage = OptimisationStage { objective: ObjectiveKind::Deviance, max_evaluations: 1000 };
    assert!(optimise(stage, &[NEARBY_START], &progress).1 > 1.5);
}
