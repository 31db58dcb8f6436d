//! Intervals of the parameters of trained models, from each gene's posterior.
//!
//! The likelihood is the mixed model's, with the columns that the trained model gives its response,
//! at the variances and robust weights that are estimated beside that response. `metropolis` samples
//! the response's parameters, and `effect_posterior` its coefficients. The intervals of the response
//! are quantiles of that sample, so they allow for the search. Those of the model's coefficients are
//! conditional on its own response, since their scale depends on it.

use std::sync::Arc;

use faer::Mat;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::effect_posterior::{Draw, EffectPosterior};
use super::metropolis::ResponseSpace;
use crate::model::response::ResponseParams;
use crate::model::term::{INTERCEPT_INDEX, Term};
use crate::numeric::order_statistics::select_evenly;
use crate::numeric::vector::multiply_elements;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::{Observations, StandardisedGene};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::noise_effects::build_noise_effects;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::robust::compute_robust_weights;
use crate::regression::mixed::shape_selection::select_effects;
use crate::regression::mixed::variances::Variances;
use crate::search::context::{SearchContext, Workspace};
use crate::settings::define_settings;

define_settings! {
    struct IntervalSettings {
        /// A proportion of an interval's width. An end that is closer than this to the limit of its
        /// parameter is moved there: a quantile would always exclude the limit itself.
        limit_margin: f64 = 0.1,
        /// Every gene has the same random stream, so that its result depends on its data alone.
        seed: u64 = 1,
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
    /// The minimum number of minutes of a day for which a gate is open, as in training.
    pub min_gate_open_minutes: f64,
    /// The number of evenly spaced draws to return for each gene.
    pub kept_draw_count: usize,
    pub estimates_coefficients: bool,
}

/// A gene's training data, and what training chose for it.
pub struct TrainedGene<'a> {
    pub observations: Observations<'a>,
    pub response: Option<ResponseParams>,
    /// The model's response to another factor, which is adjusted for with its parameters fixed.
    pub other_response: Option<ResponseParams>,
    /// Whether the coefficient of `response` differs between the genotypes.
    pub has_genotype_responses: bool,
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
    /// Their coefficients are those of `r`, of the age times `r` if the model has that term, and of
    /// each genotype's difference from the first if they differ.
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
    let regression = Arc::new(RegressionContext::new(data));
    let (samples, data_step) = (&regression.design, regression.weather.data_step);
    let no_factors = Mat::zeros(samples.ages.len(), 0);
    let noise_effects = build_noise_effects(samples, data_step, no_factors.as_ref());
    let design = MixedDesign::with_effects(samples, data_step, noise_effects);
    let context = SearchContext::new(regression, config.min_gate_open_minutes);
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
        // The search's checks of estimability do not apply: the posterior has a proper prior.
        let columns = response.map(|response| {
            let values =
                context.regression.compute_response_values(&response, &mut workspace.evaluator);
            context.design().build_weather_columns(&values, usize::MAX)
        });
        let other_columns =
            input.other_response.map(|r| context.build_weather_columns(&r, workspace));
        let [columns, other_columns] = [columns, other_columns].map(Option::unwrap_or_default);
        let problem = LeastSquaresProblem::new(context.design(), &gene, &columns);
        let layout = context.design().layout.columns();
        let is_in_model =
            |column: usize| input.coefficients[layout[column].coefficient_index] != 0.0;

        let mut fixed = problem.full_model.columns.clone();
        fixed.retain(|&column| problem.term(column) != Term::AgeWeather || is_in_model(column));
        let genotypes = match input.has_genotype_responses {
            true => list_centred_genotypes(context.design()),
            false => Vec::new(),
        };
        let mut given_columns: Vec<_> = other_columns.iter().map(<[_]>::to_vec).collect();
        let other_count = given_columns.len();
        if let Some(values) = problem.response_values() {
            given_columns.extend(genotypes.iter().map(|x| multiply_elements(x, values)));
        }
        let given_columns = WeatherColumns::new(given_columns);
        let make_data = |weights| {
            let mut data = MixedData::new(design, &problem, weights);
            data.set_columns(&problem, &fixed);
            data.adjust_for_response(&given_columns);
            data
        };
        let reml::RemlSettings { coarse_tolerance, fine_tolerance, .. } = reml::SETTINGS;
        let data = make_data(gene.weights.clone());
        let fit = MixedFit::estimate(&data, Variances::new(design), coarse_tolerance)?;
        let mut data = make_data(compute_robust_weights(&problem, &data, &fit));
        let fit = MixedFit::estimate(&data, fit.next_variances, fine_tolerance)?;

        let mut intervals = GeneIntervals::default();
        if let Some(start) = response.filter(|_| fixed.len() > data.covariate_count) {
            let ages = &context.design().ages;
            let mut modifiers = vec![vec![1.0; ages.len()]];
            if fixed.iter().any(|&column| problem.term(column) == Term::AgeWeather) {
                modifiers.push(ages.clone());
            }
            modifiers.extend(genotypes);
            data.remove_weather_columns();
            let interaction_rows = data.adjustment_rows.split_off(other_count);
            let null_fit = MixedFit::new(&data, fit.variances.clone())?;
            let error_variance = fit.factorisation.rss() / fit.factorisation.residual_df;
            let posterior =
                EffectPosterior::new(context, &gene, &data, &null_fit, &modifiers, error_variance);
            intervals.response = self.estimate_response(&posterior, &start, workspace);
            data.adjustment_rows.extend(interaction_rows);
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
        posterior: &EffectPosterior,
        start: &ResponseParams,
        workspace: &mut Workspace,
    ) -> Option<ResponseIntervals> {
        let IntervalConfig { level, iteration_count, kept_draw_count, critical_deviance, .. } =
            self.config;
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(SETTINGS.seed);
        let space = ResponseSpace::new(&self.context, start);
        let mut conditionals = Vec::new();
        let chains = space.sample(start, iteration_count, rng, |responses| {
            posterior.evaluate(responses, workspace).map(|trial| {
                let (deviance, conditional) = trial?;
                conditionals.push(conditional);
                Some((deviance, conditionals.len() - 1))
            })
        });
        let draws: Vec<_> = (chains.sample.iter())
            .map(|visit| posterior.draw_effect(visit.response, &conditionals[visit.value], rng))
            .collect();
        let visits = chains.visits.iter();
        let min_deviance = visits.clone().map(|visit| visit.deviance).reduce(f64::min)?;
        // The profile likelihood keeps values that fit well in a small volume, such as the threshold
        // of a sharp switch, and modes that the chains found only in the burn-in.
        let max_deviance = min_deviance + critical_deviance;
        let likely = visits.filter(|visit| visit.deviance <= max_deviance);
        let summarise_with_profile = |get_value: fn(&ResponseParams) -> f64| {
            let interval = compute_interval(draws.iter().map(|d| get_value(&d.response)), level);
            likely.clone().map(|visit| get_value(&visit.response)).fold(interval, include_value)
        };
        let summarise =
            |get_value: fn(&Draw) -> f64| compute_interval(draws.iter().map(get_value), level);

        let get_sign = |draw: &Draw| draw.response.stimulus.sign;
        let get_threshold = |r: &ResponseParams| r.stimulus.sign * r.stimulus.threshold;
        let sign = 1.0_f64.copysign(draws.iter().map(get_sign).sum());
        let on_side = draws.iter().filter(|draw| get_sign(draw) == sign);
        let [median, ..] = compute_interval(on_side.map(|d| get_threshold(&d.response)), level);
        let [_, lower, upper] = summarise_with_profile(get_threshold);
        let threshold = include_value([median, lower, upper], median);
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
        let period = summarise_with_profile(|response| response.period);
        Some(ResponseIntervals {
            sign,
            effect: summarise(|draw| draw.effect),
            variance_explained: summarise(|draw| draw.variance_explained),
            threshold: threshold.map(|value| standardiser.mean + standardiser.sd * value),
            period: extend_to_limits(period, period_range, f64::ln),
            period_range,
            draws: select_evenly(&draws, kept_draw_count).cloned().collect(),
        })
    }
}

/// The indicator of each genotype but the first, less its mean.
fn list_centred_genotypes(design: &Design) -> Vec<Vec<f64>> {
    let centre = |index| {
        let indicators = design.samples.iter().map(move |s| s.genotype_indicators[index]);
        let mean = indicators.clone().sum::<f64>() / design.samples.len() as f64;
        indicators.map(|indicator: f64| indicator - mean).collect()
    };
    (0..design.samples[0].genotype_indicators.len()).map(centre).collect()
}

/// The estimate and standard error of each fixed effect of `data`, beside the shapes that it needs.
fn estimate_coefficients(data: &MixedData, mut variances: Variances) -> Option<Vec<[f64; 2]>> {
    variances.exclude_noise(data.design);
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
