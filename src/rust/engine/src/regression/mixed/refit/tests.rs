use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_all_close, assert_close, draw_normals, make_rng};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::variances::Variances;

#[test]
fn a_refit_equals_a_new_fit_as_columns_come_and_go_and_the_outcome_changes() {
    let fixture = MixedFixture::new(1);
    let [null, alternative] =
        [&fixture.no_columns, &fixture.true_columns].map(|columns| fixture.make_problem(columns));
    // The variances vary the number of rows, so that the new ones cross the edge of a block.
    for exponent in 0..30 {
        let mut variances = Variances::new(&fixture.design);
        variances.iter_mut().for_each(|variance| *variance *= 0.1 * 1.2_f64.powi(exponent));
        let mut data = MixedData::new(&fixture.design, &null, fixture.gene.weights.clone());
        let mut fit = MixedFit::new(&data, variances.clone()).unwrap();
        for problem in [&alternative, &null] {
            data.set_columns(problem, &problem.full_model.columns);
            data.set_outcome(&draw_normals(&mut make_rng(exponent as u64), data.weights.len()));
            fit = fit.border_factor(&data).unwrap();
            let expected = MixedFit::new(&data, variances.clone()).unwrap();
            assert_eq!(fit.factorisation.rows, expected.factorisation.rows);
            assert_close(fit.objective, expected.objective, 1e-2);
            assert_all_close(&fit.effect_df, &expected.effect_df, 1e-3);
            assert!((&fit.factorisation.lower - &expected.factorisation.lower).norm_max() < 1e-3);
            assert!(
                (fit.projections.to_matrix() - expected.projections.to_matrix()).norm_max() < 1e-3
            );
            assert_all_close(&fit.compute_step().ratios, &expected.compute_step().ratios, 1e-2);
        }
    }
}
