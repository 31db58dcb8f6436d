use super::GroupFit;
use crate::fixtures::assert_close;
use crate::fixtures::mixed_model::MixedFixture;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::group_design::GroupDesign;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;

#[test]
fn a_direction_gives_the_estimate_of_its_combination() {
    let fixture = MixedFixture::new(1);
    let design = GroupDesign::new(fixture.context.design(), fixture.study.data_step);
    let problem = fixture.make_problem(&fixture.no_columns);
    let data = MixedData::new(&design.mixed, &problem, fixture.gene.weights.clone());
    let fit = MixedFit::new(&data, Variances::new(&design.mixed)).unwrap();
    let coefficients = -fit.compute_residual_coefficients(&design.mixed);
    let fit = GroupFit::new(&design, &data, fit);
    let direction = fit.to_direction([(1, 1.0), (2, -2.0)].into_iter()).unwrap();
    let outcome = fit.fit.factorisation.outcome_index();
    let estimate = fit.fit.factorisation.lower.get(outcome, ..outcome) * direction;
    assert_close(estimate, coefficients[1] - 2.0 * coefficients[2], 1e-8);
}
