//! `fit.ensemble`.

use super::fitted_gene::FittedGene;
use super::lasso::LassoMethod;
use super::leading_model::LeadingModel;
use super::method::{FitInput, FitMethod};
use super::model_average::average_models;
use super::stacking::{ResidualKind, StackedModel};
use super::stacking_weight::{WeightEvidence, WeightPrior, estimate_weight_prior};
use super::tested_gene::TestedGene;
use crate::model::feature_spec::FeatureSpec;
use crate::model::response::ResponseParams;
use crate::progress::Progress;
use crate::regression::folds::Folds;
use crate::regression::surface::fit::SurfaceRegression;
use crate::regression::surface::prior::SurfacePrior;
use crate::search::context::{SearchContext, Workspace};
use crate::search::covariate_residuals::PreparedGene;
use crate::search::multistart::OptimisationStage;
use crate::search::objective::ObjectiveKind;
use crate::settings::define_settings;

define_settings! {
    struct EnsembleSettings {
        /// Of the model average, beside the leading model. It predicts simulated genes best.
        average_weight: f64 = 0.75,
    }
}

/// What an ensemble learns from all the genes of a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EnsemblePrior {
    pub surface_prior: SurfacePrior,
    /// Of the surface's weight in a gene's ensemble.
    pub weight_prior: WeightPrior,
}

/// The model of `fit.lasso`, averaged with other forms of its response. The average for a second
/// factor joins as far as it fits better, and the surface as far as it cross-validates better.
pub struct EnsembleMethod {
    /// The highest p-value at which a second factor is considered.
    significance_level: f64,
    folds: Folds,
    surface: SurfaceRegression,
    weight_prior: WeightPrior,
}

impl FitMethod for EnsembleMethod {
    fn feature_spec(&self) -> Option<&FeatureSpec> {
        Some(&self.surface.feature_spec)
    }

    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let (gene, test) = (input.gene(), input.test?);
        let leading = LassoMethod.fit_gene(input, workspace)?;
        let (mut stacked, dispersion) = self.stack_models(input, test, &leading, workspace);
        let mut evidence = WeightEvidence::default();
        if let Some(fit) = self.surface.fit(input.context.design(), &self.folds, gene) {
            let surface = StackedModel::from_surface(fit, gene);
            evidence = stacked.compare(&surface, ResidualKind::CrossValidation, gene, dispersion);
            if let Some(weight) = evidence.estimate_weight(&self.weight_prior) {
                stacked.blend(surface, weight);
            }
        }
        Some(stacked.into_fitted_gene(leading, evidence, input.context.design(), gene))
    }
}

impl EnsembleMethod {
    pub fn new(context: &SearchContext, significance_level: f64, pooled: &EnsemblePrior) -> Self {
        let regression = &context.regression;
        Self {
            significance_level,
            folds: Folds::new(&regression.design.samples, regression.weather.data_step),
            surface: SurfaceRegression::new(regression, &pooled.surface_prior),
            weight_prior: pooled.weight_prior,
        }
    }

    /// The blend of the linear models, and the dispersion under the `leading` one.
    fn stack_models(
        &self,
        input: FitInput,
        test: &TestedGene,
        leading: &FittedGene,
        workspace: &mut Workspace,
    ) -> (StackedModel, f64) {
        let LeadingModel { mut stacked, response, unshaped_gene, shapes, dispersion } =
            LeadingModel::new(input, leading, &self.folds, workspace);
        // The genotypes' deviations apply to the response of the last member.
        let is_common = shapes.coefficients.len() == test.design.shape_coefficient_count;
        let Some(response) = response.filter(|_| input.max_evaluations > 0 && is_common) else {
            return (stacked, dispersion);
        };
        let (gene, unshaped_gene) = (input.gene(), PreparedGene::new(unshaped_gene));
        let mut average = |start: ResponseParams| {
            let mut fit = |input, start| self.average_near(input, start, workspace);
            let shaped = fit(FitInput { prepared_gene: &unshaped_gene, ..input }, start);
            let shaped = shaped.with_shapes(&shapes);
            // The shapes may only patch a wrong response, which the search without them avoids.
            let searched = input.response.filter(|searched| searched.factor == start.factor);
            let has_shapes = shapes.coefficients.iter().any(|&coefficient| coefficient != 0.0);
            let plain = has_shapes.then(|| fit(input, searched.unwrap_or(start)));
            let is_better = |plain: &_| {
                shaped.compare(plain, ResidualKind::Training, gene, dispersion).favours_other()
            };
            plain.filter(is_better).unwrap_or(shaped)
        };
        stacked.blend(average(response), SETTINGS.average_weight);
        let others = (test.result.factors.iter()).filter(|other| {
            other.p_value <= self.significance_level && other.factor() != response.factor
        });
        if let Some(other) = others.max_by(|a, b| a.probability.total_cmp(&b.probability)) {
            let other = average(other.responses[0]);
            let evidence = stacked.compare(&other, ResidualKind::Training, gene, dispersion);
            if let Some(weight) = evidence.estimate_weight(&estimate_weight_prior(&[])) {
                stacked.blend(other, weight);
            }
        }
        (stacked, dispersion)
    }

    /// The model average at the least-squares optimum that is found from `start`.
    fn average_near(
        &self,
        input: FitInput,
        start: ResponseParams,
        workspace: &mut Workspace,
    ) -> StackedModel {
        let FitInput { context, prepared_gene: gene, max_evaluations, .. } = input;
        let stage = OptimisationStage { objective: ObjectiveKind::Deviance, max_evaluations };
        let (starts, progress) = ([start, start.with_flipped_sign()], Progress::default());
        let response =
            stage.optimise_response(context, gene, &starts, workspace, progress.handle());
        average_models(context, &self.folds, gene, response, workspace)
    }
}
