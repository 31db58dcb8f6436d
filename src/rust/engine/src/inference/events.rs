//! Single events, which the null hypothesis allows.
//!
//! Some weather coincides with nearly any occasion, so a response counts only as far as it explains
//! more than an event does.

use std::ops::Range;

use super::bayes_factor::Evidence;
use crate::model::sample::TimePoint;
use crate::numeric::block_matrix::BlockMatrix;
use crate::numeric::order_statistics::argmax;
use crate::numeric::vector::dot;
use crate::regression::mixed::products::compute_partial_correlations;
use crate::regression::mixed::reml::MixedFit;
use crate::settings::define_settings;
use crate::time::{DAYS_PER_YEAR, MINUTES_PER_DAY};

define_settings! {
    struct EventSettings {
        /// The prior odds that a gene has an event of each kind.
        odds: f64 = 0.05,
        /// The events of each kind that are evaluated exactly: those with the largest scores.
        evaluated_count: usize = 5,
    }
}

/// The indices are those of time points.
#[derive(Clone, Debug)]
enum Event {
    /// A shift that ends within 24 hours, as after spraying.
    Transient(Range<usize>),
    /// A shift from this index on, as with a new protocol.
    Lasting(usize),
    /// A shift at these indices, a year apart, that the rest of each year undoes, as with new leaves.
    Yearly(Vec<usize>),
}

pub struct Events {
    /// The events of each kind.
    kinds: [Vec<Event>; 3],
    /// The time of each time point, in years since the first.
    years: Vec<f64>,
}

/// What the events add to a fit.
pub struct EventEvidence {
    /// The log of the posterior odds of an event.
    pub log_odds: f64,
    /// The most probable one at each time point.
    pub values: Vec<f32>,
}

impl Events {
    /// `time_points` are in time order, on weather rows that are `data_step` minutes apart.
    pub fn new(time_points: &[TimePoint], data_step: usize) -> Self {
        let rows_per_day = MINUTES_PER_DAY as f64 / data_step as f64;
        let rows =
            time_points.iter().map(|point| point.weather_index - time_points[0].weather_index);
        let years: Vec<_> = rows.map(|row| row as f64 / (rows_per_day * DAYS_PER_YEAR)).collect();
        let list_transient = |(start, first): (usize, &TimePoint)| {
            let last_row = first.weather_index + rows_per_day.ceil() as i64;
            let end = time_points.partition_point(|point| point.weather_index < last_row);
            // Denser sampling than hourly needs no finer choice of the end.
            let ends = (start + 1..=end).step_by((end - start).div_ceil(24));
            ends.map(move |end| Event::Transient(start..end))
        };
        let list_anniversaries = |first: f64| {
            let indices =
                (0..).map(|count| years.partition_point(|&t| t < first + f64::from(count)));
            Vec::from_iter(indices.take_while(|&index| index < years.len()))
        };
        // The indices change wherever one of the anniversaries passes a time point.
        let mut yearly: Vec<_> = years.iter().map(|t| list_anniversaries(t.fract())).collect();
        yearly.retain(|indices| indices.len() > 1);
        let kinds = [
            time_points.iter().enumerate().flat_map(list_transient).collect(),
            (1..time_points.len()).map(Event::Lasting).collect(),
            yearly.into_iter().map(Event::Yearly).collect(),
        ];
        Self { kinds, years }
    }

    pub fn compute_evidence(&self, fit: &MixedFit) -> EventEvidence {
        let residuals = fit.projections.row(fit.factorisation.outcome_index());
        let residuals: Vec<_> = residuals.map(f64::from).collect();
        let mut sums = vec![[0.0; 2]];
        for (residual, step) in residuals.iter().zip(&fit.factorisation.filter.steps) {
            let [score, precision] = sums[sums.len() - 1];
            sums.push([score + residual, precision + f64::from(step.scale).powi(2)]);
        }
        let sum_from = |start: usize| sums[residuals.len()][0] - sums[start][0];
        let trend_score = dot(&residuals, &self.years);
        // The information of a shift that lasts lies at its start, and is about the same for all.
        let compute_rank = |event: &Event| match event {
            Event::Transient(times) => {
                let [score, precision] = [0, 1].map(|i| sums[times.end][i] - sums[times.start][i]);
                score * score / precision.max(f64::MIN_POSITIVE)
            }
            Event::Lasting(start) => sum_from(*start).abs(),
            Event::Yearly(starts) => {
                (starts.iter().map(|&i| sum_from(i)).sum::<f64>() - trend_score).abs()
            }
        };
        let (mut selected, mut weights) = (Vec::new(), Vec::new());
        for events in self.kinds.iter().filter(|events| !events.is_empty()) {
            let mut ranked: Vec<_> =
                events.iter().map(|event| (compute_rank(event), event)).collect();
            let count = SETTINGS.evaluated_count.min(ranked.len());
            ranked.select_nth_unstable_by(count - 1, |a, b| b.0.total_cmp(&a.0));
            selected.extend(ranked[..count].iter().map(|&(_, event)| event));
            weights.resize(selected.len(), SETTINGS.odds / events.len() as f64);
        }
        let evaluate = |index: usize, time: usize| match selected[index] {
            Event::Transient(times) => f32::from(times.contains(&time)),
            Event::Lasting(start) => f32::from(time >= *start),
            Event::Yearly(starts) => {
                starts.partition_point(|&i| i <= time) as f32 - self.years[time] as f32
            }
        };
        let values = BlockMatrix::from_fn(selected.len(), residuals.len(), evaluate);
        let correlations = compute_partial_correlations(&values, fit, None);
        let evidence = Evidence::new(&correlations, &weights, fit.factorisation.residual_df);
        EventEvidence {
            log_odds: evidence.compute_log_total(),
            values: values.row(argmax(&evidence.terms)).collect(),
        }
    }
}
