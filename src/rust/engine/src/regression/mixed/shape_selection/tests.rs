use std::f64::consts::TAU;

use super::select_effects;
use crate::Sample;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{draw_normals, make_rng};
use crate::model::shape::Shape;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;

fn select_shapes(compute_mean: impl Fn(&Sample) -> f64) -> Vec<Shape> {
    let mut fixture = MixedFixture::new(3);
    let noise = draw_normals(&mut make_rng(3), fixture.study.samples.len());
    let values = fixture.study.samples.iter().zip(noise).map(|(s, e)| compute_mean(s) + 0.3 * e);
    let weights = vec![1.0; values.len()];
    fixture.gene = StandardisedGene::from_values(values.collect(), weights.clone()).unwrap();
    let data = MixedData::new(&fixture.design, &fixture.make_problem(&fixture.no_columns), weights);
    let selected =
        select_effects(&data, MixedFit::new(&data, Variances::new(&fixture.design)).unwrap())
            .unwrap();
    let effects = fixture.design.effects.iter().zip(selected.variances.effects);
    effects.filter(|&(_, variance)| variance > 0.0).filter_map(|(effect, _)| effect.shape).collect()
}

#[test]
fn a_gene_keeps_only_the_shape_that_it_has() {
    let to_cosine = |s: &Sample| (TAU * s.time_point.minute_of_day as f64 / 1440.0).cos();
    assert_eq!(select_shapes(|s| to_cosine(s) + 0.05 * s.age), []);
    assert_eq!(select_shapes(|s| 2.0 * (4.0 * (to_cosine(s) - 1.0)).exp()), [Shape::Clock]);
    assert_eq!(select_shapes(|s| 2.0 * (-((s.age - 46.0) / 5.0).powi(2)).exp()), [Shape::Age]);
    assert_eq!(select_shapes(|s| s.genotype_indicators[1] * to_cosine(s)), [Shape::GenotypeClock]);
}
