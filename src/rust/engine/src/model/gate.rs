//! The gate: a gene's sensitivity to the weather at each time of day (equation 12).

use pulp::Simd;

use super::steepness::to_steepness;
use crate::numeric::simd::{F64_LANES, F64x8, arch};
use crate::numeric::tanh::Tanh;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY, round_to_minute, to_minute_of_day};

/// `tanh(a (cos(t - phase) - threshold))` for `a = exp(log_steepness)`, mapped affinely onto 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gate {
    /// The minute of the day at which the gate is 1.
    pub phase: f64,
    /// Low values give a cosine, and high values a rectangle.
    pub log_steepness: f64,
    /// A steep gate is open where the cosine of the time since `phase` exceeds this.
    pub threshold: f64,
}

impl Gate {
    /// The constant 1. With any finite threshold a gate is 0 at 12 hours from its phase.
    pub(crate) const OPEN: Self =
        Self { phase: 0.0, log_steepness: 0.0, threshold: f64::NEG_INFINITY };

    /// Whether this is no gate, which is encoded by a threshold of minus infinity.
    pub(crate) fn is_open(self) -> bool {
        self.threshold == f64::NEG_INFINITY
    }

    pub(crate) fn phase_minute(self) -> usize {
        to_minute_of_day(round_to_minute(self.phase))
    }

    /// Broadcasts the parameters to vectors of the same type as `simd`. It is accurate for a
    /// threshold from -1 to 1.
    #[inline(always)]
    pub(crate) fn vectorise<V: Tanh>(self, simd: V) -> VectorisedGate<V> {
        let steepness = to_steepness(self.log_steepness);
        let closed = (steepness * (-1.0 - self.threshold)).tanh();
        let open = (steepness * (1.0 - self.threshold)).tanh();
        let [cos, sin] = COS_SIN_TABLE[self.phase_minute()];
        VectorisedGate {
            angle_coefficients: [cos, sin, -self.threshold].map(|c| simd.splat_like(steepness * c)),
            threshold: simd.splat_like(self.threshold),
            steepness: simd.splat_like(steepness),
            scale: simd.splat_like((open - closed).recip()),
            offset: simd.splat_like(-closed / (open - closed)),
        }
    }

    /// Fills the whole vectors of `gate_values` at intervals of `step_minutes` from `first_minute`.
    #[inline(always)]
    pub(crate) fn tabulate<S: Simd>(
        self,
        simd: S,
        first_minute: i64,
        step_minutes: usize,
        gate_values: &mut [f64],
    ) {
        if self.is_open() {
            return gate_values.fill(1.0);
        }
        let cos_sin_table = &*COS_SIN_TABLE;
        let gate = self.vectorise(F64x8::splat(simd, 0.0));
        let step_minutes = step_minutes % MINUTES_PER_DAY;
        let mut minute = to_minute_of_day(first_minute - self.phase_minute() as i64);
        for chunk in gate_values.as_chunks_mut::<F64_LANES>().0 {
            let mut cosines = [0.0; F64_LANES];
            for cosine in &mut cosines {
                [*cosine, _] = cos_sin_table[minute];
                minute += step_minutes;
                minute -= if minute >= MINUTES_PER_DAY { MINUTES_PER_DAY } else { 0 };
            }
            *chunk = if self.threshold.abs() <= 1.0 {
                gate.evaluate(F64x8::new(simd, cosines)).lanes
            } else {
                cosines.map(|cosine| self.evaluate_saturated(cosine))
            };
            // Models saved by FIT 0.0.6 were fitted with this discontinuity, and depend on it.
            for (value, cosine) in chunk.iter_mut().zip(cosines) {
                *value = if cosine == self.threshold { 0.5 } else { *value };
            }
        }
    }

    /// The gate at each minute of the day.
    pub fn evaluate_by_minute(self) -> [f64; MINUTES_PER_DAY] {
        evaluate_by_minute(self)
    }

    /// The number of minutes of a day at which the gate is at least 0.5.
    pub fn count_open_minutes(self) -> usize {
        self.evaluate_by_minute().iter().filter(|&&value| value >= 0.5).count()
    }

    /// The gate for a threshold outside -1 to 1, where differences of `tanh` cancel
    /// catastrophically. They are rewritten as ratios of exponentials.
    fn evaluate_saturated(self, cosine: f64) -> f64 {
        let rate = -2.0 * to_steepness(self.log_steepness);
        let tail = |cosine: f64| 1.0 + (rate * (cosine - self.threshold).abs()).exp();
        let decay = if self.threshold > 0.0 { (rate * (1.0 - cosine)).exp() } else { 1.0 };
        decay * (rate * (cosine + 1.0)).exp_m1() / (2.0 * rate).exp_m1() * tail(1.0) / tail(cosine)
    }
}

#[pulp::with_simd(evaluate_by_minute = arch())]
#[inline(always)]
fn evaluate_by_minute_with<S: Simd>(simd: S, gate: Gate) -> [f64; MINUTES_PER_DAY] {
    let mut gate_values = [0.0; MINUTES_PER_DAY];
    gate.tabulate(simd, 0, 1, &mut gate_values);
    gate_values
}

pub(crate) struct VectorisedGate<V> {
    threshold: V,
    steepness: V,
    /// Of the cosine and the sine of the time of day, and of 1, in the argument of `tanh`.
    angle_coefficients: [V; 3],
    scale: V,
    offset: V,
}

impl<V: Tanh> VectorisedGate<V> {
    /// The gate, from 0 to 1, given the `cosines` of the time since the phase.
    #[inline(always)]
    pub fn evaluate(&self, cosines: V) -> V {
        ((cosines - self.threshold) * self.steepness).tanh().mul_add(self.scale, self.offset)
    }

    /// The gate, given the cosines and the sines of the time of day.
    #[inline(always)]
    pub fn evaluate_at_angle(&self, cosines: V, sines: V) -> V {
        let [a, b, c] = self.angle_coefficients;
        cosines.mul_add(a, sines.mul_add(b, c)).tanh().mul_add(self.scale, self.offset)
    }
}

#[cfg(test)]
mod tests;
