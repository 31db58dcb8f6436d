use faer::MatRef;

use super::SurfacePrior;
use crate::fixtures::{TestStudy, assert_close, draw_normals, make_rng};
use crate::progress::Progress;
use crate::regression::gene::StandardisedGene;
use crate::regression::surface::basis::SurfaceBasis;

const PERIODS: [f64; 2] = [60.0, 1440.0];

/// The prior from 300 genes that follow the day's mean of factor 1 with random slopes, and whose
/// time points have a variance of `time_point_variance`.
fn estimate_prior(study: &TestStudy, time_point_variance: f64) -> SurfacePrior {
    let (context, rng) = (study.to_regression_context(), &mut make_rng(1));
    let (standardiser, n) = (context.factor_standardisers[1], study.samples.len());
    let means =
        (context.evaluator).compute_window_means(1, 1440.0, standardiser, &mut Default::default());
    let time_points = &context.design.time_point_groups.group_indices;
    let simulate = |_| {
        let [slopes, effects, errors] = [1, n, n].map(|count| draw_normals(rng, count));
        let effect = |i: usize| time_point_variance.sqrt() * effects[time_points[i]];
        let values = (0..n).map(|i| slopes[0] * means[i] + effect(i) + errors[i]);
        StandardisedGene::from_values(values.collect(), vec![1.0; n]).unwrap()
    };
    let genes: Vec<_> = (0..300).map(simulate).collect();
    let basis = SurfaceBasis::new(&context, &PERIODS);
    SurfacePrior::estimate(&basis, &genes, Progress::default().handle()).unwrap()
}

#[test]
fn the_variance_of_time_points_is_recovered() {
    let study = TestStudy::new(1);
    assert_close(estimate_prior(&study, 0.0).time_point_variance, 0.0, 0.05);
    assert_close(estimate_prior(&study, 0.6).time_point_variance, 0.6, 0.12);
}

#[test]
fn the_factor_that_drives_the_genes_gets_the_prior_variance() {
    let study = TestStudy::new(1);
    let (prior, context) = (estimate_prior(&study, 0.0), study.to_regression_context());
    assert_eq!(prior.window_periods, PERIODS);
    let basis = SurfaceBasis::new(&context, &PERIODS);
    let size = basis.coefficient_count();
    let loadings =
        MatRef::from_column_major_slice(&prior.loadings, size, prior.loadings.len() / size);
    let [other, driver] =
        [0, 1].map(|f| basis.evaluate_factor_effect(loadings, f).squared_norm_l2());
    assert!(driver > 4.0 * other, "{driver} against {other}");
}

#[test]
fn no_genes_give_a_finite_prior() {
    let context = TestStudy::new(1).to_regression_context();
    let basis = SurfaceBasis::new(&context, &PERIODS);
    let prior = SurfacePrior::estimate(&basis, &[], Progress::default().handle()).unwrap();
    assert!(!prior.loadings.is_empty() && prior.loadings.iter().all(|value| value.is_finite()));
}
