//! The stimulus: the dose-response function of one weather reading (equations 10 and 11).

use super::steepness::to_steepness;
use crate::numeric::tanh::Tanh;

/// `f(w) = max(0, tanh(a (sign w - threshold))) sqrt(a^-2 + 1)`, for a standardised reading `w`
/// and `a = exp(log_steepness)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stimulus {
    /// 1 for a response to readings above the threshold, -1 for readings below it.
    pub sign: f64,
    /// Low values give a dose-dependent response, and high values a switch.
    pub log_steepness: f64,
    /// In standard deviations of the factor, times `sign`.
    pub threshold: f64,
}

impl Stimulus {
    /// The response to the other side of the same threshold.
    pub(crate) fn with_flipped_sign(self) -> Self {
        Self { sign: -self.sign, threshold: -self.threshold, ..self }
    }

    /// Broadcasts the parameters to vectors of the same type as `simd`.
    #[inline(always)]
    pub(crate) fn vectorise<V: Tanh>(self, simd: V) -> VectorisedStimulus<V> {
        let steepness = to_steepness(self.log_steepness);
        VectorisedStimulus {
            threshold: simd.splat_like(self.sign * self.threshold),
            steepness: simd.splat_like(self.sign * steepness),
        }
    }

    /// `sqrt(a^-2 + 1)`, which callers apply once to a window's sum.
    pub(crate) fn normalising_constant(self) -> f64 {
        (to_steepness(self.log_steepness).powi(-2) + 1.0).sqrt()
    }
}

pub(crate) struct VectorisedStimulus<V> {
    threshold: V,
    steepness: V,
}

impl<V: Tanh> VectorisedStimulus<V> {
    /// The stimulus of standardised `readings`, without [`Stimulus::normalising_constant`].
    #[inline(always)]
    pub fn evaluate(&self, readings: V) -> V {
        ((readings - self.threshold) * self.steepness).positive_tanh()
    }
}
