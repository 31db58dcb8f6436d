//! The columns of the mixed model that all genes of a study have in common.

use std::collections::BTreeSet;
use std::ops::Range;

use faer::{Col, Mat, Row, concat};

use super::kalman::{COMPONENT_COUNT, TimeProcess};
use super::prior::{DEFAULT_PRIOR, VariancePrior};
use crate::model::sample::{Sample, TimePoint};
use crate::model::shape::{
    MAX_CURVED_GENOTYPES, Shape, ShapeBasis, ShapeDesign, list_shape_ranges,
};
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::gram::Gram;
use crate::regression::design::Design;
use crate::settings::define_settings;
use crate::time::{DAYS_PER_YEAR, MINUTES_PER_DAY};

define_settings! {
    /// A shape is reduced to its principal components beyond the design columns. The cutoffs are
    /// proportions of their total variance.
    struct MixedDesignSettings {
        /// For a curve. A smaller component is below the noise even when the curve is ten times it.
        min_curve_component: f64 = 2e-5,
        /// For a product of curves, which is a smaller effect with more columns.
        min_interaction_component: f64 = 1e-3,
        /// For offsets, of which only rounding errors are dropped.
        min_offset_component: f64 = 1e-9,
        /// A shape whose columns have a smaller mean square beyond the design columns, in sum, is
        /// not estimable: the curve of a single age, for example.
        min_shape_variance: f64 = 1e-7,
        /// The power of the frequency by which the prior standard deviation of a group's own curve
        /// falls, as for the genotypes in the table of shapes.
        prior_decay: f64 = 1.5,
        /// In days. A shorter study has no season that the time process would not describe.
        min_season_days: f64 = 14.0,
    }
}

/// One random effect of the mixed model.
pub struct RandomEffect {
    /// `None` for an effect that models cannot carry, which counts as noise.
    pub shape: Option<Shape>,
    /// Offsets are practically fixed effects, since few groups cannot estimate a variance.
    pub is_offset: bool,
    /// Whether it is the genotypes' own noise from day to day.
    pub is_genotype_day: bool,
    /// Among the rows of [`MixedDesign::rows`].
    pub rows: Range<usize>,
    /// Each component's mean square beyond the design columns. They decrease, and sum to 1.
    pub strengths: Vec<f64>,
    /// The coefficients of all shapes x its components.
    loadings: Mat<f64>,
}

/// `effect`, as that of [`RandomEffect::is_genotype_day`].
pub(super) fn mark_genotype_day(
    (effect, columns): (RandomEffect, Mat<f64>),
) -> (RandomEffect, Mat<f64>) {
    (RandomEffect { is_genotype_day: true, ..effect }, columns)
}

impl RandomEffect {
    /// Whether the effect is noise, which a test allows for and a model leaves out.
    pub fn is_noise(&self) -> bool {
        self.shape.is_none() && !self.is_offset
    }
}

pub struct MixedDesign {
    /// A column for each sample. The rows are the design columns, the outcome, the adjustments, and
    /// the components of the random effects. Those that depend on the gene are 0.
    pub rows: BlockMatrix<f64>,
    pub f32_rows: BlockMatrix<f32>,
    pub outcome_row: usize,
    /// Further fixed effects that a gene may use: by default the columns of a second response, or
    /// the response times each genotype, and last an event.
    pub adjustment_rows: Range<usize>,
    /// Later rows are constant within every time point.
    pub varying_row_count: usize,
    pub effects: Vec<RandomEffect>,
    /// The sample indices of each time point.
    pub time_point_ranges: Vec<Range<usize>>,
    pub time_points: Vec<TimePoint>,
    pub process: TimeProcess,
    /// The precision of each sample that all genes share, beside their own weights.
    pub sample_weights: Vec<f64>,
    /// A prior for each component of the time process, and then for each effect.
    pub priors: Vec<VariancePrior>,
    pub shape_coefficient_count: usize,
}

impl MixedDesign {
    /// Weather rows are `data_step` minutes apart.
    pub fn new(design: &Design, data_step: usize) -> Self {
        Self::with_effects(design, data_step, Vec::new())
    }

    /// The design with the `further_effects`, beside those that models carry.
    pub fn with_effects(
        design: &Design,
        data_step: usize,
        further_effects: Vec<(RandomEffect, Mat<f64>)>,
    ) -> Self {
        let weather_column_count = design.column_terms.iter().filter(|t| t.is_weather()).count();
        let indicator_count = design.samples[0].genotype_indicators.len();
        let count = weather_column_count.max(indicator_count.min(MAX_CURVED_GENOTYPES));
        let adjustments = Mat::zeros(design.samples.len(), count + 1);
        let mut effects = build_effects(design, data_step);
        effects.extend(further_effects);
        Self::from_effects(design, data_step, &adjustments, effects)
    }

    /// `adjustments`, and the components of `effects`, are columns over the samples.
    pub(super) fn from_effects(
        design: &Design,
        data_step: usize,
        adjustments: &Mat<f64>,
        effects: Vec<(RandomEffect, Mat<f64>)>,
    ) -> Self {
        let sample_count = design.samples.len();
        let extend = |end: &mut usize, group: &[Sample]| {
            Some(std::mem::replace(end, *end + group.len())..*end)
        };
        let groups = design.samples.chunk_by(|a, b| a.time_point == b.time_point);
        let time_point_ranges: Vec<_> = groups.scan(0, extend).collect();
        let time_points: Vec<_> =
            time_point_ranges.iter().map(|range| design.samples[range.start].time_point).collect();
        let is_constant_within_time_points = |columns: &Mat<f64>| {
            let is_constant = |range: &Range<usize>| {
                range.clone().all(|i| (columns.row(i) - columns.row(range.start)).norm_max() < 1e-9)
            };
            time_point_ranges.iter().all(is_constant)
        };

        let mut effects: Vec<_> = (effects.into_iter())
            .map(|(effect, columns)| (is_constant_within_time_points(&columns), effect, columns))
            .collect();
        effects.sort_by_key(|&(is_constant, ..)| is_constant);
        let outcome_row = design.column_terms.len();
        let adjustment_rows = outcome_row + 1..outcome_row + 1 + adjustments.ncols();
        let mut rows = Mat::zeros(adjustment_rows.end, sample_count);
        rows.get_mut(adjustment_rows.clone(), ..).copy_from(adjustments.transpose());
        for (row, values) in design.covariates().into_iter().enumerate() {
            rows.row_mut(row).copy_from(faer::RowRef::from_slice(values));
        }
        let mut varying_row_count = rows.nrows();
        for (is_constant, effect, columns) in &mut effects {
            effect.rows = rows.nrows()..rows.nrows() + columns.ncols();
            rows.resize_with(effect.rows.end, sample_count, |row, i| {
                columns[(i, row - effect.rows.start)]
            });
            varying_row_count += if *is_constant { 0 } else { columns.ncols() };
        }
        let rows = BlockMatrix::from_fn(rows.nrows(), sample_count, |row, i| rows[(row, i)]);
        Self {
            f32_rows: rows.clone().into_f32(),
            rows,
            outcome_row,
            adjustment_rows,
            varying_row_count,
            sample_weights: vec![1.0; sample_count],
            priors: vec![DEFAULT_PRIOR; COMPONENT_COUNT + effects.len()],
            effects: effects.into_iter().map(|(_, effect, _)| effect).collect(),
            process: TimeProcess::new(
                &time_points,
                &list_site_ends(design, &time_point_ranges),
                data_step,
            ),
            time_point_ranges,
            time_points,
            shape_coefficient_count: ShapeDesign::new(&design.samples).coefficient_count(),
        }
    }

    /// The value at each sample of a function with `values` at the time points.
    pub fn expand_time_points(&self, values: impl Iterator<Item = f32>) -> Vec<f64> {
        let repeat = |(value, range): (f32, &Range<usize>)| {
            std::iter::repeat_n(f64::from(value), range.len())
        };
        values.zip(&self.time_point_ranges).flat_map(repeat).collect()
    }

    /// The degrees of freedom that the user's covariates take, since they are practically fixed.
    pub fn count_covariate_components(&self) -> usize {
        let covariates = self.effects.iter().find(|effect| effect.shape == Some(Shape::Covariate));
        covariates.map_or(0, |effect| effect.rows.len())
    }

    /// The coefficients of the shapes in a model's order, from one for each row.
    pub fn to_shape_coefficients(&self, row_coefficients: &Col<f64>) -> Vec<f64> {
        let mut coefficients = Col::zeros(self.shape_coefficient_count);
        for effect in self.effects.iter().filter(|effect| effect.shape.is_some()) {
            coefficients += &effect.loadings * row_coefficients.get(effect.rows.clone());
        }
        coefficients.iter().copied().collect()
    }
}

/// For each time point, whether no later one has a site of it or of an earlier one.
fn list_site_ends(design: &Design, time_point_ranges: &[Range<usize>]) -> Vec<bool> {
    let sites = &design.site_groups.group_indices;
    let mut ends = vec![0; design.site_groups.group_count];
    sites.iter().enumerate().for_each(|(sample, &site)| ends[site] = sample + 1);
    let advance = |last_end: &mut usize, range: &Range<usize>| {
        *last_end = sites[range.clone()].iter().map(|&site| ends[site]).fold(*last_end, usize::max);
        Some(*last_end == range.end)
    };
    time_point_ranges.iter().scan(0, advance).collect()
}

/// Each sample's date in days. Without a calendar, it is the position on the weather's axis.
pub(super) fn list_dates(design: &Design, data_step: usize) -> Vec<f64> {
    let dates: Option<Vec<_>> = design.samples.iter().map(|sample| sample.date).collect();
    let to_days = |sample: &Sample| {
        sample.time_point.weather_index as f64 * data_step as f64 / MINUTES_PER_DAY as f64
    };
    dates.unwrap_or_else(|| design.samples.iter().map(to_days).collect())
}

/// The estimable random effects, each with its components as columns over the samples.
pub(super) fn build_effects(design: &Design, data_step: usize) -> Vec<(RandomEffect, Mat<f64>)> {
    // Without a calendar the weather's axis serves for the season, but only in these samples.
    let has_dates = design.samples.iter().all(|sample| sample.date.is_some());
    let dates = list_dates(design, data_step);
    let add_date = |(sample, &date): (&Sample, _)| Sample { date: Some(date), ..sample.clone() };
    let samples: Vec<_> = design.samples.iter().zip(&dates).map(add_date).collect();
    let has_season = dates.iter().any(|date| (date - dates[0]).abs() >= SETTINGS.min_season_days);

    let basis = build_orthonormal_basis(&design.covariates());
    let mut effects = Vec::new();
    for &shape in Shape::ALL {
        let [(first, _), (second, _)] = shape.spec().bases;
        let is_seasonal = matches!(second, ShapeBasis::Annual(_));
        // A product with a basis that never varies would only duplicate another shape.
        if (is_seasonal && !has_season) || !first.varies(&samples) || !second.varies(&samples) {
            continue;
        }
        let is_offset = matches!(first, ShapeBasis::Site | ShapeBasis::Covariate);
        let cutoff = match [first, second].contains(&ShapeBasis::Constant) {
            _ if is_offset => SETTINGS.min_offset_component,
            true => SETTINGS.min_curve_component,
            false => SETTINGS.min_interaction_component,
        };
        let (indices, columns, prior) = expand_symmetrically(shape, &samples, &design.ages);
        let shape = (has_dates || !is_seasonal).then_some(shape);
        let Some((mut effect, components)) =
            reduce_effect(shape, is_offset, &columns, &prior, &basis, cutoff)
        else {
            continue;
        };
        let mut loadings =
            Mat::zeros(ShapeDesign::new(&samples).coefficient_count(), components.ncols());
        for (index, row) in indices.into_iter().zip(effect.loadings.row_iter()) {
            loadings.row_mut(index).copy_from(row);
        }
        effect.loadings = loadings;
        effects.push((effect, components));
    }

    let to_year = |date: &f64| (date / DAYS_PER_YEAR).floor() as i64;
    let years: Vec<_> = BTreeSet::from_iter(dates.iter().map(to_year)).into_iter().collect();
    let indicators =
        Mat::from_fn(dates.len(), years.len(), |i, j| f64::from(to_year(&dates[i]) == years[j]));
    let prior = Mat::identity(years.len(), years.len());
    let cutoff = SETTINGS.min_offset_component;
    effects.extend(reduce_effect(None, true, &indicators, &prior, &basis, cutoff));
    effects
}

/// Of the span of `columns`.
pub fn build_orthonormal_basis(columns: &[&[f64]]) -> Mat<f64> {
    let sample_count = columns[0].len();
    let basis = Gram::from_columns(columns, &vec![1.0; sample_count])
        .cholesky(0..columns.len())
        .orthonormalise_columns(columns);
    Mat::from_fn(sample_count, basis.len(), |i, j| basis[j][i])
}

/// As [`expand_shape`], after the index of each column among the coefficients of all shapes.
///
/// The curves of the genotypes are exchangeable deviations from their average, so that the choice of
/// the reference changes no fit. The reference's own deviation goes to the shape that all share.
fn expand_symmetrically(
    shape: Shape,
    samples: &[Sample],
    ages: &[f64],
) -> (Vec<usize>, Mat<f64>, Mat<f64>) {
    let ranges = list_shape_ranges(&samples[0]);
    let mut indices: Vec<_> = ranges[shape as usize].1.clone().collect();
    let (columns, prior) = expand_shape(shape, samples, ages);
    // The first harmonic is no shape but a fixed effect, which takes up its part.
    let (shared_shape, fixed_count) = match shape {
        Shape::GenotypeClock if !indices.is_empty() => (Shape::Clock, 2),
        Shape::GenotypeAge if !indices.is_empty() => (Shape::Age, 0),
        _ => return (indices, columns, prior),
    };
    let indicator_count = samples[0].genotype_indicators.len();
    let width = indices.len() / indicator_count;
    let shared_count = width - fixed_count;
    indices.extend(ranges[shared_shape as usize].1.clone().take(shared_count));
    let differences = Mat::from_fn(indicator_count, indicator_count + 1, |i, j| {
        f64::from(j == i + 1) - f64::from(j == 0)
    });
    let means = Row::from_fn(indicator_count, |index| {
        samples.iter().map(|s| s.genotype_indicators[index]).sum::<f64>() / samples.len() as f64
    });
    let curve_prior = prior.get(..width, ..width);
    let own_prior = differences.kron(curve_prior);
    let shared_prior = (-means * &differences).as_mat().kron(curve_prior.get(fixed_count.., ..));
    let shared_columns = expand_shape(shared_shape, samples, ages).0;
    (
        indices,
        concat![[columns, shared_columns.subcols(0, shared_count)]],
        concat![[own_prior], [shared_prior]],
    )
}

/// The shape's columns, and the matrix that maps independent standard effects to its coefficients.
fn expand_shape(shape: Shape, samples: &[Sample], ages: &[f64]) -> (Mat<f64>, Mat<f64>) {
    let [first, second] = shape.spec().bases.map(|(basis, decay)| {
        let columns = basis.evaluate(samples, ages);
        let frequencies = basis.list_frequencies(&samples[0]);
        // An age cosine has half of a cycle for each unit of its frequency.
        let offset = f64::from(basis.depends_on_age());
        let sds = Col::from_iter(frequencies.iter().map(|&k| (k as f64 + offset).powf(-decay)));
        let mut prior = Mat::from_fn(sds.nrows(), sds.nrows(), |i, j| sds[i] * f64::from(i == j));
        if let ShapeBasis::Annual(_) = basis {
            // A sample without a date gets the curve's mean over the training samples.
            for (j, column) in columns.iter().enumerate() {
                let mean = column.iter().sum::<f64>() / samples.len() as f64;
                prior[(columns.len() - 1, j)] = mean * sds[j];
            }
        }
        (columns, prior)
    });
    let width = first.0.len();
    let columns = Mat::from_fn(samples.len(), width * second.0.len(), |i, j| {
        first.0[j % width][i] * second.0[j / width][i]
    });
    (columns, second.1.kron(&first.1))
}

/// The principal components of an effect beyond the orthonormal `basis` of the design columns.
pub(super) fn reduce_effect(
    shape: Option<Shape>,
    is_offset: bool,
    columns: &Mat<f64>,
    prior: &Mat<f64>,
    basis: &Mat<f64>,
    cutoff: f64,
) -> Option<(RandomEffect, Mat<f64>)> {
    let scaled = columns * prior;
    let residuals = &scaled - basis * (basis.transpose() * &scaled);
    let total = residuals.squared_norm_l2();
    let variance = total / columns.nrows() as f64;
    if variance < SETTINGS.min_shape_variance {
        return None;
    }
    let svd = residuals.thin_svd().ok()?;
    let strengths = svd.S().column_vector().iter().map(|value| value * value / total);
    let strengths: Vec<_> = strengths.take_while(|&strength| strength > cutoff).collect();
    let rotation = svd.V().subcols(0, strengths.len()) / variance.sqrt();
    // An effect that no model carries must leave what it can to the design columns.
    let components = if shape.is_some() { scaled } else { residuals } * &rotation;
    let loadings = prior * rotation;
    Some((
        RandomEffect { shape, is_genotype_day: false, is_offset, rows: 0..0, strengths, loadings },
        components,
    ))
}
