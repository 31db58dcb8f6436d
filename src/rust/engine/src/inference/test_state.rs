//! What the test of weather learns from all genes, before any of them is tested.

use super::bayes_factor::Evidence;
use super::candidate_geometry::CandidateGeometry;
use super::candidate_prior::estimate_candidate_weights;
use super::candidates::{Candidate, Candidates, list_candidates};
use super::null_distribution::NullDistribution;
use super::null_model::NullModel;
use super::pooled_noise::{self, GeneNoise, PooledNoise};
use super::weather_test::{TestStatistic, WeatherTest};
use crate::numeric::order_statistics::select_evenly;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::kalman::COMPONENT_COUNT;
use crate::regression::mixed::prior_estimation::estimate_priors;
use crate::regression::mixed::robust::RobustFit;
use crate::search::context::SearchContext;
use crate::settings::define_settings;

define_settings! {
    struct TestStateSettings {
        /// The most genes that estimate the priors, which have only a few dozen parameters.
        max_prior_genes: usize = 400,
        /// Beyond this Bayes factor, which is strong evidence on the scale of Kass and Raftery
        /// (1995), a gene's variances are estimated beside its response.
        min_responsive_bayes_factor: f64 = 20.0,
    }
}

#[derive(Clone, Copy)]
pub struct TestConfig {
    /// Of the candidates, in minutes.
    pub max_period: f64,
    pub max_latent_factor_count: usize,
    /// The least mode of the prior of a variance: for noise in time, and for any other effect.
    pub min_prior_modes: [f64; 2],
}

/// Plain numbers, which workers and checkpoints carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestState {
    pub noise: PooledNoise,
    /// Their weights sum to 1.
    pub candidates: Vec<Candidate>,
    pub null_distribution: NullDistribution,
}

impl TestState {
    /// With few `genes` there is no latent factor, and the priors stay near their defaults.
    pub(crate) fn estimate(
        context: &SearchContext,
        config: TestConfig,
        genes: &[StandardisedGene],
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let mut state = Self::default();
        let null_model = NullModel::new(&context.regression, &state.noise);
        let all = Candidates::new(context, &list_candidates(context, config.max_period));
        let build_geometry = |candidates: &Candidates, null_model: &NullModel| {
            let typical = null_model.typical.as_ref().filter(|_| !candidates.members.is_empty())?;
            CandidateGeometry::new(candidates, &typical.fit)
        };
        if let Some(geometry) = build_geometry(&all, &null_model) {
            state.candidates = geometry.select_distinct(&all.members);
        }
        let test =
            WeatherTest::new(context, &null_model, &state.candidates, &state.null_distribution);
        let half = progress.split_evenly(2);
        state.noise = estimate_pooled_noise(
            context.design(),
            &null_model,
            &test,
            genes,
            config.max_latent_factor_count,
            half,
        )?;

        let null_model = NullModel::new(&context.regression, &state.noise);
        let test =
            WeatherTest::new(context, &null_model, &state.candidates, &state.null_distribution);
        let genes: Vec<_> = select_evenly(genes, SETTINGS.max_prior_genes).collect();
        let statistics = half.map_in_parallel(&genes, |gene| {
            let RobustFit { mut data, fit: null, .. } =
                null_model.fit_gene(context.design(), gene)?;
            let likelihoods = null.list_variance_likelihoods();
            if !test.is_testable(gene) {
                return Some((likelihoods, None));
            }
            let TestStatistic { scan, fit, log_bayes_factor } =
                test.compute_statistic(context.design(), gene, &mut data, null)?;
            let is_responsive = log_bayes_factor > SETTINGS.min_responsive_bayes_factor.ln();
            let likelihoods =
                if is_responsive { fit.list_variance_likelihoods() } else { likelihoods };
            Some((likelihoods, Some(scan.evidence)))
        })?;
        let statistics: Vec<_> = statistics.into_iter().flatten().collect();
        let likelihoods: Vec<_> = statistics.iter().map(|(gene, _)| gene.as_slice()).collect();
        let effects = null_model.design.effects.iter().map(|effect| effect.is_genotype_day);
        let is_time_noise = [true; COMPONENT_COUNT].into_iter().chain(effects);
        let min_modes = is_time_noise.map(|is_time| config.min_prior_modes[usize::from(!is_time)]);
        state.noise.variance_priors = estimate_priors(&likelihoods, &Vec::from_iter(min_modes));

        let evidence: Vec<_> = statistics.iter().filter_map(|(_, e)| e.as_ref()).collect();
        let mut candidates = test.alternatives.candidates;
        estimate_candidate_weights(&mut candidates.members, &evidence);
        let null_model = NullModel::new(&context.regression, &state.noise);
        if let Some(geometry) = build_geometry(&candidates, &null_model) {
            state.null_distribution =
                geometry.simulate_null_distribution(&candidates.list_weights());
        }
        Ok(Self { candidates: candidates.members, ..state })
    }
}

/// The latent factors and the sample weights, from each gene's fit of `null_model`. That has the
/// equations of a typical gene unless the gene lacks a sample.
fn estimate_pooled_noise(
    design: &Design,
    null_model: &NullModel,
    test: &WeatherTest,
    genes: &[StandardisedGene],
    max_factor_count: usize,
    progress: ProgressHandle,
) -> Result<PooledNoise, Cancelled> {
    if max_factor_count == 0 || genes.len() < pooled_noise::SETTINGS.min_count_per_factor {
        return progress.report_done().map(|()| PooledNoise::default());
    }
    let noise = progress.map_in_parallel(genes, |gene| {
        let no_weather = WeatherColumns::default();
        let problem = &LeastSquaresProblem::new(design, gene, &no_weather);
        let alternatives = &test.alternatives;
        let (data, fit, correlations) = match null_model.refit_typical(problem) {
            Some((data, fit)) => {
                let correlations = alternatives.compute_typical_correlations(&data, &fit);
                (data, fit, correlations)
            }
            None => {
                let (data, fit) = null_model.fit_coarsely(problem)?;
                let correlations = alternatives.compute_correlations(&data, &fit);
                (data, fit, correlations)
            }
        };
        let mut noise = GeneNoise::new(gene, &data, &fit)?;
        if test.is_testable(gene) {
            let evidence =
                Evidence::new(&correlations, &alternatives.weights, fit.factorisation.residual_df);
            noise.bayes_factor = evidence.compute_log_total().exp();
        }
        Some(noise)
    })?;
    Ok(PooledNoise::estimate(design, &Vec::from_iter(noise.iter().flatten()), max_factor_count))
}
