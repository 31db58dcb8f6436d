//! Wald tests of the differences between groups, in one fit of their mixed model.
//!
//! A *cell* is the samples of one group at one time point. They may share noise, as the plants of
//! one plot do. As in a split-plot analysis, the variance of a contrast between the cells of a time
//! point is therefore estimated from the residuals of such contrasts, and not from replicates.

use faer::{Col, Mat};

use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::group_design::GroupDesign;
use crate::regression::mixed::kalman::COMPONENT_COUNT;
use crate::regression::mixed::reml::MixedFit;
use crate::settings::define_settings;

define_settings! {
    struct ContrastSettings {
        /// The weight, in degrees of freedom, of the prior that cells have no noise of their own.
        /// It lets the replicates decide in a study with few time points.
        cell_prior_df: f64 = 4.0,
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
        Self { design, fit, cell_deviations, cell_dispersion, cell_df, time_point_count }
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
}

#[cfg(test)]
mod tests;
