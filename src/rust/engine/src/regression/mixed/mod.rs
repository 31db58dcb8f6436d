//! The linear mixed model of a gene, which every test, interval and default fit uses.
//!
//! ```text
//! y = X b + sum_j Z_j u_j + p + e,    Cov(y) = s^2 V,    V = sum_j v_j Z_j Z_j' + K + W^-1
//!
//! K(t, t') = a_0 [t = t'] + a_1 exp(-h / T_1) + a_2 exp(-h / T_2) + a_4 exp(-h / T_4)
//!            + a_3 exp(-h / T_3) cos(2 pi h / 1 day) + a_5 [same date],    h = |t - t'| within a site
//! ```
//!
//! * `X` has the fixed effects: the design columns, and any responses times their modifiers.
//! * `Z_j` has the columns of a random effect: a smooth term or an offset (`design`), or noise that
//!   only tests allow for, such as the latent factors of all genes (`noise_effects`).
//! * `p` is the time process, with the covariance `K` (`kalman`).
//! * `W` is diagonal: the precision weights, adapted to the gene's residuals (`robust`).
//!
//! With `P = V^-1 - V^-1 X (X'V^-1 X)^-1 X'V^-1` and `df` residual degrees of freedom, the variances
//! `v` and `a` minimise the restricted (REML) deviance plus their prior's penalty (`reml`, `prior`):
//!
//! ```text
//! df ln(y'P y) + ln|V| + ln|X'V^-1 X| - 2 ln prior(v, a)
//! ```
//!
//! The last determinant omits the columns of a tested response, so that deviances with and without
//! them give a likelihood ratio. Time and memory are linear in the number of samples.

pub mod contrasts;
pub mod data;
pub mod design;
pub mod factorisation;
pub mod group_design;
pub mod kalman;
pub mod noise_effects;
pub mod prior;
pub mod prior_estimation;
pub mod products;
pub mod profiled;
mod refit;
pub mod reml;
pub mod robust;
pub mod scoring;
pub mod shape_selection;
pub mod split;
pub mod typical_fit;
pub(super) mod variance_function;
pub mod variance_likelihood;
pub mod variances;
