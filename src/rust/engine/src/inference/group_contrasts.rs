//! Wald tests of the differences between groups, in one fit of their mixed model.
//!
//! A *cell* is the samples of one group at one time point. They may share noise, as the plants of
//! one plot do. As in a split-plot analysis, the variance of a contrast between the cells of a time
//! point is therefore estimated from the residuals of such contrasts, and not from replicates.
//! As in Welch's test, each group's errors have their own variance and degrees of freedom.

use faer::{Col, Mat};

use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::group_design::GroupDesign;
use crate::regression::mixed::kalman::COMPONENT_COUNT;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::Residuals;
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
    /// For each group, the variance of its weighted errors relative to that of all groups, and its
    /// degrees of freedom.
    error_variances: Vec<(f64, f64)>,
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
        let error_variances = estimate_error_variances(design, data, &fit);
        Self {
            error_variances,
            design,
            fit,
            cell_deviations,
            cell_dispersion,
            cell_df,
            time_point_count,
        }
    }

    /// The linear combination of the coefficients of the design's rows with `weights`, in terms of
    /// the orthonormalised rows. `None` if a row is not in the fit.
    fn to_direction(&self, weights: impl Iterator<Item = (usize, f64)>) -> Option<Col<f64>> {
        let factorisation = &self.fit.factorisation;
        let mut direction = Col::zeros(factorisation.outcome_index());
        for (row, weight) in weights {
            let index = factorisation.rows.iter().position(|&other| other == row)?;
            direction += self.fit.inverse.get(..direction.nrows(), index) * weight;
        }
        Some(direction)
    }

    /// Whether the coefficients of those of `rows` that are in the fit are all 0.
    pub fn test_rows(&self, data: &MixedData, rows: impl Iterator<Item = usize>) -> WaldTest {
        let directions: Vec<_> =
            rows.filter_map(|row| self.to_direction(std::iter::once((row, 1.0)))).collect();
        self.test_directions(data, &directions)
    }

    /// An F test, with Satterthwaite's degrees of freedom over the sources of noise, which
    /// Bartlett's approximation converts to a chi-squared statistic.
    fn test_directions(&self, data: &MixedData, directions: &[Col<f64>]) -> WaldTest {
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
        let compute_effect_share = |effect: usize| {
            let rows = &self.design.mixed.effects[effect].rows;
            (0..outcome)
                .filter(|&index| rows.contains(&factorisation.rows[index]))
                .map(|index| (basis.transpose() * inverse.get(..outcome, index)).squared_norm_l2())
                .sum::<f64>()
                / (variances.effects[effect] * count)
        };
        let mut sources: Vec<_> = (self.design.noise_effect_indices.iter())
            .map(|&effect| (compute_effect_share(effect), effect_df[effect].max(1.0)))
            .collect();
        let effect_share: f64 = sources.iter().map(|(share, _)| share).sum();
        let cell_share = compute_share(&self.cell_deviations);
        let time_share = compute_share(&innovations.to_matrix());
        sources.extend([
            (cell_share * self.cell_dispersion, self.cell_df),
            (time_share, (self.time_point_count as f64 / COMPONENT_COUNT as f64).max(1.0)),
            ((1.0 - effect_share - cell_share - time_share).max(0.0), factorisation.residual_df),
        ]);
        let pooled_variance: f64 = sources.iter().map(|(share, _)| share).sum();
        let df = sources.iter().map(|(share, df)| (share / pooled_variance).powi(2) / df);
        // Those sources take the errors of all groups as one. These terms separate them.
        let error_shares = self.compute_error_shares(data, &basis);
        let groups = || error_shares.iter().zip(&self.error_variances);
        let ratio = 1.0 + groups().map(|(share, (ratio, _))| share * (ratio - 1.0)).sum::<f64>();
        let separate: f64 = groups().map(|(share, (ratio, df))| (share * ratio).powi(2) / df).sum();
        let pooled = groups().map(|(share, (ratio, _))| share * ratio).sum::<f64>().powi(2)
            / groups().map(|(_, (_, df))| df).sum::<f64>();
        let variance = pooled_variance * ratio;
        let df = df.sum::<f64>() + (separate - pooled) / (ratio * ratio);
        let df = df.recip().min(factorisation.residual_df);
        let error_variance = factorisation.rss() / factorisation.residual_df;
        let wald = scores.squared_norm_l2() / (variance * error_variance);
        WaldTest { statistic: (df + count / 2.0 - 1.0) * (wald / df).ln_1p(), df: directions.len() }
    }

    /// For each group, the proportion of the variance of the estimates that its errors cause. The
    /// columns of `basis` are the estimates' directions among the orthonormalised rows.
    fn compute_error_shares(&self, data: &MixedData, basis: &Mat<f64>) -> Vec<f64> {
        let MixedFit { factorisation, inverse, projections, .. } = &self.fit;
        let mut shares = vec![0.0; self.error_variances.len()];
        for direction in basis.col_iter() {
            let mut coefficients = Col::zeros(data.design.rows.nrows());
            let combination = direction.transpose() * inverse.subrows(0, basis.nrows());
            factorisation.rows.iter().zip(combination.iter()).for_each(|(&row, &value)| {
                coefficients[row] = value;
            });
            let values = data.combine_rows(&coefficients);
            let weights = Vec::from_iter(direction.iter().map(|&x| x as f32).chain([0.0]));
            let ranges = data.design.time_point_ranges.iter().zip(data.precisions());
            for ((range, precision), between) in ranges.zip(projections.combine_rows(&weights)) {
                let sum: f64 = range.clone().map(|i| data.weights[i] * values[i]).sum();
                for i in range.clone().filter(|&i| data.weights[i] > 0.0) {
                    let loading = values[i] + (f64::from(between) - sum) / precision;
                    shares[self.design.group_indices[i]] +=
                        data.weights[i] * loading * loading / basis.ncols() as f64;
                }
            }
        }
        shares
    }
}

/// The value of [`GroupFit::error_variances`]. Every group spends an equal part of the fixed effects.
fn estimate_error_variances(
    design: &GroupDesign,
    data: &MixedData,
    fit: &MixedFit,
) -> Vec<(f64, f64)> {
    let Residuals { errors, leverages, .. } = Residuals::new(data, fit);
    let group_count = design.contrasts.len() + 1;
    let fixed_count = data.sample_count as f64 - fit.factorisation.residual_df;
    let mut groups = vec![(0.0, -fixed_count / group_count as f64); group_count];
    for i in (0..errors.len()).filter(|&i| data.weights[i] > 0.0) {
        let (squares, df) = &mut groups[design.group_indices[i]];
        *squares += data.weights[i] * errors[i] * errors[i];
        *df += 1.0 - leverages[i];
    }
    groups.iter_mut().for_each(|(_, df)| *df = df.max(1.0));
    let pooled = groups.iter().map(|(squares, _)| squares).sum::<f64>()
        / groups.iter().map(|(_, df)| df).sum::<f64>();
    // One degree of freedom at the pooled variance keeps the ratio of a tiny group above 0.
    let to_ratio = |(squares, df): (f64, f64)| {
        ((squares / pooled.max(f64::MIN_POSITIVE) + 1.0) / (df + 1.0), df + 1.0)
    };
    groups.into_iter().map(to_ratio).collect()
}

#[cfg(test)]
mod tests;
