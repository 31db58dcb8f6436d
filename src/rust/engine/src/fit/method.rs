//! The interface between the training pipeline and a fit method.

use super::fitted_gene::FittedGene;
use super::tested_gene::TestedGene;
use crate::model::feature_spec::FeatureSpec;
use crate::model::response::ResponseParams;
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::search::context::{SearchContext, Workspace};
use crate::search::covariate_residuals::PreparedGene;

/// One gene, after its test and its search.
#[derive(Clone, Copy)]
pub struct FitInput<'a> {
    pub context: &'a SearchContext,
    pub prepared_gene: &'a PreparedGene,
    /// The result of the search. `None` if there is no factor, or if the test made it needless.
    pub response: Option<ResponseParams>,
    /// For each refinement of the response. With 0, the response stays as it is.
    pub max_evaluations: usize,
    /// `None` if the method has no test.
    pub test: Option<&'a TestedGene<'a>>,
}

impl<'a> FitInput<'a> {
    pub fn gene(&self) -> &'a StandardisedGene {
        &self.prepared_gene.gene
    }

    pub fn build_searched_columns(&self, workspace: &mut Workspace) -> WeatherColumns {
        let build = |response| self.context.build_weather_columns(&response, workspace);
        self.response.map(build).unwrap_or_default()
    }
}

/// A method owns its settings and its study-wide state. Threads use it concurrently.
pub trait FitMethod: Sync {
    /// The features that the fitted ensembles read.
    fn feature_spec(&self) -> Option<&FeatureSpec> {
        None
    }

    /// `None` if the gene's equations are numerically singular. The pipeline fills in
    /// [`FittedGene::p_value`] and [`FittedGene::factor_scores`].
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene>;
}
