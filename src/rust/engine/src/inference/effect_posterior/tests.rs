use rand::SeedableRng;

use super::*;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{TRUE_RESPONSE, assert_close, make_rng};
use crate::numeric::vector::multiply_elements;

#[test]
fn a_flat_prior_gives_generalised_least_squares_for_each_modifier() {
    let fixture = MixedFixture::new(1);
    let (context, gene, variances) = (&fixture.context, &fixture.gene, fixture.make_variances());
    let problem = fixture.make_problem(&fixture.no_columns);
    let data = MixedData::new(&fixture.design, &problem, gene.weights.clone());
    let null_fit = MixedFit::new(&data, variances.clone()).unwrap();
    let mut columns = context.design().covariates();
    let genotypes = context.design().samples.iter().map(|sample| sample.genotype_indicators[0]);
    let ages = context.design().ages.clone();
    let modifiers = [vec![1.0; ages.len()], ages, genotypes.collect()];
    let (response, workspace) = (context.bounds.clamp(TRUE_RESPONSE), &mut Workspace::default());
    // The ridge is proportional to the error variance.
    let own_fit = OwnFit {
        values: ResponseValues::new(context, &[response], workspace),
        error_variance: 1e-9,
        effective_df: null_fit.factorisation.residual_df,
    };
    let mut posterior = EffectPosterior::new(gene, &data, &null_fit, &modifiers, &own_fit);
    let mut conditional = ConditionalPosterior::default();
    let deviances = posterior.evaluate(&own_fit.values);
    assert_eq!(deviances, [posterior.integrate_coefficients(0, &mut conditional)]);

    let mean = own_fit.values.means[(0, 0)];
    let values: Vec<_> = own_fit.values.centred.row(0).map(|value| value + mean).collect();
    let values = fixture.design.expand_time_points(values.into_iter());
    let products = modifiers.each_ref().map(|modifier| multiply_elements(modifier, &values));
    let (null_rss, first) = (fixture.fit_densely(&variances, &columns).rss, columns.len());
    columns.extend(products.iter().map(Vec::as_slice));
    let expected = fixture.fit_densely(&variances, &columns);
    assert_close(conditional.residual_fraction, expected.rss / null_rss, 2e-3);
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let draws =
        Vec::from_iter((0..20_000).map(|_| posterior.draw_effect(response, &conditional, rng)));
    for j in 0..modifiers.len() {
        let mean = draws.iter().map(|draw| draw.coefficients[j]).sum::<f64>() / draws.len() as f64;
        assert_close(mean, expected.coefficients[first + j] * gene.scale, 0.02);
    }
}

#[test]
fn fewer_effective_degrees_of_freedom_give_the_tails_of_students_t() {
    let fixture = MixedFixture::new(1);
    let (context, gene) = (&fixture.context, &fixture.gene);
    let problem = fixture.make_problem(&fixture.no_columns);
    let data = MixedData::new(&fixture.design, &problem, gene.weights.clone());
    let null_fit = MixedFit::new(&data, fixture.make_variances()).unwrap();
    let (response, workspace) = (context.bounds.clamp(TRUE_RESPONSE), &mut Workspace::default());
    let modifiers = [vec![1.0; gene.values.len()]];
    let mut compute_variance = |effective_df| {
        let values = ResponseValues::new(context, &[response], workspace);
        let own_fit = OwnFit { values, error_variance: 1e-9, effective_df };
        let mut posterior = EffectPosterior::new(gene, &data, &null_fit, &modifiers, &own_fit);
        let (mut conditional, rng) = (ConditionalPosterior::default(), &mut make_rng(1));
        posterior.evaluate(&own_fit.values);
        posterior.integrate_coefficients(0, &mut conditional);
        let draw = |_| posterior.draw_effect(response, &conditional, rng).coefficients[0];
        let draws = Vec::from_iter((0..40_000).map(draw));
        let mean = draws.iter().sum::<f64>() / draws.len() as f64;
        draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / draws.len() as f64
    };
    // Student's t on `v` degrees of freedom has a variance of `v / (v - 2)`.
    assert_close(compute_variance(8.0) / compute_variance(42.0), (8.0 / 6.0) / (42.0 / 40.0), 0.05);
}
