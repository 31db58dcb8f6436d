use super::compute_robust_weights;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{draw_normals, make_rng};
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
