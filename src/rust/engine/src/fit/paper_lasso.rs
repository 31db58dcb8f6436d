//! `fit.lasso` with `selection = "paper"`.

use super::fitted_gene::FittedGene;
use super::linear_fit::LinearFit;
use super::method::{FitInput, FitMethod};
use crate::numeric::order_statistics::min_by_cost;
use crate::regression::group_lasso::GroupLasso;
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::leave_one_out::compute_loo_error;
use crate::search::context::Workspace;

/// The one-standard-error rule on the adaptive group lasso's path (equations 14 and 15): takes the
/// largest penalty whose leave-one-out error is within one standard error of the lowest, and refits
/// its terms by least squares. It takes the response as given, and has no test of weather.
pub struct PaperLassoMethod;

impl FitMethod for PaperLassoMethod {
    fn fit_gene(&self, input: FitInput, workspace: &mut Workspace) -> Option<FittedGene> {
        let FitInput { context, response, .. } = input;
        let columns = input.build_searched_columns(workspace);
        let problem = LeastSquaresProblem::new(context.design(), input.gene(), &columns);
        let path = GroupLasso::new(&problem, &problem.full_model, None).compute_path();
        let errors: Vec<_> =
            path.iter().map(|solution| compute_loo_error(&problem, solution)).collect();
        let lowest = min_by_cost(&errors, |error| error.mean);
        let index = errors.iter().position(|e| e.mean <= lowest.mean + lowest.standard_error)?;
        let submodel = problem.gram.cholesky(path[index].active_columns.iter().copied());
        let fit = LinearFit::from_submodel(&context.regression, response, &problem, &submodel);
        Some(fit.into_fitted_gene(input.context.design(), input.gene()))
    }
}
