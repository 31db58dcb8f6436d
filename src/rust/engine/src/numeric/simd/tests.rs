use super::{AlignedF32x16, F32x16, F64x8, SimdFloat, dot_each};
use crate::fixtures::{assert_close, draw_normals, for_each_instruction_set, make_rng};

#[test]
fn every_lane_matches_scalar_arithmetic_on_each_instruction_set() {
    // Small integers make every operation but division exact, fused or not.
    macro_rules! check_lanes {
        ($vector:ident, $simd:ident, $scalar:ty) => {
            let a = $vector::new($simd, std::array::from_fn(|i| (i * 7 % 16) as $scalar - 5.0));
            let b = $vector::new($simd, std::array::from_fn(|i| i as $scalar + 1.0));
            let results = [a + b, a - b, a * b, a / b, a.mul_add(b, a), a.min(b), a.max(b)];
            for (i, (x, y)) in a.lanes.into_iter().zip(b.lanes).enumerate() {
                let expected = [x + y, x - y, x * y, x / y, x * y + x, x.min(y), x.max(y)];
                assert_eq!(results.map(|result| result.lanes[i]), expected, "{:?}", $simd);
            }
            assert_eq!(a.reduce_sum(), a.lanes.iter().sum::<$scalar>());
        };
    }
    for_each_instruction_set!(|simd| {
        check_lanes!(F32x16, simd, f32);
        check_lanes!(F64x8, simd, f64);
    });
}

#[test]
fn the_horizontal_maximum_covers_every_lane() {
    for_each_instruction_set!(|simd| {
        for lane in 0..16 {
            let lanes = std::array::from_fn(|i| if i == lane { -1.0 } else { -2.0 });
            assert_eq!(F32x16::new(simd, lanes).reduce_max(), -1.0);
        }
    });
}

#[test]
fn padding_does_not_change_dot_products() {
    let rng = &mut make_rng(1);
    for length in [1, 15, 16, 17, 50] {
        let [a, b] = [(); 2].map(|()| draw_normals(rng, length));
        let [packed_a, packed_b] = [&a, &b].map(|x| AlignedF32x16::pack(x.iter().copied()));
        for_each_instruction_set!(|simd| {
            let [ab, bb] = dot_each(simd, [&packed_a, &packed_b], &packed_b);
            assert_close(ab.into(), a.iter().zip(&b).map(|(a, b)| a * b).sum(), 1e-4);
            assert_close(bb.into(), b.iter().map(|b| b * b).sum(), 1e-4);
        });
    }
}
