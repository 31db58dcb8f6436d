use super::GeneralisedObjective;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{TRUE_RESPONSE, assert_close, draw_response, make_rng};
use crate::regression::mixed::data::MixedData;
use crate::regression::modifier::Modifier;
use crate::search::context::Workspace;
use crate::search::prefix_sums::Resolution;
use crate::{Gate, ResponseParams};

#[test]
fn the_cost_is_the_rss_under_a_dense_covariance() {
    let mut fixture = MixedFixture::new(1);
    // Ages that differ within a time point exercise the within part of `d r`.
    fixture.study.samples.iter_mut().for_each(|s| s.age += 6.0 * s.genotype_indicators[0]);
    fixture.study.samples.sort_by(|a, b| a.partial_cmp(b).unwrap());
    fixture.context = fixture.study.to_search_context();
    fixture.design =
        crate::regression::mixed::design::MixedDesign::new(fixture.context.design(), 10);
    let (variances, rng) = (fixture.make_variances(), &mut make_rng(1));
    let null = fixture.make_problem(&fixture.no_columns);
    let mut data = MixedData::new(&fixture.design, &null, fixture.gene.weights.clone());
    let ungated = ResponseParams { gate: Gate::OPEN, ..TRUE_RESPONSE };
    for (covariates, weather_count) in [(null.full_model.columns.clone(), 2), (vec![0, 1, 3], 1)] {
        data.set_columns(&null, &covariates);
        let mut objective = GeneralisedObjective::new(
            &fixture.context,
            &data,
            &variances,
            (weather_count > 1).then_some(Modifier::Age),
        )
        .unwrap();
        for response in [TRUE_RESPONSE, ungated, draw_response(rng), draw_response(rng)] {
            let values = fixture.study.compute_reference_responses(&response);
            let weather = fixture.context.design().build_weather_columns(&values, weather_count);
            let columns =
                covariates.iter().map(|&column| null.columns[column]).chain(weather.iter());
            let expected = fixture.fit_densely(&variances, &Vec::from_iter(columns)).rss;
            let cost = objective.evaluate(&response, Resolution::Full, &mut Workspace::default());
            assert_close(cost / objective.to_cost(expected), 1.0, 1e-3);
        }
    }
}
