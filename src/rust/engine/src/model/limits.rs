//! Clamping, which keeps predictions plausible far from the training data.

use crate::settings::define_settings;

define_settings! {
    /// Each margin is the permitted extrapolation, as a proportion of the training range. A new
    /// season usually exceeds that range a little, but a linear term is not reliable far beyond it.
    struct LimitSettings {
        /// For the age.
        age_margin: f64 = 0.25,
        /// For the response `r`.
        response_margin: f64 = 0.25,
        /// For the predicted expression.
        expression_margin: f64 = 0.25,
        /// Relative to the range's endpoints. It keeps the training samples themselves, evaluated
        /// again with other rounding, from counting as extrapolated.
        extrapolation_tolerance: f64 = 1e-9,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PredictionLimits {
    /// In the original unit of the age.
    pub age: ClampRange,
    pub response: ClampRange,
    pub expression: ClampRange,
}

/// A quantity's training range, `min` to `max`, and its clamping bounds, `lower` to `upper`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClampRange {
    pub lower: f64,
    pub min: f64,
    pub max: f64,
    pub upper: f64,
}

impl PredictionLimits {
    pub const UNBOUNDED: Self = Self {
        age: ClampRange::UNBOUNDED,
        response: ClampRange::UNBOUNDED,
        expression: ClampRange::UNBOUNDED,
    };

    /// From the training values. `expression` has both the observed and the fitted values.
    pub(crate) fn from_values(
        ages: impl Iterator<Item = f64>,
        response_values: impl Iterator<Item = f64>,
        expression: impl Iterator<Item = f64>,
    ) -> Self {
        Self {
            age: ClampRange::from_values(ages, SETTINGS.age_margin),
            response: ClampRange::from_values(response_values, SETTINGS.response_margin),
            expression: ClampRange::from_expression(expression),
        }
    }

    /// From a column-major matrix with a column for each field.
    pub fn from_matrix(matrix: [[f64; 4]; 3]) -> Self {
        let [age, response, expression] = matrix.map(ClampRange::from_array);
        Self { age, response, expression }
    }

    pub fn to_matrix(&self) -> [[f64; 4]; 3] {
        [self.age, self.response, self.expression].map(ClampRange::to_array)
    }
}

impl ClampRange {
    pub const UNBOUNDED: Self = Self {
        lower: f64::NEG_INFINITY,
        min: f64::NEG_INFINITY,
        max: f64::INFINITY,
        upper: f64::INFINITY,
    };

    pub fn from_array([lower, min, max, upper]: [f64; 4]) -> Self {
        Self { lower, min, max, upper }
    }

    pub fn to_array(self) -> [f64; 4] {
        [self.lower, self.min, self.max, self.upper]
    }

    /// The range of `values`, widened on each side by the proportion `margin`. Without any value
    /// it is unbounded.
    pub(crate) fn from_values(values: impl Iterator<Item = f64>, margin: f64) -> Self {
        let extend = |[min, max]: [f64; 2], value: f64| [min.min(value), max.max(value)];
        let [min, max] = values.fold([f64::INFINITY, f64::NEG_INFINITY], extend);
        if min > max {
            return Self::UNBOUNDED;
        }
        let margin = margin * (max - min);
        Self { lower: min - margin, min, max, upper: max + margin }
    }

    pub(crate) fn from_expression(values: impl Iterator<Item = f64>) -> Self {
        Self::from_values(values, SETTINGS.expression_margin)
    }

    /// Unlike `f64::clamp`, it does not panic on invalid bounds, which a stored model may have.
    #[inline]
    pub(crate) fn clamp(self, value: f64) -> f64 {
        let value = if value < self.lower { self.lower } else { value };
        if value > self.upper { self.upper } else { value }
    }

    /// Whether `value` is outside the training range by more than rounding error.
    pub(crate) fn is_extrapolated(self, value: f64) -> bool {
        let tolerance = SETTINGS.extrapolation_tolerance * (self.min.abs() + self.max.abs());
        value < self.min - tolerance || value > self.max + tolerance
    }
}

#[cfg(test)]
mod tests;
