//! Wald and score tests of the differences between groups, in one fit of their mixed model.
//!
//! A *cell* is the samples of one group at one time point. They may share noise, as the plants of
//! one plot do. As in a split-plot analysis, the variance of a contrast between the cells of a time
//! point is therefore estimated from the residuals of such contrasts, and not from replicates.

use faer::{Col, ColRef, Mat};
use pulp::Simd;

use super::candidates::Candidates;
use super::score_scan::ScoreScan;
use super::score_terms::ScoreTerms;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::simd::{Element, F32x16, SimdFloat, arch};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::group_design::{GroupDesign, compute_proportion};
use crate::regression::mixed::kalman::{COMPONENT_COUNT, KalmanFilter, Whitening};
use crate::regression::mixed::reml::MixedFit;
use crate::settings::define_settings;

define_settings! {
    struct ContrastSettings {
        /// The weight, in degrees of freedom, of the prior that cells have no noise of their own.
        /// It lets the replicates decide in a study with few time points.
        cell_prior_df: f64 = 4.0,
        /// A row with a smaller leverage on a contrast is ignored in the candidates' information.
        /// That makes it larger, and the test a little conservative.
        min_row_leverage: f32 = 0.02,
    }
}

/// A statistic that is chi-squared on `df` degrees of freedom under the null hypothesis. With none,
/// the difference is not estimable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WaldTest {
    pub statistic: f64,
    pub df: usize,
}

struct Cell {
    time: usize,
    group: usize,
    /// The sum of the weights.
    precision: f64,
}

pub struct GroupFit<'a> {
    design: &'a GroupDesign,
    pub fit: MixedFit,
    /// In the order of time.
    cells: Vec<Cell>,
    /// The orthonormalised rows x cells: each cell's weighted deviation from its time point's mean.
    cell_deviations: Mat<f64>,
    /// The mean square of the contrasts between cells, relative to the model's.
    pub cell_dispersion: f64,
    cell_df: f64,
    time_point_count: usize,
}

impl<'a> GroupFit<'a> {
    pub fn new(design: &'a GroupDesign, data: &MixedData, fit: MixedFit) -> Self {
        let rows = &fit.factorisation.rows;
        let multiply_indicator = |group| {
            let indicators = design.group_indices.iter().map(|&other| f64::from(other == group));
            data.multiply_deviations(rows, &Vec::from_iter(indicators))
        };
        let sums: Vec<_> = (0..=design.contrasts.len()).map(multiply_indicator).collect();
        let mut cells = Vec::new();
        for (time, range) in design.mixed.time_point_ranges.iter().enumerate() {
            for group in 0..sums.len() {
                let members = range.clone().filter(|&i| design.group_indices[i] == group);
                let precision: f64 = members.map(|i| data.weights[i]).sum();
                cells.extend((precision > 0.0).then_some(Cell { time, group, precision }));
            }
        }
        let get_deviation = |row, cell: usize| {
            let Cell { time, group, precision } = cells[cell];
            f64::from(sums[group][(row, time)]) / precision.sqrt()
        };
        let cell_deviations = &fit.inverse * Mat::from_fn(rows.len(), cells.len(), get_deviation);
        let outcome = fit.factorisation.outcome_index();
        let time_point_count = cells.chunk_by(|a, b| a.time == b.time).count();
        let leverage = cell_deviations.subrows(0, outcome).squared_norm_l2();
        let cell_df =
            ((cells.len() - time_point_count) as f64 - leverage).max(0.0) + SETTINGS.cell_prior_df;
        let sum_of_squares =
            cell_deviations.row(outcome).squared_norm_l2() * fit.factorisation.residual_df;
        let cell_dispersion = (sum_of_squares + SETTINGS.cell_prior_df) / cell_df;
        Self { design, fit, cells, cell_deviations, cell_dispersion, cell_df, time_point_count }
    }

    /// The linear combination of the coefficients of the design's rows with `weights`, in terms of
    /// the orthonormalised rows. `None` if a row is not in the fit.
    pub fn to_direction(&self, weights: impl Iterator<Item = (usize, f64)>) -> Option<Col<f64>> {
        let factorisation = &self.fit.factorisation;
        let mut direction = Col::zeros(factorisation.outcome_index());
        for (row, weight) in weights {
            let index = factorisation.rows.iter().position(|&other| other == row)?;
            direction += self.fit.inverse.get(..direction.nrows(), index) * weight;
        }
        Some(direction)
    }

    /// Whether the coefficients of those of `rows` that are in the fit are all 0.
    pub fn test_rows(&self, rows: impl Iterator<Item = usize>) -> WaldTest {
        let directions: Vec<_> =
            rows.filter_map(|row| self.to_direction(std::iter::once((row, 1.0)))).collect();
        self.test_directions(&directions)
    }

    /// An F test, with Satterthwaite's degrees of freedom over the sources of noise, which
    /// Bartlett's approximation converts to a chi-squared statistic.
    pub fn test_directions(&self, directions: &[Col<f64>]) -> WaldTest {
        if directions.is_empty() {
            return WaldTest::default();
        }
        let MixedFit { factorisation, inverse, innovations, variances, effect_df, .. } = &self.fit;
        let (outcome, count) = (factorisation.outcome_index(), directions.len() as f64);
        let basis = Mat::from_fn(outcome, directions.len(), |i, j| directions[j][i]);
        let basis = basis.qr().compute_thin_Q();
        let scores = factorisation.lower.get(outcome, ..outcome) * &basis;

        // The proportion of the estimates' variance that each source of noise causes.
        let compute_share = |rows: &Mat<f64>| {
            (basis.transpose() * rows.get(..outcome, ..)).squared_norm_l2() / count
        };
        let day_index = self.design.day_effect_index;
        let day_rows = &self.design.mixed.effects[day_index].rows;
        let day_share = (0..outcome)
            .filter(|&index| day_rows.contains(&factorisation.rows[index]))
            .map(|index| (basis.transpose() * inverse.get(..outcome, index)).squared_norm_l2())
            .sum::<f64>()
            / (variances.effects[day_index] * count);
        let cell_share = compute_share(&self.cell_deviations);
        let time_share = compute_share(&innovations.to_matrix());
        let sources = [
            (day_share, effect_df[day_index].max(1.0)),
            (cell_share * self.cell_dispersion, self.cell_df),
            (time_share, (self.time_point_count as f64 / COMPONENT_COUNT as f64).max(1.0)),
            ((1.0 - day_share - cell_share - time_share).max(0.0), factorisation.residual_df),
        ];
        let variance: f64 = sources.iter().map(|(share, _)| share).sum();
        let df = sources.iter().map(|(share, df)| (share / variance).powi(2) / df).sum::<f64>();
        let df = df.recip().min(factorisation.residual_df);
        let error_variance = factorisation.rss() / factorisation.residual_df;
        let wald = scores.squared_norm_l2() / (variance * error_variance);
        WaldTest { statistic: (df + count / 2.0 - 1.0) * (wald / df).ln_1p(), df: directions.len() }
    }

    /// The contrast of `group` with the other groups.
    pub fn build_interaction(&self, group: usize) -> Interaction<'_> {
        let proportion = compute_proportion(&self.design.group_indices, group);
        let get_contrast = |cell: &Cell| f64::from(cell.group == group) - proportion;
        let mut projections = self.fit.projections.to_matrix();
        let mut moments = vec![[0.0; 2]; projections.ncols()];
        let mut leverages = vec![0.0; projections.nrows()];
        let mut cell_indices = 0..;
        for cells in self.cells.chunk_by(|a, b| a.time == b.time) {
            let sum = |value: &dyn Fn(f64) -> f64| {
                cells.iter().map(|cell| cell.precision * value(get_contrast(cell))).sum::<f64>()
            };
            let mean = sum(&|contrast| contrast) / sum(&|_| 1.0);
            moments[cells[0].time] = [mean, sum(&|contrast| (contrast - mean).powi(2))];
            let mut column = ColRef::from_slice(projections.col_as_slice(cells[0].time)) * mean;
            for (cell, index) in cells.iter().zip(&mut cell_indices) {
                let weight = get_contrast(cell) * cell.precision.sqrt();
                column += self.cell_deviations.col(index) * weight;
            }
            projections.col_mut(cells[0].time).copy_from(&column);
            let total = sum(&|contrast| contrast * contrast).max(f64::MIN_POSITIVE);
            leverages
                .iter_mut()
                .zip(column.iter())
                .for_each(|(sum, x)| *sum += (x * x / total) as f32);
        }
        let factorisation = &self.fit.factorisation;
        let outcome = factorisation.outcome_index();
        let is_influential = |&row: &usize| leverages[row] > SETTINGS.min_row_leverage;
        let rows: Vec<_> = (0..outcome).filter(is_influential).chain([outcome]).collect();
        let get_entry = |i: usize, time| projections[(rows[i], time)] as f32;
        let projections = BlockMatrix::from_fn(rows.len(), moments.len(), get_entry);
        Interaction { factorisation, projections, moments }
    }
}

/// Score tests of the product of a contrast of groups with functions of the time point.
pub struct Interaction<'a> {
    factorisation: &'a Factorisation,
    /// This matrix times a function of the time point gives the generalised products of its
    /// interaction with the orthonormalised rows that matter, and last with the outcome's.
    projections: BlockMatrix<f32>,
    /// The contrast's weighted mean at each time point, and its sum of squares about that.
    moments: Vec<[f64; 2]>,
}

impl Interaction<'_> {
    pub fn scan_candidates(&self, candidates: &Candidates) -> ScoreScan {
        let Self { factorisation, projections, moments } = self;
        let totals = sum_interaction_squares(&factorisation.filter, &candidates.values, moments);
        let terms = ScoreTerms::new(&candidates.values, projections, &totals);
        ScoreScan::from_terms(candidates, &terms, factorisation.residual_df)
    }
}

/// The generalised sum of squares of each of `rows` times a contrast with `moments`.
#[pulp::with_simd(sum_interaction_squares = arch())]
#[inline(always)]
fn sum_interaction_squares_with<S: Simd>(
    simd: S,
    filter: &KalmanFilter<f32>,
    rows: &BlockMatrix<f32>,
    moments: &[[f64; 2]],
) -> Vec<f32> {
    rows.reduce_blocks(
        #[inline(always)]
        |block| {
            let (mut whitening, mut sums) = (Whitening::new(simd), F32x16::splat(simd, 0.0));
            for ((column, step), &[mean, within]) in block.iter().zip(&filter.steps).zip(moments) {
                let values = F32x16::load(simd, column);
                let innovations = whitening.advance(step, values * (mean as f32).splat(simd));
                sums = (values * values).mul_add((within as f32).splat(simd), sums);
                sums = innovations.mul_add(innovations, sums);
            }
            sums.store()
        },
    )
}

#[cfg(test)]
mod tests;
