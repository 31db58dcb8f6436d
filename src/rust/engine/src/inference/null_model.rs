//! A gene's mixed model without weather, with what all genes of the study share.

use faer::Mat;

use super::pooled_noise::PooledNoise;
use crate::regression::context::RegressionContext;
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::noise_effects::build_noise_effects;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::robust::{RobustFit, estimate_robustly};
use crate::regression::mixed::typical_fit::TypicalFit;
use crate::regression::mixed::variances::Variances;

/// The state that the null models of all genes have in common.
pub struct NullModel {
    pub design: MixedDesign,
    /// `None` if its equations cannot be factorised.
    pub typical: Option<TypicalFit>,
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
        Self { typical: TypicalFit::new(&context.design, &design), design }
    }

    /// It starts from the typical equations if it can. `None` if the covariance cannot be factorised.
    pub fn fit_gene(&self, design: &Design, gene: &StandardisedGene) -> Option<RobustFit<'_>> {
        let no_weather = WeatherColumns::default();
        let problem = &LeastSquaresProblem::new(design, gene, &no_weather);
        let (data, mut fit) = self.refit_typical(problem).or_else(|| self.fit_coarsely(problem))?;
        fit.next_variances = fit.take_step();
        estimate_robustly(problem, data, fit)
    }

    /// The result of [`TypicalFit::refit`].
    pub fn refit_typical(
        &self,
        problem: &LeastSquaresProblem,
    ) -> Option<(MixedData<'_>, MixedFit)> {
        self.typical.as_ref()?.refit(&self.design, problem)
    }

    /// The data of `problem` under its gene's own weights, and a fit that only supplies residuals.
    pub fn fit_coarsely(&self, problem: &LeastSquaresProblem) -> Option<(MixedData<'_>, MixedFit)> {
        let data = MixedData::new(&self.design, problem, problem.gene.weights.clone());
        let variances = Variances::new(&self.design);
        let fit = MixedFit::estimate(&data, variances, reml::SETTINGS.coarse_tolerance)?;
        Some((data, fit))
    }
}
