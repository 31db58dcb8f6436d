use rand::SeedableRng;

use super::*;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{TRUE_RESPONSE, assert_close};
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
    // The ridge is proportional to the error variance that is passed.
    let posterior = EffectPosterior::new(context, gene, &data, &null_fit, &modifiers, 1e-9);
    let (response, workspace) = (context.bounds.clamp(TRUE_RESPONSE), &mut Workspace::default());
    let [Some((_, conditional))] = posterior.evaluate(&[response], workspace) else {
        panic!("the true response varies");
    };

    let values = compute_values(context, &response, workspace);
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
