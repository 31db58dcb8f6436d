//! The adaptive group lasso (equation 14), by block coordinate descent on the Gram matrix.

use std::ops::Range;

use super::least_squares::LeastSquaresProblem;
use crate::model::term::{INTERCEPT_INDEX, Term};
use crate::numeric::gram::{Cholesky, Gram};
use crate::numeric::vector::sum_of_squares;
use crate::settings::define_settings;

define_settings! {
    struct GroupLassoSettings {
        /// Passes over all groups for one `lambda`. It bounds the time on collinear columns.
        max_iterations: usize = 2000,
        /// Descent stops when no update lowers the objective by this proportion of the
        /// least-squares RSS, which is far below what selection can distinguish.
        relative_tolerance: f64 = 1e-8,
        /// A floor on that RSS, as a proportion of the total, so that an exact fit terminates.
        min_rss_fraction: f64 = 1e-6,
        /// The ratio of successive values of `lambda`: small steps, so that groups enter singly.
        lambda_ratio: f64 = 0.75,
        /// Values of `lambda`. A group enters in proportion to the cube of its coefficients, so
        /// the path spans many decades.
        max_path_length: usize = 100,
        /// A floor on a group's squared least-squares norm, which keeps its penalty finite.
        min_ols_squared_norm: f64 = 1e-100,
    }
}

/// Minimises `RSS / 2 + lambda * sum(weight_g / |ols_g|^2 * |b_g|)`, where each term `g` but the
/// intercept is a group, `ols_g` its least-squares coefficients, and `|.|` the Euclidean norm.
pub struct GroupLasso {
    /// The design column of each coefficient. The intercept is eliminated by centring.
    columns: Vec<usize>,
    /// The number of predictors in the least-squares problem.
    predictor_count: usize,
    column_means: Vec<f64>,
    /// Of the centred columns.
    gram: Gram,
    groups: Vec<Group>,
    iterate: Iterate,
    /// A buffer, with an element for each coefficient.
    proximal_input: Vec<f64>,
    /// The absolute form of [`GroupLassoSettings::relative_tolerance`].
    tolerance: f64,
}

/// The state of the descent.
#[derive(Clone)]
struct Iterate {
    coefficients: Vec<f64>,
    /// `X'W(y - Xb)`.
    negative_gradient: Vec<f64>,
}

struct Group {
    coefficient_range: Range<usize>,
    penalty: f64,
    /// Gershgorin's upper bound on the largest eigenvalue of the group's Gram matrix.
    lipschitz_constant: f64,
}

pub struct LassoSolution {
    /// The intercept, and the columns of the nonzero groups.
    pub active_columns: Vec<usize>,
    /// One for each predictor, on the standardised scale.
    pub coefficients: Vec<f64>,
}

impl GroupLasso {
    /// Starts at zero, over the columns of `candidates`.
    pub fn new(
        problem: &LeastSquaresProblem,
        candidates: &Cholesky,
        unpenalised_term: Option<Term>,
    ) -> Self {
        let (uncentred, outcome) = (&problem.gram, problem.outcome_index());
        let mut columns = candidates.columns.clone();
        columns.retain(|&column| column != INTERCEPT_INDEX);
        let sum = |column| uncentred[(column, INTERCEPT_INDEX)];
        let centred = |i, j| uncentred[(i, j)] - sum(i) * sum(j) / sum(INTERCEPT_INDEX);
        let gram = Gram::from_fn(columns.len(), |i, j| centred(columns[i], columns[j]));
        let ols = problem.solve_coefficients(candidates);
        let mut groups: Vec<Group> = Vec::new();
        for group in columns.chunk_by(|&a, &b| problem.term(a) == problem.term(b)) {
            let start = groups.last().map_or(0, |last| last.coefficient_range.end);
            let range = start..start + group.len();
            let ols_squared_norm = group.iter().map(|&column| ols[column].powi(2)).sum::<f64>();
            let weight = match problem.term(group[0]) {
                term if Some(term) == unpenalised_term => 0.0,
                term => term.spec().lasso_weight.unwrap_or((group.len() as f64).sqrt()),
            };
            let sum_row = |i| range.clone().map(|j| gram[(i, j)].abs()).sum();
            groups.push(Group {
                penalty: weight / ols_squared_norm.max(SETTINGS.min_ols_squared_norm),
                lipschitz_constant: range.clone().map(sum_row).fold(0.0, f64::max),
                coefficient_range: range,
            });
        }
        let min_rss = SETTINGS.min_rss_fraction * uncentred[(outcome, outcome)];
        let ols_rss = problem.compute_standardised_rss(candidates);
        Self {
            column_means: columns.iter().map(|&c| sum(c) / sum(INTERCEPT_INDEX)).collect(),
            iterate: Iterate {
                coefficients: vec![0.0; columns.len()],
                negative_gradient: columns.iter().map(|&column| centred(column, outcome)).collect(),
            },
            proximal_input: vec![0.0; columns.len()],
            tolerance: SETTINGS.relative_tolerance * ols_rss.max(min_rss),
            predictor_count: outcome,
            columns,
            gram,
            groups,
        }
    }

    /// The regularisation path: for each successive active set, its solution at the lowest `lambda`.
    pub fn compute_path(self) -> Vec<LassoSolution> {
        self.compute_path_until(|_| false)
    }

    /// The path up to the first active set for which `is_last` holds. It is called once for each
    /// successive set, with its columns.
    pub fn compute_path_until(
        mut self,
        mut is_last: impl FnMut(&[usize]) -> bool,
    ) -> Vec<LassoSolution> {
        self.solve(f64::MAX);
        let penalised_groups = self.groups.iter().filter(|group| group.penalty > 0.0);
        let compute_entry_lambda = |group: &Group| {
            let gradient = &self.iterate.negative_gradient[group.coefficient_range.clone()];
            sum_of_squares(gradient).sqrt() / group.penalty
        };
        let mut lambda = penalised_groups.map(compute_entry_lambda).fold(0.0, f64::max);
        let mut path = Vec::new();
        let mut previous = self.iterate.clone();
        let mut is_done = is_last(&self.list_active_columns(&self.iterate));
        for _ in 0..SETTINGS.max_path_length {
            if is_done {
                break;
            }
            let is_saturated = self.groups.iter().all(|group| self.iterate.is_active(group));
            let next_lambda = if is_saturated { 0.0 } else { lambda * SETTINGS.lambda_ratio };
            // While no group enters or leaves, the solution is nearly linear in `lambda`.
            let last_step = lambda / SETTINGS.lambda_ratio - lambda;
            let step_ratio = if lambda > 0.0 { (lambda - next_lambda) / last_step } else { 0.0 };
            self.iterate.extrapolate(&mut previous, step_ratio);
            lambda = next_lambda;
            self.solve(lambda);
            if self.groups.iter().any(|g| previous.is_active(g) != self.iterate.is_active(g)) {
                path.push(self.to_solution(&previous));
                is_done = is_last(&self.list_active_columns(&self.iterate));
            }
            is_done |= is_saturated;
        }
        path.push(self.to_solution(&self.iterate));
        path
    }

    /// Solves for `lambda`, warm-started from the current coefficients.
    fn solve(&mut self, lambda: f64) {
        let Self { groups, gram, proximal_input, .. } = self;
        let Iterate { coefficients, negative_gradient } = &mut self.iterate;
        for _ in 0..SETTINGS.max_iterations {
            let mut max_change = 0.0_f64;
            for Group { coefficient_range: range, penalty, lipschitz_constant } in &*groups {
                let mut squared_norm = 0.0;
                for i in range.clone() {
                    proximal_input[i] = negative_gradient[i] + lipschitz_constant * coefficients[i];
                    squared_norm += proximal_input[i] * proximal_input[i];
                }
                let threshold = lambda * penalty;
                let shrinkage = if squared_norm > threshold * threshold {
                    (1.0 - threshold / squared_norm.sqrt()) * lipschitz_constant.recip()
                } else {
                    0.0
                };
                for i in range.clone() {
                    let step = shrinkage * proximal_input[i] - coefficients[i];
                    if step != 0.0 {
                        coefficients[i] = shrinkage * proximal_input[i];
                        max_change = max_change.max(lipschitz_constant * step * step);
                        for (gradient, entry) in negative_gradient.iter_mut().zip(gram.row(i)) {
                            *gradient -= step * entry;
                        }
                    }
                }
            }
            if max_change <= self.tolerance {
                break;
            }
        }
    }

    fn to_solution(&self, iterate: &Iterate) -> LassoSolution {
        let mut coefficients = vec![0.0; self.predictor_count];
        for (i, &column) in self.columns.iter().enumerate() {
            coefficients[column] = iterate.coefficients[i];
            coefficients[INTERCEPT_INDEX] -= iterate.coefficients[i] * self.column_means[i];
        }
        LassoSolution { active_columns: self.list_active_columns(iterate), coefficients }
    }

    fn list_active_columns(&self, iterate: &Iterate) -> Vec<usize> {
        let mut active_columns = Vec::with_capacity(self.predictor_count);
        active_columns.push(INTERCEPT_INDEX);
        for group in self.groups.iter().filter(|group| iterate.is_active(group)) {
            active_columns.extend(&self.columns[group.coefficient_range.clone()]);
        }
        active_columns
    }
}

impl Iterate {
    fn is_active(&self, group: &Group) -> bool {
        self.coefficients[group.coefficient_range.clone()].iter().any(|&b| b != 0.0)
    }

    /// Moves on by `step_ratio` times the step from `previous`, which gets the current values.
    fn extrapolate(&mut self, previous: &mut Self, step_ratio: f64) {
        let coefficients = self.coefficients.iter_mut().zip(&mut previous.coefficients);
        let gradient = self.negative_gradient.iter_mut().zip(&mut previous.negative_gradient);
        for (current, previous) in coefficients.chain(gradient) {
            (*previous, *current) = (*current, *current + step_ratio * (*current - *previous));
        }
    }
}

#[cfg(test)]
mod tests;
