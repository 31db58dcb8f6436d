//! The scale of a prediction interval.

use crate::numeric::vector::weighted_dot;
use crate::regression::design::Design;
use crate::regression::gene::StandardisedGene;
use crate::settings::define_settings;

define_settings! {
    struct PredictiveSdSettings {
        /// Standard scores of the variance between days. Over this range the gene goes from having
        /// independent errors to having an effect of each day, as genes in a field do.
        day_effect_scores: [f64; 2] = [1.0, 3.0],
        /// The proportion of such a gene's variance that a new season adds. It is what the rice
        /// field of Nagano et al. (2012) shows between its two years, on average both ways.
        new_season_proportion: f64 = 0.65,
    }
}

/// The standard deviation of a new observation about its prediction, on the original scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PredictiveSd {
    /// For a sample like those in training: from the unweighted residuals.
    pub typical: f64,
    /// For a sample with a precision weight of 1.
    pub at_unit_weight: f64,
    /// The degrees of freedom of both.
    pub df: f64,
    /// The part of `typical` that the samples of a day have in common.
    pub day: f64,
    /// What a season that training did not see adds to `typical`.
    pub new_season: f64,
}

impl PredictiveSd {
    /// Akaike's final prediction error, `RSS (1 + p / n) / (n - p)`, for `p = parameter_count` and
    /// standardised `residuals`. The effects of days get that correction with the days for `n`.
    pub(crate) fn new(
        design: &Design,
        gene: &StandardisedGene,
        residuals: &[f64],
        parameter_count: f64,
    ) -> Self {
        let sample_count = gene.sample_count as f64;
        let df = (sample_count - parameter_count).max(1.0);
        let inflation = (1.0 + parameter_count / sample_count) / df;
        let is_observed: Vec<_> = gene.weights.iter().map(|&w| f64::from(w > 0.0)).collect();
        let unweighted_rss = weighted_dot(residuals, residuals, &is_observed);

        let day_weights = design.day_groups.sum_by_group(|i| gene.weights[i]);
        let day_sums = design.day_groups.sum_by_group(|i| gene.weights[i] * residuals[i]);
        let days = || day_sums.iter().zip(&day_weights).filter(|&(_, &weight)| weight > 0.0);
        let day_count = days().count() as f64;
        let between_ss: f64 = days().map(|(sum, weight)| sum * sum / weight).sum();
        let within_df = sample_count - day_count;
        let within_variance =
            (weighted_dot(residuals, residuals, &gene.weights) - between_ss) / within_df;
        let excess_ss = between_ss - (day_count - 1.0) * within_variance;
        let score =
            excess_ss / within_variance / (2.0 * day_count * sample_count / within_df).sqrt();
        let [lowest, highest] = SETTINGS.day_effect_scores;
        // It is NaN without replicates within a day, or without residuals.
        let [certainty, residual_day_variance] = match score > lowest {
            true => [((score - lowest) / (highest - lowest)).min(1.0), excess_ss / sample_count],
            false => [0.0; _],
        };
        let fitted_days = (parameter_count / 2.0).min(day_count / 3.0);
        let day_variance = certainty * residual_day_variance * (day_count + fitted_days)
            / (day_count - fitted_days);
        let variance =
            inflation * unweighted_rss + day_variance - certainty * residual_day_variance;
        let season_variance = certainty * SETTINGS.new_season_proportion * variance;
        Self {
            typical: gene.scale * variance.sqrt(),
            at_unit_weight: (inflation * gene.compute_rss(residuals)).sqrt(),
            df,
            day: gene.scale * day_variance.sqrt(),
            new_season: gene.scale * season_variance.sqrt(),
        }
    }
}

#[cfg(test)]
mod tests;
