//! The hyperbolic tangent of SIMD vectors: approximate in `f32`, and to rounding error in `f64`.

use pulp::Simd;

use super::simd::{F32x16, F64x8, SimdFloat};

pub trait Tanh: SimdFloat {
    /// The argument at which [`Self::rational_approximation`] reaches 1.
    const SATURATION: f64;

    /// A rational approximation of `tanh`, for arguments of magnitude up to [`Self::SATURATION`].
    fn rational_approximation(self) -> Self;

    #[inline(always)]
    fn tanh(self) -> Self {
        self.min(self.splat_like(Self::SATURATION))
            .max(self.splat_like(-Self::SATURATION))
            .rational_approximation()
    }

    /// `max(tanh(x), 0)`.
    #[inline(always)]
    fn positive_tanh(self) -> Self {
        self.min(self.splat_like(Self::SATURATION))
            .max(self.splat_like(0.0))
            .rational_approximation()
    }
}

impl<S: Simd> Tanh for F32x16<S> {
    const SATURATION: f64 = 5.3;

    /// The minimax fit of degrees 5 and 4 that is 1 at saturation. The relative error is below
    /// 1e-4.
    #[inline(always)]
    fn rational_approximation(self) -> Self {
        let square = self * self;
        let numerator = evaluate_polynomial(square, [0.051079946, 8.11151879, 80.0362885]);
        self * numerator / evaluate_polynomial(square, [1.0, 34.757_371_2, 80.042_287_4])
    }
}

impl<S: Simd> Tanh for F64x8<S> {
    const SATURATION: f64 = 20.0;

    /// Ten levels of Lambert's continued fraction at `x / 16`, where they are exact, followed by
    /// four double-angle steps.
    #[inline(always)]
    fn rational_approximation(self) -> Self {
        let x = self * self.splat_like(1.0 / 16.0);
        let square = x * x;
        let mut numerator = x * evaluate_polynomial(
            square,
            [55.0, 25_740.0, 2_837_835.0, 91_891_800.0, 654_729_075.0],
        );
        let mut denominator = evaluate_polynomial(
            square,
            [1.0, 1485.0, 315_315.0, 18_918_900.0, 310_134_825.0, 654_729_075.0],
        );
        for _ in 0..4 {
            (numerator, denominator) = (
                (numerator + numerator) * denominator,
                numerator.mul_add(numerator, denominator * denominator),
            );
        }
        numerator / denominator
    }
}

/// Horner's rule. `coefficients` start at the highest power.
#[inline(always)]
fn evaluate_polynomial<V: SimdFloat, const N: usize>(x: V, coefficients: [f64; N]) -> V {
    let mut value = x.splat_like(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, x.splat_like(coefficient));
    }
    value
}

#[cfg(test)]
mod tests;
