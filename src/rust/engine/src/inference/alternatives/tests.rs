use super::Alternatives;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_all_close, assert_close, draw_normals, draw_weights, make_rng};
use crate::inference::bayes_factor::Evidence;
use crate::inference::candidates::{Candidates, list_candidates};
use crate::inference::null_model::NullModel;
use crate::inference::pooled_noise::PooledNoise;
use crate::numeric::order_statistics::argmax;
use crate::regression::gene::StandardisedGene;

#[test]
fn the_bayes_factor_of_the_classes_is_near_the_exact_one() {
    let MixedFixture { context, true_columns, .. } = MixedFixture::new(1);
    let (design, rng) = (context.design(), &mut make_rng(1));
    let null_model = NullModel::new(&context.regression, &PooledNoise::default());
    let typical = null_model.typical.as_ref().unwrap();
    let typical_data = typical.build_data(design, &null_model.design);
    let [approximate, exact] = [Some((&typical_data, &typical.fit)), None].map(|typical| {
        Alternatives::new(
            design,
            Candidates::new(&context, &list_candidates(&context, 1440.0)),
            typical,
        )
    });
    let correlations = approximate.compute_typical_correlations(&typical_data, &typical.fit);
    assert_all_close(&correlations, &exact.compute_correlations(&typical_data, &typical.fit), 1e-3);
    let responses = true_columns.iter().next().unwrap();
    let mut errors = Vec::new();
    for effect in [0.0, 1.0, 2.0, 4.0].repeat(10) {
        let noise = draw_normals(rng, responses.len());
        let values = responses.iter().zip(noise).map(|(r, error)| effect * r + error).collect();
        let gene =
            StandardisedGene::from_values(values, draw_weights(rng, responses.len())).unwrap();
        let robust = null_model.fit_gene(design, &gene).unwrap();
        let [approximate, exact] = [&approximate, &exact].map(|alternatives| {
            let correlations = alternatives.compute_correlations(&robust.data, &robust.fit);
            let df = robust.fit.factorisation.residual_df;
            let evidence = Evidence::new(&correlations, &alternatives.weights, df);
            (evidence.compute_log_total(), correlations)
        });
        let best = argmax(approximate.1.iter().map(|correlation| correlation.abs()));
        assert_close(approximate.1[best], exact.1[best], 1e-4);
        errors.push((approximate.0 - exact.0).abs());
    }
    assert!(errors.iter().all(|&error| error < 0.4), "{errors:?}");
    assert_close(errors.iter().sum::<f64>() / errors.len() as f64, 0.0, 0.08);
}
