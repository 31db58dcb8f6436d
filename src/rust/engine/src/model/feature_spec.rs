//! The covariates of an ensemble's ridge regression: age, genotype and moving averages of weather.

use super::features::expand_features;
use super::limits::ClampRange;
use super::response_evaluator::{EvaluatorWorkspace, ResponseEvaluator};
use super::sample::Sample;
use super::standardiser::Standardiser;
use crate::settings::define_settings;

define_settings! {
    /// How a covariate's scaling is derived from its training values.
    struct CovariateSettings {
        /// Added to the standard deviation, in the covariate's unit, so that a nearly constant
        /// covariate is not amplified.
        sd_offset: f64 = 0.02,
        /// The permitted extrapolation, as a proportion of the training range. It is smaller than a
        /// linear model's, because the features include products.
        clamp_margin: f64 = 0.1,
        /// In minutes. Users need to supply no more weather than this before a sample: where a
        /// longer window lacks readings, it takes the mean of the next shorter one.
        max_required_period: f64 = 4320.0,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FeatureSpec {
    /// For the age, each genotype indicator, and each window.
    pub covariates: Vec<CovariateScaling>,
    /// Ordered by factor, and then by period.
    pub windows: Vec<Window>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CovariateScaling {
    pub standardiser: Standardiser,
    pub range: ClampRange,
}

/// The moving average of one standardised factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub factor: usize,
    /// In minutes.
    pub period: f64,
    pub factor_standardiser: Standardiser,
}

/// The features of one sample.
pub(crate) struct FeatureRow {
    pub features: Vec<f64>,
    /// Whether any covariate is outside its training range.
    pub is_extrapolated: bool,
}

impl FeatureSpec {
    /// Derives each covariate's scaling from the training `samples`.
    pub(crate) fn from_training_samples(
        windows: Vec<Window>,
        samples: &[Sample],
        evaluator: &ResponseEvaluator,
        age_standardiser: Standardiser,
    ) -> Self {
        let columns = compute_covariates(&windows, samples, evaluator);
        let mut covariates: Vec<_> =
            columns.iter().map(|column| CovariateScaling::from_values(column)).collect();
        let age = covariates.first_mut().expect("the age is a covariate");
        age.standardiser = age_standardiser;
        Self { covariates, windows }
    }

    pub(crate) fn factor_count(&self) -> usize {
        self.windows.last().map_or(0, |window| window.factor + 1)
    }

    /// The features of each sample. Windows for which `is_active` is false are set to their mean.
    pub(crate) fn compute_rows(
        &self,
        samples: &[Sample],
        evaluator: &ResponseEvaluator,
        is_active: impl Fn(&Window) -> bool,
    ) -> Vec<FeatureRow> {
        let columns = compute_covariates(&self.windows, samples, evaluator);
        let first_window = self.covariates.len() - self.windows.len();
        let compute_row = |(i, sample): (usize, &Sample)| {
            let inputs = || self.covariates.iter().zip(columns.iter().map(|column| column[i]));
            let mut values: Vec<_> = inputs().map(|(scaling, x)| scaling.apply(x)).collect();
            for (value, window) in values[first_window..].iter_mut().zip(&self.windows) {
                *value = if is_active(window) { *value } else { 0.0 };
            }
            let minute_of_day = sample.time_point.minute_of_day;
            FeatureRow {
                features: expand_features(minute_of_day, &values, self.windows.len()),
                is_extrapolated: inputs().any(|(scaling, x)| scaling.range.is_extrapolated(x)),
            }
        };
        samples.iter().enumerate().map(compute_row).collect()
    }
}

impl CovariateScaling {
    fn from_values(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        Self {
            standardiser: Standardiser { mean, sd: variance.sqrt() + SETTINGS.sd_offset },
            range: ClampRange::from_values(values.iter().copied(), SETTINGS.clamp_margin),
        }
    }

    fn apply(&self, value: f64) -> f64 {
        self.standardiser.standardise(self.range.clamp(value))
    }
}

/// A column for each covariate, before clamping and scaling.
fn compute_covariates(
    windows: &[Window],
    samples: &[Sample],
    evaluator: &ResponseEvaluator,
) -> Vec<Vec<f64>> {
    let mut columns = vec![samples.iter().map(|sample| sample.age).collect::<Vec<_>>()];
    for index in 0..samples.first().map_or(0, |sample| sample.genotype_indicators.len()) {
        columns.push(samples.iter().map(|sample| sample.genotype_indicators[index]).collect());
    }
    let workspace = &mut EvaluatorWorkspace::default();
    for (index, &Window { factor, period, factor_standardiser }) in windows.iter().enumerate() {
        let mut means =
            evaluator.compute_window_means(factor, period, factor_standardiser, workspace);
        let has_shorter_window = windows[..index].last().is_some_and(|w| w.factor == factor);
        if period > SETTINGS.max_required_period && has_shorter_window {
            let pairs = means.iter_mut().zip(&columns[columns.len() - 1]);
            pairs.filter(|(mean, _)| mean.is_nan()).for_each(|(mean, &shorter)| *mean = shorter);
        }
        columns.push(means);
    }
    columns
}

#[cfg(test)]
mod tests;
