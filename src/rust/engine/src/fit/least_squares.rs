//! `fit.lm`.

use super::fitted_gene::FittedGene;
use super::linear_fit::LinearFit;
use super::method::{FitInput, FitMethod};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::search::context::Workspace;

/// Weighted least squares: minimises `sum(w * (y - X b)^2)` over every estimable column.
pub struct LeastSquaresMethod;

impl FitMethod for LeastSquaresMethod {
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let FitInput { context, response, .. } = input;
        let columns = input.build_searched_columns(workspace);
        let problem = LeastSquaresProblem::new(context.design(), input.gene(), &columns);
        let fit =
            LinearFit::from_submodel(&context.regression, response, &problem, &problem.full_model);
        Some(fit.into_fitted_gene(input.context.design(), input.gene()))
    }
}
