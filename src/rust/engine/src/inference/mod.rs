//! Significance tests, and intervals of parameters and of predictions.

pub mod candidates;
pub mod effect_posterior;
pub mod genotype_test;
pub mod group_comparison;
pub mod group_contrasts;
pub mod information_model;
pub mod intervals;
pub mod metropolis;
pub mod predictive_sd;
pub mod score_scan;
pub mod score_terms;
pub mod weather_test;
