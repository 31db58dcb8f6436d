//! What training learns from all the genes of a call, before any of them is tested.

use rayon::prelude::*;

use super::config::{PooledState, TrainingConfig};
use super::pipeline::{GeneInput, GeneResult, train};
use super::testing::test_genes;
use crate::fit::config::FitConfig;
use crate::fit::ensemble::EnsemblePrior;
use crate::fit::stacking_weight::estimate_weight_prior;
use crate::inference::test_state::{TestConfig, TestState};
use crate::numeric::order_statistics::select_evenly;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::gene::{Observations, StandardisedGene};
use crate::regression::surface::basis::SurfaceBasis;
use crate::regression::surface::prior::SurfacePrior;
use crate::search::context::SearchContext;
use crate::settings::define_settings;

define_settings! {
    struct PoolingSettings {
        /// The surface's moving averages in minutes, before clamping to the bounds: from the latest
        /// reading to three days, in ratios of about 3.
        window_periods: [f64; 6] = [0.0, 60.0, 180.0, 540.0, 1440.0, 4320.0],
        /// Longer windows go on in this ratio: one, and then up to the grid's longest period, while
        /// most samples have the weather for them.
        long_window_ratio: f64 = 3.0,
        /// The most genes that are pooled. More hardly change the latent factors or the priors.
        max_pooled_genes: usize = 2000,
        /// Samples times those genes. It bounds the time and the memory of a large study.
        max_pooled_elements: usize = 2_000_000,
        /// The most genes that are trained in advance, for the prior of the surface's weight.
        max_pilot_genes: usize = 256,
        /// Pooled genes for each of those. It bounds their cost relative to training's.
        genes_per_pilot_gene: usize = 6,
    }
}

/// The pooled state for `config`. It is estimated from expressed genes that are evenly spaced in the
/// order of their variances, so the order of `genes` changes nothing.
pub fn estimate_pooled_state(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<PooledState, Cancelled> {
    let context = &config.build_context(data.clone());
    let standardise =
        |observations: Observations| config.standardise_if_expressed(context, observations);
    let add_scale = |input: &GeneInput<'_>| Some(standardise(input.observations)?.scale);
    let scales: Vec<_> = genes.par_iter().map(add_scale).collect();
    let mut expressed: Vec<_> = scales
        .into_iter()
        .zip(genes)
        .filter_map(|(scale, gene)| Some((scale?, gene.observations)))
        .collect();
    expressed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let expressed: Vec<_> = expressed.into_iter().map(|(_, observations)| observations).collect();
    let max_count =
        SETTINGS.max_pooled_genes.min(SETTINGS.max_pooled_elements / data.samples.len());
    let pooled_genes: Vec<_> = select_evenly(&expressed, max_count)
        .filter_map(|&observations| standardise(observations))
        .collect();

    let max_period = context.bounds.clamp_period(config.find_max_period());
    let is_ensemble = matches!(config.fit, FitConfig::Ensemble { .. });
    let part = progress.split_evenly(if is_ensemble { 2 } else { 1 });
    let TrainingConfig { max_latent_factor_count, min_prior_modes, .. } = *config;
    let test_config = TestConfig { max_period, max_latent_factor_count, min_prior_modes };
    let test = TestState::estimate(context, test_config, &pooled_genes, part)?;
    let mut config = config.clone();
    config.pooled_state = PooledState { test, ..PooledState::default() };
    if is_ensemble {
        add_ensemble_prior(data, context, &mut config, &pooled_genes, &expressed, part)?;
    }
    Ok(config.pooled_state)
}

/// Completes the pooled state of `config`, whose test is known, by training some of the `expressed`
/// genes in advance.
fn add_ensemble_prior(
    data: TrainingData,
    context: &SearchContext,
    config: &mut TrainingConfig,
    pooled_genes: &[StandardisedGene],
    expressed: &[Observations],
    progress: ProgressHandle,
) -> Result<(), Cancelled> {
    let basis = SurfaceBasis::new(&context.regression, &choose_window_periods(context, config));
    let third = progress.split_evenly(3);
    let surface_prior = SurfacePrior::estimate(&basis, pooled_genes, third)?;
    config.pooled_state.ensemble =
        EnsemblePrior { surface_prior, weight_prior: estimate_weight_prior(&[]) };

    let pilot_count =
        (expressed.len() / SETTINGS.genes_per_pilot_gene).min(SETTINGS.max_pilot_genes);
    if pilot_count == 0 {
        return Ok(());
    }
    // Without initial values, the state is the same whether training runs at once or in stages.
    let mut genes: Vec<_> =
        select_evenly(expressed, pilot_count).copied().map(GeneInput::new).collect();
    let tests = test_genes(data.clone(), config, &genes, third)?.genes;
    for (gene, test) in genes.iter_mut().zip(tests) {
        let p_value = test.as_ref().and_then(|test| test.p_value);
        (gene.is_responsive, gene.test) = (p_value <= config.fit.significance_level(), test);
    }
    let get_evidence = |result: &GeneResult| match result {
        GeneResult::Trained(fits) => Some(fits.first()?.ensemble.as_ref()?.surface_evidence),
        _ => None,
    };
    let results = train(data, config, &genes, third)?.genes;
    let evidence: Vec<_> = results.iter().filter_map(get_evidence).collect();
    config.pooled_state.ensemble.weight_prior = estimate_weight_prior(&evidence);
    Ok(())
}

fn choose_window_periods(context: &SearchContext, config: &TrainingConfig) -> Vec<f64> {
    let SearchContext { bounds, regression: context, .. } = context;
    let mut periods = SETTINGS.window_periods.map(|period| bounds.clamp_period(period)).to_vec();
    let [.., last] = SETTINGS.window_periods;
    let max_period = config.find_max_period().max(last * SETTINGS.long_window_ratio);
    let samples = &context.design.samples;
    let is_supported = |&period: &f64| {
        let rows = samples.iter().map(|sample| sample.time_point.weather_index);
        let lookbacks = rows.map(|row| context.weather.available_lookback_minutes(row) as f64);
        period <= max_period && 2 * lookbacks.filter(|&l| l >= period).count() > samples.len()
    };
    let long_periods = (1..).map(|power| last * SETTINGS.long_window_ratio.powi(power));
    periods.extend(long_periods.take_while(is_supported).filter(|&p| p > bounds.time_step));
    periods.dedup();
    periods
}
