//! The stages of training: the grid search, the optimisation and the fit.

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::second_response::PairSearch;
use crate::fit::fitted_gene::FittedGene;
use crate::fit::method::{FitInput, FitMethod};
use crate::fit::tested_gene::TestedGene;
use crate::inference::null_model::NullModel;
use crate::inference::test_result::TestResult;
use crate::inference::weather_test::WeatherTest;
use crate::model::response::ResponseParams;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::TrainingData;
use crate::regression::gene::{GeneError, StandardisedGene};
use crate::search::context::{SearchContext, Workspace};
use crate::search::covariate_residuals::PreparedGene;
use crate::search::grid::{Grid, GridSpec};
use crate::search::grid_search::search_grid;
use crate::search::multistart::OptimisationStage;
use crate::search::objective::ObjectiveKind;

/// A gene between stages.
pub struct GeneState<'a> {
    gene: PreparedGene,
    /// `None` if the method has no test.
    test: Option<&'a TestResult>,
    is_responsive: bool,
    /// False if the fit would discard the result of a search.
    needs_search: bool,
    /// The caller's initial values, clamped to the bounds, or the best point of each factor's grid.
    starts: Vec<ResponseParams>,
}

/// The immutable state that all genes of a study have in common.
pub struct Trainer<'a> {
    pub config: &'a TrainingConfig,
    pub context: SearchContext,
    pub method: Box<dyn FitMethod>,
    /// `None` if the method has no test.
    pub null_model: Option<NullModel>,
    /// The test of a second response, if models may have one.
    second_test: Option<WeatherTest>,
    grids: Vec<Grid>,
    stages: Vec<OptimisationStage>,
}

impl<'a> Trainer<'a> {
    pub fn new(data: TrainingData, config: &'a TrainingConfig) -> Self {
        let (context, state) = (config.build_context(data), &config.pooled_state.test);
        let null_model = (config.fit.significance_level())
            .map(|_| NullModel::new(&context.regression, &state.noise));
        let (mut specs, mut stages) = (config.grids.clone(), config.stages.clone());
        if config.has_own_search() {
            let max_evaluations = config.max_refinement_evaluations;
            specs = specs.iter().map(GridSpec::thin).collect();
            stages =
                vec![OptimisationStage { objective: ObjectiveKind::Deviance, max_evaluations }];
        }
        let specs = specs.iter().enumerate();
        Self {
            config,
            grids: specs.map(|(factor, spec)| Grid::new(&context, factor, spec)).collect(),
            stages,
            method: config.fit.build_method(&context, &config.pooled_state.ensemble),
            second_test: null_model.as_ref().filter(|_| config.allows_second_response).map(
                |model| {
                    WeatherTest::new(&context, model, &state.candidates, &state.null_distribution)
                },
            ),
            null_model,
            context,
        }
    }

    /// A gene lacks the `test` that the method needs only if that failed.
    pub fn prepare_gene<'g>(
        &self,
        gene: StandardisedGene,
        test: Option<&'g TestResult>,
        is_responsive: bool,
        initial_responses: &[ResponseParams],
    ) -> Result<GeneState<'g>, GeneError> {
        let test = self.null_model.as_ref().map(|_| test.ok_or(GeneError::Singular)).transpose()?;
        // A fit that may refine the response gives a gene without one the test's best candidate.
        let keeps_candidate = self.config.max_refinement_evaluations > 0
            && test.is_some_and(|test| !is_responsive && !test.factors.is_empty());
        let starts = initial_responses.iter().filter(|_| !self.config.has_own_search());
        Ok(GeneState {
            gene: PreparedGene::new(gene),
            test,
            is_responsive,
            needs_search: !self.grids.is_empty() && !keeps_candidate,
            starts: starts.map(|&r| self.context.bounds.clamp(r)).collect(),
        })
    }

    /// Gives starts to those of `states` that need a search and have none.
    pub fn search_grid<'s, 'g: 's>(
        &self,
        states: impl Iterator<Item = &'s mut GeneState<'g>>,
        progress: ProgressHandle,
    ) -> Result<(), Cancelled> {
        progress.check_cancelled()?;
        let states: Vec<_> =
            states.filter(|state| state.needs_search && state.starts.is_empty()).collect();
        let residuals: Vec<_> =
            states.par_iter().map(|state| state.gene.get_residuals(&self.context)).collect();
        let best_points = search_grid(&self.context, &self.grids, &residuals, progress)?;
        states.into_iter().zip(best_points).for_each(|(state, points)| state.starts = points);
        Ok(())
    }

    /// One fit for the optimised response, or for each start if there is no stage.
    pub fn optimise_and_fit(
        &self,
        state: &GeneState,
        workspace: &mut Workspace,
        progress: ProgressHandle,
    ) -> Result<Vec<FittedGene>, GeneError> {
        let (GeneState { gene, starts, .. }, context) = (state, &self.context);
        let mut responses = vec![None];
        if state.needs_search {
            let test = state.test.filter(|_| self.config.has_own_search());
            let factors = test.iter().flat_map(|test| &test.factors);
            let candidates = factors.flat_map(|evidence| &evidence.responses);
            let starts = starts.iter().chain(candidates).copied().collect();
            let optima = self.stages.iter().fold(starts, |starts: Vec<_>, stage| {
                vec![stage.optimise_response(context, gene, &starts, workspace, progress)]
            });
            responses = optima.into_iter().map(Some).collect();
        }
        let prepare_test = |(model, result)| {
            TestedGene::new(context, model, &gene.gene, result, state.is_responsive, workspace)
                .ok_or(GeneError::Singular)
        };
        let test = self.null_model.as_ref().zip(state.test).map(prepare_test).transpose()?;
        let fit_response = |response| {
            let max_evaluations = self.config.max_refinement_evaluations;
            let input = FitInput {
                context,
                prepared_gene: gene,
                response,
                max_evaluations,
                test: test.as_ref(),
            };
            self.fit_gene(input, workspace).ok_or(GeneError::Singular)
        };
        responses.into_iter().map(fit_response).collect()
    }

    /// The method's fit, with any second response and with the result of the test.
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let fitted = self.method.fit_gene(input, workspace)?;
        let Some(TestedGene { result, .. }) = input.test else { return Some(fitted) };
        let pair = self.second_test.as_ref().and_then(|test| {
            let significance_level = self.config.fit.significance_level()?;
            PairSearch { test, significance_level, method: &*self.method, input }
                .fit_two_responses(&fitted, workspace)
        });
        let factor_count = self.context.regression.weather.factor_count();
        Some(FittedGene {
            p_value: result.p_value,
            factor_scores: result.list_by_factor(factor_count, |evidence| evidence.score),
            ..pair.unwrap_or(fitted)
        })
    }
}
