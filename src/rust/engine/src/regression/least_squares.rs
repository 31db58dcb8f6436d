//! Weighted least squares of one gene on the design columns of one response.

use super::design::{Design, WeatherColumns};
use super::gene::StandardisedGene;
use crate::model::term::Term;
use crate::numeric::gram::{Cholesky, Gram};
use crate::numeric::vector::compute_residuals;
use crate::settings::define_settings;

define_settings! {
    /// The limits on a model's size, given a gene's number of samples.
    struct LeastSquaresSettings {
        /// In samples. A weather term has six nonlinear parameters besides its coefficients.
        min_samples_for_weather_term: usize = 10,
        /// The residual degrees of freedom that remain for the variance, from that sample size on.
        min_residual_df: usize = 3,
    }
}

/// Minimises `sum(w * (y - X b)^2)` over any subset of the columns, by the normal equations.
pub struct LeastSquaresProblem<'a> {
    pub design: &'a Design,
    pub gene: &'a StandardisedGene,
    /// The design columns, and last the gene's values.
    pub columns: Vec<&'a [f64]>,
    pub gram: Gram,
    /// Every column that is estimable from this gene's samples.
    pub full_model: Cholesky,
}

impl<'a> LeastSquaresProblem<'a> {
    pub fn new(
        design: &'a Design,
        gene: &'a StandardisedGene,
        weather_columns: &'a WeatherColumns,
    ) -> Self {
        let mut columns = design.covariates();
        if gene.sample_count >= SETTINGS.min_samples_for_weather_term {
            columns.extend(weather_columns.iter());
        }
        let predictor_count = columns.len();
        columns.push(&gene.values);
        let gram = Gram::from_columns(&columns, &gene.weights);
        let mut full_model = gram.cholesky(0..predictor_count);
        let max_count = max_coefficient_count(gene.sample_count);
        if let Some(&first_dropped_column) = full_model.columns.get(max_count) {
            let terms = &design.column_terms;
            let is_in_retained_term =
                |&column: &usize| terms[column] != terms[first_dropped_column];
            full_model = gram.cholesky((0..first_dropped_column).filter(is_in_retained_term));
        }
        Self { design, gene, columns, gram, full_model }
    }

    /// The index of the gene's values in `columns`, which is also the number of predictors.
    pub fn outcome_index(&self) -> usize {
        self.columns.len() - 1
    }

    pub fn term(&self, column: usize) -> Term {
        self.design.column_terms[column]
    }

    pub fn is_weather(&self, column: usize) -> bool {
        self.term(column).is_weather()
    }

    /// The column `r`, if the problem has it.
    pub fn response_values(&self) -> Option<&[f64]> {
        let column = (0..self.outcome_index()).find(|&column| self.term(column) == Term::Weather);
        column.map(|column| self.columns[column])
    }

    /// The candidates for selection: the estimable columns, with or without the weather terms.
    pub fn factorise_candidates(&self, includes_weather: bool) -> Cholesky {
        let columns = self.full_model.columns.iter().copied();
        self.gram.cholesky(columns.filter(|&column| includes_weather || !self.is_weather(column)))
    }

    /// The distinct terms of `columns` that selection may drop.
    pub fn list_droppable_terms(&self, columns: &[usize]) -> Vec<Term> {
        let mut terms: Vec<_> = columns.iter().map(|&column| self.term(column)).collect();
        terms.retain(|term| term.spec().is_droppable);
        terms.dedup();
        terms
    }

    /// The residual sum of squares of `submodel`, on the standardised scale.
    pub fn compute_standardised_rss(&self, submodel: &Cholesky) -> f64 {
        submodel.compute_rss(&self.gram, self.outcome_index())
    }

    /// A coefficient for each predictor, on the standardised scale: 0 outside `submodel`.
    pub fn solve_coefficients(&self, submodel: &Cholesky) -> Vec<f64> {
        submodel.solve_coefficients(&self.gram, self.outcome_index())
    }

    pub fn compute_residuals(&self, coefficients: &[f64]) -> Vec<f64> {
        compute_residuals(&self.gene.values, &self.columns, coefficients)
    }

    /// The residual sum of squares of the full model, on the original scale.
    pub fn compute_rss(&self) -> f64 {
        self.gene.compute_rss(&self.compute_residuals(&self.solve_coefficients(&self.full_model)))
    }
}

fn max_coefficient_count(sample_count: usize) -> usize {
    if sample_count < SETTINGS.min_samples_for_weather_term {
        (sample_count / 2).max(1)
    } else {
        sample_count - SETTINGS.min_residual_df
    }
}

#[cfg(test)]
mod tests;
