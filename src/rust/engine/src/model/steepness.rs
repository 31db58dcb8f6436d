//! The steepness of the `tanh` in a stimulus or a gate.

/// Below this log steepness the curve is linear to `f64` precision.
const MIN_LOG_STEEPNESS: f64 = -25.0;
/// Above this log steepness the curve is a step, and its exponential still fits an `f32`.
const MAX_LOG_STEEPNESS: f64 = 60.0;

pub fn to_steepness(log_steepness: f64) -> f64 {
    log_steepness.clamp(MIN_LOG_STEEPNESS, MAX_LOG_STEEPNESS).exp()
}
