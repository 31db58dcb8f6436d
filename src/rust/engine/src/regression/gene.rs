//! One gene's observations, standardised and in the design's order.

use super::design::Design;
use crate::numeric::order_statistics::compute_median;
use crate::numeric::vector::weighted_dot;

/// A gene's data in the input order. NaN in either slice excludes that sample.
#[derive(Clone, Copy)]
pub struct Observations<'a> {
    pub values: &'a [f64],
    /// Precision weights. `None` weights all samples equally.
    pub weights: Option<&'a [f64]>,
}

/// Why a gene cannot be fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeneError {
    NoSamples,
    Overflow,
    Singular,
}

impl std::fmt::Display for GeneError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::NoSamples => "no sample has both a value and a positive weight",
            Self::Overflow => "the weighted sum of squares overflows f64",
            Self::Singular => "the mixed-model equations are numerically singular",
        })
    }
}

impl std::error::Error for GeneError {}

#[derive(Clone)]
pub struct StandardisedGene {
    /// With a weighted mean of 0 and a weighted mean square of 1, and 0 where the weight is 0.
    pub values: Vec<f64>,
    /// With a mean of 1 over the samples of positive weight.
    pub weights: Vec<f64>,
    /// The number of samples of positive weight.
    pub sample_count: usize,
    /// The weighted mean of the input values.
    pub mean: f64,
    /// Their weighted standard deviation with the divisor n, or 1 if they are constant.
    pub scale: f64,
    /// The mean of the positive input weights.
    pub weight_scale: f64,
    pub median: f64,
    /// The number of samples that differ from the median.
    pub non_median_count: usize,
}

impl StandardisedGene {
    pub fn new(design: &Design, observations: Observations) -> Result<Self, GeneError> {
        let read_sample = |&index: &usize| {
            let value = observations.values[index];
            let weight = observations.weights.map_or(1.0, |weights| weights[index]);
            if weight > 0.0 && !value.is_nan() { (value, weight) } else { (0.0, 0.0) }
        };
        let (values, weights) = design.input_indices.iter().map(read_sample).unzip();
        Self::from_values(values, weights)
    }

    /// From `values` and `weights` that are in the design's order and contain no NaN.
    pub fn from_values(mut values: Vec<f64>, mut weights: Vec<f64>) -> Result<Self, GeneError> {
        let observed = values.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
        let mut observed: Vec<_> = observed.map(|(value, _)| *value).collect();
        let sample_count = observed.len();
        let n = sample_count as f64;
        let median = compute_median(&mut observed).ok_or(GeneError::NoSamples)?;
        let non_median_count = observed.iter().filter(|&&value| value != median).count();

        // Dividing by the maximum first makes equal weights exactly 1, and avoids overflow.
        let max_weight = weights.iter().copied().fold(0.0, f64::max);
        let relative_mean = weights.iter().map(|weight| weight / max_weight).sum::<f64>() / n;
        weights.iter_mut().for_each(|weight| *weight = *weight / max_weight / relative_mean);
        let mean = values.iter().zip(&weights).map(|(v, w)| v * w).sum::<f64>() / n;
        for (value, &weight) in values.iter_mut().zip(&weights) {
            *value = if weight > 0.0 { *value - mean } else { 0.0 };
        }
        let scale = (weighted_dot(&values, &values, &weights) / n).sqrt();
        let weight_scale = max_weight * relative_mean;
        if !(scale * scale * weight_scale * n).is_finite() {
            return Err(GeneError::Overflow);
        }
        let scale = if scale > 0.0 { scale } else { 1.0 };
        values.iter_mut().for_each(|value| *value /= scale);
        Ok(Self {
            values,
            weights,
            sample_count,
            mean,
            scale,
            weight_scale,
            median,
            non_median_count,
        })
    }

    /// Whether some samples, and at least the proportion `min_rate`, differ from the median.
    pub fn is_expressed(&self, min_rate: f64) -> bool {
        self.non_median_count > 0
            && self.non_median_count as f64 >= min_rate * self.sample_count as f64
    }

    /// The weighted standard deviation of the input values, with the divisor n - 1.
    pub fn sd(&self) -> f64 {
        self.scale * (self.sample_count as f64 / (self.sample_count - 1) as f64).sqrt()
    }

    pub fn is_weighted(&self) -> bool {
        self.weights.iter().any(|&weight| weight != 1.0)
    }

    /// The fitted and the observed values on the original scale, given standardised `residuals`.
    /// Samples of weight 0 have fitted values too.
    pub fn list_fitted_and_observed(&self, residuals: &[f64]) -> impl Iterator<Item = f64> {
        let fitted = self.values.iter().zip(residuals).map(|(value, residual)| value - residual);
        fitted.chain(self.values.iter().copied()).map(|value| self.mean + self.scale * value)
    }

    /// The weighted residual sum of squares on the original scale, of standardised `residuals`.
    pub fn compute_rss(&self, residuals: &[f64]) -> f64 {
        weighted_dot(residuals, residuals, &self.weights) * self.scale.powi(2) * self.weight_scale
    }
}

#[cfg(test)]
mod tests;
