//! Weights that allow for unequal error variances and for outliers.

use super::data::MixedData;
use super::reml::{self, MixedFit};
use super::variance_function::{
    self, compute_shrinkage, compute_winsorised_mean, divide_elements, fit_group_variances,
    fit_variance_function,
};
use super::variances::Variances;
use crate::model::term::evaluate_harmonic;
use crate::numeric::vector::multiply_elements;
use crate::regression::design::{Design, Groups};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::settings::define_settings;

define_settings! {
    struct RobustSettings {
        /// Updates of the weights. The second finds outliers that others had masked.
        reweighting_count: usize = 2,
        /// A smaller relative change in every weight is not worth a new fit.
        weight_tolerance: f64 = 0.2,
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
        let values = data.combine_rows(&fit.compute_residual_coefficients(data.design));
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

/// Alternates between REML, from `variances`, and the robust weights. `data` has the columns of
/// `problem`. `None` if the covariance cannot be factorised.
pub fn estimate_robustly<'a>(
    problem: &LeastSquaresProblem,
    mut data: MixedData<'a>,
    mut variances: Variances,
) -> Option<(MixedData<'a>, MixedFit)> {
    let reml::RemlSettings { coarse_tolerance, fine_tolerance, .. } = reml::SETTINGS;
    for _ in 0..SETTINGS.reweighting_count {
        let fit = MixedFit::estimate(&data, variances, coarse_tolerance)?;
        let weights = compute_robust_weights(problem, &data, &fit);
        let is_close =
            |(new, old): (&f64, &f64)| (new - old).abs() <= SETTINGS.weight_tolerance * old;
        let process_sds = estimate_process_sds(problem.design, &data, &fit);
        if !weights.iter().zip(&data.weights).all(is_close) {
            data = MixedData::new(data.design, problem, weights);
        } else if process_sds == data.process_sds {
            let fit = fit.optimise(&data, fine_tolerance);
            return Some((data, fit));
        }
        (variances, data.process_sds) = (fit.next_variances, process_sds);
    }
    let fit = MixedFit::estimate(&data, variances, fine_tolerance)?;
    Some((data, fit))
}

/// The next value of [`MixedData::process_sds`]: a function of the site, the time of day and the date,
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
        data.process_sds[time].powi(2) * square / (1.0 - leverage).max(f32::EPSILON.into())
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
    let LeastSquaresProblem { design, gene, .. } = problem;
    let Residuals { residuals, errors, leverages } = Residuals::new(data, fit);
    let mut weights = multiply_elements(&gene.weights, &data.design.sample_weights);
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

/// How far the plain mean of `residuals` is above their weighted mean, beyond chance.
///
/// Weights are informative when samples of low weight are also biased: the log of a small count is
/// too low on average, and so are most outliers. A weighted fit then describes the best samples,
/// and overestimates a typical one. This is Hausman's contrast, shrunk by James and Stein's factor.
pub fn estimate_weighting_bias(residuals: &[f64], weights: &[f64]) -> f64 {
    let observed = || residuals.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
    let count = observed().count() as f64;
    let total_weight: f64 = weights.iter().sum();
    let error_variance = observed().map(|(r, weight)| weight * r * r).sum::<f64>() / count;
    let (mut contrast, mut variance) = (0.0, 0.0);
    for (residual, weight) in observed() {
        let coefficient = count.recip() - weight / total_weight;
        contrast += coefficient * residual;
        variance += coefficient * coefficient * error_variance / weight;
    }
    contrast * compute_shrinkage(contrast * contrast / variance, 1)
}

#[cfg(test)]
mod tests;
