//! Generalised least squares on the design columns, with the random effects integrated out.

use faer::{Col, Mat};

use super::data::MixedData;
use super::factorisation::Factorisation;
use super::variances::Variances;
use crate::numeric::gram::Gram;
use crate::regression::least_squares::LeastSquaresProblem;

/// The best linear unbiased predictor (BLUP) of the random effects, as a function of the fixed ones.
pub struct EffectPredictor {
    /// The design rows of the components and the adjustments, and then of the other fixed effects
    /// and the outcome.
    rows: Vec<usize>,
    /// The regression of each fixed effect and the outcome on the components.
    regressions: Mat<f64>,
}

/// Gives `problem` the Gram matrix `[X y]' V^-1 [X y]`, so that term selection and least squares
/// work on the mixed model unchanged. `None` if the covariance cannot be factorised.
pub fn integrate_effects<'a>(
    mut problem: LeastSquaresProblem<'a>,
    data: &mut MixedData,
    variances: &Variances,
) -> Option<(LeastSquaresProblem<'a>, EffectPredictor)> {
    let mut columns = problem.full_model.columns.clone();
    data.set_columns(&problem, &columns);
    let factorisation = Factorisation::new_f64(data, variances)?;
    let random_count = factorisation.random_row_count() + data.adjustment_rows.len();
    let (random, _, cross, fixed) = factorisation.lower.split_at(random_count, random_count);
    let products = fixed * fixed.transpose();
    columns.push(problem.outcome_index());
    problem.gram = Gram::from_fn(problem.columns.len(), |i, j| {
        match (columns.binary_search(&i), columns.binary_search(&j)) {
            (Ok(i), Ok(j)) => products[(i, j)],
            _ => 0.0,
        }
    });
    problem.full_model = problem.gram.cholesky(data.fixed_rows.iter().copied());
    let mut regressions = cross.transpose().to_owned();
    random.transpose().solve_upper_triangular_in_place(&mut regressions);
    Some((problem, EffectPredictor { rows: factorisation.rows, regressions }))
}

impl EffectPredictor {
    /// The shapes' coefficients in a model's order, then those of any adjustments, and the sum of
    /// all at each sample, given a coefficient for each design column.
    pub fn predict_shapes(&self, data: &MixedData, coefficients: &[f64]) -> (Vec<f64>, Col<f64>) {
        let design = data.design;
        let (random_rows, fixed_rows) = self.rows.split_at(self.regressions.nrows());
        let to_residual_coefficient =
            |&row: &usize| if row == design.outcome_row { 1.0 } else { -coefficients[row] };
        let components =
            &self.regressions * Col::from_iter(fixed_rows.iter().map(to_residual_coefficient));
        let mut row_coefficients = Col::zeros(design.rows.nrows());
        for (&row, &component) in random_rows.iter().zip(components.iter()) {
            row_coefficients[row] = component;
        }
        for effect in design.effects.iter().filter(|effect| effect.shape.is_none()) {
            row_coefficients.get_mut(effect.rows.clone()).fill(0.0);
        }
        let mut coefficients = design.to_shape_coefficients(&row_coefficients);
        coefficients.extend(data.adjustment_rows.iter().map(|&row| row_coefficients[row]));
        (coefficients, data.combine_rows(&row_coefficients))
    }
}

#[cfg(test)]
mod tests;
