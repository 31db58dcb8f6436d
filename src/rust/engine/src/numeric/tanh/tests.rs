use super::Tanh;
use crate::fixtures::{assert_close, for_each_instruction_set};
use crate::numeric::simd::{F32x16, F64x8};

#[test]
fn both_precisions_match_the_standard_library_on_each_instruction_set() {
    for x in (-3000..3000).map(|i| f64::from(i) / 100.0).chain([1e-30, 1e30, -1e300]) {
        let expected = x.tanh();
        for_each_instruction_set!(|simd| {
            let (double, single) = (F64x8::splat(simd, x), F32x16::splat(simd, x as f32));
            assert_close(double.tanh().lanes[7], expected, 1e-15 * expected.abs());
            assert_close(single.tanh().lanes[15].into(), expected, 1e-4 * expected.abs());
            assert_close(double.positive_tanh().lanes[0], expected.max(0.0), 1e-15);
        });
    }
}
