use super::ClampRange;

#[test]
fn values_are_clamped_beyond_the_margin_and_flagged_beyond_the_range() {
    let range = ClampRange::from_values([14.0, 10.0, 18.0].into_iter(), 0.25);
    assert_eq!([0.0, 9.0, 19.5, 30.0].map(|x| range.clamp(x)), [8.0, 9.0, 19.5, 20.0]);
    let flags = [9.0, 10.0, 18.0 + 1e-12, 18.001].map(|x| range.is_extrapolated(x));
    assert_eq!(flags, [true, false, false, true]);
    assert!(range.clamp(f64::NAN).is_nan());
    assert_eq!(ClampRange::from_values(std::iter::empty(), 0.25), ClampRange::UNBOUNDED);
}
