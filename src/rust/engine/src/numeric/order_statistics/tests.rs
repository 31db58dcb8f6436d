use super::{argmax, argmin, compute_median};
use crate::fixtures::{assert_close, draw_normals, make_rng};

#[test]
fn the_median_matches_a_full_sort() {
    assert_eq!(compute_median(&mut []), None);
    for length in 1..30 {
        let mut values = draw_normals(&mut make_rng(length as u64), length);
        let median = compute_median(&mut values.clone()).unwrap();
        values.sort_by(f64::total_cmp);
        assert_close(median, (values[(length - 1) / 2] + values[length / 2]) / 2.0, 1e-15);
    }
}

#[test]
fn ties_go_to_the_first_index() {
    let values = [2.0, 1.0, 3.0, 1.0, 3.0];
    assert_eq!((argmin(values), argmax(values)), (1, 2));
}
