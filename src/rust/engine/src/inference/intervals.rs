//! Intervals of the parameters of trained models, under each gene's mixed model.
//!
//! Those of a response are quantiles of a sample from the posterior of all its parameters, so they
//! allow for the search. The standard errors of the coefficients take the response as given.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::effect_posterior::{Draw, EffectPosterior};
use super::metropolis::ResponseSpace;
use crate::model::response::ResponseParams;
use crate::model::term::{INTERCEPT_INDEX, Term};
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::design::WeatherColumns;
use crate::regression::gene::{Observations, StandardisedGene};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::compute_robust_weights;
use crate::regression::mixed::shape_selection::select_effects;
use crate::regression::mixed::variances::Variances;
use crate::regression::modifier::Modifier;
use crate::search::context::{SearchContext, Workspace};
use crate::search::generalised::GeneralisedObjective;
use crate::settings::define_settings;

define_settings! {
    struct IntervalSettings {
        /// The deviance tolerance of the fit that supplies the residuals for the robust weights.
        coarse_tolerance: f64 = 30.0,
        /// That of the fit that supplies the variances. A lower one does not improve the coverage.
        fine_tolerance: f64 = 3.0,
        /// Each measure has its own calibration, with which the 95% intervals of simulated genes
        /// cover about 95% at the default number of iterations.
        effect_calibration: Calibration =
            Calibration { width_factor: 1.18, temperature_exponent: -0.25, added_sd: 0.0 },
        /// That of the variance explained.
        variance_calibration: Calibration =
            Calibration { width_factor: 1.14, temperature_exponent: 0.0, added_sd: 0.0 },
        /// In standard deviations of the factor.
        threshold_calibration: Calibration =
            Calibration { width_factor: 1.38, temperature_exponent: -0.35, added_sd: 0.09 },
        /// On the log scale.
        period_calibration: Calibration =
            Calibration { width_factor: 1.5, temperature_exponent: -0.85, added_sd: 0.15 },
        /// A proportion of an interval's width. An end that is closer than this to the limit of its
        /// parameter is moved there: a quantile would always exclude the limit itself.
        limit_margin: f64 = 0.1,
        /// Every gene has the same random stream, so that its result depends on its data alone.
        seed: u64 = 1,
    }
}

/// A correction of the distance from an interval's median to each of its ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calibration {
    width_factor: f64,
    /// The factor is multiplied by this power of the posterior's temperature, which rises with the
    /// strength of the response. At -0.5 it undoes the tempering of a normal posterior.
    temperature_exponent: f64,
    /// For chains that stay in one narrow peak of a rough likelihood, at a temperature of 1.
    added_sd: f64,
}

impl Calibration {
    fn apply(self, interval: [f64; 3], temperature: f64, critical_deviance: f64) -> [f64; 3] {
        let [median, lower, upper] = interval;
        let factor = self.width_factor * temperature.powf(self.temperature_exponent);
        let margin = self.added_sd * critical_deviance.sqrt() / temperature;
        [
            median,
            median + factor * (lower - median) - margin,
            median + factor * (upper - median) + margin,
        ]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct IntervalConfig {
    /// The probability that an interval contains.
    pub level: f64,
    /// The quantile at `level` of chi-squared with one degree of freedom.
    pub critical_deviance: f64,
    /// Of the Metropolis sampler, for each gene.
    pub iteration_count: usize,
    pub keeps_draws: bool,
    pub estimates_coefficients: bool,
}

/// A gene's training data, and what training chose for it.
pub struct TrainedGene<'a> {
    pub observations: Observations<'a>,
    pub response: Option<ResponseParams>,
    /// The model's response to another factor, which is adjusted for with its parameters fixed.
    pub other_response: Option<ResponseParams>,
    /// In a model's order, without the shapes. Only whether each is 0 is used.
    pub coefficients: &'a [f64],
}

#[derive(Clone, Debug, Default)]
pub struct GeneIntervals {
    /// `None` if the gene has no estimable response.
    pub response: Option<ResponseIntervals>,
    /// The generalised least-squares estimate and standard error of each coefficient in a model's
    /// order, or NaN for one that the model lacks. Empty unless requested and estimable.
    pub coefficients: Vec<[f64; 2]>,
}

/// Each interval is the median, the lower end and the upper end.
#[derive(Clone, Debug)]
pub struct ResponseIntervals {
    /// The more probable side of the threshold. The threshold's median is that of this side.
    pub sign: f64,
    pub effect: [f64; 3],
    pub variance_explained: [f64; 3],
    /// In the factor's units.
    pub threshold: [f64; 3],
    /// In minutes.
    pub period: [f64; 3],
    /// The shortest and the longest period that was considered.
    pub period_range: [f64; 2],
    /// Empty unless requested.
    pub draws: Vec<Draw>,
}

/// The intervals of each of `genes`. A gene's result is independent of the other genes, of the order
/// of the samples, and of the number of threads.
pub fn estimate_intervals(
    data: TrainingData,
    config: IntervalConfig,
    genes: &[TrainedGene],
    progress: ProgressHandle,
) -> Result<Vec<GeneIntervals>, Cancelled> {
    let context = SearchContext::new(Arc::new(RegressionContext::new(data)), 0.0);
    let design = MixedDesign::new(context.design(), context.regression.weather.data_step);
    let estimator = IntervalEstimator { context, design, config };
    let gene_progress = progress.split_evenly(genes.len());
    let estimate = |workspace: &mut Workspace, gene| {
        let intervals = estimator.estimate_gene(gene, workspace).unwrap_or_default();
        gene_progress.report_done().map(|()| intervals)
    };
    genes.par_iter().map_init(Workspace::default, estimate).collect()
}

struct IntervalEstimator {
    context: SearchContext,
    design: MixedDesign,
    config: IntervalConfig,
}

impl IntervalEstimator {
    fn estimate_gene(
        &self,
        input: &TrainedGene,
        workspace: &mut Workspace,
    ) -> Option<GeneIntervals> {
        let Self { context, design, config } = self;
        let gene = StandardisedGene::new(context.design(), input.observations).ok()?;
        let response = input.response.map(|response| context.bounds.clamp(response));
        let [columns, other_columns] = [response, input.other_response].map(|response| {
            response.map(|r| context.build_weather_columns(&r, workspace)).unwrap_or_default()
        });
        let problem = LeastSquaresProblem::new(context.design(), &gene, &columns);
        let layout = context.design().layout.columns();
        let is_in_model =
            |column: usize| input.coefficients[layout[column].coefficient_index] != 0.0;

        let mut fixed = problem.full_model.columns.clone();
        fixed.retain(|&column| problem.term(column) != Term::AgeWeather || is_in_model(column));
        let make_data = |weights| {
            let mut data = MixedData::new(design, &problem, weights);
            data.set_columns(&problem, &fixed);
            data.adjust_for_response(&other_columns);
            data
        };
        let data = make_data(gene.weights.clone());
        let fit = MixedFit::estimate(&data, Variances::new(design), SETTINGS.coarse_tolerance)?;
        let mut data = make_data(compute_robust_weights(&problem, &data, &fit));
        let fit = MixedFit::estimate(&data, fit.next_variances, SETTINGS.fine_tolerance)?;

        let mut intervals = GeneIntervals::default();
        if let Some(start) = response.filter(|_| fixed.len() > data.covariate_count) {
            let includes_age_weather = fixed.iter().any(|&c| problem.term(c) == Term::AgeWeather);
            let no_weather = WeatherColumns::default();
            let null = LeastSquaresProblem::new(context.design(), &gene, &no_weather);
            data.set_columns(&null, &fixed[..data.covariate_count]);
            let objective = GeneralisedObjective::new(
                context,
                &data,
                &fit.variances,
                includes_age_weather.then_some(Modifier::Age),
            )?;
            let error_variance = fit.factorisation.rss() / fit.factorisation.residual_df;
            let ages = &context.design().ages;
            let posterior = EffectPosterior::new(objective, design, ages, &gene, error_variance);
            intervals.response = self.estimate_response(posterior, &start, workspace);
        }
        if config.estimates_coefficients {
            fixed.retain(|&column| column == INTERCEPT_INDEX || is_in_model(column));
            data.set_columns(&problem, &fixed);
            intervals.coefficients = vec![[f64::NAN; 2]; input.coefficients.len()];
            for (&column, estimate) in
                fixed.iter().zip(estimate_coefficients(&data, fit.variances)?)
            {
                let index = layout[column].coefficient_index;
                intervals.coefficients[index] = estimate.map(|value| value * gene.scale);
            }
            intervals.coefficients[INTERCEPT_INDEX][0] += gene.mean;
        }
        Some(intervals)
    }

    fn estimate_response(
        &self,
        mut posterior: EffectPosterior,
        start: &ResponseParams,
        workspace: &mut Workspace,
    ) -> Option<ResponseIntervals> {
        let IntervalConfig { level, iteration_count, keeps_draws, critical_deviance, .. } =
            self.config;
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(SETTINGS.seed);
        let space = ResponseSpace::new(&self.context, start);
        let chains =
            space.sample(start, iteration_count, rng, |r| posterior.evaluate(r, workspace));
        let draws: Vec<_> = (chains.sample.iter())
            .map(|visit| posterior.draw_effect(visit.response, &visit.value, rng))
            .collect();
        let visits = chains.burn_in.iter().chain(&chains.sample);
        let min_deviance = visits.clone().map(|visit| visit.deviance).reduce(f64::min)?;
        // The profile likelihood keeps values that fit well in a small volume, such as the threshold
        // of a sharp switch, and modes that the chains found only in the burn-in.
        let max_deviance = min_deviance + critical_deviance;
        let likely = visits.filter(|visit| visit.deviance <= max_deviance);
        let summarise_with_profile = |get_value: fn(&ResponseParams) -> f64| {
            let interval = compute_interval(draws.iter().map(|d| get_value(&d.response)), level);
            likely.clone().map(|visit| get_value(&visit.response)).fold(interval, include_value)
        };
        let calibrate = |interval, calibration: Calibration| {
            calibration.apply(interval, posterior.temperature, critical_deviance)
        };
        let summarise = |get_value: fn(&Draw) -> f64, calibration: Calibration| {
            calibrate(compute_interval(draws.iter().map(get_value), level), calibration)
        };

        let get_sign = |draw: &Draw| draw.response.stimulus.sign;
        let get_threshold = |r: &ResponseParams| r.stimulus.sign * r.stimulus.threshold;
        let sign = 1.0_f64.copysign(draws.iter().map(get_sign).sum());
        let on_side = draws.iter().filter(|draw| get_sign(draw) == sign);
        let [median, ..] = compute_interval(on_side.map(|d| get_threshold(&d.response)), level);
        let [_, lower, upper] = summarise_with_profile(get_threshold);
        let threshold = include_value([median, lower, upper], median);
        let threshold = calibrate(threshold, SETTINGS.threshold_calibration);
        let sampled_range = space.threshold_range();
        let mut threshold = extend_to_limits(threshold, sampled_range, |value| value);
        // Every threshold beyond the readings that the samples saw fits as well as their limit does.
        let whole_range = self.context.bounds.threshold_bounds(start.factor, 1.0);
        for (end, (sampled, whole)) in
            threshold[1..].iter_mut().zip(sampled_range.into_iter().zip(whole_range))
        {
            *end = if *end == sampled { whole } else { *end };
        }
        let standardiser = self.context.regression.factor_standardisers[start.factor];

        let period_range = space.period_range();
        let log_period = summarise_with_profile(|response| response.period.ln());
        let period = calibrate(log_period, SETTINGS.period_calibration)
            .map(|log_period| self.context.bounds.clamp_period(log_period.exp()));
        let variance_explained =
            summarise(|draw| draw.variance_explained, SETTINGS.variance_calibration);
        Some(ResponseIntervals {
            sign,
            effect: summarise(|draw| draw.effect, SETTINGS.effect_calibration),
            variance_explained: variance_explained.map(|value| value.clamp(0.0, 1.0)),
            threshold: threshold.map(|value| standardiser.mean + standardiser.sd * value),
            period: extend_to_limits(period, period_range, f64::ln),
            period_range,
            draws: if keeps_draws { draws } else { Vec::new() },
        })
    }
}

/// The estimate and standard error of each fixed effect of `data`, beside the shapes that it needs.
fn estimate_coefficients(data: &MixedData, variances: Variances) -> Option<Vec<[f64; 2]>> {
    let variances = select_effects(data, MixedFit::new(data, variances)?)?.variances;
    let MixedFit { factorisation, inverse, .. } =
        MixedFit::from_factorisation(data, Factorisation::new_f64(data, &variances)?, variances);
    let outcome = factorisation.outcome_index();
    let weather_column_count = data.fixed_rows.len() - data.covariate_count;
    let df = (factorisation.residual_df - weather_column_count as f64).max(1.0);
    let error_variance = factorisation.rss() / df;
    let estimate = |j| {
        let variance = error_variance * inverse.col(j).get(..outcome).squared_norm_l2();
        [-inverse[(outcome, j)] / inverse[(outcome, outcome)], variance.sqrt()]
    };
    Some((outcome - data.fixed_rows.len()..outcome).map(estimate).collect())
}

/// The median and the equal-tailed interval of one or more `values`, as order statistics.
fn compute_interval(values: impl Iterator<Item = f64>, level: f64) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    let last_index = (values.len() - 1) as f64;
    [1.0, 1.0 - level, 1.0 + level].map(|doubled_probability| {
        let index = (last_index * doubled_probability / 2.0).round() as usize;
        *values.select_nth_unstable_by(index, f64::total_cmp).1
    })
}

fn include_value([median, lower, upper]: [f64; 3], value: f64) -> [f64; 3] {
    [median, lower.min(value), upper.max(value)]
}

/// Moves each end of `interval` to its limit, if it is beyond it or close to it on the scale of
/// `transform`.
fn extend_to_limits(interval: [f64; 3], limits: [f64; 2], transform: fn(f64) -> f64) -> [f64; 3] {
    let [median, lower, upper] = interval;
    let margin = SETTINGS.limit_margin * (transform(upper) - transform(lower));
    let extend = |end: f64, limit: f64, direction: f64| {
        if direction * (transform(limit) - transform(end)) <= margin { limit } else { end }
    };
    [median, extend(lower, limits[0], -1.0), extend(upper, limits[1], 1.0)]
}

#[cfg(test)]
mod tests;
