//! Intervals of the parameters of trained models, from each gene's posterior.
//!
//! The likelihood is the mixed model's, with the columns that the trained model gives its response,
//! at the variances and robust weights that are estimated beside that response. It has the noise that
//! all genes share, as in the test. `importance_sampling` samples the response's parameters under the
//! prior of `response_space`, and `effect_posterior` its coefficients. The intervals of the response
//! are quantiles of that sample, so they allow for the search. Those of the intercept and of the
//! response's coefficients are conditional on the model's own response, which defines their scale.

use std::collections::BTreeMap;
use std::sync::Arc;

use faer::Mat;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::effect_posterior::{
    ConditionalPosterior, Draw, EffectPosterior, OwnFit, ResponseValues,
};
use super::importance_sampling::PriorSample;
use super::null_model::NullModel;
use super::pooled_noise::PooledNoise;
use super::response_space::{ResponseSpace, SpaceKey};
use crate::model::response::ResponseParams;
use crate::model::term::{INTERCEPT_INDEX, Term};
use crate::numeric::order_statistics::select_evenly;
use crate::numeric::vector::multiply_elements;
use crate::progress::{Cancelled, ProgressHandle};
use crate::regression::context::{RegressionContext, TrainingData};
use crate::regression::design::{Design, WeatherColumns};
use crate::regression::gene::{Observations, StandardisedGene};
use crate::regression::least_squares::LeastSquaresProblem;
use crate::regression::mixed::contrasts::WaldTest;
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::factorisation::Factorisation;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::regression::mixed::robust::compute_robust_weights;
use crate::regression::mixed::shape_selection::select_effects;
use crate::regression::mixed::variances::Variances;
use crate::regression::modifier::Modifier;
use crate::search::context::{SearchContext, Workspace};
use crate::settings::define_settings;

define_settings! {
    struct IntervalSettings {
        /// A proportion of an interval's width. An end that is closer than this to the limit of its
        /// parameter is moved there: a quantile would always exclude the limit itself.
        limit_margin: f64 = 0.1,
        /// The draws of the coefficients, for each iteration. They add little to the sampling error.
        draws_per_iteration: f64 = 0.3,
        /// Every gene has the same random stream, so that its result depends on its data alone.
        seed: u64 = 1,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct IntervalConfig {
    /// The probability that an interval contains.
    pub level: f64,
    /// The quantile at `level` of chi-squared with two degrees of freedom. It bounds the joint
    /// likelihood region of the threshold and the period.
    pub critical_deviance: f64,
    /// The most responses that the sampler draws for a gene. It also sets the precision at which the
    /// sampler stops.
    pub iteration_count: usize,
    /// The minimum number of minutes of a day for which a gate is open, as in training.
    pub min_gate_open_minutes: f64,
    /// The number of evenly spaced draws to return for each gene. They also give the part of the
    /// coefficients' errors that is due to the response.
    pub kept_draw_count: usize,
    pub estimates_coefficients: bool,
}

/// A gene's training data, and what training chose for it.
pub struct TrainedGene<'a> {
    pub observations: Observations<'a>,
    pub response: Option<ResponseParams>,
    /// The model's response to another factor, which is adjusted for with its parameters fixed.
    pub other_response: Option<ResponseParams>,
    /// Whether the coefficient of `response` may differ between the genotypes.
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
    noise: &PooledNoise,
    config: IntervalConfig,
    genes: &[TrainedGene],
    progress: ProgressHandle,
) -> Result<Vec<GeneIntervals>, Cancelled> {
    let regression = Arc::new(RegressionContext::new(data));
    let design = NullModel::new(&regression, noise).design;
    let context = SearchContext::new(regression, config.min_gate_open_minutes);
    let modifiers = Modifier::list_varying(context.design());
    let has_comparable_genotypes = modifiers.iter().any(|&modifier| modifier != Modifier::Age);
    let prior_sample = PriorSample::new();
    let estimator =
        IntervalEstimator { context, design, config, prior_sample, has_comparable_genotypes };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, gene) in genes.iter().enumerate() {
        groups.entry(gene.response.as_ref().map(SpaceKey::new)).or_default().push(index);
    }
    let gene_progress = progress.split_evenly(genes.len());
    let mut results = vec![GeneIntervals::default(); genes.len()];
    for (key, indices) in groups {
        let prior = key.map(|key| estimator.evaluate_prior(key));
        let estimate = |workspace: &mut Workspace, index: usize| {
            let intervals = estimator.estimate_gene(&genes[index], prior.as_ref(), workspace);
            gene_progress.report_done().map(|()| (index, intervals.unwrap_or_default()))
        };
        let group = indices.into_par_iter().map_init(Workspace::default, estimate);
        for (index, intervals) in group.collect::<Result<Vec<_>, _>>()? {
            results[index] = intervals;
        }
    }
    Ok(results)
}

struct IntervalEstimator {
    context: SearchContext,
    design: MixedDesign,
    config: IntervalConfig,
    prior_sample: PriorSample,
    /// Whether there are several genotypes, and few enough for each to have its own response.
    has_comparable_genotypes: bool,
}

/// The responses of a [`PriorSample`] in one space, which are evaluated once for all of its genes.
struct EvaluatedPrior<'a> {
    space: ResponseSpace<'a>,
    responses: Vec<ResponseParams>,
    values: ResponseValues,
}

impl IntervalEstimator {
    fn evaluate_prior(&self, key: SpaceKey) -> EvaluatedPrior<'_> {
        let space = ResponseSpace::new(&self.context, key);
        let points = self.prior_sample.list_points();
        let responses: Vec<_> = points.map(|point| space.to_response(&point)).collect();
        let values = ResponseValues::new(&self.context, &responses, &mut Workspace::default());
        EvaluatedPrior { space, responses, values }
    }

    /// `prior` is that of the response of `input`, if it has one.
    fn estimate_gene(
        &self,
        input: &TrainedGene,
        prior: Option<&EvaluatedPrior>,
        workspace: &mut Workspace,
    ) -> Option<GeneIntervals> {
        let Self { context, design, config, .. } = self;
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
        let genotypes = match input.has_genotype_responses && self.has_comparable_genotypes {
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
        let data = make_data(multiply_elements(&gene.weights, &design.sample_weights));
        let fit = MixedFit::estimate(&data, Variances::new(design), coarse_tolerance)?;
        let mut data = make_data(compute_robust_weights(&problem, &data, &fit));
        let fit = MixedFit::estimate(&data, fit.next_variances, fine_tolerance)?;

        let mut intervals = GeneIntervals::default();
        if let Some((start, prior)) = response.zip(prior)
            && fixed.len() > data.covariate_count
        {
            let ages = &context.design().ages;
            let mut modifiers = vec![vec![1.0; ages.len()]];
            if fixed.iter().any(|&column| problem.term(column) == Term::AgeWeather) {
                modifiers.push(ages.clone());
            }
            modifiers.extend(genotypes);
            let response_row = fixed[data.covariate_count];
            let contrast =
                Mat::from_fn(design.rows.nrows(), 1, |row, _| f64::from(row == response_row));
            let own_fit = OwnFit {
                values: ResponseValues::new(context, &[start], workspace),
                error_variance: fit.factorisation.rss() / fit.factorisation.residual_df,
                effective_df: WaldTest::new(&data, &fit, contrast.as_ref()).denominator_df,
            };
            data.remove_weather_columns();
            let interaction_rows = data.adjustment_rows.split_off(other_count);
            let null_fit = MixedFit::new(&data, fit.variances.clone())?;
            let posterior = EffectPosterior::new(&gene, &data, &null_fit, &modifiers, &own_fit);
            intervals.response = self.estimate_response(posterior, prior, &start, workspace);
            data.adjustment_rows.extend(interaction_rows);
        }
        if config.estimates_coefficients {
            fixed.retain(|&column| column == INTERCEPT_INDEX || is_in_model(column));
            data.set_columns(&problem, &fixed);
            intervals.coefficients = vec![[f64::NAN; 2]; input.coefficients.len()];
            let draws = intervals.response.as_ref().map_or(&[][..], |response| &response.draws);
            let responses: Vec<_> = draws.iter().map(|draw| draw.response).collect();
            let sizes: Vec<_> =
                draws.iter().map(|draw| draw.coefficients[0] / gene.scale).collect();
            let values = ResponseValues::new(context, &responses, workspace);
            let estimates = estimate_coefficients(&data, fit.variances, &values, &sizes)?;
            for (&column, estimate) in fixed.iter().zip(estimates) {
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
        prior: &EvaluatedPrior,
        start: &ResponseParams,
        workspace: &mut Workspace,
    ) -> Option<ResponseIntervals> {
        let IntervalConfig { level, iteration_count, kept_draw_count, critical_deviance, .. } =
            self.config;
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(SETTINGS.seed);
        let (space, mut responses) = (&prior.space, prior.responses.clone());
        let mut deviances = posterior.evaluate(&prior.values);
        let weights = self.prior_sample.sample_posterior(
            &mut deviances,
            &space.to_point(start),
            iteration_count,
            rng,
            |points| {
                let first_index = responses.len();
                responses.extend(points.iter().map(|point| space.to_response(point)));
                let new_responses = &responses[first_index..];
                posterior.evaluate(&ResponseValues::new(&self.context, new_responses, workspace))
            },
        );
        let min_deviance = deviances.iter().copied().reduce(f64::min).filter(|x| x.is_finite())?;

        // Systematic resampling.
        let draw_count =
            (SETTINGS.draws_per_iteration * iteration_count as f64).max(kept_draw_count as f64);
        let (mut draws, mut total) = (Vec::new(), 0.0);
        let conditional = &mut ConditionalPosterior::default();
        for (index, weight) in weights.into_iter().enumerate() {
            total += weight * draw_count;
            let end = (total + 0.5) as usize;
            if end > draws.len() {
                posterior.integrate_coefficients(index, conditional);
                draws
                    .resize_with(end, || posterior.draw_effect(responses[index], conditional, rng));
            }
        }
        // The likelihood region keeps values that fit well in a small volume, such as the threshold
        // of a sharp switch.
        let max_deviance = min_deviance + critical_deviance;
        let likely = responses.iter().zip(&deviances).filter(|&(_, &x)| x <= max_deviance);
        let summarise_with_region = |get_value: fn(&ResponseParams) -> f64| {
            let interval = compute_interval(draws.iter().map(|d| get_value(&d.response)), level);
            likely.clone().map(|(response, _)| get_value(response)).fold(interval, include_value)
        };
        let summarise =
            |get_value: fn(&Draw) -> f64| compute_interval(draws.iter().map(get_value), level);

        let get_sign = |draw: &Draw| draw.response.stimulus.sign;
        let get_threshold = |r: &ResponseParams| r.stimulus.sign * r.stimulus.threshold;
        let sign = 1.0_f64.copysign(draws.iter().map(get_sign).sum());
        let on_side = draws.iter().filter(|draw| get_sign(draw) == sign);
        let [median, ..] = compute_interval(on_side.map(|d| get_threshold(&d.response)), level);
        let [_, lower, upper] = summarise_with_region(get_threshold);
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
        let period = summarise_with_region(|response| response.period);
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
///
/// The true weather term may be that of any draw: a row of `values` times its element of `sizes`.
/// A covariate would then take up a part of it, whose mean square adds to the covariate's variance.
/// The intercept and the weather columns have a meaning only for the model's own response.
fn estimate_coefficients(
    data: &MixedData,
    mut variances: Variances,
    values: &ResponseValues,
    sizes: &[f64],
) -> Option<Vec<[f64; 2]>> {
    variances.exclude_noise(data.design);
    let variances = select_effects(data, MixedFit::new(data, variances)?)?.variances;
    let MixedFit { factorisation, inverse, projections, .. } =
        MixedFit::from_factorisation(data, Factorisation::new_f64(data, &variances)?, variances);
    let outcome = factorisation.outcome_index();
    let weather_column_count = data.fixed_rows.len() - data.covariate_count;
    let df = (factorisation.residual_df - weather_column_count as f64).max(1.0);
    let error_variance = factorisation.rss() / df;
    let first_fixed = outcome - data.fixed_rows.len();
    let products = values.centred.multiply_transposed(&projections).to_matrix();
    let estimate = |j| {
        let weights = inverse.col(j).get(..outcome);
        let mut variance = error_variance * weights.squared_norm_l2();
        if (first_fixed + 1..first_fixed + data.covariate_count).contains(&j) {
            for (row, size) in products.row_iter().zip(sizes) {
                variance += (size * (row.get(..outcome) * weights)).powi(2) / sizes.len() as f64;
            }
        }
        [-inverse[(outcome, j)] / inverse[(outcome, outcome)], variance.sqrt()]
    };
    Some((first_fixed..outcome).map(estimate).collect())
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
