use super::{compute_robust_weights, estimate_weighting_bias};
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;

#[test]
fn an_outlier_loses_its_weight_and_a_missing_sample_gets_none() {
    let mut fixture = MixedFixture::new(1);
    let mut values = draw_normals(&mut make_rng(1), fixture.study.samples.len());
    let mut weights = vec![1.0; values.len()];
    (values[40], weights[70]) = (12.0, 0.0);
    fixture.gene = StandardisedGene::from_values(values, weights).unwrap();
    let problem = fixture.make_problem(&fixture.no_columns);
    let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    let fit = MixedFit::estimate(&data, Variances::new(&fixture.design), 0.1).unwrap();
    let weights = compute_robust_weights(&problem, &data, &fit);
    assert!(weights[40] < 0.25 && weights[70] == 0.0, "{}", weights[40]);
    assert!(weights.iter().filter(|&&weight| weight < 0.6).count() <= 4);
}

#[test]
fn the_weighting_bias_is_that_of_informative_weights_alone() {
    let weights: Vec<_> = (0..2000).map(|i| if i % 2 == 0 { 1.0 } else { 0.25 }).collect();
    let errors = draw_normals(&mut make_rng(1), weights.len());
    let estimate = |bias: f64, weights: &[f64]| {
        let add_bias = |(e, &w): (&f64, &f64)| e / w.sqrt() + if w < 1.0 { bias } else { 0.0 };
        estimate_weighting_bias(&Vec::from_iter(errors.iter().zip(weights).map(add_bias)), weights)
    };
    // The low weights are half of the samples and a fifth of the weight.
    assert_close(estimate(-2.0, &weights), -2.0 * (0.5 - 0.2), 0.08);
    assert_close(estimate(0.0, &weights), 0.0, 0.04);
    assert_eq!(estimate(0.0, &vec![1.0; weights.len()]), 0.0);
}
