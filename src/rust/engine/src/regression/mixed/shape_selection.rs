//! Backward elimination of the shapes, and of the time process, by restricted likelihood.

use super::data::MixedData;
use super::design::RandomEffect;
use super::factorisation::Factorisation;
use super::reml::MixedFit;
use super::variances::Variances;
use crate::model::shape::Shape;
use crate::settings::define_settings;

define_settings! {
    /// Thresholds are differences in the REML deviance.
    struct ShapeSelectionSettings {
        /// The least gain of a shape. One that a gene lacks reaches it once in 250 times.
        min_shape_gain: f64 = 7.0,
        /// The least gain of the time process. Keeping it in vain costs only a little precision.
        min_process_gain: f64 = 2.0,
        /// A shape with fewer effective degrees of freedom cannot reach its threshold: one
        /// direction that does has 0.9.
        min_shape_df: f64 = 0.75,
        /// Up to this gain, the other variances are estimated anew without the shape, since they
        /// may take its place.
        max_substitutable_gain: f64 = 60.0,
        /// The tolerance of those estimates.
        tolerance: f64 = 1.0,
    }
}

/// The random effects that remain.
pub struct SelectedEffects {
    pub variances: Variances,
    /// The effective degrees of freedom of all effects.
    pub df: f64,
    /// The same variances, with 0 for every effect that may be dropped.
    pub variances_without_shapes: Variances,
    /// How much lower the deviance is than with those.
    pub gain: f64,
}

/// Variances, with their equations.
struct Estimate {
    factorisation: Factorisation,
    variances: Variances,
}

/// Drops each shape that does not lower the deviance enough, from the end of the table, so that
/// the age is preferred to the season where either would serve.
pub fn select_effects(data: &MixedData, start: MixedFit) -> Option<SelectedEffects> {
    let effects = &data.design.effects;
    let fit = start.optimise(data, SETTINGS.tolerance);
    let is_droppable = |&index: &usize| effects[index].shape != Some(Shape::Covariate);
    let mut indices: Vec<_> = (0..effects.len()).filter(is_droppable).collect();
    indices.sort_by_key(|&index| std::cmp::Reverse(effects[index].shape.map(|s| s as usize)));

    let mut variances = fit.next_variances.clone();
    for &index in indices.iter().filter(|&&index| fit.effect_df[index] < SETTINGS.min_shape_df) {
        variances.effects[index] = 0.0;
    }
    let mut fit = Estimate { factorisation: Factorisation::new(data, &variances)?, variances };
    for &index in &indices {
        if fit.variances.effects[index] > 0.0 {
            let mut reduced = fit.variances.clone();
            let variance = std::mem::take(&mut reduced.effects[index]);
            // The substitute may have lost all of its variance to this shape.
            if let Some(other) = find_substitute(effects, index) {
                reduced.effects[other] = reduced.effects[other].max(variance);
            }
            fit = choose_fit(data, fit, reduced, SETTINGS.min_shape_gain);
        }
    }
    let reduced = Variances { process: [0.0; _], ..fit.variances.clone() };
    fit = choose_fit(data, fit, reduced, SETTINGS.min_process_gain);
    let mut variances_without_shapes = fit.variances.clone();
    indices.iter().for_each(|&index| variances_without_shapes.effects[index] = 0.0);
    let gain = match variances_without_shapes.effects == fit.variances.effects {
        true => 0.0,
        false => fit
            .factorisation
            .reduce(data, &fit.variances, &variances_without_shapes)
            .map_or(f64::INFINITY, |other| other.deviance - fit.factorisation.deviance),
    };
    let MixedFit { variances, effect_df, .. } =
        MixedFit::from_factorisation(data, fit.factorisation, fit.variances);
    Some(SelectedEffects { variances, df: effect_df.iter().sum(), variances_without_shapes, gain })
}

/// The shape of the age that can replace the seasonal one at `index`, as it does within one sowing.
fn find_substitute(effects: &[RandomEffect], index: usize) -> Option<usize> {
    let substitute = match effects[index].shape? {
        Shape::Season => Shape::Age,
        Shape::SeasonClock => Shape::AgeClock,
        _ => return None,
    };
    effects.iter().position(|effect| effect.shape == Some(substitute))
}

/// `full`, if its deviance is lower by `min_gain` than that of the `reduced` model.
fn choose_fit(data: &MixedData, full: Estimate, reduced: Variances, min_gain: f64) -> Estimate {
    let compute_gain = |other: &Factorisation| other.deviance - full.factorisation.deviance;
    let estimate_anew = |factorisation| {
        // An effect that gained nothing leaves the other variances as they are.
        if compute_gain(&factorisation) < SETTINGS.tolerance {
            return Estimate { factorisation, variances: reduced.clone() };
        }
        let fit = MixedFit::from_factorisation(data, factorisation, reduced.clone());
        let MixedFit { factorisation, variances, .. } = fit.optimise(data, SETTINGS.tolerance);
        Estimate { factorisation, variances }
    };
    (full.factorisation.reduce(data, &full.variances, &reduced))
        .filter(|other| compute_gain(other) < SETTINGS.max_substitutable_gain)
        .map(estimate_anew)
        .filter(|other| compute_gain(&other.factorisation) < min_gain)
        .unwrap_or(full)
}

#[cfg(test)]
mod tests;
