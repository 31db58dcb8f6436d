//! SIMD vectors of a fixed width, executed on the instruction set that is detected at run time.
//!
//! A kernel is written once, over [`F32x16`] or [`F64x8`]. Their width is independent of the
//! hardware, so data has the same layout on every machine. Every function that a kernel calls must
//! be inlined, or it is compiled without the kernel's target features.

use std::ops::{Add, Div, Mul, Sub};
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use num_traits::Float;
use pulp::{Arch, Simd};

/// The number of `f32` in a vector.
pub const F32_LANES: usize = 16;
/// The number of `f64` in a vector.
pub const F64_LANES: usize = 8;

/// The widest supported instruction set, unless the environment sets `FIT_SIMD` to `avx2` or
/// `scalar`.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("FIT_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    });
    *ARCH
}

/// A vector of `f32` in memory, aligned to a cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct AlignedF32x16(pub [f32; F32_LANES]);

/// The same for `f64`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct AlignedF64x8(pub [f64; F64_LANES]);

impl AlignedF32x16 {
    /// Converts `values` to `f32`, and pads the last vector with zeros.
    pub fn pack(values: impl ExactSizeIterator<Item = f64>) -> Vec<Self> {
        let mut packed = vec![Self::default(); values.len().div_ceil(F32_LANES)];
        for (slot, value) in as_flattened_mut(&mut packed).iter_mut().zip(values) {
            *slot = value as f32;
        }
        packed
    }
}

pub fn as_flattened(vectors: &[AlignedF32x16]) -> &[f32] {
    bytemuck::cast_slice(vectors)
}

pub fn as_flattened_mut(vectors: &mut [AlignedF32x16]) -> &mut [f32] {
    bytemuck::cast_slice_mut(vectors)
}

/// The arithmetic that is common to both precisions.
pub trait SimdFloat:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// A vector of the same type and instruction set, with `value` in every lane.
    fn splat_like(self, value: f64) -> Self;
    /// `self * factor + addend`, fused where the instruction set allows.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
}

/// `f32` or `f64`, with its vector types, for kernels that serve both precisions.
pub trait Element: Float + Into<f64> + Pod {
    const LANES: usize;
    type Aligned: Pod;
    type Vector<S: Simd>: SimdFloat;

    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn load<S: Simd>(simd: S, stored: &Self::Aligned) -> Self::Vector<S>;
    fn store<S: Simd>(vector: Self::Vector<S>) -> Self::Aligned;
    fn reduce_sum<S: Simd>(vector: Self::Vector<S>) -> Self;
    fn lanes(stored: &Self::Aligned) -> &[Self];
    fn lanes_mut(stored: &mut Self::Aligned) -> &mut [Self];
}

/// Applies a pulp operation to each native register of its operands.
macro_rules! map_registers {
    ($registers:ident, $operation:ident, $first:ident $(, $other:ident)*) => {{
        let mut result = $first;
        for (_index, register) in bytemuck::cast_slice_mut::<_, S::$registers>(&mut result.lanes)
            .iter_mut()
            .enumerate()
        {
            *register = $first.simd.$operation(
                *register $(, bytemuck::cast_slice::<_, S::$registers>(&$other.lanes)[_index])*
            );
        }
        result
    }};
}

macro_rules! define_vector {
    (
        $name:ident = [$scalar:ty; $width:ident] as $registers:ident in $aligned:ident,
        operators: $($operator:ident $method:ident $operation:ident),*;
        $add:ident $mul_add:ident $min:ident $max:ident $sum:ident
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name<S> {
            simd: S,
            pub lanes: [$scalar; $width],
        }

        impl<S: Simd> $name<S> {
            #[inline(always)]
            pub fn new(simd: S, lanes: [$scalar; $width]) -> Self {
                Self { simd, lanes }
            }

            #[inline(always)]
            pub fn splat(simd: S, value: $scalar) -> Self {
                Self::new(simd, [value; $width])
            }

            #[inline(always)]
            pub fn load(simd: S, stored: &$aligned) -> Self {
                Self::new(simd, stored.0)
            }

            #[inline(always)]
            pub fn store(self) -> $aligned {
                $aligned(self.lanes)
            }

            /// Loads the first elements of `values`.
            #[inline(always)]
            pub fn load_unaligned(simd: S, values: &[$scalar]) -> Self {
                Self::new(simd, *values.first_chunk().expect("`values` fills a vector"))
            }

            #[inline(always)]
            pub fn reduce_sum(self) -> $scalar {
                let registers = bytemuck::cast_slice::<_, S::$registers>(&self.lanes);
                let mut total = registers[0];
                for &register in &registers[1..] {
                    total = self.simd.$add(total, register);
                }
                self.simd.$sum(total)
            }
        }

        impl Element for $scalar {
            const LANES: usize = $width;
            type Aligned = $aligned;
            type Vector<S: Simd> = $name<S>;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> $name<S> {
                $name::splat(simd, self)
            }
            #[inline(always)]
            fn load<S: Simd>(simd: S, stored: &$aligned) -> $name<S> {
                $name::load(simd, stored)
            }
            #[inline(always)]
            fn store<S: Simd>(vector: $name<S>) -> $aligned {
                vector.store()
            }
            #[inline(always)]
            fn reduce_sum<S: Simd>(vector: $name<S>) -> Self {
                vector.reduce_sum()
            }
            #[inline(always)]
            fn lanes(stored: &$aligned) -> &[Self] {
                &stored.0
            }
            #[inline(always)]
            fn lanes_mut(stored: &mut $aligned) -> &mut [Self] {
                &mut stored.0
            }
        }

        $(impl<S: Simd> $operator for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                map_registers!($registers, $operation, self, other)
            }
        })*

        impl<S: Simd> SimdFloat for $name<S> {
            #[inline(always)]
            fn splat_like(self, value: f64) -> Self {
                Self::splat(self.simd, value as $scalar)
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                map_registers!($registers, $mul_add, self, factor, addend)
            }
            #[inline(always)]
            fn min(self, other: Self) -> Self {
                map_registers!($registers, $min, self, other)
            }
            #[inline(always)]
            fn max(self, other: Self) -> Self {
                map_registers!($registers, $max, self, other)
            }
        }
    };
}

define_vector! {
    F32x16 = [f32; F32_LANES] as f32s in AlignedF32x16,
    operators: Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s;
    add_f32s mul_add_e_f32s min_f32s max_f32s reduce_sum_f32s
}

define_vector! {
    F64x8 = [f64; F64_LANES] as f64s in AlignedF64x8,
    operators: Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s;
    add_f64s mul_add_e_f64s min_f64s max_f64s reduce_sum_f64s
}

impl<S: Simd> F32x16<S> {
    #[inline(always)]
    pub fn reduce_max(self) -> f32 {
        let registers = bytemuck::cast_slice::<_, S::f32s>(&self.lanes);
        let mut maximum = registers[0];
        for &register in &registers[1..] {
            maximum = self.simd.max_f32s(maximum, register);
        }
        self.simd.reduce_max_f32s(maximum)
    }
}

/// The dot product of each of `columns` with `other`.
#[inline(always)]
pub fn dot_each<S: Simd, const N: usize>(
    simd: S,
    columns: [&[AlignedF32x16]; N],
    other: &[AlignedF32x16],
) -> [f32; N] {
    assert!(columns.iter().all(|column| column.len() == other.len()));
    let mut sums = [F32x16::splat(simd, 0.0); N];
    for (i, other) in other.iter().enumerate() {
        for (sum, column) in sums.iter_mut().zip(columns) {
            *sum = F32x16::load(simd, &column[i]).mul_add(F32x16::load(simd, other), *sum);
        }
    }
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

#[cfg(test)]
mod tests;
