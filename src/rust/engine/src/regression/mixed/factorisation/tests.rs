use super::{Factorisation, SETTINGS};
use crate::fixtures::mixed_model::MixedFixture;
use crate::fixtures::{assert_close, draw_normals, make_rng};
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::variances::Variances;

#[test]
fn the_deviance_is_that_of_a_dense_covariance() {
    for seed in 0..3 {
        let fixture = MixedFixture::new(seed);
        let problem = fixture.make_problem(&fixture.no_columns);
        let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
        let covariates = fixture.context.design().covariates();
        let df = (fixture.gene.sample_count - covariates.len()) as f64;
        let log_weights: f64 = fixture.list_observed().iter().map(|&i| data.weights[i].ln()).sum();
        let mut variances = fixture.make_variances();
        for process in
            [variances.process, [0.4, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 2.0, 0.0, 0.0]]
        {
            variances.process = process;
            let dense = fixture.fit_densely(&variances, &covariates);
            let expected = df * dense.rss.ln() + dense.log_determinant + log_weights;
            assert_close(
                Factorisation::new_f64(&data, &variances).unwrap().deviance,
                expected,
                1e-5,
            );
        }
    }
}

#[test]
fn a_weather_column_lowers_the_deviance_by_its_likelihood_ratio() {
    let fixture = MixedFixture::new(1);
    let variances = fixture.make_variances();
    let [null, alternative] = [&fixture.no_columns, &fixture.true_columns].map(|columns| {
        let problem = fixture.make_problem(columns);
        let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
        let dense = fixture.fit_densely(&variances, &problem.columns[..problem.outcome_index()]);
        let factorisation = Factorisation::new_f64(&data, &variances).unwrap();
        factorisation.deviance - factorisation.residual_df * dense.rss.ln()
    });
    assert_close(null, alternative, 1e-5);
}

#[test]
fn single_precision_is_used_only_where_its_deviance_is_accurate() {
    let mut fixture = MixedFixture::new(1);
    let noise = draw_normals(&mut make_rng(2), fixture.gene.values.len());
    let ages = fixture.context.design().ages.clone();
    let mut f32_count = 0;
    for noise_sd in [1.0, 0.1, 0.01, 0.001, 0.0] {
        let values = ages.iter().zip(&noise).map(|(age, e)| age.sin() + noise_sd * e).collect();
        fixture.gene = StandardisedGene::from_values(values, fixture.gene.weights.clone()).unwrap();
        let problem = fixture.make_problem(&fixture.no_columns);
        let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
        for [process_variance, shape_variance] in [[0.1, 0.1], [3.0, 3.0], [0.1, 1e5], [1e5, 0.1]] {
            let effects = vec![shape_variance; fixture.design.effects.len()];
            let variances = Variances { process: [process_variance; _], effects };
            let actual = Factorisation::new(&data, &variances).unwrap().deviance;
            let expected = Factorisation::new_f64(&data, &variances).unwrap().deviance;
            assert_close(actual, expected, SETTINGS.max_f32_deviance_error);
            f32_count += usize::from(actual != expected);
        }
    }
    assert!((4..20).contains(&f32_count), "{f32_count}");
}

#[test]
fn reduced_equations_are_those_without_the_effect() {
    let fixture = MixedFixture::new(1);
    let problem = fixture.make_problem(&fixture.true_columns);
    let data = MixedData::new(&fixture.design, &problem, fixture.gene.weights.clone());
    let variances = fixture.make_variances();
    let full = Factorisation::new_f64(&data, &variances).unwrap();
    for index in 0..variances.effects.len() {
        let mut fewer = variances.clone();
        fewer.effects[index] = 0.0;
        let reduced = full.reduce(&data, &variances, &fewer).unwrap();
        let expected = Factorisation::new_f64(&data, &fewer).unwrap();
        assert_eq!(reduced.rows, expected.rows);
        assert_close(reduced.deviance, expected.deviance, 1e-5);
    }
}
