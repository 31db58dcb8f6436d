//! The basis expansion of an ensemble's ridge regression.
//!
//! Each feature is multiplied by a typical standard deviation of its effect. Training starts from
//! those, and estimates a variance for each group of features. Stored ensembles depend on the
//! features, their order and these settings.

use std::f64::consts::SQRT_2;

use crate::settings::define_settings;
use crate::time::{COS_SIN_TABLE, MINUTES_PER_DAY};

define_settings! {
    /// Prior standard deviations are relative to that of the first harmonic in an interaction.
    struct FeatureSettings {
        /// Harmonics of the day in the clock. Six resolve sampling every two hours.
        harmonic_count: usize = 6,
        /// Harmonics that multiply the weather. They act as a gate, which is smoother.
        weather_harmonic_count: usize = 3,
        /// With more genotypes, each has too few samples to estimate its own interactions.
        max_interaction_genotypes: usize = 8,
        /// The ratio of successive harmonics' prior standard deviations, since rhythms are smooth.
        harmonic_decay: f64 = 0.65,
        /// Of the terms that a linear model has too, which need little shrinkage.
        main_effect_prior_sd: f64 = 3.0,
        /// Of an interaction with age, which is usually a small correction.
        age_interaction_prior_sd: f64 = 0.1,
        /// Of an interaction with genotype, which is usually a small correction.
        genotype_interaction_prior_sd: f64 = 0.25,
        /// Of all window means together, so that it is independent of their number.
        weather_prior_sd: f64 = 2.0,
        /// Of a product of two window means. There are many, and few matter.
        weather_interaction_prior_sd: f64 = 0.25,
    }
}

/// A group of features whose coefficients have a common prior variance. An index is a window's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeatureGroup {
    Intercept,
    Age,
    AgeSquared,
    Genotype,
    Clock,
    HigherHarmonics,
    AgeClock,
    GenotypeClock,
    Mean(usize),
    GatedMean(usize),
    AgeMean(usize),
    GenotypeMean(usize),
    MeanProduct,
}

/// The feature vector of one sample. The first feature is the constant 1.
///
/// `covariates` are standardised: the age, the genotype indicators, and `window_count` means.
pub fn expand_features(minute_of_day: usize, covariates: &[f64], window_count: usize) -> Vec<f64> {
    let mut features = Vec::new();
    visit_features(minute_of_day, covariates, window_count, |_, value| features.push(value));
    features
}

/// The group of each feature of `covariate_count` covariates, of which `window_count` are means.
pub fn list_feature_groups(covariate_count: usize, window_count: usize) -> Vec<FeatureGroup> {
    let mut groups = Vec::new();
    visit_features(0, &vec![0.0; covariate_count], window_count, |group, _| groups.push(group));
    groups
}

fn visit_features(
    minute_of_day: usize,
    covariates: &[f64],
    window_count: usize,
    mut visit: impl FnMut(FeatureGroup, f64),
) {
    use FeatureGroup::*;
    let FeatureSettings { main_effect_prior_sd, weather_prior_sd, .. } = SETTINGS;
    let (sample_covariates, window_means) = covariates.split_at(covariates.len() - window_count);
    let (&age, genotypes) = sample_covariates.split_first().expect("the age is a covariate");
    let evaluate_harmonic = |order: usize| {
        let prior_sd = SQRT_2 * SETTINGS.harmonic_decay.powi(order as i32 - 1);
        COS_SIN_TABLE[minute_of_day * order % MINUTES_PER_DAY].map(|value| prior_sd * value)
    };
    let harmonics: Vec<_> = (1..=SETTINGS.harmonic_count).flat_map(evaluate_harmonic).collect();
    let (first_harmonic, higher_harmonics) = harmonics.split_at(2);
    let scaled_age = SETTINGS.age_interaction_prior_sd * age;
    let mut scaled_genotypes = Vec::new();
    if genotypes.len() < SETTINGS.max_interaction_genotypes {
        scaled_genotypes
            .extend(genotypes.iter().map(|x| SETTINGS.genotype_interaction_prior_sd * x));
    }
    let window_prior_sd = weather_prior_sd / (window_count as f64).sqrt();
    let means: Vec<_> = window_means.iter().map(|mean| window_prior_sd * mean).collect();

    let mut visit_products = |group, multiplier: f64, values: &[f64]| {
        values.iter().for_each(|value| visit(group, multiplier * value));
    };
    visit_products(Intercept, 1.0, &[1.0]);
    visit_products(AgeSquared, age, &[age]);
    visit_products(Age, main_effect_prior_sd, &[age]);
    visit_products(Genotype, main_effect_prior_sd, genotypes);
    visit_products(Clock, main_effect_prior_sd, first_harmonic);
    visit_products(HigherHarmonics, 1.0, higher_harmonics);
    visit_products(AgeClock, scaled_age, &harmonics);
    for &genotype in &scaled_genotypes {
        visit_products(GenotypeClock, genotype, &harmonics);
    }
    for (i, &mean) in means.iter().enumerate() {
        visit_products(Mean(i), main_effect_prior_sd / weather_prior_sd, &[mean]);
        visit_products(GatedMean(i), mean, &harmonics[..2 * SETTINGS.weather_harmonic_count]);
        visit_products(AgeMean(i), mean, &[scaled_age]);
        visit_products(GenotypeMean(i), mean, &scaled_genotypes);
        visit_products(MeanProduct, SETTINGS.weather_interaction_prior_sd * mean, &means[..=i]);
    }
}

/// The number of features of `covariate_count` covariates, of which `window_count` are means.
pub fn count_features(covariate_count: usize, window_count: usize) -> usize {
    list_feature_groups(covariate_count, window_count).len()
}

#[cfg(test)]
mod tests;
