use super::{compute_loo_error, compute_min_lasso_loo_error};
use crate::fixtures::{TRUE_RESPONSE, TestStudy, assert_close, draw_weights, fit_by_qr, make_rng};
use crate::regression::group_lasso::LassoSolution;
use crate::regression::least_squares::LeastSquaresProblem;

/// The weighted mean squared error of one real refit for each sample.
fn compute_refit_error(problem: &LeastSquaresProblem, columns: &[usize]) -> f64 {
    let gene = problem.gene;
    let predictors: Vec<_> = columns.iter().map(|&column| problem.columns[column]).collect();
    let compute_squared_error = |i: usize| {
        let mut weights = gene.weights.clone();
        weights[i] = 0.0;
        gene.weights[i] * fit_by_qr(&predictors, &gene.values, &weights).residuals[i].powi(2)
    };
    (0..gene.values.len()).map(compute_squared_error).sum::<f64>() / gene.sample_count as f64
}

#[test]
fn the_leverage_formula_matches_real_refits() {
    for seed in 0..4 {
        let (study, rng) = (TestStudy::new(seed), &mut make_rng(seed));
        let weights = (seed % 2 == 0).then(|| draw_weights(rng, study.samples.len()));
        let gene = study.simulate_gene(&TRUE_RESPONSE, weights, rng);
        let design = study.to_regression_context().design;
        let columns =
            design.build_weather_columns(&study.compute_reference_responses(&TRUE_RESPONSE), 2);
        let problem = LeastSquaresProblem::new(&design, &gene, &columns);
        let mut errors = Vec::new();
        for active_columns in [vec![0], vec![0, 1, 4, 5], problem.full_model.columns.clone()] {
            let expected = compute_refit_error(&problem, &active_columns);
            let submodel = problem.gram.cholesky(active_columns.clone());
            let solution = LassoSolution {
                coefficients: problem.solve_coefficients(&submodel),
                active_columns,
            };
            assert_close(compute_loo_error(&problem, &solution).mean, expected, 1e-10);
            errors.push(expected);
        }
        // The path ends at least squares, which is close to optimal when every term has an effect.
        let ratio = compute_min_lasso_loo_error(&problem) / errors[2];
        assert!((0.7..1.0001).contains(&ratio), "{ratio}");
    }
}
