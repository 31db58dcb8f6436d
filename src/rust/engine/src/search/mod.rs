//! The search for a gene's response parameters, in `f32`.
//!
//! The covariates are the same for every response, so they are projected out (Frisch-Waugh-Lovell).
//! What remains of `r` and `d r` spans a `WeatherBasis`, what remains of the gene is its
//! `CovariateResiduals`, and a response is scored by the partial R² of one on the other.

pub mod bounds;
pub mod collapsed_design;
pub mod constrained;
pub mod context;
pub mod covariate_residuals;
pub mod generalised;
pub mod grid;
pub mod grid_search;
pub mod local_search;
pub mod multistart;
pub mod objective;
pub mod prefix_sums;
pub mod weather_basis;
