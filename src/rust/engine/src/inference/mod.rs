//! Significance tests, and intervals of parameters and of predictions.

mod alternatives;
pub mod bayes_factor;
mod candidate_geometry;
mod candidate_prior;
pub mod candidates;
pub mod effect_posterior;
mod events;
pub mod group_comparison;
pub mod group_contrasts;
mod importance_sampling;
pub mod intervals;
pub mod null_distribution;
pub mod null_model;
pub mod pair_test;
pub mod pooled_noise;
pub mod predictive_sd;
mod response_space;
pub mod term_test;
pub mod test_result;
pub mod test_state;
pub mod weather_test;
