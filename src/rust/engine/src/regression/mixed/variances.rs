//! The variances of the mixed model.

use super::design::{MixedDesign, RandomEffect};
use super::kalman::{DAY_INDEX, DRIFT_INDEX, ProcessVariances};
use super::prior::VariancePrior;
use crate::numeric::vector::round_on_log_scale;
use crate::settings::define_settings;

define_settings! {
    /// Variances are relative to that of an error of weight 1.
    struct VarianceSettings {
        /// The least variance of offsets. An offset of ten standard deviations then costs no more
        /// than 1 in deviance, so a weather factor gains nothing by imitating it.
        min_offset_variance: f64 = 100.0,
        /// The range of a variance. The upper end keeps the Cholesky decomposition stable.
        bounds: [f64; 2] = [1e-7, 1e6],
        /// Estimates are rounded to this many values for each doubling.
        steps_per_doubling: f64 = 32.0,
    }
}

/// The variances relative to the error's. One of 0 excludes its effect, and stays 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Variances {
    pub process: ProcessVariances,
    /// For each of [`MixedDesign::effects`].
    pub effects: Vec<f64>,
}

impl Variances {
    pub fn new(design: &MixedDesign) -> Self {
        let (process, effects) =
            design.priors.split_first_chunk().expect("the time process has priors");
        let initialise = |(effect, prior): (_, &VariancePrior)| {
            prior.initial_variance.max(get_bounds(effect)[0])
        };
        let mut process = process.map(|prior| prior.initial_variance);
        // Without replicates, the effect of a time point cannot be told from the error.
        process[0] *= f64::from(design.time_points.len() < design.rows.ncols());
        process[DAY_INDEX] *= f64::from(design.process.has_shared_days());
        Self { process, effects: design.effects.iter().zip(effects).map(initialise).collect() }
    }

    /// Excludes the drift and the effects of `design` that are noise. A model carries none of them
    /// to new samples, so its own terms must describe what they can.
    pub fn exclude_noise(&mut self, design: &MixedDesign) {
        self.process[DRIFT_INDEX] = 0.0;
        let effects = self.effects.iter_mut().zip(&design.effects);
        effects.filter(|(_, effect)| effect.is_noise()).for_each(|(variance, _)| *variance = 0.0);
    }

    /// Multiplies each positive variance by the next of `ratios`, and rounds it on the log scale.
    pub(super) fn scale(&self, ratios: &[f64]) -> Self {
        let mut scaled = self.clone();
        for (variance, ratio) in scaled.iter_mut().filter(|variance| **variance > 0.0).zip(ratios) {
            *variance = round_on_log_scale(*variance * ratio, SETTINGS.steps_per_doubling);
        }
        scaled
    }

    /// First those of the time process, then those of the effects.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.process.iter_mut().chain(&mut self.effects)
    }
}

/// The range of the variance of `effect`.
pub(super) fn get_bounds(effect: &RandomEffect) -> [f64; 2] {
    let [lower, upper] = SETTINGS.bounds;
    [if effect.is_offset { SETTINGS.min_offset_variance } else { lower }, upper]
}
