use std::f64::consts::{PI, TAU};

use super::{Shape, ShapeDesign, list_shape_ranges};
use crate::fixtures::assert_close;
use crate::{Sample, TimePoint};

/// Stored models depend on these formulas and on this order.
#[test]
fn each_coefficient_multiplies_its_documented_function() {
    let (d, date, hour_angle) = (0.7_f64, 19_000.25, TAU * 400.0 / 1440.0);
    let age_cosine = |k: f64| (k * PI * (1.0 + (d / 2.0).tanh()) / 2.0).cos();
    let year_angle = TAU * date / 365.2425;
    let dated = Sample {
        time_point: TimePoint { weather_index: 0, minute_of_day: 400 },
        genotype_indicators: vec![0.0, 1.0],
        site_indicators: vec![0.0, 1.0, 0.0],
        date: Some(date),
        ..Sample::default()
    };
    let undated = Sample { date: None, ..dated.clone() };
    let cases = [
        (Shape::Clock, 3, &dated, (3.0 * hour_angle).sin()),
        (Shape::Age, 15, &dated, age_cosine(16.0)),
        (Shape::AgeClock, 18, &dated, (2.0 * hour_angle).cos() * age_cosine(3.0)),
        (Shape::GenotypeClock, 1, &dated, 0.0),
        (Shape::GenotypeClock, 7, &dated, hour_angle.sin()),
        (Shape::GenotypeAge, 5, &dated, age_cosine(2.0)),
        (Shape::Season, 5, &dated, (3.0 * year_angle).sin()),
        (Shape::Season, 4, &undated, 0.0),
        (Shape::Season, 16, &dated, 0.0),
        (Shape::Season, 16, &undated, 1.0),
        (Shape::SeasonClock, 17, &dated, hour_angle.sin() * (2.0 * year_angle).cos()),
        (Shape::Site, 1, &dated, 1.0),
    ];
    let ranges = list_shape_ranges(&dated);
    let lengths: Vec<_> = ranges.iter().map(|(_, range)| range.len()).collect();
    assert_eq!(lengths[..8], [22, 16, 32, 12, 8, 17, 40, 3]);
    for (shape, index, sample, expected) in cases {
        let mut coefficients = vec![0.0; lengths.iter().sum()];
        coefficients[ranges[shape as usize].1.start + index] = 2.0;
        let mut totals = [1.0];
        ShapeDesign::new(std::slice::from_ref(sample)).add_shapes(&coefficients, &[d], &mut totals);
        assert_close(totals[0], 1.0 + 2.0 * expected, 1e-10);
    }
}
