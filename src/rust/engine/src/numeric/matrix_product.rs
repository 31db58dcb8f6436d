//! faer's matrix product, in a form that scalar code may follow.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// The product `left right`, on the calling thread.
pub fn multiply(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let product = left * right;
    clear_upper_lanes();
    product
}

/// The same in `f32`, written to `product`.
pub fn multiply_into(product: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>) {
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
    clear_upper_lanes();
}

/// Runs `vzeroupper`, which faer's x86 kernels omit. Until then each switch between SSE and AVX
/// instructions stalls, and a call of the system's `exp()` or `ln()` can take 20 times as long.
pub fn clear_upper_lanes() {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx") {
        // SAFETY: the processor has AVX.
        unsafe { std::arch::x86_64::_mm256_zeroupper() }
    }
}
