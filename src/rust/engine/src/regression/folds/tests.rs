use super::Folds;
use crate::{Sample, TimePoint};

fn assign_folds(hours: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let to_sample = |hour: usize| Sample {
        time_point: TimePoint { weather_index: hour as i64, minute_of_day: hour % 24 * 60 },
        day_index: hour / 24,
        ..Sample::default()
    };
    let samples: Vec<_> = hours.into_iter().map(to_sample).collect();
    Folds::new(&samples, 60).iter().map(<[usize]>::to_vec).collect()
}

#[test]
fn a_round_across_midnight_and_a_day_with_a_gap_stay_together() {
    assert_eq!(
        assign_folds([18, 22, 26, 30, 100, 115, 130]),
        [vec![0, 1, 2, 3], vec![4, 5], vec![6]]
    );
}

#[test]
fn blocks_are_assigned_round_robin_to_six_folds() {
    let expected = [vec![0, 6], vec![1, 7], vec![2], vec![3], vec![4], vec![5]];
    assert_eq!(assign_folds((0..8).map(|day| 24 * day + 12)), expected);
}

#[test]
fn continuous_sampling_is_divided_at_day_boundaries() {
    let folds = assign_folds((0..36).map(|i| 4 * i));
    assert_eq!(folds, [Vec::from_iter(0..12), Vec::from_iter(12..24), Vec::from_iter(24..36)]);
}
