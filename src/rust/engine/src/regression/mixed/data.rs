//! One gene's sufficient statistics for the mixed model, under given weights.

use faer::{Col, ColRef};

use super::design::MixedDesign;
use super::split::{RowSplitter, SplitRows};
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::Element;
use crate::numeric::vector::dot;
use crate::regression::design::WeatherColumns;
use crate::regression::least_squares::LeastSquaresProblem;

pub struct MixedData<'a> {
    pub design: &'a MixedDesign,
    pub weights: Vec<f64>,
    /// The standard deviation of the time process at each time point, relative to its typical one.
    pub process_sds: Vec<f64>,
    /// The number of samples of positive weight.
    pub sample_count: usize,
    splitter: RowSplitter,
    /// Every row of the design.
    split_rows: SplitRows<f32>,
    /// The lower triangle of the Gram matrix of their contrasts.
    within_gram: BlockMatrix<f32>,
    /// The design columns that are fixed effects: first the covariates, then any of the weather.
    pub fixed_rows: Vec<usize>,
    /// The number of covariates among them.
    pub covariate_count: usize,
    /// Those of [`MixedDesign::adjustment_rows`] that are in use. No selection drops them.
    pub adjustment_rows: Vec<usize>,
    /// The index and the values of each row that depends on the gene.
    gene_rows: Vec<(usize, Vec<f64>)>,
}

/// The statistics of some rows.
pub struct RowStatistics<F: Element> {
    /// Rows x time points.
    pub means: BlockMatrix<F>,
    /// The lower triangle of the weighted Gram matrix of the deviations from those means.
    pub within_gram: BlockMatrix<F>,
}

/// The part of [`MixedData`] that depends on nothing but the weights.
#[derive(Clone)]
pub struct DesignStatistics {
    weights: Vec<f64>,
    splitter: RowSplitter,
    split_rows: SplitRows<f32>,
    within_gram: BlockMatrix<f32>,
}

impl DesignStatistics {
    pub fn new(design: &MixedDesign, weights: Vec<f64>) -> Self {
        let splitter = RowSplitter::new(&design.time_point_ranges, &weights);
        let split_rows = splitter.split(&design.f32_rows, design.varying_row_count);
        Self {
            weights,
            splitter,
            within_gram: split_rows.contrasts.compute_lower_gram(),
            split_rows,
        }
    }
}

impl<'a> MixedData<'a> {
    /// With the columns of `problem`. `weights` are positive where its gene's are.
    pub fn new(design: &'a MixedDesign, problem: &LeastSquaresProblem, weights: Vec<f64>) -> Self {
        Self::from_statistics(design, problem, DesignStatistics::new(design, weights))
    }

    pub fn from_statistics(
        design: &'a MixedDesign,
        problem: &LeastSquaresProblem,
        DesignStatistics { weights, splitter, split_rows, within_gram }: DesignStatistics,
    ) -> Self {
        let mut data = Self {
            design,
            weights,
            process_sds: vec![1.0; design.time_points.len()],
            sample_count: problem.gene.sample_count,
            splitter,
            within_gram,
            split_rows,
            fixed_rows: Vec::new(),
            covariate_count: 0,
            adjustment_rows: Vec::new(),
            gene_rows: Vec::new(),
        };
        data.set_outcome(&problem.gene.values);
        data.set_columns(problem, &problem.full_model.columns);
        data
    }

    /// The sum of the weights at each time point.
    pub fn precisions(&self) -> &[f64] {
        &self.splitter.precisions
    }

    pub fn set_outcome(&mut self, values: &[f64]) {
        self.set_rows(&[(self.design.outcome_row, values)]);
    }

    /// Makes `columns` of `problem`, which has the same gene, the fixed effects.
    pub fn set_columns(&mut self, problem: &LeastSquaresProblem, columns: &[usize]) {
        self.fixed_rows = columns.to_vec();
        self.covariate_count = columns.partition_point(|&column| !problem.is_weather(column));
        self.gene_rows.retain(|&(row, _)| row >= self.design.outcome_row);
        let weather_columns = columns[self.covariate_count..].iter();
        self.set_rows(&Vec::from_iter(weather_columns.map(|&c| (c, problem.columns[c]))));
    }

    /// Leaves the covariates and the adjustments as the fixed effects.
    pub fn remove_weather_columns(&mut self) {
        let weather_rows = self.fixed_rows.split_off(self.covariate_count);
        self.gene_rows.retain(|(row, _)| !weather_rows.contains(row));
    }

    /// Makes `values` a fixed effect, in the adjustment `row`.
    pub fn add_adjustment(&mut self, row: usize, values: &[f64]) {
        self.set_rows(&[(row, values)]);
        self.adjustment_rows.push(row);
    }

    /// Makes the `columns` of another response fixed effects.
    pub fn adjust_for_response(&mut self, columns: &WeatherColumns) {
        for (row, values) in self.design.adjustment_rows.clone().zip(columns.iter()) {
            self.add_adjustment(row, values);
        }
    }

    /// The same, but after the other fixed effects, so that a factorisation has the fits with and
    /// without `columns`.
    pub fn append_columns(&mut self, columns: &WeatherColumns) {
        let rows: Vec<_> = self.design.adjustment_rows.clone().zip(columns.iter()).collect();
        self.set_rows(&rows);
        self.fixed_rows.extend(rows.iter().map(|&(row, _)| row));
    }

    /// Each of `rows` is an index and its values.
    fn set_rows(&mut self, rows: &[(usize, &[f64])]) {
        if rows.is_empty() {
            return;
        }
        let get_value = |index: usize, sample: usize| rows[index].1[sample] as f32;
        let values = BlockMatrix::from_fn(rows.len(), self.weights.len(), get_value);
        let SplitRows { means, contrasts } = self.splitter.split(&values, rows.len());
        for (index, &(row, values)) in rows.iter().enumerate() {
            let contrasts: Vec<_> = contrasts.row(index).collect();
            self.split_rows.means.set_row(row, means.row(index));
            self.split_rows.contrasts.set_row(row, contrasts.iter().copied());
            let products = self.split_rows.contrasts.multiply_vector(&contrasts);
            for (other, product) in products.into_iter().enumerate() {
                self.within_gram[(row.max(other), row.min(other))] = product;
            }
            self.gene_rows.retain(|&(other, _)| other != row);
            self.gene_rows.push((row, values.to_vec()));
        }
    }

    /// `rows` x time points.
    pub fn select_means(&self, rows: &[usize]) -> BlockMatrix<f32> {
        self.split_rows.means.select_rows(rows)
    }

    /// The weighted product of two rows' deviations from their means.
    pub fn get_within_product(&self, a: usize, b: usize) -> f32 {
        if a.max(b) < self.within_gram.nrows() {
            self.within_gram[(a.max(b), a.min(b))]
        } else {
            0.0
        }
    }

    /// The stored statistics of `rows`, in that order.
    pub fn select_statistics(&self, rows: &[usize]) -> RowStatistics<f32> {
        let mut within_gram = BlockMatrix::zeros(rows.len(), rows.len());
        let mut varying_rows: Vec<_> = rows.iter().copied().enumerate().collect();
        varying_rows.retain(|&(_, row)| row < self.within_gram.nrows());
        for (count, &(i, a)) in varying_rows.iter().enumerate() {
            for &(j, b) in &varying_rows[..=count] {
                within_gram[(i, j)] = self.get_within_product(a, b);
            }
        }
        RowStatistics { means: self.select_means(rows), within_gram }
    }

    /// The same in `f64`, from the samples.
    pub fn compute_statistics(&self, rows: &[usize]) -> RowStatistics<f64> {
        let mut selected = self.design.rows.select_rows(rows);
        for (row, values) in &self.gene_rows {
            if let Some(index) = rows.iter().position(|other| other == row) {
                selected.set_row(index, values.iter().copied());
            }
        }
        let SplitRows { means, contrasts } = self.splitter.split(&selected, rows.len());
        RowStatistics { means, within_gram: contrasts.compute_lower_gram() }
    }

    /// `rows` x time points: at each, the weighted product of a row's deviations from its mean with
    /// `values`, which has one element for each sample.
    pub fn multiply_deviations(&self, rows: &[usize], values: &[f64]) -> BlockMatrix<f32> {
        let ranges = &self.design.time_point_ranges;
        let mut factors = vec![0.0; values.len()];
        for (range, precision) in ranges.iter().zip(self.precisions()).filter(|&(_, &p)| p > 0.0) {
            let mean = dot(&self.weights[range.clone()], &values[range.clone()]) / precision;
            range.clone().for_each(|i| factors[i] = (self.weights[i] * (values[i] - mean)) as f32);
        }
        let mut sums = self.design.f32_rows.sum_columns(ranges, &factors);
        for (row, values) in &self.gene_rows {
            let multiply = |i: usize| values[i] as f32 * factors[i];
            sums.set_row(*row, ranges.iter().map(|range| range.clone().map(multiply).sum()));
        }
        sums.select_rows(rows)
    }

    /// The linear combination of the rows with `coefficients`, for each sample.
    pub fn combine_rows(&self, coefficients: &Col<f64>) -> Col<f64> {
        self.combine_rows_of(&self.design.rows, coefficients)
    }

    /// The same, with the design's rows in `f32`. It takes half of the time.
    pub fn combine_f32_rows(&self, coefficients: &Col<f64>) -> Col<f64> {
        self.combine_rows_of(&self.design.f32_rows, coefficients)
    }

    fn combine_rows_of<F: Element>(
        &self,
        design_rows: &BlockMatrix<F>,
        coefficients: &Col<f64>,
    ) -> Col<f64> {
        let rounded: Vec<_> = coefficients.iter().copied().map(F::from_f64).collect();
        let mut values =
            Col::from_iter(design_rows.combine_rows(&rounded).into_iter().map(F::into));
        for (row, row_values) in &self.gene_rows {
            values += ColRef::from_slice(row_values) * coefficients[*row];
        }
        values
    }
}

#[cfg(test)]
mod tests;
