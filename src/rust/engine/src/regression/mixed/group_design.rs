//! The mixed model of several groups, which are the genotypes of the samples.
//!
//! Each group has its own mean, age trend, daily rhythm and response, as fixed effects. The groups'
//! finer differences in shape are random effects, so that no tested term imitates them, and so is
//! each group's own noise between days. A categorical covariate that is nested in the groups, such
//! as the plant or the plot, is a random effect too: its levels are the units of replication.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Col, ColRef, Mat, Side};

use super::design::{
    self, MixedDesign, RandomEffect, build_effects, build_orthonormal_basis, reduce_effect,
};
use super::kalman::COMPONENT_COUNT;
use super::noise_effects::build_day_contrasts;
use crate::model::response::Parameter;
use crate::model::shape::{Shape, ShapeBasis};
use crate::model::term::{Term, evaluate_harmonic};
use crate::numeric::vector::{multiply_elements, sum_of_squares};
use crate::regression::design::Design;
use crate::regression::modifier::Modifier;
use crate::settings::define_settings;

define_settings! {
    struct GroupDesignSettings {
        /// The harmonics of the day that the test of the clock has. Two describe most rhythms.
        tested_harmonic_count: usize = 2,
        /// The last harmonic in which the groups' rhythms may differ.
        last_harmonic: usize = 6,
        /// The cosines in which the groups' curves in age may differ.
        age_cosine_count: usize = 6,
        /// Of a contrast's variance. With more between time points, comparing only within them
        /// would lose too much power.
        max_between_proportion: f64 = 0.5,
        /// Days times contrasts. Beyond it, neighbouring days share their noise, to bound the time.
        max_day_effect_count: usize = 100,
    }
}

pub struct GroupDesign {
    pub mixed: MixedDesign,
    /// For each sample.
    pub group_indices: Vec<usize>,
    /// For each group but the first, its indicator less the mean of that.
    pub contrasts: Vec<Vec<f64>>,
    /// The adjustment rows that all genes have in common, and their values.
    pub fixed_columns: Vec<(usize, Vec<f64>)>,
    /// The rows of each contrast's mean and age trend, and of its harmonics, cosine first.
    pub mean_rows: Range<usize>,
    pub age_rows: Range<usize>,
    pub clock_rows: Range<usize>,
    /// The rows that a gene fills with each contrast times its response. The later rows take each
    /// predicted contrast times the response, and then the derivatives of the response.
    pub response_rows: Range<usize>,
    /// The part of each contrast that the other covariates predict, unless it is 0. Its products
    /// with the tested curves are fixed effects, so groups are compared at equal covariates.
    pub predicted_contrasts: Vec<Vec<f64>>,
    /// For each group, its indicator less what the other covariates predict of that.
    pub residual_indicators: Vec<Vec<f64>>,
    /// The indices among the effects of the groups' noise between days and between units.
    pub noise_effect_indices: Vec<usize>,
    /// The coefficients of the intercept, age, cosine and sine that describe each row of the terms
    /// and shapes that the groups share.
    baseline_projection: Mat<f64>,
}

impl GroupDesign {
    pub fn new(design: &Design, data_step: usize) -> Self {
        let sample_count = design.samples.len();
        let group_indices = design.genotype_groups.group_indices.clone();
        let contrast_count = design.samples[0].genotype_indicators.len();
        let contrasts: Vec<_> =
            (1..=contrast_count).map(|group| centre_indicator(&group_indices, group)).collect();
        let cross = |columns: &[Vec<f64>]| -> Vec<Vec<f64>> {
            let cross_column = |column| contrasts.iter().map(move |c| multiply_elements(c, column));
            columns.iter().map(Vec::as_slice).flat_map(cross_column).collect()
        };

        let tested_count = SETTINGS.tested_harmonic_count;
        let harmonics = evaluate_harmonics(design, SETTINGS.last_harmonic);
        let mut fixed = harmonics[2..2 * tested_count].to_vec();
        let (unit_factors, covariates) = split_covariates(design, &group_indices);
        let covariate_basis = build_covariate_basis(&covariates, sample_count);
        let predicted_contrasts: Vec<_> =
            contrasts.iter().filter_map(|c| predict_contrast(c, &covariate_basis)).collect();
        let curves = || harmonics[..2 * tested_count].iter().chain([&design.ages]);
        for means in contrasts.iter().filter_map(|contrast| average_if_crossed(design, contrast)) {
            fixed.extend(curves().map(|curve| multiply_elements(curve, &means)));
            fixed.push(means);
        }
        for predicted in &predicted_contrasts {
            fixed.extend(curves().map(|curve| multiply_elements(curve, predicted)));
        }
        let first_row = design.column_terms.len() + 1;
        let mut append = |columns: Vec<Vec<f64>>| {
            let start = first_row + fixed.len();
            fixed.extend(columns);
            start..first_row + fixed.len()
        };
        let age_rows = append(cross(std::slice::from_ref(&design.ages)));
        let clock_rows = append(cross(&harmonics[..2 * tested_count]));
        let response_rows = append(vec![vec![0.0; sample_count]; contrast_count]);
        append(vec![vec![0.0; sample_count]; predicted_contrasts.len() + Parameter::COUNT]);

        let mut effects = build_effects(design, data_step);
        effects.retain(|(effect, _)| {
            !matches!(
                effect.shape,
                Some(Shape::GenotypeClock | Shape::GenotypeAge | Shape::Covariate)
            )
        });
        let reduce_offsets = |shape: Option<Shape>, columns: &Mat<f64>, basis: &Mat<f64>| {
            let prior = Mat::identity(columns.ncols(), columns.ncols());
            let cutoff = design::SETTINGS.min_offset_component;
            reduce_effect(shape, shape.is_some(), columns, &prior, basis, cutoff)
        };
        if !covariates.is_empty() {
            let basis = build_orthonormal_basis(&design.covariates());
            effects.extend(reduce_offsets(Some(Shape::Covariate), &to_matrix(&covariates), &basis));
        }
        let mut columns = design.covariates();
        columns.extend(fixed.iter().map(Vec::as_slice));
        let basis = build_orthonormal_basis(&columns);
        let age_cosines =
            ShapeBasis::Age(SETTINGS.age_cosine_count).evaluate(&design.samples, &design.ages);
        let age_clock: Vec<_> =
            harmonics[..2].iter().map(|h| multiply_elements(h, &design.ages)).collect();
        // Each curve, with the number of its columns for each frequency.
        for (curves, width) in [(&harmonics, 2), (&age_cosines, 1), (&age_clock, 2)] {
            let columns = to_matrix(&cross(curves));
            let prior = Mat::from_fn(columns.ncols(), columns.ncols(), |i, j| {
                let frequency = 1 + i / (width * contrast_count);
                f64::from(i == j) * (frequency as f64).powf(-design::SETTINGS.prior_decay)
            });
            let cutoff = design::SETTINGS.min_interaction_component;
            effects.extend(reduce_effect(None, false, &columns, &prior, &basis, cutoff));
        }
        let indicators: Vec<_> =
            (0..=contrast_count).map(|group| Modifier::Genotype(group).evaluate(design)).collect();
        let days =
            build_day_contrasts(design, data_step, &indicators, SETTINGS.max_day_effect_count);
        let no_basis = Mat::zeros(sample_count, 0);
        let noise_effects: Vec<_> = (unit_factors.iter().map(|factor| to_matrix(factor)))
            .filter_map(|columns| reduce_offsets(None, &columns, &no_basis))
            .chain(reduce_offsets(None, &days, &no_basis).map(design::mark_genotype_day))
            .collect();
        let noise_count = noise_effects.len();
        let varying_count =
            noise_effects.iter().filter(|(_, x)| varies_within_time_points(design, x)).count();
        effects.extend(noise_effects);
        let mixed = MixedDesign::from_effects(design, data_step, &to_matrix(&fixed), effects);

        // The effects that vary within time points have moved to the front, in their order.
        let varies = |effect: &RandomEffect| effect.rows.end <= mixed.varying_row_count;
        let [varying_end, end] = [mixed.effects.partition_point(varies), mixed.effects.len()];
        let noise_effect_indices = (varying_end - varying_count..varying_end)
            .chain(end + varying_count - noise_count..end)
            .collect();
        let residualise = |indicator: &Vec<f64>| {
            let values = ColRef::from_slice(indicator);
            let residuals = values - &covariate_basis * (covariate_basis.transpose() * values);
            residuals.iter().copied().collect()
        };
        let first_mean_row = design.column_terms.iter().position(|&term| term == Term::Genotype);
        let first_mean_row = first_mean_row.expect("there are at least two groups");
        let baseline = [vec![1.0; sample_count], design.ages.clone()];
        let baseline = to_matrix(&[&baseline, &harmonics[..2]].concat());
        fixed.truncate(response_rows.start - first_row);
        Self {
            baseline_projection: project_shared_rows(&mixed, &baseline, age_rows.start),
            mixed,
            group_indices,
            contrasts,
            fixed_columns: (first_row..).zip(fixed).collect(),
            mean_rows: first_mean_row..first_mean_row + contrast_count,
            age_rows,
            clock_rows,
            response_rows,
            predicted_contrasts,
            residual_indicators: indicators.iter().map(residualise).collect(),
            noise_effect_indices,
        }
    }

    /// Takes the priors that all genes gave to `pooled`. That of the groups' noise between days serves
    /// their finer shapes too. The units of replication keep the default, since `pooled` has none.
    pub fn adopt_priors(&mut self, pooled: &MixedDesign) {
        let (process, priors) = self.mixed.priors.split_at_mut(COMPONENT_COUNT);
        process.copy_from_slice(&pooled.priors[..COMPONENT_COUNT]);
        let Some(day) = pooled.effects.iter().position(|effect| effect.is_genotype_day) else {
            return;
        };
        for (index, effect) in self.mixed.effects.iter().enumerate() {
            let is_unit = self.noise_effect_indices.contains(&index) && !effect.is_genotype_day;
            if effect.is_noise() && !is_unit {
                priors[index] = pooled.priors[COMPONENT_COUNT + day];
            }
        }
    }

    /// The mean, age slope and first harmonic of the average group, by least squares on the shared
    /// terms and shapes with `row_coefficients`.
    pub fn compute_baseline(&self, row_coefficients: &Col<f64>) -> Col<f64> {
        let mut shared = row_coefficients.clone();
        shared.get_mut(self.mean_rows.clone()).fill(0.0);
        let mut baseline = &self.baseline_projection * shared;
        // The indicators among the design columns are not centred.
        for (row, group) in self.mean_rows.clone().zip(1..) {
            baseline[0] += row_coefficients[row] * compute_proportion(&self.group_indices, group);
        }
        baseline
    }
}

fn compute_proportion(group_indices: &[usize], group: usize) -> f64 {
    group_indices.iter().filter(|&&index| index == group).count() as f64
        / group_indices.len() as f64
}

fn centre_indicator(group_indices: &[usize], group: usize) -> Vec<f64> {
    let proportion = compute_proportion(group_indices, group);
    group_indices.iter().map(|&index| f64::from(index == group) - proportion).collect()
}

/// The mean of `contrast` at each sample's time point, if it varies mostly within time points. As a
/// fixed effect it confines the comparison to samples that were taken together (Mundlak 1978).
fn average_if_crossed(design: &Design, contrast: &[f64]) -> Option<Vec<f64>> {
    let mut means = Vec::with_capacity(contrast.len());
    for samples in design.samples.chunk_by(|a, b| a.time_point == b.time_point) {
        let values = &contrast[means.len()..][..samples.len()];
        means.resize(means.len() + values.len(), values.iter().sum::<f64>() / values.len() as f64);
    }
    let between_proportion = sum_of_squares(&means) / sum_of_squares(contrast);
    (between_proportion <= SETTINGS.max_between_proportion).then_some(means)
}

/// The indicator columns of each categorical covariate whose every level has only one group, and the
/// columns of all other covariates.
fn split_covariates(
    design: &Design,
    group_indices: &[usize],
) -> (Vec<Vec<Vec<f64>>>, Vec<Vec<f64>>) {
    let is_nested = |column: &Vec<f64>| {
        let mut groups = group_indices.iter().zip(column).filter(|&(_, &x)| x != 0.0);
        let first = groups.next().map(|(group, _)| group);
        groups.all(|(group, _)| Some(group) == first)
    };
    let (mut factors, mut others, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    let mut covered_count = 0.0;
    for column in ShapeBasis::Covariate.evaluate(&design.samples, &design.ages) {
        if column.iter().any(|&x| x != 0.0 && x != 1.0) {
            others.push(column);
            continue;
        }
        // The levels of a covariate are consecutive, and each sample has one.
        covered_count += column.iter().sum::<f64>();
        levels.push(column);
        if covered_count >= group_indices.len() as f64 {
            match levels.iter().all(is_nested) {
                true => factors.push(std::mem::take(&mut levels)),
                false => others.append(&mut levels),
            }
            covered_count = 0.0;
        }
    }
    others.append(&mut levels);
    (factors, others)
}

/// An orthonormal basis of the intercept and `covariates`.
fn build_covariate_basis(covariates: &[Vec<f64>], sample_count: usize) -> Mat<f64> {
    let intercept = vec![1.0; sample_count];
    let columns = [&intercept].into_iter().chain(covariates).map(Vec::as_slice);
    build_orthonormal_basis(&Vec::from_iter(columns))
}

/// The projection of the centred `contrast` on the orthonormal `basis`, unless it is 0.
fn predict_contrast(contrast: &[f64], basis: &Mat<f64>) -> Option<Vec<f64>> {
    let fitted = basis * (basis.transpose() * ColRef::from_slice(contrast));
    let proportion = fitted.squared_norm_l2() / sum_of_squares(contrast);
    (proportion > design::SETTINGS.min_shape_variance).then(|| fitted.iter().copied().collect())
}

fn varies_within_time_points(design: &Design, columns: &Mat<f64>) -> bool {
    design.samples.array_windows().enumerate().any(|(i, [a, b])| {
        a.time_point == b.time_point && (columns.row(i) - columns.row(i + 1)).norm_max() >= 1e-9
    })
}

fn to_matrix(columns: &[Vec<f64>]) -> Mat<f64> {
    Mat::from_fn(columns[0].len(), columns.len(), |i, j| columns[j][i])
}

/// The cosine and the sine of each harmonic from 1 to `count`.
fn evaluate_harmonics(design: &Design, count: usize) -> Vec<Vec<f64>> {
    let minutes = design.samples.iter().map(|sample| sample.time_point.minute_of_day);
    let evaluate_column = |index: usize| {
        minutes.clone().map(|minute| evaluate_harmonic(1 + index / 2, minute)[index % 2]).collect()
    };
    (0..2 * count).map(evaluate_column).collect()
}

/// The regression of each row on the columns of `baseline`. It is 0 for the rows from
/// `first_group_row` on, unless they belong to a shape.
fn project_shared_rows(
    mixed: &MixedDesign,
    baseline: &Mat<f64>,
    first_group_row: usize,
) -> Mat<f64> {
    // The ridge leaves to the intercept a column that is constant, such as a single time of day.
    let mut gram = baseline.transpose() * baseline;
    (1..gram.nrows()).for_each(|i| gram[(i, i)] += 1e-9 * baseline.nrows() as f64);
    let cholesky = gram.llt(Side::Lower).expect("the ridge makes it positive definite");
    let mut projection = cholesky.solve(baseline.transpose() * mixed.rows.to_matrix().transpose());
    projection.get_mut(.., first_group_row..mixed.adjustment_rows.end).fill(0.0);
    for effect in mixed.effects.iter().filter(|effect| effect.shape.is_none()) {
        projection.get_mut(.., effect.rows.clone()).fill(0.0);
    }
    projection
}
