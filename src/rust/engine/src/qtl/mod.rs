//! The genome scan: which marker's allele changes a gene's level, age trend, rhythm or response.
//!
//! Sample `i` of line `l` has the residual `r` about the gene's trained model, and a value `x[c]`
//! of each of the five columns in [`term`]:
//!
//! ```text
//! r = sum over c of x[c] (beta[c] g[l] + u[l, c]) + time point + latent factors + error
//! ```
//!
//! `g` is a marker's allele dose. The line effects `u[., c]` are random, with a covariance that
//! mixes the markers' kinship and the identity. [`line_scores`] reduces the samples to a score for
//! each line and column, and [`population`] has the likelihood of those scores. [`scan`] maximises
//! its ratio over the markers, and [`null_distribution`] makes the p-value genome-wide.

pub mod effects;
pub mod imputation;
pub mod line_scores;
pub mod null_distribution;
pub mod pipeline;
pub mod population;
pub mod scan;
pub mod shared_noise;
pub mod term;
