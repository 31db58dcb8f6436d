use super::fit_constrained_responses;
use crate::ResponseParams;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close, fit_by_qr, make_rng};
use crate::numeric::order_statistics::min_by_cost;
use crate::search::covariate_residuals::PreparedGene;
use crate::search::objective::{CostFunction, ObjectiveKind};

#[test]
fn the_best_form_is_the_one_that_generated_the_gene() {
    let study = TestStudy::new(1);
    let context = study.to_search_context();
    let gated_switch = ResponseParams::from_array(1, 1.0, [420.0, 7.0, -0.3, 800.0, 7.0, 0.1]);
    let gene = PreparedGene::new(study.simulate_gene(&gated_switch, None, &mut make_rng(1)));
    let (kind, workspace) = (ObjectiveKind::Deviance, &mut Default::default());
    let mut cost = CostFunction { kind, context: &context, gene: &gene, workspace };
    let cost = |response: &ResponseParams, resolution| cost.evaluate(response, resolution);
    let forms = fit_constrained_responses(&context, study.samples.len(), TRUE_RESPONSE, cost);
    let best = min_by_cost(forms, |form| {
        fit_by_qr(
            &study.build_reference_columns(&form.response),
            &gene.gene.values,
            &gene.gene.weights,
        )
        .rss
    });
    let ResponseParams { stimulus, gate, .. } = best.response;
    assert_eq!((stimulus.log_steepness, gate.log_steepness), (7.0, 7.0));
    assert_eq!(best.nonlinear_parameter_count(), 4);
    assert_close(gate.phase, 800.0, 60.0);
}
