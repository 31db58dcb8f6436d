//! The stages of training: the test of weather, the grid search, and optimisation and fit.

use std::sync::Arc;

use rayon::prelude::*;

use super::config::TrainingConfig;
use super::second_response::PairSearch;
use crate::fit::fitted_gene::FittedGene;
use crate::fit::genotype_response::{fit_cancelling_responses, fit_genotype_responses};
use crate::fit::method::{FitInput, FitMethod};
use crate::inference::genotype_test::GenotypeTest;
use crate::inference::weather_test::{TestResult, WeatherTest};
use crate::model::response::ResponseParams;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::gene::{GeneError, StandardisedGene};
use crate::search::context::{SearchContext, Workspace};
use crate::search::covariate_residuals::PreparedGene;
use crate::search::grid::Grid;
use crate::search::grid_search::search_grid;

/// A gene between stages.
pub struct GeneState {
    gene: PreparedGene,
    /// `None` if the method has no test.
    test: Option<TestResult>,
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
    pub test: Option<WeatherTest>,
    /// `None` if the fit cannot give each genotype a response of its own.
    pub genotype_test: Option<GenotypeTest>,
    grids: Vec<Grid>,
}

impl<'a> Trainer<'a> {
    pub fn new(data: TrainingData, config: &'a TrainingConfig) -> Self {
        let regression = Arc::new(RegressionContext::new(data));
        let context = SearchContext::new(regression, config.min_gate_open_minutes);
        let specs = config.grids.iter().enumerate();
        let grids: Vec<_> = specs.map(|(factor, spec)| Grid::new(&context, factor, spec)).collect();
        let method = config.fit.build_method(&context);
        let periods = config.grids.iter().flat_map(|spec| spec.periods.iter().copied());
        let max_period = context.bounds.clamp_period(periods.fold(0.0, f64::max));
        let test =
            method.significance_level().map(|level| WeatherTest::new(&context, max_period, level));
        let genotype_test = (test.as_ref())
            .filter(|_| config.max_refinement_evaluations > 0 && method.feature_spec().is_none())
            .and_then(|test| GenotypeTest::new(&context, test));
        Self { config, context, method, test, genotype_test, grids }
    }

    /// Tests the gene, if the method has a test.
    pub fn prepare_gene(
        &self,
        gene: StandardisedGene,
        initial_responses: &[ResponseParams],
        is_responsive: bool,
    ) -> Result<GeneState, GeneError> {
        let test_gene =
            |test: &WeatherTest| test.test_gene(&self.context, &gene).ok_or(GeneError::Singular);
        let test = self.test.as_ref().map(test_gene).transpose()?;
        let test = test.map(|test| TestResult { is_significant: is_responsive, ..test });
        // A fit that may refine the response gives a gene without one the test's best candidate.
        let keeps_candidate = self.config.max_refinement_evaluations > 0
            && test.as_ref().is_some_and(|test| !test.is_significant && !test.factors.is_empty());
        Ok(GeneState {
            gene: PreparedGene::new(gene),
            test,
            needs_search: !self.grids.is_empty() && !keeps_candidate,
            starts: initial_responses.iter().map(|&r| self.context.bounds.clamp(r)).collect(),
        })
    }

    /// Gives starts to those of `states` that need a search and have none.
    pub fn search_grid<'s>(
        &self,
        states: impl Iterator<Item = &'s mut GeneState>,
        progress: ProgressHandle,
    ) -> Result<(), Cancelled> {
        let states: Vec<_> =
            states.filter(|state| state.needs_search && state.starts.is_empty()).collect();
        let residuals: Vec<_> =
            states.par_iter().map(|state| state.gene.get_residuals(&self.context)).collect();
        let best_points = search_grid(&self.context, &self.grids, &residuals, progress)?;
        for (state, points) in states.into_iter().zip(best_points) {
            state.starts = points;
        }
        Ok(())
    }

    /// One fit for the optimised response, or for each start if there is no stage.
    pub fn optimise_and_fit(
        &self,
        state: &GeneState,
        workspace: &mut Workspace,
        progress: ProgressHandle,
    ) -> Result<Vec<FittedGene>, GeneError> {
        let GeneState { gene, test, needs_search, starts } = state;
        let mut responses = vec![None];
        if *needs_search {
            let optima = self.config.stages.iter().fold(starts.clone(), |starts, stage| {
                vec![stage.optimise_response(&self.context, gene, &starts, workspace, progress)]
            });
            responses = optima.into_iter().map(Some).collect();
        }
        let fit_response = |response| {
            let input = FitInput {
                context: &self.context,
                prepared_gene: gene,
                response,
                max_evaluations: self.config.max_refinement_evaluations,
                test: self.test.as_ref().map(|test| &test.design).zip(test.as_ref()),
            };
            let fitted = self.method.fit_gene(input, workspace).ok_or(GeneError::Singular)?;
            let fitted =
                FittedGene { p_value: test.as_ref().and_then(|test| test.p_value), ..fitted };
            let pair = (self.test.as_ref().filter(|_| self.config.allows_second_response))
                .map(|test| PairSearch { test, method: &*self.method, input })
                .and_then(|search| search.fit_two_responses(&fitted, workspace));
            let extended = pair
                .or_else(|| fit_genotype_responses(&*self.method, input, &fitted, workspace))
                .or_else(|| {
                    let tests = self.test.as_ref().zip(self.genotype_test.as_ref())?;
                    fit_cancelling_responses(&*self.method, input, tests, &fitted, workspace)
                });
            Ok(extended.unwrap_or(fitted))
        };
        responses.into_iter().map(fit_response).collect()
    }
}
