use super::*;
use crate::fixtures::assert_all_close;
use crate::progress::Progress;

#[test]
fn a_dose_follows_a_linked_marker_in_either_phase_and_otherwise_the_mean() {
    let linked: Vec<_> = (0..20).map(|line| f64::from(2 * (line % 2))).collect();
    let opposite: Vec<_> = linked.iter().map(|dose| 2.0 - dose).collect();
    let unlinked: Vec<_> = (0..20).map(|line| f64::from(2 * (line / 10))).collect();
    let mut expected = [linked, opposite, unlinked].concat();
    let mut markers = expected.clone();
    for index in [1, 22, 40] {
        markers[index] = f64::NAN;
    }
    expected[40] = 20.0 / 19.0;
    let imputed = impute_markers(&markers, 20, Progress::default().handle()).unwrap();
    assert_all_close(&imputed, &expected, 1e-12);
}
