//! What the test of weather learns from all genes, before any of them is tested.

use super::candidate_geometry::CandidateGeometry;
use super::candidate_prior::estimate_candidate_weights;
use super::candidates::{Candidate, Candidates, list_candidates};
use super::null_distribution::NullDistribution;
use super::null_model::NullModel;
use super::pooled_noise::{self, GeneNoise, PooledNoise};
use super::weather_test::{TestStatistic, WeatherTest};
use crate::numeric::order_statistics::select_evenly;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::regression::mixed::kalman::COMPONENT_COUNT;
use crate::regression::mixed::prior_estimation::estimate_priors;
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

/// Plain numbers, which workers and checkpoints carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestState {
    pub noise: PooledNoise,
    /// Their weights sum to 1.
    pub candidates: Vec<Candidate>,
    pub null_distribution: NullDistribution,
}

impl TestState {
    /// The state for candidates of up to `max_period` minutes, with up to `max_factor_count` latent
    /// factors. With few `genes` there is no factor, and the priors stay near their defaults.
    pub(crate) fn estimate(
        context: &SearchContext,
        max_period: f64,
        max_factor_count: usize,
        genes: &[StandardisedGene],
        progress: ProgressHandle,
    ) -> Result<Self, Cancelled> {
        let mut state = Self::default();
        let null_model = NullModel::new(&context.regression, &state.noise);
        let all = Candidates::new(context, &list_candidates(context, max_period));
        let build_geometry = |candidates: &Candidates, null_model: &NullModel| {
            let fit = null_model.get_typical_fit().filter(|_| !candidates.members.is_empty())?;
            CandidateGeometry::new(candidates, fit)
        };
        if let Some(geometry) = build_geometry(&all, &null_model) {
            state.candidates = geometry.select_distinct(&all.members);
        }
        let test = WeatherTest::new(context, &state.candidates, &state.null_distribution);
        let half = progress.split_evenly(2);
        state.noise = estimate_pooled_noise(
            context.design(),
            &null_model,
            &test,
            genes,
            max_factor_count,
            half,
        )?;

        let null_model = NullModel::new(&context.regression, &state.noise);
        let genes: Vec<_> = select_evenly(genes, SETTINGS.max_prior_genes).collect();
        let statistics = half.map_in_parallel(&genes, |gene| {
            let (mut data, null) = null_model.fit_gene(context.design(), gene)?;
            let likelihoods = null.list_variance_likelihoods();
            if !test.is_testable(gene) {
                return Some((likelihoods, None));
            }
            let TestStatistic { scan, fit, log_bayes_factor } =
                test.compute_statistic(context.design(), gene, &mut data, null)?;
            let is_responsive = log_bayes_factor > SETTINGS.min_responsive_bayes_factor.ln();
            Some((
                if is_responsive { fit.list_variance_likelihoods() } else { likelihoods },
                Some(scan.evidence),
            ))
        })?;
        let statistics: Vec<_> = statistics.into_iter().flatten().collect();
        let likelihoods: Vec<_> = statistics.iter().map(|(gene, _)| gene.as_slice()).collect();
        let effects = null_model.design.effects.iter().map(|effect| effect.is_genotype_day);
        let is_time_noise: Vec<_> = [true; COMPONENT_COUNT].into_iter().chain(effects).collect();
        state.noise.variance_priors = estimate_priors(&likelihoods, &is_time_noise);

        let evidence: Vec<_> = statistics.iter().filter_map(|(_, e)| e.as_ref()).collect();
        let mut candidates = test.candidates;
        estimate_candidate_weights(&mut candidates.members, &evidence);
        let null_model = NullModel::new(&context.regression, &state.noise);
        if let Some(geometry) = build_geometry(&candidates, &null_model) {
            state.null_distribution =
                geometry.simulate_null_distribution(&candidates.list_weights());
        }
        Ok(Self { candidates: candidates.members, ..state })
    }
}

/// The latent factors and the sample weights, from each gene's fit of `null_model`.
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
        let (mut data, fit) = null_model.fit_gene(design, gene)?;
        let mut noise = GeneNoise::new(gene, &data, &fit)?;
        if test.is_testable(gene) {
            let statistic = test.compute_statistic(design, gene, &mut data, fit)?;
            noise.bayes_factor = statistic.log_bayes_factor.exp();
        }
        Some(noise)
    })?;
    Ok(PooledNoise::estimate(design, &Vec::from_iter(noise.iter().flatten()), max_factor_count))
}
