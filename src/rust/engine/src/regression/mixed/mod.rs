//! The linear mixed model of a gene: `y = X b + shapes + time process + error`.
//!
//! `X` has the design columns. Each shape is a Gaussian random effect, and the time process is
//! noise that is correlated between time points. The errors are independent, with variances that
//! are inversely proportional to the weights. Time and memory are linear in the number of samples.

pub mod data;
pub mod design;
pub mod factorisation;
pub mod group_design;
pub mod initial_step;
pub mod kalman;
pub mod profiled;
mod refit;
pub mod reml;
pub mod robust;
pub mod scoring;
pub mod shape_selection;
pub mod split;
pub mod variances;
