use super::Weather;

#[test]
fn consecutive_strided_indices_are_one_time_step_apart() {
    let values: Vec<_> = (0..23).map(f64::from).collect();
    for stride in [1, 2, 5, 30] {
        let weather = Weather::new(&[&values], 10, 10 * stride);
        for row in 0..23 {
            let readings = &weather.readings(0)[weather.to_strided_index(row)..];
            let expected: Vec<_> = values[row..].iter().copied().step_by(stride).collect();
            assert_eq!(readings[..expected.len()], expected);
        }
    }
}

#[test]
fn the_lookback_ends_at_a_missing_value_in_any_factor() {
    let (complete, mut incomplete) = ([1.0; 20], [1.0; 20]);
    incomplete[7] = f64::NAN;
    let weather = Weather::new(&[&complete, &incomplete], 10, 10);
    let lookbacks = [-1, 0, 7, 8, 9, 20, 21].map(|row| weather.available_lookback_minutes(row));
    assert_eq!(lookbacks, [0, 0, 70, 0, 10, 120, 0]);
    // With a step of three rows, row 20 reads rows 17, 14, 11 and 8.
    assert_eq!(Weather::new(&[&incomplete], 10, 30).available_lookback_minutes(20), 120);
}
