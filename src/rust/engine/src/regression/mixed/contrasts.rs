//! Wald tests of linear combinations of a fit's fixed and random coefficients.
//!
//! With the contrasts `C`, the penalised Gram matrix `M` and the coefficients `b`, the estimates
//! `C'b` have the covariance `s^2 C'M^-1 C`. Each variance of the model contributes a proportion `q`
//! of it, and is estimated with the degrees of freedom `d` of its effect and of its prior. The
//! statistic is referred to an F distribution with Satterthwaite's `1 / sum(q^2 / d)`.

use faer::{ColRef, Mat, MatRef};

use super::data::MixedData;
use super::kalman::COMPONENT_COUNT;
use super::reml::MixedFit;
use crate::numeric::block_matrix::BlockMatrix;

/// The test that all contrasts are 0, on the standardised scale of the outcome.
pub struct WaldTest {
    pub estimates: Vec<f64>,
    pub covariance: Mat<f64>,
    /// The F statistic, whose numerator has one degree of freedom for each contrast.
    pub statistic: f64,
    pub denominator_df: f64,
}

impl WaldTest {
    /// `contrasts` has linearly independent columns, and a row for each row of the design of `data`.
    pub fn new(data: &MixedData, fit: &MixedFit, contrasts: MatRef<f64>) -> Self {
        let factorisation = &fit.factorisation;
        let (size, count) = (factorisation.outcome_index(), contrasts.ncols());
        let selected = Mat::from_fn(size, count, |i, j| contrasts[(factorisation.rows[i], j)]);
        let whitened = fit.inverse.get(..size, ..size) * selected;
        let outcome = factorisation.lower.get(size, ..size).transpose();
        let error_variance = factorisation.rss() / factorisation.residual_df;
        let basis = whitened.qr().compute_thin_Q();
        let explained = (basis.transpose() * outcome).squared_norm_l2();
        Self {
            estimates: (whitened.transpose() * outcome).iter().copied().collect(),
            covariance: whitened.transpose() * &whitened * error_variance,
            statistic: explained / (count as f64 * error_variance),
            denominator_df: compute_denominator_df(data, fit, &basis),
        }
    }
}

/// Satterthwaite's degrees of freedom. `basis` is an orthonormal basis of the contrasts, in the
/// coordinates of the orthonormalised rows of `fit`.
fn compute_denominator_df(data: &MixedData, fit: &MixedFit, basis: &Mat<f64>) -> f64 {
    let MixedFit { factorisation, variances, .. } = fit;
    let (size, count) = basis.shape();
    let mut innovations = BlockMatrix::zeros(count, fit.innovations.ncols());
    for (index, column) in basis.col_iter().enumerate() {
        let coefficients: Vec<_> = column.iter().map(|&x| x as f32).chain([0.0]).collect();
        innovations.set_row(index, fit.innovations.combine_rows(&coefficients).into_iter());
    }
    let [_, forms] = factorisation.filter.whiten_transposed(&innovations);
    let process_parts = (0..COMPONENT_COUNT).filter(|&c| variances.process[c] > 0.0).map(|c| {
        variances.process[c] * (0..count).map(|row| f64::from(forms[(row, c)])).sum::<f64>()
    });
    let coefficients = fit.inverse.get(..size, ..size).transpose() * basis;
    let effect_parts = factorisation.list_effect_ranges().map(|(index, range)| {
        coefficients.get(range, ..).squared_norm_l2() / variances.effects[index]
    });
    let proportions: Vec<_> =
        process_parts.chain(effect_parts).map(|part| part / count as f64).collect();

    let fixed_count = size - factorisation.random_row_count();
    let random_df: f64 = fit.scores.iter().map(|score| score.df).sum();
    let error_df = ((data.sample_count - fixed_count) as f64 - random_df).max(1.0);
    let error_proportion = 1.0 - ColRef::from_slice(&proportions).sum();
    let terms = proportions.iter().zip(&fit.scores);
    let sum: f64 = terms.map(|(q, score)| q * q / (score.df + score.prior.df)).sum();
    (sum + error_proportion.powi(2) / error_df).recip().min(factorisation.residual_df)
}
