use faer::linalg::solvers::Solve;
use faer::{Col, Mat};

use super::SurfaceRegression;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_all_close, draw_weights, make_rng};
use crate::progress::Progress;
use crate::regression::context::RegressionContext;
use crate::regression::folds::Folds;
use crate::regression::surface::basis::SurfaceBasis;
use crate::regression::surface::prior::SurfacePrior;

fn build_regression(context: &RegressionContext) -> (SurfaceBasis<'_>, SurfaceRegression) {
    let basis = SurfaceBasis::new(context, &[60.0, 540.0]);
    let prior = SurfacePrior::estimate(&basis, &[], Progress::default().handle()).unwrap();
    (basis, SurfaceRegression::new(context, &SurfacePrior { time_point_variance: 0.4, ..prior }))
}

#[test]
fn the_fit_and_its_cross_validation_are_those_of_a_dense_gaussian_process() {
    let (study, rng) = (TestStudy::new(1), &mut make_rng(1));
    let (context, n) = (study.to_regression_context(), study.samples.len());
    let (folds, (basis, regression)) = (Folds::new(&study.samples, 10), build_regression(&context));
    let gene = study.simulate_gene(&TRUE_RESPONSE, Some(draw_weights(rng, n)), rng);
    let fit = regression.fit(&context.design, &folds, &gene).unwrap();

    let (offsets, shrunk) = regression.rows.split_at_row(regression.offset_count);
    let compute_residuals = |log_scale: f64, excluded: &[usize]| {
        let kernel = offsets.transpose() * offsets + shrunk.transpose() * shrunk * log_scale.exp();
        let noise = Mat::from_fn(n, n, |i, j| {
            let weight = if excluded.contains(&i) { 0.0 } else { gene.weights[i] };
            0.4 * f64::from(study.samples[i].time_point == study.samples[j].time_point)
                + f64::from(i == j) / weight.max(1e-12)
        });
        let values = Col::from_fn(n, |i| gene.values[i]);
        &values - &kernel * (&kernel + noise).partial_piv_lu().solve(&values)
    };
    let cross_validate = |log_scale: f64| {
        let mut residuals = vec![0.0; n];
        for fold in folds.iter() {
            let fold_residuals = compute_residuals(log_scale, fold);
            fold.iter().for_each(|&i| residuals[i] = fold_residuals[i]);
        }
        let rss: f64 = (0..n).map(|i| gene.weights[i] * residuals[i].powi(2)).sum();
        (gene.sample_count as f64 * rss.ln() + log_scale.powi(2), log_scale, residuals)
    };
    let trials = (-6..=6).map(f64::from).map(cross_validate);
    let (_, log_scale, cv_residuals) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert!(log_scale > 0.0, "the gene is stronger than the prior");
    assert_all_close(&fit.cv_residuals, &cv_residuals, 1e-6);
    let residuals = Vec::from_iter(compute_residuals(log_scale, &[]).iter().copied());
    assert_all_close(&fit.residuals, &residuals, 1e-6);

    let coefficients = Col::from_iter([fit.feature_coefficients, fit.shape_coefficients].concat());
    let fitted = basis.evaluate(coefficients.as_mat());
    let reproduced: Vec<_> = (0..n).map(|i| gene.values[i] - fitted[(0, i)]).collect();
    assert_all_close(&reproduced, &fit.residuals, 1e-9);
}

#[test]
fn a_gene_needs_data_in_three_folds() {
    let study = TestStudy::new(1);
    let (context, folds) = (study.to_regression_context(), Folds::new(&study.samples, 10));
    let (_, regression) = build_regression(&context);
    for fold_count in [2, 3] {
        let is_observed =
            |i| f64::from(folds.iter().take(fold_count).any(|fold| fold.contains(&i)));
        let weights = (0..study.samples.len()).map(is_observed).collect();
        let gene = study.simulate_gene(&TRUE_RESPONSE, Some(weights), &mut make_rng(1));
        assert_eq!(regression.fit(&context.design, &folds, &gene).is_some(), fold_count == 3);
    }
}
