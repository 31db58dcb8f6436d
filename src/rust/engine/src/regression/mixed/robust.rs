//! Weights that allow for unequal error variances and for outliers.

use super::data::MixedData;
use super::design::MixedDesign;
use super::reml::{self, MixedFit};
use super::variance_function::{
    self, compute_winsorised_mean, divide_elements, fit_group_variances, fit_variance_function,
};
use crate::model::term::evaluate_harmonic;
use crate::numeric::vector::{multiply_elements, weighted_dot};
use crate::regression::design::{Design, Groups};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::settings::define_settings;

define_settings! {
    struct RobustSettings {
        /// The most updates of the weights. A later one finds outliers that others had masked.
        max_reweighting_count: usize = 3,
        /// The weights are final once their fit changes the errors by less than this proportion of
        /// their sum of squares: a fifth of a standard deviation.
        error_tolerance: f64 = 0.04,
    }
}

/// The residuals of a fit at each sample. They are 0 where the weight is.
pub struct Residuals {
    /// The outcome less the fixed and the random effects.
    pub residuals: Vec<f64>,
    /// The residuals less the time process.
    pub errors: Vec<f64>,
    /// The leverage of the time process on each error.
    pub leverages: Vec<f64>,
}

impl Residuals {
    pub fn new(data: &MixedData, fit: &MixedFit) -> Self {
        let values = data.combine_f32_rows(&fit.compute_residual_coefficients(data.design));
        let residual_scale = fit.factorisation.rss().sqrt();
        let [mut residuals, mut errors, mut leverages] =
            [(); _].map(|()| vec![0.0; values.nrows()]);
        for (time, range) in data.design.time_point_ranges.iter().enumerate() {
            let precision = data.precisions()[time];
            let mean = range.clone().map(|i| data.weights[i] * values[i]).sum::<f64>() / precision;
            // The part of the mean residual that the time process leaves to the errors.
            let projection = fit.projections[(fit.factorisation.outcome_index(), time)];
            let mean_error = f64::from(projection) * residual_scale / precision;
            let scale = f64::from(fit.factorisation.filter.steps[time].scale);
            let process_leverage = 1.0 - scale * scale / precision;
            for i in range.clone().filter(|&i| data.weights[i] > 0.0) {
                (residuals[i], errors[i]) = (values[i], values[i] - mean + mean_error);
                leverages[i] = process_leverage * data.weights[i] / precision;
            }
        }
        Self { residuals, errors, leverages }
    }
}

/// A gene's data under its robust weights, and their fit.
pub struct RobustFit<'a> {
    pub data: MixedData<'a>,
    pub fit: MixedFit,
    /// If it is 1, the residuals of the initial fit were accurate enough for the weights.
    pub reweighting_count: usize,
}

/// Alternates between the robust weights and REML, from a `fit` of `data` under any weights. `data`
/// has the columns of `problem`. `None` if the covariance cannot be factorised.
pub fn estimate_robustly<'a>(
    problem: &LeastSquaresProblem,
    mut data: MixedData<'a>,
    mut fit: MixedFit,
) -> Option<RobustFit<'a>> {
    let reml::RemlSettings { coarse_tolerance, fine_tolerance, .. } = reml::SETTINGS;
    let mut residuals = Residuals::new(&data, &fit);
    let mut reweighting_count = 0;
    while reweighting_count < SETTINGS.max_reweighting_count {
        reweighting_count += 1;
        let weights = weigh_residuals(problem, data.design, &residuals);
        if weights != data.weights {
            data = MixedData::new(data.design, problem, weights);
        }
        fit = MixedFit::estimate(&data, fit.next_variances, coarse_tolerance)?;
        let previous = std::mem::replace(&mut residuals, Residuals::new(&data, &fit));
        let errors = &residuals.errors;
        let changes: Vec<_> = errors.iter().zip(previous.errors).map(|(a, b)| a - b).collect();
        let [change, total] = [&changes, errors].map(|x| weighted_dot(x, x, &data.weights));
        if change <= SETTINGS.error_tolerance * total {
            break;
        }
    }
    let process_sds = estimate_process_sds(problem.design, &data, &fit);
    if process_sds != data.process_sds {
        data.process_sds = process_sds;
        fit = MixedFit::new(&data, fit.next_variances)?;
    }
    let fit = fit.optimise(&data, fine_tolerance);
    Some(RobustFit { data, fit, reweighting_count })
}

/// The value of [`MixedData::process_sds`]: a function of the site, the time of day and the date,
/// from the standardised innovations of `fit`. The weather varies most at certain times, and so does
/// noise that it could imitate.
fn estimate_process_sds(design: &Design, data: &MixedData, fit: &MixedFit) -> Vec<f64> {
    let outcome = fit.factorisation.outcome_index();
    let times: Vec<_> =
        (0..data.precisions().len()).filter(|&t| data.precisions()[t] > 0.0).collect();
    let totals = fit.innovations.sum_column_squares();
    let compute_square = |&time: &usize| {
        let square = f64::from(fit.innovations[(outcome, time)]).powi(2);
        let leverage = f64::from(totals[time]) - square;
        square / (1.0 - leverage).max(f32::EPSILON.into())
    };
    let squares: Vec<_> = times.iter().map(compute_square).collect();
    let indices: Vec<_> = times.iter().map(|&t| data.design.time_point_ranges[t].start).collect();
    let list_predictors = |&i: &usize| {
        let minute = design.samples[i].time_point.minute_of_day;
        let [[a, b], [c, d]] = [1, 2].map(|order| evaluate_harmonic(order, minute));
        let position = 12_f64.sqrt() * (i as f64 / design.samples.len() as f64 - 0.5);
        [a, b, c, d, position, position * position]
    };
    let predictors: Vec<_> = indices.iter().map(list_predictors).collect();
    let variances = fit_variances(&[&design.site_groups], &indices, &predictors, &squares);
    let mut sds = vec![1.0; totals.len()];
    times.into_iter().zip(variances).for_each(|(time, variance)| sds[time] = variance.sqrt());
    sds
}

/// The relative variance at each of some `squares`, of the samples at `indices`: that of its group in
/// each of `groupings`, times a function of its `predictors`.
fn fit_variances<const N: usize>(
    groupings: &[&Groups],
    indices: &[usize],
    predictors: &[[f64; N]],
    squares: &[f64],
) -> Vec<f64> {
    let mut variances = vec![1.0; squares.len()];
    for groups in groupings.iter().filter(|groups| groups.group_count > 1) {
        let ratios = fit_group_variances(groups, indices, &divide_elements(squares, &variances));
        variances.iter_mut().zip(indices).for_each(|(x, &i)| *x *= ratios[groups.group_indices[i]]);
    }
    let ratios = fit_variance_function(predictors, &divide_elements(squares, &variances));
    variances.iter_mut().zip(ratios).for_each(|(variance, ratio)| *variance *= ratio);
    variances
}

/// The gene's and the samples' weights, divided by the variance of each site and genotype, and by a
/// function of the time of day, the age, the fitted value and the weight itself, and lowered for
/// outliers. The residuals are those of `fit`.
pub fn compute_robust_weights(
    problem: &LeastSquaresProblem,
    data: &MixedData,
    fit: &MixedFit,
) -> Vec<f64> {
    weigh_residuals(problem, data.design, &Residuals::new(data, fit))
}

fn weigh_residuals(
    LeastSquaresProblem { design, gene, .. }: &LeastSquaresProblem,
    mixed: &MixedDesign,
    Residuals { residuals, errors, leverages }: &Residuals,
) -> Vec<f64> {
    let mut weights = multiply_elements(&gene.weights, &mixed.sample_weights);
    let indices: Vec<_> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
    let compute_square =
        |&i: &usize| weights[i] * errors[i].powi(2) / (1.0 - leverages[i]).max(f64::EPSILON);
    let squares: Vec<_> = indices.iter().map(compute_square).collect();
    let list_predictors = |&i: &usize| {
        let minute = design.samples[i].time_point.minute_of_day;
        let [[a, b], [c, d]] = [1, 2].map(|order| evaluate_harmonic(order, minute));
        [a, b, c, d, design.ages[i], gene.values[i] - residuals[i], gene.weights[i].ln()]
    };
    let predictors: Vec<_> = indices.iter().map(list_predictors).collect();
    let groupings = [&design.site_groups, &design.genotype_groups];
    let variances = fit_variances(&groupings, &indices, &predictors, &squares);
    let ratios = divide_elements(&squares, &variances);
    let cap = variance_function::SETTINGS.outlier_cutoff.powi(2) * compute_winsorised_mean(&ratios);
    for ((i, variance), ratio) in indices.into_iter().zip(variances).zip(ratios) {
        weights[i] /= variance * (ratio / cap).max(1.0);
    }
    weights
}

#[cfg(test)]
mod tests;
