//! An ensemble's smooth surface: a Gaussian process on the features and the shapes.
//!
//! `prior` learns the covariance of its coefficients from many genes, and `fit` is one gene's
//! posterior mean under it. Both allow for an effect of each time point, by `whitening`. Slower
//! noise is left to cross-validation: whitening it would shrink slow effects of the weather.

pub mod basis;
pub mod fit;
pub mod prior;
pub mod whitening;
