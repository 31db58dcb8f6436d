use super::MixedData;
use crate::fixtures::assert_close;
use crate::fixtures::mixed_model::MixedFixture;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::reml::MixedFit;

#[test]
fn adjustments_are_fixed_effects_of_the_dense_model() {
    let fixture = MixedFixture::new(1);
    let (problem, variances) =
        (fixture.make_problem(&fixture.no_columns), fixture.make_variances());
    let mut data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    data.adjust_for_response(&fixture.true_columns);
    data.set_columns(&problem, &problem.full_model.columns);
    let fit = MixedFit::from_factorisation(
        &data,
        Factorisation::new_f64(&data, &variances).unwrap(),
        variances.clone(),
    );

    let mut columns = fixture.context.design().covariates();
    let first_adjustment = columns.len();
    columns.extend(fixture.true_columns.iter());
    let dense = fixture.fit_densely(&variances, &columns);
    assert_close(fit.factorisation.rss(), dense.rss, 1e-5);
    assert_eq!(fit.factorisation.residual_df, (fixture.gene.sample_count - columns.len()) as f64);
    let coefficients = fit.compute_residual_coefficients(&fixture.design);
    for (&row, index) in data.adjustment_rows.iter().zip(first_adjustment..) {
        assert_close(-coefficients[row], dense.coefficients[index], 1e-5);
    }
}
