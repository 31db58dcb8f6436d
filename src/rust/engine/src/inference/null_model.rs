//! A gene's mixed model without weather, with what all genes of the study share.

use faer::Mat;

use super::pooled_noise::PooledNoise;
use crate::regression::context::RegressionContext;
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::initial_step::InitialStep;
use crate::regression::mixed::noise_effects::build_noise_effects;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::estimate_robustly;
use crate::regression::mixed::variances::Variances;

/// The state that the null models of all genes have in common.
pub struct NullModel {
    pub design: MixedDesign,
    initial_step: Option<InitialStep>,
}

impl NullModel {
    pub fn new(context: &RegressionContext, noise: &PooledNoise) -> Self {
        let indices = &context.design.input_indices;
        let factor_count = noise.latent_factors.len() / indices.len();
        let get_score = |i: usize, j: usize| noise.latent_factors[j * indices.len() + indices[i]];
        let latent_factors = Mat::from_fn(indices.len(), factor_count, get_score);
        let mut design = MixedDesign::with_effects(
            &context.design,
            context.weather.data_step,
            build_noise_effects(
                &context.design,
                context.weather.data_step,
                latent_factors.as_ref(),
            ),
        );
        design
            .priors
            .iter_mut()
            .zip(&noise.variance_priors)
            .for_each(|(slot, &prior)| *slot = prior);
        if !noise.sample_weights.is_empty() {
            design.sample_weights = indices.iter().map(|&i| noise.sample_weights[i]).collect();
        }
        Self { initial_step: InitialStep::new(&context.design, &design), design }
    }

    /// The gene's data under its robust weights, and their fit. `None` if the covariance cannot be
    /// factorised.
    pub fn fit_gene(
        &self,
        design: &Design,
        gene: &StandardisedGene,
    ) -> Option<(MixedData<'_>, MixedFit)> {
        let no_weather = WeatherColumns::default();
        let problem = &LeastSquaresProblem::new(design, gene, &no_weather);
        let start =
            self.initial_step.as_ref().and_then(|step| step.start_gene(&self.design, problem));
        let (data, variances) = start.unwrap_or_else(|| {
            let data = MixedData::new(&self.design, problem, gene.weights.clone());
            (data, Variances::new(&self.design))
        });
        estimate_robustly(problem, data, variances)
    }

    /// The fit of an arbitrary outcome with equal weights, at the initial variances.
    pub fn get_typical_fit(&self) -> Option<&MixedFit> {
        self.initial_step.as_ref().map(|step| &step.fit)
    }
}
