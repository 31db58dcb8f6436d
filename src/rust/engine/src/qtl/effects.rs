//! The effects of one marker, and the terms that it changes.
//!
//! Each column gives one estimating equation: the generalised least squares product `U` of the
//! marker and that column's scores. An effect on any column moves it, so `E[U] = J beta`. Solving
//! the equations together tells, for example, a response to temperature from a rhythm. Terms enter
//! by forward selection, since the response can be nearly collinear with the other columns.

use std::array::from_fn;

use faer::Mat;
use faer::linalg::solvers::{DenseSolveCore, Solve};

use super::null_distribution::compute_pointwise_p;
use super::population::Population;
use super::scan::{RotatedScores, find_minimum};
use super::term::{COLUMN_COUNT, ColumnMatrix, ColumnVector, TERM_COUNT};
use crate::settings::define_settings;

define_settings! {
    /// The selection of terms.
    struct EffectSettings {
        /// The p-value at which a further term enters. Of three, a false one enters in 3% of genes.
        max_p_value: f64 = 0.01,
    }
}

/// The effects per unit of allele dose. Those of the selected terms are joint, and any other's is
/// beside them. Entries are NaN for a column that cannot be tested.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkerEffects {
    pub is_selected: [bool; TERM_COUNT],
    pub estimates: ColumnVector,
    /// It is NaN between a term that is not selected and any other term.
    pub covariance: ColumnMatrix,
}

struct Equations<'a> {
    gene: &'a RotatedScores,
    /// The marker's centred dose in each line.
    doses: Vec<f64>,
    jacobian: ColumnMatrix,
    products: ColumnVector,
    /// The standard deviation of each product.
    sds: ColumnVector,
}

/// The solution of the equations of some `columns`, in their order.
struct Solution {
    columns: Vec<usize>,
    estimates: Mat<f64>,
    covariance: Mat<f64>,
}

impl<'a> Equations<'a> {
    fn new(population: &Population, gene: &'a RotatedScores, marker: usize) -> Self {
        let sensitivities = &gene.line_scores.sensitivities;
        let (rotated, doses) = (population.rotate_marker(marker), population.centre_marker(marker));
        let (mut jacobian, mut products, mut sds): (ColumnMatrix, ColumnVector, ColumnVector) =
            Default::default();
        for term in 0..TERM_COUNT {
            let index = gene.select_covariance(population, term, Some((marker, &rotated)));
            let weighted = population.covariances[index].apply_inverse(&rotated);
            let line_weights = population.compute_line_weights(&weighted);
            for column in gene.list_columns(term) {
                let regression = gene.regress(population, (marker, &rotated), column, index);
                (products[column], sds[column]) = (regression.product, regression.variance.sqrt());
                jacobian[column] = from_fn(|other| {
                    let lines = line_weights.iter().zip(&doses).zip(sensitivities);
                    lines.map(|((weight, dose), line)| weight * dose * line[column][other]).sum()
                });
            }
        }
        Self { gene, doses, jacobian, products, sds }
    }

    fn solve(&self, terms: &[usize]) -> Solution {
        let columns: Vec<_> = terms.iter().flat_map(|&term| self.gene.list_columns(term)).collect();
        let size = columns.len();
        let jacobian = Mat::from_fn(size, size, |a, b| self.jacobian[columns[a]][columns[b]]);
        let inverse = jacobian.partial_piv_lu().inverse();
        let estimates = &inverse * Mat::from_fn(size, 1, |a, _| self.products[columns[a]]);
        // The products have the correlations of the lines' residual scores.
        let scores = &self.gene.line_scores;
        let mut residuals = Mat::from_fn(self.doses.len(), size, |line, a| {
            let sensitivities = &scores.sensitivities[line][columns[a]];
            let slope: f64 = (0..size).map(|b| sensitivities[columns[b]] * estimates[(b, 0)]).sum();
            scores.scores[line][columns[a]] - self.doses[line] * slope
        });
        for (residuals, &column) in residuals.col_iter_mut().zip(&columns) {
            let scale = self.sds[column] / residuals.norm_l2();
            residuals.iter_mut().for_each(|value| *value *= scale);
        }
        let influences = residuals * inverse.transpose();
        Solution { columns, estimates, covariance: influences.transpose() * &influences }
    }
}

impl Solution {
    /// The Wald p-value of the columns from index `start`, or 1 if it is not defined.
    fn compute_p_value(&self, start: usize) -> f64 {
        let size = self.columns.len() - start;
        let estimates = self.estimates.subrows(start, size);
        let covariance = self.covariance.submatrix(start, start, size, size);
        let statistic =
            (estimates.transpose() * covariance.partial_piv_lu().solve(estimates))[(0, 0)];
        if statistic.is_finite() { compute_pointwise_p(statistic, size) } else { 1.0 }
    }

    /// Writes the columns from index `start` to `effects`.
    fn write_columns(&self, start: usize, effects: &mut MarkerEffects) {
        for a in start..self.columns.len() {
            effects.estimates[self.columns[a]] = self.estimates[(a, 0)];
            for b in start..self.columns.len() {
                effects.covariance[self.columns[a]][self.columns[b]] = self.covariance[(a, b)];
            }
        }
    }
}

/// The effects of `marker`, whose scan has its peak in `main_term`.
pub fn estimate_effects(
    population: &Population,
    gene: &RotatedScores,
    marker: usize,
    main_term: usize,
) -> MarkerEffects {
    let equations = Equations::new(population, gene, marker);
    let mut terms = vec![main_term];
    loop {
        let solution = equations.solve(&terms);
        let start = solution.columns.len();
        let others: Vec<_> = (0..TERM_COUNT)
            .filter(|term| !terms.contains(term) && gene.list_columns(*term).next().is_some())
            .map(|term| (term, equations.solve(&[&terms[..], &[term]].concat())))
            .collect();
        let p_values: Vec<_> =
            others.iter().map(|(_, other)| other.compute_p_value(start)).collect();
        if p_values.iter().any(|&p_value| p_value <= SETTINGS.max_p_value) {
            terms.push(others[find_minimum(p_values.into_iter())].0);
            continue;
        }
        let mut effects = MarkerEffects {
            is_selected: from_fn(|term| terms.contains(&term)),
            estimates: [f64::NAN; COLUMN_COUNT],
            covariance: [[f64::NAN; COLUMN_COUNT]; COLUMN_COUNT],
        };
        solution.write_columns(0, &mut effects);
        others.iter().for_each(|(_, other)| other.write_columns(start, &mut effects));
        return effects;
    }
}
