use std::f64::consts::SQRT_2;

use super::{count_features, expand_features};
use crate::fixtures::assert_all_close;

/// Stored ensembles have one coefficient for each of these, in this order.
#[test]
fn the_released_features_are_unchanged() {
    let (age, genotype, mean) = (0.5, -2.0, 1.5);
    // At 06:00, successive harmonics advance by a quarter cycle.
    let unit_harmonics = [0.0, 1.0, -1.0, 0.0, 0.0, -1.0, 1.0, 0.0, 0.0, 1.0, -1.0, 0.0];
    let harmonics: Vec<_> =
        (0..12).map(|i| SQRT_2 * 0.65_f64.powi(i as i32 / 2) * unit_harmonics[i]).collect();
    let scale = |values: &[f64], by: f64| values.iter().map(|x| by * x).collect::<Vec<_>>();
    let expected = [
        vec![1.0, age * age, 3.0 * age, 3.0 * genotype],
        scale(&harmonics[..2], 3.0),
        harmonics[2..].to_vec(),
        scale(&harmonics, 0.1 * age),
        scale(&harmonics, 0.25 * genotype),
        vec![3.0 * mean],
        scale(&harmonics[..6], 2.0 * mean),
        scale(&[0.1 * age, 0.25 * genotype, 0.25 * 2.0 * mean], 2.0 * mean),
    ];
    assert_all_close(&expand_features(360, &[age, genotype, mean], 1), &expected.concat(), 1e-12);
}

#[test]
fn more_than_eight_genotypes_have_no_interactions() {
    // The constant, two powers of age, and the harmonics alone and times age make 27.
    assert_eq!(count_features(1 + 7, 0), 27 + 7 * 13);
    assert_eq!(count_features(1 + 8, 0), 27 + 8);
}
