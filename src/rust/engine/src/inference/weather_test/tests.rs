use std::f64::consts::TAU;

use super::WeatherTest;
use crate::fixtures::{TRUE_RESPONSE, TestStudy, draw_normals, make_rng};
use crate::inference::null_model::NullModel;
use crate::inference::test_state::{TestConfig, TestState};
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::robust::RobustFit;
use crate::{Progress, Sample};

type GeneGenerator<'a> = dyn Fn(usize, &Sample, f64) -> f64 + 'a;

/// The p-values of 150 genes, each `to_value` of a sample and a standard normal error.
fn test_genes(study: &TestStudy, to_value: impl Fn(usize, &Sample, f64) -> f64) -> Vec<f64> {
    let (context, rng) = (study.to_search_context(), &mut make_rng(1));
    let simulate_gene = |_| {
        let errors = draw_normals(rng, study.samples.len());
        let values = study.samples.iter().enumerate().map(|(i, s)| to_value(i, s, errors[i]));
        StandardisedGene::from_values(values.collect(), vec![1.0; errors.len()]).unwrap()
    };
    let genes: Vec<_> = (0..150).map(simulate_gene).collect();
    let config = TestConfig {
        max_period: 1440.0,
        max_latent_factor_count: 8,
        min_prior_modes: [1e-3, 1e-2],
    };
    let state = TestState::estimate(&context, config, &genes, Progress::default().handle());
    let TestState { noise, candidates, null_distribution } = state.unwrap();
    let null_model = NullModel::new(&context.regression, &noise);
    let test = WeatherTest::new(&context, &null_model, &candidates, &null_distribution);
    let test_gene = |gene| {
        let RobustFit { mut data, fit: null, .. } =
            null_model.fit_gene(context.design(), gene).unwrap();
        test.test_gene(&context, gene, &mut data, null).unwrap().p_value.unwrap()
    };
    genes.iter().map(test_gene).collect()
}

fn count_below(p_values: &[f64], level: f64) -> usize {
    p_values.iter().filter(|&&p_value| p_value <= level).count()
}

#[test]
fn genes_without_weather_keep_the_nominal_rate() {
    let study = TestStudy::new(1);
    let to_cosine = |s: &Sample| (TAU * s.time_point.minute_of_day as f64 / 1440.0).cos();
    let kinds: [&GeneGenerator<'_>; 7] = [
        &|_, _, error| error,
        &|_, sample, error| 6.0 * (4.0 * (to_cosine(sample) - 1.0)).exp() + error,
        &|_, sample, error| 4.0 * ((sample.age - 45.0) / 3.0).tanh() + error,
        &|_, sample, error| error * 2.0_f64.powf(to_cosine(sample)),
        &|_, _, error| error * (0.3 * error * error).exp(),
        &|_, sample, error| 5.0 * f64::from(sample.time_point.weather_index > 2500) + error,
        &|i, _, error| 5.0 * f64::from((60..64).contains(&i)) + error,
    ];
    for (index, kind) in kinds.into_iter().enumerate() {
        let p_values = test_genes(&study, kind);
        let counts = [0.002, 0.05, 0.75].map(|level| count_below(&p_values, level));
        assert!(counts[0] <= 2 && counts[1] <= 14 && counts[2] >= 25, "kind {index}: {counts:?}");
    }
}

#[test]
fn an_offset_between_sites_is_no_response_to_the_factor_that_differs() {
    let mut study = TestStudy::new(1);
    let is_second_site = |row: usize| row >= 16 * 144;
    study.series[0]
        .iter_mut()
        .enumerate()
        .for_each(|(row, x)| *x += 30.0 * f64::from(is_second_site(row)));
    for sample in &mut study.samples {
        let indicator = f64::from(is_second_site(sample.time_point.weather_index as usize));
        sample.site_indicators = vec![1.0 - indicator, indicator];
    }
    let p_values = test_genes(&study, |_, sample, error| 8.0 * sample.site_indicators[1] + error);
    assert!(count_below(&p_values, 0.05) <= 14);
}

#[test]
fn a_response_of_one_standard_deviation_is_found() {
    let study = TestStudy::new(1);
    let responses = study.compute_reference_responses(&TRUE_RESPONSE);
    let mean = responses.iter().sum::<f64>() / responses.len() as f64;
    let variance =
        responses.iter().map(|r| (r - mean).powi(2)).sum::<f64>() / responses.len() as f64;
    let p_values = test_genes(&study, |i, _, error| responses[i] / variance.sqrt() + error);
    assert!(count_below(&p_values, 0.002) >= 120, "{}", count_below(&p_values, 0.002));
}
