use super::integrate_effects;
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_all_close, assert_close};
use crate::model::shape::ShapeDesign;
use crate::regression::mixed::data::MixedData;

#[test]
fn a_submodel_and_its_shapes_are_those_of_a_dense_covariance() {
    let fixture = MixedFixture::new(2);
    let (problem, variances) =
        (fixture.make_problem(&fixture.true_columns), fixture.make_variances());
    let mut data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    let (problem, predictor) = integrate_effects(problem, &mut data, &variances).unwrap();
    for columns in [vec![0, 1, 4, 5, 8], problem.full_model.columns.clone()] {
        let values: Vec<_> = columns.iter().map(|&column| problem.columns[column]).collect();
        let dense = fixture.fit_densely(&variances, &values);
        let submodel = problem.gram.cholesky(columns.iter().copied());
        let coefficients = problem.solve_coefficients(&submodel);
        assert_close(problem.compute_standardised_rss(&submodel), dense.rss, 1e-7);
        for (&column, &expected) in columns.iter().zip(dense.coefficients.iter()) {
            assert_close(coefficients[column], expected, 1e-5);
        }

        let predict_densely = |i| {
            let pairs = fixture.list_observed().into_iter().zip(dense.scaled_residuals.iter());
            pairs.map(|(j, r)| fixture.compute_shape_covariance(&variances, i, j) * r).sum()
        };
        let expected: Vec<f64> = (0..fixture.study.samples.len()).map(predict_densely).collect();
        let (shape_coefficients, _) = predictor.predict_shapes(&data, &coefficients);
        let design = fixture.context.design();
        let mut predicted = vec![0.0; expected.len()];
        ShapeDesign::new(&design.samples).add_shapes(
            &shape_coefficients,
            &design.ages,
            &mut predicted,
        );
        assert_all_close(&predicted, &expected, 1e-5);
    }
}
