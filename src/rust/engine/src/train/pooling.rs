//! What an ensemble learns from all the genes of a call, before any of them is trained.

use super::config::TrainingConfig;
use super::pipeline::{GeneInput, GeneResult, train};
use crate::fit::config::FitConfig;
use crate::fit::ensemble::PooledState;
use crate::fit::stacking_weight::estimate_weight_prior;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::gene::StandardisedGene;
use crate::regression::surface::basis::SurfaceBasis;
use crate::regression::surface::prior::SurfacePrior;
use crate::search::bounds::ParameterBounds;
use crate::settings::define_settings;

define_settings! {
    struct PoolingSettings {
        /// The surface's moving averages in minutes, before clamping to the bounds: from the latest
        /// reading to three days, in ratios of about 3.
        window_periods: [f64; 6] = [0.0, 60.0, 180.0, 540.0, 1440.0, 4320.0],
        /// Longer windows go on in this ratio: one, and then up to the grid's longest period, while
        /// most samples have the weather for them.
        long_window_ratio: f64 = 3.0,
        /// The most genes from which the surface's prior is estimated. More hardly change it.
        max_pooled_genes: usize = 1000,
        /// Samples times those genes. It bounds the time and the memory of a large study.
        max_pooled_elements: usize = 2_000_000,
        /// The most genes that are trained in advance, for the prior of the surface's weight.
        max_pilot_genes: usize = 256,
        /// Pooled genes for each of those. It bounds their cost relative to training's.
        genes_per_pilot_gene: usize = 6,
    }
}

/// The state that [`FitConfig::Ensemble`] needs, for the ensembles of `config`. It is estimated
/// from expressed genes that are evenly spaced among `genes`.
pub fn estimate_pooled_state(
    data: TrainingData,
    config: &TrainingConfig,
    genes: &[GeneInput],
    progress: ProgressHandle,
) -> Result<PooledState, Cancelled> {
    let context = RegressionContext::new(data.clone());
    let standardise = |input: &GeneInput| {
        let gene = StandardisedGene::new(&context.design, input.observations).ok();
        gene.filter(|gene| gene.is_expressed(config.min_expressed_rate))
    };
    let expressed: Vec<_> = genes.iter().filter(|input| standardise(input).is_some()).collect();
    let max_count = SETTINGS.max_pooled_elements / data.samples.len();
    let pooled_inputs = select_evenly(&expressed, max_count.min(SETTINGS.max_pooled_genes));
    let pooled_genes: Vec<_> = pooled_inputs.filter_map(|input| standardise(input)).collect();
    let basis = SurfaceBasis::new(&context, &choose_window_periods(&context, config));
    let half = progress.split_evenly(2);
    let surface_prior = SurfacePrior::estimate(&basis, &pooled_genes, half)?;
    let state = PooledState { surface_prior, weight_prior: estimate_weight_prior(&[]) };

    let pilot_count =
        (expressed.len() / SETTINGS.genes_per_pilot_gene).min(SETTINGS.max_pilot_genes);
    let mut config = config.clone();
    let (FitConfig::Ensemble { pooled_state, .. }, 1..) = (&mut config.fit, pilot_count) else {
        return Ok(state);
    };
    pooled_state.clone_from(&state);
    // Without initial values, the state is the same whether training runs at once or in stages.
    let pilot_genes: Vec<_> = select_evenly(&expressed, pilot_count)
        .map(|input| GeneInput {
            observations: input.observations,
            initial_responses: Vec::new(),
            is_responsive: false,
        })
        .collect();
    let get_evidence = |result: &GeneResult| match result {
        GeneResult::Trained(fits) => Some(fits.first()?.ensemble.as_ref()?.surface_evidence),
        _ => None,
    };
    let results = train(data, &config, &pilot_genes, half)?.genes;
    let evidence: Vec<_> = results.iter().filter_map(get_evidence).collect();
    Ok(PooledState { weight_prior: estimate_weight_prior(&evidence), ..state })
}

fn select_evenly<T>(items: &[T], max_count: usize) -> impl Iterator<Item = &T> {
    let count = max_count.min(items.len());
    (0..count).map(move |index| &items[index * items.len() / count])
}

fn choose_window_periods(context: &RegressionContext, config: &TrainingConfig) -> Vec<f64> {
    let bounds = ParameterBounds::new(context, config.min_gate_open_minutes);
    let mut periods = SETTINGS.window_periods.map(|period| bounds.clamp_period(period)).to_vec();
    let grid_periods = config.grids.iter().flat_map(|spec| spec.periods.iter().copied());
    let [.., last] = SETTINGS.window_periods;
    let max_period = grid_periods.fold(last * SETTINGS.long_window_ratio, f64::max);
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
