//! The test of whether a gene responds to the weather.
//!
//! The null hypothesis is the mixed model without weather columns, with robust weights. Every
//! candidate response gets a score test in it, and their p-values are combined.
//!
//! A score test is conservative, because the null model's variances absorb part of a true response.
//! So the variances are estimated again with the best candidate, and all statistics are scaled to
//! make that candidate's a likelihood ratio.

use super::candidates::Candidates;
use super::information_model::InformationModel;
use super::score_scan::{ScoreScan, to_p_value};
use crate::model::response::ResponseParams;
use crate::model::term::Term;
use crate::numeric::order_statistics::argmax;
use crate::regression::design::WeatherColumns;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::{self, LeastSquaresProblem};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::design::MixedDesign;
use crate::regression::mixed::initial_step::InitialStep;
use crate::regression::mixed::reml::MixedFit;
use crate::regression::mixed::robust::{
    compute_robust_weights, evaluate_daily_predictors, fit_variance_function,
};
use crate::regression::mixed::variances::Variances;
use crate::search::context::SearchContext;
use crate::settings::define_settings;

define_settings! {
    struct WeatherTestSettings {
        /// Updates of the robust weights. The second finds outliers that others had masked.
        reweighting_count: usize = 2,
        /// A smaller relative change in every weight is not worth a new fit.
        weight_tolerance: f64 = 0.2,
        /// The deviance tolerance of a fit that only supplies residuals.
        coarse_tolerance: f64 = 5.0,
        /// That of the fits in the likelihood ratio.
        fine_tolerance: f64 = 0.3,
        /// The alternative's is at least this proportion of the best score statistic. A small
        /// relative error in a large statistic changes no decision.
        relative_tolerance: f64 = 0.03,
        /// Above this p-value of the score tests, the likelihood ratio would change little.
        max_refitted_p_value: f64 = 0.5,
        /// With fewer residual degrees of freedom, re-estimated variances overfit and the likelihood
        /// ratio is too liberal on simulated noise. Above them its gain over the score phases in.
        min_likelihood_ratio_df: f64 = 30.0,
    }
}

/// The state that the tests of all genes have in common.
pub struct WeatherTest {
    pub design: MixedDesign,
    pub candidates: Candidates,
    information_model: Option<InformationModel>,
    initial_step: Option<InitialStep>,
    /// The highest p-value at which a response enters a model.
    pub significance_level: f64,
}

#[derive(Clone, Debug)]
pub struct TestResult {
    /// `None` if there is no weather factor.
    pub p_value: Option<f64>,
    pub is_significant: bool,
    /// For each factor that has an estimable candidate.
    pub factors: Vec<FactorEvidence>,
    /// The robust weights and the variances, with the best candidate if it is significant.
    pub weights: Vec<f64>,
    pub variances: Variances,
    /// Further fixed effects of the fit, such as a response on which the test is conditional.
    pub given_columns: WeatherColumns,
    /// The terms that those columns modify, which no selection drops.
    pub required_terms: &'static [Term],
}

impl TestResult {
    /// The best candidate of the most probable factor.
    pub fn get_best_response(&self) -> Option<ResponseParams> {
        let best = self.factors.iter().max_by(|a, b| a.probability.total_cmp(&b.probability));
        best.map(|evidence| evidence.responses[0])
    }
}

/// A response that the null hypothesis includes. Its factor is not tested.
pub struct GivenResponse {
    pub factor: usize,
    pub columns: WeatherColumns,
}

#[derive(Clone, Debug)]
pub struct FactorEvidence {
    /// Whether the factor's own candidates pass the test.
    pub is_significant: bool,
    /// The posterior probability of this factor, given that the gene responds to one.
    pub probability: f64,
    /// The best candidate, and the best one that has a gate if it has none, or conversely.
    pub responses: Vec<ResponseParams>,
}

impl WeatherTest {
    /// `max_period` is the longest period of the grid, in minutes.
    pub fn new(context: &SearchContext, max_period: f64, significance_level: f64) -> Self {
        let design = MixedDesign::new(context.design(), context.regression.weather.data_step);
        let candidates = Candidates::new(context, &design, max_period);
        let information_model = InformationModel::new(context.design(), &design, &candidates);
        let initial_step = InitialStep::new(context.design(), &design);
        Self { design, candidates, information_model, initial_step, significance_level }
    }

    /// `None` if the gene's covariance cannot be factorised.
    pub fn test_gene(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
    ) -> Option<TestResult> {
        let (mut data, null) = self.fit_null_model(context, gene)?;
        self.test_null_model(context, gene, &mut data, &null)
    }

    /// The same from the result of [`Self::fit_null_model`], under any weather at these samples.
    pub fn test_null_model(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
        data: &mut MixedData,
        null: &MixedFit,
    ) -> Option<TestResult> {
        self.test_candidates(context, gene, data, null, None, self.significance_level)
    }

    /// The test of the other factors, given a response, at `significance_level`. It starts from the
    /// weights and the variances of a `previous` test of the gene.
    pub fn test_given_response(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
        previous: &TestResult,
        given: &GivenResponse,
        significance_level: f64,
    ) -> Option<TestResult> {
        let no_weather = WeatherColumns::default();
        let problem = LeastSquaresProblem::new(context.design(), gene, &no_weather);
        let mut data = MixedData::new(&self.design, &problem, previous.weights.clone());
        data.adjust_for_response(&given.columns);
        let null = MixedFit::estimate(&data, previous.variances.clone(), SETTINGS.fine_tolerance)?;
        self.test_candidates(context, gene, &mut data, &null, Some(given), significance_level)
    }

    fn test_candidates(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
        data: &mut MixedData,
        null: &MixedFit,
        given: Option<&GivenResponse>,
        significance_level: f64,
    ) -> Option<TestResult> {
        let mut result = TestResult {
            p_value: (context.regression.weather.factor_count() > 0).then_some(1.0),
            is_significant: false,
            factors: Vec::new(),
            weights: data.weights.clone(),
            variances: null.next_variances.clone(),
            given_columns: given.map(|given| given.columns.clone()).unwrap_or_default(),
            required_terms: &[],
        };
        let min_sample_count = least_squares::SETTINGS.min_samples_for_weather_term;
        if self.candidates.responses.is_empty() || gene.sample_count < min_sample_count {
            return Some(result);
        }

        let mut scan = ScoreScan::new(&self.candidates, self.information_model.as_ref(), null);
        if let Some(given) = given {
            scan = scan.exclude_factor(&self.candidates, given.factor)?;
        }
        let mut evidence = scan.compute_evidence(1.0);
        if to_p_value(evidence.iter().sum()) <= SETTINGS.max_refitted_p_value {
            let best = argmax(&evidence);
            let columns = self.build_candidate_column(context, best);
            let problem = LeastSquaresProblem::new(context.design(), gene, &columns);
            data.set_columns(&problem, &problem.full_model.columns);
            let tolerance =
                SETTINGS.fine_tolerance.max(SETTINGS.relative_tolerance * scan.statistics[best]);
            let alternative = MixedFit::estimate(data, null.next_variances.clone(), tolerance)?;
            let likelihood_ratio = scan.bartlett_factor
                * (null.extrapolate_deviance() - alternative.extrapolate_deviance());
            let gain = (likelihood_ratio / scan.statistics[best] - 1.0).max(0.0);
            let df_ratio = SETTINGS.min_likelihood_ratio_df / null.factorisation.residual_df;
            let scale = 1.0 + gain * (1.0 - df_ratio.powi(2)).max(0.0);
            evidence =
                scan.compute_evidence(scale / compute_variance_inflation(data, &alternative));
            // A gene's own missing values may leave the candidate without an estimable column.
            if data.fixed_rows.len() == data.covariate_count {
                return Some(result);
            }
            if to_p_value(evidence.iter().sum()) <= significance_level {
                result.weights = compute_robust_weights(&problem, data, &alternative);
                result.variances = alternative.next_variances;
            }
        }
        let p_value = to_p_value(evidence.iter().sum());
        result.factors = self.summarise_factors(&scan, &evidence);
        let given_factor = given.map(|given| given.factor);
        result.factors.retain(|evidence| Some(evidence.responses[0].factor) != given_factor);
        Some(TestResult {
            p_value: Some(p_value),
            is_significant: p_value <= significance_level,
            ..result
        })
    }

    /// Alternates between REML and the robust weights.
    pub fn fit_null_model(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
    ) -> Option<(MixedData<'_>, MixedFit)> {
        let no_weather = WeatherColumns::default();
        let problem = &LeastSquaresProblem::new(context.design(), gene, &no_weather);
        let start =
            self.initial_step.as_ref().and_then(|step| step.start_gene(&self.design, problem));
        let (mut data, mut variances) = start.unwrap_or_else(|| {
            let data = MixedData::new(&self.design, problem, gene.weights.clone());
            (data, Variances::new(&self.design))
        });
        for _ in 0..SETTINGS.reweighting_count {
            let fit = MixedFit::estimate(&data, variances, SETTINGS.coarse_tolerance)?;
            let weights = compute_robust_weights(problem, &data, &fit);
            variances = fit.next_variances.clone();
            let is_close =
                |(new, old): (&f64, &f64)| (new - old).abs() <= SETTINGS.weight_tolerance * old;
            if weights.iter().zip(&data.weights).all(is_close) {
                let fit = fit.optimise(&data, SETTINGS.fine_tolerance);
                return Some((data, fit));
            }
            data = MixedData::new(&self.design, problem, weights);
        }
        let fit = MixedFit::estimate(&data, variances, SETTINGS.fine_tolerance)?;
        Some((data, fit))
    }

    fn build_candidate_column(&self, context: &SearchContext, index: usize) -> WeatherColumns {
        let time_values = self.candidates.values.row(index);
        let values: Vec<_> = (time_values.zip(&self.design.time_point_ranges))
            .flat_map(|(value, range)| range.clone().map(move |_| f64::from(value)))
            .collect();
        context.design().build_weather_columns(&values, 1)
    }

    fn summarise_factors(&self, scan: &ScoreScan, evidence: &[f64]) -> Vec<FactorEvidence> {
        let responses = &self.candidates.responses;
        let total: f64 = evidence.iter().sum();
        let mut end = 0;
        let summarise = |responses: &[ResponseParams]| {
            let range = end..end + responses.len();
            end = range.end;
            let evidence = &evidence[range.clone()];
            let (factor_evidence, weight) =
                (evidence.iter().sum::<f64>(), scan.weights[range].iter().sum::<f64>());
            // The best candidate with a gate, and the best one without.
            let mut best = [None; 2];
            for (&value, response) in evidence.iter().zip(responses) {
                let slot = &mut best[usize::from(response.gate.is_open())];
                if slot.is_none_or(|(highest, _)| value >= highest) {
                    *slot = Some((value, response));
                }
            }
            let mut best: Vec<_> = best.into_iter().flatten().collect();
            best.sort_by(|a, b| b.0.total_cmp(&a.0));
            FactorEvidence {
                is_significant: to_p_value(factor_evidence / weight) <= self.significance_level,
                probability: factor_evidence / total,
                responses: best.into_iter().map(|(_, &response)| response).collect(),
            }
        };
        responses.chunk_by(|a, b| a.factor == b.factor).map(summarise).collect()
    }
}

/// The factor by which the variance of the last fixed effect exceeds the model's, if it relies on
/// the times of day at which the time process is strongest: a smoothed sandwich estimate.
fn compute_variance_inflation(data: &MixedData, fit: &MixedFit) -> f64 {
    let outcome = fit.factorisation.outcome_index();
    let times: Vec<_> =
        (0..data.precisions().len()).filter(|&t| data.precisions()[t] > 0.0).collect();
    let get_square = |row, time| f64::from(fit.innovations[(row, time)]).powi(2);
    let totals = fit.innovations.sum_column_squares();
    let standardise_square = |&time: &usize| {
        let leverage = f64::from(totals[time]) - get_square(outcome, time);
        get_square(outcome, time) / (1.0 - leverage).max(f32::EPSILON.into())
    };
    let squares: Vec<_> = times.iter().map(standardise_square).collect();
    let predictors: Vec<_> =
        times.iter().map(|&t| evaluate_daily_predictors(data.design.time_points[t])).collect();
    let variances = fit_variance_function(&predictors, &squares);
    let weight_excess =
        |(&time, variance): (&usize, f64)| get_square(outcome - 1, time) * (variance - 1.0);
    1.0 + times.iter().zip(variances).map(weight_excess).sum::<f64>().max(0.0)
}

#[cfg(test)]
mod tests;
