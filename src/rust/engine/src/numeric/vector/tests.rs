use super::{add_scaled, weighted_dot_with};
use crate::fixtures::{assert_close, draw_normals, for_each_instruction_set, make_rng};

#[test]
fn the_weighted_dot_product_includes_the_remainder_on_each_instruction_set() {
    let rng = &mut make_rng(1);
    for length in 0..26 {
        let [a, b, weights] = [(); 3].map(|()| draw_normals(rng, length));
        let expected = (0..length).map(|i| a[i] * b[i] * weights[i]).sum();
        for_each_instruction_set!(|simd| {
            assert_close(weighted_dot_with(simd, &a, &b, &weights), expected, 1e-13);
        });
    }
}

#[test]
fn add_scaled_pads_either_vector_with_zeros() {
    let mut x = vec![2.0];
    add_scaled(&mut x, 0.5, &[1.0, 2.0], 3.0);
    assert_eq!(x, [4.0, 6.0]);
    add_scaled(&mut x, 0.5, &[], 3.0);
    assert_eq!(x, [2.0, 3.0]);
}
