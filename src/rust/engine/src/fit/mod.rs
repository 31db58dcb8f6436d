//! The fit methods, which select a gene's terms and estimate their coefficients, in `f64`.
//!
//! Each method is a struct in its own module that implements `method::FitMethod`, and a variant of
//! `config::FitConfig`.

pub mod config;
pub mod ensemble;
pub mod fitted_gene;
pub mod genotype_response;
pub mod lasso;
pub mod leading_model;
pub mod least_squares;
pub mod likelihood_ratio;
pub mod linear_fit;
pub mod method;
pub mod mixed_fit;
pub mod model_average;
pub mod paper_lasso;
pub mod stacking;
pub mod stacking_weight;
pub mod tested_gene;
