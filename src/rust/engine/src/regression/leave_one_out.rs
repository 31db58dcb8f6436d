//! Leave-one-out cross-validation from leverages (the PRESS statistic), without refitting.

use super::group_lasso::{GroupLasso, LassoSolution};
use super::least_squares::LeastSquaresProblem;
use crate::numeric::vector::{sum_of_squares, weighted_dot};

/// A floor on `1 - leverage`, which keeps the error of an exactly fitted sample finite.
const MIN_LEVERAGE_COMPLEMENT: f64 = 1e-6;

pub struct LooError {
    pub mean: f64,
    pub standard_error: f64,
}

/// `sum(w * (e / (1 - h))^2) / n` on the standardised scale, for the residuals `e` of `solution`
/// and the leverages `h` of its active columns (equation 15). It is exact for least squares.
pub fn compute_loo_error(problem: &LeastSquaresProblem, solution: &LassoSolution) -> LooError {
    let weights = &problem.gene.weights;
    let mut leverages = vec![0.0; weights.len()];
    let submodel = problem.gram.cholesky(solution.active_columns.iter().copied());
    for column in submodel.orthonormalise_columns(&problem.columns) {
        for ((leverage, x), weight) in leverages.iter_mut().zip(column).zip(weights) {
            *leverage += x * x * weight;
        }
    }
    let mut errors = problem.compute_residuals(&solution.coefficients);
    for (error, leverage) in errors.iter_mut().zip(leverages) {
        *error /= (1.0 - leverage).max(MIN_LEVERAGE_COMPLEMENT);
    }
    let count = problem.gene.sample_count as f64;
    let mean = weighted_dot(&errors, &errors, weights) / count;
    let squares: Vec<_> = errors.iter().zip(weights).map(|(e, w)| w * e * e).collect();
    let variance = (sum_of_squares(&squares) - count * mean * mean) / (count - 1.0).max(1.0);
    LooError { mean, standard_error: (variance.max(0.0) / count).sqrt() }
}

/// The lowest leave-one-out error on the group lasso's path.
pub fn compute_min_lasso_loo_error(problem: &LeastSquaresProblem) -> f64 {
    let path = GroupLasso::new(problem, &problem.full_model, None).compute_path();
    let errors = path.iter().map(|solution| compute_loo_error(problem, solution).mean);
    errors.fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests;
