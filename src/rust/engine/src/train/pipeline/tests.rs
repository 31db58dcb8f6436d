use rand::seq::SliceRandom;

use super::{GeneInput, GeneResult, TrainingResult, train, train_in_batches};
use crate::fixtures::{
    COEFFICIENTS, TRUE_RESPONSE, TestStudy, assert_all_close, assert_close, draw_normals,
    draw_response, draw_weights, fit_by_qr, make_grid_spec, make_rng,
};
use crate::train::stages::Trainer;
use crate::{
    Cancelled, EnsembleMember, FitConfig, FittedGene, GeneError, LinearModel, ObjectiveKind,
    Observations, OptimisationStage, PredictionType, Progress, TrainingConfig,
    estimate_pooled_state, predict_ensembles, test_genes,
};

const LASSO: FitConfig = FitConfig::Lasso { significance_level: 0.002 };

fn list_fit_configs() -> [FitConfig; 4] {
    // The upper 0.2% points of the chi-squared distribution.
    let critical_values = vec![0.0, 9.55, 12.43, 14.8, 16.92];
    [
        FitConfig::LeastSquares,
        LASSO,
        FitConfig::LikelihoodRatio { significance_level: 0.002, critical_values },
        FitConfig::Ensemble { significance_level: 0.002 },
    ]
}

fn make_config(fit: FitConfig) -> TrainingConfig {
    let stages =
        vec![OptimisationStage { objective: ObjectiveKind::Deviance, max_evaluations: 300 }];
    TrainingConfig {
        starts_from_grid: true,
        min_prior_modes: [1e-3, 1e-2],
        allows_second_response: false,
        grids: vec![make_grid_spec(0), make_grid_spec(1)],
        min_gate_open_minutes: 0.0,
        max_refinement_evaluations: 300,
        stages,
        fit,
        min_expressed_rate: 0.05,
        max_latent_factor_count: 8,
        pooled_state: Default::default(),
    }
}

/// A gene's values and weights.
type TestGene = (Vec<f64>, Option<Vec<f64>>);

/// The first gene has the true response, and the second is noise. Every third is weighted.
fn simulate_genes(study: &TestStudy, gene_count: usize) -> Vec<TestGene> {
    let (rng, n) = (&mut make_rng(1), study.samples.len());
    let simulate = |index: usize| {
        let values = match index {
            0 => study.simulate_expression(&TRUE_RESPONSE, &COEFFICIENTS, 0.2, rng),
            1 => draw_normals(rng, n),
            _ => study.simulate_expression(&draw_response(rng), &COEFFICIENTS, 0.2, rng),
        };
        (values, index.is_multiple_of(3).then(|| draw_weights(rng, n)))
    };
    (0..gene_count).map(simulate).collect()
}

fn to_inputs(genes: &[TestGene]) -> Vec<GeneInput<'_>> {
    let observations =
        genes.iter().map(|(values, weights)| Observations { values, weights: weights.as_deref() });
    observations.map(GeneInput::new).collect()
}

/// `config` with its pooled state, and `inputs` with their tests and decisions.
fn run_tests<'a>(
    study: &TestStudy,
    config: &TrainingConfig,
    inputs: &[GeneInput<'a>],
) -> (TrainingConfig, Vec<GeneInput<'a>>) {
    let (mut config, mut inputs) = (config.clone(), inputs.to_vec());
    let (data, progress) = (study.to_training_data(), Progress::default());
    if let Some(level) = config.fit.significance_level() {
        config.pooled_state =
            estimate_pooled_state(data.clone(), &config, &inputs, progress.handle()).unwrap();
        let tests = test_genes(data, &config, &inputs, progress.handle()).unwrap().genes;
        for (input, test) in inputs.iter_mut().zip(tests) {
            input.is_responsive = test.as_ref().is_some_and(|test| test.p_value <= Some(level));
            input.test = test;
        }
    }
    (config, inputs)
}

fn train_genes(study: &TestStudy, config: &TrainingConfig, inputs: &[GeneInput]) -> TrainingResult {
    let (config, inputs) = run_tests(study, config, inputs);
    train(study.to_training_data(), &config, &inputs, Progress::default().handle()).unwrap()
}

fn get_fits(result: &GeneResult) -> &[FittedGene] {
    let GeneResult::Trained(fits) = result else { panic!("{result:?} is not trained") };
    fits
}

#[test]
fn later_batches_give_the_same_results_and_complete_the_progress() {
    let study = TestStudy::new(1);
    let genes = simulate_genes(&study, 7);
    for config in list_fit_configs().map(make_config) {
        let (config, inputs) = run_tests(&study, &config, &to_inputs(&genes));
        let trainer = Trainer::new(study.to_training_data(), &config);
        let [single, several] = [7, 3].map(|batch_size| {
            let progress = Progress::default();
            let result = train_in_batches(&trainer, &inputs, batch_size, progress.handle());
            assert_close(progress.fraction(), 1.0, 1e-9);
            result.unwrap().genes
        });
        assert_eq!((several.len(), several), (7, single));
    }
}

#[test]
fn a_result_is_independent_of_gene_order_sample_order_and_threads() {
    let (mut study, config) = (TestStudy::new(1), make_config(LASSO));
    // Replicates have no canonical order, so permuting them changes the rounding.
    study.samples.dedup();
    let genes = simulate_genes(&study, 4);
    let run = |thread_count, study: &TestStudy, genes: &[TestGene]| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| train_genes(study, &config, &to_inputs(genes)).genes)
    };
    let expected = run(1, &study, &genes);
    let mut order: Vec<_> = (0..study.samples.len()).collect();
    order.shuffle(&mut make_rng(1));
    let permute = |values: &Vec<f64>| order.iter().map(|&i| values[i]).collect();
    study.samples = order.iter().map(|&i| study.samples[i].clone()).collect();
    let permute_gene = |gene: &TestGene| (permute(&gene.0), gene.1.as_ref().map(permute));
    let mut results = run(3, &study, &Vec::from_iter(genes.iter().rev().map(permute_gene)));
    results.reverse();
    assert_eq!(results, expected);
}

#[test]
fn least_squares_at_a_given_response_matches_qr_in_the_released_order() {
    let study = TestStudy::new(1);
    let genes = simulate_genes(&study, 1);
    let mut inputs = to_inputs(&genes);
    inputs[0].initial_responses.push(TRUE_RESPONSE);
    let config = TrainingConfig { stages: Vec::new(), ..make_config(FitConfig::LeastSquares) };
    let result = train_genes(&study, &config, &inputs);
    let [fit] = get_fits(&result.genes[0]) else { panic!("one initial response gives one fit") };
    let (values, weights) = (&genes[0].0, genes[0].1.as_ref().unwrap());
    let expected = fit_by_qr(&study.build_reference_columns(&TRUE_RESPONSE), values, weights);
    assert_all_close(&fit.model.coefficients[..10], &expected.coefficients, 1e-8);
    assert_close(fit.deviance, expected.rss, 1e-8);
    // Ten coefficients and six response parameters.
    let n = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    let final_prediction_error = expected.rss * (1.0 + 16.0 / n) / (n - 16.0);
    assert_eq!(fit.predictive_sd.df, n - 16.0);
    assert_close(fit.predictive_sd.at_unit_weight, final_prediction_error.sqrt(), 1e-9);
}

#[test]
fn each_methods_deviance_is_that_of_its_predictions() {
    let study = TestStudy::new(2);
    let genes = simulate_genes(&study, 5);
    for config in list_fit_configs().map(make_config) {
        let result = train_genes(&study, &config, &to_inputs(&genes));
        for ((values, weights), gene_result) in genes.iter().zip(&result.genes) {
            let fit = &get_fits(gene_result)[0];
            let predicted = match &fit.ensemble {
                None => study.predict(&fit.model, PredictionType::Expression),
                Some(fitted) => {
                    let mut ensemble = fitted.ensemble.clone();
                    let coefficients = [&[0.0; 10][..], &fitted.shape_coefficients].concat();
                    let model = LinearModel { coefficients, ..fit.model.clone() };
                    ensemble.members.push(EnsembleMember { weight: 1.0, model });
                    study.run_prediction(PredictionType::Expression, |input, output| {
                        let ensembles = std::slice::from_ref(&ensemble);
                        predict_ensembles(ensembles, result.feature_spec.as_ref(), input, output)
                    })
                }
            };
            let get_weight = |i: usize| weights.as_ref().map_or(1.0, |weights| weights[i]);
            let rss = (0..values.len()).map(|i| get_weight(i) * (values[i] - predicted[i]).powi(2));
            assert_close(fit.deviance, rss.sum(), 1e-7);
        }
    }
}

#[test]
fn each_selecting_method_finds_the_true_factor_and_none_in_noise() {
    let study = TestStudy::new(3);
    let genes = simulate_genes(&study, 2);
    for config in list_fit_configs().map(make_config).iter().skip(1) {
        let result = train_genes(&study, config, &to_inputs(&genes));
        let [responsive, noise] = [0, 1].map(|index| &get_fits(&result.genes[index])[0]);
        let (response, _) = responsive.model.response.unwrap();
        assert_eq!(response.factor, TRUE_RESPONSE.factor);
        assert_close(response.period, TRUE_RESPONSE.period, 100.0);
        assert!(responsive.p_value.unwrap() < 1e-3 && responsive.model.coefficients[7] != 0.0);
        assert!(noise.p_value.unwrap() > 0.002 && noise.model.coefficients[7..9] == [0.0; 2]);
    }
}

#[test]
fn the_likelihood_ratio_method_gives_both_clock_terms_one_phase() {
    let study = TestStudy::new(1);
    let coefficients = [5.0, 0.0, 0.0, 1.0, 0.5, 0.8, 0.2];
    let genes =
        [(study.simulate_expression(&TRUE_RESPONSE, &coefficients, 0.1, &mut make_rng(1)), None)];
    let [_, _, likelihood_ratio, _] = list_fit_configs();
    let result = train_genes(&study, &make_config(likelihood_ratio), &to_inputs(&genes));
    let b = &get_fits(&result.genes[0])[0].model.coefficients;
    let (clock_phase, interaction_phase) = (b[4].atan2(b[3]), b[6].atan2(b[5]));
    assert_close(clock_phase, interaction_phase, 1e-12);
    assert!((0.2_f64.atan2(0.8)..0.5_f64.atan2(1.0)).contains(&clock_phase), "{clock_phase}");
}

#[test]
fn an_ensemble_attributes_a_gene_to_both_of_its_factors() {
    let (study, rng) = (TestStudy::new(1), &mut make_rng(1));
    let coefficients = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0];
    let [first, second] = [0, 1].map(|factor| {
        study.simulate_expression(
            &crate::ResponseParams { factor, ..TRUE_RESPONSE },
            &coefficients,
            0.1,
            rng,
        )
    });
    let genes = [(first.iter().zip(&second).map(|(a, b)| a + b).collect(), None), (second, None)];
    let [.., ensemble] = list_fit_configs();
    let result = train_genes(&study, &make_config(ensemble), &to_inputs(&genes));
    let get_proportions =
        |i: usize| &get_fits(&result.genes[i])[0].ensemble.as_ref().unwrap().factor_proportions;
    assert_all_close(get_proportions(0), &[0.5, 0.5], 0.3);
    assert_all_close(get_proportions(1), &[0.0, 1.0], 0.02);
}

#[test]
fn invalid_and_unexpressed_genes_keep_their_positions() {
    let study = TestStudy::new(1);
    let n = study.samples.len();
    let mut rare = vec![2.0; n];
    rare[5] = 5.0;
    let genes =
        [vec![f64::NAN; n], rare, draw_normals(&mut make_rng(1), n)].map(|values| (values, None));
    let config = TrainingConfig { stages: Vec::new(), ..make_config(FitConfig::LeastSquares) };
    let results = train_genes(&study, &config, &to_inputs(&genes)).genes;
    assert_eq!(results[0], GeneResult::Failed(GeneError::NoSamples));
    let GeneResult::Unexpressed { median, deviance, .. } = results[1] else {
        panic!("{results:?}")
    };
    assert_all_close(&[median, deviance], &[2.0, 9.0], 1e-10);
    // Without an optimisation stage, each factor keeps a model.
    assert!(
        get_fits(&results[2]).iter().map(|fit| fit.model.response.unwrap().0.factor).eq([0, 1])
    );
}

#[test]
fn cancellation_stops_training_with_and_without_a_grid_search() {
    let study = TestStudy::new(1);
    let genes = vec![simulate_genes(&study, 1).remove(0); 500];
    let config = make_config(FitConfig::LeastSquares);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for initial_responses in [vec![], vec![TRUE_RESPONSE]] {
        let mut inputs = to_inputs(&genes);
        inputs.iter_mut().for_each(|input| input.initial_responses.clone_from(&initial_responses));
        let progress = Progress::default();
        progress.cancel();
        let result =
            pool.install(|| train(study.to_training_data(), &config, &inputs, progress.handle()));
        assert_eq!(result.err(), Some(Cancelled));
        assert!(progress.fraction() < 0.05, "{}", progress.fraction());
    }
}
