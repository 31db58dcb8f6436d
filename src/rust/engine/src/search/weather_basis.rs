//! Gram-Schmidt orthonormalisation of `r` and `d r` against the covariates, with checks that the
//! samples can estimate their coefficients.

use pulp::Simd;

use super::collapsed_design::{CollapsedDesign, ColumnPair};
use crate::numeric::simd::{AlignedF32x16, F32x16, SimdFloat, arch};
use crate::settings::define_settings;

define_settings! {
    /// When a weather column is estimable.
    struct EstimabilitySettings {
        /// In the unit of `r`, which is of order 1. A column that varies less, after the earlier
        /// ones are projected out, is nearly constant and would need a huge coefficient.
        min_residual_sd: f32 = 2e-3,
        /// The minimum of `1 - R²` on the earlier columns. Below it, `f32` rounding dominates.
        collinearity_tolerance: f32 = 1e-4,
        /// In samples, as the reciprocal of the sum of squared leverages. A response in fewer
        /// samples cannot be distinguished from outliers.
        min_effective_sample_size: f32 = 5.0,
        /// In a small design, that minimum falls to the sample count divided by this.
        effective_sample_size_divisor: f32 = 4.0,
        /// The leverage that the two columns may give one sample, so that none decides the fit.
        max_leverage: f32 = 0.4,
        /// In a small design, that maximum rises to this over the sample count: three times the
        /// mean leverage of two columns.
        small_design_leverage_sum: f32 = 6.0,
        /// Relaxes every threshold for the final fit, since the search's optimum may lie on one.
        final_fit_threshold_scale: f32 = 0.98,
    }
}

/// An orthonormal basis of `r` and `d r`, after the covariates are projected out.
#[derive(Clone, Copy)]
pub struct WeatherBasis<'a> {
    pub first: &'a [AlignedF32x16],
    /// Zero if only `r` is estimable.
    pub second: &'a [AlignedF32x16],
}

impl<'a> WeatherBasis<'a> {
    /// From two consecutive columns that are already orthonormal.
    pub fn from_storage(storage: &'a [AlignedF32x16]) -> Self {
        let (first, second) = storage.split_at(storage.len() / 2);
        Self { first, second }
    }

    /// Builds the basis in place, from each row's response in the first half of `storage`. `None`
    /// if `r` is not estimable.
    #[inline(always)]
    pub fn orthonormalise<S: Simd>(
        simd: S,
        design: &CollapsedDesign,
        storage: &'a mut [AlignedF32x16],
    ) -> Option<Self> {
        (orthonormalise_with(simd, design, storage, 1.0) > 0).then(|| Self::from_storage(storage))
    }

    /// For each column of `pair`, its dot products with the two columns.
    #[inline(always)]
    pub fn multiply_pair<S: Simd>(self, simd: S, pair: &ColumnPair) -> [[f32; 2]; 2] {
        multiply_pairs(simd, [self.first, self.second], pair)
    }
}

/// The number of estimable columns among `r` and `d r`, given each sample's response.
pub fn count_estimable_columns(design: &CollapsedDesign, response_values: &[f64]) -> usize {
    let mut storage = design.average_replicates(|sample| response_values[sample]);
    storage.resize(2 * design.vector_count(), AlignedF32x16::default());
    orthonormalise(design, &mut storage, SETTINGS.final_fit_threshold_scale)
}

/// The same at the thresholds of the search, from each row's response in the first half of
/// `storage`, which it overwrites.
pub fn count_estimable_columns_in_place(
    design: &CollapsedDesign,
    storage: &mut [AlignedF32x16],
) -> usize {
    orthonormalise(design, storage, 1.0)
}

/// Returns the number of estimable columns.
#[pulp::with_simd(orthonormalise = arch())]
#[inline(always)]
fn orthonormalise_with<S: Simd>(
    simd: S,
    design: &CollapsedDesign,
    storage: &mut [AlignedF32x16],
    threshold_scale: f32,
) -> usize {
    let (first, second) = storage.split_at_mut(design.vector_count());
    let zero = F32x16::splat(simd, 0.0);
    let (mut first_total_ss, mut second_total_ss) = (zero, zero);
    let multipliers = design.sqrt_counts.iter().zip(&design.ages);
    for ((first, second), (sqrt_count, age)) in first.iter_mut().zip(&mut *second).zip(multipliers)
    {
        let x = F32x16::load(simd, first) * F32x16::load(simd, sqrt_count);
        let y = x * F32x16::load(simd, age);
        (*first, *second) = (x.store(), y.store());
        first_total_ss = x.mul_add(x, first_total_ss);
        second_total_ss = y.mul_add(y, second_total_ss);
    }
    for pair in &design.covariate_basis {
        let [[xa, ya], [xb, yb]] = multiply_pairs(simd, [first, second], pair);
        let (xa, ya) = (F32x16::splat(simd, -xa), F32x16::splat(simd, -ya));
        let (xb, yb) = (F32x16::splat(simd, -xb), F32x16::splat(simd, -yb));
        for (((x, y), a), b) in first.iter_mut().zip(&mut *second).zip(&pair[0]).zip(&pair[1]) {
            let (a, b) = (F32x16::load(simd, a), F32x16::load(simd, b));
            *x = b.mul_add(xb, a.mul_add(xa, F32x16::load(simd, x))).store();
            *y = b.mul_add(yb, a.mul_add(ya, F32x16::load(simd, y))).store();
        }
    }
    let sample_count = design.sample_count as f32;
    let min_residual_ss = |total_ss: f32| {
        let absolute = sample_count * SETTINGS.min_residual_sd.powi(2);
        threshold_scale * absolute.max(total_ss * SETTINGS.collinearity_tolerance)
    };
    let (mut xx, mut xy, mut yy) = (zero, zero, zero);
    for (x, y) in first.iter().zip(&*second) {
        let (x, y) = (F32x16::load(simd, x), F32x16::load(simd, y));
        (xx, xy, yy) = (x.mul_add(x, xx), x.mul_add(y, xy), y.mul_add(y, yy));
    }
    let (first_residual_ss, cross_product) = (xx.reduce_sum(), xy.reduce_sum());
    if first_residual_ss < min_residual_ss(first_total_ss.reduce_sum()) {
        return 0;
    }
    let slope = cross_product / first_residual_ss;
    let second_residual_ss = yy.reduce_sum() - slope * cross_product;
    let has_second = second_residual_ss >= min_residual_ss(second_total_ss.reduce_sum());

    let negated_slope = F32x16::splat(simd, -slope);
    let first_scale = F32x16::splat(simd, first_residual_ss.sqrt().recip());
    let second_scale =
        F32x16::splat(simd, if has_second { second_residual_ss.sqrt().recip() } else { 0.0 });
    let (mut sum_squared_leverage, mut max_leverage_r, mut max_leverage_both) = (zero, zero, zero);
    let rows = first.iter_mut().zip(&mut *second).zip(&design.inverse_counts);
    for ((first, second), inverse_count) in rows {
        let inverse_count = F32x16::load(simd, inverse_count);
        let x = F32x16::load(simd, first);
        let y = x.mul_add(negated_slope, F32x16::load(simd, second)) * second_scale;
        let x = x * first_scale;
        (*first, *second) = (x.store(), y.store());
        let leverage = x * x * inverse_count;
        sum_squared_leverage = leverage.mul_add(x * x, sum_squared_leverage);
        max_leverage_r = max_leverage_r.max(leverage);
        max_leverage_both = max_leverage_both.max((y * y).mul_add(inverse_count, leverage));
    }
    let effective_sample_size = sum_squared_leverage.reduce_sum().recip();
    let min_effective_sample_size = threshold_scale
        * SETTINGS
            .min_effective_sample_size
            .min(sample_count / SETTINGS.effective_sample_size_divisor);
    let max_leverage = SETTINGS.max_leverage.max(SETTINGS.small_design_leverage_sum / sample_count)
        / threshold_scale;
    if effective_sample_size < min_effective_sample_size
        || max_leverage_r.reduce_max() > max_leverage
    {
        0
    } else if has_second && max_leverage_both.reduce_max() <= max_leverage {
        2
    } else {
        second.fill(AlignedF32x16::default());
        1
    }
}

/// For each column of `pair`, its dot products with `first` and `second`.
#[inline(always)]
fn multiply_pairs<S: Simd>(
    simd: S,
    [first, second]: [&[AlignedF32x16]; 2],
    pair: &ColumnPair,
) -> [[f32; 2]; 2] {
    let [mut xa, mut ya, mut xb, mut yb] = [F32x16::splat(simd, 0.0); 4];
    for (((x, y), a), b) in first.iter().zip(second).zip(&pair[0]).zip(&pair[1]) {
        let (x, y) = (F32x16::load(simd, x), F32x16::load(simd, y));
        let (a, b) = (F32x16::load(simd, a), F32x16::load(simd, b));
        (xa, ya) = (x.mul_add(a, xa), y.mul_add(a, ya));
        (xb, yb) = (x.mul_add(b, xb), y.mul_add(b, yb));
    }
    [[xa.reduce_sum(), ya.reduce_sum()], [xb.reduce_sum(), yb.reduce_sum()]]
}

#[cfg(test)]
mod tests;
