//! The test of whether a gene responds to the weather.
//!
//! The statistic is one Bayes factor, in the model of `regression::mixed` with variances `v`:
//!
//! ```text
//!     max_v  L(v) prior(v) sum_c w_c B_c(v)
//! B = -------------------------------------
//!     max_v  L(v) prior(v)
//! ```
//!
//! `L` is the restricted likelihood without weather. `c` runs over the candidate responses, alone
//! and times each modifier, each with a prior probability `w` and a Bayes factor `B`. The maxima are
//! taken over two points: the estimates of `v` without weather, and with the best candidate.
//!
//! Both hypotheses allow a single event. If its posterior probability under the null is `q`, the
//! statistic is `(1 - q) B + q B'`, where `B'` is that of the model with the event as a fixed effect.
//! The p-value is the statistic's tail in the [`NullDistribution`].

use super::alternatives::Alternatives;
use super::bayes_factor::Evidence;
use super::candidates::{Candidate, Candidates};
use super::events::{EventEvidence, Events};
use super::null_distribution::NullDistribution;
use super::null_model::NullModel;
use super::test_result::{FactorEvidence, TestResult};
use crate::numeric::order_statistics::argmax;
use crate::numeric::vector::compute_log_sum;
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::regression::least_squares::{self, LeastSquaresProblem};
use crate::regression::mixed::data::MixedData;
use crate::regression::mixed::reml::{self, MixedFit};
use crate::search::context::SearchContext;
use crate::settings::define_settings;

define_settings! {
    struct WeatherTestSettings {
        /// Below this Bayes factor no candidate dominates the sum, so the estimates of the variances
        /// with the best one would not raise it.
        min_refitted_bayes_factor: f64 = 1.0,
        /// Below these odds of an event, `B'` is taken to equal `B`.
        min_event_odds: f64 = 0.25,
    }
}

/// The state that the tests of all genes have in common.
pub struct WeatherTest {
    pub alternatives: Alternatives,
    pub null_distribution: NullDistribution,
    events: Events,
}

/// The alternatives' evidence at one value of the variances.
pub struct Scan {
    /// The partial correlation of each alternative.
    correlations: Vec<f64>,
    pub evidence: Evidence,
    /// The log of `L(v) prior(v)`.
    log_likelihood: f64,
    event: EventEvidence,
}

/// A gene's statistic, with the fit and the scan that gave its numerator.
pub struct TestStatistic {
    pub log_bayes_factor: f64,
    pub scan: Scan,
    /// It has the best candidate among its columns, if that explains part of the variances.
    pub fit: MixedFit,
}

impl WeatherTest {
    pub fn new(
        context: &SearchContext,
        null_model: &NullModel,
        candidates: &[Candidate],
        null_distribution: &NullDistribution,
    ) -> Self {
        let (design, typical) = (context.design(), null_model.typical.as_ref());
        let data = typical.map(|typical| typical.build_data(design, &null_model.design));
        let typical = data.as_ref().zip(typical.map(|typical| &typical.fit));
        Self {
            alternatives: Alternatives::new(design, Candidates::new(context, candidates), typical),
            null_distribution: null_distribution.clone(),
            events: Events::new(
                &context.collapsed_design.list_distinct_time_points(),
                context.regression.weather.data_step,
            ),
        }
    }

    /// The test of a gene whose `data` has no weather column, from the `null` fit of that data.
    /// `None` if its covariance cannot be factorised.
    pub fn test_gene(
        &self,
        context: &SearchContext,
        gene: &StandardisedGene,
        data: &mut MixedData,
        null: MixedFit,
    ) -> Option<TestResult> {
        if !self.is_testable(gene) {
            return Some(TestResult {
                p_value: (context.regression.weather.factor_count() > 0).then_some(1.0),
                factors: Vec::new(),
                modifier: None,
                variances: null.next_variances,
                has_typical_residuals: false,
            });
        }
        let df = null.factorisation.residual_df;
        let TestStatistic { log_bayes_factor, scan, fit } =
            self.compute_statistic(context.design(), gene, data, null)?;
        let total: f64 = scan.evidence.terms.iter().sum();
        let summarise_factor =
            |factor| self.summarise_factor(&scan, factor, log_bayes_factor, total, df);
        Some(TestResult {
            p_value: Some(self.null_distribution.compute_p_value(log_bayes_factor)),
            factors: (0..context.regression.weather.factor_count())
                .filter_map(summarise_factor)
                .collect(),
            modifier: self.alternatives.get_modifier(argmax(&scan.evidence.terms)),
            variances: fit.next_variances,
            has_typical_residuals: false,
        })
    }

    /// Whether there is a candidate, and `gene` has the samples for a response.
    pub fn is_testable(&self, gene: &StandardisedGene) -> bool {
        !self.alternatives.weights.is_empty()
            && gene.sample_count >= least_squares::SETTINGS.min_samples_for_weather_term
    }

    /// The statistic of a testable gene, with the arguments of [`Self::test_gene`].
    pub fn compute_statistic(
        &self,
        design: &Design,
        gene: &StandardisedGene,
        data: &mut MixedData,
        null: MixedFit,
    ) -> Option<TestStatistic> {
        let (statistic, event) = self.compare_hypotheses(design, gene, data, null)?;
        if event.log_odds < SETTINGS.min_event_odds.ln() {
            return Some(statistic);
        }
        let column = data.design.expand_time_points(event.values.into_iter());
        data.add_adjustment(data.design.adjustment_rows.end - 1, &column);
        let variances = statistic.fit.next_variances.clone();
        let null = MixedFit::estimate(data, variances, reml::SETTINGS.fine_tolerance)?;
        let (given, second_event) = self.compare_hypotheses(design, gene, data, null)?;
        // A second event competes with the weather, and is not combined with it.
        let log_event_odds = event.log_odds + compute_log_sum([0.0, second_event.log_odds]);
        let logs = [statistic.log_bayes_factor, event.log_odds + given.log_bayes_factor];
        Some(TestStatistic {
            log_bayes_factor: compute_log_sum(logs) - compute_log_sum([0.0, log_event_odds]),
            ..if logs[0] > logs[1] { statistic } else { given }
        })
    }

    /// `B` of the module's formula, and the evidence for an event under the null.
    fn compare_hypotheses(
        &self,
        design: &Design,
        gene: &StandardisedGene,
        data: &mut MixedData,
        null: MixedFit,
    ) -> Option<(TestStatistic, EventEvidence)> {
        let mut points = vec![(self.scan_alternatives(data, &null), null)];
        let (scan, null) = &points[0];
        if scan.evidence.compute_log_total() >= SETTINGS.min_refitted_bayes_factor.ln() {
            let columns = self.alternatives.build_column(data, argmax(&scan.evidence.terms));
            let problem = LeastSquaresProblem::new(design, gene, &columns);
            data.set_columns(&problem, &problem.full_model.columns);
            let alternative = null.refit(data)?.optimise(data, reml::SETTINGS.fine_tolerance);
            data.remove_weather_columns();
            if alternative.variances == null.variances {
                points[0].1 = alternative;
            } else {
                points.push((self.scan_alternatives(data, &alternative.refit(data)?), alternative));
            }
        }
        let maximise = |get_log_factor: fn(&Scan) -> f64| {
            let logs = points.iter().map(|(scan, _)| scan.log_likelihood + get_log_factor(scan));
            (argmax(logs.clone()), logs.fold(f64::MIN, f64::max))
        };
        let (_, log_null) = maximise(|_| 0.0);
        let (event_index, log_event) = maximise(|scan| scan.event.log_odds);
        let (index, log_weather) = maximise(|scan| scan.evidence.compute_log_total());
        let values = points[event_index].0.event.values.clone();
        let (scan, fit) = points.swap_remove(index);
        Some((
            TestStatistic { log_bayes_factor: log_weather - log_null, scan, fit },
            EventEvidence { log_odds: log_event - log_null, values },
        ))
    }

    /// `fit` is of `data`, which has no weather column.
    fn scan_alternatives(&self, data: &MixedData, fit: &MixedFit) -> Scan {
        let correlations = self.alternatives.compute_correlations(data, fit);
        let (weights, df) = (&self.alternatives.weights, fit.factorisation.residual_df);
        let evidence = Evidence::new(&correlations, weights, df);
        let event = self.events.compute_evidence(fit);
        Scan { correlations, evidence, log_likelihood: -fit.objective / 2.0, event }
    }

    /// `total` is the sum of the terms of `scan`. `None` if `factor` has no candidate.
    fn summarise_factor(
        &self,
        scan: &Scan,
        factor: usize,
        log_bayes_factor: f64,
        total: f64,
        df: f64,
    ) -> Option<FactorEvidence> {
        let (members, weights) =
            (&self.alternatives.candidates.members, &self.alternatives.weights);
        let (mut evidence, mut weight, mut best) = (0.0, 0.0, [None; 2]);
        for (index, &term) in scan.evidence.terms.iter().enumerate() {
            let response = self.alternatives.get_response(index);
            if response.factor == factor {
                (evidence, weight) = (evidence + term, weight + weights[index]);
                let slot = &mut best[usize::from(response.gate.is_open())];
                if slot.is_none_or(|(highest, _)| term > highest) {
                    *slot = Some((term, response));
                }
            }
        }
        let mut best: Vec<_> = best.into_iter().flatten().collect();
        best.sort_by(|a, b| b.0.total_cmp(&a.0));

        let start = members.partition_point(|member| member.response.factor < factor);
        let range = start..members.partition_point(|member| member.response.factor <= factor);
        let correlations = &scan.correlations[range.clone()];
        let posterior = Evidence::new(correlations, &weights[range.clone()], df).terms;
        let signs = members[range].iter().map(|member| member.response.stimulus.sign);
        let sum: f64 =
            posterior.iter().zip(correlations).zip(signs).map(|((p, r), s)| p * r * s).sum();
        let probability = evidence / total;
        (!best.is_empty()).then(|| FactorEvidence {
            probability,
            p_value: self
                .null_distribution
                .compute_p_value(log_bayes_factor + (probability / weight).ln()),
            score: df.sqrt() * sum / posterior.iter().sum::<f64>(),
            responses: best.into_iter().map(|(_, &response)| response).collect(),
        })
    }
}

#[cfg(test)]
mod tests;
